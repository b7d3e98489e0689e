"""One data set, in a form that does not depend on its units, offset or row order."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Family, Mixture, Points

# Standardised values that differ by less than this are one value, rounded in two ways.
_FUZZ = 1e-13
# Arithmetic on rounded data, such as taking differences, leaves larger errors. In a column with
# many ties, steps below this are such errors if several others are all this many times as long.
_NOISE, _NOISE_RATIO, _GRID_STEPS = 1e-4, 300, 4


class Sample(NamedTuple):
    """Standardised rows in sorted order. Any padding comes last, with a weight of zero.

    A value is ``(y - centre) / spread``, where ``y`` is first logged for the Weibull family.
    """

    points: Points
    num_rows: Array
    """The number of real rows, as a float."""
    centre: Array
    spread: Array
    log_jacobian: Array
    """Add this to a log-likelihood of ``points`` to get that of the data."""
    gap: Array
    """For each column, the median distance between neighbouring distinct values."""
    copies: Array
    """``(d, n)``: the number of rows that share each value, or 0 if it is censored."""

    @property
    def ties(self) -> Array:
        """For each column, the most rows that share a value."""
        return self.copies.max(axis=1)

    @property
    def num_distinct(self) -> Array:
        """For each column."""
        return jnp.where(self.copies > 0, 1 / self.copies, 0).sum(axis=1)

    @property
    def covariance(self) -> Array:
        """That of the standardised rows."""
        return self.points.values @ self.points.values.T / self.num_rows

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
    standard, gap, copies = _resolved(standard, observed > 0, is_sorted=len(keys) == 1)
    result = Points(standard, real.astype(values.dtype), flag)
    return Sample(result, count, origin + largest * mean, spread, log_jacobian, gap, copies)


def thinned(sample: Sample, size: int) -> Points:
    """Evenly spaced rows of the sorted sample, weighted to stand for all of it.

    Half are spaced by their squared distance from the centre, so that outliers are kept.
    """
    points = sample.points._replace(copies=sample.copies)
    squares = (points.values**2).sum(axis=0)
    chances = (points.weights / sample.num_rows + squares / squares.sum()) / 2
    rows = jnp.searchsorted(jnp.cumsum(chances), (jnp.arange(size) + 0.5) / size)
    weights = 1 / chances[rows]
    chosen = jax.tree.map(lambda x: x[..., rows], points)
    weights *= sample.num_rows / weights.sum()
    copies = jnp.maximum(sample.copies[:, rows], weights) * (sample.copies[:, rows] > 0)
    return chosen._replace(weights=weights, copies=copies)


def runs(is_tie: Array) -> tuple[Array, Array]:
    """Where each sorted value's run of ties begins and ends, given which neighbours are tied."""
    breaks = jnp.pad(~is_tie, ((0, 0), (1, 1)), constant_values=True)
    index = jnp.arange(is_tie.shape[1] + 1)
    first = lax.cummax(jnp.where(breaks[:, :-1], index, 0), axis=1)
    return first, lax.cummin(jnp.where(breaks[:, 1:], index, len(index)), axis=1, reverse=True)


def _resolved(values: Array, used: Array, is_sorted: bool) -> tuple[Array, Array, Array]:
    """The values with near ties made exact, the ``gap`` and the ``copies``."""
    ordered = jnp.where(used, values, jnp.inf)
    if not is_sorted:
        order = jnp.argsort(ordered)
        ordered = jnp.take_along_axis(ordered, order, 1)
    steps = jnp.diff(ordered)
    is_long = (steps >= _NOISE) & (steps < jnp.inf)
    noise = jnp.where(steps < _NOISE, steps, 0).max(axis=1, keepdims=True)
    is_grid = (is_long.sum(axis=1) >= _GRID_STEPS) & (4 * (steps == 0).sum(axis=1) > used.sum())
    is_grid &= (~is_long | (steps > _NOISE_RATIO * noise)).all(axis=1)
    is_tie = steps <= jnp.maximum(_FUZZ, noise * is_grid[:, None])
    distinct = ~is_tie & (steps < jnp.inf)
    gaps = lax.sort(jnp.where(distinct, steps, jnp.inf), is_stable=False)
    gap = jnp.take_along_axis(gaps, (distinct.sum(axis=1, keepdims=True) - 1) // 2, 1)[:, 0]
    first, last = runs(is_tie)
    found = [jnp.take_along_axis(ordered, first, 1), last - first + 1.0]
    if not is_sorted:
        found = [jnp.put_along_axis(x, order, x, axis=1, inplace=False) for x in found]
    return jnp.where(used, found[0], values), gap, found[1] * used
