"""The evidence for one number of components, by sequential Monte Carlo over the rows.

The particles start from the prior and take in the rows a few at a time. Each stage draws the
parameters, reallocates the rows so far, weights each particle by how well it predicts the next
rows, and resamples. The particles' mean weight estimates the evidence, and their lines of descent
its error (Chan and Lai 2013).
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.bayes.guide import NUM_STEPS, Guide
from jaxbayes.methods.mixtures.families import Mixture, Points
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.allocation import Law, Seen, StepFn, sweep
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes_kernels import random

# A stage adds rows until its weights are worth this share of the particles.
LEAST_SHARE = 0.7
# It adds between these shares of the rows so far.
LEAST_GROWTH, MOST_GROWTH = 0.02, 0.4

Path = Law | Guide


class Run(NamedTuple):
    """The estimates from one population, in standard units."""

    log_z: Array
    se: Array
    mean_log_likelihood: Array
    mean_log_likelihood_se: Array


class _Particles(NamedTuple):
    components: Components
    seen: Seen
    founder: Array
    """The first particle in each one's line of descent."""


class _State(NamedTuple):
    stage: Array
    time: Array
    """The rows so far, plus the steps of fading."""
    particles: _Particles
    log_weights: Array
    """Their mean estimates the evidence of the rows so far."""
    final_sweeps: Array
    log_likelihood: Array
    """Each particle's total over the final sweeps."""


def run(
    key: Array, path: Path, points: Points, used: Array, num_particles: int, final_sweeps: int = 0
) -> Run:
    """Integrate over the slots that are ``used``.

    The posterior mean of the log-likelihood needs some ``final_sweeps`` over all the rows.
    """
    count = (points.weights > 0).sum()
    last = count + (NUM_STEPS if isinstance(path, Guide) else 0)

    def law_at(time: Array | int) -> Law:
        return path.law(time - count) if isinstance(path, Guide) else path

    def stage(state: _State) -> _State:
        keys = jax.random.split(jax.random.fold_in(key, state.stage), 4)
        law, (components, seen, founder) = law_at(state.time), state.particles
        components = law.update(keys[0], components, seen, used[:, None])
        log_likelihood, seen = sweep(
            keys[1], law, components, points, jnp.minimum(state.time, count)
        )
        step_fn, first = law.predictor(components, seen, points)
        start = _Intake(state.time, state.log_weights, seen, first)
        time, log_weights, seen, _ = _take_in(keys[2], step_fn, start, count)
        if isinstance(path, Guide):
            is_fading = (state.time >= count) & (state.time < last)
            log_weights += lax.cond(is_fading, path.log_ratio, lambda *_: zeros, time - count, seen)
            time += is_fading
        particles = _Particles(components, seen, founder)
        is_final, total = state.time == last, state.log_likelihood
        is_even = _are_even(log_weights) | is_final
        particles, log_weights = lax.cond(
            is_even, lambda key, *kept: kept, _resample, keys[3], particles, log_weights
        )
        total += jnp.where(is_final, log_likelihood, 0) if final_sweeps else 0
        done = state.final_sweeps + is_final
        return _State(state.stage + 1, time, particles, log_weights, done, total)

    def unfinished(state: _State) -> Array:
        return (state.time < last) | (state.final_sweeps < final_sweeps)

    law, slots, size = law_at(0), len(used), len(points.values)
    unit = Mixture(
        jnp.ones(slots), jnp.zeros((slots, size)), jnp.tile(jnp.eye(size), (slots, 1, 1))
    )
    components = lanes.from_mixture(law.family, unit, num_particles)
    nothing = jax.eval_shape(lambda: sweep(key, law, components, points, 0)[1])
    zero, zeros = jnp.zeros((), int), jnp.zeros(num_particles)
    first = _Particles(components, jax.tree.map(jnp.zeros_like, nothing), jnp.arange(num_particles))
    end = lax.while_loop(unfinished, stage, _State(zero, zero, first, zeros, zero, zeros))

    def spread(values: Array) -> Array:
        """The sd of a sum over the particles, whose lines of descent are nearly independent."""
        return jnp.sqrt(num_particles * zeros.at[end.particles.founder].add(values).var(ddof=1))

    weights, log_z = _normalised(end.log_weights)
    each = end.log_likelihood / max(final_sweeps, 1)
    mean = weights @ each
    return Run(log_z, spread(weights), mean, spread(weights * (each - mean)))


class _Intake(NamedTuple):
    time: Array
    log_weights: Array
    seen: Seen
    state: Any


def _take_in(key: Array, step_fn: StepFn, start: _Intake, stop: Array) -> _Intake:
    """Add rows for as long as the weights stay even, within the limits on growth."""
    least, most = (start.time * (1 + growth) for growth in (LEAST_GROWTH, MOST_GROWTH))

    def step(now: _Intake) -> _Intake:
        log_ratio, *rest = step_fn(jax.random.fold_in(key, now.time), now.time, *now[2:])
        return _Intake(now.time + 1, now.log_weights + log_ratio, *rest)

    def unfinished(now: _Intake) -> Array:
        is_due = (now.time <= least) | ((now.time <= most) & _are_even(now.log_weights))
        return is_due & (now.time < stop)

    return lax.while_loop(unfinished, step, start)


def _normalised(log_weights: Array) -> tuple[Array, Array]:
    """Weights that sum to one, and the log of their mean before that."""
    largest = log_weights.max()
    weights = jnp.exp(log_weights - largest)
    return weights / weights.sum(), largest + jnp.log(weights.mean())


def _are_even(log_weights: Array) -> Array:
    weights = jnp.exp(log_weights - log_weights.max())
    return weights.mean() ** 2 > LEAST_SHARE * (weights**2).mean()


def _resample(key: Array, particles: _Particles, log_weights: Array) -> tuple[_Particles, Array]:
    """Systematic resampling."""
    size, (weights, log_mean) = len(log_weights), _normalised(log_weights)
    ends = jnp.floor(jnp.cumsum(weights) * size + random.uniform(key)).astype(jnp.int32)
    parents = jnp.cumsum(jnp.zeros(size, jnp.int32).at[ends[:-1]].add(1, mode="drop"))
    kept = jax.tree.map(lambda x: x.at[..., parents].get(mode="promise_in_bounds"), particles)
    return kept, jnp.full(size, log_mean)
