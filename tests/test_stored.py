"""Pickled results: those of 0.1.0 load, and new ones name only public classes."""

import copyreg
import io
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import exactfit

SAMPLES = Path(__file__).parents[2] / "shared" / "cases" / "stored"
OLD_HOMES = {
    "Fit": "exactfit.recovery.fit",
    "Status": "exactfit.recovery.fit",
    "Power": "exactfit.recovery.formulas",
    "Ranking": "exactfit.problems.nearest.ranking",
    "LatticeRegressor": "exactfit.estimator",
}
NEW_FIELDS = {"notes", "resolution", "settled"}


def results():
    X = np.random.default_rng(0).normal(size=(4, 2))
    return [
        exactfit.minimal_polynomial(2**0.5, 4),
        exactfit.least_squares(X, X @ [1.1, 2]),
        exactfit.LatticeRegressor().fit(X, X @ [1, 2]),
    ]


def as_first_released(result):
    """The bytes that 0.1.0 wrote: its modules' names, and none of the fields added since."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, value):
            if not isinstance(value, exactfit.Fit | exactfit.Ranking):
                return NotImplemented
            state = {name: field for name, field in vars(value).items() if name not in NEW_FIELDS}
            return copyreg.__newobj__, (type(value),), state

    Pickler(buffer := io.BytesIO(), protocol=2).dump(result)
    data = buffer.getvalue()
    for name, home in OLD_HOMES.items():
        data = data.replace(f"cexactfit\n{name}\n".encode(), f"c{home}\n{name}\n".encode())
    assert b"cexactfit\n" not in data
    return data


def test_results_of_the_first_release_load_in_a_new_process():
    uses = "print(a.latex(), a.message, a.notes, a.to_json(), b, c.predict([[1, 1]]), c.result_)"
    code = f"import pickle, sys; a, b, c = pickle.load(sys.stdin.buffer); {uses}"
    data = as_first_released(made := results())
    done = subprocess.run([sys.executable, "-c", code], input=data, capture_output=True, check=True)
    printed = done.stdout.decode()
    assert printed.startswith(f"-2 + x^{{2}} = 0 {made[0].message} ()")
    assert str(made[1]) in printed and "[3.] y = x0 + 2*x1" in printed


def test_results_pickle_under_their_public_names():
    operations = pickletools.genops(pickle.dumps(results(), protocol=2))
    names = {name for code, name, _ in operations if code.name == "GLOBAL" and "exactfit" in name}
    assert names == {f"exactfit {name}" for name in (*OLD_HOMES, "Note")}


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the shared cases")
def test_the_stored_samples():
    fit, ranking, model = (
        pickle.loads((SAMPLES / f"{name}.pickle").read_bytes())
        for name in ("fit", "ranking", "estimator")
    )
    assert fit.status is exactfit.Status.LIKELY and fit.formula() in str(fit)
    assert fit.predict([[1, 0, 0, 0]]) == fit.coef[:1]
    assert ranking.optimal and ranking.message in str(ranking)
    assert model.predict(np.eye(4)).tolist() == [*map(float, model.exact_coef_)]
