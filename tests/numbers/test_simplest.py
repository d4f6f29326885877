import math
from fractions import Fraction
from itertools import count
from random import Random

from exactfit.numbers.simplest import simplest_between


def test_the_simplest_fraction_agrees_with_trying_each_denominator():
    rng = Random(0)
    for _ in range(500):
        low = Fraction(rng.randint(-3000, 3000), rng.randint(1, 1000))
        high = low + Fraction(rng.randint(0, 50), rng.randint(1, 5000))
        q = next(q for q in count(1) if math.ceil(low * q) <= high * q)
        top = min(range(math.ceil(low * q), math.floor(high * q) + 1), key=abs)
        assert simplest_between(low, high) == Fraction(top, q)
