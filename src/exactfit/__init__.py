"""Exact integer and rational coefficients of ``y = X b + w`` from very few precise samples."""

from importlib import import_module
from typing import Any

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "Fit": "recovery.fit",
    "InputError": "errors",
    "Ranking": "problems.nearest.ranking",
    "Status": "recovery.fit",
    "least_squares": "problems.nearest.regression",
    "minimal_polynomial": "problems.minimal_polynomial",
    "nearest_integers": "problems.nearest.ambiguities",
    "phase_retrieval": "problems.phase_retrieval",
    "plan": "paper.planning",
    "relation": "problems.relation",
    "solve": "recovery.solve",
    "solve_many": "recovery.solve",
    "subset_sum": "problems.subset_sum",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "paper":
        return import_module(".paper", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*_HOMES, "paper"})
