"""Chib's identity: the evidence from the posterior ordinate at one point."""

from typing import Any

import jax
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options, estimate_from, mean_of
from jaxbayes.inference.model import Model
from jaxbayes.inference.samplers.gibbs import conditionals
from jaxbayes.inference.sources import call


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


def _run_chib(key: Array, model: Model, _: Options, positions: Array) -> Estimate:
    return chib(key, trace_chib_term(model), positions)


ESTIMATORS = {"chib": Estimator(_run_chib, ("draws",), lambda model, _: conditionals(model))}
