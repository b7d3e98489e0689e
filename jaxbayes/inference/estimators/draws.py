"""Turning draws from any sampler into a model's positions."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays
from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import Params


def as_positions(model: Model, draws: Any) -> Array:
    """Positions of shape ``(chain, draw, dimension)``, from a fit or a dict of draws.

    Draws are on the constrained scale and matched by name; other names are ignored.
    """
    values = _by_chain(model, getattr(draws, "draws", draws))
    positions = _map_draws(model.posterior.unconstrain, values)
    # A fit also holds its unconstrained draws, which survive being rounded onto a boundary.
    kept = getattr(draws, "positions", None)
    if kept is not None and kept.shape == positions.shape:
        return jnp.where(jnp.isfinite(positions), positions, kept)
    return positions


def check_interior(model: Model, positions: Array) -> None:
    """Name the first parameter with a draw that has no finite unconstrained value."""
    for chain, draw, coordinate in np.argwhere(~np.isfinite(np.asarray(positions)))[:1].tolist():
        owners = model.unflatten(np.arange(model.dimension))
        name = next(name for name, owned in owners.items() if (owned == coordinate).any())
        raise InputError(
            f"draws[{name!r}] is NaN, on a boundary or outside its support at chain {chain}, "
            f"draw {draw}. Pass draws on the constrained scale, strictly inside the support."
        )


@jax.jit
def _map_draws(program: Program, values: Params) -> Array:
    return program.bind().map_draws(values)


def _by_chain(model: Model, draws: Any) -> Params:
    if not isinstance(draws, Mapping):
        raise InputError(
            f"draws must be a fit or a dict of arrays, not {type(draws).__name__}. "
            "From NumPyro, pass mcmc.get_samples(group_by_chain=True)."
        )
    values = {}
    for name, shape in model.shapes.items():
        if name not in draws:
            raise InputError(f"draws has no {name!r}. It holds: {', '.join(map(str, draws))}.")
        value = arrays.widened(draws[name], f"draws[{name!r}]").astype(jnp.result_type(float))
        num_leading = value.ndim - len(shape)
        if num_leading not in (1, 2) or value.shape[num_leading:] != shape:
            raise InputError(
                f"draws[{name!r}] has shape {value.shape}, but the parameter has shape {shape}. "
                "Put (chain, draw) or (draw,) in front of that."
            )
        values[name] = value if num_leading == 2 else value[None]
    counts = {name: value.shape[:2] for name, value in values.items()}
    if len(set(counts.values())) > 1:
        raise InputError(f"Every parameter needs the same (chain, draw) shape, but got {counts}.")
    num_chains, num_draws = next(iter(counts.values()))
    if num_draws < 8 or num_chains * (num_draws // 2) <= model.dimension:
        raise InputError(
            f"{num_chains} chains of {num_draws} draws are too few. Each chain needs 8, and "
            f"there must be more than {2 * model.dimension} in all; a few thousand is usual."
        )
    return values
