"""The textbook methods that the paper compares itself with. Each returns real coefficients."""

import numpy as np
from scipy.optimize import linprog, minimize

from exactfit.numbers.matrix import Floats

_FITTED = 1e-10  # of y, a residual at which a pursuit ends
_PENALTIES = 1e-1, 1e-2, 1e-3  # of the one that leaves the lasso no term; each starts the next


def matching_pursuit(X: Floats, y: Floats) -> Floats:
    """Orthogonal matching pursuit, for as long as it takes to fit y."""
    b, left, support, lengths = np.zeros(X.shape[1]), y, list[int](), np.linalg.norm(X, axis=0)
    while len(support) < min(X.shape) and np.linalg.norm(left) > _FITTED * np.linalg.norm(y):
        support.append(int(np.argmax(np.abs(left @ X) / np.where(lengths > 0, lengths, 1))))
        b[support] = np.linalg.lstsq(X[:, support], y)[0]
        left = y - X @ b
    return b


def basis_pursuit(X: Floats, y: Floats) -> Floats:
    """The least sum of sizes, by HiGHS. Zeros if it fails."""
    found = linprog(np.ones(2 * X.shape[1]), A_eq=np.hstack([X, -X]), b_eq=y)
    return np.subtract(*found.x.reshape(2, -1)) if found.success else np.zeros(X.shape[1])


def box_program(X: Floats, y: Floats, low: float, high: float) -> Floats:
    """A solution within the bounds, by HiGHS. Zeros if it fails."""
    found = linprog(np.zeros(X.shape[1]), A_eq=X, b_eq=y, bounds=(low, high))
    return found.x if found.success else np.zeros(X.shape[1])


def lasso(X: Floats, y: Floats) -> Floats:
    """With a small penalty, as suits data with next to no noise."""
    both, largest = np.hstack([X, -X]), np.abs(y @ X).max()

    def cost(parts: Floats, penalty: float) -> tuple[float, Floats]:
        left = both @ parts - y
        return left @ left / 2 + penalty * parts.sum(), left @ both + penalty

    parts = np.zeros(both.shape[1])
    for share in _PENALTIES:
        parts = minimize(cost, parts, share * largest, jac=True, bounds=[(0, None)] * len(parts)).x
    return np.subtract(*parts.reshape(2, -1))
