"""A Fit as text, HTML, JSON, LaTeX, SymPy, predictions and a picture."""

import io
import json
import math
import pickle
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction as F
from html.parser import HTMLParser

import numpy as np
import pytest

from exactfit import Fit, InputError, Status, minimal_polynomial, solve
from exactfit.results.formats import as_text
from exactfit.results.formulas import sympy_source

FIT = Fit(
    Status.LIKELY,
    "It fits.",
    coef=(F(-3, 4), F(0), F(1), F(5)),
    columns=("a", "b", "c + d", "intercept"),
    intercept=True,
    residual=Decimal("1.23E-40"),
    row_digits=(39.7, math.inf),
    chance=1e-20,
    height=10**5000,
    held_out_rows=1,
    trace=((10.0, 2.0, 2.1), (20.0, 1.0, 4.0)),
)
NO_FIT = Fit(
    Status.INSUFFICIENT, "Too few digits.", columns=("a",), digits_needed=12, rows_needed=1
)
AMBIGUOUS = Fit(
    Status.AMBIGUOUS,
    "Several fit.",
    candidates=((F(1), F(0)), (F(0), F(1, 2))),
    dependencies=((2, -1),),
    columns=("a", "b"),
)
ODD_NAMES = ("<b>x</b>", r"$\frac$ 5%", "__import__('os')", "pi", "\x1b[2J")
ODD = Fit(Status.LIKELY, "See <b>x</b>.", tuple(map(F, range(2, 7))), columns=ODD_NAMES)
HUGE = Fit(Status.LIKELY, "It fits.", (F(10**100_000 + 1, 3), F(-1)), columns=("a", "b"))
WIDE = Fit(
    Status.LIKELY, "It fits.", tuple(map(F, range(1, 1001))), row_digits=(15.0, 9.0) * 50_000
)


def test_formulas():
    assert FIT.formula() == "y = -3/4*a + (c + d) + 5"
    assert FIT.latex() == r"y = -\frac{3}{4}\,a + \text{(c + d)} + 5"
    assert replace(FIT, coef=(0, 0, 0, 0)).formula() == "y = 0"
    relation = Fit(Status.LIKELY, "", (-2, 0, 1), columns=("1", "x", "x^2"), target=None)
    assert relation.formula() == "-2 + x^2 = 0"
    alphabet = Fit(Status.LIKELY, "", ("-1.5e-3", "-1 + sqrt(2)"), columns=("a", "1/b"))
    assert alphabet.formula() == "y = -1.5e-3*a + (-1 + sqrt(2))*(1/b)"


@pytest.mark.parametrize("method", ["formula", "latex", "sympy"])
def test_no_coefficients_no_formula(method):
    with pytest.raises(InputError, match=r"insufficient.*Too few digits"):
        getattr(NO_FIT, method)()


def test_text_holds_the_verdict_and_the_evidence():
    for words in "likely: It fits.", "39, all", "1.2e-40", "1e-20", "held out":
        assert words in str(FIT)
    assert str(NO_FIT) == "insufficient: Too few digits."
    assert "y = 1/2*b" in str(AMBIGUOUS)
    assert repr(FIT) == "<Fit likely: y = -3/4*a + (c + d) + 5>"
    assert max(map(len, as_text(WIDE, width=40).splitlines())) <= 40
    assert pickle.loads(pickle.dumps(FIT)) == FIT


@pytest.mark.parametrize("fit", [HUGE, WIDE], ids=["huge", "wide"])
def test_large_results_print_briefly(fit):
    assert len(repr(fit)) < 250
    assert len(str(fit)) < 1000
    assert len(fit._repr_html_()) < 5000
    assert len(fit.formula()) > 10_000


def test_json_is_strict_and_exact():
    record = json.loads(FIT.to_json(), parse_constant=pytest.fail)
    assert record["coef"] == ["-3/4", "0", "1", "5"]
    assert record["row_digits"] == [39.7, "all"]
    assert json.loads(HUGE.to_json())["coef"][0] == "1" + "0" * 99_999 + "1/3"
    assert json.loads(NO_FIT.to_json())["coef"] is None


def test_names_stay_text():
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(ODD._repr_html_())
    assert "code" in tags
    assert "b" not in tags
    assert r"\$\textbackslash{}frac\$ 5\%" in ODD.latex()
    assert "\x1b" not in str(ODD) + repr(ODD) + ODD.latex()
    assert tuple(json.loads(ODD.to_json())["columns"]) == ODD_NAMES


def test_sympy():
    sympy = pytest.importorskip("sympy")
    assert FIT.sympy() == -3 * sympy.Symbol("a") / 4 + sympy.Symbol("c + d") + 5
    assert {symbol.name for symbol in ODD.sympy().free_symbols} == set(ODD_NAMES)
    assert Fit(Status.LIKELY, "", (sympy.sqrt(2),), columns=("1",)).sympy() == sympy.sqrt(2)
    for fit in FIT, ODD, HUGE:
        assert sympy.sympify(sympy_source(fit)) == fit.sympy()


def test_predictions_are_exact():
    assert FIT.predict([[10**30 + 1, 9, "1/7"], ["0.1", 0, 2]]) == (
        F(-3, 4) * (10**30 + 1) + F(1, 7) + 5,
        F(-3, 40) + 7,
    )
    assert FIT.predict(np.array([math.pi, 0, 0])) == (F(-3, 4) * F(math.pi) + 5,)
    assert FIT.predict([["4i", 0, "1+2i"]]) == ((6, -1),)
    assert FIT.predict({"y": [0], "c + d": [1], "b": [0], "a": [4]}) == (3,)
    with pytest.raises(InputError, match="2 columns, but the fit has 3"):
        FIT.predict([[1, 2]])
    with pytest.raises(InputError, match="no column 'b'"):
        FIT.predict({"a": [1], "B": [2], "c + d": [3]})


@pytest.mark.parametrize("fit", [FIT, NO_FIT, AMBIGUOUS, ODD, HUGE, WIDE], ids=range(6))
def test_every_kind_of_fit_is_drawn(fit):
    pytest.importorskip("matplotlib")
    figure = fit.plot()
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert fit.status in figure.get_suptitle()


def test_the_picture_shows_the_fit():
    pytest.importorskip("matplotlib")
    coefficients, digits, search = FIT.plot().axes
    assert [bar.get_height() for bar in coefficients.patches] == [-0.75, 0, 1, 5]
    assert list(digits.lines[0].get_ydata()) == [39.7]
    assert list(search.lines[1].get_ydata()) == [2.0, 1.0]


def test_symbolic_items_in_every_form():
    sympy = pytest.importorskip("sympy")
    pytest.importorskip("matplotlib")
    root, (a, b) = sympy.sqrt(2), sympy.symbols("a b")
    fit = Fit(Status.UNIQUE, "", (-root, 1 + root, sympy.S.Half), columns=("a", "b", "1"))
    assert fit.latex() == r"y = -\sqrt{2}\,a + \left(1 + \sqrt{2}\right)\,b + \frac{1}{2}"
    assert fit.sympy() == -root * a + (1 + root) * b + sympy.S.Half
    assert fit.predict([["1/3", 1, 2]]) == (2 + 2 * root / 3,)
    heights = [bar.get_height() for bar in fit.plot().axes[0].patches]
    assert heights == pytest.approx([-(2**0.5), 1 + 2**0.5, 0.5])


def test_complex_items_in_every_form():
    sympy = pytest.importorskip("sympy")
    pytest.importorskip("matplotlib")
    fit = Fit(Status.UNIQUE, "", (-1j, "1/2+2i", 1j), columns=("a", "b", "1"), intercept=True)
    assert fit.formula() == "y = -1j*a + (1/2+2i)*b + 1j"
    assert fit.sympy() == sympy.sympify("-I*a + (1/2 + 2*I)*b + I")
    assert sympy.sympify(sympy_source(fit)) == fit.sympy()
    for row in [3, 2], [1 + 2j, 4 - 6j]:
        expected = np.dot(row, [-1j, 0.5 + 2j]) + 1j
        assert fit.predict([row]) == ((expected.real, expected.imag),)
    axes = fit.plot().axes[0]
    assert [bar.get_height() for bar in axes.patches] == [0, 0.5, 0, -1, 2, 1]
    assert [text.get_text() for text in axes.get_legend().texts] == ["real part", "imaginary part"]


def test_a_minimal_polynomial_has_powers_and_a_users_caret_stays_text():
    sympy = pytest.importorskip("sympy")
    fit, x = pickle.loads(pickle.dumps(minimal_polynomial(2 ** (1 / 12), 12))), sympy.Symbol("x")
    assert fit.latex() == "-2 + x^{12} = 0"
    assert fit.sympy() == sympy.sympify(sympy_source(fit)) == x**12 - 2
    assert Fit(Status.LIKELY, "", (1,), columns=("x^2",)).sympy() == sympy.Symbol("x^2")


def test_what_is_settled_shows_in_print_json_and_the_picture():
    X = np.random.default_rng(0).normal(size=(30, 3))
    fit = solve(X, X @ [2, np.pi, -0.75])
    assert "x0: 2, x2: -3/4" in str(fit)
    assert "resolution" in str(fit)
    record = json.loads(fit.to_json())
    assert record["settled"] == ["2", None, "-3/4"]
    assert all(0 < size < 1e-12 for size in record["resolution"])
    assert any("Settled" in axes.get_title() for axes in fit.plot().axes)
