"""Starting points: finding finite ones, and refusing a model that has none."""

import copy
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Bound, Program
from jaxbayes.inference import prior
from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import DensitySource

# Each offset is tried with both signs. The far radii are reached only if the near ones fail.
_RADII = np.repeat([2.0, 4.0, 8.0, 1.0, 0.1, 20.0], [1, 1, 1, 12, 8, 8])
_PRIOR_BATCHES = 200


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


class Probe(NamedTuple):
    """What one look at a density near its start shows."""

    at_start: Array
    finite_anywhere: Array
    indexes_in_bounds: Array
    points: Array
    """Eight of the dispersed points."""

    def passes(self, model: Model) -> np.ndarray:
        """A start that the user chose must itself be finite."""
        chosen_by_user = isinstance(model.source, DensitySource)
        finite = np.isfinite(np.asarray(self.at_start)) if chosen_by_user else self.finite_anywhere
        return np.asarray(finite & self.indexes_in_bounds)


@jax.jit
def probe(density: Program, start: Array) -> Probe:
    """Evaluate the density at the start and at the dispersed points."""
    points, finite, at_start = dispersed(density.bind(), start, 8)
    return Probe(at_start, finite[0], density.indexes_in_bounds(start), points)


def check_start(model: Model, what: str = "The log density") -> Model:
    """Refuse a model whose density is not finite, or not meaningful, where the search begins.

    Where the start was ours to choose, a draw from the prior may take its place.
    """
    start = model.posterior.start
    found = probe(model.posterior.density, start)
    if not found.indexes_in_bounds:
        raise InputError(
            f"{what} reads past the end of an array. Indices start at 0, so subtract 1 from "
            "group codes that start at 1, and check the number of groups."
        )
    if found.passes(model):
        return model
    if not isinstance(model.source, DensitySource) and (moved := _started_by_prior(model)):
        return moved
    advice = model.source.explain_start(model.unflatten(start), model.data)
    raise InputError(f"{what} is not finite at the start (it is {found.at_start}). {advice}")


@jax.jit
def evaluate(density: Program, positions: Array) -> Array:
    """The log density at positions with two leading axes."""
    return density.bind().map_draws(positions)


@jax.jit
def mapped(program: Program, points: Any) -> Any:
    """A program's result at each of a batch of points."""
    return program.bind().map(points)


def _started_by_prior(model: Model) -> Model | None:
    draw = prior.starting_points(model)
    for number in range(_PRIOR_BATCHES if draw else 0):
        points = prior.draws(jax.random.key(number), draw)
        finite = np.isfinite(evaluate(model.posterior.density, points[None])[0])
        if finite.any():
            moved = copy.copy(model)
            moved.posterior = model.posterior._replace(start=points[finite.argmax()])
            return moved
    return None
