"""Metropolis steps to proposals that do not depend on the chain.

All are evaluated together, and none needs a gradient. Each sampler's status is that of its
proposals' importance weights.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.program import Bound
from jaxbayes.inference.laplace import Laplace
from jaxbayes.inference.means import Mean, mean_of
from jaxbayes.inference.proposals import adapted, student
from jaxbayes.inference.samplers.base import Chains, Settings
from jaxbayes.inference.status import Status, first_failure, inherit
from jaxbayes_kernels import random

# Of proposals from Student's t with four degrees of freedom, which bound the weights.
_HEAVY_SHARE = 0.1
_MAX_PARETO_K = 0.5
# Of the adapted weights, over their squared mean.
_MOST_VARIANCE = 3.0
# Steps for each draw, at which about three in four of the draws are effective.
_THINNING = 2


def run(key: Array, density: Bound, fit: Laplace, settings: Settings) -> Chains:
    """Propose from the Laplace fit.

    The chain runs on the posterior plus its reflection about the mode, which has no skewness and
    so is far nearer to the normal. Each draw then takes a side, in proportion to the posterior.
    """
    dimension, dtype = len(fit.origin), fit.origin.dtype
    shape = settings.num_warmup + settings.num_draws, settings.num_chains
    noise_key, key = jax.random.split(key)
    accepting, siding = random.uniform(key, (2, *shape), dtype)
    standard = student.thickened(noise_key, (*shape, dimension), _HEAVY_SHARE, dtype)
    squares = jnp.sum(standard**2, axis=-1)
    log_proposal = student.thickened_log_density(squares, dimension, _HEAVY_SHARE)
    far = student.far_points(dimension, dtype)
    points = jnp.concatenate([far, jnp.stack([standard, -standard]).reshape(-1, dimension)])
    log_target = density.map(fit.gaussian.colour(points)) - fit.log_peak
    here, opposite = log_target[len(far) :].reshape(2, *shape)
    log_weights = jnp.logaddexp(here, opposite) - math.log(2) - log_proposal
    chosen = _held(log_weights, accepting)[settings.num_warmup :].T, np.arange(shape[1])[:, None]
    stays = jax.nn.sigmoid((here - opposite)[chosen]) > siding[settings.num_warmup :].T
    kept = jnp.where(stays, 1, -1)[..., None] * standard[chosen]
    return _judged(kept, fit, mean_of(log_weights.ravel(), _MAX_PARETO_K), log_target)


def num_proposals(settings: Settings) -> int:
    """How many draws `run_adapted` needs."""
    return _THINNING * (settings.num_warmup + settings.num_draws) * settings.num_chains


def run_adapted(key: Array, drawn: adapted.Weighed, fit: Laplace, settings: Settings) -> Chains:
    """Propose these draws of a mixture that was adapted to the posterior, one for each step."""
    shape = num_proposals(settings) // settings.num_chains, settings.num_chains
    held = _held(drawn.log_weights.reshape(shape), random.uniform(key, shape, fit.origin.dtype))
    chosen = held[::_THINNING][settings.num_warmup :].T, np.arange(shape[1])[:, None]
    kept = drawn.standard.reshape(*shape, -1)[chosen]
    mean = mean_of(drawn.log_weights)
    # A mixture that fits this poorly has not followed the posterior's tails, and hides how much.
    is_poor = (mean.status == Status.OK.value) & (
        mean.relative_variance * held.size > _MOST_VARIANCE
    )
    status = jnp.where(is_poor, Status.POOR_OVERLAP.value, mean.status)
    fit = fit._replace(status=adapted.status(fit))
    return _judged(kept, fit, mean._replace(status=status), drawn.log_far)


def _held(log_weights: Array, uniforms: Array) -> Array:
    """The number of the proposal that each chain holds after each step, as ``(step, chain)``."""

    def step(state: tuple[Array, Array], given: tuple[Array, ...]) -> tuple[Any, Array]:
        number, log_weight, log_uniform = given
        moves = log_weight - log_uniform > state[1]
        state = jnp.where(moves, number, state[0]), jnp.where(moves, log_weight, state[1])
        return state, state[0]

    length, count = log_weights.shape
    begun = jnp.zeros(count, int), jnp.full(count, -jnp.inf, log_weights.dtype)
    return lax.scan(step, begun, (jnp.arange(length), log_weights, jnp.log(uniforms)))[1]


def _judged(standard: Array, fit: Laplace, mean: Mean, log_far: Array) -> Chains:
    far = student.far_points(standard.shape[-1], standard.dtype)
    status = first_failure(
        inherit(fit.status),
        (mean.status != Status.NAN_DENSITY.value, Status.NAN_DENSITY),
        (mean.status == Status.OK.value, Status.FAR_FROM_NORMAL),
        (student.covers(far, log_far, mean.log_value), Status.FAR_FROM_NORMAL),
    )
    return Chains(fit.gaussian.colour(standard), jnp.zeros(standard.shape[:2], bool), status)
