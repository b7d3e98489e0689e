"""The generalised-t links of binary regression, as a table of their log odds.

The noise has a density proportional to ``(1 + w²)^(-(df + 1)/2)``. A skewed link adds
``skew * (z - 1)``, with ``z`` standard exponential (*Frontiers* 12.3.4). Either way the log odds
are smooth and nearly straight in ``asinh(eta)``. So they are tabulated once for each value of the
parameters, and a row costs one cubic, with derivatives in ``df`` that ``betainc`` lacks.
"""

import math
from functools import cache

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxbayes_kernels._elementary import as_floats, exp_nonpositive, log_positive

__all__ = ["log_odds", "t_table"]

_REACH, _SPACING = 8.0, 0.125
_KNOTS = np.arange(-_REACH, _REACH + _SPACING / 2, _SPACING)
_TERMS = 96
# The nodes of this Gauss-Laguerre rule that have any weight.
_LAGUERRE_ORDER, _LAGUERRE_NODES = 64, 21


def t_table(df: ArrayLike, skew: ArrayLike | None = None) -> Array:
    """The table for `log_odds`. ``df`` is at least 1, and ``skew`` lies between 0 and 1."""
    (df,) = as_floats(df)
    table = _spline(_symmetric(df))
    if skew is None:
        return table
    nodes, weights = (x[:_LAGUERRE_NODES] for x in np.polynomial.laguerre.laggauss(_LAGUERRE_ORDER))
    shifts, centres = (x.astype(df.dtype) for x in (nodes - 1, np.sinh(_KNOTS[::2])))
    odds = log_odds(table, centres[None] + (skew * shifts)[:, None])
    lesser = exp_nonpositive(jnp.where(odds < 0, odds, -odds))
    shares = weights.astype(df.dtype)[:, None] / (1 + lesser)
    yes, no = ((shares * jnp.where(x, 1, lesser)).sum(0) for x in (odds >= 0, odds < 0))
    # The floor keeps the table finite at degrees of freedom in the hundreds.
    floor = jnp.finfo(df.dtype).tiny ** 0.25
    return _spline(jnp.log(yes + floor) - jnp.log(no + floor))


def log_odds(table: Array, eta: Array) -> Array:
    """``logit P(eta + noise > 0)``."""
    sign = jnp.where(eta < 0, -1, 1).astype(eta.dtype)
    angle = sign * log_positive(sign * eta + jnp.sqrt(1 + eta * eta))
    count = table.shape[1] - 1
    # XLA does not vectorise a loop that looks up a table, so the arithmetic is kept out of it.
    place = lax.optimization_barrier((angle + _REACH) * ((count - 1) / (2 * _REACH)) + 1)
    piece = jnp.clip(jnp.floor(place), 0, count).astype(jnp.int32)
    a, b, c, d = (row.at[piece].get(mode="promise_in_bounds") for row in jnp.unstack(table))
    offset = place - piece.astype(eta.dtype)
    return lax.optimization_barrier(a + offset * (b + offset * (c + offset * d)))


def _symmetric(df: Array) -> Array:
    """The log odds at the knots.

    At ``w = sinh(u) <= 0`` the distribution function is ``I_z(df/2, df/2)``, for ``z`` the sigmoid
    of ``2u``. That is ``cosh(u)^-df`` times a power series in ``z``, and is a half at zero.
    """
    left = _KNOTS[_KNOTS <= 0]
    powers = np.vander(2 / (1 + np.exp(-2 * left)), _TERMS, increasing=True)
    constants = powers, np.tri(_TERMS, k=-1), np.arange(_TERMS), np.log(np.cosh(left))
    powers, earlier, orders, log_cosh = (x.astype(df.dtype) for x in constants)
    series = powers @ jnp.exp(earlier @ jnp.log((df + orders) / (df + 2 + 2 * orders)))
    log_tail = jnp.log(series / series[-1]) - df * log_cosh - math.log(2)
    odds = log_tail - jnp.log1p(-jnp.exp(log_tail))
    return jnp.concatenate([odds, -odds[-2::-1]])


def _spline(values: Array) -> Array:
    """The four coefficients of each piece of the natural spline, with a line at each end."""
    return (_spline_map(len(values)).astype(values.dtype) @ values).reshape(4, -1)


@cache
def _spline_map(count: int) -> np.ndarray:
    values, bends = np.eye(count), np.zeros((count, count))
    system = 4 * np.eye(count - 2) + np.eye(count - 2, k=1) + np.eye(count - 2, k=-1)
    bends[1:-1] = np.linalg.solve(system, 6 * np.diff(values, 2, axis=0))
    slopes = np.diff(values, axis=0) - (2 * bends[:-1] + bends[1:]) / 6
    last, zero = slopes[-1] + bends[-2] / 2, np.zeros(count)
    a, b = [values[0] - slopes[0], *values], [slopes[0], *slopes, last]
    return np.array([*a, *b, zero, *bends / 2, zero, *np.diff(bends, axis=0) / 6, zero])
