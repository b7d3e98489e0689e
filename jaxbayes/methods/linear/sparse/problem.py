"""What the solvers take and return, and how a training set is reduced for them."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

# The relative ridge that lets a singular matrix of cross-products be factorised.
_JITTER = 1e-12
# A column whose variance is below this share of its mean square is constant.
_CONSTANT = 1e-11
_ORIGIN_ROWS = 1024


class Problem(NamedTuple):
    """At most p + 1 rows with the cross-products of a training set of ``num_rows``.

    ``columns`` is (p, rows). ``centre`` and ``scale`` lead back to the data, with the response
    last in ``centre``.
    """

    columns: Array
    y: Array
    num_rows: Array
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


class Units(NamedTuple):
    """An origin near the data, which keeps cross-products accurate, and the response's scale."""

    x_centre: Array
    y_centre: Array
    y_scale: Array

    @classmethod
    def of(cls, x: Array, y: Array, standardise: bool) -> Units:
        """Without ``standardise``, the data's own."""
        if not standardise:
            return cls(jnp.zeros(x.shape[1]), jnp.zeros(()), jnp.ones(()))
        some, y = x[:: 1 + len(x) // _ORIGIN_ROWS].astype(float), y.astype(float)
        # Measuring from the first row leaves a constant column exactly zero.
        x_centre, sd = some[0] + (some - some[0]).mean(0), y.std()
        return cls(x_centre, y.mean(), jnp.where(sd > 0, sd, 1))

    def rows(self, x: Array, y: Array, numbers: Array) -> tuple[Array, Array]:
        """Rows of x and then y in these units, and which of them exist. The rest are zero."""
        x, y, present = x[numbers], y[numbers], numbers < len(y)
        table = jnp.column_stack([x - self.x_centre, (y - self.y_centre) / self.y_scale])
        return jnp.where(present[:, None], table, 0), present


def deal(order: Array, folds: int) -> Array:
    """The row numbers of each fold, padded with n."""
    n, folds = len(order), min(folds, len(order))
    return jnp.pad(order, (0, -n % folds), constant_values=n).reshape(-1, folds).T


def trainer(
    x: Array, y: Array, units: Units, folds: Array, standardise: bool
) -> Callable[[Array], Problem]:
    """A function from a weight of 0 or 1 on each fold to the problem of those rows."""
    n, p = x.shape
    if n <= p + 1:
        table, _ = units.rows(x, y, jnp.arange(n))
        fold_of = jnp.zeros(n, int).at[folds].set(jnp.arange(len(folds))[:, None], mode="drop")
        return lambda weights: _from_rows(table, weights[fold_of], standardise)

    def moments_of(numbers: Array) -> tuple[Array, Array, Array]:
        rows, present = units.rows(x, y, numbers)
        return rows.T @ rows, present @ rows, present.sum()

    moments = lax.map(moments_of, folds)

    def problem_fn(weights: Array) -> Problem:
        products, sums, count = (jnp.tensordot(weights, part, 1) for part in moments)
        return _from_products(products, sums, count, standardise)

    return problem_fn


def _from_rows(table: Array, used: Array, standardise: bool) -> Problem:
    """The problem of the ``used`` rows of ``table``, whose columns are x and then y."""
    count = used.sum()
    mean = used @ table / count
    centre, scale = _frame(mean, used @ table**2 / count, standardise)
    rows = (used[:, None] * (table - centre) / scale).T
    return Problem(rows[:-1], rows[-1], count, centre, scale[:-1])


def _from_products(products: Array, sums: Array, count: Array, standardise: bool) -> Problem:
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
    sd = jnp.where(variance > _CONSTANT * square, jnp.sqrt(variance), jnp.inf)
    return mean, jnp.where(is_x, sd, 1)
