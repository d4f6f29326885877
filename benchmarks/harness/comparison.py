"""A table of exactfit against its peers, measured and printed a row at a time."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Sequence

from benchmarks.harness.case import Case, Target, select
from benchmarks.harness.isolation import FAILED, MISSING, SOLVED, TIMEOUT, Contender, Outcome
from benchmarks.harness.ours import INTERFACES, OURS, function
from benchmarks.harness.peers import PEERS
from benchmarks.harness.race import Result, median_seconds, race
from benchmarks.harness.report import duration, figure, print_header, print_row

LEGEND = """
Times are medians of the runs that gave the right answer; (k/n) says that k of n runs did.
"> t" ran out of time. A peer that timed out or took 3 times as long as the best was not run again.
The ratio is the best peer's time over exactfit's. Memory includes the interpreter and the data."""


def chosen(cases: Sequence[Case], options: Namespace) -> list[Case]:
    names = select((case.name for case in cases), options.cases)
    return [case for case in cases if case.name in names]


def compare(
    title: str,
    cases: Sequence[Case],
    options: Namespace,
    *,
    limit: float,
    seeds: int = 3,
    solver: Contender = function,
    interfaces: bool = True,
) -> list[Result]:
    """Race on every case. `limit` and `seeds` apply unless the options say otherwise."""
    if not cases:
        return []
    allowed = select(PEERS, options.peers)
    ours = {OURS: solver} | (INTERFACES if options.interfaces and interfaces else {})
    entered = dict.fromkeys(name for case in cases for name in case.peers if name in allowed)
    names = [*ours, *entered]
    seed_range = range(options.first_seed, options.first_seed + (options.seeds or seeds))
    _print_header(f"{title} (seeds {seed_range[0]} to {seed_range[-1]})", names)
    results = []
    for case in cases:
        peers = {name: PEERS[name] for name in case.peers if name in allowed}
        results.append(race(case, ours, peers, seed_range, options.limit or limit))
        print_row(_cells(results[-1], names))
    _print_troubles(results)
    return results


def print_results(title: str, results: Sequence[Result]) -> None:
    names = list(dict.fromkeys(name for result in results for name in result.ours | result.peers))
    _print_header(title, names)
    for result in results:
        print_row(_cells(result, names))


def _print_header(title: str, names: list[str]) -> None:
    columns = ["Case", "p", "n", "Data", *names, "Verdict", "Memory", "Ratio", "Target", "Met"]
    print_header(title, columns)


def _cells(result: Result, names: list[str]) -> list[object]:
    case, everyone = result.case, result.ours | result.peers
    verdicts = Counter(run.note for run in result.ours[OURS] if run.state not in (FAILED, MISSING))
    ratio = f"{'' if result.best_peer_seconds else '> '}{figure(result.ratio or 0)}x"
    target = _target(case.target)
    return [
        *(case.name, case.p, f"{case.n:,}", case.data),
        *(_timing(everyone[name]) if name in everyone else "" for name in names),
        "; ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common() if verdict),
        f"{result.megabytes:,.0f} MB" if result.seconds else "",
        ratio if result.ratio else "",
        target,
        {True: "yes", False: "**no**", None: "?"}[result.meets_target] if target else "",
    ]


def _timing(runs: list[Outcome]) -> str:
    seconds, solved = median_seconds(runs), sum(run.state == SOLVED for run in runs)
    if seconds:
        return duration(seconds) + (f" ({solved}/{len(runs)})" if solved < len(runs) else "")
    endings = (f"> {duration(run.seconds)}" if run.state == TIMEOUT else run.state for run in runs)
    return ", ".join(dict.fromkeys(endings))


def _target(target: Target) -> str:
    parts = [
        target.success < 1 and f"{target.success:.0%} of seeds",
        target.ratio and f"{target.ratio:g}x",
        target.seconds and duration(target.seconds),
        target.megabytes and f"{target.megabytes:,.0f} MB",
    ]
    return ", ".join(part for part in parts if part)


def _print_troubles(results: Iterable[Result]) -> None:
    troubles = dict.fromkeys(
        f"- {name} is missing: {run.note}"
        if run.state == MISSING
        else f"- {name} on {result.case.name}: {run.note}"
        for result in results
        for name, runs in (result.ours | result.peers).items()
        for run in runs
        if run.state in (FAILED, MISSING) or run.note.startswith("WRONG")
    )
    if troubles:
        print("", *troubles, sep="\n", flush=True)
