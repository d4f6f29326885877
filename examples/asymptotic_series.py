"""Read the exact coefficients of an asymptotic series off a few of the sequence's terms.

    C(2n, n) sqrt(pi n) / 4^n  ~  1 - 1/(8 n) + ...

A series that is cut off fits no data exactly. So the terms after the wanted ones get real
coefficients, as in Richardson's extrapolation, and what is left beyond those is declared as noise.
"""

from fractions import Fraction
from math import comb

from flint import arb, ctx

import exactfit

WANTED, ABSORBED = 8, 8
INDICES = range(1000, 19_000, 1000)
POWERS = range(WANTED + ABSORBED)

with ctx.workdps(80):
    values = [comb(2 * n, n) * (arb.pi() * n).sqrt() / arb(4) ** n for n in INDICES]
columns = {f"n^-{k}" if k else "1": [Fraction(1, n**k) for n in INDICES] for k in POWERS}
# This allows the first coefficient that is left out to be as large as 1,000.
remainders = [Fraction(1000, n ** len(POWERS)) for n in INDICES]

fit = exactfit.solve(columns, values, real=POWERS[WANTED:], noise=remainders)
print(f"{fit.status}: {fit.message}\n")
for name, value in zip(fit.columns[:WANTED], fit.coef, strict=False):
    print(f"{name:>5}  {value}")
assert fit.coef[:5] == tuple(map(Fraction, ["1", "-1/8", "1/128", "5/1024", "-21/32768"]))
