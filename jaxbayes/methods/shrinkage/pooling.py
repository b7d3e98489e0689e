"""Partial pooling of estimates whose standard errors differ.

The true values are ``N(centre, tau^2)``, with a flat prior on ``tau^2`` and, unless it is given, on
the centre. Where the standard errors are equal this is Stein's harmonic prior, and so minimax.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxbayes_kernels import special

# The nodes in log tau close in, a few times over, on where the log posterior is within this of its
# peak. It falls at least as fast as log tau moves, on either side of the data's own scales.
_NODES, _ZOOMS, _DEPTH = 160, 3, 25.0
_HALVINGS = 26
_ROWS_AT_ONCE = 256


class Pooled(NamedTuple):
    """The posterior of each true value, and of what they share."""

    mean: Array
    sd: Array
    lower: Array
    upper: Array
    weight: Array
    """The share of the way to the centre that each estimate is expected to move."""
    centre: Array
    tau: Array
    """The posterior median of the true values' sd."""


@jax.jit
def pool(
    estimates: Array, se: Array, toward: ArrayLike | None = None, level: ArrayLike = 0.95
) -> Pooled:
    """Pool at least 4 estimates, or 3 with ``toward``, by quadrature over ``tau``."""
    estimates, se = jnp.broadcast_arrays(jnp.asarray(estimates, float), jnp.asarray(se, float))
    origin, unit = jnp.asarray(estimates[se.argmin()] if toward is None else toward), se.min()
    y, variance = (estimates - origin) / unit, (se / unit) ** 2

    def given(log_tau: Array) -> tuple[Array, Array, Array]:
        """The log posterior, and the centre's mean and variance."""
        precision = 1 / (variance + jnp.exp(2 * log_tau))
        spread = 1 / precision.sum() if toward is None else jnp.zeros(())
        centre = spread * (precision @ y)
        twice = (jnp.log(precision) - precision * (y - centre) ** 2).sum()
        return (
            2 * log_tau + (twice + (jnp.log(spread) if toward is None else 0)) / 2,
            centre,
            spread,
        )

    def zoom(nodes: Array, _: None) -> tuple[Array, tuple[Array, ...]]:
        found = lax.map(given, nodes)
        matters, step = found[0] > found[0].max() - _DEPTH, nodes[1] - nodes[0]
        low, high = (
            nodes.min(where=matters, initial=jnp.inf),
            nodes.max(where=matters, initial=-jnp.inf),
        )
        return jnp.linspace(low - step, high + step, _NODES), (nodes, *found)

    largest = jnp.log(jnp.abs(y).max() + variance.max() ** 0.5)
    first = jnp.linspace(-_DEPTH, largest + _DEPTH, _NODES)
    _, rounds = lax.scan(zoom, first, length=_ZOOMS + 1)
    nodes, log_posterior, centres, spreads = (x[-1] for x in rounds)
    weights, square = jax.nn.softmax(log_posterior), jnp.exp(2 * nodes)
    tails = (1 + jnp.array([-1, 1]) * level) / 2

    def one(row: tuple[Array, Array]) -> tuple[Array, ...]:
        value, own = row
        share = own / (own + square)
        moves, sds = share * (centres - value), jnp.sqrt(share * square + share**2 * spreads)
        move = weights @ moves
        sd = jnp.sqrt(weights @ (sds**2 + (moves - move) ** 2))
        return move, sd, *_quantiles(weights, moves, sds, tails), weights @ share

    move, sd, lower, upper, weight = lax.map(one, (y, variance), batch_size=_ROWS_AT_ONCE)
    median = jnp.interp(0.5, jnp.cumsum(weights) - weights / 2, nodes)
    mean, lower, upper = (estimates + unit * x for x in (move, lower, upper))
    centre = origin + unit * (weights @ centres)
    return Pooled(mean, unit * sd, lower, upper, weight, centre, unit * jnp.exp(median))


def _quantiles(weights: Array, means: Array, sds: Array, levels: Array) -> Array:
    """Those of a mixture of normals, which lie among its components' own."""
    each = means + sds * special.ndtri(levels)[:, None]

    def halve(_: Array, ends: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (ends[0] + ends[1]) / 2
        is_low = jnp.exp(special.log_ndtr((middle[:, None] - means) / sds)) @ weights < levels
        return jnp.where(is_low, middle, ends[0]), jnp.where(is_low, ends[1], middle)

    low, high = lax.fori_loop(0, _HALVINGS, halve, (each.min(axis=1), each.max(axis=1)))
    return (low + high) / 2
