"""Newton's method for a maximum, indifferent to the units of the coordinates."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

_MAX_STEPS = 200
_MAX_TRIALS = 40
_HESSIAN_ELEMENTS = 2**21


class Maximum(NamedTuple):
    """Where the search ended."""

    position: Array
    value: Array
    root: Array
    """``root' root`` is the inverse of minus the Hessian."""
    log_determinant: Array
    """Of the root."""
    converged: Array
    """The gradient vanishes, and the Hessian is negative definite."""

    @property
    def log_mass(self) -> Array:
        """Of the normal approximation, up to a constant; ``-inf`` if there is none."""
        return jnp.where(self.converged, self.value + self.log_determinant, -jnp.inf)


def maximise(fn: Callable[[Array], Array], start: Array, size: int) -> Maximum:
    """Climb from ``start``. ``size`` is that of the largest array that ``fn`` builds."""
    dimension, eps = len(start), float(jnp.finfo(start.dtype).eps)
    identity = jnp.eye(dimension, dtype=start.dtype)

    def step(state: tuple[Array, Array, Maximum]) -> tuple[Array, Array, Maximum]:
        steps_left, position, _ = state
        (value, gradient), linear = jax.linearize(jax.value_and_grad(fn), position)
        columns = max(1, min(dimension, _HESSIAN_ELEMENTS // size))
        hessian = lax.map(lambda column: linear(column)[1], identity, batch_size=columns)
        root, log_determinant, definite = _inverse_root(-hessian)
        whitened = root @ gradient
        decrement = whitened @ whitened
        # Below this, the gain from a step is lost in the rounding of the value.
        settled = decrement < jnp.maximum(1e-10, 100 * eps * jnp.abs(value))
        move = whitened @ root
        reach = 1e3 * (1 + jnp.max(jnp.abs(position)))
        move *= jnp.minimum(1, reach / jnp.max(jnp.abs(move)))
        searching = ~settled & jnp.isfinite(decrement)
        length = _line_search(fn, position, move, value, gradient @ move, searching)
        converged = definite & (length == 0) & (decrement < 0.01)
        here = Maximum(position, value, root, log_determinant, converged)
        return jnp.where(length > 0, steps_left - 1, 0), position + length * move, here

    zero = jnp.zeros((), start.dtype)
    initial = (jnp.asarray(_MAX_STEPS), start, Maximum(start, zero, identity, zero, zero > 0))
    return lax.while_loop(lambda state: state[0] > 0, step, initial)[2]


def _inverse_root(precision: Array) -> tuple[Array, Array, Array]:
    """A root of the inverse, with negative curvature reflected so that steps go uphill."""
    diagonal = jnp.abs(jnp.diagonal(precision))
    scale = lax.rsqrt(jnp.where(diagonal > 0, diagonal, 1))
    eigenvalues, eigenvectors = jnp.linalg.eigh(scale[:, None] * precision * scale)
    floor = 8 * float(jnp.finfo(precision.dtype).eps)
    widths = lax.rsqrt(jnp.maximum(jnp.abs(eigenvalues), floor))
    root = widths[:, None] * eigenvectors.T * scale
    return root, jnp.sum(jnp.log(widths) + jnp.log(scale)), eigenvalues[0] > floor


def _line_search(
    fn: Callable[[Array], Array],
    position: Array,
    move: Array,
    value: Array,
    slope: Array,
    active: Array,
) -> Array:
    """A step length that raises the value, or zero if there is none.

    It shrinks until Armijo's condition holds. It grows while the gain beats that of a
    quadratic, since Newton's own step crosses an exponential slope one unit at a time.
    """

    def trial(state: tuple[Array, ...]) -> tuple[Array, Array, Array, Array]:
        trials_left, length, best_length, best_gain = state
        gain = fn(position + length * move) - value
        better = jnp.isfinite(gain) & (gain > jnp.maximum(best_gain, 1e-4 * length * slope))
        grow = better & (length >= 1) & (gain > 0.6 * slope)
        shrink = ~better & (best_length == 0)
        return (
            jnp.where(grow | shrink, trials_left - 1, 0),
            jnp.where(grow, 3 * length, length / 4),
            jnp.where(better, length, best_length),
            jnp.where(better, gain, best_gain),
        )

    zero = jnp.zeros_like(value)
    initial = (jnp.where(active, _MAX_TRIALS, 0), zero + 1, zero, zero)
    return lax.while_loop(lambda state: state[0] > 0, trial, initial)[2]
