"""exactfit reproduce: the paper's figures, with solve drawn beside the paper's algorithm."""

from pathlib import Path
from typing import Annotated

from typer import Option

from exactfit.cli import options
from exactfit.cli.scheduler import connected
from exactfit.errors import require

_PAPER_TRIALS = 20
_QUICK_TRIALS = 2


def command(
    output: Annotated[
        Path, Option("--output", "--out", "-o", metavar="FOLDER", help="Where to write.")
    ] = Path("figures"),
    quick: Annotated[
        bool, Option("--quick", help=f"{_QUICK_TRIALS} trials a cell, not {_PAPER_TRIALS}.")
    ] = False,
    trials: Annotated[int | None, Option(metavar="N", help="Any other number of trials.")] = None,
    figures: Annotated[
        list[str] | None,
        Option(
            "--figure", metavar="NAME", help="Only this one: figure1, figure2, phase or samples."
        ),
    ] = None,
    seed: options.Seed = 0,
    n_jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """Rerun the paper's experiments; write PNG and CSV."""
    require("matplotlib", "plot")  # before the work, not after
    from rich.console import Console
    from rich.progress import Progress

    from exactfit.paper.experiments import figure_cells, reproduce, write_csv
    from exactfit.plots import draw_experiment

    cells = figure_cells(*figures or ())
    if trials is None:
        trials = _QUICK_TRIALS if quick else _PAPER_TRIALS
    output.mkdir(parents=True, exist_ok=True)
    bar = Progress(console=Console(stderr=True), transient=True, disable=quiet)
    with connected(scheduler), bar:
        task = bar.add_task("Reproducing", total=1)
        scores = reproduce(
            trials,
            cells=cells,
            seed=seed,
            n_jobs=n_jobs,
            progress=lambda done: bar.update(task, completed=done),
        )

    for name in dict.fromkeys(cell.figure for cell in cells):
        part = [score for score in scores if score.cell.figure == name]
        table, picture = output / f"{name}.csv", output / f"{name}.png"
        write_csv(part, table)
        draw_experiment(part).savefig(picture, dpi=130)
        print(f"{picture}, {table}")
        for method in dict.fromkeys(score.method for score in part):
            own = [score for score in part if score.method == method]
            recovered, wrong = sum(s.recovered for s in own), sum(s.wrong for s in own)
            print(f"  {method}: {recovered} of {len(own) * trials} recovered, {wrong} wrong")
