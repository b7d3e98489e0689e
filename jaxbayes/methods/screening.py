"""Standardising columns, and finding the constant, copied and collinear ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError

MIN_PIVOT = 1e-7
"""A column is collinear if others leave less than this share of its variance unexplained."""
DEPENDENT = 1e-7
"""A unit column that is this near the span of the earlier ones depends on them."""

_ROUNDING = 16 * np.finfo(float).eps
# Copies are no further apart than their rounding, held within these distances.
_COPY_DISTANCE = (1e-11, 1e-4)
# A column is far from zero at this many sds, and truly dependent within this distance.
_FAR = 30
_EXACT = 1e-10


class Standardised(NamedTuple):
    """Columns as ``centre + scale * values``, the values centred and of unit length.

    ``rounding`` bounds the length of each column's error on that scale. A ``constant`` column
    has values of zero and a scale of one.
    """

    values: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    rounding: np.ndarray
    constant: np.ndarray


def standardise(x: np.ndarray) -> Standardised:
    """Centre and scale a matrix of finite numbers, in any units and at any offset."""
    low, high = x.min(axis=0), x.max(axis=0)
    size = np.maximum(-low, high)
    constant = high / 2 - low / 2 <= _ROUNDING / 2 * size
    # Dividing by a power of two is exact, and keeps the squares in range.
    unit = np.ldexp(0.5, np.frexp(size)[1])
    values = x / unit
    centre = np.zeros_like(unit)
    # The second pass removes the rounding of the first mean, which matters at a large offset.
    for _ in range(2):
        mean = values.mean(axis=0)
        values -= mean
        centre += mean
    length = np.where(constant, np.inf, np.sqrt(np.einsum("ij,ij->j", values, values)))
    values /= length
    rounding = _ROUNDING * np.sqrt(len(x)) / length
    return Standardised(
        values, centre * unit, np.where(constant, 1.0, length * unit), rounding, constant
    )


def find_copies(columns: Standardised) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the first that equals it up to rounding and sign, and that sign.

    Copies have equal projections on any direction, so only neighbours in the order of one
    projection are compared.
    """
    x = columns.values
    reach = np.clip(columns.rounding, *_COPY_DISTANCE)
    probes = np.random.default_rng(0).uniform(-1, 1, (2, len(x))) / np.sqrt(len(x))
    marks = np.abs(probes @ x)
    order = np.argsort(marks[0])
    order = order[~columns.constant[order]]
    ends = np.searchsorted(marks[0, order], marks[0, order] + reach[order] + reach.max(initial=0))
    first, sign = np.arange(x.shape[1]), np.ones(x.shape[1])
    taken = np.zeros(x.shape[1], bool)
    for i in np.flatnonzero(ends > np.arange(len(order)) + 1):
        if taken[j := order[i]]:
            continue
        near = order[i : ends[i]]
        near = near[~taken[near] & (abs(marks[1, near] - marks[1, j]) <= reach[near] + reach[j])]
        signs = np.sign(x[:, j] @ x[:, near])
        same = np.linalg.norm(x[:, near] * signs - x[:, [j]], axis=0) <= reach[near] + reach[j]
        near, signs = near[same], signs[same]
        first[near], sign[near], taken[near] = near.min(), signs * signs[near.argmin()], True
    return first, sign


def near_copies(x: np.ndarray) -> list[np.ndarray]:
    """The sets of unit columns that lie within about 10⁻⁴ of each other, without cross-products."""
    blurred = np.full(x.shape[1], np.inf)
    first = find_copies(Standardised(x, blurred, blurred, blurred, np.zeros(len(blurred), bool)))[0]
    return [np.flatnonzero(first == j) for j in np.flatnonzero(np.bincount(first) > 1)]


def are_dependent(x: np.ndarray) -> np.ndarray:
    """For each unit column, whether the independent ones before it determine it.

    Cross-products can't tell that from a power of a column that lies far from zero, such as a year.
    """
    dependent = pivots(x.T @ x) < MIN_PIVOT
    return distances(x) <= DEPENDENT if dependent.any() else dependent


def distances(x: np.ndarray) -> np.ndarray:
    """How far each unit column lies from the span of the independent ones before it."""
    rest, found = np.asarray(np.linalg.qr(x, mode="r")), np.zeros(x.shape[1])
    for j in range(len(found)):
        found[j] = np.linalg.norm(rest[:, j])
        if found[j] > DEPENDENT:
            unit = rest[:, j] / found[j]
            rest[:, j:] -= np.outer(unit, unit @ rest[:, j:])
    return found


def check_offsets(
    columns: Standardised,
    terms: Sequence[str],
    members: Sequence[Sequence[int]],
    parents: Sequence[Sequence[int]],
) -> None:
    """Refuse a power or product that would pass for a combination of its parents by rounding."""
    sd = columns.scale / np.sqrt(len(columns.values))
    is_far = (abs(columns.centre) > _FAR * sd) & ~columns.constant
    for name, own, lower in zip(terms, members, parents, strict=True):
        block = [*(j for parent in lower for j in members[parent]), *own]
        if len(block) == 1 or not is_far[block].any():
            continue
        apart, blur = distances(columns.values[:, block])[-len(own) :], columns.rounding[list(own)]
        if ((apart <= np.maximum(blur, DEPENDENT)) & (np.maximum(apart, blur) > _EXACT)).any():
            raise InputError(
                f"{name!r} can't be told from its lower terms, because a column in it lies far "
                "from zero. Wrap that column in center(), or use poly()."
            )


def pivots(gram: np.ndarray) -> np.ndarray:
    """Each column's share of variance that the independent columns before it leave unexplained."""
    try:
        found = np.diag(np.linalg.cholesky(gram)) ** 2
        if (found[:-1] >= MIN_PIVOT).all():
            return found
    except np.linalg.LinAlgError:
        pass
    factor, found = np.zeros_like(gram), np.zeros(len(gram))
    for j in range(len(gram)):
        rest = gram[j:, j] - factor[j:, :j] @ factor[j, :j]
        found[j] = rest[0]
        if rest[0] >= MIN_PIVOT:
            factor[j:, j] = rest / np.sqrt(rest[0])
    return found


def collinear_sets(gram: np.ndarray, dependent: np.ndarray) -> list[np.ndarray]:
    """Each dependent column, with those that it is a combination of."""
    basis, others = np.flatnonzero(~dependent), np.flatnonzero(dependent)
    if not len(others):
        return []
    weights = abs(np.linalg.solve(gram[np.ix_(basis, basis)], gram[np.ix_(basis, others)]))
    return [
        np.sort([*basis[weight > 1e-3 * weight.max()], j])
        for j, weight in zip(others, weights.T, strict=True)
    ]
