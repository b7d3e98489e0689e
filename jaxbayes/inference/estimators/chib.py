"""Chib's identity: the evidence from the posterior ordinate at one point."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options, estimate_from, halves
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.means import mean_of
from jaxbayes.inference.model import Model
from jaxbayes.inference.samplers.gibbs import conditionals
from jaxbayes.inference.sources import call
from jaxbayes.inference.status import Status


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


@partial(jax.jit, static_argnames="num_draws")
def chib_jeliazkov(
    key: Array, density: Program, positions: Array, proposal: Gaussian | None, num_draws: int
) -> Estimate:
    """Chib and Jeliazkov's (2001) ordinate, from the reversibility of a Metropolis step.

    The step is an independence proposal, whichever sampler made the draws. With ``w`` the ratio
    of density to proposal and ``w*`` its value at the chosen point, ``Z`` is ``w*`` times the
    proposal's mean of ``min(1, w / w*)``, over the posterior's mean of ``min(1, w* / w)``. The
    point is a draw of typical ``w``, which is more precise than the mode.
    """
    if proposal is None:
        fitting, positions = halves(positions)
        proposal = Gaussian.from_draws(fitting)
    bound = density.bind()
    proposed, log_proposal = proposal.sample(key, num_draws)
    at_proposed = bound.map(proposed) - log_proposal
    at_draws = bound.map_draws(positions) - proposal.log_density(positions)
    at_point = at_draws.ravel()[jnp.argmin(jnp.abs(at_draws - at_draws.mean()))]
    # The terms are bounded, so a long tail among them matters only through their number.
    leaving = mean_of(jnp.minimum(at_proposed - at_point, 0), math.inf)
    arriving = mean_of(jnp.minimum(at_point - at_draws, 0), math.inf)
    log_z = at_point + leaving.log_value - arriving.log_value
    return estimate_from(log_z, leaving, arriving).requiring(
        (jnp.isfinite(at_draws).all(), Status.DRAWS_OUTSIDE_SUPPORT),
        (jnp.all(at_proposed < jnp.inf), Status.NAN_DENSITY),
    )


def _run_chib_jeliazkov(key: Array, model: Model, options: Options, positions: Array) -> Estimate:
    num_draws = options.num_draws or positions.shape[0] * positions.shape[1]
    return chib_jeliazkov(key, model.posterior.density, positions, options.proposal, num_draws)


def _run_chib(key: Array, model: Model, _: Options, positions: Array) -> Estimate:
    return chib(key, trace_chib_term(model), positions)


ESTIMATORS = {
    "chib": Estimator(_run_chib, ("draws",), lambda model, _: conditionals(model)),
    "chib_jeliazkov": Estimator(_run_chib_jeliazkov, ("draws", "num_draws", "proposal")),
}
