"""What surrounds every subcommand: a quick start, and a word when the start cannot be quick."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.abc import MetaPathFinder
from typing import Any

from exactfit.cli import report

_KERNELS_HOME = "exactfit.runtime.compiling"  # every module with kernels imports this first
_YOUNG_OBJECTS = 200_000  # more than importing the solver makes
_NOTICE = (
    "compiling the solver, which takes up to a minute;"
    " later runs skip this if a cache folder is writable"
)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Searching the imported modules for garbage, at the start and at exit, is a third of a run."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class CompilingNotice(ExitStack, MetaPathFinder):
    """Says so, once, if Numba compiles. It watches imports so as not to load Numba for nothing."""

    def __enter__(self) -> "CompilingNotice":
        sys.meta_path.insert(0, self)
        self.callback(sys.meta_path.remove, self)
        return self

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name != _KERNELS_HOME:
            return
        from numba.core import event

        class Listener(event.Listener):
            has_spoken = False

            def on_start(self, _: event.Event) -> None:
                if not self.has_spoken:
                    self.has_spoken = True
                    report.complain(_NOTICE)

            def on_end(self, _: event.Event) -> None:
                pass

        self.enter_context(event.install_listener("numba:compile", Listener()))
