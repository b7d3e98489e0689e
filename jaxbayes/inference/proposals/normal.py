"""Fitting a normal to draws, by their moments or by their scores too."""

import math

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes_kernels.batching import chunked


def best_fit(density: Program, positions: Array) -> Gaussian:
    """The score-matched normal, or the moment-matched one if the density has no gradient."""
    has_scores = not derivative_problem(density, 1)
    return fit(positions, scores(density, positions) if has_scores else None)


@jax.jit
def scores(density: Program, positions: Array) -> Array:
    """The gradient of the log density at draws of shape ``(chain, draw, dimension)``."""
    bound = density.bind()

    def score(shared: list[Array], position: Array) -> Array:
        return jax.grad(lambda x: bound.code.run(shared, (x,)))(position)

    flat = positions.reshape(-1, positions.shape[-1])
    values = jax.vmap(chunked(score, bound.code.size), (None, 0))(bound.shared, flat)
    return jnp.where(jnp.isfinite(values), values, 0).reshape(positions.shape)


@jax.jit
def fit(positions: Array, scores: Array | None = None) -> Gaussian:
    """A normal at the draws' mean, whose correlations are shrunk as far as they are noise.

    With scores, the covariance is the matrix geometric mean of the draws' covariance and the
    inverse of the scores'. For a normal posterior that is exact, whichever draws are given.
    """
    dimension = positions.shape[-1]
    moments = Gaussian.from_draws(positions)
    standard = moments.whiten(positions).reshape(-1, dimension)
    count = len(standard)
    # Both halves of the draws should agree with the fit, so one half's residual is its noise.
    half = standard[: count // 2]
    if scores is None:
        residual = half.T @ half / len(half) - jnp.eye(dimension, dtype=half.dtype)
        return _shrunk(moments.mean, moments.factor.T, jnp.sum(residual**2))

    slopes = scores.reshape(-1, dimension) @ moments.factor
    slopes -= slopes.mean(axis=0)
    information, axes = jnp.linalg.eigh(slopes.T @ slopes / count)
    # The information is at least one, up to sampling error, unless the density ends at a wall.
    stretch = jnp.maximum(information, (1 - math.sqrt(dimension / count)) ** 2 / 4) ** -0.25
    slopes, half = slopes[: len(half)] @ (axes * stretch), half @ (axes / stretch)
    residual = (half.T @ half - slopes.T @ slopes) / (2 * len(half))
    # A wall leaves a residual on the diagonal that is no noise.
    noise = jnp.sum(residual**2) - jnp.sum(jnp.diagonal(residual) ** 2)
    return _shrunk(moments.mean, (moments.factor @ (axes * stretch)).T, noise)


def _shrunk(mean: Array, root: Array, noise: Array) -> Gaussian:
    """James and Stein's rule on the logarithm of the correlation matrix.

    ``noise`` is the squared error of the covariance, relative to itself. On this scale the
    rule leaves a narrow ridge narrow, which averaging with the identity would not.
    """
    scales = jnp.linalg.norm(root, axis=0)
    _, widths, axes = jnp.linalg.svd(root / scales)
    signal = jnp.sum((2 * jnp.log(widths)) ** 2)
    power = jnp.where(signal > noise, 1 - noise / signal, 0)
    return Gaussian.from_root(mean, widths[:, None] ** power * axes * scales)
