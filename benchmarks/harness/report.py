"""Markdown tables, and a description of the machine."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

PACKAGES = ("exactfit", "numpy", "scipy", "numba", "python-flint", "fpylll", "blaster-python")


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(title: str, columns: list[str]) -> None:
    print(f"\n## {title}\n")
    print_row(columns)
    print_row(["---"] * len(columns))


def figure(value: float) -> str:
    """Three significant digits, and never an exponent for a large value."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def machine() -> dict[str, str]:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    installed = {package.name.lower(): package.version for package in distributions()}
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{name} {installed.get(name, 'missing')}" for name in PACKAGES]
    versions += [f"PARI {_pari_version()}"]
    versions += ["flatter (reports no version)" if shutil.which("flatter") else "flatter missing"]
    prefixes = ("OMP_", "OPENBLAS_", "MKL_", "NUMBA_")
    settings = [f"{key}={value}" for key, value in os.environ.items() if key.startswith(prefixes)]
    return {
        "Hardware": f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GB, {platform.system()}",
        "Versions": ", ".join(versions),
        "Environment": ", ".join(sorted(settings)) or "no BLAS or thread variable set",
    }


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else []
    return names[0] if names else platform.machine()


def _pari_version() -> str:
    if not shutil.which("gp"):
        return "missing"
    return subprocess.check_output(["gp", "--version-short"], text=True).strip()
