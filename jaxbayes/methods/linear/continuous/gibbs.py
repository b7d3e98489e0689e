"""One blocked Gibbs sampler for every prior.

A sweep moves the global scale with the coefficients and sigma integrated out (Johndrow, Orenstein
and Bhattacharya 2020), draws sigma and the coefficients exactly, and then updates the local scales.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.inference.diagnostics import MAX_RHAT, Diagnostics
from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.linear.continuous.forms import Factor, Form
from jaxbayes.methods.linear.continuous.priors import PRIORS
from jaxbayes_kernels import random

NUM_STRETCHES = 4
"""Each chain is cut into this many stretches, whose spread gives the standard errors."""
MIN_ESS = 400
_TARGET_ACCEPTANCE = 0.4
_TUNING_RATE = 0.05


class Problem(NamedTuple):
    """The data, the prior's shape, and the scale of tau's half-Cauchy prior."""

    form: Form
    num_rows: Array | float
    shape: Array | float
    global_scale: Array | float


class State(NamedTuple):
    """The local variances, log tau, and the log of the sd of its proposals."""

    local: Array
    log_tau: Array
    log_step: Array


class Trace(NamedTuple):
    """A chain's draws, and for each stretch the average conditional mean of the coefficients."""

    level: Array
    coefficients: Array
    sigma: Array
    tau: Array
    means: Array

    def monitored(self) -> Array:
        """All that the diagnostics read: the coefficients, and then sigma and tau."""
        scales = jnp.stack([self.sigma, self.tau], axis=-1)
        return jnp.concatenate([self.coefficients, jnp.log(scales)], axis=-1)


def start(key: Array, problem: Problem) -> State:
    """Scales that differ widely between chains."""
    noise = random.normal(random.cheap_key(key), (problem.form.num_columns + 1,))
    return State(jnp.exp(2 * noise[1:]), 1.5 * noise[0], jnp.zeros(()))


def run(
    key: Array,
    problem: Problem,
    state: State,
    num_warmup: Array | int,
    thin: Array | int,
    *,
    prior: str,
    num_draws: int,
) -> tuple[State, Trace]:
    """Tune for ``num_warmup`` sweeps, and then keep one draw in every ``thin``."""
    sweep_key, level_key = jax.random.split(random.cheap_key(key))
    length = num_draws // NUM_STRETCHES
    zeros = jnp.zeros(problem.form.num_columns)

    def keep_one(carry: tuple[State, Array], number: Array) -> tuple[tuple, tuple]:
        # The warm-up runs ahead of the first draw, so that the sweep is compiled once.
        first = jnp.where(number == 0, -num_warmup, 0)
        draw_key = jax.random.fold_in(sweep_key, number)

        def one(count: Array, inner: tuple) -> tuple:
            state, total, _, _ = inner
            key, tuning = jax.random.fold_in(draw_key, count - first), count < 0
            state, mean, coefficients, sigma = sweep(key, problem, state, prior, tuning)
            return state, jnp.where(tuning, total, total + mean), coefficients, sigma

        state, sums = carry
        state, total, *draw = lax.fori_loop(first, thin, one, (state, zeros, zeros, jnp.zeros(())))
        return (state, sums.at[number // length].add(total)), (*draw, state.log_tau)

    sums = jnp.zeros((NUM_STRETCHES, len(zeros)))
    (state, sums), (coefficients, sigma, log_tau) = lax.scan(
        keep_one, (state, sums), jnp.arange(num_draws)
    )
    level = sigma * random.normal(level_key, sigma.shape) / jnp.sqrt(problem.num_rows)
    return state, Trace(level, coefficients, sigma, jnp.exp(log_tau), sums / (length * thin))


def sweep(
    key: Array, problem: Problem, state: State, prior: str, tuning: Array | bool
) -> tuple[State, Array, Array, Array]:
    """The new state, the coefficients' conditional mean, their draw, and sigma."""
    global_key, sigma_key, draw_key, local_key = jax.random.split(key, 4)
    log_tau, factor, accepted = _move_global(global_key, problem, state)
    overall = jnp.exp(2 * log_tau)
    sigma = jnp.sqrt(factor.residual / (2 * random.gamma(sigma_key, (problem.num_rows - 1) / 2)))
    mean, deviation = problem.form.draw(draw_key, factor, overall * state.local)
    coefficients = mean + sigma * deviation
    energy = (coefficients / sigma) ** 2 / (2 * overall)
    local = PRIORS[prior].update_fn(local_key, state.local, energy, jnp.asarray(problem.shape))
    change = jnp.where(tuning, _TUNING_RATE * (accepted - _TARGET_ACCEPTANCE), 0)
    return State(local, log_tau, state.log_step + change), mean, coefficients, sigma


def check_lengths(num_chains: int, num_draws: int, num_warmup: int, thin: int | None) -> None:
    """Refuse a run that could not be diagnosed."""
    check_count("num_chains", num_chains, most=1024)
    check_count("num_draws", num_draws, least=4 * NUM_STRETCHES)
    check_count("num_warmup", num_warmup, least=0)
    check_count("thin", 1 if thin is None else thin, most=2**20)
    if num_draws % NUM_STRETCHES:
        raise InputError(f"num_draws must be a multiple of {NUM_STRETCHES}, not {num_draws}.")


def default_thin(num_columns: int) -> int:
    """With few columns a sweep costs next to nothing, and tau moves slowly."""
    return min(max(256 // num_columns, 4), 16)


def least_ess(checks: Diagnostics) -> Array:
    """The least effective sample size, in the bulk or the tails of any quantity."""
    return jnp.minimum(checks.ess_bulk.min(), checks.ess_tail.min())


def status(checks: Diagnostics, means: Array) -> Array:
    """Whether the chains can be trusted."""
    return first_failure(
        (jnp.isfinite(means).all(), Status.NOT_FINITE),
        (checks.rhat.max() <= MAX_RHAT, Status.CHAINS_DISAGREE),
        (least_ess(checks) >= MIN_ESS, Status.FEW_EFFECTIVE_DRAWS),
    )


def _move_global(key: Array, problem: Problem, state: State) -> tuple[Array, Factor, Array]:
    """A Metropolis step for log tau, the factor where it ends, and whether it was accepted."""
    kernel = problem.form.kernel(state.local)

    def visit(log_tau: Array) -> tuple[Array, Array, Factor]:
        factor = problem.form.factor(kernel, jnp.exp(2 * log_tau))
        relative = log_tau - jnp.log(problem.global_scale)
        log_likelihood = -factor.log_root - (problem.num_rows - 1) / 2 * jnp.log(factor.residual)
        return log_likelihood - jnp.logaddexp(relative, -relative), log_tau, factor

    side, length, chance = random.uniform(key, (3,))
    # A proposal that avoids tiny moves mixes faster than a normal one, at the same cost.
    move = jnp.sign(side - 0.5) * (0.5 + length) * jnp.exp(state.log_step)
    here, there = visit(state.log_tau), visit(state.log_tau + move)
    accepted = jnp.log(chance) < there[0] - here[0]
    _, log_tau, factor = jax.tree.map(lambda new, old: jnp.where(accepted, new, old), there, here)
    return log_tau, factor, accepted
