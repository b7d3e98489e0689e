"""Integrals of one peak on the log scale, wherever it lies and however narrow it is.

Every ``log_fn`` takes a vector of points. Nodes are spaced as ``sinh``: evenly across the peak,
and geometrically in its tails.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import logsumexp
from jax.typing import ArrayLike

LogFn = Callable[[Array], Array]

_DISTANCES = 2.0 ** np.arange(-50, 51)
_NUM_NODES = 257
_GAUSS_NODES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(48)
_DROP = 60.0
# The largest share of an integral that may lie at its last usable node, and the largest relative
# gap between its even and odd nodes. For a smooth integrand the error is about that gap squared.
_EDGE_SHARE = 1e-6
HALVES_GAP = 1e-3


class Rule(NamedTuple):
    """Nodes, and the logs of their weights."""

    nodes: Array
    log_weights: Array


class Integral(NamedTuple):
    """A log integral, whether its integrand died away, and the gap between its halves."""

    log_value: Array
    proper: Array
    gap: Array

    @property
    def accurate(self) -> Array:
        """Whether the nodes resolved the integrand."""
        return self.gap < HALVES_GAP


def excess(v: ArrayLike) -> Array:
    """``exp(v) - 1 - v``: in its terms, likelihoods of huge samples cancel nothing."""
    return jnp.expm1(v) - v


def reach(log_fn: LogFn, start: Array, steps: ArrayLike, drop: ArrayLike = _DROP) -> Array:
    """The length of the first of ``steps`` from ``start`` that lowers ``log_fn`` by ``drop``."""
    steps = jnp.asarray(steps)
    values = log_fn(start + jnp.append(0.0, steps))
    fallen = ~(values[1:] > values[0] - jnp.asarray(drop)[..., None])
    return jnp.where(fallen, jnp.abs(steps), jnp.abs(steps[-1])).min(axis=-1)


def climb(
    log_fn: Callable[..., Array], centre: Array, radius: Array, num_rounds: int = 40
) -> Array:
    """The highest point near ``centre``, a vector, by grids of shrinking ``radius``.

    ``log_fn`` takes a vector of levels for each coordinate, and gives the table of values.
    """
    offsets = jnp.linspace(-1, 1, 9)
    # A grid's best point is within one cell of the peak only in one dimension.
    shrink = 4.0 if len(centre) == 1 else 2.0

    def narrow(number: Array, best: Array) -> Array:
        levels = best[:, None] + radius / shrink**number * offsets
        values = _usable(log_fn(*levels))
        index = jnp.stack(jnp.unravel_index(jnp.argmax(values), values.shape))
        return levels[jnp.arange(len(centre)), index]

    return lax.fori_loop(0, num_rounds, narrow, centre)


def mode(log_fn: LogFn) -> Array:
    """The highest point of a function on the whole line."""
    points = jnp.concatenate([-_DISTANCES[::-1], _DISTANCES])
    best = points[jnp.argmax(_usable(log_fn(points)))]
    return climb(log_fn, best[None], jnp.abs(best), num_rounds=20)[0]


def around(log_fn: LogFn, peak: Array, drop: ArrayLike = _DROP) -> Rule:
    """A trapezoid rule that spans a peak, out to where it has fallen by ``drop``."""
    drops = jnp.array([2.0, drop])
    sides = jax.vmap(lambda sign: reach(log_fn, peak, sign * _DISTANCES, drops))
    widths, ends = sides(jnp.array([-1.0, 1.0])).T
    width = widths.min() / 4
    left, right = jnp.arcsinh(ends / width)
    step = (left + right) / (_NUM_NODES - 1)
    angles = step * jnp.arange(_NUM_NODES) - left
    rule = Rule(peak + width * jnp.sinh(angles), jnp.log(step * width * jnp.cosh(angles)))
    return lax.stop_gradient(rule)


def between(centre: ArrayLike, width: ArrayLike, lower: Array, upper: Array) -> Rule:
    """A Gauss rule from ``centre + lower`` to ``centre + upper``, densest near ``centre``."""
    first, last = jnp.arcsinh(lower / width), jnp.arcsinh(upper / width)
    half = (last - first) / 2
    angles = first + half * (1 + _GAUSS_NODES)
    weights = half * _GAUSS_WEIGHTS * width * jnp.cosh(angles)
    return Rule(jnp.sinh(angles) * width + centre, jnp.log(weights))


def log_tail(log_fn: LogFn, start: Array, step: Array, most: ArrayLike = np.inf) -> Array:
    """The log integral of a log-concave function from ``start``, the way ``step`` points.

    ``step`` is about the distance over which the function changes, and ``most`` the longest way.
    """
    length = jnp.minimum(reach(log_fn, start, step * 2.0 ** np.arange(24)), most)
    rule = between(0.0, 2 * jnp.abs(step), jnp.zeros(()), length)
    return logsumexp(log_fn(start + jnp.sign(step) * rule.nodes) + rule.log_weights)


def checked_sum(terms: Array) -> Integral:
    """The integral from the weighted log terms of `around`. NaN marks a node past the range."""
    usable = terms < jnp.inf
    log_value = logsumexp(_usable(terms))
    shares = jnp.exp(_usable(terms) - log_value)
    padded = jnp.pad(usable, 1)
    at_edge = jnp.where(padded[:-2] & padded[2:], 0, shares).sum()
    gap = jnp.abs(shares[::2].sum() - shares[1::2].sum())
    return Integral(log_value, at_edge < _EDGE_SHARE, gap + at_edge)


def _usable(values: Array) -> Array:
    return jnp.where(values < jnp.inf, values, -jnp.inf)
