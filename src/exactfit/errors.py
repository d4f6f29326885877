"""The errors that users see."""

from importlib import import_module
from types import ModuleType

from exactfit.dialect import PYTHON, Piece


class InputError(ValueError):
    """The input cannot be used; the message names the place and the cause."""

    def __init__(self, *pieces: Piece) -> None:
        super().__init__(PYTHON.say(*pieces))
        self.pieces = pieces


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f'this needs {module}: run pip install ".[{extra}]" in the exactfit checkout'
        ) from error
