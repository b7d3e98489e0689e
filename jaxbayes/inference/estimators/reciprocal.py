"""Estimators that average an unbiased estimate of ``1 / Z`` over posterior draws."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from scipy.special import gammainc

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.base import Estimate, estimate_from, halves, mean_of
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model
from jaxbayes.inference.samplers.gibbs import conditionals
from jaxbayes.inference.sources import call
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


def trace_chib_term(model: Model) -> Program:
    """The program for one term of Chib's mean, at a fixed point and given one draw."""
    source, gibbs = conditionals(model)

    def log_term(inputs: tuple[Any, Array], key: Array, position: Array) -> Array:
        data, point = inputs
        fixed, params = (source.constrain(model.unflatten(x), data) for x in (point, position))
        latent = call(gibbs.sample_latent, key, params, data=data)
        log_conditional = call(gibbs.log_conditional, fixed, latent, data=data)
        return log_conditional - call(source.log_joint, fixed, data=data)

    start = model.posterior.start
    return Program.trace(log_term, (model.data, start), jax.eval_shape(jax.random.key, 0), start)


@jax.jit
def chib(key: Array, term: Program, positions: Array) -> Estimate:
    """Chib's identity at the posterior mean, Rao-Blackwellised (*Frontiers* 14.1.10).

    The latent variables are drawn afresh for each draw, so any sampler's draws will do.
    """
    bound = term.with_data((term.data[0], positions.mean(axis=(0, 1)))).bind()
    mean = mean_of(bound.map_draws(jax.random.split(key, positions.shape[:2]), positions))
    return estimate_from(-mean.log_value, mean)
