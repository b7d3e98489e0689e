"""The generalised Pareto fit to the largest terms of a mean, and importance ratios smoothed by it.

The estimator is Zhang and Stephens's (2009), with the tail length, the weak prior and the
smoothing of Vehtari et al. (2024).
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

# The tail grows as the draws' efficiency falls, down to this efficiency.
_LEAST_EFFICIENCY = 0.25
# Ratios whose logs all lie within this of each other are safe, whatever their shape.
_SLIGHT = 1.0


def pareto_k(terms: Array) -> Array:
    """The shape of a fit to the largest terms. It is ``-inf`` if they are tied."""
    length = _tail_length(terms.size, 1.0)
    # XLA finds the largest few of a float32 array without sorting it all.
    top = lax.top_k((terms - terms.mean()).astype(jnp.float32), length + 1)[0].astype(terms.dtype)
    return _fit(top[:-1] - top[-1], length)[0]


def smooth(log_ratios: Array, efficiency: Array) -> tuple[Array, Array]:
    """Replace the largest ratios by the fit's quantiles, and give them with its shape.

    ``efficiency`` is the draws' effective sample size over their number. The log ratios come
    back less their maximum.
    """
    size = log_ratios.size
    longest = _tail_length(size, _LEAST_EFFICIENCY)
    length = jnp.clip(jnp.ceil(3 * jnp.sqrt(size / efficiency)), 2, longest).astype(int)
    log_ratios = log_ratios - log_ratios.max()
    index = lax.top_k(log_ratios.astype(jnp.float32), longest + 1)[1]
    top = jnp.exp(log_ratios[index])
    rank = jnp.arange(longest + 1)
    in_tail = rank < length
    k, scale = _fit(jnp.where(in_tail, top - top[length], 0)[:-1], length)
    quantiles = scale * jnp.expm1(-k * jnp.log((rank + 0.5) / length)) / k
    smoothed = jnp.minimum(jnp.log(top[length] + quantiles), 0)
    tail = jnp.where(in_tail & jnp.isfinite(k), smoothed, log_ratios[index])
    # Ratios that span more than a float's range have no fit, and are far too heavy.
    k = jnp.where((top[length] > 0) & ~jnp.isnan(k), k, jnp.inf)
    # A term that is nearly zero for all draws, as of an early censored time, has a long tail that
    # weighs nothing.
    k = jnp.where(log_ratios.min() > -_SLIGHT, jnp.minimum(k, 0.5), k)
    return log_ratios.at[index].set(tail, unique_indices=True), k


def _tail_length(size: int, efficiency: float) -> int:
    return max(math.ceil(min(size / 5, 3 * math.sqrt(size / efficiency))), 2)


def _fit(excess: Array, length: Any) -> tuple[Array, Array]:
    """The shape and scale, from ``length`` falling excesses that are padded with zeros."""
    quartile = excess[length - jnp.maximum((length + 2) // 4, 1)]
    size = 30 + jnp.floor(jnp.sqrt(jnp.asarray(length, excess.dtype)))
    grid = jnp.arange(30 + math.isqrt(len(excess)), dtype=excess.dtype)
    thetas = 1 / excess[0] + (1 - jnp.sqrt(size / (grid + 0.5))) / (3 * quartile)
    thetas = jnp.where(grid < size, thetas, thetas[0])
    shapes = jnp.log1p(-thetas[:, None] * excess).sum(axis=1) / length
    profile = length * (jnp.log(-thetas / shapes) - shapes - 1)
    theta = jax.nn.softmax(jnp.where(grid < size, profile, -jnp.inf)) @ thetas
    k = jnp.log1p(-theta * excess).sum() / length
    return jnp.where(quartile > 0, (length * k + 5) / (length + 10), -jnp.inf), -k / theta
