"""Predictive densities from a log-marginal, and their Kullback-Leibler risk (Frontiers 3.2.1).

``x ~ N(theta, variance I)`` is seen, and ``y ~ N(theta, future_variance I)`` is to be predicted.
Their precision-weighted mean ``w`` has the pooled variance.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxbayes.methods.shrinkage import spherical
from jaxbayes.methods.shrinkage.marginals import LogMarginal, MultipleShrinkage
from jaxbayes_kernels import random
from jaxbayes_kernels.batching import map_in_chunks

_LEAST_STEPS, _STEPS_PER_LOG_VARIANCE = 64, 32
_VALUES_AT_ONCE = 2**16
# About the number of nodes in a marginal's own quadrature.
_WORK_PER_POINT = 128


class KLRisk(NamedTuple):
    """A Kullback-Leibler risk, in nats."""

    value: Array
    gain: Array
    """The uniform prior's risk less this one."""
    se: Array
    """The Monte Carlo error of both, or 0 if they are exact."""


def predictive_log_density(
    log_m: LogMarginal,
    x: Array,
    y: Array,
    *,
    variance: ArrayLike = 1.0,
    future_variance: ArrayLike = 1.0,
) -> Array:
    """The log density (3.2.7) of each ``y``, of shape ``(..., p)``, given one ``x``."""
    x, y = jnp.asarray(x, float), jnp.asarray(y, float)
    total, pooled = jnp.add(variance, future_variance), _pooled(variance, future_variance)

    def one(point: Array) -> Array:
        flat = -(jnp.sum((point - x) ** 2) / total + len(x) * jnp.log(2 * jnp.pi * total)) / 2
        return flat + log_m(x + variance / total * (point - x), pooled)

    found = in_batches(one, y.reshape(-1, len(x)), len(x)) - log_m(x, variance)
    return found.reshape(y.shape[:-1])


def predictive_draws(
    key: Array,
    log_m: LogMarginal,
    x: Array,
    *,
    variance: ArrayLike = 1.0,
    future_variance: ArrayLike = 1.0,
    num_draws: int = 1000,
    num_steps: ArrayLike | None = None,
) -> Array:
    """Independent draws of ``y``, of shape ``(num_draws, p)``.

    As data accumulate, their mean diffuses from ``x`` to ``w`` with the drift ``grad log m``, on a
    clock that is the variance removed. Heun's scheme follows it, so only the marginal is needed
    and the error falls as ``1 / num_steps^2``. A `MultipleShrinkage` draws its target first,
    because the drift turns sharply between targets that lie far apart.
    """
    x = jnp.asarray(x, float)
    log_range = jnp.log1p(jnp.divide(variance, future_variance))
    needed = jnp.maximum(jnp.ceil(_STEPS_PER_LOG_VARIANCE * log_range), _LEAST_STEPS)
    count = jnp.asarray(needed if num_steps is None else num_steps, int)
    share = -jnp.expm1(-log_range / count)

    def log_terms(z: Array, v: Any) -> Array:
        if isinstance(log_m, MultipleShrinkage):
            return log_m.log_terms(z, v)
        return jnp.atleast_1d(log_m(z, v))

    def one(key: Array) -> Array:
        target_key, path_key = jax.random.split(key)
        target = jax.random.categorical(target_key, log_odds) if len(log_odds) > 1 else 0
        drift_fn = jax.grad(lambda moved, v: log_terms(x + moved, v)[target])

        def step(index: Array, moved: Array) -> Array:
            v = variance * jnp.exp(-log_range * index / count)
            noise = random.normal(jax.random.fold_in(path_key, index), x.shape)
            length, drift = v * share, drift_fn(moved, v)
            guess = moved + length * drift + jnp.sqrt(length) * noise
            return guess + length * (drift_fn(guess, v - length) - drift) / 2

        return lax.fori_loop(0, count, step, jnp.zeros_like(x))

    log_odds = log_terms(x, variance)
    moved = in_batches(one, jax.random.split(key, num_draws), len(x))
    return x + (1 + jnp.divide(future_variance, variance)) * moved


def predictive_risk(
    log_m: Any, theta: Array, *, variance: ArrayLike = 1.0, future_variance: ArrayLike = 1.0
) -> KLRisk:
    """The exact risk (3.2.8) of a spherical prior, at each ``theta`` of shape ``(..., p)``."""
    theta = jnp.asarray(theta, float)
    p, squared_norm = theta.shape[-1], jnp.sum(theta**2, axis=-1)

    def mean_log_m(v: Array) -> Array:
        return spherical.expectation(lambda t: log_m.radial(v * t, v, p), squared_norm / v, p)

    after, before = lax.map(mean_log_m, jnp.array([_pooled(variance, future_variance), variance]))
    gain = after - before
    return KLRisk(_flat_risk(p, variance, future_variance) - gain, gain, jnp.zeros_like(gain))


def simulated_predictive_risk(
    key: Array,
    log_m: LogMarginal,
    theta: Array,
    *,
    variance: ArrayLike = 1.0,
    future_variance: ArrayLike = 1.0,
    num_draws: int = 10_000,
) -> KLRisk:
    """The risk (3.2.8) of any prior at one ``theta``, by Monte Carlo.

    Each draw serves both variances with both signs. That cancels the term that is linear in the
    noise, which far from the prior's centre is much larger than the gain.
    """
    theta = jnp.asarray(theta, float)
    pooled = _pooled(variance, future_variance)
    variances = jnp.array([pooled, pooled, variance, variance])
    reach = jnp.array([1, -1, 1, -1]) * jnp.sqrt(variances)

    def one(key: Array) -> Array:
        found = jax.vmap(log_m)(theta + reach[:, None] * random.normal(key, theta.shape), variances)
        return (found[:2] - found[2:]).mean()

    gains = in_batches(one, jax.random.split(key, num_draws), len(theta))
    return averaged(gains, _flat_risk(len(theta), variance, future_variance))


def averaged(gains: Array, flat_risk: Array) -> KLRisk:
    """The risk, from independent estimates of the gain."""
    return KLRisk(flat_risk - gains.mean(), gains.mean(), gains.std(ddof=1) / len(gains) ** 0.5)


def heat_defect(log_m: LogMarginal, z: Array, variance: Array) -> Array:
    """How far ``m`` is, relatively, from the heat equation that every true marginal solves."""
    gradient, hessian_fn = jax.linearize(lambda point: jax.grad(log_m)(point, variance), z)
    indices = jnp.arange(len(z))
    laplacian = in_batches(lambda i: hessian_fn(1.0 * (indices == i))[i], indices, len(z)).sum()
    terms = jnp.array([laplacian, gradient @ gradient, -2 * jax.grad(log_m, 1)(z, variance)])
    return jnp.abs(terms.sum()) / (jnp.abs(terms).sum() + 1e-6 / variance)


def _pooled(variance: ArrayLike, future_variance: ArrayLike) -> Array:
    return jnp.divide(variance, 1 + jnp.divide(variance, future_variance))


def _flat_risk(p: int, variance: ArrayLike, future_variance: ArrayLike) -> Array:
    return p / 2 * jnp.log1p(jnp.divide(variance, future_variance))


def in_batches(fn: Callable[[Array], Array], items: Array, p: int) -> Array:
    """Map over points of ``p`` values, as many at a time as suit the cache."""
    return map_in_chunks(fn, items, _VALUES_AT_ONCE // (p + _WORK_PER_POINT))
