"""One data set, in a form that does not depend on its units, offset or row order."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Family, Mixture, Points

# Standardised values that differ by less than this are one value, rounded in two ways.
_FUZZ = 1e-12


class Sample(NamedTuple):
    """Standardised rows in sorted order. Any padding comes last, with a weight of zero.

    A value is ``(y - centre) / spread``, where ``y`` is first logged for the Weibull family.
    """

    points: Points
    count: Array
    """The number of real rows, as a float."""
    centre: Array
    spread: Array
    log_jacobian: Array
    """Add this to a log-likelihood of ``points`` to get that of the data."""
    gap: Array
    """For each column, the median distance between neighbouring distinct values."""
    rarity: Array
    """``(d, n)``: one over the number of rows that share each value, or 0 if it is censored."""

    @property
    def ties(self) -> Array:
        """For each column, the most rows that share a value."""
        return jnp.round(1 / jnp.where(self.rarity > 0, self.rarity, 1).min(axis=1))

    @property
    def covariance(self) -> Array:
        """That of the standardised rows."""
        return self.points.values @ self.points.values.T / self.count

    def in_units(self, mixture: Mixture) -> Mixture:
        """A mixture of ``points``, with any leading axes, as a mixture of the data."""
        location = self.centre + self.spread * mixture.location
        return Mixture(mixture.weights, location, self.spread[:, None] * mixture.scale)

    def standardised(self, mixture: Mixture) -> Mixture:
        """The inverse of `in_units`."""
        location = (mixture.location - self.centre) / self.spread
        return Mixture(mixture.weights, location, mixture.scale / self.spread[:, None])


def prepare(
    y: Array, family: Family, censored: Array | None = None, count: Array | int | None = None
) -> Sample:
    """``y`` is ``(n,)`` or ``(n, d)``. Only its first ``count`` rows are read."""
    points = family.points(y, censored)
    size = points.values.shape[1]
    count = jnp.asarray(size if count is None else count, points.values.dtype)
    real = jnp.arange(size) < count
    flags = [] if points.censored is None else [points.censored]
    keys = [*jnp.where(real, points.values, jnp.inf), *flags]
    ordered = lax.sort(keys, num_keys=len(keys), is_stable=False)
    values = jnp.stack(ordered[: len(points.values)])
    flag = ordered[-1] * real if flags else None
    # Subtracting one of the values is exact where the offset is large, and so goes first.
    origin = values[:, (count // 2).astype(int)]
    shifted = jnp.where(real, values - origin[:, None], 0)
    largest = jnp.abs(shifted).max(axis=1)
    shifted /= jnp.where(largest > 0, largest, 1)[:, None]
    mean = shifted.sum(axis=1) / count
    centred = jnp.where(real, shifted - mean[:, None], 0)
    spread = largest * jnp.sqrt((centred**2).sum(axis=1) / count)
    if family.covariance == "spherical":
        spread = jnp.full_like(spread, jnp.linalg.norm(spread) / len(spread) ** 0.5)
    standard = centred * (largest / spread)[:, None]
    observed = real if flag is None else real * (1 - flag)
    log_jacobian = family.log_jacobian(jnp.where(real, values, 0), observed)
    log_jacobian -= observed.sum() * jnp.log(spread).sum()
    result = Points(standard, real.astype(values.dtype), flag)
    centre = origin + largest * mean
    return Sample(result, count, centre, spread, log_jacobian, *_resolution(result))


def thinned(sample: Sample, size: int) -> Points:
    """Evenly spaced rows of the sorted sample, weighted to stand for all of it.

    Half are spaced by their squared distance from the centre, so that outliers are kept.
    """
    points = sample.points._replace(rarity=sample.rarity)
    squares = (points.values**2).sum(axis=0)
    chances = (points.weights / sample.count + squares / squares.sum()) / 2
    rows = jnp.searchsorted(jnp.cumsum(chances), (jnp.arange(size) + 0.5) / size)
    weights = 1 / chances[rows]
    chosen = jax.tree.map(lambda x: x[..., rows], points)
    weights *= sample.count / weights.sum()
    # A row that stands for many is still one value, and one that is taken often is one in all.
    return chosen._replace(weights=weights, rarity=jnp.minimum(sample.rarity[:, rows], 1 / weights))


def _resolution(points: Points) -> tuple[Array, Array]:
    """The ``gap`` and the ``rarity``."""
    used = points.weights * (1 if points.censored is None else 1 - points.censored) > 0
    values, order = jnp.where(used, points.values, jnp.inf), None
    if len(values) > 1 or points.censored is not None:
        order = jnp.argsort(values)
        values = jnp.take_along_axis(values, order, 1)
    steps, index = jnp.diff(values), jnp.arange(len(used))
    distinct = (steps > _FUZZ) & (steps < jnp.inf)
    gaps = lax.sort(jnp.where(distinct, steps, jnp.inf), is_stable=False)
    gap = jnp.take_along_axis(gaps, (distinct.sum(axis=1, keepdims=True) - 1) // 2, 1)[:, 0]
    breaks = jnp.pad(~(steps <= _FUZZ), ((0, 0), (1, 1)), constant_values=True)
    first = lax.cummax(jnp.where(breaks[:, :-1], index, 0), axis=1)
    last = lax.cummin(jnp.where(breaks[:, 1:], index, len(used)), axis=1, reverse=True)
    rarity = 1 / (last - first + 1.0)
    if order is not None:
        rarity = jnp.put_along_axis(rarity, order, rarity, axis=1, inplace=False)
    return gap, rarity * used
