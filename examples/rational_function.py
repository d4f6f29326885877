"""Reconstruct a rational function of unknown degree from two of its values.

If f = P / Q, then P(x) - f(x) Q(x) = 0 is an integer relation among the x^j and the x^j f(x).
Interpolation would take a value for each coefficient.
"""

from flint import arb, arb_mat, ctx, fmpz_poly

import exactfit

SIZE = 7


def response(x):
    """The black box: how the end of a chain of springs, with unequal masses, follows a force."""
    chain = arb_mat(SIZE, SIZE)
    for i in range(SIZE):
        chain[i, i] = 2 + (i + 1) * x
        if i:
            chain[i, i - 1] = chain[i - 1, i] = -1
    return chain.inv()[0, 0]


with ctx.workdps(50):
    # Rational points would bring relations of their own.
    points = [arb.pi() / 4, arb(2).log()]
    values = [response(x) for x in points]

    # The first degree that fits is the true one: any higher would leave a common factor free.
    for degree in range(1, 12):
        rows = [
            [factor * x**j for factor in (1, -value) for j in range(degree + 1)]
            for x, value in zip(points, values, strict=True)
        ]
        fit = exactfit.relation(rows)
        print(f"Degree {degree}: {fit.status}")
        if fit.coef:
            break

    coefficients = [int(value) for value in fit.coef]
    P, Q = fmpz_poly(coefficients[: degree + 1]), fmpz_poly(coefficients[degree + 1 :])
    print(f"\nP = {P}\nQ = {Q}")
    elsewhere = arb(10).sqrt()
    assert degree == SIZE and response(elsewhere).overlaps(P(elsewhere) / Q(elsewhere))
