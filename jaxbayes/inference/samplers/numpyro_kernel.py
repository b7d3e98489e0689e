"""Any of NumPyro's MCMC kernels, run on a model's density."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference.samplers.base import Chains, Settings, choose_frame, map_chains


def run(key: Array, density: Program, start: Array, settings: Settings) -> Chains:
    """Build the kernel as ``settings.method(potential_fn=...)``, and run it."""
    frame_key, run_key = jax.random.split(key)
    bound = density.bind()
    frame = choose_frame(frame_key, density, start, settings.num_chains)
    assert callable(settings.method)
    kernel = settings.method(potential_fn=lambda point: -bound(frame.to_positions(point)))

    def transition(state: Any, _: None) -> tuple[Any, tuple[Array, Array]]:
        state = kernel.sample(state, (), {})
        point = getattr(state, kernel.sample_field)
        return state, (point, getattr(state, "diverging", jnp.zeros(point.shape[:-1], bool)))

    def chain(key: Array, origin: Array) -> list[Array]:
        state = kernel.init(key, settings.num_warmup, origin, (), {})
        _, history = lax.scan(transition, state, length=settings.num_warmup + settings.num_draws)
        return [leaf[settings.num_warmup :] for leaf in history]

    keys = jax.random.split(run_key, settings.num_chains)
    if kernel.is_ensemble_kernel:
        if settings.num_chains % 2 or settings.num_chains < max(4, 2 * len(start)):
            raise InputError(
                f"An ensemble kernel needs an even num_chains of at least "
                f"{max(4, 2 * len(start))} here, not {settings.num_chains}."
            )
        coordinates, diverging = (leaf.swapaxes(0, 1) for leaf in chain(keys, frame.starts))
    else:
        coordinates, diverging = map_chains(chain, keys, frame.starts)
    return Chains(frame.to_positions(coordinates), diverging, frame.status)
