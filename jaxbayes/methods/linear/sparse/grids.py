"""Grids that scale with the data, and the choice of a point.

A first column enters the lasso once ``|x' y| / n`` passes the penalty, and the demi-Bayesian lasso
once its square passes ``noise / n + penalty (noise / n)^2``. So both have a *threshold*, and a grid
runs down from the one that selects nothing. The demi-Bayesian lasso's second axis is the penalty's
share of the squared threshold: 0 is sparse Bayesian learning, and the limit at 1 is the lasso.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxbayes.methods.linear.sparse.problem import Problem

SHARES = (0.0, 0.5, 0.9, 0.99)
_NUM_LASSO, _NUM_BAYES = 100, 24
# The last threshold, in standard errors of a correlation with the response, times the largest one.
_DEPTH = 0.02
_DEEPEST = 1e-7


class Grid(NamedTuple):
    """Flat arrays. ``lines`` of them share each threshold; it is 0 if the user gave every value."""

    noise: Array
    penalty: Array
    threshold: Array
    lines: int


def build(
    problem: Problem,
    n: int,
    is_lasso: bool,
    noise: Array | None,
    penalty: Array | None,
    reach: float,
) -> Grid:
    """The given values, crossed with a run of thresholds for any that are missing."""
    top = jnp.maximum((1 + 1e-9) * abs(problem.columns @ problem.y).max() / n, 1e-30)
    depth = jnp.maximum((_DEPTH / n**0.5) ** reach, _DEEPEST)
    thresholds = top * depth ** jnp.linspace(0, 1, _NUM_LASSO if is_lasso else _NUM_BAYES)
    if is_lasso:
        values = thresholds if penalty is None else -jnp.sort(-penalty)
        return Grid(jnp.full_like(values, jnp.nan), values, values, int(penalty is None))
    squares, is_open = thresholds[:, None] ** 2, noise is None or penalty is None
    if noise is None and penalty is not None:
        noise = 2 * n * squares / (1 + jnp.sqrt(1 + 4 * penalty * squares))
    elif noise is None:
        shares = jnp.asarray(SHARES)
        noise, penalty = n * (1 - shares) * squares, shares / (1 - shares) ** 2 / squares
    elif penalty is None:
        penalty = jnp.maximum(squares - noise / n, 0) * (n / noise) ** 2
    else:
        noise = noise[:, None]
    noise, penalty = jnp.broadcast_arrays(noise, penalty)
    threshold = jnp.sqrt(noise / n + penalty * (noise / n) ** 2)
    return Grid(noise.ravel(), penalty.ravel(), threshold.ravel(), is_open * noise.shape[1])


def choose(grid: Grid, error: Array, se: Array, rule: str, perfect: Array) -> tuple[Array, Array]:
    """The chosen point, and whether the grid went far enough. NaN marks a point not reached."""
    known = jnp.where(jnp.isnan(error), jnp.inf, jnp.maximum(error, perfect))
    best = known.argmin()
    bracketed = jnp.isfinite(known).all()
    if grid.lines:
        curve = known.reshape(-1, grid.lines).min(1)
        last = jnp.isfinite(curve).sum() - 1
        cut_short = (last < len(curve) - 1) & (curve[last] < known[best] + se[best])
        # An error that falls by under half its se over an eighth of the grid has levelled off.
        drop = curve[jnp.maximum(last - len(curve) // 8, 0)] - curve[last]
        falling = (curve[last] == known[best]) & (drop > se[best] / 2)
        bracketed = (last > 0) & ((known[best] <= perfect) | ~(cut_short | falling))
    if rule == "one_se":
        near = known <= known[best] + se[best]
        strongest = jnp.where(near, grid.threshold, 0).max()
        best = jnp.where(grid.threshold >= (1 - 1e-9) * strongest, known, jnp.inf).argmin()
    return best, bracketed
