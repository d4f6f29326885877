"""Lists of values that may carry names, as `relation` and `subset_sum` take them."""

from collections.abc import Mapping
from typing import Any

from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.matrix import Data


def read_values(values: Any, name: str, exact: bool) -> Data:
    """One row of numbers or several. The keys of a dict name the columns."""
    if isinstance(values, Mapping):
        values = {key: v if is_container(v) else [v] for key, v in values.items()}
    return as_matrix(values, name, exact=exact, flat="row")
