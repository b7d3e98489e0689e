"""Many short HMC chains, run in step in the coordinates that make a proposal standard normal.

The whole ensemble moves as one array, with its random numbers drawn beforehand. That compiles
and runs several times faster than a ``vmap`` of a single-chain kernel. It also lets a trajectory
cross a region of zero density, and lets a density with no gradient borrow the proposal's.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.program import Program
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.diagnostics import variance_of_mean
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.proposals.flow import Flow
from jaxbayes_kernels import random, special

NUM_CHAINS = 64
_TUNING_STEPS = 16
_MAX_LEAPFROGS = 24
# A quarter turn gives an independent draw from a standard normal.
_DURATION = 1.6
_DIVERGENCE = 100.0


class State(NamedTuple):
    """What one run hands to the next."""

    positions: Array
    """``(chain, dimension)``."""
    step_size: Array
    duration: Array


class Run(NamedTuple):
    """The draws of one run, after its tuning steps."""

    positions: Array
    """``(chain, draw, dimension)``."""
    log_densities: Array
    efficiency: Array
    """The fewest effective draws for each draw, over every coordinate and its size."""
    divergent_share: Array


def begin(positions: np.ndarray) -> State:
    """Chains at these positions."""
    settings = 0.8 * positions.shape[1] ** -0.25, _DURATION
    return State(jnp.asarray(positions), *(jnp.asarray(x, positions.dtype) for x in settings))


@jax.jit
def run(
    key: Array, density: Program, proposal: Gaussian | Flow, state: State, effort: int
) -> tuple[State, Run]:
    """Tune for a few steps, and then draw. The time taken is in proportion to ``effort``."""
    (num_chains, dimension), dtype = state.positions.shape, state.positions.dtype
    bound, has_gradient = density.bind(), not derivative_problem(density, 1)

    def log_target(standard: Array) -> tuple[Array, tuple[Array, Array, Array]]:
        positions, log_proposal = proposal.push(standard)
        log_density = bound.map(positions)
        values = log_density - log_proposal - jnp.sum(standard**2, axis=1) / 2
        return values.sum(), (values, positions, log_density)

    def trajectory(standard: Array, momentum: Array, step: Array, count: Array) -> tuple:
        """Position Verlet, which needs no gradient from the trajectory before."""

        def leapfrog(_: int, phase: tuple[Array, Array]) -> tuple[Array, Array]:
            standard, momentum = phase
            standard += step / 2 * momentum
            force = jax.grad(log_target, has_aux=True)(standard)[0] if has_gradient else -standard
            momentum += step * jnp.where(jnp.isfinite(force), force, 0)
            return standard + step / 2 * momentum, momentum

        return lax.fori_loop(0, count, leapfrog, (standard, momentum))

    def transition(number: Array, carry: tuple) -> tuple:
        (standard, value, *visible), step_size, duration, _ = carry
        draws = random.uniform(jax.random.fold_in(key, number), (num_chains, dimension + 2), dtype)
        momentum = special.ndtri(draws[:, 2:])
        # Now and then a much shorter step lets a chain into, and out of, a tight corner.
        step = jnp.minimum(step_size, duration) * jnp.minimum(
            0.8 + 0.4 * draws[:, :1], 8 * draws[:, :1]
        )
        count = jnp.minimum(jnp.round(duration / step_size), _MAX_LEAPFROGS).astype(int)
        # The very first transition only evaluates the density where the chains stand.
        count = jnp.where(number == 0, 0, jnp.maximum(count, 1))
        moved, final = trajectory(standard, momentum, step, count)
        new = (moved, *log_target(moved)[1])
        gain = new[1] - value + jnp.sum(momentum**2 - final**2, axis=1) / 2
        accept = (jnp.log(draws[:, 1]) < gain) & (new[1] < jnp.inf) | (number == 0)
        kept = tuple(
            jnp.where(accept.reshape(-1, *[1] * (a.ndim - 1)), a, b)
            for a, b in zip(new, (standard, value, *visible), strict=True)
        )
        tuning = (number > 0) & (number < _TUNING_STEPS * effort)
        tuned = _tune(step_size, duration, gain, has_gradient)
        step_size, duration = jnp.where(tuning, tuned, jnp.stack([step_size, duration]))
        diverged = jnp.isfinite(gain) & (gain < -_DIVERGENCE) & has_gradient
        return kept, step_size, duration, diverged.mean(dtype=dtype)

    def record(carry: tuple, index: Array) -> tuple[tuple, tuple]:
        carry = lax.fori_loop(index * effort, (index + 1) * effort, transition, carry)
        return carry, (carry[0], carry[3])

    zeros = jnp.zeros(num_chains, dtype)
    chains = (proposal.pull(state.positions)[0], zeros, state.positions, zeros)
    length = _TUNING_STEPS + max(64, dimension // 4)
    carry, (history, diverged) = lax.scan(
        record, (chains, *state[1:], zeros[0]), jnp.arange(length)
    )
    standard, values, positions, log_densities = (x[_TUNING_STEPS:].swapaxes(0, 1) for x in history)
    features = jnp.concatenate([standard, jnp.abs(standard), values[..., None]], axis=2)
    efficiency = jnp.min(features.var(axis=(0, 1)) / variance_of_mean(features)) / values.size
    result = Run(positions, log_densities, efficiency, diverged[_TUNING_STEPS:].mean())
    return State(positions[:, -1], *carry[1:3]), result


def _tune(step_size: Array, duration: Array, gain: Array, has_gradient: bool) -> Array:
    """A shorter step cures errors of integration. Only a shorter trajectory avoids a wall."""
    chance = jnp.where(jnp.isnan(gain), 0, jnp.exp(jnp.minimum(gain, 0)))
    inside = gain != -jnp.inf
    if has_gradient:
        step_size *= jnp.exp(chance.sum() / jnp.maximum(inside.sum(), 1) - 0.8)
    passing = inside.mean(dtype=gain.dtype) - 0.5 if has_gradient else chance.mean() - 0.3
    duration = jnp.minimum(duration * jnp.exp(passing), _DURATION)
    return jnp.stack([jnp.minimum(step_size, 0.8), duration])
