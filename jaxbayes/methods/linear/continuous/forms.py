"""The normal linear model given its scales, through a p x p or an n x n factorisation.

``x`` and ``y`` are centred and of unit length. ``local`` holds the variances ``lambda^2`` and
``overall`` is ``tau^2``. Each matrix carries the response as a border, so that one Cholesky
factorisation also gives the first triangular solve and the residual sum of squares.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.linalg import solve_triangular

from jaxbayes_kernels import random, special

RESIDUAL_FLOOR = 1e-10
"""Added to the residual sum of squares, without which a perfect fit has no posterior."""
# In units of rounding: what keeps dependent columns from failing a factorisation.
_JITTER = 8


class Factor(NamedTuple):
    """A bordered Cholesky factor, the residual sum of squares, and half the log determinant."""

    lower: Array
    residual: Array
    log_root: Array


class Tall(NamedTuple):
    """The Gram matrix of ``[x, y]``, whose size does not depend on the number of rows."""

    gram: Array

    @property
    def num_columns(self) -> int:
        """How many coefficients there are."""
        return len(self.gram) - 1

    def kernel(self, local: Array) -> Array:
        """The part of the factorised matrix that ``overall`` does not change."""
        scales = jnp.append(jnp.sqrt(local), 1)
        jitter = _JITTER * jnp.finfo(local.dtype).eps * len(local)
        return (self.gram + jitter * jnp.eye(len(scales))) * jnp.outer(scales, scales)

    def factor(self, kernel: Array, overall: Array) -> Factor:
        """Factorise ``I + D^(1/2) x'x D^(1/2)``, where ``D`` is ``overall * local``."""
        is_border = jnp.arange(len(kernel)) == self.num_columns
        scales = jnp.where(is_border, 1, jnp.sqrt(overall))
        ridge = jnp.diag(jnp.where(is_border, RESIDUAL_FLOOR, 1))
        lower, log_root = _factorise(kernel * jnp.outer(scales, scales) + ridge)
        return Factor(lower, lower[-1, -1] ** 2, log_root)

    def draw(self, key: Array, factor: Factor, variances: Array) -> tuple[Array, Array]:
        """The coefficients' conditional mean, and a deviation from it in units of sigma."""
        sides = jnp.stack([factor.lower[-1, :-1], random.normal(key, variances.shape)])
        mean, deviation = _solve_back(factor, sides) * jnp.sqrt(variances)
        return mean, deviation


class Wide(NamedTuple):
    """The data themselves, for more columns than rows (Bhattacharya, Chakraborty and Mallick)."""

    x: Array
    y: Array

    @property
    def num_columns(self) -> int:
        """How many coefficients there are."""
        return self.x.shape[1]

    def kernel(self, local: Array) -> Array:
        """The part of the factorised matrix that ``overall`` does not change."""
        jitter = _JITTER * jnp.finfo(local.dtype).eps * local.sum()
        return (self.x * local) @ self.x.T + jitter * jnp.eye(len(self.y))

    def factor(self, kernel: Array, overall: Array) -> Factor:
        """Factorise ``I + x D x'``, where ``D`` is ``overall * local``."""
        inner = overall * kernel + jnp.eye(len(kernel))
        # Any corner above y'y keeps the whole positive definite.
        border = jnp.append(self.y, 2)
        lower, log_root = _factorise(jnp.vstack([jnp.column_stack([inner, self.y]), border]))
        return Factor(lower, jnp.sum(lower[-1, :-1] ** 2) + RESIDUAL_FLOOR, log_root)

    def draw(self, key: Array, factor: Factor, variances: Array) -> tuple[Array, Array]:
        """The coefficients' conditional mean, and a deviation from it in units of sigma."""
        normals = random.normal(key, (sum(self.x.shape),))
        from_prior = jnp.sqrt(variances) * normals[: self.num_columns]
        imagined = self.x @ from_prior + normals[self.num_columns :]
        whitened = solve_triangular(factor.lower, jnp.append(imagined, 0), lower=True)
        sides = jnp.stack([factor.lower[-1, :-1], whitened[:-1]])
        mean, explained = (_solve_back(factor, sides) @ self.x) * variances
        return mean, from_prior - explained


Form = Tall | Wide


def smaller_form(x: Any, y: Any) -> Form:
    """The form with the smaller matrix. NumPy data are reduced by NumPy."""
    if x.shape[1] > len(x):
        return Wide(x, y)
    both = x.__array_namespace__().concat([x, y[:, None]], axis=1)
    return Tall(both.T @ both)


def _factorise(matrix: Array) -> tuple[Array, Array]:
    lower = lax.linalg.cholesky(matrix, symmetrize_input=False)
    return lower, special.log_positive(jnp.diagonal(lower)[:-1]).sum()


def _solve_back(factor: Factor, sides: Array) -> Array:
    """Solve with the transpose for each row of ``sides``. A zero keeps the border out of it."""
    padded = jnp.pad(sides, ((0, 0), (0, 1)))
    return solve_triangular(factor.lower, padded.T, lower=True, trans="T").T[:, :-1]
