"""Any of NumPyro's MCMC kernels, run on a model's density."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Bound
from jaxbayes.inference.samplers.base import Chains, Frame, Settings, map_chains


def run(key: Array, density: Bound, frame: Frame, settings: Settings) -> Chains:
    """Build the kernel as ``settings.method(potential_fn=...)``, and run it."""
    assert callable(settings.method)
    kernel = settings.method(potential_fn=lambda point: -density(frame.to_positions(point)))

    def transition(state: Any, _: None) -> tuple[Any, tuple[Array, Array]]:
        state = kernel.sample(state, (), {})
        point = getattr(state, kernel.sample_field)
        return state, (point, getattr(state, "diverging", jnp.zeros(point.shape[:-1], bool)))

    def chain(key: Array, origin: Array) -> list[Array]:
        state = kernel.init(key, settings.num_warmup, origin, (), {})
        _, history = lax.scan(transition, state, length=settings.num_warmup + settings.num_draws)
        return [leaf[settings.num_warmup :] for leaf in history]

    keys = jax.random.split(key, settings.num_chains)
    if kernel.is_ensemble_kernel:
        least = max(4, 2 * len(frame.centre))
        if settings.num_chains % 2 or settings.num_chains < least:
            raise InputError(
                f"An ensemble kernel needs an even num_chains of at least {least} here, "
                f"not {settings.num_chains}."
            )
        coordinates, diverging = (leaf.swapaxes(0, 1) for leaf in chain(keys, frame.starts))
    else:
        coordinates, diverging = map_chains(chain, keys, frame.starts)
    return Chains(frame.to_positions(coordinates), diverging, frame.status)
