"""Nested sampling (Skilling 2006), from BlackJAX's deletion and resampling steps and our moves.

The pilots set each likelihood floor for every run. A run that chose its own would be biased
upwards whenever its points are correlated, by an amount that the spread of the runs cannot show.
"""

import math
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from blackjax.ns import base as ns
from blackjax.smc import resampling
from jax import Array, lax

from jaxbayes.inference import prior
from jaxbayes.inference.estimators import moves, runs
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options
from jaxbayes.inference.estimators.moves import Guide, MoveInfo, Particles, Tuning
from jaxbayes.inference.model import Model
from jaxbayes.inference.prior import Split
from jaxbayes.inference.status import Status

_MAX_STAGES = 2000
# The runs stop once the pilots' live points could add no more than this share of the evidence.
_LIVE_SHARE = 0.01


class _Integral(NamedTuple):
    """Each run's progress."""

    log_mass: Array
    """The prior mass above the floor."""
    log_z: Array


class _State(NamedTuple):
    stage: Array
    particles: Particles
    integral: _Integral
    tuning: Tuning
    health: runs.Health


@partial(jax.jit, static_argnames="size")
def nested(key: Array, split: Split, size: int, max_stages: int) -> Estimate:
    """Raise a floor under each run's ``size`` live points until those above it add little."""
    start_key, key = jax.random.split(key)
    start, evaluate_fn = runs.start(start_key, split, size), runs.evaluator(split)

    def stage(state: _State) -> _State:
        live = state.particles
        guide, floor = Guide.from_pilot(runs.pilots(live.position)), _next_floor(live)
        survivors = jnp.sum(live.loglikelihood > floor, axis=1)
        # A run with no survivor has no mass left. It borrows points, which a pilot needs.
        donor = jnp.argmax(runs.pilots(survivors))
        sources = live.take(jnp.where(survivors > 0, jnp.arange(runs.NUM_RUNS), donor))

        def log_target(particles: Particles) -> Array:
            return jnp.where(particles.loglikelihood > floor, particles.log_prior, -jnp.inf)

        def refill(key: Array, run: Particles) -> tuple[Particles, MoveInfo]:
            parent_key, key = jax.random.split(key)
            above = run.loglikelihood > floor
            weights = jax.nn.softmax(jnp.where(above | ~above.any(), 0.0, -jnp.inf))
            parents = run.take(resampling.systematic(parent_key, weights, size))
            new, info = moves.move(key, parents, evaluate_fn, log_target, guide, state.tuning)
            # On a plateau at the top nothing survives, and nothing needs to mix.
            return new, info._replace(memory=jnp.where(above.any(), info.memory, 0))

        keys = jax.random.split(jax.random.fold_in(key, state.stage), runs.NUM_RUNS)
        particles, info = jax.vmap(refill)(keys, sources)
        return _State(
            state.stage + 1,
            particles,
            _raise_floor(state.integral, live.loglikelihood, floor),
            moves.retune(state.tuning, runs.pilots(info)),
            state.health.after(info),
        )

    def finished(state: _State) -> Array:
        integral, live = runs.pilots((state.integral, state.particles))
        most = jnp.max(integral.log_mass + live.loglikelihood.max(axis=1))
        return most < integral.log_z.max() + math.log(_LIVE_SHARE)

    first = _State(
        stage=jnp.zeros((), int),
        particles=start.particles,
        integral=_Integral(jnp.zeros(runs.NUM_RUNS), jnp.full(runs.NUM_RUNS, -jnp.inf, float)),
        tuning=moves.initial_tuning(start.particles.position.shape[-1]),
        health=runs.Health.fresh(),
    )
    end = lax.while_loop(lambda state: ~finished(state) & (state.stage < max_stages), stage, first)
    whole = _raise_floor(end.integral, end.particles.loglikelihood, jnp.array(jnp.inf))
    return runs.combine(whole.log_z, start.mass, end.health, (finished(end), Status.OUT_OF_STAGES))


def _next_floor(live: Particles) -> Array:
    """The largest log-likelihood in the lower half of the pilots' points."""
    pooled = jax.tree.map(lambda leaf: lax.collapse(leaf, 0, 2), runs.pilots(live))
    dead, _ = ns.delete_fn(ns.NSState(pooled), len(pooled.position) // 2)
    return pooled.loglikelihood[dead].max()


def _raise_floor(integral: _Integral, log_likelihood: Array, floor: Array) -> _Integral:
    """Count the live points up to a new floor, each for an equal share of its run's mass.

    Unlike the usual ``exp(-1 / n)`` shrinkage, this is unbiased for the evidence, so runs can
    be averaged. Points tied on a plateau are counted together.
    """
    log_share = integral.log_mass - math.log(log_likelihood.shape[1])
    above = log_likelihood > floor
    passed = jax.nn.logsumexp(jnp.where(above, -jnp.inf, log_likelihood), axis=1)
    log_mass = log_share + jnp.log(above.sum(axis=1, dtype=log_share.dtype))
    return _Integral(log_mass, jnp.logaddexp(integral.log_z, log_share + passed))


def _check(model: Model, options: Options) -> None:
    prior.check_prior(model)
    runs.run_size(model, options)


def _run(key: Array, model: Model, options: Options, _: None) -> Estimate:
    size = runs.run_size(model, options)
    return nested(key, prior.split(model), size, options.num_stages or _MAX_STAGES)


ESTIMATORS = {"nested": Estimator(_run, ("num_draws", "num_stages"), _check)}
