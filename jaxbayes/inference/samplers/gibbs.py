"""Two-block Gibbs sampling, for a model that supplies its conditionals."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference.model import Model
from jaxbayes.inference.samplers.base import Chains, Frame, Settings
from jaxbayes.inference.sources import DensitySource, Gibbs, call


def conditionals(model: Model) -> tuple[DensitySource, Gibbs]:
    """The model's source and Gibbs conditionals, or an error if it has none."""
    source = model.source
    if not isinstance(source, DensitySource) or source.gibbs is None:
        raise InputError(
            "Gibbs sampling and Chib's method need the model's conditionals. Build it with "
            "gibbs=jb.Gibbs(...), or use jaxbayes.methods.regression.probit_model."
        )
    model.check_unchanged()
    return source, source.gibbs


def trace_sweep(model: Model) -> Program:
    """The program that takes two keys and a position to the next position."""
    source, gibbs = conditionals(model)

    def sweep(data: Any, keys: Array, position: Array) -> Array:
        params = source.constrain(model.unflatten(position), data)
        latent = call(gibbs.sample_latent, keys[0], params, data=data)
        params = call(gibbs.sample_params, keys[1], latent, data=data)
        return model.flatten(source.unconstrain(params, data))

    keys = jax.eval_shape(lambda: jax.random.split(jax.random.key(0)))
    return Program.trace(sweep, model.data, keys, model.posterior.start)


def run(key: Array, frame: Frame, settings: Settings, sweep: Program) -> Chains:
    """Run all the chains in step."""
    step = jax.vmap(sweep.bind())

    def transition(positions: Array, keys: Array) -> tuple[Array, Array]:
        positions = step(keys, positions)
        return positions, positions

    length = settings.num_warmup + settings.num_draws
    keys = jax.random.split(key, (length, settings.num_chains, 2))
    _, history = lax.scan(transition, frame.to_positions(frame.starts), keys)
    positions = history[settings.num_warmup :].swapaxes(0, 1)
    return Chains(positions, jnp.zeros(positions.shape[:2], bool), frame.status)
