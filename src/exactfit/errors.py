"""The errors that users see."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """The input cannot be used; the message names the place and the cause."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f'this needs {module}: run pip install ".[{extra}]" in the exactfit checkout'
        ) from error
