"""Results that 0.1.0 pickled name the modules where their classes then lived.

Fields added since have defaults, so only the names need to be found again.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_OLD_HOMES = {
    "exactfit.recovery": (),
    "exactfit.recovery.fit": ("Fit", "Status"),
    "exactfit.recovery.formulas": ("Power",),
    "exactfit.problems.nearest": (),
    "exactfit.problems.nearest.ranking": ("Ranking",),
}


class _OldHome(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _OLD_HOMES[self.__name__]:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(import_module("exactfit"), name)


def register_old_homes() -> None:
    for name in _OLD_HOMES:
        sys.modules[name] = _OldHome(name)
        sys.modules[name].__path__ = []
