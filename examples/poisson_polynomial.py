"""Find one of Bailey's Poisson polynomials from the digits of its root, and check it with more."""

from flint import acb, arb, arb_poly, ctx

import exactfit

S, DEGREE, DIGITS = 17, 64, 2600  # 37, 324 and 51,000 take some minutes, given a time_limit


def poisson_number() -> arb:
    """An algebraic number, from the Poisson potential of a square lattice at (1/S, 1/S)."""
    one, two, three, four = acb.modular_theta(acb(1, 1) / (2 * S), acb(0, 1))
    return abs(two * four / (one * three)) ** 4


with ctx.workdps(DIGITS):
    fit = exactfit.minimal_polynomial(poisson_number(), DEGREE)
coef = [int(value) for value in fit.coef]
print(f"{fit.status}: degree {len(coef) - 1}, with coefficients up to {max(map(abs, coef)):.1e}")

with ctx.workdps(2 * DIGITS):
    x, polynomial = poisson_number(), arb_poly(coef)
    step = abs(polynomial(x) / polynomial.derivative()(x))
    print(f"With twice the digits, its root is within {step.upper().str(1, radius=False)}.")
    assert step < arb(10) ** (10 - 2 * DIGITS)
