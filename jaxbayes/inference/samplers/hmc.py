"""Short, fixed-length HMC in the coordinates that make the Laplace fit a standard normal.

There a quarter turn of the dynamics gives an independent draw, and up to 16 dimensions one
step of a three-stage integrator (Blanes, Casas and Sanz-Serna 2014) covers it. Every lane of
a ``vmap`` does the same work, so none waits for another.
"""

import math
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from blackjax.adaptation.step_size import dual_averaging_adaptation
from blackjax.mcmc import integrators
from jax import Array, lax

from jaxbayes.core.program import Bound
from jaxbayes.inference.laplace import Laplace
from jaxbayes.inference.samplers.base import Chains, Settings, jitter
from jaxbayes.inference.status import Status, first_failure, inherit

# A little over a quarter turn, which offsets the correlation that rejections bring.
_DURATION = 1.7
# Mean square of a whitened coordinate past which short trajectories explore the tails poorly.
_MAX_SPREAD = 2.5


def run(
    key: Array, density: Bound, fit: Laplace, settings: Settings, target_accept: Array
) -> Chains:
    """Sample, adapting only a step size that the chains share."""
    dimension, dtype = len(fit.origin), fit.origin.dtype
    num_steps = math.ceil(dimension**0.25 / 2)
    longest = _DURATION / num_steps
    kernel = blackjax.hmc.build_kernel(integrators.yoshida)
    init_adaptation, adapt, adapted_step_size = dual_averaging_adaptation(target_accept)

    def log_density(standard: Array) -> Array:
        return density(fit.gaussian.colour(standard))

    def transition(carry: Any, inputs: tuple[Any, Any, Any]) -> tuple[Any, Any]:
        states, adaptation = carry
        keys, stretch, warming = inputs
        proposed = jnp.where(
            warming, jnp.exp(adaptation.log_step_size), adapted_step_size(adaptation)
        )
        step_size = stretch * jnp.minimum(proposed, longest)

        def move(key: Array, state: Any) -> Any:
            return kernel(key, state, log_density, step_size, jnp.ones(dimension), num_steps)

        states, info = jax.vmap(move)(keys, states)
        # Reporting the target while at the cap keeps the adaptation from winding up past it.
        acceptance = info.acceptance_rate.mean()
        acceptance = jnp.where(
            proposed > longest, jnp.minimum(acceptance, target_accept), acceptance
        )
        updated = adapt(adaptation, acceptance)
        adaptation = jax.tree.map(
            lambda new, old: jnp.where(warming, new, old), updated, adaptation
        )
        return (states, adaptation), (states.position, info.is_divergent)

    start_key, run_key = jax.random.split(key)
    anchors = jnp.zeros((settings.num_chains, dimension), dtype)
    origins = jitter(start_key, density, fit.gaussian.colour, anchors)
    states = jax.vmap(lambda origin: blackjax.hmc.init(origin, log_density))(origins)
    count = np.arange(settings.num_warmup + settings.num_draws)
    # Varying the length along a golden-ratio sequence breaks any resonance.
    stretches = 0.8 + 0.4 * (count * (math.sqrt(5) - 1) / 2 % 1)
    keys = jax.random.split(run_key, (len(count), settings.num_chains))
    inputs = (keys, stretches.astype(dtype), count < settings.num_warmup)
    _, history = lax.scan(transition, (states, init_adaptation(longest)), inputs)
    standard, diverging = (leaf[settings.num_warmup :].swapaxes(0, 1) for leaf in history)
    spread = jnp.max(jnp.mean(standard**2, axis=(0, 1)))
    status = first_failure(inherit(fit.status), (spread < _MAX_SPREAD, Status.FAR_FROM_NORMAL))
    return Chains(fit.gaussian.colour(standard), diverging, status)
