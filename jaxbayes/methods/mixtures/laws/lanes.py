"""Many mixtures at once. The particle, or chain, is the last axis, so each loop is over that.

The ``d`` columns form ``b`` independent blocks of ``e``: one block where covariances are dense, and
otherwise ``d`` blocks of one. Vectors are ``(e, b, K, P)`` and matrices ``(e, e, b, K, P)``. A
matrix that the blocks or the slots share has a length of one on that axis.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Family, Mixture
from jaxbayes_kernels import linear

_UNROLLED = 2


class Components(NamedTuple):
    """``P`` mixtures of ``K`` slots."""

    log_weights: Array
    """``(K, P)``"""
    location: Array
    root: Array
    """The inverse of the lower Cholesky factor of each covariance. For Weibull, the shape."""
    trial: Array | None = None
    """For Weibull, the shape that the next update will consider."""


def vectors(family: Family, values: Array) -> Array:
    """Split the first axis, of ``d`` columns, into ``(e, b)``."""
    return values[:, None] if family.is_dense else values[None]


def blocks(family: Family, values: Array) -> Array:
    """The diagonal blocks of ``(P, K, d, d)``."""
    if family.is_dense:
        return values.transpose(2, 3, 1, 0)[:, :, None]
    return linear.diagonal(values).T[None, None]


def matrices(family: Family, values: Array) -> Array:
    """The same, for covariances or their factors, with those that are shared given once."""
    every = blocks(family, values)
    if family.covariance == "spherical":
        return every.mean(axis=2, keepdims=True)
    return every[:, :, :, :1] if family.covariance == "tied" else every


def pool(family: Family, values: Array) -> Array:
    """Add up ``(..., b, K, P)`` over the blocks or slots that share a covariance."""
    axis = {"tied": -2, "spherical": -3}.get(family.covariance)
    return values if axis is None else jnp.expand_dims(linear.total(values, axis), axis)


def from_mixture(family: Family, mixture: Mixture, num_lanes: int) -> Components:
    """Copies of one mixture."""
    root = invert(matrices(family, mixture.scale[None]))
    location = vectors(family, mixture.location.T[..., None])
    trial = root if family.name == "weibull" else None
    one = Components(jnp.log(mixture.weights)[:, None], location, root, trial)
    return jax.tree.map(lambda x: jnp.repeat(x, num_lanes, axis=-1), one)


def to_mixture(components: Components) -> Mixture:
    """Mixtures with a leading axis of ``P``."""
    size, num_blocks, *slots_and_lanes = components.location.shape
    scale = jnp.broadcast_to(invert(components.root), (size, *components.location.shape))
    scale = scale.transpose(4, 3, 2, 0, 1)
    scale = scale[:, :, 0] if num_blocks == 1 else scale[..., 0] * jnp.eye(num_blocks)
    location = components.location.reshape(size * num_blocks, *slots_and_lanes).T
    return Mixture(jnp.exp(components.log_weights).T, location, scale)


def apply(matrix: Array, vector: Array) -> Array:
    """The product of each matrix and vector."""
    return sum_of(len(vector), lambda j: matrix[:, j] * vector[j])


def sum_of(size: int, term_fn: Callable[[Any], Array]) -> Array:
    """The sum of ``term_fn(j)``. A long one is a loop, whose result XLA cannot recompute."""
    if size <= _UNROLLED:
        return functools.reduce(operator.add, map(term_fn, range(size)))
    zeros = jnp.zeros_like(jax.eval_shape(term_fn, 0))
    return lax.fori_loop(0, size, lambda j, total: total + term_fn(j), zeros)


def outer(left: Array, right: Array) -> Array:
    """The outer product of each pair of vectors."""
    return left[:, None] * right[None]


def identity(like: Array) -> Array:
    """One identity matrix, which broadcasts against matrices ``like`` these."""
    return jnp.eye(len(like), dtype=like.dtype).reshape(like.shape[:2] + (1,) * (like.ndim - 2))


def log_determinant(lower: Array) -> Array:
    """Of triangular matrices."""
    size = len(lower)
    return jnp.log(lower.reshape(size * size, *lower.shape[2:])[:: size + 1]).sum(axis=0)


def whiten(scatter: Array) -> Array:
    """The inverse of each lower Cholesky factor."""
    if len(scatter) == 1:
        return lax.rsqrt(scatter)
    rows = jnp.arange(len(scatter)).reshape(-1, 1, 1, 1)

    def eliminate(j: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        rest, inverse = state
        scale = lax.rsqrt(rest[j, j])
        column, row = jnp.where(rows > j, rest[j] * scale, 0), inverse[j] * scale
        inverse = jnp.where(rows[:, None] == j, row[None], inverse - outer(column, row))
        return rest - outer(column, column), inverse

    start = jnp.broadcast_to(identity(scatter), scatter.shape)
    return lax.fori_loop(0, len(scatter), eliminate, (scatter, start))[1]


def solve(lower: Array, vector: Array) -> Array:
    """Forward substitution."""
    if len(lower) == 1:
        return vector / lower[0]
    rows = jnp.arange(len(vector)).reshape((-1,) + (1,) * (vector.ndim - 1))

    def substitute(j: Array, rest: Array) -> Array:
        known = rest[j] / lower[j, j]
        return jnp.where(rows == j, known, rest - lower[:, j] * known)

    return lax.fori_loop(0, len(vector), substitute, vector)


def invert(lower: Array) -> Array:
    """The inverses of triangular matrices."""
    return solve(lower[:, :, None], jnp.broadcast_to(identity(lower), lower.shape))
