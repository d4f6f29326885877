"""exactfit with no hints, against peers that are handed the finished lattice."""

from argparse import Namespace
from typing import Any

from benchmarks.harness.case import Target, decimals, doubles, integers
from benchmarks.harness.comparison import LEGEND, chosen, compare
from benchmarks.harness.plot import plot_times

NEAR_LSTSQ = {"peers": ("lstsq",), "target": Target(ratio=0.5)}
CASES = [
    integers("paper-one", 30, 1, 450).but(target=Target(ratio=15)),
    doubles("paper-ten", 30, 10).but(target=Target(ratio=12)),
    decimals("one-100", 100, 1, 400).but(target=Target(ratio=110)),
    doubles("double-100", 100, 25).but(target=Target(ratio=130)),
    decimals("digits-200", 200, 10, 100).but(target=Target(ratio=130)),
    doubles("double-200", 200, 60).but(target=Target(ratio=60)),
    decimals("digits-300", 300, 20, 100).but(target=Target(ratio=170)),
    decimals("digits-500", 500, 40, 100).but(target=Target(seconds=9.8, megabytes=1000)),
    decimals("digits-1000", 1000, 500, 100).but(target=Target(seconds=120, megabytes=2000)),
    decimals("three", 3, 1, 30).but(target=Target(seconds=0.0003)),
    decimals("huge", 20, 1, 1400, bound=2**200).but(
        data="1,400 digits, 200-bit coefficients", target=Target(ratio=3)
    ),
    doubles("nearly-square", 1000, 900, gaussian=True).but(**NEAR_LSTSQ),
    doubles("tall", 100, 100_000, gaussian=True).but(**NEAR_LSTSQ),
]


def main(options: Namespace) -> list[dict[str, Any]]:
    results = compare("Speed", chosen(CASES, options), options, limit=120)
    print(LEGEND)
    if options.plot:
        plot_times(results, options.plot)
    return [result.record() for result in results]
