"""Find the Lorenz equations among 1,140 monomials, from a trajectory. Usage: lorenz.py [FOLDER]

Only positions are used. The velocities at 40 moments are finite differences, good to nine digits
or so, and the library holds every monomial in x, y and z up to degree 17.
"""

import sys
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp

import exactfit


def lorenz(_, point):
    x, y, z = point
    return 10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3


path = solve_ivp(lorenz, (0, 21), [-8, 7, 27], "DOP853", dense_output=True, rtol=1e-13, atol=1e-13)
times, step, stencil = np.linspace(1, 20, 40), 1e-3, {1: 45 / 60, 2: -9 / 60, 3: 1 / 60}
points = path.sol(times).T
velocities = sum(
    weight * (path.sol(times + k * step) - path.sol(times - k * step)) / step
    for k, weight in stencil.items()
)


def name(powers):
    factors = [v + f"^{k}" * (k > 1) for v, k in zip("xyz", powers, strict=True) if k]
    return "*".join(factors) or "1"


exponents = sorted((e for e in product(range(18), repeat=3) if sum(e) < 18), key=sum)
library = {name(powers): (points**powers).prod(axis=1) for powers in exponents}
fits = exactfit.solve_many(library, dict(zip(["dx/dt", "dy/dt", "dz/dt"], velocities, strict=True)))
print(f"{len(times)} moments, {len(library):,} terms.")
for fit in fits:
    print(f"{fit.status}: {fit.formula()}")
terms = [{n: c for n, c in zip(fit.columns, fit.coef, strict=True) if c} for fit in fits]
assert terms == [
    {"x": -10, "y": 10},
    {"x": 28, "y": -1, "x*z": -1},
    {"z": Fraction(-8, 3), "x*y": 1},
]

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure((7, 4.2), layout="constrained")
    axes, (x, _, z) = figure.subplots(), path.sol(np.linspace(0, 21, 6000))
    axes.plot(x, z, linewidth=0.5, color="0.6")
    axes.plot(points[:, 0], points[:, 2], "o", markersize=4, label=f"the {len(times)} samples")
    axes.set(xlabel="x", ylabel="z", title="\n".join(fit.formula() for fit in fits))
    axes.legend()
    figure.savefig(Path(sys.argv[1], "lorenz.png"), dpi=120)
