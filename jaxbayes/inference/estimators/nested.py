"""Nested sampling (Skilling 2006), on BlackJAX's kernel with our moves inside it."""

import math
from functools import partial
from typing import Any, NamedTuple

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
# A run may stop once its live points could add no more than this share of its evidence.
_LIVE_SHARE = 0.01


class _Integral(NamedTuple):
    """One run's progress."""

    floor: Array
    """Every log-likelihood up to this one has been counted."""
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
    """Replace the lower half of each run's ``size`` live points until the rest add little."""
    start_key, key = jax.random.split(key)
    start, evaluate_fn = runs.start(start_key, split, size), runs.evaluator(split)
    num_delete = size // 2

    def stage(state: _State) -> _State:
        guide = Guide.from_pilot(runs.pilots(state.particles.position))

        def replace(key: Array, live: Any, floor: Array) -> tuple[Particles, MoveInfo]:
            def log_target(particles: Particles) -> Array:
                return jnp.where(particles.loglikelihood > floor, particles.log_prior, -jnp.inf)

            parent_key, key = jax.random.split(key)
            above = live.particles.loglikelihood > floor
            weights = jax.nn.softmax(jnp.where(above | ~above.any(), 0.0, -jnp.inf))
            parents = live.particles.take(resampling.systematic(parent_key, weights, num_delete))
            new, info = moves.move(key, parents, evaluate_fn, log_target, guide, state.tuning)
            # A run with nothing above its floor has ended, and has no need to mix.
            return new, info._replace(memory=jnp.where(above.any(), info.memory, 0))

        kernel = ns.build_kernel(partial(ns.delete_fn, num_delete=num_delete), replace)
        keys = jax.random.split(jax.random.fold_in(key, state.stage), runs.NUM_RUNS)
        live, dead = jax.vmap(kernel)(keys, ns.NSState(state.particles))
        floors = dead.particles.loglikelihood.max(axis=1)
        return _State(
            state.stage + 1,
            live.particles,
            jax.vmap(_raise_floor)(state.integral, state.particles.loglikelihood, floors),
            moves.retune(state.tuning, runs.pilots(dead.update_info)),
            state.health.after(dead.update_info),
        )

    def finished(state: _State) -> Array:
        most = state.integral.log_mass + state.particles.loglikelihood.max(axis=1)
        return jnp.all(most < state.integral.log_z + math.log(_LIVE_SHARE))

    nothing = jnp.full(runs.NUM_RUNS, -jnp.inf, float)
    first = _State(
        stage=jnp.zeros((), int),
        particles=start.particles,
        integral=_Integral(nothing, jnp.zeros(runs.NUM_RUNS), nothing),
        tuning=moves.initial_tuning(start.particles.position.shape[-1]),
        health=runs.Health.fresh(),
    )
    end = lax.while_loop(lambda state: ~finished(state) & (state.stage < max_stages), stage, first)
    whole = jax.vmap(_raise_floor, (0, 0, None))(end.integral, end.particles.loglikelihood, jnp.inf)
    return runs.combine(whole.log_z, start.mass, end.health, (finished(end), Status.OUT_OF_STAGES))


def _raise_floor(integral: _Integral, log_likelihood: Array, floor: Array) -> _Integral:
    """Count the live points up to a new floor, each for an equal share of the remaining mass.

    Unlike the usual ``exp(-1 / n)`` shrinkage, this is unbiased for the evidence, so runs can
    be averaged. Points tied on a plateau are counted together, and ignored while they stay live.
    """
    uncounted = log_likelihood > integral.floor
    log_share = integral.log_mass - jnp.log(jnp.maximum(uncounted.sum(), 1))
    passed = jnp.where(uncounted & (log_likelihood <= floor), log_likelihood, -jnp.inf)
    log_z = jnp.logaddexp(integral.log_z, log_share + jax.nn.logsumexp(passed))
    floor = jnp.maximum(floor, integral.floor)
    return _Integral(floor, log_share + jnp.log(jnp.sum(log_likelihood > floor)), log_z)


def _check(model: Model, options: Options) -> None:
    prior.check_prior(model)
    runs.run_size(model, options)


def _run(key: Array, model: Model, options: Options, _: None) -> Estimate:
    size = runs.run_size(model, options)
    return nested(key, prior.split(model), size, options.num_stages or _MAX_STAGES)


ESTIMATORS = {"nested": Estimator(_run, ("num_draws", "num_stages"), _check)}
