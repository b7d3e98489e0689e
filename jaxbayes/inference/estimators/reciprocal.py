"""Estimators that average an unbiased estimate of ``1 / Z`` over posterior draws."""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from scipy.special import gammainc

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.base import (
    Estimate,
    Estimator,
    Options,
    estimate_from,
    halves,
    mean_of,
)
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status


@partial(jax.jit, static_argnames="truncate")
def gelfand_dey(
    key: Array, density: Program, positions: Array, proposal: Gaussian | None, truncate: bool
) -> Estimate:
    """The mean of a normal density over the posterior's (*Frontiers* 14.1.9).

    Truncating the normal to an ellipsoid, which the book does not do, keeps the variance
    finite when the posterior has the lighter tails. The identity holds only if the posterior
    is positive wherever the normal is, so draws from the normal check that.
    """
    if proposal is None:
        fitting, positions = halves(positions)
        proposal = Gaussian.from_draws(fitting)
    bound, dimension = density.bind(), positions.shape[-1]
    limit = dimension + math.sqrt(2 * dimension) if truncate else math.inf
    log_mass = math.log(gammainc(dimension / 2, limit / 2))

    def inside(points: Array) -> Array:
        return jnp.sum(proposal.whiten(points) ** 2, axis=-1) < limit

    log_target = bound.map_draws(positions)
    log_terms = proposal.log_density(positions) - log_mass - log_target
    mean = mean_of(jnp.where(inside(positions), log_terms, -jnp.inf))
    trials, _ = proposal.sample(key, 1024)
    supported = jnp.all(jnp.isfinite(bound.map(trials)) | ~inside(trials))
    return estimate_from(-mean.log_value, mean).requiring(
        (jnp.isfinite(log_target).all(), Status.DRAWS_OUTSIDE_SUPPORT),
        (supported, Status.POOR_OVERLAP),
    )


def _run(key: Array, model: Model, options: Options, positions: Array) -> Estimate:
    truncate = options.truncate is not False
    return gelfand_dey(key, model.posterior.density, positions, options.proposal, truncate)


ESTIMATORS = {"gelfand_dey": Estimator(_run, ("draws", "proposal", "truncate"))}
