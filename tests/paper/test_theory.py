"""The bounds against their formulas, evaluated directly in high precision."""

import math

import mpmath
import pytest

from exactfit import InputError, paper


@pytest.mark.parametrize(
    ("n", "elo", "printed", "outside", "corrected", "T"),
    [
        (1, 2004, 4758, 2510, 4758, 725),
        (10, 409, 9545, 4354, 955, 159),
        (30, 337, 20407, 9496, 681, 155),
    ],
)
def test_values_for_the_papers_experiments(n, elo, printed, outside, corrected, T):
    assert paper.elo_bits(30, n, 100) == elo
    assert paper.lbr_bits(30, n, 100) == (corrected, math.inf)
    assert paper.lbr_bits(30, n, 100, reading="printed") == (printed, math.inf)
    assert paper.lbr_bits(30, n, 100, reading="outside") == (outside, math.inf)
    assert math.ceil(-paper.tolerated_log2_noise(30, n, 100)) == T


@pytest.mark.parametrize("random_noise", [False, True])
@pytest.mark.parametrize("log2_sigma", [3, -20, -420, -440, -450, -460, -600])
def test_interval_holds_exactly_the_levels_that_meet_the_condition(log2_sigma, random_noise):
    p, n, R, Q = 6, 3, 10, 7
    sigma = mpmath.mpf(2) ** log2_sigma * (mpmath.sqrt(n * p) if random_noise else 1)

    def holds(N):
        logs = mpmath.log(Q**10 * (2**N * sigma + R * p) ** 10 * (6 * n * p) ** 20, 2)
        return (2 * n + p) * (2 * n + p + logs) / (2 * n) < N

    levels = [N for N in range(1, 700) if holds(N)]
    window = paper.lbr_bits(p, n, R, Q, log2_sigma, random_noise=random_noise)
    assert window == ((levels[0], levels[-1]) if levels else None)


@pytest.mark.parametrize(
    ("p", "n", "log2_R", "Q"), [(30, 1, 7, 1), (2, 10**6, 0, 1), (10**4, 2, 5000, 3)]
)
def test_noise_thresholds(p, n, log2_R, Q):
    R = 2**log2_R
    with mpmath.workdps(50):
        power = mpmath.mpf(2 * Q * R + 1) ** (mpmath.mpf(2 * p) / n)
        impossible = float(mpmath.log(R * (n * p) ** 3 / mpmath.sqrt(power - 1), 2))
        sharp = float(mpmath.log(mpmath.mpf(R * Q) ** (mpmath.mpf(-p) / n), 2))
    assert paper.impossible_log2_noise(p, n, R, Q) == pytest.approx(impossible)
    assert paper.sharp_log2_noise(p, n, R, Q) == pytest.approx(sharp)
    assert paper.tolerated_log2_noise(p, n, R, Q) < min(sharp, impossible)


def test_huge_arguments_do_not_overflow():
    huge = 10**5000
    assert paper.elo_bits(1000, 1, huge, huge) > 1000 * 16_000
    first, last = paper.lbr_bits(1000, 1, huge, huge, -1e12)
    assert 1000 * 32_000 < first < 1e12 < last


@pytest.mark.parametrize(
    "call",
    [
        lambda: paper.elo_bits(0, 1, 1),
        lambda: paper.elo_bits(1, 1, 1, -1),
        lambda: paper.lbr_bits(3, 1, 1, log2_sigma=math.nan),
        lambda: paper.lbr_bits(3, 1, 1, reading="other"),
        lambda: paper.tolerated_log2_noise(3, 1, 1, eps=-1),
        lambda: paper.impossible_log2_noise(3, 1, math.inf),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(InputError):
        call()
