"""The spherical Student-t with four degrees of freedom, which bounds the weights of a proposal."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes_kernels import random, special

_FAR_RADIUS = 300
_MAX_FAR_WEIGHT = 20


def log_density(standard: Array | np.ndarray) -> Array:
    """Over the last axis."""
    return _at_distance(jnp.sum(standard**2, axis=-1), standard.shape[-1])


def _at_distance(squares: Array, dimension: int) -> Array:
    half = dimension / 2
    constant = math.lgamma(2 + half) - half * math.log(4 * math.pi)
    return constant - (2 + half) * special.log1p_positive(squares / 4)


def thickened(key: Array, shape: tuple[int, ...], share: float, dtype: Any) -> Array:
    """Standard normal vectors along the last axis, of which this share are Student's instead."""
    noise_key, key = jax.random.split(key)
    kind, first, second = random.uniform(key, (3, *shape[:-1]), dtype)
    stretch = jnp.where(kind < share, lax.rsqrt(-0.5 * jnp.log(first * second)), 1)
    return random.normal(noise_key, shape, dtype) * stretch[..., None]


def thickened_log_density(squares: Array, dimension: int, share: float) -> Array:
    """Of `thickened`, at these squared lengths."""
    light = math.log1p(-share) - (squares + dimension * math.log(2 * math.pi)) / 2
    heavy = math.log(share) + _at_distance(squares, dimension)
    return heavy + special.softplus(light - heavy)


def far_points(dimension: int, dtype: Any) -> np.ndarray:
    """Both ways along each axis. Heavy tails often show in no sampled weight, but do there."""
    return _FAR_RADIUS * np.vstack([np.eye(dimension), -np.eye(dimension)]).astype(dtype)


def covers(far: np.ndarray, log_target: Array, log_mass: Array) -> Array:
    """Whether the target's tails are no heavier. ``log_target`` begins with the far points."""
    log_weights = log_target[: len(far)] - log_density(far) - log_mass
    return ~jnp.any(log_weights > math.log(_MAX_FAR_WEIGHT))
