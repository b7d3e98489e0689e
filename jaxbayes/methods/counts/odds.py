"""Smoothing the odds ratios of many 2 x 2 tables toward each other (*Frontiers* 12.1.3.3)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.inference import quadrature
from jaxbayes.methods import checks
from jaxbayes.methods.figures import Figures

_LEAST_TABLES = 4


@dataclass(frozen=True, repr=False, eq=False)
class OddsRatios(Figures):
    """Log odds ratios before and after. The true ones are normal, with a flat prior on ``tau²``.

    Attributes
    ----------
    mean, sd, lower, upper, shrinkage
        Posterior figures. ``shrinkage`` is the expected share of the way to the common mean.
    plug_in
        The smoothed value at ``mu`` and ``tau``, the joint mode with ``tau`` on the log scale.
    """

    observed: np.ndarray
    se: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    shrinkage: np.ndarray
    plug_in: np.ndarray
    _: KW_ONLY
    mu: float
    tau: float


def smooth_odds_ratios(x: Any, nx: Any, y: Any, ny: Any, *, level: float = 0.95) -> OddsRatios:
    """The odds of ``x`` in ``nx`` trials against those of ``y`` in ``ny``, for each table."""
    from jaxbayes.methods.shrinkage import shrink

    given = {"x": x, "nx": nx, "y": y, "ny": ny}
    x, nx, y, ny = checks.together(**{k: checks.tallies(k, value) for k, value in given.items()})
    checks.out_of("x", x, "nx", nx)
    checks.out_of("y", y, "ny", ny)
    cells = np.stack([x, nx - x, y, ny - y])
    is_silent = (np.stack([nx, ny, x + y, nx + ny - x - y]) == 0).any(axis=0)
    if x.ndim != 1 or np.sum(~is_silent) < _LEAST_TABLES:
        raise InputError(
            f"This takes vectors, with {_LEAST_TABLES} or more tables that have no empty margin."
        )
    has_zero = (cells == 0).any(axis=0) & ~is_silent
    cells = cells + (has_zero | is_silent) / 2
    observed, variance = np.array([1, -1, -1, 1]) @ np.log(cells), (1 / cells).sum(axis=0)
    # Such a table then gets the spread of the others, and has no say in it.
    observed[is_silent], variance[is_silent] = 0, 1e12
    after = shrink(observed, variance**0.5, level=level).posterior
    mu, tau = _mode(observed[~is_silent], variance[~is_silent])
    plug_in = mu + (observed - mu) * tau**2 / (tau**2 + variance)
    notes = [f"At the mode the log odds ratios have a mean of {mu:.4g} and an sd of {tau:.4g}."]
    notes += [f"A half was added to each cell of {has_zero.sum():,} with a zero."] * int(
        has_zero.any()
    )
    notes += [f"{is_silent.sum():,} have an empty margin, and no odds ratio."] * int(
        is_silent.any()
    )
    before = np.where(is_silent, np.nan, [observed, variance**0.5])
    columns: list[Any] = [*before, *after[:5], plug_in]
    return OddsRatios(*columns, mu=mu, tau=tau, notes=tuple(notes))


def _mode(observed: np.ndarray, variance: np.ndarray) -> tuple[float, float]:
    def given(log_tau: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precisions = 1 / (variance + np.exp(2 * log_tau)[:, None])
        mu = precisions @ observed / precisions.sum(axis=1)
        terms = np.log(precisions) - precisions * (observed - mu[:, None]) ** 2
        return terms.sum(axis=1) / 2 + 2 * log_tau, mu

    log_tau = quadrature.highest(lambda x: given(x)[0], np.array([-25.0]), np.array([7.0]))
    return float(given(log_tau)[1][0]), float(np.exp(log_tau[0]))
