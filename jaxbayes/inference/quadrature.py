"""Integrals on the log scale, wherever their mass lies and however narrow it is.

Nodes are spaced evenly across a peak, and geometrically in its tails. They lie along the last axis,
which is also where every ``log_fn`` takes its points. Functions annotated with ``Any`` work in
NumPy as well as JAX, and on batches.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import logsumexp
from jax.typing import ArrayLike

from jaxbayes.core.either import namespace, repeat, special_for

LogFn = Callable[[Any], Any]

_DISTANCES = 2.0 ** np.arange(-50, 51)
_NUM_NODES = 257
_DROP = 60.0
# The largest share of an integral that may lie at its last usable node, and the largest relative
# gap between its even and odd nodes. For a smooth integrand the error is about that gap squared.
_EDGE_SHARE = 1e-6
HALVES_GAP = 1e-3
# A Cauchy density has less than 1e-9 of its mass beyond this many e-folds.
_TAIL_FOLDS = 22

gauss = cache(np.polynomial.legendre.leggauss)


class Rule(NamedTuple):
    """Nodes, and the logs of their weights."""

    nodes: Any
    log_weights: Any


class Integral(NamedTuple):
    """A log integral, whether its integrand died away, and the gap between its halves."""

    log_value: Array
    proper: Array
    gap: Array

    @property
    def accurate(self) -> Array:
        """Whether the nodes resolved the integrand."""
        return self.gap < HALVES_GAP


def excess(v: Any) -> Any:
    """``exp(v) - 1 - v``: in its terms, likelihoods of huge samples cancel nothing."""
    return namespace(v).expm1(v) - v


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
    return lax.stop_gradient(spread(peak, widths.min() / 4, *ends))


def spread(centre: Any, width: Any, left: Any, right: Any, count: int = _NUM_NODES) -> Rule:
    """A trapezoid rule that reaches ``left`` and ``right`` of ``centre``, densest near it."""
    xp = namespace(centre, width, left, right)
    first, last = -xp.arcsinh(left / width), xp.arcsinh(right / width)
    step = (last - first) / (count - 1)
    angles = first + step * np.arange(count)
    return Rule(centre + width * xp.sinh(angles), xp.log(step * width * xp.cosh(angles)))


def between(centre: Any, width: Any, lower: Any, upper: Any, count: int = 48) -> Rule:
    """A Gauss rule from ``centre + lower`` to ``centre + upper``, densest near ``centre``."""
    xp, (nodes, weights) = namespace(centre, width, lower, upper), gauss(count)
    first, last = xp.arcsinh(lower / width), xp.arcsinh(upper / width)
    half = (last - first) / 2
    angles = first + half * (1 + nodes)
    return Rule(xp.sinh(angles) * width + centre, xp.log(half * weights * width * xp.cosh(angles)))


def wide(low: float, high: float, step: float, folds: float = _TAIL_FOLDS) -> Rule:
    """A trapezoid rule with even steps from ``low`` to ``high``, and tails fit for a Cauchy's.

    Beyond those ends, the steps grow by a factor of e ``folds`` times over.
    """
    fold = 3 * step
    even = np.arange(low - folds * fold, high + folds * fold, step)
    left, right = np.exp((low - even) / fold - 2), np.exp((even - high) / fold - 2)
    return Rule(even + fold * (right - left), np.log(step * (1 + left + right)))


def occupied(log_fn: LogFn, low: float, high: float) -> tuple[float, float]:
    """The part of a range outside which a function is negligible. It may have several peaks."""
    while True:
        points = np.linspace(low, high, 49)
        values = log_fn(points)
        first, last = np.flatnonzero(values >= values.max() - _DROP / 2)[[0, -1]]
        low, high = points[max(first - 1, 0)], points[min(last + 1, len(points) - 1)]
        if last - first > 8:
            return float(low), float(high)


def highest(log_fn: LogFn, low: Any, high: Any, num_rounds: int = 12) -> Any:
    """Where one peak lies between limits of shape ``(..., 1)``. A round quarters the range."""
    xp = namespace(low, high)

    def zoom(_: Any, ends: Any) -> Any:
        points = ends[0] + (ends[1] - ends[0]) * np.linspace(0, 1, 9)
        best = xp.argmax(log_fn(points), axis=-1, keepdims=True)
        return tuple(xp.take_along_axis(points, xp.clip(best + x, 0, 8), -1) for x in (-1, 1))

    return sum(repeat(num_rounds, zoom, (low, high))) / 2


def polish(log_fn: LogFn, point: Any, width: Any, num_rounds: int) -> tuple[Any, Any]:
    """A peak's place and width, by Newton steps of at most 2 from guesses of shape ``(..., 1)``."""
    xp = namespace(point, width)

    def step(_: Any, state: Any) -> Any:
        point, gap = state[0], state[1] / 100
        left, middle, right = xp.split(log_fn(point + gap * np.arange(-1, 2)), 3, axis=-1)
        curvature = xp.maximum((2 * middle - left - right) / gap**2, 1e-4)
        return point + xp.clip((right - left) / (2 * gap * curvature), -2, 2), curvature**-0.5

    return repeat(num_rounds, step, (point, width))


def normalised(log_terms: Any) -> tuple[Any, Any]:
    """Each node's share of an integral, and the log of the integral."""
    xp, top = namespace(log_terms), log_terms.max(axis=-1, keepdims=True)
    terms = xp.exp(log_terms - top)
    total = terms.sum(axis=-1, keepdims=True)
    return terms / total, (top + xp.log(total))[..., 0]


def quantiles(nodes: Any, shares: Any, probabilities: Any) -> Any:
    """Of the distribution that a trapezoid rule integrates. All three have their own last axis."""
    xp, ndtri = namespace(nodes, shares, probabilities), special_for(nodes, shares).ndtri
    slopes = xp.gradient(shares, axis=-1)
    below = xp.clip(xp.cumsum(shares, axis=-1) - shares / 2 - slopes / 12, 1e-15, 1 - 1e-15)
    passed = (below[..., None, :] < xp.asarray(probabilities)[..., None]).sum(axis=-1)
    # Four nodes, on the normal scale, where a distribution function is close to a line.
    places = [xp.clip(passed, 2, shares.shape[-1] - 2) + x for x in range(-2, 2)]
    x = [xp.take_along_axis(xp.broadcast_to(nodes, shares.shape), at, -1) for at in places]
    z = [ndtri(xp.take_along_axis(below, at, -1)) - ndtri(probabilities) for at in places]
    line = (x[1] * z[2] - x[2] * z[1]) / xp.maximum(z[2] - z[1], 1e-300)
    cubic = list(x)
    for order in range(1, 4):
        for i in range(4 - order):
            rise = xp.maximum(z[i + order] - z[i], 1e-30)
            cubic[i] = (cubic[i] * z[i + order] - cubic[i + 1] * z[i]) / rise
    is_smooth = abs(cubic[0] - line) < (x[2] - x[1]) / 8
    return xp.where(is_smooth, cubic[0], xp.clip(line, x[1], x[2]))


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
