"""Bit planes against Python integers."""

import numpy as np

from exactfit.lattice import bit_planes


def test_the_planes_of_floats_hold_their_exact_values():
    rng = np.random.default_rng(0)
    floats = rng.normal(size=(6, 3)) * 2.0 ** rng.integers(-200, 200, (6, 3))
    floats[0, 0] = 0
    digits, _, scales = bit_planes.from_floats(floats)
    for i, j in np.ndindex(floats.shape):
        top, bottom = floats[i, j].as_integer_ratio()
        assert int.from_bytes(digits[i, j], "little", signed=True) * bottom == top << int(scales[j])
