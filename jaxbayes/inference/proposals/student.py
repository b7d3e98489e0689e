"""The spherical Student-t with four degrees of freedom, which bounds the weights of a proposal."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

_FAR_RADIUS = 300
_MAX_FAR_WEIGHT = 20


def log_density(standard: Array | np.ndarray) -> Array:
    """Over the last axis."""
    half = standard.shape[-1] / 2
    constant = math.lgamma(2 + half) - half * math.log(4 * math.pi)
    return constant - (2 + half) * jnp.log1p(jnp.sum(standard**2, axis=-1) / 4)


def far_points(dimension: int, dtype: Any) -> np.ndarray:
    """Both ways along each axis. Heavy tails often show in no sampled weight, but do there."""
    return _FAR_RADIUS * np.vstack([np.eye(dimension), -np.eye(dimension)]).astype(dtype)


def covers(far: np.ndarray, log_target: Array, log_mass: Array) -> Array:
    """Whether the target's tails are no heavier. ``log_target`` begins with the far points."""
    log_weights = log_target[: len(far)] - log_density(far) - log_mass
    return ~jnp.any(log_weights > math.log(_MAX_FAR_WEIGHT))
