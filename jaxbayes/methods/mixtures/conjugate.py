"""The sufficient statistics of normal components, and their conjugate prior."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxbayes.methods.mixtures.families import Family, Mixture
from jaxbayes_kernels import linear


class Moments(NamedTuple):
    """What each of ``K`` slots holds of the data."""

    num_rows: Array
    """``(K,)``"""
    mean: Array
    """``(K, d)``"""
    scatter: Array
    """``(K, d, d)``: the sums of squares and products about the mean."""


class Conjugate(NamedTuple):
    """``cov ~ InverseWishart(dof, scatter)`` and ``location ~ N(mean, cov / kappa)``, by slot.

    Each variance of a diagonal covariance has the one-dimensional form of this prior. A spherical
    one has that form with the mean of the scatter's diagonal, and a tied one has the first slot's.
    """

    mean: Array
    """``(K, d)``"""
    kappa: Array
    """``(K,)``"""
    dof: Array
    """``(K,)``"""
    scatter: Array
    """``(K, d, d)``"""


def moments(family: Family, shares: Array, values: Array, near: Array) -> Moments:
    """The moments of ``values (d, n)``, of which each slot has ``shares (K, n)``.

    Sums are taken about ``near (K, d)``, so that a narrow component far from zero loses no digits.
    """
    return from_sums(family, sums(family, shares, values, near), near)


def sums(family: Family, shares: Array, values: Array, near: Array) -> tuple[Array, Array, Array]:
    """The sums of powers 0, 1 and 2 behind `moments`, which add up over sets of rows."""
    centred = values - near[:, :, None]
    weighted = shares[:, None, :] * centred
    if family.is_dense and len(values) > 1:
        products = weighted @ centred.mT
    else:
        products = (weighted * centred).sum(axis=-1)[:, :, None] * jnp.eye(len(values))
    return shares.sum(axis=-1), weighted.sum(axis=-1), products


def from_sums(family: Family, powers: tuple[Array, ...], near: Array) -> Moments:
    """The moments that `sums` stand for."""
    count, first, second = powers
    shift = first / jnp.maximum(count, jnp.finfo(count.dtype).tiny)[:, None]
    return Moments(count, near + shift, second - count[:, None, None] * outer(family, shift))


def updated(family: Family, prior: Conjugate, seen: Moments) -> Conjugate:
    """Each slot's posterior, taken alone."""
    kappa, shift = prior.kappa + seen.num_rows, seen.mean - prior.mean
    between = (prior.kappa * seen.num_rows / kappa)[:, None, None] * outer(family, shift)
    mean = prior.mean + (seen.num_rows / kappa)[:, None] * shift
    return Conjugate(mean, kappa, prior.dof + seen.num_rows, prior.scatter + seen.scatter + between)


def outer(family: Family, vectors: Array) -> Array:
    """Outer products, less the entries that the family's covariances lack."""
    products = vectors[:, :, None] * vectors[:, None, :]
    return products if family.is_dense else products * jnp.eye(vectors.shape[-1])


def most_likely(family: Family, seen: Moments, prior: Conjugate | None, used: Array) -> Moments:
    """The best means, with each covariance as a ``scatter`` over a ``count``."""
    count, mean, scatter = seen
    prior_count: Array | float = 0.0
    prior_scatter: Array | float = 0.0
    if prior is not None:
        mean, _, _, scatter = updated(family, prior, seen)
        prior_count, prior_scatter = _exponent(family, prior), prior.scatter
        # The prior on each mean counts as one more row.
        count, scatter = count + 1, scatter - prior.scatter
    if family.covariance == "tied":
        count = jnp.full_like(count, jnp.where(used, count, 0).sum())
        total = jnp.where(used[:, None, None], scatter, 0).sum(axis=0)
        scatter = jnp.broadcast_to(total, scatter.shape)
    if family.covariance == "spherical":
        size = mean.shape[-1]
        prior_scatter = prior_scatter / size
        trace = linear.diagonal(scatter + prior_scatter).sum(axis=-1)
        return Moments(count * size + prior_count, mean, trace[:, None, None] * jnp.eye(size))
    return Moments(count + prior_count, mean, scatter + prior_scatter)


def log_prior(family: Family, prior: Conjugate, mixture: Mixture) -> Array:
    """The log density of the means and covariances, less a constant."""
    size, used = mixture.location.shape[-1], mixture.weights > 0
    inverse = linear.invert_lower(mixture.scale)
    log_volume = jnp.log(linear.diagonal(mixture.scale)).sum(axis=-1)
    z = linear.multiply(inverse, (mixture.location - prior.mean)[:, :, None])
    of_means = -log_volume - prior.kappa * (z * z).sum(axis=(1, 2)) / 2
    trace = (linear.multiply(inverse, prior.scatter) * inverse).sum(axis=(1, 2))
    of_covariances = -_exponent(family, prior) * log_volume - trace / 2
    if family.covariance == "spherical":
        of_covariances /= size
    owns_covariance = jnp.arange(len(used)) == 0 if family.covariance == "tied" else used
    return jnp.where(used, of_means, 0).sum() + jnp.where(owns_covariance, of_covariances, 0).sum()


def regularising(family: Family, covariance: Array, num_components: Array, slots: int) -> Conjugate:
    """Fraley and Raftery's (2007) prior, for centred data with this covariance."""
    size = len(covariance)
    scatter = covariance / num_components ** (2 / size)
    scatter = scatter if family.is_dense else scatter * jnp.eye(size)
    ones = jnp.ones(slots)
    return Conjugate(
        jnp.zeros((slots, size)), 0.01 * ones, (size + 2) * ones, ones[:, None, None] * scatter
    )


def _exponent(family: Family, prior: Conjugate) -> Array:
    """The power of one over each sd in the density of a covariance."""
    size = prior.mean.shape[-1] if family.is_dense else 1
    return prior.dof + size + 1
