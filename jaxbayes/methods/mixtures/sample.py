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
    ties: Array
    """For each column, the most rows that share a value."""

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
    return Sample(result, count, centre, spread, log_jacobian, *resolution(result))


def thinned(sample: Sample, size: int) -> Points:
    """Evenly spaced rows of the sorted sample, weighted to stand for all of it.

    Half are spaced by their squared distance from the centre, so that outliers are kept.
    """
    points = sample.points
    squares = (points.values**2).sum(axis=0)
    chances = (points.weights / sample.count + squares / squares.sum()) / 2
    rows = jnp.searchsorted(jnp.cumsum(chances), (jnp.arange(size) + 0.5) / size)
    weights = 1 / chances[rows]
    chosen = jax.tree.map(lambda x: x[..., rows], points)
    return chosen._replace(weights=weights * sample.count / weights.sum())


def resolution(points: Points) -> tuple[Array, Array]:
    """The ``gap`` and the ``ties``. A censored value cannot draw a component onto itself."""
    used = points.weights * (1 if points.censored is None else 1 - points.censored) > 0
    values = jnp.where(used, points.values, jnp.inf)
    if len(values) > 1 or points.censored is not None:
        values = lax.sort(values, is_stable=False)
    steps = jnp.diff(values)
    distinct = (steps > _FUZZ) & (steps < jnp.inf)
    steps = lax.sort(jnp.where(distinct, steps, jnp.inf), is_stable=False)
    gap = jnp.take_along_axis(steps, (distinct.sum(axis=1, keepdims=True) - 1) // 2, 1)[:, 0]
    index = jnp.arange(values.shape[1] - 1)
    run_began = lax.cummax(jnp.where(jnp.diff(values) <= _FUZZ, -1, index), axis=1)
    return gap, (1 + (index - run_began).max(axis=1)).astype(values.dtype)
