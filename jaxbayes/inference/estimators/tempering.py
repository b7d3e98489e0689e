"""Carrying particles from the prior to the posterior through ``prior * likelihood ** b``."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from blackjax.smc import resampling
from blackjax.smc.ess import log_ess
from blackjax.smc.solver import dichotomy
from jax import Array, lax

from jaxbayes.inference.estimators import moves, runs
from jaxbayes.inference.estimators.base import Estimate
from jaxbayes.inference.estimators.moves import Guide, Particles, Tuning
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.means import mean_of
from jaxbayes.inference.prior import Split
from jaxbayes.inference.status import Status, inherit

# Xie et al. (2011) put the temperatures at quantiles of a Beta(0.3, 1).
_LADDER_POWER = 1 / 0.3
_TARGET_ESS = 0.8
_MIN_ESS = 0.2
_MAX_PARETO_K = 0.5
_STRETCHES = (4, 16, 64)


class Tempered(NamedTuple):
    """Two estimates from the same particles."""

    product: Estimate
    """The product over stages of the mean weight (*Frontiers* 12.3.14)."""
    integral: Estimate
    """The integral over temperature of the mean log-likelihood, less its discretisation error."""


class _State(NamedTuple):
    stage: Array
    temperature: Array
    particles: Particles
    log_weights: Array
    """Those of the latest stage."""
    reach: Array
    """The largest log-likelihood that the latest stage weighed."""
    log_z: Array
    """Each run's product and integral so far."""
    least_ess: Array
    tuning: Tuning
    health: runs.Health


@partial(jax.jit, static_argnames="size")
def temper(key: Array, split: Split, size: int, num_stages: int, adaptive: bool) -> Tempered:
    """Reweight, resample and move each run of ``size`` particles until ``b`` reaches one.

    The temperatures are ``(k / num_stages) ** (1 / 0.3)``. If ``adaptive``, each is instead as
    far on as keeps the pilots' effective sample size at 80%, and ``num_stages`` is a limit.
    """
    start_key, key = jax.random.split(key)
    start, evaluate_fn = runs.start(start_key, split, size), runs.evaluator(split)

    def stage(state: _State) -> _State:
        number, before = state.stage + 1, state.particles.loglikelihood
        rung = jnp.where(number < num_stages, (number / num_stages) ** _LADDER_POWER, 1)
        chosen = _next_temperature(runs.pilots(before).ravel(), state.temperature)
        temperature = jnp.where(adaptive, chosen, rung)
        gap = temperature - state.temperature
        log_weights = gap * before

        def log_target(particles: Particles) -> Array:
            return particles.log_prior + temperature * particles.loglikelihood

        keys = jax.random.split(jax.random.fold_in(key, number), (2, runs.NUM_RUNS))
        particles = jax.vmap(_resample)(keys[0], state.particles, log_weights)
        guide = Guide.from_pilot(runs.pilots(particles.position))
        particles, info = jax.vmap(
            lambda key, run: moves.move(key, run, evaluate_fn, log_target, guide, state.tuning)
        )(keys[1], particles)

        log_stone = jax.nn.logsumexp(log_weights, axis=1) - math.log(size)
        area = _corrected_trapezoid(log_weights, gap * particles.loglikelihood)
        return _State(
            number,
            temperature,
            particles,
            log_weights,
            before.max(),
            state.log_z + jnp.stack([log_stone, area]),
            jnp.minimum(state.least_ess, _ess_share(log_weights.ravel())),
            moves.retune(state.tuning, runs.pilots(info)),
            state.health.after(info),
        )

    first = _State(
        stage=jnp.zeros((), int),
        temperature=jnp.zeros(()),
        particles=start.particles,
        log_weights=jnp.zeros((runs.NUM_RUNS, size)),
        reach=jnp.zeros(()),
        log_z=jnp.zeros((2, runs.NUM_RUNS)),
        least_ess=jnp.ones(()),
        tuning=moves.initial_tuning(start.particles.position.shape[-1]),
        health=runs.Health.fresh(),
    )
    end = lax.while_loop(lambda s: (s.temperature < 1) & (s.stage < num_stages), stage, first)

    last = mean_of(end.log_weights.ravel(), _MAX_PARETO_K)
    checks = [
        (end.temperature == 1, Status.OUT_OF_STAGES),
        (last.status != Status.HEAVY_WEIGHTS.value, Status.HEAVY_WEIGHTS),
        (end.least_ess >= _MIN_ESS, Status.COARSE_PATH),
    ]
    unseen = _unseen_mass(end.particles, end.reach, evaluate_fn)

    def conclude(log_z: Array) -> Estimate:
        estimate = runs.combine(log_z, start.mass, end.health, *checks)
        # A few draws' worth of mass lies beyond the largest of any sample.
        seen = unseen <= jnp.maximum(estimate.se / 2, 10 / end.log_weights.size)
        estimate = estimate.requiring(inherit(estimate.status), (seen, Status.HEAVY_WEIGHTS))
        return estimate._replace(pareto_k=last.pareto_k)

    return Tempered(*map(conclude, end.log_z))


def _unseen_mass(
    particles: Particles, reach: Array, evaluate_fn: Callable[[Array], Particles]
) -> Array:
    """The posterior probability of a log-likelihood above ``reach``.

    Tails heavier than a working prior's hold mass that no tempered particle visits. Stretching
    each posterior particle along one axis, and weighting it, estimates that mass.
    """
    flat = jax.tree.map(lambda leaf: lax.collapse(leaf, 0, 2), particles)
    count, dimension = flat.position.shape
    frame, index = Gaussian.from_draws(flat.position), np.arange(count)
    stretch = np.resize(_STRETCHES, count).astype(flat.position.dtype)
    chosen = (index // len(_STRETCHES) % dimension)[:, None] == np.arange(dimension)
    standard = frame.whiten(flat.position)
    far = evaluate_fn(frame.colour(jnp.where(chosen, stretch[:, None] * standard, standard)))
    log_ratio = far.log_prior + far.loglikelihood - flat.log_prior - flat.loglikelihood
    beyond = far.positive & (far.loglikelihood > reach)
    return jnp.mean(jnp.where(beyond, stretch * jnp.exp(log_ratio), 0))


def _next_temperature(log_likelihood: Array, temperature: Array) -> Array:
    """The search is over the log of the step, which a vague prior makes minute at first."""

    def spare_ess(log_gap: Array) -> Array:
        return _ess_share(jnp.exp(log_gap) * log_likelihood) - _TARGET_ESS

    smallest = jnp.log(jnp.finfo(temperature.dtype).tiny) + 1
    largest = jnp.log1p(-temperature)
    log_gap = jnp.fmax(dichotomy(spare_ess, smallest, largest, eps=0.01), smallest)
    return jnp.where(log_gap < largest, jnp.minimum(temperature + jnp.exp(log_gap), 1), 1)


def _ess_share(log_weights: Array) -> Array:
    return jnp.exp(log_ess(log_weights - log_weights.max())) / log_weights.size


def _resample(key: Array, particles: Particles, log_weights: Array) -> Particles:
    return particles.take(resampling.systematic(key, jax.nn.softmax(log_weights), len(log_weights)))


def _corrected_trapezoid(before: Array, after: Array) -> Array:
    """One panel, from the log-likelihoods at its two ends, each times the panel's width.

    The slope of the mean log-likelihood is its variance, which removes the trapezoid's leading
    error (Friel, Hurn and Wyse 2014).
    """
    trapezoid = (before.mean(axis=1) + after.mean(axis=1)) / 2
    return trapezoid - (after.var(axis=1) - before.var(axis=1)) / 12
