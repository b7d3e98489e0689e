"""Where EM starts for G components, given the best fit of one fewer."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures import conjugate
from jaxbayes.methods.mixtures.families import Family, Mixture, Points, normalise
from jaxbayes_kernels import linear, random

_POWER_STEPS = 8


def partitions(
    key: Array, family: Family, points: Points, smaller: Mixture, count: Array, num_starts: int
) -> Array:
    """``(start, K, n)``: each row's shares in ``count`` components.

    In order, the starts are slices of equal size; the smaller fit with its widest component cut in
    two; that fit with the surroundings of its worst row taken out; and then, by turns, k-means++
    cells, a random cut, and the surroundings of a random row.
    """
    values, slots = points.values, jnp.arange(len(smaller.weights))
    memberships, log_density = normalise(family.log_joint(smaller, points))
    is_new = (slots == count - 1)[:, None]
    widths = smaller.weights * (smaller.scale**2).sum(axis=(1, 2))

    def moved(parts: Array) -> Array:
        return jnp.where(is_new, linear.total(memberships * parts, 0), memberships * (1 - parts))

    def cut(slot: Array, direction: Array) -> Array:
        above = direction @ (values - smaller.location[slot][:, None]) > 0
        return moved((slots == slot)[:, None] * above * 1.0)

    def around(row: Array, reach: Array | float) -> Array:
        z = family.residuals(smaller, points)[jnp.argmax(memberships[:, row])]
        distance = ((z - z[:, row, None]) ** 2).sum(axis=0) / len(z)
        return moved(jnp.exp(-distance / (2 * reach**2)))

    def random_cut(key: Array) -> Array:
        u = random.uniform(key, (1 + len(values),))
        slot = _drawn(u[0], jnp.sqrt(widths))
        return cut(slot, u[1:] - 0.5)

    def random_around(key: Array) -> Array:
        u = random.uniform(key, (2,))
        return around(_drawn(u[0], points.weights), 0.1 + 0.4 * u[1])

    widest = jnp.argmax(widths)
    axis = _principal_axis(smaller.scale[widest] @ smaller.scale[widest].T)
    worst = jnp.argmin(jnp.where(points.weights > 0, log_density, jnp.inf))
    found = [jnp.stack([_slices(points, slots, count), cut(widest, axis), around(worst, 0.5)])]
    makers = [lambda key: _cells(key, points, slots, count), random_cut, random_around]
    for turn, maker in enumerate(makers):
        if copies := len(range(3 + turn, num_starts, 3)):
            found.append(jax.vmap(maker)(jax.random.split(jax.random.fold_in(key, turn), copies)))
    shares = jnp.concatenate(found)[:num_starts]
    return jnp.where(count == 1, is_new, shares) * points.weights


def _slices(points: Points, slots: Array, count: Array) -> Array:
    """Parts of equal weight along the rows' principal axis."""
    before = jnp.cumsum(points.weights) - points.weights / 2
    if len(points.values) > 1:
        spread = conjugate.sums(Family(), points.weights[None], points.values, jnp.zeros((1, 1)))
        order = jnp.argsort(_principal_axis(spread[2][0]) @ points.values)
        weights = points.weights[order]
        before = before.at[order].set(jnp.cumsum(weights) - weights / 2)
    return (slots[:, None] == jnp.floor(before / points.weights.sum() * count)) * 1.0


def _cells(key: Array, points: Points, slots: Array, count: Array) -> Array:
    """The rows nearest to each of some seeds, drawn as by Arthur and Vassilvitskii (2007)."""
    u = random.uniform(key, slots.shape)

    def add_seed(slot: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        nearest, owner = state
        row = _drawn(u[slot], points.weights * jnp.where(slot == 0, 1, nearest))
        distance = ((points.values - points.values[:, row, None]) ** 2).sum(axis=0)
        return jnp.minimum(nearest, distance), jnp.where(distance < nearest, slot, owner)

    start = jnp.full_like(points.weights, jnp.inf), jnp.zeros(points.weights.shape, int)
    return (slots[:, None] == lax.fori_loop(0, count, add_seed, start)[1]) * 1.0


def _drawn(u: Array, weights: Array) -> Array:
    cumulative = jnp.cumsum(weights)
    return (cumulative < u * cumulative[-1]).sum()


def _principal_axis(covariance: Array) -> Array:
    if len(covariance) == 1:
        return jnp.ones(1)

    def square(_: Array, matrix: Array) -> Array:
        return matrix @ matrix / jnp.trace(matrix) ** 2

    power = lax.fori_loop(0, _POWER_STEPS, square, covariance)
    # Standardised columns are symmetric, and an uneven mix of them breaks the tie without rounding.
    return power @ jnp.sqrt(1.0 + jnp.arange(len(power)))
