"""Detect 16-QAM symbols sent from four antennas to four, beside zero-forcing.

Give a folder as the argument for a picture.
"""

import sys
from pathlib import Path

import numpy as np

import exactfit

ANTENNAS, TRIALS, DECIBELS = 4, 150, [9, 12, 15, 18]
CORNER, ENERGY = -3 - 3j, 10  # symbols are CORNER + 2 z, with both parts of z in 0..3

rng = np.random.default_rng(0)


def gaussian(*shape: int) -> np.ndarray:
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def error_rates(decibels: float) -> np.ndarray:
    """The shares of symbols that zero-forcing and least_squares get wrong."""
    wrong = np.zeros(2)
    for _ in range(TRIALS):
        channel, sent = gaussian(ANTENNAS, ANTENNAS), rng.integers(0, 4, (ANTENNAS, 2)) @ [1, 1j]
        noise = gaussian(ANTENNAS) * np.sqrt(ANTENNAS * ENERGY / 10 ** (decibels / 10))
        received = channel @ (CORNER + 2 * sent) + noise

        X, y = 2 * channel, received - CORNER * channel.sum(axis=1)
        forced = np.linalg.solve(X, y).round().view(float).clip(0, 3).view(complex)
        likeliest = exactfit.least_squares(X, y, bounds=(0, 3)).coef
        wrong += (np.array([forced, likeliest]) != sent).mean(axis=1)
    return wrong / TRIALS


rates = np.array([error_rates(decibels) for decibels in DECIBELS])
print("Symbols wrong\nSNR, dB  zero-forcing  least_squares")
for decibels, (forcing, ours) in zip(DECIBELS, rates, strict=True):
    print(f"{decibels:7}  {forcing:12.1%}  {ours:13.1%}")
assert (rates[:, 1] < rates[:, 0]).all()

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    axes = Figure(layout="constrained").subplots()
    axes.semilogy(DECIBELS, rates, "o-", label=["zero-forcing", "least_squares"])
    axes.set(xlabel="signal-to-noise ratio, dB", ylabel="symbols wrong", title="4 x 4, 16-QAM")
    axes.legend()
    axes.figure.savefig(Path(sys.argv[1], "mimo_detection.png"))
