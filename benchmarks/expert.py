"""The strongest rivals that an expert could assemble from the same peers.

A "-cut" peer gets the data rounded to just enough bits, and is not charged for finding how many
that is. "BLASter-fed" is BLASter inside a loop that feeds it the digits gradually.
"""

from argparse import Namespace
from typing import Any

from benchmarks import speed
from benchmarks.harness.case import REDUCERS, Target
from benchmarks.harness.comparison import LEGEND, chosen, compare

RIVALS = ("BLASter-fed", *(f"{name}-cut" for name in REDUCERS))
CASES = [
    case.but(peers=RIVALS, target=Target())
    for case in speed.CASES
    if case.peers == REDUCERS and case.p <= 500
]


def main(options: Namespace) -> list[dict[str, Any]]:
    results = compare("Against an expert", chosen(CASES, options), options, limit=120)
    print(LEGEND)
    return [result.record() for result in results]
