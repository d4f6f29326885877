"""Measure exactfit beside its peers, and print the results as Markdown tables."""

import argparse
import inspect
import json
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks.harness.report import machine


def suite_names() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    names = [module.name for module in modules if not module.ispkg and module.name[0] != "_"]
    return [name for name in names if hasattr(import_module(f"benchmarks.{name}"), "main")]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suite", nargs="?", default="speed", choices=suite_names(), help="default: speed")
    add("--cases", nargs="+", metavar="NAME", help="only these; wildcards work: 'double-*'")
    add("--seeds", type=positive, metavar="N", help="instances per case (3; in reach, 10)")
    add("--first-seed", type=int, default=0, metavar="S", help="default: 0")
    add("--limit", type=positive, metavar="SECONDS", help="per run; each suite has a default")
    add("--peers", nargs="*", metavar="NAME", help="only these; no name at all runs exactfit alone")
    add("--interfaces", action="store_true", help="time the estimator and the command too")
    add("--count", type=positive, default=100_000, help="nulls, nearly_right and fixing: how many")
    add("--folder", type=Path, help="market_split: the folder of QOBLIB's instances")
    add("--binary", type=Path, metavar="FILE", help="market_split: solvediophant's sd2")
    add("--plot", type=Path, metavar="FILE", help="speed: draw time against p")
    add("--json", type=Path, metavar="FILE", help="save every measurement")
    return parser.parse_args()


def main() -> None:
    """Run a suite. Its `main` may take the options, and may return results to be saved."""
    options = parse_options()
    suite = import_module(f"benchmarks.{options.suite}").main
    description = machine()
    print(f"# {options.suite}\n")
    print(*(f"- {key}: {value}" for key, value in description.items()), sep="\n", flush=True)
    results = suite(options) if inspect.signature(suite).parameters else suite()
    if options.json:
        record = {"options": vars(options), "machine": description, "results": results}
        options.json.write_text(json.dumps(record, indent=1, default=str), encoding="utf-8")


if __name__ == "__main__":
    main()
