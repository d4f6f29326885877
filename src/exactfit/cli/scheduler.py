"""The option --scheduler: a Dask cluster as joblib's backend."""

from collections.abc import Iterator
from contextlib import contextmanager

from exactfit.errors import InputError, require

_CONNECT_SECONDS = 5


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Send the parallel work of the block to the scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    distributed = require("distributed", "dask")
    from joblib import parallel_config

    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--scheduler {address}: {error}") from error
    with client, parallel_config(backend="dask"):
        yield
