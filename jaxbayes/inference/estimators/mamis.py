"""Markov adaptive multiple importance sampling (Martino, Elvira, Luengo and Corander, 2015).

Equation numbers are those of *Interdisciplinary Bayesian Statistics*, chapter 8.
"""

import math

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.weighted import (
    Run,
    Target,
    bulk_key,
    count_nan,
    scatter,
    without_nan,
)
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes_kernels import random, spherical
from jaxbayes_kernels.batching import chunked

# The kernel sum passes over its draws once for every few means, so they must stay in cache.
_CACHE_MARGIN = 16


@jax.jit(static_argnames=("num_iterations", "epoch_length"))
def run(
    key: Array,
    density: Program,
    proposal: Gaussian,
    start: Array,
    scales: Array,
    move_scale: Array,
    num_iterations: int,
    epoch_length: int,
) -> Run:
    """Move the means through every epoch, then draw and weigh every iteration at once.

    The order is free because the moves never look at the draws, which also makes the mean
    weight unbiased for Z.
    """
    move_key, draw_key = jax.random.split(key)
    target = Target(density.bind(), proposal)
    shape = math.ceil(num_iterations / epoch_length) - 1, epoch_length
    history, num_nan = adapt(move_key, target, start, move_scale, shape)
    means = jnp.repeat(history, epoch_length, axis=0)[:num_iterations]
    noise = random.normal(bulk_key(draw_key), means.shape)
    draw = chunked(_draw, _CACHE_MARGIN * start.size)
    points, log_mixture = jax.vmap(draw, (0, 0, None))(noise, means, scales)
    return Run(points, jax.vmap(target.log_density)(points) - log_mixture, history[-1], num_nan)


def _draw(noise: Array, means: Array, scales: Array) -> tuple[Array, Array]:
    """A point from each member, and the log density of the whole mixture there (8.5)."""
    points, log_own = scatter(noise, means, scales)
    log_mixture = spherical.mixture_log_density(points, means, scales)
    # In very many dimensions the sum underflows, and a point's own member is all of it.
    return points, jnp.maximum(log_mixture, log_own - math.log(len(scales)))


def adapt(
    key: Array, target: Target, start: Array, move_scale: Array, shape: tuple[int, int]
) -> tuple[Array, Array]:
    """Sample Metropolis-Hastings with candidates from ``N(0, move_scale^2 I)``.

    ``shape`` is the number of rounds and of moves in each. Returns the start followed by the
    means after each round, and a count of NaN densities.
    """
    if not shape[0]:
        return start[None], jnp.zeros((), int)
    dimension, size = start.shape
    candidate_key, choice_key = jax.random.split(key)
    candidates = move_scale * random.normal(candidate_key, (dimension, math.prod(shape)))
    points = jnp.concatenate([start, candidates], axis=1)
    log_density = target.log_density(points)
    log_ratios = -0.5 * jnp.sum((points / move_scale) ** 2, axis=0) - without_nan(log_density)

    def move(members: Array, step: tuple[Array, Array]) -> tuple[Array, None]:
        candidate, (choice, threshold) = step
        worst, acceptance = replacement(log_ratios[members], log_ratios[candidate], choice)
        replaced = (jnp.arange(size) == worst) & (threshold < acceptance)
        return jnp.where(replaced, candidate, members), None

    def run_round(members: Array, steps: tuple[Array, Array]) -> tuple[Array, Array]:
        members, _ = lax.scan(move, members, steps)
        return members, members

    # A population is a set of indices into the points.
    first = jnp.arange(size)
    steps = size + jnp.arange(math.prod(shape)).reshape(shape)
    _, later = lax.scan(run_round, first, (steps, random.uniform(choice_key, (*shape, 2))))
    history = points[:, jnp.vstack([first, later])].swapaxes(0, 1)
    return history, count_nan(log_density)


def replacement(log_ratios: Array, log_candidate: Array, uniform: Array) -> tuple[Array, Array]:
    """Which member to replace, and the probability of doing so (8.11).

    A ratio is the candidates' density over the target's, and a member is chosen in proportion
    to its own. It is infinite outside the support, so such members go first and such a
    candidate is refused.
    """
    capped = jnp.minimum(log_ratios, jnp.finfo(log_ratios.dtype).max)
    ratios = jnp.exp(capped - capped.max())
    running = jnp.cumsum(ratios)
    total = running[-1]
    # The smallest member comes off before the candidate goes on, so nothing cancels. Where the
    # candidate is the smallest of all, (8.11) is one and this exceeds it.
    acceptance = total / (total - ratios.min() + jnp.exp(log_candidate - capped.max()))
    return jnp.sum(running < uniform * total), jnp.minimum(acceptance, 1)
