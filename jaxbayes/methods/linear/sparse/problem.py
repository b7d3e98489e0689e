"""What the solvers take and return, and how a training set is reduced for them."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

# The relative ridge that lets a singular matrix of cross-products be factorised.
_JITTER = 1e-12
# A column whose variance is below this share of its mean square is constant.
_CONSTANT = 1e-11


class Problem(NamedTuple):
    """At most p + 1 rows with the cross-products of a training set of ``count`` rows.

    ``columns`` is (p, rows). ``centre`` and ``scale`` lead back to the data, with the response
    last in ``centre``.
    """

    columns: Array
    y: Array
    count: Array
    centre: Array
    scale: Array


class Effort(NamedTuple):
    """A solver's limits. ``capacity``, the most columns that it may select, sets its shapes."""

    capacity: int
    max_steps: Array | int
    tolerance: float


class Solution(NamedTuple):
    """``ratios`` are the prior variances over the noise variance: zero for a dropped column."""

    coefficients: Array
    ratios: Array
    status: Array


def from_rows(table: Array, used: Array, standardise: bool) -> Problem:
    """The problem of the ``used`` rows of ``table``, whose columns are x and then y."""
    count = used.sum()
    mean = used @ table / count
    centre, scale = _frame(mean, used @ table**2 / count, standardise)
    rows = (used[:, None] * (table - centre) / scale).T
    return Problem(rows[:-1], rows[-1], count, centre, scale[:-1])


def from_products(products: Array, sums: Array, count: Array, standardise: bool) -> Problem:
    """The same from the rows' cross-products and sums, at a cost that is free of their number."""
    mean = sums / count
    centre, scale = _frame(mean, jnp.diag(products) / count, standardise)
    gap = mean - centre
    products = (products + count * (jnp.outer(gap, gap) - jnp.outer(mean, mean))) / (
        jnp.outer(scale, scale)
    )
    squares = jnp.diag(products)
    rows = jnp.linalg.cholesky(
        products + jnp.diag(jnp.where(squares > 0, _JITTER * squares, 1e-30))
    )
    return Problem(rows[:-1], rows[-1], count, centre, scale[:-1])


def _frame(mean: Array, square: Array, standardise: bool) -> tuple[Array, Array]:
    """Centres and scales. The response is only centred, and a constant column is zeroed."""
    is_x = jnp.arange(len(mean)) < len(mean) - 1
    if not standardise:
        return jnp.where(is_x, 0, mean), jnp.ones_like(mean)
    variance = square - mean**2
    sd = jnp.where(variance > _CONSTANT * jnp.maximum(square, 1), jnp.sqrt(variance), jnp.inf)
    return mean, jnp.where(is_x, sd, 1)
