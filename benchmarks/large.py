"""A thousand unknowns from 300 rows, near the largest lattice that float64 can reduce."""

from argparse import Namespace
from typing import Any

from benchmarks.harness.case import Target, decimals
from benchmarks.harness.comparison import compare
from benchmarks.harness.ours import deepening

CASE = decimals("digits-1000-n300", 1000, 300, 100).but(peers=(), target=Target(seconds=300))


def main(options: Namespace) -> list[dict[str, Any]]:
    results = compare("Large", [CASE], options, limit=400, seeds=1, solver=deepening)
    return [result.record() for result in results]
