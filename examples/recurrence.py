"""Guess the recurrence of Apéry's numbers from too few terms for linear algebra, and test it.

The ansatz has 12 unknowns, so elimination needs 11 equations. But exact terms carry many digits,
and the small solution stands out sooner. Terms that the search never saw decide.
"""

from math import comb

from flint import fmpz_poly

import exactfit

ORDER, DEGREE = 2, 3
TERMS = [sum((comb(n, k) * comb(n + k, k)) ** 2 for k in range(n + 1)) for n in range(40)]


def equations(indices):
    """A column for each term n^j a(n + i) of the ansatz, and a row for each n."""
    return {
        f"n^{j} a(n+{i})": [n**j * TERMS[n + i] for n in indices]
        for i in range(ORDER + 1)
        for j in range(DEGREE + 1)
    }


for count in range(3, 12):
    # With fewer equations than unknowns there are many exact relations: take the simplest.
    guess = exactfit.relation(equations(range(count))).candidates[0]
    held_out = zip(*equations(range(count, len(TERMS) - ORDER)).values(), strict=True)
    holds = [sum(c * term for c, term in zip(guess, row, strict=True)) == 0 for row in held_out]
    print(f"{count:2} equations: the guess holds on {sum(holds)} of {len(holds)} held-out terms.")
    if all(holds):
        break

print()
for i in range(ORDER + 1):
    factor = guess[i * (DEGREE + 1) : (i + 1) * (DEGREE + 1)]
    print(f"  {'+' if i else ' '} ({fmpz_poly([*map(int, factor)]).str(var='n')}) a(n+{i})")
print("  = 0")
assert count < 11 and guess == (1, 3, 3, 1, -117, -231, -153, -34, 8, 12, 6, 1)
