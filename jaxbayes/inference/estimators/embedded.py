"""The pseudo-posterior bridge between two models, of which one embeds the other."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.base import Estimate, estimate_from, halves
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.means import mean_of
from jaxbayes_kernels import priors, random


class Side(NamedTuple):
    """One of the two models in an embedded bridge."""

    density: Program
    positions: Array
    approximation: Gaussian | None


@partial(jax.jit, static_argnames="order")
def log_bayes_factor(key: Array, small: Side, large: Side, order: tuple[int, ...]) -> Estimate:
    """The log Bayes factor of a model against one that embeds it (*Frontiers* 14.1.8).

    The small model's posterior is completed by a pseudo-posterior for the extra coordinates:
    their conditional under the large model's normal approximation. The bridge function is one
    over the sum of the two completed approximations, and is not iterated. The displayed
    estimator in the book swaps its two samples; this follows the integral above it.

    ``order`` lists the large model's coordinates, with those of the small one first.
    """
    small_positions, small_normal = _approximated(small)
    large_positions, large_normal = _approximated(large)
    shared = small_positions.shape[-1]
    index = jnp.array(order)
    # With the shared coordinates first, the last whitened ones are the conditional's residuals.
    joint = Gaussian.from_root(large_normal.mean[index], large_normal.factor[index].T)
    log_conditional_scale = jnp.sum(jnp.log(jnp.diagonal(joint.factor)[shared:]))

    def log_pseudo_and_bridge(points: Array) -> tuple[Array, Array]:
        residuals = joint.whiten(points)[..., shared:]
        log_pseudo = priors.normal_log_density(residuals).sum(axis=-1) - log_conditional_scale
        completed = small_normal.log_density(points[..., :shared]) + log_pseudo
        return log_pseudo, -jnp.logaddexp(completed, joint.log_density(points))

    points = large_positions[..., index]
    log_small = small.density.bind().map_draws(points[..., :shared])
    numerator = mean_of(log_small + sum(log_pseudo_and_bridge(points)))

    marginal = Gaussian(joint.mean[:shared], joint.factor[:shared, :shared])
    noise = random.normal(key, (*small_positions.shape[:2], len(order) - shared), points.dtype)
    points = joint.colour(jnp.concatenate([marginal.whiten(small_positions), noise], axis=-1))
    log_large = large.density.bind().map_draws(points[..., jnp.argsort(index)])
    denominator = mean_of(log_large + log_pseudo_and_bridge(points)[1])
    return estimate_from(numerator.log_value - denominator.log_value, numerator, denominator)


def _approximated(side: Side) -> tuple[Array, Gaussian]:
    if side.approximation is not None:
        return side.positions, side.approximation
    fitting, positions = halves(side.positions)
    return positions, Gaussian.from_draws(fitting)
