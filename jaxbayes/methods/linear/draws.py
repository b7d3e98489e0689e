"""Predictions, scores and limits from posterior draws of a linear model.

New rows are taken a block at a time, so memory does not grow with their number and no number of
rows needs a compilation of its own. Every standard error is from the spread between chains.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_level
from jaxbayes.inference import quantiles
from jaxbayes.inference.arrays import widened
from jaxbayes.inference.quantiles import BLOCK_ROWS, chain_error

if TYPE_CHECKING:
    from jaxbayes.methods.linear.design import Design


class Draws(NamedTuple):
    """Draws on the design's scale, from independent chains.

    ``level`` and ``sigma`` are ``(chain, draw)``, and ``coefficients`` is ``(chain, draw, q)``.
    ``columns`` says which ``q`` of the kept columns these are. The others are zero throughout.
    """

    level: np.ndarray
    coefficients: np.ndarray
    sigma: np.ndarray
    columns: np.ndarray


def predict(
    design: Design,
    draws: Draws,
    new: Any,
    *,
    level: float = 0.95,
    noise: bool = True,
    means: np.ndarray | None = None,
) -> pd.DataFrame:
    """The posterior mean and an equal-tailed interval for each new row, in the user's units.

    Parameters
    ----------
    noise
        Whether the interval is for a new response, or for the regression line.
    means
        Better estimates of the posterior mean coefficients than the draws give: a row of all the
        kept columns for each chain, or one row that is exact. The intervals are moved with them.

    Returns
    -------
    The columns ``mean``, ``lower`` and ``upper``, with the Monte Carlo errors ``mean_se`` and
    ``limit_se``, which is the larger of the two limits' errors.
    """
    check_level(level)
    rows, sigma = np.asarray(design.rows(new)), np.asarray(draws.sigma)
    table = np.empty((len(rows), 5))
    for block, lines in _lines(draws, rows):
        if noise:
            found = quantiles.of_normals(lines, sigma, level)
        else:
            found = quantiles.of_values(lines, level)
        drawn = lines.mean(axis=2)
        best = drawn if means is None else rows[block] @ np.asarray(means).T
        table[block] = _recentred(
            found, drawn, best, is_exact=means is not None and len(means) == 1
        )
    table *= design.y_scale
    table[:, [0, 2, 3]] += design.y_centre
    index = new.index if isinstance(new, pd.DataFrame) and len(new) == len(rows) else None
    return pd.DataFrame(table, index, ["mean", "mean_se", "lower", "upper", "limit_se"])


def log_score(design: Design, draws: Draws, new: Any, y: Any) -> tuple[float, float]:
    """The log predictive density of each held-out response, summed, and its standard error."""
    rows, sigma = np.asarray(design.rows(new)), np.asarray(draws.sigma)
    y = np.asarray(widened(y, "y"), float)
    if y.shape != (len(rows),):
        raise InputError(f"y must hold one value for each of {len(rows)} rows, not {y.shape}.")
    if not np.isfinite(y).all():
        raise InputError("y has infinite values. Drop those rows first.")
    y = (y - design.y_centre) / design.y_scale
    total, shifts = -len(y) * np.log(design.y_scale * np.sqrt(2 * np.pi)), np.zeros(len(sigma))
    half_precision, log_sigma = 0.5 / sigma**2, np.log(sigma)
    for block, lines in _lines(draws, rows):
        losses = (lines - y[block, None, None]) ** 2 * half_precision + log_sigma
        least = losses.min(axis=(1, 2), keepdims=True)
        by_chain = np.exp(least - losses).mean(axis=2)
        density = by_chain.mean(axis=1, keepdims=True)
        total += np.log(density).sum() - least.sum()
        shifts += (by_chain / density).sum(axis=0)
    return float(total), float(chain_error(shifts))


def limits(design: Design, draws: Draws, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lower and upper limits, and the larger of their errors, in the user's units.

    Each has the intercept first, and then all the columns that the user gave.
    """
    check_level(level)
    table = np.zeros((3, len(design.all_columns) + 1))
    for places, values in _in_user_units(design, draws):
        found = quantiles.of_values(values, level)
        table[:, places] = *found.values.T, chain_error(found.shifts).max(axis=1)
    return table[0], table[1], table[2]


def _lines(draws: Draws, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Each block of rows, and its regression lines as ``(row, chain, draw)``."""
    level, columns = np.asarray(draws.level), np.asarray(draws.columns, int)
    coefficients = np.asarray(draws.coefficients).reshape(level.size, len(columns))
    terms = np.vstack([coefficients.T, level.ravel()])
    for first in range(0, len(rows), BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        with_ones = np.pad(rows[block, columns], ((0, 0), (0, 1)), constant_values=1)
        yield block, (with_ones @ terms).reshape(-1, *level.shape)


def _recentred(
    found: quantiles.Limits, drawn: np.ndarray, best: np.ndarray, is_exact: bool
) -> np.ndarray:
    """The table's rows, from each chain's mean of the draws and its better mean."""
    mean = best.mean(axis=1)
    mean_se = np.zeros(len(mean)) if is_exact else chain_error(best)
    ends = found.values + (mean - drawn.mean(axis=1))[:, None]
    if best.shape == drawn.shape:
        errors = chain_error(found.shifts + (best - drawn)[:, None])
    else:
        errors = np.hypot(chain_error(found.shifts - drawn[:, None]), mean_se[:, None])
    return np.column_stack([mean, mean_se, ends, errors.max(axis=1)])


def _in_user_units(design: Design, draws: Draws) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Places among the intercept and the user's columns, and their draws, a block at a time."""
    coefficients, columns = np.asarray(draws.coefficients), np.asarray(draws.columns, int)

    def among_all(values: np.ndarray, which: np.ndarray) -> np.ndarray:
        full = np.zeros((len(values), len(design.columns)))
        full[:, which] = values
        return full

    chains = zip(np.asarray(draws.level), coefficients, strict=True)
    intercepts = [design.intercept(level, among_all(values, columns)) for level, values in chains]
    yield np.array([0]), np.array([intercepts])
    for first in range(0, len(columns), BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        weights = design.to_user(among_all(np.eye(len(columns[block])), columns[block]))
        (touched,) = np.nonzero(weights.any(axis=0))
        yield touched + 1, np.tensordot(weights[:, touched], coefficients[..., block], (0, 2))
