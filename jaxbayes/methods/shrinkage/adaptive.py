"""Adaptive quadrature of fixed shape, for integrands whose kinks and jumps are not known."""

from collections.abc import Callable
from functools import cache

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.polynomial import chebyshev

_FIRST_PANELS, _MAX_PANELS, _ORDER = 8, 192, 32


def average(
    fn: Callable[[Array], tuple[Array, Array]], low: Array, high: Array, tolerance: Array
) -> tuple[Array, Array]:
    """A weighted mean over an interval, and an estimate of its error.

    ``fn`` maps a vector of points to their weights, which are smooth and need no normalising, and
    their values. The worst panel is halved until the error is below ``tolerance`` plus 1e-10 of
    the mean, or the panels run out.
    """
    points, functionals = _rule()

    def panels(edges: Array) -> Array:
        widths = jnp.diff(edges)[:, None]
        at = edges[:-1, None] + widths * points
        weights, values = (part.reshape(at.shape) for part in fn(at.ravel()))
        mass = (widths * weights) @ functionals[:, 0]
        sums = (widths * weights * values) @ functionals
        return jnp.stack([edges[:-1], edges[1:], mass, sums[:, 0], jnp.abs(sums[:, 1:]).sum(1)], 1)

    def result(table: Array) -> tuple[Array, Array]:
        mass, total, error = table[:, 2:].sum(axis=0)
        return total / mass, error / mass

    def unfinished(state: tuple[Array, Array]) -> Array:
        value, error = result(state[1])
        rough = error > tolerance + 1e-10 * jnp.abs(value)
        return (state[0] < _FIRST_PANELS) | ((state[0] < _MAX_PANELS) & rough)

    def split(state: tuple[Array, Array]) -> tuple[Array, Array]:
        count, table = state
        # The first panels come from the same step, so that fn is compiled once.
        worst = jnp.argmax(jnp.where(count < _FIRST_PANELS, table[:, 1] - table[:, 0], table[:, 4]))
        start, end = table[worst, :2]
        halves = panels(jnp.stack([start, (start + end) / 2, end]))
        return count + 1, table.at[worst].set(halves[0]).at[count].set(halves[1])

    table = jnp.zeros((_MAX_PANELS, 5)).at[0, :2].set(jnp.stack([low, high]))
    return result(lax.while_loop(unfinished, split, (jnp.array(1), table))[1])


@cache
def _rule() -> tuple[np.ndarray, np.ndarray]:
    """Clenshaw-Curtis points on (0, 1), their weights, and the last Chebyshev coefficients.

    The points include both ends, so no jump can hide beside an edge, and a jump anywhere shows in
    the last coefficients.
    """
    x = chebyshev.chebpts2(_ORDER + 1)
    coefficients = np.linalg.inv(chebyshev.chebvander(x, _ORDER))
    integrals = np.array([0.0 if k % 2 else 1 / (1 - k * k) for k in range(_ORDER + 1)])
    return (x + 1) / 2, np.column_stack([integrals @ coefficients, coefficients[-3:].T])
