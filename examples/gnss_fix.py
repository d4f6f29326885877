"""Fix the whole cycles of carrier phases, and position errors fall from decimetres to millimetres.

Each epoch is simulated: code and phase on two frequencies, differenced against one satellite.
Give a folder as the argument for a picture.
"""

import sys
from pathlib import Path

import numpy as np

import exactfit

SATELLITES, EPOCHS = 7, 500
WAVELENGTHS = np.repeat([0.1903, 0.2442], SATELLITES - 1)  # GPS L1 and L2, in metres
CODE_SIGMA, PHASE_SIGMA = 0.3, 0.003

rng = np.random.default_rng(1)
azimuth = np.linspace(0, 2 * np.pi, SATELLITES, endpoint=False)
zenith = rng.uniform(0.1, 1.3, SATELLITES)
east, north = np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth)
sight = np.column_stack([east, north, np.cos(zenith)])
geometry = np.tile(sight[1:] - sight[0], (2, 1))

# The unknowns are the position, which is truly 0, and the whole cycles.
size = len(WAVELENGTHS)
X = np.block([[geometry, np.zeros((size, size))], [geometry, np.diag(WAVELENGTHS)]])
differencing = 2 * np.kron(np.eye(2), np.eye(SATELLITES - 1) + 1)
noise = np.kron(np.diag([CODE_SIGMA, PHASE_SIGMA]) ** 2, differencing)
cycles = rng.integers(-(10**6), 10**6, (EPOCHS, size))
y = cycles @ X[:, 3:].T + rng.multivariate_normal(np.zeros(2 * size), noise, EPOCHS)

weighted = np.linalg.solve(noise, X)
cov = np.linalg.inv(X.T @ weighted)
position, ambiguities = np.hsplit(y @ weighted @ cov, [3])

found = exactfit.nearest_integers(ambiguities, cov[3:, 3:])
fixed = position - (ambiguities - found.coef) @ np.linalg.solve(cov[3:, 3:], cov[3:, :3])
right, accepted = (found.coef == cycles).all(axis=1), found.accepted(3)

print(f"Rounding is right in {(np.rint(ambiguities) == cycles).all(axis=1).mean():.1%} of epochs.")
print(f"nearest_integers: {right.mean():.1%}; bootstrapped rate {found.success_rate[0]:.1%}.")
print(f"The ratio test accepts {accepted.mean():.1%}, of which {right[accepted].mean():.1%} right.")
for name, errors in (("float", position), ("fixed", fixed[accepted])):
    print(f"Median error, {name}: {1000 * np.median(np.linalg.norm(errors, axis=1)):.0f} mm")

# With more noise, and one satellite low in the sky, the full fix is often wrong.
weak = 2 * cov[3:, 3:] + 0.05 * np.diag(np.arange(size) % (SATELLITES - 1) == 0)
floats = cycles + rng.multivariate_normal(np.zeros(size), weak, EPOCHS)
doubtful, partial = (
    exactfit.nearest_integers(floats, weak),
    exactfit.partial_fix(floats, weak),
)
wrong, safe = (doubtful.coef != cycles).any(axis=1), doubtful.accepted(failure_rate=0.01)
print(
    f"\nWith a low satellite, {wrong.mean():.1%} of full fixes are wrong. At a failure rate of 1%,"
)
print(f"{safe.mean():.1%} are accepted, and {(safe & wrong).mean():.1%} are accepted and wrong.")
print(f"partial_fix fixes {partial.fixed[0]} of {size} combinations. Errors in cycles, RMS:")
estimates = {"float": floats, "full fix": doubtful.coef, "partial fix": partial.estimate}
for name, estimate in (estimates | {"equivariant": doubtful.equivariant()}).items():
    print(f"  {name:12}{np.sqrt(np.mean((estimate - cycles) ** 2)):.2f}")

# The mixed model gives the same from the raw observations of one epoch.
direct = exactfit.least_squares(X, y[0], real=[0, 1, 2], cov=noise)
assert direct.coef[3:] == tuple(found.coef[0]) and right.mean() > 0.95

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.5), layout="constrained")
    wide, close = figure.subplots(1, 2)
    wide.scatter(*position[:, :2].T, s=6, color="#d55e00", label="float")
    wide.scatter(*fixed[accepted, :2].T, s=6, color="#0072b2", label="fixed")
    wide.set(title="Position errors", xlabel="east, m", ylabel="north, m", aspect="equal")
    wide.legend()
    close.scatter(*1000 * fixed[accepted, :2].T, s=6, color="#0072b2")
    close.set(title="The fixed ones", xlabel="east, mm", ylabel="north, mm", aspect="equal")
    figure.savefig(Path(sys.argv[1], "gnss_fix.png"))
