"""One pass over the data: the log-likelihood, and the moments that the next mixture should have."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures import conjugate
from jaxbayes.methods.mixtures.conjugate import Moments
from jaxbayes.methods.mixtures.families import MAX_WEIBULL_Z, Family, Mixture, Points, normalise

# The elements of a pass's largest array, on a CPU and elsewhere. Longer data go in chunks.
_CHUNK_ELEMENTS = (2**15, 2**26)
_LEAST_CHUNK = 512


def expect(
    family: Family, points: Points, mixture: Mixture, num_used: Array | None = None
) -> tuple[Array, Moments, Array]:
    """The log-likelihood, the moments, and how many distinct values ``(K, d)`` each slot holds.

    That number is the slot's rows over their mean number of copies, so a heap counts as about one.

    Given ``num_used``, most unused slots are skipped. It must not vary under ``vmap``.
    """
    slots = len(mixture.weights)

    def on_first(size: int) -> tuple[Array, Any]:
        part = jax.tree.map(lambda x: x[:size], mixture)
        log_likelihood, sums = total(partial(_sums, family, part), points, size)
        rest = jax.tree.map(lambda x: jnp.zeros((slots - size, *x.shape[1:]), x.dtype), sums)
        return log_likelihood, jax.tree.map(partial(jnp.append, axis=0), sums, rest)

    # Each size costs a compilation.
    sizes = [slots] if num_used is None else sorted({-(-slots * k // 3) for k in (1, 2, 3)})
    index = 0 if num_used is None else sum(num_used > size for size in sizes)
    log_likelihood, (copies, sums) = lax.switch(index, [partial(on_first, size) for size in sizes])
    rows = sums[1] if family.name == "weibull" else sums[0]
    variety = rows[:, None] ** 2 / jnp.maximum(copies, jnp.finfo(copies.dtype).tiny)
    if family.name == "weibull":
        return log_likelihood, _weibull_step(family, mixture, *sums), variety
    return log_likelihood, conjugate.from_sums(family, sums, mixture.location), variety


def total(fn: Callable[[Points], Any], points: Points, slots: int) -> Any:
    """Add up ``fn`` over chunks of the rows. It must ignore a row whose weight is zero."""
    size, length = points.values.shape
    most = max(_CHUNK_ELEMENTS[jax.default_backend() != "cpu"] // (slots * size), _LEAST_CHUNK)
    if length <= 2 * most:
        return fn(points)

    def add(number: Array, so_far: Any) -> Any:
        # The last chunk overlaps the one before it.
        first = jnp.minimum(number * most, length - most)
        chunk = jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, first, most, axis=-1), points)
        is_new = first + jnp.arange(most) >= number * most
        return jax.tree.map(jnp.add, so_far, fn(chunk._replace(weights=chunk.weights * is_new)))

    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(fn, points))
    return lax.fori_loop(0, -(-length // most), add, zeros)


def _sums(family: Family, mixture: Mixture, points: Points) -> tuple[Array, Any]:
    memberships, log_density = normalise(family.log_joint(mixture, points))
    shares, log_likelihood = memberships * points.weights, (log_density * points.weights).sum()
    copies = shares @ (jnp.ones_like(points.values) if points.copies is None else points.copies).T
    if family.name == "normal":
        powers = conjugate.sums(family, shares, points.values, mixture.location)
        return log_likelihood, (copies, powers)
    z = jnp.minimum(family.residuals(mixture, points)[:, 0], MAX_WEIBULL_Z)
    events = shares if points.censored is None else shares * (1 - points.censored)
    hazards = shares * jnp.exp(z)
    terms = shares, events, events * z, hazards, hazards * z, hazards * z * z
    return log_likelihood, (copies, tuple(term.sum(axis=-1) for term in terms))


def _weibull_step(family: Family, mixture: Mixture, count: Array, *sums: Array) -> Moments:
    """One Newton step on each shape, with its scale profiled out, in the form of moments.

    With ``z`` multiplied by ``b``, the profile is ``D log b + b sum(z) - D log sum(exp(b z))``,
    where the first sum is over the ``D`` events and the second over all the rows.
    """
    events, event_z, hazard, hazard_z, hazard_zz = sums
    tiny = jnp.finfo(count.dtype).eps
    events, hazard = events + tiny, hazard + tiny
    mean = hazard_z / hazard
    variance = jnp.maximum(hazard_zz / hazard - mean**2, 0)
    slope, curvature = events * (1 - mean) + event_z, events * (1 + variance)
    if family.covariance == "tied":
        slope, curvature = slope.sum(), curvature.sum()
    change = jnp.clip(slope / curvature, -0.5, 1)
    shift = jnp.log(hazard / events) + change * mean + change**2 * variance / 2
    scale = mixture.scale[:, 0, 0] / (1 + change)
    location = mixture.location + (scale * shift)[:, None]
    return Moments(count, location, (count * scale**2)[:, None, None])
