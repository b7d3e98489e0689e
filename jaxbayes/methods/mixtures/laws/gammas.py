"""Gamma draws for a sweep."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes_kernels import random

# A smaller draw would overflow when it is squared. Only an empty component can have one.
_LEAST_LOG_GAMMA = -300.0


def log_gammas(key: Array, *concentrations: Array) -> list[Array]:
    """Logs of gamma draws for several arrays, from one rejection loop."""
    draws = random.log_gamma(key, jnp.concatenate([x.ravel() for x in concentrations]))
    ends = np.cumsum([x.size for x in concentrations])
    parts = jnp.split(jnp.maximum(draws, _LEAST_LOG_GAMMA), ends[:-1])
    return [part.reshape(x.shape) for part, x in zip(parts, concentrations, strict=True)]
