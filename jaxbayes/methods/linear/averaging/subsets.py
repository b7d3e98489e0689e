"""Least squares for every subset of a few terms, in constant work a model.

The state is the triangular factor of the undecided columns and the response, given the columns
that are in. Taking the next term in drops its rows and columns. Leaving it out drops its columns
and rotates its rows into the rest. Rotations never square the condition number, and only ever add
to a residual sum of squares, so a near-perfect fit keeps its digits.

Going back up the same tree is back-substitution, which is linear, so it carries sums over all the
models below a node as cheaply as it would one model's coefficients.

Arrays have a last axis for the models. Each term doubles it, adding a high bit to their numbers.
"""

import functools
import operator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array, lax

from jaxbayes.core.either import namespace, repeat, settled
from jaxbayes.methods.screening import DEPENDENT

_UNROLLED_ROWS = 3
_UNROLLED_TERMS = 8


class Moments(NamedTuple):
    """Weighted sums over models, with ``z`` the coefficients and then -1 for the response."""

    first: Array
    """Of ``s z``, where ``s`` is the shrinkage."""
    second: Array
    """Of ``s² z z'`` plus the covariance within the model."""
    noise: Array
    """Of what multiplies ``(X'X)⁻¹`` in that covariance."""


def independent(pivots: Any) -> Any:
    """Whether each pivot is clear of zero."""
    return abs(pivots) > max(DEPENDENT, 1e3 * float(np.finfo(pivots.dtype).eps))


def descend(factor: Array, widths: tuple[int, ...]) -> tuple[Array, Array, list[Array]]:
    """Each subset's residual sum of squares and whether it has full rank, and rows for `ascend`."""
    xp = namespace(factor)
    full_rank, dropped = xp.ones(factor.shape[-1], bool), []
    for width in widths:
        rows, taken = factor[:width], factor[width:, width:]
        dropped.append(rows)
        clear = independent(_pivots(rows)).all(axis=0)
        full_rank = xp.concatenate([full_rank, full_rank & clear])
        left = _absorb(taken, rows[:, width:])
        factor = settled(xp.concatenate([left, taken], axis=-1))
    return factor[0, 0] ** 2, full_rank, dropped


def _absorb(factor: Array, rows: Array) -> Array:
    """The triangular factor of ``factor`` with ``rows`` beneath it."""
    xp = namespace(factor)

    def rotate(extra: Array, numbered: tuple[Any, Array]) -> tuple[Array, Array]:
        i, row = numbered
        a, b = row[i], extra[i]
        square = a * a + b * b
        vanishes = square < np.finfo(square.dtype).tiny
        scale = 1 / xp.sqrt(xp.where(vanishes, 1, square))
        cos, sin = xp.where(vanishes, 1, a * scale), b * scale
        return cos * extra - sin * row, cos * row + sin * extra

    def absorb_one(number: Array | int, factor: Array) -> Array:
        extra, done = rows[number], []
        if xp is not np and len(factor) > _UNROLLED_ROWS:
            return lax.scan(rotate, extra, (xp.arange(len(factor)), factor))[1]
        for numbered in enumerate(factor):
            extra, row = rotate(extra, numbered)
            done.append(row)
        return xp.stack(done)

    return absorb_one(0, factor) if len(rows) == 1 else repeat(len(rows), absorb_one, factor)


def ascend(leaves: Moments, dropped: list[Array]) -> Moments:
    """The sums over all subsets, from those of the response alone in each."""
    sums = leaves
    for rows in reversed(dropped):
        half = rows.shape[-1]
        left = Moments(*(x[..., :half] for x in sums))
        taken = Moments(*(x[..., half:] for x in sums))
        sums = extend(jax.tree.map(operator.add, left, taken), taken, rows)
    return sums


def extend(every: Moments, taken: Moments, rows: Array) -> Moments:
    """Put earlier columns in front of ``every``, the sums over some models.

    ``taken`` holds the sums over those that have the columns, whose rows of the factor are given.
    """
    if not len(rows):
        return every
    xp, (slopes, inverse) = namespace(rows), _solve(rows)
    first = _product(slopes, taken.first[:, None])[:, 0]
    cross = settled(_product(slopes, taken.second))
    corner = _product(cross, slopes.swapaxes(0, 1))
    corner += taken.noise * _product(inverse, inverse.swapaxes(0, 1))
    first, corner, every = settled((first, corner, every))
    above, below = xp.hstack([corner, cross]), xp.hstack([cross.swapaxes(0, 1), every.second])
    return Moments(xp.vstack([first, every.first]), xp.vstack([above, below]), every.noise)


def _solve(rows: Array) -> tuple[Array, Array]:
    """``-A⁻¹ B`` and ``A⁻¹``, for rows ``[A B]`` with ``A`` square."""
    xp, width = namespace(rows), len(rows)
    # A model with a dependent column has no weight, so any finite value serves.
    pivots = _pivots(rows)
    scale = xp.where(independent(pivots), 1 / pivots, 0)[:, None]
    if width == 1:
        return settled((-rows[:, 1:] * scale, scale))
    rows = rows * scale
    known = xp.hstack([-rows[:, width:], xp.eye(width, dtype=rows.dtype)[..., None] * scale])

    def eliminate(step: Array, known: Array) -> Array:
        i = width - 1 - step
        earlier = (xp.arange(width) < i)[:, None]
        return known - xp.where(earlier, rows[:, i], 0)[:, None] * known[i]

    known = repeat(width - 1, eliminate, known)
    return known[:, :-width], known[:, -width:]


def _pivots(rows: Array) -> Array:
    return namespace(rows).stack([rows[i, i] for i in range(len(rows))])


def _product(left: Array, right: Array) -> Array:
    """A matrix product for each model."""
    if namespace(left) is np:
        return np.einsum("ikm,kjm->ijm", left, right)
    if len(right) > _UNROLLED_TERMS:
        return (left[:, :, None] * right[None]).sum(axis=1)
    return functools.reduce(operator.add, (left[:, k, None] * row for k, row in enumerate(right)))
