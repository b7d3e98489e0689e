"""Equal-tailed limits from independent chains, and each chain's share of their error.

A chain's *shift* is how far a limit would move, to first order, if that chain stood for all.
The spread of the shifts gives the standard error, with no model of the autocorrelation.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes_kernels import special

BLOCK_ROWS = 128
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


def of_normals(centres: np.ndarray, sd: np.ndarray, level: float) -> Limits:
    """The limits of mixtures of normals, for up to `BLOCK_ROWS` rows.

    ``centres`` is ``(row, chain, draw)``, and the rows share ``sd``, which is ``(chain, draw)``.
    """
    tail, count = (1 - level) / 2, len(centres)
    padded = centres if count == BLOCK_ROWS else np.resize(centres, (BLOCK_ROWS, *sd.shape))
    found, beyond, density = (np.array(part, float)[:count] for part in _solve(padded, sd, tail))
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
    reach = np.minimum(2 * np.fmax(chain_error(beyond), independent), 0.75 * tail)
    centres = np.array([tail, 1 - tail])
    return (_at(ordered, centres + reach) - _at(ordered, centres - reach)) / (2 * reach)


@jax.jit
def _solve(centres: Array, sd: Array, tail: Array) -> tuple[Array, Array, Array]:
    """Each row's limits, each chain's mass beyond them, and the density at them."""
    signs = _SIGNS.astype(centres.dtype)
    target, noise_variance = special.ndtri(tail), jnp.mean(sd**2)
    inverse_sd, tolerance = 1 / sd, _LAST_STEP / jnp.mean(1 / sd)
    weights = inverse_sd.astype(jnp.float32).ravel() / (sd.size * (2 * np.pi) ** 0.5)

    def lower_limit(centre: Array) -> tuple[Array, Array, Array]:
        def improve(state: tuple[Array, ...]) -> tuple[Array, ...]:
            steps_left, point, low, high, _, _ = state
            # Once standardised, single precision is far finer than the Monte Carlo error.
            z = lax.optimization_barrier(((point - centre) * inverse_sd).astype(jnp.float32))
            masses = lax.erfc(z * -(0.5**0.5)) @ jnp.full(z.shape[1], 0.5 / z.shape[1], z.dtype)
            density = jnp.exp(-0.5 * z * z).ravel() @ weights
            # On the probit scale a mixture's distribution function is nearly straight.
            score = special.ndtri(masses.mean().astype(point.dtype))
            step = (target - score) * jnp.exp(-0.5 * score**2) / (density * (2 * np.pi) ** 0.5)
            is_low = score < target
            low, high = jnp.where(is_low, point, low), jnp.where(is_low, high, point)
            close = jnp.abs(step) < tolerance
            usable = close | ((low < point + step) & (point + step < high))
            point = jnp.where(usable, point + step, (low + high) / 2)
            steps_left = jnp.where(close | (high - low < tolerance / 100), 0, steps_left - 1)
            return steps_left, point, low, high, masses, density

        own_limits = centre + target * sd
        guess = centre.mean() + target * jnp.sqrt(centre.var() + noise_variance)
        zeros = jnp.zeros(len(sd), jnp.float32)
        start = (
            jnp.asarray(_MAX_STEPS),
            guess,
            own_limits.min(),
            own_limits.max(),
            zeros,
            zeros[0],
        )
        _, point, _, _, masses, density = lax.while_loop(lambda state: state[0] > 0, improve, start)
        return point, masses, density

    found, beyond, density = lax.map(
        lambda centre: lax.map(lambda sign: lower_limit(sign * centre), signs), centres
    )
    return found * signs, beyond, density
