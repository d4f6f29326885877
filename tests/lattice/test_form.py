"""The reduction of a quadratic form, checked in exact rationals."""

from random import Random

import numpy as np
import pytest

from exactfit.lattice.closest.form import Form
from exactfit.lattice.integers import to_array
from exactfit.runtime.effort import Effort
from tests.lattice.bases import integers, lovasz


@pytest.mark.parametrize("bits", [10, 300])
def test_a_reduced_form_meets_the_lovasz_condition(bits):
    rows = np.hstack([np.eye(9, dtype=int), integers(Random(bits), 9, 1, bits)])
    form = Form.of(rows @ rows.T, Effort()).reduced(8, Effort())
    moved = to_array(form.frame) @ rows
    assert abs(form.frame.det()) == 1 and (form.entries == moved @ moved.T).all()
    assert lovasz(moved[:8]) > 0.98 - 1e-6
