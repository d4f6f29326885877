"""The sentence for each kind of note: the only place where a result is put into words."""

from collections.abc import Callable
from typing import Any

from exactfit.dialect import Dialect
from exactfit.numbers.printing import decimal_text, integer_text

_LISTED_ROWS, _LISTED_COLUMNS, _LISTED_RELATIONS, _LISTED_TERMS = 10, 5, 3, 8
_LONGEST_IN_FULL = 10**9


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _about(value: int) -> str:
    """Never more than the value, since it may be a proved bound."""
    return f"{value:,}" if value < _LONGEST_IN_FULL else decimal_text(value * 95 // 100, 2)


def _relation(relation: tuple[int, ...], columns: tuple[str, ...]) -> str:
    """As a rule for its last column."""

    def factor(size: int) -> str:
        shown = f"{size:,}" if size < _LONGEST_IN_FULL else decimal_text(size, 2)
        return "" if size == 1 else f"{shown}*"

    *terms, (own, last) = [pair for pair in zip(relation, columns, strict=True) if pair[0]]
    pieces = [
        ("+ " if value * own < 0 else "- ") + factor(abs(value)) + name
        for value, name in terms[:_LISTED_TERMS]
    ]
    right = " ".join([*pieces, *["..."] * (len(terms) > _LISTED_TERMS)]) or "+ 0"
    return f"{factor(abs(own))}{last} = {right[0].strip('+')}{right[2:]}"


class _Words:
    """What a sentence may mention: the note's rows and columns, options and calls."""

    def __init__(self, rows: tuple[int, ...], columns: tuple[str, ...], dialect: Dialect) -> None:
        self._rows, self._columns, self._dialect = rows, columns, dialect
        self.option, self.call = dialect.option, dialect.call

    @property
    def rows(self) -> str:
        listed = self._dialect.rows(self._rows[:_LISTED_ROWS])
        return listed + ", ..." * (len(self._rows) > _LISTED_ROWS)

    @property
    def columns(self) -> str:
        listed = ", ".join(self._columns[:_LISTED_COLUMNS])
        return listed + ", ..." * (len(self._columns) > _LISTED_COLUMNS)

    @property
    def noise_options(self) -> str:
        return f"{self.option('noise', '')} or {self.option('sigma', '')}"

    def relations(self, relations: tuple[tuple[int, ...], ...]) -> str:
        listed = "; ".join(_relation(each, self._columns) for each in relations[:_LISTED_RELATIONS])
        more = len(relations) - _LISTED_RELATIONS
        return listed + f"; and {more} more" * (more > 0)


# A sentence, or a function of the `_Words` and the note's numbers.
_SENTENCES: dict[str, str | Callable[..., str]] = {
    # Verdicts on coefficients.
    "unique": "The coefficients fit, and it is proved that no other allowed ones do.",
    "likely": lambda _, chance: (
        "The coefficients fit within the data's error; the chance of so simple a fit by accident"
        f" is {chance:.0e} or less."
    ),
    "noisy": lambda say, chance, digits: (
        f"The coefficients match {digits:.0f} digits, fewer than the data claim; the chance of so"
        f" simple a fit by accident is {chance:.0e} or less. If the data are that noisy, give"
        f" {say.noise_options}. If not, a small term may be missing from the columns."
    ),
    "feasible": "The coefficients are allowed and fit. Others may fit too.",
    "all_listed": lambda _, count: (
        f"Exactly {count:,} allowed vectors fit; the simplest found comes first."
    ),
    "several": "Several allowed vectors fit; the simplest found comes first.",
    "several_noisy": (
        "Several allowed vectors fit, if the data are noisier than their digits; the simplest"
        " found comes first."
    ),
    "none": lambda say: (
        f"It is proved that no allowed coefficients fit; {say.call('least_squares')} finds the"
        " closest."
    ),
    "timeout": "The time limit ran out before an answer appeared. Allow more time.",
    "work_limit": lambda say: (
        f"The search was cut short at its default limit of work. A {say.option('time_limit')} lets"
        " it go on."
    ),
    "looks_skipped": lambda say: (
        "Deeper searches, and those for noise or bad rows, were cut short at the default limit of"
        f" work. A {say.option('time_limit')} lets them go on."
    ),
    "list_cut_short": lambda say: (
        f"The list of candidates was cut short. A longer {say.option('time_limit')} lets it go on."
    ),
    "interrupted": "The search was interrupted.",
    "accidents": "The vectors that fit may well do so by accident: the data say too little.",
    "nothing": "No significant fit was found.",
    "others_open": lambda say: (
        "The candidate fits; only its uniqueness is open. If any vector that fits will do, pass"
        f" {say.option('any_solution', True)}."
    ),
    "no_time_for_others": "The time limit ran out in the search for others.",
    "only_within_errors": "Only the candidate stays within the error of every row.",
    "height_beside": lambda _, height: (
        "Ruled out by proof: any other answer whose numerators and common denominator are all at"
        f" most {_about(height)}."
    ),
    "height": lambda _, height: (
        "Ruled out by proof: any answer whose numerators and common denominator are all at most"
        f" {_about(height)}."
    ),
    "as_written": "That takes the decimals as exact, as prices and counts are.",
    # What stands in the way.
    "out_of_precision": (
        "The search gave up: the reduced lattice spans more than float64 can resolve. Give more"
        " rows or fewer columns."
    ),
    "too_many_unknowns": lambda _, limit: (
        f"No sparse answer was found, and a lattice takes up to {limit:,} unknowns where the rows"
        " leave more. Give more rows or fewer columns."
    ),
    "too_few_exact_rows": (
        "There are fewer exact rows than unknowns, and no vector is simpler by far."
    ),
    "dependent": lambda say, relations, has_bounds: (
        f"The columns are dependent: {say.relations(relations)}. Give"
        f" {say.option('dependent', 'drop')} for the answer in the earliest ones, or"
        f" {'narrow the bounds' if has_bounds else 'give bounds'}."
    ),
    "dropped": lambda say, relations: (
        f"That leaves out the columns that depend on earlier ones: {say.relations(relations)}."
    ),
    "empty_columns": lambda say: f"Columns of zeros have been given 0: {say.columns}.",
    "partly_rational": lambda say: (
        f"Only some of the coefficients look rational; {say.option('real', '')} frees the others."
    ),
    "off_grid": lambda say: (
        f"The data single out no simple value for the coefficient of {say.columns};"
        f" {say.option('real', '')} frees such columns."
    ),
    "unresolved": lambda say: (
        f"The data leave the coefficient of {say.columns} open by too much of a step. If you know"
        f" the grid, give {say.option('denominator', '')} and {say.option('bounds', '')}."
    ),
    "if_on_grid": lambda say, denominator: (
        f"Multiples of 1/{denominator:,} agree with the data, but real coefficients"
        f" could by accident. If you know this grid, give {say.option('denominator', denominator)}."
    ),
    "not_allowed": (
        "A vector outside the given bounds, denominators or number of terms fits: try without them."
    ),
    "ordinary_noise": lambda say: (
        f"These look like ordinary noisy data, for which {say.call('least_squares')} ranks the"
        " best vectors."
    ),
    "few_columns": lambda say: (
        f"Real multiples of a few columns account for y: {say.columns}. Solve for these alone, to"
        " see which coefficients are exact."
    ),
    "suspect_rows": lambda say: f"All rows but {say.rows} fit: check the data there.",
    # Advice.
    "more_digits": lambda _, digits: f"Try {_count(digits, 'more digit')} in each value.",
    "more_rows": lambda _, rows: f"Try {_count(rows, 'more row')}.",
    "more_data": lambda _, digits, rows: (
        f"Try {_count(digits, 'more digit')} in each value, or {_count(rows, 'more row')}."
    ),
    "more_data_or_all_rows": lambda _, digits, rows: (
        f"Try {_count(digits, 'more digit')} in each value; {_count(rows, 'more row')} would help"
        " too, but less."
    ),
    "reach": lambda _, height, has_denominator: (
        f"That should reach {'numerators' if has_denominator else 'coefficients'} up to"
        f" {_about(height)}; the data cannot tell how large they are."
    ),
    "more_noisy_rows": lambda say, rows, is_declared: (
        f"More digits cannot help, but about {_count(rows, 'more row')} should, if the coefficients"
        + (" are on that grid." if is_declared else " are whole.")
        + f" If you know that they are, give {say.option('denominator', 1)}." * (not is_declared)
    ),
    "may_be_irrational": "They cannot help if a coefficient is irrational or a column is missing.",
    "cannot_tell": "The data cannot tell whether an exact answer exists, or what would find it.",
    "unexplained": "The columns explain little of y, so more data are not likely to help.",
    "higher_degree": lambda say, degree: (
        f"These digits would also do for small coefficients at a higher degree: try"
        f" {say.option('max_degree', degree)}."
    ),
    "far_simpler": lambda say: (
        "If the answer should be far simpler, a column is missing or the data are noisier than"
        f" their digits: give {say.noise_options}."
    ),
    "exact_as_written": lambda say: (
        "If the numbers are exact as written, such as prices or counts, pass"
        f" {say.option('exact', True)}."
    ),
    # Real columns and magnitudes.
    "real_estimates": lambda say: f"The values for the real columns ({say.columns}) are estimates.",
    "relations_up_to_real": "Relations hold up to multiples of the real columns.",
    "real_uses_all_rows": lambda _, rows: (
        "Each real column uses up a row, and none is left for the others. Give at least"
        f" {_count(rows, 'more row')}."
    ),
    "real_dependent": "The real columns are dependent, to within their error. Drop one of them.",
    "up_to_sign": "The data tell b only up to its sign.",
    # Subsets.
    "no_subset": lambda _, is_exact: (
        "It is proved that no subset has this sum"
        + ("." if is_exact else ", within the data's error.")
    ),
    "subsets_open": lambda say, has_candidate: (
        ("The search for others" if has_candidate else "None was found: the search")
        + f" was not complete. A {say.option('time_limit')} lets it go on."
    ),
    "nearest_totals": lambda _, *sides: _nearest_totals(*sides),
    # Relations and polynomials; the first number is the degree, or None for a relation.
    "holds": lambda _, degree, chance: (
        f"The {_noun(degree)} holds within the data's error; the chance of so simple a one by"
        f" accident is about {chance:.0e} at most."
    ),
    "nearly_holds": lambda say, degree, chance, digits: (
        f"The {_noun(degree)} holds to {digits:.0f} digits, fewer than the data claim; the chance"
        f" of so simple a one by accident is about {chance:.0e} at most. If the data are that"
        f" noisy, give {say.option('noise', '')}. If not, it is only a near miss."
    ),
    "no_relation_found": lambda _, degree: (
        f"No significant {_noun(degree)}{'' if degree is None else f' of degree up to {degree}'}"
        " was found."
    ),
    "only_relation": "The relation holds exactly, and it is proved that only its multiples do.",
    "no_relation": "It is proved that the values have no relation.",
    "several_relations": lambda _, count, is_complete: (
        f"{count:,} independent relations hold, and so does any combination of them; the simplest"
        f" comes first. {'There are no others' if is_complete else 'The list may be incomplete'}."
        " Leave out a value of each that you do not want."
    ),
    "relation_height_beside": lambda _, height: (
        f"Ruled out by proof: any other with all its coefficients within {_about(height)}."
    ),
    "relation_height": lambda _, height: (
        f"Ruled out by proof: any with all its coefficients within {_about(height)}."
    ),
    "only_polynomial": "x is exact, so this is its minimal polynomial.",
    "no_polynomial": "It is proved that none exists: x is not real, so its degree is at least 2.",
    "too_few_digits_for_size": lambda say, digits: (
        "x has too few digits for its size: no polynomial can be significant. Give at least"
        f" {digits:,} more digits; if x is exact as written, pass {say.option('exact', True)}."
    ),
    # Closed forms.
    "no_closed_form": "No closed form is significant.",
    "guesses": lambda _, digits: (
        "The candidates are only guesses, which so few digits may match by accident. About"
        f" {_count(digits, 'more digit')} would settle the first."
    ),
    "exact_guess": lambda say: (
        "The candidates are only guesses. The first is x as written: if that is exact, pass"
        f" {say.option('exact', True)}."
    ),
    "no_guess": lambda say: (
        f"More digits would reach longer forms, and {say.option('constants', '')} adds to the"
        " constants that are tried."
    ),
    # Functions.
    "evaluations": lambda _, count, most, total: (
        f"f was evaluated {_count(count, 'time')}, with up to {most:,} digits and {total:,} in all."
    ),
    "confirmed": "The coefficients also hold at a point that was chosen after they were found.",
    "unconfirmed": "The candidate has not been confirmed at a fresh point.",
    "failed_points": lambda _, count: f"It had no finite value at {_count(count, 'point')}.",
    "function_limit": lambda say, option: (
        "The basis may lack a function, or a coefficient may be irrational. If not, raise"
        f" {say.option(option)}."
    ),
    # The paper's algorithms.
    "no_proposal": (
        "The first reduced vector is no multiple of a solution. Try more bits, more rows or a"
        " tighter R_hat; in LBR, an N near log2(1 / noise) + 8. `solve` needs fewer bits and no"
        " tuning."
    ),
    "wrong_proposal": (
        "The proposed vector does not fit, or may well do so by accident. `solve` needs fewer bits."
    ),
    # Rankings.
    "optimal": "The search was complete: no other allowed vector costs less.",
    "unfinished": lambda say: (
        "The search was not complete, so better vectors may exist. Give a longer"
        f" {say.option('time_limit')} to go on."
    ),
    "rounded_costs": "The data had to be rounded, and the order of the best may depend on that.",
    "penalised": (
        "The columns are dependent, or outnumber the rows, so larger coefficients may fit as well"
        " or better. These were chosen with a slight penalty on their size. Give bounds on both"
        " sides, more rows or fewer columns."
    ),
    "ties": "The columns are dependent, so infinitely many vectors tie for the best.",
    "spare_real": "A real column that depends on earlier ones has the coefficient 0.",
}


def _nearest_totals(below: Any, is_below_proved: bool, above: Any, is_above_proved: bool) -> str:
    def shown(total: Any) -> str:  # in full, if it has at most three decimals
        return decimal_text(total, len(integer_text(total.numerator)) + 3)

    sides = ((below, "below"), (above, "above"))
    totals = [f"{shown(total)} {side}" for total, side in sides if total is not None]
    found = "" if is_below_proved and is_above_proved else " found"
    subject = f"totals{found} are" if len(totals) > 1 else f"total{found} is"
    return f"The nearest {subject} {' and '.join(totals)}."


def _noun(degree: int | None) -> str:
    return "relation" if degree is None else "polynomial"


def sentence(
    kind: str,
    rows: tuple[int, ...],
    columns: tuple[str, ...],
    numbers: tuple[Any, ...],
    dialect: Dialect,
) -> str:
    words = _SENTENCES[kind]
    return words if isinstance(words, str) else words(_Words(rows, columns, dialect), *numbers)
