"""Predicting new responses of a linear model, with shrinkage of subsets of its coefficients."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import jax
import numpy as np

from jaxbayes.core.errors import InputError, check_choice, check_count
from jaxbayes.inference.arrays import seed_key
from jaxbayes.methods.shrinkage import checks, problems
from jaxbayes.methods.shrinkage import regression_formulas as formulas
from jaxbayes.methods.shrinkage.marginals import Strawderman, Uniform, harmonic
from jaxbayes.methods.shrinkage.predictive import PredictiveRisk, compiled, rows
from jaxbayes.methods.shrinkage.regression_design import Design, regression_design

# Of a column's length, the share that must lie outside the span of those before it.
_LEAST_NOVELTY = 1e-10
_MAX_LOADINGS = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class RegressionPredictive:
    """The distribution of the new responses, and the posterior behind it.

    ``probabilities`` has one for each subset. ``mean`` is that of the new responses.
    """

    coefficients: np.ndarray
    mean: np.ndarray
    probabilities: np.ndarray
    design: Design
    y: np.ndarray
    variance: float
    prior: Any

    def log_density(self, y_new: Any) -> np.ndarray:
        """The joint log density of each ``y_new``, of shape ``(..., m)``."""
        problems.refuse_tracing(
            "RegressionPredictive.log_density", "shrinkage.pure.regression_log_density", y_new
        )
        return compiled(
            lambda v, *data: formulas.regression_log_density(*data, variance=v, prior=self.prior),
            self.variance,
            self.design,
            self.y,
            rows("y_new", y_new, len(self.mean)),
        )

    def draw(self, num_draws: int = 1000, *, seed: int = 0) -> np.ndarray:
        """Independent draws, of shape ``(num_draws, m)``."""
        problems.refuse_tracing("RegressionPredictive.draw", "shrinkage.pure.regression_draws")
        check_count("num_draws", num_draws)
        return compiled(
            lambda v, *data: formulas.regression_draws(
                *data, variance=v, prior=self.prior, num_draws=num_draws
            ),
            self.variance,
            seed_key(seed),
            self.design,
            self.y,
        )

    def __repr__(self) -> str:
        names = ("coefficients", "mean", "probabilities")
        return "\n".join(f"{x}: {np.array2string(getattr(self, x), precision=4)}" for x in names)


def regression_predictive(
    X: Any,
    y: Any,
    X_new: Any,
    *,
    variance: float,
    prior: Any = harmonic,
    subsets: Any = None,
    weights: Any = None,
    metric: str = "minimax",
) -> RegressionPredictive:
    """The predictive density (3.2.13), or with several subsets (3.2.16), at the rows ``X_new``.

    Parameters
    ----------
    X, X_new
        Of shapes ``(n, p)`` and ``(m, p)``. No intercept is added.
    variance
        The errors' variance, which is known.
    prior
        `uniform`, `harmonic` or a `Strawderman`, whose ``prior_variance`` is in units of the
        estimates' variance.
    subsets
        Lists of the columns, by position or name, whose coefficients may all be near zero. Each
        has the prior, and leaves the rest flat. By default, one subset holds every column.
    weights
        The subsets' weights, by default equal.
    metric
        What the prior is spherical in. "minimax" is the fall in the estimates' covariance that the
        new rows bring, under which the harmonic prior beats the uniform at every beta. "observed"
        is that covariance itself, as in a g-prior: it ignores ``X_new``, and has no guarantee.
    """
    problems.refuse_tracing(
        "regression_predictive", "shrinkage.pure.regression_log_density", X, y, X_new
    )
    design = _design(X, X_new, prior, subsets, weights, metric)
    if hasattr(X, "iloc") and hasattr(y, "iloc") and not X.index.equals(y.index):
        raise InputError("X and y have different indexes. Align them first.")
    y, variance = checks.array("y", y), checks.number("variance", variance, positive=True)[()]
    if y.shape != design.basis.shape[:1]:
        raise InputError(f"y must have shape ({len(design.basis)},) to match X, not {y.shape}.")
    found = compiled(
        lambda v, *data: formulas.regression_posterior(*data, variance=v, prior=prior),
        variance,
        design,
        y,
    )
    return RegressionPredictive(
        found.coefficients, found.mean, found.probabilities, design, y, variance, prior
    )


def regression_predictive_risk(
    X: Any,
    X_new: Any,
    beta: Any,
    *,
    variance: float = 1.0,
    prior: Any = harmonic,
    subsets: Any = None,
    weights: Any = None,
    metric: str = "minimax",
    num_draws: int = 4000,
    seed: int = 0,
) -> PredictiveRisk:
    """The Kullback-Leibler risk of `regression_predictive`, at each ``beta`` of shape ``(..., p)``.

    It is found by Monte Carlo, with the same draws for every beta.
    """
    problems.refuse_tracing(
        "regression_predictive_risk", "shrinkage.pure.regression_risk", X, X_new, beta
    )
    design = _design(X, X_new, prior, subsets, weights, metric)
    beta = rows("beta", beta, len(design.factor))
    check_count("num_draws", num_draws, least=2, most=10**6)

    def at_each(key: jax.Array, design: Design, points: jax.Array, v: jax.Array) -> Any:
        options = {"variance": v, "prior": prior, "num_draws": num_draws}
        return jax.lax.map(lambda x: formulas.regression_risk(key, design, x, **options), points)

    variance = checks.number("variance", variance, positive=True)
    found = compiled(at_each, seed_key(seed), design, beta.reshape(-1, beta.shape[-1]), variance)
    value, gain, se = (each.reshape(beta.shape[:-1]) for each in found)
    return PredictiveRisk(value, gain, se, exact=isinstance(prior, Uniform))


def _design(X: Any, X_new: Any, prior: Any, subsets: Any, weights: Any, metric: str) -> Design:
    names = list(getattr(X, "columns", ()))
    if names and list(getattr(X_new, "columns", names)) != names:
        raise InputError(f"X_new must have the columns of X, in order: {names}.")
    X, X_new = checks.array("X", X), checks.array("X_new", X_new)
    if X.ndim != 2 or X_new.shape[1:] != X.shape[1:] or not (X.size and X_new.size):
        raise InputError(
            f"X and X_new must have shapes (n, p) and (m, p), not {X.shape} and {X_new.shape}."
        )
    n, p = X.shape
    if n < p:
        raise InputError(f"X is rank deficient: it has {n} rows for {p} columns. Drop columns.")
    members = _members(subsets, p, names)
    if weights is not None:
        weights = checks.array("weights", weights)
        if weights.shape != (len(members),) or weights.min() < 0 or not weights.any():
            raise InputError(
                f"weights must hold one number for each of the {len(members)} subsets, none "
                f"negative and not all zero, not {weights}."
            )
    design = jax.device_get(
        regression_design(X, X_new, subsets=members, weights=weights, metric=metric)
    )
    redundant = ~(np.abs(np.diag(design.factor)) > _LEAST_NOVELTY * np.linalg.norm(X, axis=0))
    if redundant.any():
        column = names[redundant.argmax()] if names else int(redundant.argmax())
        raise InputError(
            f"X is rank deficient: column {column!r} is zero or a combination of those before it, "
            "so X'X is not positive definite. Drop that column."
        )
    if not X_new.any():
        raise InputError("X_new is zero throughout, so the new responses are pure noise.")
    if not isinstance(prior, Uniform):
        _check_ranks(members, (design.subsets.spread > 0).sum(1), prior)
    return design


def _members(subsets: Any, p: int, names: list[Any]) -> np.ndarray:
    """A row of booleans for each subset."""
    if subsets is None:
        return np.ones((1, p), bool)
    listed = list(subsets) if np.iterable(subsets) else []
    if not listed or not all(np.iterable(x) and not isinstance(x, str) for x in listed):
        raise InputError(f"subsets must be lists of columns, as in [[1, 2, 3]], not {subsets!r}.")
    if len(listed) > max(_MAX_LOADINGS // p**2, 1):
        raise InputError(f"{len(listed):,} subsets of {p} columns need too much memory. Use fewer.")
    members = np.zeros((len(listed), p), bool)
    for row, subset in zip(members, listed, strict=True):
        for column in subset:
            if isinstance(column, Integral) or not names:
                check_count("A column of subsets", column, least=0, most=p - 1)
                row[int(column)] = True
            else:
                check_choice("column", column, map(str, names))
                row[names.index(column)] = True
    return members


def _check_ranks(members: np.ndarray, ranks: np.ndarray, prior: Any) -> None:
    least = max(3, int(2 * prior.a - 2) + 1) if isinstance(prior, Strawderman) else 3
    if ranks.min() >= least:
        return
    rank, columns = ranks.min(), np.flatnonzero(members[ranks.argmin()]).tolist()
    if len(columns) < least:
        raise InputError(
            f"This prior shrinks at least {least} coefficients together, but was given the columns "
            f"{columns}. Use a larger subset, or prior=shrinkage.uniform."
        )
    raise InputError(
        f"X_new informs only {rank} directions among the columns {columns}, and minimax shrinkage "
        f'needs {least}. Predict more rows together, or use metric="observed".'
    )
