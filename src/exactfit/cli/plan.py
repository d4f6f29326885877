"""exactfit plan: the rows or digits that a problem needs."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from exactfit.cli import options


def command(
    p: Annotated[int, Option("--unknowns", "-p", "--p", metavar="N", help="How many unknowns.")],
    bound: Annotated[str, Option(metavar="NUMBER", help="The largest size of a coefficient.")],
    n: Annotated[
        int | None,
        Option("--rows", "-n", "--n", metavar="N", help="Find the digits needed at these rows."),
    ] = None,
    digits: Annotated[
        int | None, Option(metavar="N", help="Find the rows needed at these digits.")
    ] = None,
    denominator: Annotated[
        str, Option(metavar="N", help="The common denominator of the coefficients.")
    ] = "1",
    max_terms: options.MaxTerms = None,
    levels: Annotated[
        int | None, Option(metavar="N", help="The coefficients take only so many values.")
    ] = None,
    noise: Annotated[
        str | None, Option(metavar="NUMBER", help="A bound on the noise in y.")
    ] = None,
    sigma: Annotated[
        str | None, Option(metavar="NUMBER", help="The standard deviation of the noise.")
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="X holds exact integers, not rounded numbers near 1.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Say how many rows or digits a problem needs.

    With neither --rows nor --digits, plan for one row. With both, say whether they suffice.
    """
    from exactfit.paper.planning import plan

    answer = plan(
        p,
        bound,
        n,
        digits,
        denominator=denominator,
        max_terms=max_terms,
        levels=levels,
        noise=noise,
        sigma=sigma,
        exact=exact,
    )
    record = {"n": answer.n, "digits": answer.digits} | asdict(answer)
    print(json.dumps(record) if as_json else answer)
