"""Equal-tailed limits from independent chains, and each chain's share of their error.

A chain's *shift* is how far a limit would move, to first order, if that chain stood for all.
The spread of the shifts gives the standard error, with no model of the autocorrelation.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes_kernels import special

BLOCK_ROWS = 128
_STRETCHES = 5
_SIGNS = np.array([1.0, -1.0])
_MAX_STEPS = 60
# In noise sds. Newton's last step leaves an error of about its square.
_LAST_STEP = 0.02
# With fewer normals than this across a limit, the mixture's density there is mostly chance.
_LEAST_OVERLAP = 4.0


class Limits(NamedTuple):
    """Lower and upper values, ``(row, 2)``, and their shifts, ``(row, 2, chain)``."""

    values: np.ndarray
    shifts: np.ndarray


class _Search(NamedTuple):
    steps_left: Array
    point: Array
    low: Array
    high: Array
    masses: Array
    density: Array


def chain_error(values: np.ndarray) -> np.ndarray:
    """The standard error of a mean over the last axis. A single chain gives NaN."""
    count = values.shape[-1]
    if count < 2:
        return np.full(values.shape[:-1], np.nan)
    return np.std(values, axis=-1, ddof=1) / np.sqrt(count)


def of_values(values: np.ndarray, level: float) -> Limits:
    """The limits of ``(row, chain, draw)``. Many draws may share a value, such as zero."""
    tail = (1 - level) / 2
    ordered = np.sort(values.reshape(len(values), -1), axis=1)
    found = _at(ordered, np.tile([tail, 1 - tail], (len(values), 1)))
    below = np.count_nonzero(values < found[:, 0, None, None], axis=2)
    above = np.count_nonzero(values > found[:, 1, None, None], axis=2)
    beyond = np.stack([below, above], axis=1) / values.shape[2]
    return Limits(found, _shifts(beyond, _slopes(ordered, tail, beyond)))


def describe(values: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """The mean, sd and limits of ``(row, chain, draw)``, with errors from stretches of chains."""
    length = values.shape[2] // _STRETCHES
    # Dividing first keeps the squares in range, whatever the units.
    unit = np.maximum(np.abs(values).max(axis=(1, 2)), np.finfo(float).tiny)
    scaled = values[..., -length * _STRETCHES :] / unit[:, None, None]
    scaled = scaled.reshape(len(values), -1, length)
    limits, means = of_values(scaled, level), scaled.mean(axis=2)
    columns = {
        "mean": means.mean(axis=1),
        "mean_se": chain_error(means),
        "sd": scaled.std(axis=(1, 2), ddof=1),
        "lower": limits.values[:, 0],
        "upper": limits.values[:, 1],
        "limit_se": chain_error(limits.shifts).max(axis=1),
    }
    return {name: column * unit for name, column in columns.items()}


def of_normals(centres: np.ndarray, sd: np.ndarray, level: float) -> Limits:
    """The limits of mixtures of normals, for up to `BLOCK_ROWS` rows.

    ``centres`` is ``(row, chain, draw)``, and the rows share ``sd``, which is ``(chain, draw)``.
    """
    tail, count = (1 - level) / 2, len(centres)
    padding = ((0, BLOCK_ROWS - count), (0, 0), (0, 0))
    solved = _solve(np.pad(centres, padding) if count < BLOCK_ROWS else centres, sd, tail, count)
    found, beyond, density = (np.array(part, float)[:count] for part in solved)
    slopes = 1 / np.maximum(density, np.finfo(float).tiny)
    sparse = np.any(density * sd.sum() < _LEAST_OVERLAP * min(1.0, sd.size * tail / 100), axis=1)
    if sparse.any():
        ordered = np.sort(centres[sparse].reshape(-1, sd.size), axis=1)
        # Noise alone spreads a tail at least this much.
        least = sd.min() / (tail * (1 + np.sqrt(-2 * np.log(tail))))
        slopes[sparse] = np.maximum(_slopes(ordered, tail, beyond[sparse]), least)
    return Limits(found, _shifts(beyond, slopes))


def _shifts(beyond: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    return -(_SIGNS * slopes)[..., None] * (beyond - beyond.mean(axis=-1, keepdims=True))


def _at(ordered: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    last = ordered.shape[1] - 1
    places = np.clip(probabilities, 0, 1) * last
    first = places.astype(int)
    low, high = (np.take_along_axis(ordered, np.minimum(first + k, last), 1) for k in (0, 1))
    return low + (places - first) * (high - low)


def _slopes(ordered: np.ndarray, tail: float, beyond: np.ndarray) -> np.ndarray:
    """The quantile function's slope at each limit, over the range that its error spans."""
    independent = np.sqrt(tail * (1 - tail) / ordered.shape[1])
    reach = np.minimum(np.fmax(chain_error(beyond), independent), 0.75 * tail)
    centres = np.array([tail, 1 - tail])
    return (_at(ordered, centres + reach) - _at(ordered, centres - reach)) / (2 * reach)


@jax.jit
def _solve(centres: Array, sd: Array, tail: Array, count: Array) -> tuple[Array, Array, Array]:
    """For the first ``count`` rows: the limits, each chain's mass beyond, and the density there."""
    signs, flat = jnp.asarray(_SIGNS), centres.reshape(len(centres), -1)
    even = jnp.full(sd.size, 1 / sd.size)
    means = flat @ even
    spreads = jnp.sqrt((flat - means[:, None]) ** 2 @ even + jnp.mean(sd**2))
    target, inverse_sd = special.ndtri(tail), 1 / sd
    # Half a draw's mass is far below the Monte Carlo error, and all that a staircase allows.
    least_step, least_miss = _LAST_STEP / inverse_sd.mean(), jnp.minimum(0.5 / sd.size, tail / 100)

    def improve(centre: Array, search: _Search) -> _Search:
        # Once standardised, single precision is far finer than the Monte Carlo error.
        z = lax.optimization_barrier(((search.point - centre) * inverse_sd).astype(jnp.float32))
        masses = lax.erfc(z * -(0.5**0.5)) @ jnp.full(z.shape[1], 0.5 / z.shape[1], z.dtype)
        heights = jnp.exp(-0.5 * z * z).ravel() @ inverse_sd.astype(z.dtype).ravel() / sd.size
        # On the probit scale a mixture's distribution function is nearly straight.
        mass = masses.mean().astype(sd.dtype)
        score = special.ndtri(mass)
        step = (target - score) * jnp.exp(-0.5 * score**2) / heights
        low = jnp.where(mass < tail, search.point, search.low)
        high = jnp.where(mass < tail, search.high, search.point)
        newton = search.point + step
        point = jnp.where((low < newton) & (newton < high), newton, (low + high) / 2)
        is_close, is_level = jnp.abs(step) < least_step, jnp.abs(mass - tail) <= least_miss
        point = jnp.where(is_close, newton, jnp.where(is_level, search.point, point))
        steps_left = jnp.where(is_close | is_level, 0, search.steps_left - 1)
        return _Search(steps_left, point, low, high, masses, heights / (2 * np.pi) ** 0.5)

    def one_limit(number: Array, tables: tuple[Array, ...]) -> tuple[Array, ...]:
        row, side = number // 2, number % 2
        # An upper limit is the lower limit of the mirror image. Cantelli's inequality brackets it.
        multiples = jnp.stack([target, -(tail**-0.5), 1])
        guess, low, high = signs[side] * means[row] + spreads[row] * multiples
        start = _Search(jnp.asarray(_MAX_STEPS), guess, low, high, tables[1][0, 0], tables[2][0, 0])
        step_fn = partial(improve, signs[side] * centres[row])
        end = lax.while_loop(lambda search: search.steps_left > 0, step_fn, start)
        found = signs[side] * end.point, end.masses, end.density
        return jax.tree.map(lambda table, value: table.at[row, side].set(value), tables, found)

    shape = (len(centres), 2)
    masses, densities = jnp.zeros((*shape, len(sd)), jnp.float32), jnp.zeros(shape, jnp.float32)
    return lax.fori_loop(0, 2 * count, one_limit, (jnp.zeros(shape), masses, densities))
