"""The kernel cache: never stale, never fatal, and not spoilt by an unrelated edit."""

import importlib
import os
import sys
from pathlib import Path

import numba
import pytest

from exactfit.runtime import kernel_cache

HEAD = "from exactfit.runtime.compiling import kernel, subroutine\n"
FILES = {
    "__init__": "",
    "tuning": "import numpy as np\nSTEP = 1\nTABLE = np.array([10])\nUNUSED = 7\n",
    "deep": HEAD + "@subroutine\ndef deepest(x):\n    return x + 100\n",
    "native": "from numba import extending, types\n@extending.intrinsic\ndef built_in(typing):\n"
    "    return types.int64(), lambda context, *_: context.get_constant(types.int64, 1000)\n",
    "middle": HEAD + "from toy import tuning\nfrom toy.deep import deepest\n"
    "from toy.native import built_in\nfrom toy.tuning import STEP\n"
    "@subroutine\ndef inner(x):\n    return deepest(x) + STEP + tuning.TABLE[0] + built_in()\n",
    "top": HEAD + "from toy.middle import inner\n"
    "@kernel\ndef total(x: int) -> int:\n    return inner(x)\n",
}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (package := tmp_path / "toy").mkdir()
    for name, text in FILES.items():
        (package / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert imported() == (1111, "compiled")
    return package


def imported():
    """What the kernel gives in a new run, and where its code came from."""
    kernel_cache._checksum.cache_clear()
    for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
        del sys.modules[name]
    total = importlib.import_module("toy.top").total
    return total(0), "loaded" if total.stats.cache_hits else "compiled"


def edit(path, old, new):
    """As an installer may, keep the size and the time."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_kernel_is_compiled_again_just_when_its_code_changes(toy):
    for name, old, new, outcome in [
        ("tuning", "UNUSED = 7", "UNUSED = 8", (1111, "loaded")),
        ("tuning", "STEP = 1", "STEP = 2", (1112, "compiled")),
        ("tuning", "[10]", "[20]", (1122, "compiled")),
        ("deep", "100", "200", (1222, "compiled")),
        ("native", "1000", "2000", (2222, "compiled")),
        ("top", "n inner(x)", "n-inner(x)", (-2222, "compiled")),
    ]:
        edit(toy / f"{name}.py", old, new)
        assert imported() == outcome
    assert len(list(toy.rglob("*.nbc*"))) == 1


def test_a_damaged_file_is_replaced(toy):
    (path,) = toy.rglob("*.nbc")
    whole = path.read_bytes()
    for damaged in b"", whole[:900], whole[:900] + bytes(200) + whole[1100:]:
        path.write_bytes(damaged)
        assert [imported(), imported()] == [(1111, "compiled"), (1111, "loaded")]


def test_a_cache_that_cannot_be_written_is_passed_over(toy, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    edit(toy / "deep.py", "100", "200")
    monkeypatch.setattr(Path, "write_bytes", full)
    assert [imported(), imported()] == [(1211, "compiled")] * 2
