"""Fitting a linear model under a continuous shrinkage prior."""

import functools
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxbayes.core.devices import Workers, jit_block
from jaxbayes.core.errors import ReliabilityWarning, check_count, check_level
from jaxbayes.core.program import check_untraced
from jaxbayes.inference.arrays import seed_key
from jaxbayes.inference.diagnostics import MAX_RHAT, Diagnostics, diagnose
from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.continuous import forms, gibbs, priors
from jaxbayes.methods.linear.continuous.results import Run, ShrinkageFit
from jaxbayes.methods.linear.design import read
from jaxbayes_kernels import random

_MOST_GROWTH = 8


def shrink(
    X: Any,
    y: Any,
    *,
    prior: str = "horseshoe",
    shape: float | None = None,
    global_scale: float = 1.0,
    level: float = 0.95,
    num_chains: int = 4,
    num_draws: int = 1000,
    num_warmup: int = 300,
    thin: int | None = None,
    max_thin: int = 100,
    devices: int | None = None,
    seed: int = 0,
) -> ShrinkageFit:
    """Regress with a prior that pulls small coefficients to zero and spares large ones.

    With the columns centred and of unit length, coefficient j is normal with mean 0 and sd
    ``sigma tau lambda_j`` (Frontiers 14.2.2.4). The intercept and ``log sigma`` have flat priors.

    Parameters
    ----------
    X, y
        A matrix or DataFrame and a vector, or a formula and its data.
    prior
        The law of each ``lambda_j``: "horseshoe", "lasso", "student-t" or "neg".
    shape
        The degrees of freedom of "student-t" (3), or the ``c`` of "neg" (0.5).
    global_scale
        The scale of the half-Cauchy prior of ``tau``.
    level
        The probability of the coefficients' intervals.
    num_draws, thin
        Each chain keeps ``num_draws`` draws, one in every ``thin`` sweeps: by default from 16
        for few columns to 4 for many.
    max_thin
        Chains that fail their diagnostics run on with more thinning, up to this.
    devices
        How many accelerators or CPU threads share the chains. It does not affect the result.
    """
    check_untraced("linear.shrink", "Use linear.pure.shrink there.", X, y)
    settings = priors.checked_settings(prior, shape, global_scale)
    gibbs.check_lengths(num_chains, num_draws, num_warmup, thin)
    check_count("max_thin", max_thin, most=2**20)
    check_level(level)
    key, design = seed_key(seed), read(X, y)
    problem = gibbs.Problem(forms.smaller_form(design.x, design.y), float(len(design.y)), *settings)
    thin = thin or gibbs.default_thin(len(design.columns))
    with Workers(devices) as workers:
        chains = _Chains(workers, problem, prior, num_chains, num_draws)
        run = chains.until_reliable(key, int(num_warmup), int(thin), int(max_thin))
    fit = ShrinkageFit(design, prior, settings[0], float(level), run)
    for text in fit.warnings:
        warnings.warn(text, ReliabilityWarning, stacklevel=2)
    return fit


@dataclass(frozen=True)
class _Chains:
    workers: Workers
    problem: gibbs.Problem
    prior: str
    num_chains: int
    num_draws: int

    def until_reliable(self, key: jax.Array, num_warmup: int, thin: int, max_thin: int) -> Run:
        """A run that fails becomes the warm-up of a longer one."""
        states: list[gibbs.State | None] = [None] * self.num_chains
        while True:
            states, trace = self._advance(key, states, num_warmup, thin)
            checks, status = jax.device_get(_judge(trace))
            if status in (Status.OK, Status.NOT_FINITE) or thin >= max_thin:
                return Run(trace, checks, Status(int(status)), thin)
            thin = min(math.ceil(thin * _growth(checks)), max_thin)

    def _advance(
        self, key: jax.Array, states: list[Any], num_warmup: int, thin: int
    ) -> tuple[list[Any], gibbs.Trace]:
        chain_fn = _chain_fn(self.prior, self.num_draws)
        zero: Any = np.zeros(())
        blank = gibbs.State(zero + np.ones(self.problem.form.num_columns), zero, zero)

        def task(number: int) -> Any:
            is_new = states[number] is None
            state = blank if is_new else states[number]
            arguments = key, number, self.problem, state, is_new, num_warmup, thin
            return jax.device_get(chain_fn(*arguments))

        futures = [self.workers.submit(number, task, number) for number in range(len(states))]
        ends, traces = zip(*(future.result() for future in futures), strict=True)
        return list(ends), jax.tree.map(lambda *parts: np.stack(parts), *traces)


@functools.cache
def _chain_fn(prior: str, num_draws: int) -> Callable[..., Any]:
    def chain(
        key: jax.Array,
        number: jax.Array,
        problem: gibbs.Problem,
        state: gibbs.State,
        is_new: jax.Array,
        num_warmup: jax.Array,
        thin: jax.Array,
    ) -> tuple[gibbs.State, gibbs.Trace]:
        # No two runs have the same thinning, so it tells their keys apart.
        key = jax.random.fold_in(jax.random.fold_in(random.cheap_key(key), number), thin)
        start_key, key = jax.random.split(key)
        state = jax.lax.cond(is_new, lambda: gibbs.start(start_key, problem), lambda: state)
        return gibbs.run(key, problem, state, num_warmup, thin, prior=prior, num_draws=num_draws)

    return jit_block(chain)


@jax.jit
def _judge(trace: gibbs.Trace) -> tuple[Diagnostics, jax.Array]:
    checks = diagnose(trace.monitored())
    return checks, gibbs.status(checks, trace.means)


def _growth(checks: Diagnostics) -> float:
    """How many times as long the next run should be. R-hat less one falls as the length grows."""
    least = float(gibbs.least_ess(checks))
    shortfall = max(gibbs.MIN_ESS / least, (float(checks.rhat.max()) - 1) / (MAX_RHAT - 1))
    return float(np.fmin(2 * shortfall, _MOST_GROWTH))
