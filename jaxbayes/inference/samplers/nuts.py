"""BlackJAX's NUTS with window adaptation: the robust path."""

from typing import Any

import blackjax
import jax
from blackjax.adaptation.base import get_filter_adapt_info_fn
from jax import Array, lax

from jaxbayes.core.program import Bound
from jaxbayes.inference.samplers.base import (
    MAX_DENSE_DIMENSION,
    Chains,
    Frame,
    Settings,
    map_chains,
)


def run(
    key: Array, density: Bound, frame: Frame, settings: Settings, target_accept: Array
) -> Chains:
    """Adapt and run each chain on its own."""

    def log_density(coordinates: Array) -> Array:
        return density(frame.to_positions(coordinates))

    warmup = blackjax.window_adaptation(
        blackjax.nuts,
        log_density,
        is_mass_matrix_diagonal=len(frame.centre) > MAX_DENSE_DIMENSION,
        target_acceptance_rate=target_accept,
        adaptation_info_fn=get_filter_adapt_info_fn(),
    )

    def chain(key: Array, origin: Array) -> tuple[Array, Array]:
        warmup_key, draws_key = jax.random.split(key)
        (state, parameters), _ = warmup.run(warmup_key, origin, settings.num_warmup)
        sampler = blackjax.nuts(log_density, **parameters)

        def transition(state: Any, key: Array) -> tuple[Any, tuple[Array, Array]]:
            state, info = sampler.step(key, state)
            return state, (state.position, info.is_divergent)

        return lax.scan(transition, state, jax.random.split(draws_key, settings.num_draws))[1]

    keys = jax.random.split(key, settings.num_chains)
    coordinates, diverging = map_chains(chain, keys, frame.starts)
    return Chains(frame.to_positions(coordinates), diverging, frame.status)
