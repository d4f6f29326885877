"""Exact integer and rational coefficients of ``y = X b + w`` from very few precise samples."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from exactfit.stored import register_old_homes

register_old_homes()

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "Constant": "results.constants",
    "Fit": "results.fit",
    "InputError": "errors",
    "LatticeRegressor": "estimator",
    "Note": "results.notes",
    "PartialFix": "results.partial_fix",
    "Power": "results.formulas",
    "Ranking": "results.ranking",
    "Status": "results.record",
    "identify": "problems.identify",
    "least_squares": "problems.least_squares",
    "minimal_polynomial": "problems.minimal_polynomial",
    "nearest_integers": "problems.nearest_integers",
    "partial_fix": "problems.partial_fix",
    "phase_retrieval": "problems.phase_retrieval",
    "plan": "paper.planning",
    "relation": "problems.relation",
    "solve": "problems.solve",
    "solve_each": "problems.batches",
    "solve_function": "problems.solve_function",
    "solve_many": "problems.batches",
    "subset_sum": "problems.subset_sum",
}

if TYPE_CHECKING:  # the same names, for editors and type checkers; a test keeps the two in step
    from exactfit import paper as paper
    from exactfit.errors import InputError as InputError
    from exactfit.estimator import LatticeRegressor as LatticeRegressor
    from exactfit.paper.planning import plan as plan
    from exactfit.problems.batches import solve_each as solve_each
    from exactfit.problems.batches import solve_many as solve_many
    from exactfit.problems.identify import identify as identify
    from exactfit.problems.least_squares import least_squares as least_squares
    from exactfit.problems.minimal_polynomial import minimal_polynomial as minimal_polynomial
    from exactfit.problems.nearest_integers import nearest_integers as nearest_integers
    from exactfit.problems.partial_fix import partial_fix as partial_fix
    from exactfit.problems.phase_retrieval import phase_retrieval as phase_retrieval
    from exactfit.problems.relation import relation as relation
    from exactfit.problems.solve import solve as solve
    from exactfit.problems.solve_function import solve_function as solve_function
    from exactfit.problems.subset_sum import subset_sum as subset_sum
    from exactfit.results.constants import Constant as Constant
    from exactfit.results.fit import Fit as Fit
    from exactfit.results.formulas import Power as Power
    from exactfit.results.notes import Note as Note
    from exactfit.results.partial_fix import PartialFix as PartialFix
    from exactfit.results.ranking import Ranking as Ranking
    from exactfit.results.record import Status as Status
else:
    __all__ = sorted(_HOMES.keys() - {"LatticeRegressor"})  # it needs an extra

    def __getattr__(name: str) -> Any:
        if name == "paper":
            return import_module(".paper", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        # help() and inspect fetch every name that is listed.
        return sorted(["paper", *(_HOMES if find_spec("sklearn") else __all__)])
