"""Metropolis steps to independent proposals from the Laplace fit.

No proposal depends on the chain, so all are evaluated together and none needs a gradient. The chain
runs on the posterior plus its reflection about the mode, which has no skewness and so is far nearer
to the normal. Each draw then takes one side, in proportion to the posterior there.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.program import Bound
from jaxbayes.inference.laplace import Laplace
from jaxbayes.inference.means import mean_of
from jaxbayes.inference.proposals import student
from jaxbayes.inference.samplers.base import Chains, Settings
from jaxbayes.inference.status import Status, first_failure, inherit
from jaxbayes_kernels import priors, random

# Of proposals from Student's t with four degrees of freedom, which bound the weights.
_HEAVY_SHARE = 0.1
_MAX_PARETO_K = 0.5


def run(key: Array, density: Bound, fit: Laplace, settings: Settings) -> Chains:
    """Sample. The status is that of the proposals' importance weights."""
    dimension, dtype = len(fit.origin), fit.origin.dtype
    shape = settings.num_warmup + settings.num_draws, settings.num_chains
    noise_key, key = jax.random.split(key)
    kind, first, second, accepting, siding = random.uniform(key, (5, *shape), dtype)
    stretch = jnp.where(kind < _HEAVY_SHARE, lax.rsqrt(-0.5 * jnp.log(first * second)), 1)
    standard = random.normal(noise_key, (*shape, dimension), dtype) * stretch[..., None]
    log_proposal = jnp.logaddexp(
        math.log1p(-_HEAVY_SHARE) + priors.normal_log_density(standard).sum(axis=-1),
        math.log(_HEAVY_SHARE) + student.log_density(standard),
    )
    far = student.far_points(dimension, dtype)
    points = jnp.concatenate([far, jnp.stack([standard, -standard]).reshape(-1, dimension)])
    log_target = density.map(fit.gaussian.colour(points)) - fit.log_peak
    here, opposite = log_target[len(far) :].reshape(2, *shape)
    log_weights = jnp.logaddexp(here, opposite) - math.log(2) - log_proposal

    def step(state: tuple[Array, Array], given: tuple[Array, ...]) -> tuple[Any, Array]:
        number, log_weight, log_uniform = given
        moves = log_weight - log_uniform > state[1]
        state = jnp.where(moves, number, state[0]), jnp.where(moves, log_weight, state[1])
        return state, state[0]

    begun = jnp.zeros(shape[1], int), jnp.full(shape[1], -jnp.inf, dtype)
    held = lax.scan(step, begun, (jnp.arange(shape[0]), log_weights, jnp.log(accepting)))[1]
    chosen = held[settings.num_warmup :].T, np.arange(shape[1])[:, None]
    stays = jax.nn.sigmoid((here - opposite)[chosen]) > siding[settings.num_warmup :].T
    positions = fit.gaussian.colour(jnp.where(stays, 1, -1)[..., None] * standard[chosen])
    mean = mean_of(log_weights.ravel(), _MAX_PARETO_K)
    status = first_failure(
        inherit(fit.status),
        (mean.status != Status.NAN_DENSITY.value, Status.NAN_DENSITY),
        (mean.status == Status.OK.value, Status.FAR_FROM_NORMAL),
        (student.covers(far, log_target, mean.log_value), Status.FAR_FROM_NORMAL),
    )
    return Chains(positions, jnp.zeros(positions.shape[:2], bool), status)
