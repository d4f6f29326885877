"""Gamarnik and Zadik, "High Dimensional Linear Regression using Lattice Basis Reduction" (2018).

Its algorithms, bounds, instances and experiments. docs/paper.md maps the paper to these names.
"""

from importlib import import_module
from typing import Any

# Names load on first use, so that the bounds and the instances do not wait for the solver.
_EXPORTS = {
    "algorithms": ("elo", "lbr"),
    "experiments": ("Cell", "Score", "figure_cells", "reproduce", "write_csv"),
    "instances": (
        "Instance",
        "decimal_instance",
        "figure1_instance",
        "figure2_instance",
        "float_instance",
        "integer_instance",
    ),
    "planning": ("Plan", "plan"),
    "theory": (
        "elo_bits",
        "impossible_log2_noise",
        "lbr_bits",
        "sharp_log2_noise",
        "tolerance_min_p",
        "tolerated_log2_noise",
    ),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
