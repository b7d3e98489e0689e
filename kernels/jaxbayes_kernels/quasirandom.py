"""Randomisation of base-2 digital nets."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import DTypeLike

from jaxbayes_kernels.random import uniform

__all__ = ["scramble"]


def scramble(key: Array, cells: np.ndarray, dtype: DTypeLike = float) -> Array:
    """Owen's nested uniform scrambling of a net, such as the first ``2^m`` Sobol points.

    Each point of the result is uniform on the open unit cube, and the set is still a net.
    Unlike cheaper scrambles, this one makes the errors of an integral nearly normal, so a
    standard error over independent scrambles can be trusted.

    Parameters
    ----------
    cells
        Integers of shape ``(2^m, dimension)``: the points times ``2^m``. Each column is a
        permutation of ``0, ..., 2^m - 1``.
    """
    num_points, dimension = cells.shape
    num_digits = num_points.bit_length() - 1
    if num_points != 2**num_digits:
        raise ValueError(f"A net has a power of two points, but got {num_points}.")
    flip_key, offset_key = jax.random.split(key)
    # A binary tree for each coordinate, stored as a heap: a node says whether to flip the next
    # digit of the points whose leading digits lead to it.
    flips = (jax.random.bits(flip_key, (num_points, dimension), jnp.uint32) & 1).astype(jnp.int32)
    mask = jnp.zeros((1, dimension), jnp.int32)
    for level in range(num_digits):
        mask = jnp.repeat(2 * mask + flips[2**level : 2 ** (level + 1)], 2, axis=0)
    indices = cells.astype(np.int32)
    scrambled = indices ^ jnp.take_along_axis(mask, indices, axis=0, mode="promise_in_bounds")
    offsets = uniform(offset_key, cells.shape, dtype)
    points = (scrambled.astype(offsets.dtype) + offsets) / num_points
    return jnp.minimum(points, 1 - float(jnp.finfo(points.dtype).epsneg))
