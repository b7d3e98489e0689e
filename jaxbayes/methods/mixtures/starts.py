"""Where EM starts for G components, given the best fit of one fewer."""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures import conjugate
from jaxbayes.methods.mixtures.families import Family, Mixture, Points, normalise
from jaxbayes_kernels import linear, random

_POWER_STEPS = 8
_NUM_PATCHES = 48
# The volumes of the patches, over that of the component they lie in.
_REACHES = (0.1, 0.3)
_MAX_LOG_RATIO = 30.0


def partitions(
    key: Array, family: Family, points: Points, smaller: Mixture, count: Array, num_starts: int
) -> Array:
    """``(start, K, n)``: each row's shares in ``count`` components.

    The first starts are slices of equal size, and the smaller fit with one of these made a new
    component: half of its widest one, the surroundings of its worst row, or the patch that it most
    underfits. Several columns add a cut across the most bimodal one. The rest are by turns
    k-means++ cells, a random cut and a random patch.
    """
    values, slots = points.values, jnp.arange(len(smaller.weights))
    memberships, log_density = normalise(family.log_joint(smaller, points))
    observed = points.weights * (1 if points.censored is None else 1 - points.censored)
    is_new = (slots == count - 1)[:, None]
    widths = smaller.weights * (smaller.scale**2).sum(axis=(1, 2))

    def moved(parts: Array) -> Array:
        return jnp.where(is_new, linear.total(memberships * parts, 0), memberships * (1 - parts))

    def cut(slot: Array, direction: Array) -> Array:
        above = direction @ (values - smaller.location[slot][:, None]) > 0
        return moved((slots == slot)[:, None] * above * 1.0)

    def patch(row: Array, reach: Array) -> tuple[Array, Array]:
        """A normal kernel in the units of the row's component, and the log of its volume."""
        owner = jax.tree.map(lambda x: x[jnp.argmax(memberships[:, row]), None], smaller)
        z = family.residuals(owner._replace(location=values[None, :, row]), points)[0] / reach
        log_volume = jnp.log(linear.diagonal(owner.scale) * reach * (2 * math.pi) ** 0.5).sum()
        return jnp.exp(-linear.total(z * z, 0) / 2), log_volume

    def promise(row: Array, reach: Array) -> Array:
        """The score statistic for giving a patch some weight."""
        kernel, log_volume = patch(row, reach)
        ratio = kernel * jnp.exp(jnp.minimum(-log_volume - log_density, _MAX_LOG_RATIO))
        return (ratio - 1) @ observed * lax.rsqrt((ratio - 1) ** 2 @ observed)

    def random_cut(key: Array) -> Array:
        u = random.uniform(key, (1 + len(values),))
        slot = _drawn(u[0], jnp.sqrt(widths))
        return cut(slot, u[1:] - 0.5)

    widest = jnp.argmax(widths)
    axis = _principal_axis(smaller.scale[widest] @ smaller.scale[widest].T)
    worst = jnp.argmin(jnp.where(points.weights > 0, log_density, jnp.inf))
    levels = (jnp.arange(_NUM_PATCHES) + 0.5) / _NUM_PATCHES
    rows = jax.vmap(_drawn, (0, None))(levels, points.weights)
    reaches = jnp.resize(jnp.array(_REACHES), rows.shape) ** (1 / len(values))
    best = jnp.argmax(jax.vmap(promise)(rows, reaches))
    copies = [len(range(4 + (len(values) > 1) + turn, num_starts, 3)) for turn in range(3)]
    cell_key, cut_key, patch_key = jax.random.split(key, 3)
    chosen = jnp.append(best, (random.uniform(patch_key, (copies[2],)) * _NUM_PATCHES).astype(int))
    kernels = jax.vmap(patch)(jnp.append(worst, rows[chosen]), jnp.append(0.5, reaches[chosen]))[0]
    found = [
        jnp.stack([_slices(points, slots, count), cut(widest, axis)]),
        jax.vmap(moved)(kernels),
    ]
    if len(values) > 1:
        slot, column = _most_bimodal(memberships * points.weights, values)
        found.insert(1, cut(slot, jnp.eye(len(values))[column])[None])
    if copies[0]:
        cells = partial(_cells, points=points, slots=slots, count=count)
        found.append(jax.vmap(cells)(jax.random.split(cell_key, copies[0])))
    if copies[1]:
        found.append(jax.vmap(random_cut)(jax.random.split(cut_key, copies[1])))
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


def _most_bimodal(shares: Array, values: Array) -> tuple[Array, ...]:
    """The slot and column whose kurtosis less its squared skewness is most clearly below 3.

    Once standardised, a column that separates two groups is no wider than one that is noise.
    """
    count = shares.sum(axis=1, keepdims=True)
    centred = values - (shares @ values.T / count)[:, :, None]
    second, third, fourth = ((shares[:, None] * centred**k).sum(-1) / count for k in (2, 3, 4))
    score = (3 - fourth / second**2 + third**2 / second**3) * jnp.sqrt(count)
    score = jnp.where(second > jnp.finfo(second.dtype).eps, score, -jnp.inf)
    return jnp.unravel_index(jnp.argmax(score), score.shape)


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
