"""Rebuild a one-loop amplitude from its values at three points. Usage: feynman_fit.py [FOLDER]

The amplitude is a rational combination of 20 known functions of the kinematic variable x. Linear
algebra needs 20 evaluations to find the combination. With 40 digits each, three are enough.
"""

import sys
from fractions import Fraction
from pathlib import Path

from flint import acb, arb, ctx

import exactfit


def basis(x):
    """Logarithms and dilogarithms up to weight two, over the poles of a box diagram."""
    log, other = x.log(), (1 + x).log()
    pure = {"log(x)": log, "log(1+x)": other, "log(x)^2": log**2, "log(x)*log(1+x)": log * other}
    pure |= {"log(1+x)^2": other**2, "Li2(-x)": acb(-x).polylog(2).real, "pi^2": arb.pi() ** 2}
    pure |= {"log(2)": arb(2).log(), "log(2)*log(x)": arb(2).log() * log, "1": arb(1)}
    return pure | {f"{name}/(1+x)": value / (1 + x) for name, value in pure.items()}


def amplitude(x):
    """Stands in for a slow numerical integration."""
    box = (x.log() ** 2 + arb.pi() ** 2) / (2 + 2 * x)
    triangle = acb(-x).polylog(2).real + x.log() * (1 + x).log() + arb.pi() ** 2 / 6
    return box - 4 * triangle / 3 + 11 * x.log() / 3 - arb(67) / 9


with ctx.workdps(40):
    # At a rational point, rational factors such as 1 / (1 + x) would make the columns dependent.
    points = [arb(k).sin() ** 2 for k in (1, 2, 3)]
    rows = [basis(x) for x in points]
    y = [amplitude(x) for x in points]

fit = exactfit.solve({name: [row[name] for row in rows] for name in rows[0]}, y)
print(fit)
assert dict(zip(fit.columns, fit.coef, strict=True))["1"] == Fraction(-67, 9)

if len(sys.argv) > 1:
    fit.plot().savefig(Path(sys.argv[1], "feynman_fit.png"), dpi=120)
