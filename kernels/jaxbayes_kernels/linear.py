"""Linear algebra for stacks of small matrices.

Up to `UNROLLED` rows, each operation is written out as arithmetic on whole stacks, which XLA fuses
with its neighbours. A call to LAPACK or to a matrix product costs far more at that size.
"""

import functools
import operator

import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import solve_triangular

__all__ = ["cholesky", "diagonal", "invert_lower", "multiply", "total"]

UNROLLED = 3
UNROLLED_TERMS = 16


def diagonal(matrices: Array) -> Array:
    """The diagonals of ``(..., d, d)``."""
    size = matrices.shape[-1]
    return matrices.reshape(*matrices.shape[:-2], size * size)[..., :: size + 1]


def total(array: Array, axis: int) -> Array:
    """The sum along a short axis."""
    if array.shape[axis] > UNROLLED_TERMS:
        return array.sum(axis)
    return functools.reduce(operator.add, jnp.unstack(array, axis=axis))


def multiply(left: Array, right: Array) -> Array:
    """``left @ right``, where the shared axis is short."""
    if left.shape[-1] > UNROLLED:
        return left @ right
    terms = (left[..., :, k, None] * right[..., None, k, :] for k in range(left.shape[-1]))
    return functools.reduce(operator.add, terms)


def cholesky(matrices: Array) -> Array:
    """Lower factors. One that is not positive definite gives NaN."""
    size = matrices.shape[-1]
    if size > UNROLLED:
        return jnp.linalg.cholesky(matrices)
    columns = []
    for k in range(size):
        column = matrices[..., :, k] / jnp.sqrt(matrices[..., k, k, None])
        columns.append(jnp.where(jnp.arange(size) >= k, column, 0))
        matrices = matrices - column[..., :, None] * column[..., None, :]
    return jnp.stack(columns, axis=-1)


def invert_lower(factors: Array) -> Array:
    """The inverses of lower triangular matrices, for whitening many points."""
    size = factors.shape[-1]
    identity = jnp.broadcast_to(jnp.eye(size, dtype=factors.dtype), factors.shape)
    if size > UNROLLED:
        return solve_triangular(factors, identity, lower=True)
    rows: list[Array] = []
    for i in range(size):
        known = sum(factors[..., i, k, None] * row for k, row in enumerate(rows))
        rows.append((identity[..., i, :] - known) / factors[..., i, i, None])
    return jnp.stack(rows, axis=-2)
