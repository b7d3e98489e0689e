"""Metropolis moves for a population of particles, which need no gradient and no tuning.

Every proposal is built from a pilot population, so the moves do not depend on the units, and
leave the target of any other population exactly invariant.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.inference.gaussian import Gaussian
from jaxbayes_kernels import random, special

# How often each proposal is used: autoregressive, differential, and a jump between modes.
_SHARES = np.array([0.5, 0.4, 0.1])
_TARGET_ACCEPTANCE = 0.25
_TARGET_MEMORY = 0.15
# A NaN this far down the reference's tail is overflow at a point that holds no mass.
_FAR_TAIL = 50


class Particles(NamedTuple):
    """Positions, with the two factors of the model's density at each."""

    position: Array
    log_prior: Array
    loglikelihood: Array
    """Spelt as BlackJAX's nested sampler reads it."""

    def take(self, index: Array | slice) -> Particles:
        """Index the first axis."""
        return Particles(*(leaf[index] for leaf in self))

    @property
    def positive(self) -> Array:
        """Whether the density is positive and finite."""
        return jnp.isfinite(self.log_prior + self.loglikelihood)

    @property
    def undefined(self) -> Array:
        """Whether the density is NaN or +inf."""
        return ~(self.log_prior + self.loglikelihood < jnp.inf) & (self.log_prior != -jnp.inf)


class Tuning(NamedTuple):
    """The settings of one stage's moves."""

    num_steps: Array
    step_sizes: Array
    """Of the autoregressive and differential proposals."""


class Guide(NamedTuple):
    """What the proposals are built from."""

    donors: Array
    gaussian: Gaussian

    @classmethod
    def from_pilot(cls, positions: Array) -> Guide:
        """From positions of shape ``(..., dimension)``."""
        return cls(positions.reshape(-1, positions.shape[-1]), Gaussian.from_draws(positions))


class MoveInfo(NamedTuple):
    """How one stage's moves went."""

    acceptance: Array
    """The rate for each of the two tuned proposals."""
    memory: Array
    """Kendall's tau between start and end, for each coordinate and then the likelihood."""
    saw_nan: Array


def initial_tuning(dimension: int) -> Tuning:
    """Settings that suit a normal target."""
    step_sizes = jnp.array([1, 2.38 / (2 * dimension) ** 0.5], float)
    return Tuning(jnp.array(10, jnp.int32), step_sizes)


def retune(tuning: Tuning, pilot: MoveInfo) -> Tuning:
    """The next stage's settings, from how each pilot run fared in this one."""
    dimension = pilot.memory.shape[-1] - 1
    memory = jnp.clip(pilot.memory.mean(axis=0).max(), 0.02, 0.9)
    # Memory fades about geometrically with the number of steps.
    wanted = jnp.ceil(tuning.num_steps * float(np.log(_TARGET_MEMORY)) / jnp.log(memory))
    num_steps = jnp.clip(wanted, 3, min(25 + 5 * dimension, 250)).astype(jnp.int32)
    growth = jnp.exp(2 * (pilot.acceptance.mean(axis=0) - _TARGET_ACCEPTANCE))
    return Tuning(num_steps, jnp.minimum(tuning.step_sizes * growth, jnp.array([2, 1])))


def move(
    key: Array,
    start: Particles,
    evaluate_fn: Callable[[Array], Particles],
    log_target_fn: Callable[[Particles], Array],
    guide: Guide,
    tuning: Tuning,
) -> tuple[Particles, MoveInfo]:
    """Run a Metropolis chain from each particle."""
    count, dimension = start.position.shape
    dtype = start.position.dtype

    def step(index: Array, carry: tuple[Particles, Array, Array]) -> tuple[Particles, Array, Array]:
        current, accepted, saw_nan = carry
        noise = random.uniform(jax.random.fold_in(key, index), (count, dimension + 5), dtype)
        kind = jnp.sum(noise[:, :1] > np.cumsum(_SHARES)[:2].astype(dtype), axis=1)
        position, log_correction = _propose(noise[:, 2:], kind, current.position, guide, tuning)
        proposed = evaluate_fn(position)
        log_ratio = log_target_fn(proposed) - log_target_fn(current) + log_correction
        accept = proposed.positive & (jnp.log(noise[:, 1]) < log_ratio)
        remote = proposed.log_prior < current.log_prior - _FAR_TAIL
        saw_nan |= jnp.any(proposed.undefined & ~remote & jnp.isfinite(position).all(axis=1))
        accepted += jnp.sum(accept[:, None] & (kind[:, None] == jnp.arange(2)), 0, dtype)
        kept = jax.tree.map(lambda new, old: jnp.where(accept, new.T, old.T).T, proposed, current)
        return kept, accepted, saw_nan

    carry = start, jnp.zeros(2, dtype), jnp.array(False)
    end, accepted, saw_nan = lax.fori_loop(jnp.int32(0), tuning.num_steps, step, carry)
    tried = tuning.num_steps * (count * _SHARES[:2]).astype(dtype)
    memory = jnp.mean(_pair_order(start) * _pair_order(end), axis=0)
    return end, MoveInfo(accepted / tried, memory, saw_nan)


def _propose(
    noise: Array, kind: Array, position: Array, guide: Guide, tuning: Tuning
) -> tuple[Array, Array]:
    """Proposals from uniform noise, and the log ratio of backward to forward density.

    The autoregressive proposal is reversible for the pilot's normal fit, and at full step is an
    independent draw from it. The differential one (ter Braak 2006) adds a multiple of the
    difference of two donors, which suits heavy tails and each of several modes. The whole
    difference carries a particle from one donor's mode to the other's.
    """
    # Sizes range over a factor of twelve, mostly near the top, to reach into narrow regions.
    jitter = jnp.exp(0.5 - 2.5 * noise[:, :1] ** 2)
    size = jnp.minimum(tuning.step_sizes[0] * jitter, 1)
    before = guide.gaussian.whiten(position)
    after = jnp.sqrt(1 - size**2) * before + size * special.ndtri(noise[:, 3:])
    log_correction = jnp.sum((after - before) * (after + before), axis=1) / 2

    pairs = guide.donors.at[(noise[:, 1:3] * len(guide.donors)).astype(jnp.int32)].get(mode="clip")
    multiple = jnp.where(kind[:, None] == 2, 1, tuning.step_sizes[1] * jitter)
    shifted = position + multiple * (pairs[:, 0] - pairs[:, 1])
    proposal = jnp.where(kind[:, None] == 0, guide.gaussian.colour(after), shifted)
    return proposal, jnp.where(kind == 0, log_correction, 0)


def _pair_order(particles: Particles) -> Array:
    """Which of each pair is the larger. Partners are far apart, as copies sit side by side."""
    values = jnp.column_stack([particles.position, particles.loglikelihood])
    return jnp.sign(values - jnp.roll(values, len(values) // 3, axis=0))
