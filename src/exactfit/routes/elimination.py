"""Spare rows shrink the lattice: eliminate most unknowns, reduce on the rest, and solve back."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from flint import fmpz_mat
from scipy.linalg import blas

from exactfit.evidence.findings import Findings
from exactfit.lattice.basis import OutOfPrecision
from exactfit.model import bits_needed
from exactfit.model.equations import Equations
from exactfit.model.integer_equations import IntegerEquations
from exactfit.model.linear import ROUNDING, float_equations
from exactfit.model.prior import Prior
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import RationalMatrix
from exactfit.routes.inquiry import Inquiry
from exactfit.routes.reduction.search import Search
from exactfit.routes.reduction.stages import MAX_RANK
from exactfit.routes.rounding import BackSolver

_FLOAT_BITS = 46  # what a row holds after elimination in float64
_LOOSE = 1.3  # times the bits that the full search needs, for one that stays with plain LLL
_USUAL_BITS, _GROWTH = 7, 2.5  # of a numerator at the first try, and times as many at each next
_EXACT_BITS = 2000.0  # the projections of exact rows have as many bits as are computed
# The cost model, in nominal seconds; tuned on benchmarks/shapes.py.
_FLOP_WORK, _ENTRY_WORK, _BIT_WORK, _CALL_WORK = 1e-10, 1e-6, 4e-10, 0.002
_WORTHWHILE = 0.6  # of the cost of the full lattice


def _row_bits(equations: Equations) -> float:
    """About how many bits of a typical row can be trusted."""
    sample = equations.take(slice(4))
    sizes = sample.floats()[1]
    if sample.is_exact:
        return _EXACT_BITS
    return float(np.median(sizes - np.maximum(sample.x_errors, sample.y_errors - 6))) - 3


def is_out_of_reach(sample: Equations, rows: int) -> bool:
    """Whether so many rows like these leave too large a lattice, even for the smallest answers."""
    is_large = sample.unknowns > max(rows, MAX_RANK)
    return is_large and next(_plans(sample, rows, 1.0), None) is None


def _plans(equations: Equations, n: int, log2_height: float) -> Iterator[tuple[int, int]]:
    """How many of n rows to keep and bits of each, for growing heights, while that pays."""
    p = equations.unknowns
    free, available, last = max(0, p - n), _row_bits(equations), (0, 0)
    while available > 2:
        options = []
        for bits in {min(available, _FLOAT_BITS), available}:
            kept = 2
            while kept < min(n, p) and kept * bits < _LOOSE * bits_needed.practical_bits(
                free + kept, log2_height
            ):
                kept += 1
            kept = max(kept, min(8, n // 2))
            needed = _LOOSE * bits_needed.practical_bits(free + kept, log2_height)
            bits = min(bits, needed / kept + 8)
            eliminating = (
                _FLOP_WORK * n * n * p
                if bits <= _FLOAT_BITS
                else n * p * (_ENTRY_WORK + _BIT_WORK * kept * bits)
            )
            if kept < min(n, p) and free + kept <= MAX_RANK:
                options.append(
                    (
                        bits_needed.lattice_work(free + kept, log2_height)
                        + eliminating
                        + _CALL_WORK,
                        kept,
                        int(bits),
                    )
                )
        if not options or (
            min(options)[0] > _WORTHWHILE * bits_needed.lattice_work(p, log2_height)
            and p <= MAX_RANK
        ):
            return
        if min(options)[1:] != last:
            yield (last := min(options)[1:])
        log2_height *= _GROWTH


def _in_floats(solver: BackSolver, kept: int) -> Equations | None:
    """The last rows of the triangular factor, which hold only the last unknowns."""
    rows, size, p = solver.rows, solver.factors.size, solver.equations.unknowns
    y = solver.factors.rotate(rows.values[:, [p]])
    corner = np.hstack([solver.factors.upper[size - kept :, size - kept :], y[size - kept : size]])
    # Errors in the eliminated columns remain, and are charged to those that are left.
    error = 2.0**rows.x_error + ROUNDING * float(np.linalg.norm(solver.norms)) / math.sqrt(len(y))
    if not np.isfinite(corner).all() or rows.y_error > 900:
        return None
    return float_equations(corner, np.array(error / math.sqrt(corner.shape[1])), 2.0**rows.y_error)


def _in_integers(solver: BackSolver, kept: int, bits: int) -> Equations | None:
    """The same combinations of rows, refined until the eliminated columns vanish to `bits` bits."""
    source, factors, effort = solver.equations, solver.factors, solver.effort
    count, p = factors.size - kept, source.unknowns
    bits += 8
    whole = source.in_integers().cut(solver.rows.exponents - bits)[:, [*solver.order, p]]
    eliminated = fmpz_mat(whole[:, :count].tolist())
    condition = (solver.sensitivities(count) or (None, math.inf))[1]
    gain = int(48 - math.log2(condition))
    mixing, leftover = fmpz_mat(kept, source.rows), fmpz_mat(kept, count)
    change = factors.rotate(np.eye(source.rows, kept, -count), back=True).T
    rounds = -(-(bits + 8) // gain)
    for _ in range(rounds):
        effort.spend(1e-8 * kept * whole.size)
        digits = fmpz_mat([[*map(int, row)] for row in np.ldexp(change, gain).tolist()])
        mixing, leftover = (
            mixing * (1 << gain) + digits,
            leftover * (1 << gain) + digits * eliminated,
        )
        floats = np.array([int(value) / (1 << bits) for value in leftover.entries()]).reshape(
            kept, count
        )
        padded = np.zeros((source.rows, kept))
        padded[:count] = blas.dtrsm(1.0, factors.upper[:count, :count], floats.T, trans_a=1)
        change = -factors.rotate(padded, back=True).T
    effort.check()
    mixed = mixing * fmpz_mat(whole[:, count:].tolist())
    rows = np.array([int(value) >> rounds * gain for value in mixed.entries()], object).reshape(
        kept, -1
    )

    def part(values: np.ndarray, error: float) -> RationalMatrix:
        width = values.shape[1]
        radius = 4 << math.ceil(max(error + bits, math.log2(p / width) / 2))
        return RationalMatrix(
            values,
            np.full((1, width), 1 << bits, object),
            np.full((1, width), radius, object),
            np.full(width, -np.inf),
        )

    x_error = solver.rows.x_error - math.log2(p - count) / 2
    return IntegerEquations(
        part(rows[:, :-1], x_error), part(rows[:, -1:], solver.rows.y_error), None
    )


def propose(inquiry: Inquiry) -> Iterator[Findings]:
    """Settle a target on a smaller lattice, where the cost model favours one and it is enough."""
    problem, effort, whole, solver = inquiry.problem, inquiry.effort, inquiry.equations, None
    for kept, bits in _plans(whole, whole.rows, _expected_height(problem)):
        effort.report("eliminating", 0.0)
        solver = solver or BackSolver(whole, effort)
        if solver.sensitivities(whole.rows - kept) is None:
            return
        equations = (
            _in_floats(solver, kept) if bits <= _FLOAT_BITS else _in_integers(solver, kept, bits)
        )
        if equations is None:
            return
        prior = Prior(problem.prior.denominator)
        part = replace(
            problem,
            equations=equations,
            prior=prior,
            errors_declared=False,
            confirm=None,
            shared_errors=None,
        )
        search = Search([part], equations, effort)
        try:
            search.run()
        except OutOfPrecision:
            return
        if search.found.dependencies:
            return
        # Only this lattice can show the judge the rivals of its own part of the vector.
        if found := _lift(problem, solver, part, Findings().including(search.report()[0], part)):
            yield found
            return


def _expected_height(problem: Problem) -> float:
    sides = [abs(side) for side in problem.box.low + problem.box.high if side is not None]
    bound = min(log2(max(sides) + 1), _USUAL_BITS) if problem.box.is_closed else _USUAL_BITS
    return max(bound + math.log2(problem.prior.denominator or 1), 1.0)


def _lift(problem: Problem, solver: BackSolver, part: Problem, found: Findings) -> Findings | None:
    """Complete a significant vector of the smaller problem, and test it on the whole."""
    known, denominator = found.answer, problem.prior.denominator
    if known is None:
        return None
    scale, noise = (denominator or known.denominator) // known.denominator, -math.inf
    if known not in found.witnesses:
        noise = float(part.misfit(known).residuals.max()) + math.log2(scale)
    scaled = Vector(tuple(value * scale for value in known.numerators), known.denominator * scale)
    vector = solver.complete(scaled, denominator is not None, 0, noise)
    if vector is None:
        return None
    lifted = Findings(bits=found.bits, trace=found.trace)
    return (
        lifted._replace(solution=vector) if problem.fits(vector) else lifted._replace(near=vector)
    )
