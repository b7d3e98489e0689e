"""Mixtures of spherical normals, at many points."""

import jax.numpy as jnp
from jax import Array, lax

from jaxbayes_kernels._elementary import LOG_SQRT_TWO_PI, exp_nonpositive

__all__ = ["mixture_log_density"]

# Squared differences in one fused loop: enough for the processor to overlap the exponentials.
_TERMS_PER_PASS = 20


def mixture_log_density(points: Array, means: Array, scales: Array) -> Array:
    """The log density of an equal mixture of the normals ``N(means[:, j], scales[j]^2 I)``.

    The terms are summed in one pass, so the result underflows to ``-inf`` at a point that is
    more than about 37 scales from every mean, or 13 in float32.

    Parameters
    ----------
    points, means
        Of shapes ``(dimension, point)`` and ``(dimension, component)``.
    scales
        A standard deviation for each component.
    """
    dimension, num_components = means.shape
    log_heights = -dimension * (jnp.log(scales) + LOG_SQRT_TWO_PI)
    highest = log_heights.max()

    def add(total: Array, component: tuple[Array, Array, Array]) -> tuple[Array, None]:
        mean, log_height, rate = component
        distance = sum((points[axis] - mean[axis]) ** 2 for axis in range(dimension))
        return total + exp_nonpositive(log_height - rate * distance), None

    components = means.T, log_heights - highest, 0.5 / scales**2
    unroll = max(_TERMS_PER_PASS // dimension, 1)
    total, _ = lax.scan(add, jnp.zeros_like(points[0]), components, unroll=unroll)
    return highest + jnp.log(total / num_components)
