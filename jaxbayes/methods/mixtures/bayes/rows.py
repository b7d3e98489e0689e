"""The rows as the samplers read them: with rounding undone, and in an order that suits SMC."""

import math

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Points
from jaxbayes.methods.mixtures.sample import Sample, runs

_GOLDEN = (math.sqrt(5) - 1) / 2
_EARLY_ROWS = 16


def untie(sample: Sample, narrowest: Array) -> tuple[Points, Array]:
    """Spread equal values evenly over their rounding interval, and say whether any were.

    A normal density narrower than 0.4 of that interval is higher at its peak than the data can
    justify, so it would draw a component onto one value. Only columns in which the prior allows an
    sd as low as half the interval are touched.
    """
    points = sample.points
    needed = (sample.ties > 1) & (narrowest < sample.gap / 2) & jnp.isfinite(sample.gap)
    exact = points.weights * (1 if points.censored is None else 1 - points.censored) > 0
    index = jnp.broadcast_to(jnp.arange(len(exact)), points.values.shape)
    # Each column breaks its ties in another order, so that the offsets are uncorrelated.
    strides = jnp.sqrt(_GOLDEN + jnp.arange(len(index)) * math.pi)[:, None]
    keys = (jnp.where(exact, points.values, jnp.inf), index * strides % 1, index)
    ordered, _, source = lax.sort(keys, num_keys=2, is_stable=False)
    first, last = runs(jnp.diff(ordered) == 0)
    offsets = (index - (first + last) / 2) / (last - first + 1)
    offsets = jnp.put_along_axis(offsets, source, offsets, axis=1, inplace=False)
    values = points.values + offsets * jnp.where(needed, sample.gap, 0)[:, None]
    return points._replace(values=values), needed.any()


def representative(points: Points, max_outliers: int) -> Points:
    """Sorted rows, reordered so that each prefix is spread evenly through them.

    A row that is far from all the early ones moves to the front. So outliers and small clusters
    arrive while the particles can still rearrange themselves. Padding stays last.
    """
    values, real = points.values, points.weights > 0
    rank = jnp.where(real, (0.5 + jnp.arange(len(real)) * _GOLDEN) % 1, 2)
    early = jnp.argsort(rank)[:_EARLY_ROWS]
    far = values[:, early].var(axis=1, where=real[early]).sum()

    def visit(place: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        rank, distance = state
        row = jnp.where(place < len(early), early[place], jnp.argmax(distance))
        is_outlier = (place >= len(early)) & (distance[row] > far)
        new = ((values - values[:, row, None]) ** 2).sum(axis=0)
        return rank.at[row].add(-1.0 * is_outlier), jnp.minimum(distance, new)

    start = (rank, jnp.where(real, jnp.inf, 0.0))
    order = jnp.argsort(lax.fori_loop(0, len(early) + max_outliers, visit, start)[0])
    return jax.tree.map(lambda x: x[..., order], points)
