"""Independent runs of particles: their start, their diagnostics and their joint estimate.

Arrays of particles have shape ``(run, particle, ...)``. The first runs are pilots, which make
every adaptive choice and are left out of the estimate. Given the pilots, the other runs are
independent and each is unbiased for the evidence, so their spread is an honest error.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.inference.estimators.base import Estimate, Options, estimate_from
from jaxbayes.inference.estimators.moves import MoveInfo, Particles
from jaxbayes.inference.means import Mean, relative_terms
from jaxbayes.inference.model import Model
from jaxbayes.inference.prior import Split
from jaxbayes.inference.status import Status, first_failure

NUM_PILOTS = 8
NUM_COUNTED = 32
NUM_RUNS = NUM_PILOTS + NUM_COUNTED

_MAX_ROUNDS = 256
_MAX_MEMORY = 0.75
# Past this relative variance the runs are too skewed for their spread to be trusted.
_MAX_RUN_VARIANCE = 1.0
_MAX_PILED_SHARE = 0.01


class Start(NamedTuple):
    """Independent draws from the part of the prior where the likelihood is positive."""

    particles: Particles
    mass: Mean
    """The prior probability of that part."""


class Health(NamedTuple):
    """The worst that the moves have seen so far."""

    memory: Array
    saw_nan: Array

    @classmethod
    def fresh(cls) -> Health:
        """Before any move."""
        return cls(jnp.zeros(()), jnp.array(False))

    def after(self, info: MoveInfo) -> Health:
        """Coordinates may stay in separate modes, so only the likelihood's memory counts."""
        memory = jnp.maximum(self.memory, info.memory[:, -1].mean())
        return Health(memory, self.saw_nan | info.saw_nan.any())


def run_size(model: Model, options: Options) -> int:
    """The number of particles in each run."""
    least = NUM_COUNTED * _least_size(model.dimension)
    num_draws = options.num_draws or max(4096, 4 * least)
    if num_draws < least:
        raise InputError(
            f"Method {options.method!r} shares its particles among {NUM_COUNTED} runs, so "
            f"num_draws must be at least {least} for this model, not {num_draws}."
        )
    return -(-num_draws // NUM_COUNTED)


def _least_size(dimension: int) -> int:
    """The distinct points that each run needs, for the pilots to fit a covariance."""
    return max(16, -(-dimension // 2))


def pilots(tree: Any) -> Any:
    """The pilot runs of each array."""
    return jax.tree.map(lambda leaf: leaf[:NUM_PILOTS], tree)


def evaluator(split: Split) -> Callable[[Array], Particles]:
    """A function from positions to particles. Call this outside any loop."""
    log_prior, log_likelihood = split.log_prior.bind(), split.log_likelihood.bind()
    return lambda points: Particles(points, log_prior.map(points), log_likelihood.map(points))


def start(key: Array, split: Split, size: int) -> Start:
    """Draw from the prior until every run is full of points of positive density, or rounds end."""
    draw, evaluate_fn, total = split.draw.bind(), evaluator(split), NUM_RUNS * size

    def sample(number: Array) -> Particles:
        return evaluate_fn(draw.map(jax.random.split(jax.random.fold_in(key, number), total)))

    def one_round(carry: tuple[Array, Array, Particles, Array]) -> Any:
        number, found, kept, faults = carry
        new = sample(number)
        slots = jnp.where(new.positive, found + jnp.cumsum(new.positive) - 1, total)
        kept = jax.tree.map(lambda old, leaf: old.at[slots].set(leaf, mode="drop"), kept, new)
        # A very vague prior underflows, which drops its draws or piles them on a boundary.
        inside = jnp.isfinite(new.position).all(axis=1) & (new.log_prior != -jnp.inf)
        lost = ~inside & jnp.isfinite(new.loglikelihood)
        faults |= jnp.stack([(inside & new.undefined).any(), lost.any()])
        return number + 1, found + new.positive.sum(), kept, faults

    zero = jnp.zeros((), int)
    empty = jax.tree.map(jnp.zeros_like, jax.eval_shape(sample, zero))
    num_rounds, found, kept, (saw_nan, lost) = lax.while_loop(
        lambda carry: (carry[0] < _MAX_ROUNDS) & (carry[1] < total),
        one_round,
        (zero, zero, empty, jnp.zeros(2, bool)),
    )
    # Runs that are short of points repeat their own, and so stay independent of each other.
    distinct = jnp.clip(found // NUM_RUNS, 1, size)
    slots = jnp.arange(NUM_RUNS)[:, None] + NUM_RUNS * (jnp.arange(size) % distinct)
    kept = kept.take(slots % jnp.maximum(found, 1))
    ends = jnp.stack([kept.position.min(axis=(0, 1)), kept.position.max(axis=(0, 1))])
    piled = jnp.sum(kept.position == ends[:, None, None], axis=(1, 2)).max()
    status = first_failure(
        (~saw_nan, Status.NAN_DENSITY),
        (distinct >= _least_size(kept.position.shape[-1]), Status.POOR_OVERLAP),
        (~lost & (piled <= _MAX_PILED_SHARE * total), Status.DRAWS_OUTSIDE_SUPPORT),
    )
    tried = num_rounds.astype(float) * total
    variance = (tried - found) / tried / found
    return Start(kept, Mean(jnp.log(found / tried), variance, status, jnp.array(-jnp.inf)))


def combine(log_z: Array, mass: Mean, health: Health, *checks: tuple[Array, Any]) -> Estimate:
    """Average the evidences of the counted runs. ``checks`` come ahead of those on mixing."""
    terms, log_mean = relative_terms(log_z[NUM_PILOTS:])
    variance = jnp.var(terms, ddof=1)
    status = first_failure(
        (~health.saw_nan, Status.NAN_DENSITY),
        *checks,
        (health.memory <= _MAX_MEMORY, Status.POOR_MIXING),
        (variance <= _MAX_RUN_VARIANCE, Status.FEW_EFFECTIVE_DRAWS),
    )
    mean = Mean(log_mean, variance / NUM_COUNTED, status, jnp.array(jnp.nan))
    return estimate_from(mass.log_value + log_mean, mass, mean)
