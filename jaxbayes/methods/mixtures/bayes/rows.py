"""The rows as the samplers read them: with rounding undone, and in an order that suits SMC."""

import math

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Points
from jaxbayes.methods.mixtures.sample import Sample

_GOLDEN = (math.sqrt(5) - 1) / 2
# Standardised values that differ by less than this are one value.
_FUZZ = 1e-12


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
    breaks = ~(jnp.diff(ordered, prepend=-jnp.inf, append=jnp.inf) <= _FUZZ)
    first = lax.cummax(jnp.where(breaks[:, :-1], index, 0), axis=1)
    last = lax.cummin(jnp.where(breaks[:, 1:], index, len(exact)), axis=1, reverse=True)
    offsets = (index - (first + last) / 2) / (last - first + 1)
    offsets = jnp.put_along_axis(offsets, source, offsets, axis=1, inplace=False)
    values = points.values + offsets * jnp.where(needed, sample.gap, 0)[:, None]
    return points._replace(values=values), needed.any()


def representative(points: Points, num_leading: int) -> Points:
    """Sorted rows, reordered so that each prefix is spread evenly through them.

    The first few are each as far as can be from those before. So outliers and small clusters arrive
    while the particles can still rearrange themselves. Padding stays last.
    """
    real = points.weights > 0

    def lead(place: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        rank, distance = state
        farthest = jnp.argmax(jnp.where(real & (rank >= 0), distance, -1))
        new = ((points.values - points.values[:, farthest, None]) ** 2).sum(axis=0)
        return rank.at[farthest].min(place - num_leading), jnp.minimum(distance, new)

    rank = jnp.where(real, (0.5 + jnp.arange(len(real)) * _GOLDEN) % 1, 2)
    rank, _ = lax.fori_loop(0, num_leading, lead, (rank, (points.values**2).sum(axis=0)))
    order = jnp.argsort(rank)
    return jax.tree.map(lambda x: x[..., order], points)
