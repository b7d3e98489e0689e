"""Log-ratio geometry for shares along the last axis, and prediction of a total (*EBEB* 14.2-3)."""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from jaxbayes.core.errors import InputError
from jaxbayes.methods import checks


class Prediction(NamedTuple):
    """A prediction, and the variance of its error."""

    value: float
    variance: float


def closure(parts: Any) -> np.ndarray:
    """Positive parts, scaled to add up to 1."""
    parts = checks.numbers("parts", parts, 0)
    if parts.ndim == 0 or parts.shape[-1] < 2:
        raise InputError("parts needs two or more along its last axis.")
    return parts / parts.sum(axis=-1, keepdims=True)


def clr(parts: Any) -> np.ndarray:
    """The logs over the geometric mean."""
    logs = np.log(closure(parts))
    return logs - logs.mean(axis=-1, keepdims=True)


def alr(parts: Any) -> np.ndarray:
    """The logs over the last part."""
    logs = clr(parts)
    return logs[..., :-1] - logs[..., -1:]


def ilr(parts: Any) -> np.ndarray:
    """Coordinates in which Aitchison's distance is Euclid's."""
    logs = alr(parts)
    return logs @ np.linalg.inv(np.linalg.cholesky(1 + np.eye(logs.shape[-1]))).T


def aitchison_distance(first: Any, second: Any) -> np.ndarray:
    """The distance between two compositions."""
    first, second = checks.together(first=clr(first), second=clr(second))
    return np.linalg.norm(first - second, axis=-1)


def predict_total(X: Any, V: Any, y: Any, weights: Any = 1.0) -> Prediction:
    """The best linear unbiased prediction of a weighted total, from its first units' values ``y``.

    ``X`` and the covariance ``V`` are for the whole population.
    """
    given = {"X": X, "V": V, "y": y, "weights": weights}
    X, V, y, weights = (checks.numbers(name, value) for name, value in given.items())
    if X.ndim != 2 or y.ndim != 1 or V.shape != (len(X),) * 2 or not X.shape[1] <= len(y) <= len(X):
        raise InputError("X must be (N, p), V (N, N), and y a vector of from p to N values.")
    n, weights = len(y), checks.together(weights=weights, X=X[:, 0])[0]
    rest = weights[n:]
    try:
        columns = np.column_stack([y, V[:n, n:] @ rest, X[:n]])
        white = linalg.solve_triangular(np.linalg.cholesky(V[:n, :n]), columns, lower=True)
    except np.linalg.LinAlgError:
        raise InputError("V must be positive definite.") from None
    values, links, x = white[:, 0], white[:, 1], white[:, 2:]
    lever, _, rank, _ = np.linalg.lstsq(x.T, rest @ X[n:] - links @ x)
    if rank < X.shape[1]:
        raise InputError("The columns of X are collinear in the sample.")
    variance = rest @ V[n:, n:] @ rest - links @ links + lever @ lever
    return Prediction(float(weights[:n] @ y + (links + lever) @ values), float(variance))
