"""Draws that press on the limits of floating point.

Whatever mass lies beyond the point where a constrained value rounds to its bound is lost, and an
improper posterior looks proper for being cut there.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.inference.model import Posterior

SAFE_COORDINATE = 10.0
"""No constraint's map rounds off within this distance of zero, even in float32."""
_MAX_ROUND_TRIPS = 1024
_MOST_NEAR_ROUNDING = 0.02


@jax.jit
def loses_mass(posterior: Posterior, positions: Array, se: Array) -> Array:
    """Whether the share of draws close to that point matters to an estimate with this error."""
    points = positions.reshape(-1, positions.shape[-1])
    points = points[np.linspace(0, len(points) - 1, _MAX_ROUND_TRIPS).astype(int)]
    farther = points + (points - points.mean(axis=0)) / 5
    # Without the barrier, XLA would cancel the two maps.
    params = lax.optimization_barrier(posterior.constrain.bind().map(farther)[0])
    returned = posterior.unconstrain.bind().map(params)
    share = jnp.mean(~jnp.isclose(returned, farther, rtol=1e-3, atol=0.1).all(axis=1))
    far_out = jnp.abs(positions).max() >= SAFE_COORDINATE
    return far_out & (share > jnp.minimum(se, _MOST_NEAR_ROUNDING))
