"""Starting points: finding finite ones, and refusing a model that has none."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental import checkify

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Bound, Program
from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import DensitySource

# Each offset is tried with both signs. The far radii are reached only if the near ones fail.
_RADII = np.repeat([2.0, 4.0, 8.0, 1.0, 0.1, 20.0], [1, 1, 1, 12, 8, 8])


def dispersed(density: Bound, start: Array, count: int) -> tuple[Array, Array, Array]:
    """``count`` spread-out points, the start first, preferring those of finite density.

    The points do not depend on any seed. Also returns whether each has a finite density,
    and the log density at the start itself.
    """
    directions = np.random.default_rng(0).uniform(-1, 1, (len(_RADII), len(start)))
    offsets = np.stack([directions, -directions], axis=1) * _RADII[:, None, None]
    offsets = offsets.reshape(-1, len(start)).astype(start.dtype)
    spread = start + offsets * jnp.maximum(1, jnp.abs(start) / 4)
    # The start's mirror image finds the twin of a mode whose sign is not identified.
    mirror = jnp.where(jnp.any(start != 0), -start, spread[6])
    candidates = jnp.concatenate([jnp.stack([start, mirror]), spread])
    values = density.map(candidates)
    finite = jnp.isfinite(values)
    (index,) = jnp.nonzero(finite, size=count, fill_value=jnp.argmax(finite))
    return candidates[index], finite[index], values[0]


@jax.jit
def probe(density: Program, start: Array) -> tuple[Array, Array]:
    """The log density at the start, and whether it is finite at any dispersed point."""
    _, finite, at_start = dispersed(density.bind(), start, 1)
    return at_start, finite[0]


@jax.jit
def probe_indices(density: Program, start: Array) -> checkify.Error:
    """Whether the density indexes past the end of an array, which JAX would silently clamp."""
    try:
        return checkify.checkify(lambda: density.bind()(start), checkify.index_checks)()[0]
    except ValueError:
        # checkify cannot see into a batched while loop, and the model is none the worse for it.
        return checkify.init_error


def is_usable(model: Model, at_start: Array, anywhere: Array) -> np.ndarray:
    """Judge the results of `probe`. A start that the user chose must itself be finite."""
    chosen_by_user = isinstance(model.source, DensitySource)
    return np.isfinite(at_start) if chosen_by_user else np.asarray(anywhere)


def check_indices(error: checkify.Error) -> None:
    """Refuse a result of `probe_indices` that found a fault."""
    if message := error.get():
        raise InputError(
            f"The model reads past the end of an array ({message.splitlines()[0].strip(' .')}). "
            "Indices start at 0, so subtract 1 from group codes that start at 1."
        )


def check_start(model: Model, what: str = "The log density") -> None:
    """Refuse a model whose density is not finite, or not meaningful, where the search begins."""
    density, start = model.posterior.density, model.posterior.start
    if density.code.indexes_arrays:
        check_indices(probe_indices(density, start))
    at_start, anywhere = probe(density, start)
    if not is_usable(model, at_start, anywhere):
        advice = model.source.explain_start(model.unflatten(start), model.data)
        raise InputError(f"{what} is not finite at the start (it is {at_start}). {advice}")
