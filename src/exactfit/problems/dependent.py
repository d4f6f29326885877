"""`dependent="drop"`: solve again and again, without the columns that earlier ones account for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias

from exactfit.dialect import Column, Option
from exactfit.errors import InputError
from exactfit.model.posing import column_names, read_bounds
from exactfit.model.real_options import real_positions
from exactfit.model.rules import Relation, as_rules, last_column
from exactfit.numbers.arithmetic import parts
from exactfit.numbers.containers import is_container
from exactfit.numbers.matrix import Data
from exactfit.results.fit import Fit
from exactfit.results.notes import Note, message
from exactfit.results.record import Status
from exactfit.rewrites.generators import read_alphabet

# From X, the options, and whether the search may take all the time that is left.
Solver: TypeAlias = Callable[[Data, dict[str, Any], bool], Fit]
_MAY_NOT_BE_ZERO = ": it depends on earlier ones, but may not be 0"


def in_earliest_columns(X: Data, options: dict[str, Any], solver: Solver, is_timed: bool) -> Fit:
    """The fit in the earliest independent columns, with 0 for the others."""
    p, intercept = X.real.shape[1], bool(options.get("intercept"))
    names = column_names(X) + ("1",) * intercept
    real, bounds = real_positions(options.get("real", ()), names), options.get("bounds")
    box = read_bounds(bounds, len(names), intercept)
    kept, rules = [*range(len(names))], list[Relation]()

    def solved(is_endless: bool) -> Fit:
        own = options | {"needs_dependencies": True}
        if not rules:
            return solver(X, own, is_endless)
        columns = [j for j in kept if j < p]
        part = Data(
            X.real.take(columns=columns),
            X.imaginary and X.imaginary.take(columns=columns),
            tuple(names[j] for j in columns),
        )
        own |= {"intercept": p in kept, "real": [kept.index(j) for j in real]}
        if box.low:  # one number for all columns must stay one, to pass the real ones by
            sides = zip(bounds, box.on(kept), strict=True)  # type: ignore[arg-type]
            own["bounds"] = [side if is_container(given) else given for given, side in sides]
        return solver(part, own, is_endless)

    def widened(values: Sequence[Any], filler: Any) -> tuple[Any, ...]:
        own = dict(zip(kept, values, strict=False))
        return tuple(own.get(j, filler) for j in range(len(names))) if own else ()

    fit = whole = solved(False)
    while found := _relations(fit):
        new = [widened(relation, 0) for relation in found]
        dropped = {*map(last_column, new)}
        if not any(j < p and j not in dropped and j not in real for j in kept):
            break
        for j in dropped if box.low else ():
            if (box.low[j] or 0) > 0 or (box.high[j] or 0) < 0:
                place = Option("bounds"), ", ", Column(j)
                raise InputError(*place, _MAY_NOT_BE_ZERO)
        if options.get("alphabet") is not None and not _holds_zero(options["alphabet"], X):
            place = Option("alphabet"), ", ", Column(min(dropped))
            raise InputError(*place, _MAY_NOT_BE_ZERO)
        kept, rules = [j for j in kept if j not in dropped], rules + new
        fit = solved(False)
    if is_timed and fit.coef is None and not found:
        fit = solved(True)
    if not rules:
        return fit
    if fit.status is Status.NONE and whole.candidates:  # the prior needs the later columns
        return whole
    zero, reduced = Fraction(0), as_rules(rules)
    notes = (*fit.notes, Note("dropped", (), names, (reduced,)))
    return replace(
        fit,
        coef=fit.coef and widened(fit.coef, zero),
        candidates=tuple(widened(vector, zero) for vector in fit.candidates),
        dependencies=reduced + tuple(widened(relation, 0) for relation in fit.dependencies),
        columns=names,
        intercept=intercept,
        resolution=widened(fit.resolution, math.inf),
        settled=widened(fit.settled, zero),
        notes=notes,
        message=message(notes),
    )


def _holds_zero(alphabet: Any, X: Data) -> bool:
    values = parts(read_alphabet(alphabet, X, exact=False)[1])
    return not sum(abs(part.numerators) for part in values).all()  # type: ignore[union-attr]


def _relations(fit: Fit) -> tuple[Relation, ...]:
    """Those that only say that exact rows are too few do not make a column redundant."""
    is_for_lack_of_rows = any(each.kind == "too_few_exact_rows" for each in fit.notes)
    return () if is_for_lack_of_rows else fit.dependencies
