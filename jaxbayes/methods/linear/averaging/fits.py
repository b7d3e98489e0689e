"""Least squares for a list of models, by QR. The arrays may be NumPy's or JAX's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxbayes.core.either import namespace
from jaxbayes.methods.linear.averaging.priors import Shrinkage
from jaxbayes.methods.linear.averaging.subsets import independent
from jaxbayes.methods.linear.averaging.sums import Sums
from jaxbayes.methods.linear.averaging.terms import Terms
from jaxbayes_kernels.batching import map_in_chunks


def triangle(x: Any, y: Any) -> Any:
    """A square, triangular matrix with the same cross-products as ``[x y]``."""
    xp = namespace(x)
    factor = xp.linalg.qr(xp.column_stack([x, y]), mode="r")
    return xp.pad(factor, ((0, factor.shape[1] - len(factor)), (0, 0)))


def factorise(matrix: Any, used: Any) -> Any:
    """The triangular factor, with each unused leading column made a unit vector of its own."""
    xp = namespace(matrix)
    count, columns = used.shape[-1], matrix.shape[-1]
    kept = xp.concat([used, xp.ones((*used.shape[:-1], columns - count), dtype=bool)], axis=-1)
    units = xp.eye(columns, dtype=matrix.dtype) * ~kept[..., None, :]
    return xp.linalg.qr(xp.concat([units, matrix * kept[..., None, :]], axis=-2), mode="r")


def map_factorisations(fn: Callable[[Any], Any], lanes: Any) -> Any:
    """On a CPU one at a time, since a batch would wait for threads that other workers are using."""
    return map_in_chunks(fn, lanes, 1 if jax.default_backend() == "cpu" else len(lanes))


class Fits(NamedTuple):
    """Each model's fit. Its columns fill the first places of a fixed number."""

    columns: Any
    used: Any
    coefficients: Any
    root: Any
    """``root @ root.T`` is ``(X'X)⁻¹``."""
    residual: Any
    full_rank: Any

    def spread(self, values: Any, num_columns: int) -> Any:
        """Values for each place, as values for each column."""
        xp = namespace(values)
        return (values[..., None] * (self.columns[..., None] == xp.arange(num_columns))).sum(
            axis=-2
        )


def fit(x: Any, y: Any, chosen: Any, places: int) -> Fits:
    """Fit each row of ``chosen``, a flag for each column, with at most ``places`` set."""
    xp = namespace(x)
    columns = xp.argsort(~chosen, axis=-1, stable=True)[:, :places]
    used = xp.take_along_axis(chosen, columns, axis=-1)
    response = xp.broadcast_to(y, (len(chosen), 1, len(y)))
    factor = factorise(xp.concat([x.T[columns], response], axis=1).mT, used)
    full_rank = independent(xp.linalg.diagonal(factor)[:, :-1]).all(axis=-1)
    square = xp.where(full_rank[:, None, None], factor[:, :-1, :-1], xp.eye(places))
    root = xp.linalg.inv(square) * used[..., None]
    coefficients = (root @ factor[:, :-1, -1:])[..., 0]
    return Fits(columns, used, coefficients, root, factor[:, -1, -1] ** 2, full_rank)


def add_up(fits: Fits, shrinkage: Shrinkage, masks: Any, weight: Any, terms: Terms) -> Sums:
    """The sums over models with these weights."""
    mean, square, noise = (x[:, None] for x in shrinkage)
    first = mean * fits.coefficients
    second = square * fits.coefficients**2 + noise * (fits.root**2).sum(axis=-1)
    count = masks.sum(axis=-1) - len(terms.forced)
    counts = count[:, None] == np.arange(terms.num_optional + 1)
    first, second = (weight @ fits.spread(x, sum(terms.widths)) for x in (first, second))
    return Sums(weight.sum(), weight @ masks, first, second, weight @ counts)
