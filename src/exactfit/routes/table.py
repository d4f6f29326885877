"""The routes in the order in which they are tried, each with its condition and its cost."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from exactfit.evidence.findings import TIMEOUT, Findings, Proof
from exactfit.lattice.basis import OutOfPrecision
from exactfit.model import bits_needed
from exactfit.model.problem import Problem
from exactfit.results.notes import note
from exactfit.routes import (
    elimination,
    exact,
    families,
    peeling,
    rounding,
    second_looks,
)
from exactfit.routes.few_values import FewValues
from exactfit.routes.inquiry import Inquiry, Proposer
from exactfit.routes.levels.stages import Messages
from exactfit.routes.reduction.stages import Reduction, largest_rank
from exactfit.routes.sparse.stages import LEAST_COLUMNS, Sparse
from exactfit.runtime.effort import Effort, NoRoom, OutOfTime

_SMALL, _SHORT = 12, 1000  # up to so many unknowns and rows, a lattice is as quick as a QR
_LISTABLE = 24  # up to so many unknowns, a box is listed sooner than a sparse search gives up
_PROVABLE = 160  # up to so many unknowns, bounds are worth the full lattice, which alone proves
# Nominal seconds, fitted to timings on doubles of up to 3,000 columns and two million rows.
_FLOP_WORK, _ROW_WORK, _ENTRY_WORK = 1e-10, 8e-7, 3e-8
_THOROUGH = frozenset(["small steps", "averaging", "witnesses", "deepening", "inconsistency"])
_USUAL_BITS = 5  # of a numerator, for the cost of the dense routes
# Those go first if they take less than the first, in nominal seconds, and last if more than the
# second. Between, a route for few values goes first if it costs this share of them.
_QUICK, _SLOW, _SMALL_SHARE = 0.05, 10.0, 0.05


class Route(NamedTuple):
    """`cost` is a rough guess of its nominal seconds: infinite if it is out of reach.

    A route that costs nothing runs even after the time is up.
    """

    name: str
    propose: Proposer
    applies: Callable[[Inquiry], object]
    cost: Callable[[Inquiry], float]
    takes_many: bool = False  # targets at once
    is_second_look: bool = False  # a verdict can do without it
    is_rigid: bool = False  # it has long steps that cannot be interrupted, so its cost must fit
    is_for_few_values: bool = False  # it proposes for as long as the problem `_needs_a_short_cut`


def routes(inquiry: Inquiry) -> list[Route]:
    """The table. The stages of one `Reduction` work on the same basis."""
    lattice, few = Reduction(), _few_value_routes(inquiry)

    def after_lattice(condition: Callable[[Inquiry], object]) -> Callable[[Inquiry], object]:
        return lambda inquiry: lattice.has_begun and condition(inquiry)

    is_listable = inquiry.equations.unknowns <= _LISTABLE and inquiry.problem.is_finite
    look, rigid = partial(Route, is_second_look=True), partial(Route, is_rigid=True)
    return [
        Route("empty box", lambda _: [Findings(proof=Proof())], _is_empty, _free),
        rigid("rounding", rounding.propose, _suits_rounding, _rounding_cost, takes_many=True),
        Route("exact algebra", exact.solve_square, _is_exact_and_tall, _qr_cost),
        rigid("peeling", peeling.propose, _suits_early_peeling, _peeling_cost),
        *few.first,
        Route("elimination", elimination.propose, _suits_elimination, _qr_cost),
        *few.before_lattice,
        Route("lattice", lattice.feed, _wants_lattice, _lattice_cost, takes_many=True),
        rigid("late peeling", peeling.propose, _suits_late_peeling, _peeling_cost),
        *few.after_lattice,
        look("other frames", lattice.reframe, after_lattice(_is_open), _lattice_cost),
        look("small steps", lattice.feed_finely, after_lattice(_may_hide_noise), _lattice_cost),
        look("averaging", second_looks.average_rows, _may_average, _qr_cost),
        Route("witnesses", lattice.find_witnesses, after_lattice(_is_open), _qr_cost),
        *(() if is_listable else few.last),
        look("bad rows", _find_bad_rows, _may_have_bad_rows, _qr_cost),
        look("deepening", lattice.deepen, after_lattice(_may_hold_more), _lattice_cost),
        Route("proofs", lattice.prove, after_lattice(bool), _lattice_cost, takes_many=True),
        *(map(_unless_several, few.last) if is_listable else ()),
        Route("inconsistency", exact.refute, _is_exact_and_unsolved, _qr_cost),
        Route("families", families.propose, _has_relations, _free),
    ]


def _unless_several(route: Route) -> Route:
    def applies(inquiry: Inquiry) -> object:
        return not inquiry.found.shows_several(inquiry.problem) and route.applies(inquiry)

    return route._replace(applies=applies)


class _Places(NamedTuple):
    """Where the routes for few values stand. Each is taken once, at the first place that suits."""

    first: Sequence[Route] = ()
    before_lattice: Sequence[Route] = ()
    after_lattice: Sequence[Route] = ()
    last: Sequence[Route] = ()


def _few_value_routes(inquiry: Inquiry) -> _Places:
    """One goes ahead of a slow dense route if it is quick beside that, or the only hope."""
    if inquiry.equations.unknowns < LEAST_COLUMNS or not inquiry.problem.may_have_few_values:
        return _Places()
    few, dense = FewValues(inquiry, _glance), _dense_cost(inquiry, _least_rank(inquiry))
    sparse, messages = Sparse(few, dense), Messages(few)
    look = partial(Route, is_second_look=True, is_rigid=True, is_for_few_values=True)
    quick = look("quick messages", messages.pass_quickly, messages.has_levels, messages.quick_work)
    direct = [
        look("pursuit", sparse.pursue, sparse.suits_pursuit, sparse.pursuit_work),
        quick,
        look("linear program", sparse.minimize, sparse.suits_program, sparse.program_work),
        look(
            "careful messages", messages.pass_carefully, messages.has_levels, messages.careful_work
        ),
        look("hand-over", messages.hand_over, messages.has_stalled, messages.hand_over_work),
    ]
    deep = look(
        "sparse search", sparse.search, sparse.suits_search, sparse.search_work, is_rigid=False
    )

    def ahead_of(cost: float) -> list[Route]:
        def is_worth_it(route: Route, inquiry: Inquiry) -> object:
            is_quick = route.applies(inquiry) and route.cost(inquiry) < _SMALL_SHARE * cost
            return is_quick or (route.applies(inquiry) and (cost > _SLOW or few.lacks_dense_bits))

        if inquiry.problem.needs_dependencies and cost < math.inf:
            return []
        if few.has_idle_digits:  # the lattice would end at the relations that few rows leave
            return [*direct, deep]
        if cost < _QUICK:
            return []
        gated = (route._replace(applies=partial(is_worth_it, route)) for route in (*direct, deep))
        return [quick._replace(applies=messages.has_few_declared_levels), *gated]

    twins = Route("twins", few.find_twins, few.is_unchecked, _free)
    whole = _dense_cost(inquiry, inquiry.equations.unknowns)
    return _Places(ahead_of(dense), ahead_of(whole), direct, [deep, twins])


def _dense_cost(inquiry: Inquiry, rank: int) -> float:
    if rank > largest_rank(inquiry.equations):
        return math.inf
    return bits_needed.lattice_work(rank, _USUAL_BITS) + _qr_cost(inquiry)


def _least_rank(inquiry: Inquiry) -> int:
    """About the unknowns that elimination would leave."""
    p = inquiry.equations.unknowns
    return min(p, p - inquiry.equations.rows + 2 * _SMALL) if _suits_elimination(inquiry) else p


def _is_empty(inquiry: Inquiry) -> bool:
    return inquiry.problem.is_empty


def _is_open(inquiry: Inquiry) -> bool:
    found = inquiry.found
    return not (found.is_explained or (found.solution and not inquiry.problem.targets))


def _needs_a_short_cut(inquiry: Inquiry) -> bool:
    """Where least squares determines every coefficient, sparsity has nothing to add."""
    return _is_open(inquiry) and inquiry.found.partial_fit is None


def _may_hold_more(inquiry: Inquiry) -> bool:
    """Dependent columns explain the data, but do not say which vectors of a box fit."""
    found, problem = inquiry.found, inquiry.problem
    is_related = bool(found.dependencies) and problem.is_finite
    if is_related and not found.shows_several(problem):
        return True
    return _is_open(inquiry) and not second_looks.is_barren(inquiry)


def _is_tall(inquiry: Inquiry) -> bool:
    equations = inquiry.equations
    return equations.targets > 0 and equations.rows >= equations.unknowns


def _is_provable(inquiry: Inquiry) -> bool:
    return inquiry.problem.is_finite and inquiry.equations.unknowns <= _PROVABLE


def _suits_rounding(inquiry: Inquiry) -> bool:
    equations = inquiry.equations
    is_large = equations.unknowns > _SMALL or (equations.rows > _SHORT and not equations.is_exact)
    return _is_tall(inquiry) and (is_large or equations.targets > 1)


def _suits_early_peeling(inquiry: Inquiry) -> bool:
    return _suits_rounding(inquiry) and _is_open(inquiry) and not inquiry.equations.is_exact


def _suits_late_peeling(inquiry: Inquiry) -> bool:
    is_left = _is_tall(inquiry) and not _suits_rounding(inquiry)
    return is_left and _is_open(inquiry) and not inquiry.equations.is_exact


def _is_exact_and_tall(inquiry: Inquiry) -> bool:
    return inquiry.equations.is_exact and _is_tall(inquiry)


def _suits_elimination(inquiry: Inquiry) -> bool:
    equations = inquiry.equations
    is_wide = equations.targets > 0 and _SMALL <= equations.rows < equations.unknowns
    return is_wide and _is_open(inquiry) and not _is_provable(inquiry)


def _wants_lattice(inquiry: Inquiry) -> bool:
    if inquiry.equations.targets > 1:  # they share a lattice as its cosets
        is_grid = bool(inquiry.problem.prior.denominator) and not _is_empty(inquiry)
        return is_grid and not _is_tall(inquiry)
    return _is_open(inquiry) or _is_provable(inquiry)


def _may_hide_noise(inquiry: Inquiry) -> bool:
    problem = inquiry.problem
    return _may_hold_more(inquiry) and bool(problem.targets) and not problem.errors_declared


def _may_have_bad_rows(inquiry: Inquiry) -> bool:
    found = inquiry.found
    is_explained = found.suspect_rows or found.dependencies or found.shows_several(inquiry.problem)
    is_wanted = bool(inquiry.problem.targets) and inquiry.depth != 0
    return _is_open(inquiry) and is_wanted and not is_explained


def _find_bad_rows(inquiry: Inquiry) -> Iterator[Findings]:
    return second_looks.find_bad_rows(inquiry, lambda rest: _glance(rest, inquiry.effort))


def _may_average(inquiry: Inquiry) -> bool:
    equations = inquiry.equations
    has_spare_rows = equations.targets > 0 and equations.rows > equations.unknowns
    is_explained = inquiry.found.is_explained or inquiry.found.suspect_rows
    return has_spare_rows and not (
        is_explained or equations.is_exact or second_looks.is_barren(inquiry)
    )


def _is_exact_and_unsolved(inquiry: Inquiry) -> bool:
    is_unsolved = _is_open(inquiry) and not inquiry.found.witnesses
    return is_unsolved and inquiry.equations.is_exact and bool(inquiry.problem.targets)


def _has_relations(inquiry: Inquiry) -> bool:
    return bool(inquiry.problem.targets and (inquiry.found.dependencies or inquiry.found.kernel))


def _free(_: Inquiry) -> float:
    return 0.0


def _qr_cost(inquiry: Inquiry) -> float:
    rows, unknowns = inquiry.equations.rows, inquiry.equations.unknowns
    return _FLOP_WORK * rows * unknowns * min(rows, unknowns)


def _rounding_cost(inquiry: Inquiry) -> float:
    """A QR of at most two rows for each unknown, and its certificate."""
    p = inquiry.equations.unknowns
    return _FLOP_WORK * (min(inquiry.equations.rows, 2 * p) + p / 2) * p * p


def _peeling_cost(inquiry: Inquiry) -> float:
    equations = inquiry.equations
    return _qr_cost(inquiry) + equations.rows * (_ROW_WORK + _ENTRY_WORK * equations.unknowns)


def _lattice_cost(inquiry: Inquiry) -> float:
    p = inquiry.equations.unknowns
    return bits_needed.lattice_work(p, 1.0) if p <= largest_rank(inquiry.equations) else math.inf


def _follow(inquiry: Inquiry, skipped: Collection[str] = ()) -> tuple[Findings, ...]:
    """Take each route that applies, until there is a proof. Bad rows may explain a refutation."""
    findings, problems = list(inquiry.findings), inquiry.problems
    effort, lacked_room = inquiry.effort, False

    def take(route: Route, cost: float) -> None:
        if cost:
            effort.spend(0)  # an earlier search may have used up the call's time or work
        if route.is_rigid:
            effort.reserve(cost)
        for found in route.propose(inquiry):
            k = found.target
            findings[k] = findings[k].including(found, problems[k])
            if route.is_for_few_values and not _is_open(inquiry._replace(findings=(*findings,))):
                return

    taken = {*skipped}
    for route in (route for route in routes(inquiry) if route.name not in taken):
        if inquiry.problem.any_solution and all(found.witnesses for found in findings):
            break
        is_refuted = not inquiry.found.witnesses and route.propose is _find_bad_rows
        if len(problems) == 1 and inquiry.found.proof and not is_refuted:
            continue
        if route.is_for_few_values and not _needs_a_short_cut(inquiry):
            continue
        if (len(problems) > 1 and not route.takes_many) or not route.applies(inquiry):
            continue
        taken.add(route.name)
        cost, obstacle = route.cost(inquiry), None
        if cost == math.inf and not inquiry.found.obstacle:
            obstacle = note("too_many_unknowns", largest_rank(inquiry.equations))
        elif not (cost and inquiry.found.obstacle):
            try:
                if route.is_second_look:
                    effort.look_again(partial(take, route, cost))
                else:
                    take(route, cost)
            except NoRoom:
                lacked_room = True
            except OutOfTime:
                obstacle = TIMEOUT
            except OutOfPrecision:
                obstacle = note("out_of_precision")
        if obstacle:
            findings = [found._replace(obstacle=obstacle) for found in findings]
        inquiry = inquiry._replace(findings=tuple(findings))
    if lacked_room and _is_open(inquiry) and not inquiry.found.proof:
        return tuple(found._replace(obstacle=TIMEOUT) for found in findings)
    return inquiry.findings


def investigate(problem: Problem, effort: Effort, depth: float | None = None) -> Findings:
    """All that can be learnt about one target. Under a time limit, it takes all the time."""
    return _investigate(Inquiry((problem,), (Findings(),), effort, depth, bool(effort.deadline)))


def attempt(problem: Problem, effort: Effort, depth: float | None = None) -> Findings:
    """`investigate` to a fixed depth even under a time limit, to leave time for other searches."""
    return _investigate(Inquiry((problem,), (Findings(),), effort, depth))


def _glance(problem: Problem, effort: Effort, depth: float = 0) -> Findings:
    """`attempt` for a part of the rows or columns, where only a plain answer matters."""
    skipped = _THOROUGH - {"deepening"} | {"other frames", "bad rows"} if depth else _THOROUGH
    problem = replace(problem, may_have_few_values=False)
    return _investigate(Inquiry((problem,), (Findings(),), effort, depth), skipped)


def investigate_together(problem: Problem, effort: Effort) -> list[tuple[Problem, Findings]]:
    """The work that several targets can share. Those left unsettled need `investigate`."""
    problems = tuple(replace(problem, target=k) for k in range(len(problem.targets)))
    findings = _follow(Inquiry(problems, tuple(map(Findings, range(len(problems)))), effort))
    return list(zip(problems, findings, strict=True))


def _investigate(inquiry: Inquiry, skipped: Collection[str] = ()) -> Findings:
    (found,) = _follow(inquiry, skipped)
    if found.kernel and not (inquiry.problem.targets or found.dependencies):
        return found._replace(solution=found.start, dependencies=found.kernel)
    return found
