"""Rediscover the Bailey-Borwein-Plouffe formula, which gives any hexadecimal digit of pi."""

from fractions import Fraction

from flint import arb, ctx

import exactfit

with ctx.workdps(60):
    values = {"pi": arb.pi()}
    for j in range(1, 8):
        # S(j) is the sum over k of 16^-k / (8 k + j). The terms left out add less than 1e-60.
        head = sum(Fraction(1, 16**k * (8 * k + j)) for k in range(50))
        values[f"S({j})"] = arb(head.numerator) / head.denominator + arb(0, "1e-60")

print("Pi and seven series satisfy two independent relations:\n")
print(exactfit.relation(values))

print("\nWithout S(7), one is left:\n")
del values["S(7)"]
fit = exactfit.relation(values)
print(fit)
assert fit.coef == (1, -4, 0, 0, 2, 1, 1)
