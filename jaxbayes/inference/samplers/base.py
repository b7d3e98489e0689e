"""What the samplers share: their settings, their output and where their chains begin."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.program import Bound
from jaxbayes.inference import starts
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.laplace import Laplace
from jaxbayes.inference.status import Status, first_failure
from jaxbayes_kernels import random

MAX_DENSE_DIMENSION = 20
"""Warm-up has enough draws to estimate a dense metric up to about this dimension."""
_CLOSER = 0.2


@dataclass(frozen=True)
class Settings:
    """The choices that fix a sampler's compiled program."""

    method: str | Callable[..., Any]
    num_chains: int
    num_draws: int
    num_warmup: int


class Chains(NamedTuple):
    """A sampler's output, after warm-up."""

    positions: Array
    """``(chain, draw, dimension)``."""
    diverging: Array
    """``(chain, draw)``."""
    status: Array
    """The sampler's own verdict, before the common diagnostics."""


class Frame(NamedTuple):
    """The coordinates that a general-purpose sampler works in, and its chains' starts."""

    centre: Array
    factor: Array | None
    """None where the model is too large for a dense preconditioner."""
    starts: Array
    """``(chain, dimension)``, in the frame's coordinates."""
    status: Array

    def to_positions(self, coordinates: Array) -> Array:
        """Map the frame's coordinates, on the last axis, to positions."""
        return self.centre + (coordinates if self.factor is None else coordinates @ self.factor.T)


def choose_frame(
    key: Array, density: Bound, start: Array, fit: Laplace | None, num_chains: int
) -> Frame:
    """Whiten by the Laplace fit if it describes the posterior, and otherwise leave it alone.

    Where the fit found a second mode, every other chain begins there, so that R-hat shows
    whether the sampler moves between them.
    """
    dimension = len(start)
    trial_key, start_key = jax.random.split(key)
    if fit is None:
        points, finite, _ = starts.dispersed(density, start, 1)
        anchors = jnp.zeros((num_chains, dimension), start.dtype)
        frame = Frame(points[0], None, anchors, first_failure((finite[0], Status.NOT_FINITE)))
    else:
        several = fit.status == Status.SEVERAL_MODES.value
        # Under an exact fit the mean drop is half the dimension. In a funnel it is vast.
        drop = fit.log_peak - density.map(fit.gaussian.sample(trial_key, 64)[0]).mean()
        is_close = drop < 2 * dimension + 2
        # So it is on a curved ridge, where chains that start far off end in lesser modes. They
        # start close instead, if a dense metric can make up for a poor frame.
        has_mode = several | (fit.status == Status.OK.value)
        usable = several | (has_mode & (is_close | (dimension <= MAX_DENSE_DIMENSION)))
        near = Gaussian(fit.gaussian.mean, fit.gaussian.factor * jnp.where(is_close, 1, _CLOSER))
        plain = Gaussian(fit.origin, jnp.eye(dimension, dtype=start.dtype))
        gaussian = jax.tree.map(lambda a, b: jnp.where(usable, a, b), near, plain)
        at_rival = several & (jnp.arange(num_chains) % 2 == 1)
        anchors = jnp.where(at_rival[:, None], gaussian.whiten(fit.rival.mean), 0)
        status = first_failure((fit.status != Status.NOT_FINITE.value, Status.NOT_FINITE))
        frame = Frame(gaussian.mean, gaussian.factor, anchors, status)
    return frame._replace(starts=jitter(start_key, density, frame.to_positions, frame.starts))


def jitter(
    key: Array, density: Bound, to_positions: Callable[[Array], Array], anchors: Array
) -> Array:
    """Move each anchor by up to two units a coordinate, or less where the density ends."""
    radii = jnp.array([2, 1, 0.3, 0.1, 0.01, 0], anchors.dtype)
    noise = 2 * random.uniform(key, anchors.shape, anchors.dtype) - 1
    candidates = anchors[:, None] + radii[:, None] * noise[:, None]
    finite = jnp.isfinite(density.map_draws(to_positions(candidates)))
    return candidates[jnp.arange(len(anchors)), jnp.argmax(finite, axis=1)]


def map_chains(fn: Callable[..., Any], *arguments: Array) -> Any:
    """Run chains whose steps vary in length: in turn on a CPU, where ``vmap`` would wait."""
    if jax.default_backend() == "cpu":
        return lax.map(lambda lane: fn(*lane), arguments)
    return jax.vmap(fn)(*arguments)
