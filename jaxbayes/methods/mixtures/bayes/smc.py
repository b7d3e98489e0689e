"""The evidence for one number of components, by sequential Monte Carlo over the rows.

The particles start from the prior and take in the rows a few at a time. Each stage draws the
parameters, reallocates the rows so far, weights each particle by how well it predicts the next
rows, and resamples. Nothing adapts, so the estimate of the evidence is unbiased.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Mixture, Points
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.allocation import Law, Seen, sweep
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes_kernels import random

# Each stage adds this share of the rows so far.
GROWTH = 0.15


class Run(NamedTuple):
    """The estimates from one population, in standard units."""

    log_z: Array
    se: Array
    mean_log_likelihood: Array
    mean_log_likelihood_se: Array


class _State(NamedTuple):
    stage: Array
    rows: Array
    components: Components
    seen: Seen
    founder: Array
    """The first particle in each one's line of descent."""
    log_z: Array
    final_sweeps: Array
    log_likelihood: Array
    """Each particle's total over the final sweeps."""


def run(
    key: Array, law: Law, points: Points, used: Array, num_particles: int, final_sweeps: int = 0
) -> Run:
    """Integrate over the slots that are ``used``.

    The posterior mean of the log-likelihood needs some ``final_sweeps`` over all the rows.
    """
    count = (points.weights > 0).sum()

    def stage(state: _State) -> _State:
        keys = jax.random.split(jax.random.fold_in(key, state.stage), 4)
        components = law.update(keys[0], state.components, state.seen, used[:, None])
        log_likelihood, seen = sweep(keys[1], law, components, points, (0, state.rows))
        rows = jnp.minimum(state.rows + 1 + (GROWTH * state.rows).astype(int), count)
        log_weights, seen = law.extend(keys[2], components, seen, points, (state.rows, rows))
        parents, log_mean = _resample(keys[3], log_weights)
        kept = jax.tree.map(
            lambda x: x.at[..., parents].get(mode="promise_in_bounds"),
            (components, seen, state.founder),
        )
        is_final = state.rows == count
        total = state.log_likelihood + jnp.where(is_final, log_likelihood, 0) if final_sweeps else 0
        log_z, done = state.log_z + log_mean, state.final_sweeps + is_final
        return _State(state.stage + 1, rows, *kept, log_z, done, total + 0 * state.log_likelihood)

    def unfinished(state: _State) -> Array:
        return (state.rows < count) | (state.final_sweeps < final_sweeps)

    slots, size = len(used), len(points.values)
    unit = Mixture(
        jnp.ones(slots), jnp.zeros((slots, size)), jnp.tile(jnp.eye(size), (slots, 1, 1))
    )
    components = lanes.from_mixture(law.family, unit, num_particles)
    nothing = jax.eval_shape(lambda: sweep(key, law, components, points, (0, 0))[1])
    zero, zeros = jnp.zeros((), int), jnp.zeros(num_particles)
    seen, founder = jax.tree.map(jnp.zeros_like, nothing), jnp.arange(num_particles)
    start = _State(zero, zero, components, seen, founder, zeros[0], zero, zeros)
    end = lax.while_loop(unfinished, stage, start)

    def spread(values: Array) -> Array:
        """The sd of a sum over the particles, whose lines of descent are nearly independent."""
        return jnp.sqrt(num_particles * zeros.at[end.founder].add(values).var(ddof=1))

    each = end.log_likelihood / max(final_sweeps, 1)
    mean_se = spread((each - each.mean()) / num_particles)
    return Run(end.log_z, spread(zeros + 1 / num_particles), each.mean(), mean_se)


def _resample(key: Array, log_weights: Array) -> tuple[Array, Array]:
    """Systematic resampling, and the log of the mean weight. Equal weights change nothing."""
    size, largest = len(log_weights), log_weights.max()
    sums = jnp.cumsum(jnp.exp(log_weights - largest))
    ends = jnp.floor(sums * (size / sums[-1]) + random.uniform(key)).astype(jnp.int32)
    parents = jnp.cumsum(jnp.zeros(size, jnp.int32).at[ends[:-1]].add(1, mode="drop"))
    return parents, largest + jnp.log(sums[-1] / size)
