"""Meng and Wong's (1996) optimal bridge between a posterior and a proposal."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from scipy.special import stdtrit

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.diagnostics import variance_of_mean
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options, estimate_from, halves
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.means import Mean, mean_of
from jaxbayes.inference.model import Model
from jaxbayes.inference.proposals import flow, mixture, normal
from jaxbayes.inference.status import Status
from jaxbayes_kernels import random, special

_BISECTIONS = 48
# The chance that draws from the posterior are taken for foreign ones.
_FALSE_ALARM_RATE = 1e-4


class Sample(NamedTuple):
    """Draws from the proposal, ``(draw, ...)``, or from the posterior, ``(chain, draw, ...)``."""

    log_ratios: Array
    """Of the posterior's density to the proposal's."""
    standard: Array
    """The draws, in coordinates that are roughly standard normal."""
    lean: Array | float = 1.0
    """For a draw that stands for its reflection too: its share of their mass, less the other's."""


def bridge(
    key: Array,
    density: Program,
    proposal: Gaussian | flow.Flow,
    positions: Array,
    num_draws: int | None = None,
    *,
    warp: bool = True,
) -> Estimate:
    """Bridge to a normal or a flow, which must not have been fitted to these positions.

    With ``warp``, the posterior is first averaged with its reflection in the proposal's centre,
    which removes its skewness: Warp-III (Meng and Schilling 2002).
    """
    count = num_draws or math.prod(positions.shape[:2])
    return solve(*_samples(key, density, proposal, positions, count, warp))


@partial(jax.jit, static_argnames=["count", "warp"])
def _samples(
    key: Array,
    density: Program,
    proposal: Gaussian | flow.Flow,
    positions: Array,
    count: int,
    warp: bool,
) -> tuple[Sample, Sample]:
    points = positions.reshape(-1, positions.shape[-1])
    pulled, log_at_points = proposal.pull(points)
    noise = random.normal(key, (count, points.shape[1]), points.dtype)
    # The density is compiled once, for all of the points together.
    pushed, log_at_pushed = proposal.push(jnp.vstack([noise, -pulled, -noise]) if warp else noise)
    log_proposal = jnp.concatenate([log_at_points, log_at_pushed])
    ratios = density.bind().map(jnp.vstack([points, pushed])) - log_proposal
    size, lean = len(points), jnp.ones((), points.dtype)
    if warp:
        own, mirrored = jnp.split(ratios, 2)
        lean = jnp.nan_to_num(jnp.tanh((own - mirrored)[size:] / 2))
        # A posterior draw of zero density must not hide behind its reflection.
        impossible = (own == -jnp.inf) & (jnp.arange(len(own)) < size)
        ratios = jnp.where(impossible, own, jnp.logaddexp(own, mirrored) - math.log(2))
    posterior = Sample(ratios[:size].reshape(positions.shape[:2]), pulled.reshape(positions.shape))
    return Sample(ratios[size:], noise, lean), posterior


@partial(jax.jit, static_argnames="count")
def _mixture_samples(
    key: Array, density: Program, proposal: mixture.Mixture, positions: Array, count: int
) -> tuple[Sample, Sample]:
    points = jnp.vstack([proposal.sample(key, count), positions.reshape(-1, positions.shape[-1])])
    ratios = density.bind().map(points) - proposal.log_density(points)
    standard = (points - points[:count].mean(axis=0)) / points[:count].std(axis=0)
    shape = positions.shape
    posterior = Sample(ratios[count:].reshape(shape[:2]), standard[count:].reshape(shape))
    return Sample(ratios[:count], standard[:count]), posterior


@jax.jit
def solve(proposed: Sample, posterior: Sample) -> Estimate:
    """Find the root of the bridge equation, and check the draws against the density.

    With ``a`` and ``b`` the log ratios at the proposal's and the posterior's draws,
    ``r = log Z`` solves ``mean sigmoid(a - r + c) = exp(c) mean sigmoid(r - b - c)``, where
    ``exp(c)`` is the ratio of effective posterior draws to proposal draws. One side falls with
    ``r`` and the other rises, so bisection cannot fail.
    """
    usable = jnp.isfinite(posterior.log_ratios)
    shift = jnp.mean(posterior.log_ratios, where=usable)
    a, b = proposed.log_ratios - shift, jnp.where(usable, posterior.log_ratios - shift, 0)
    valid = jnp.all(a < jnp.inf) & jnp.all(posterior.log_ratios < jnp.inf)
    a = jnp.where(a < jnp.inf, a, -jnp.inf)
    ess = jnp.nan_to_num(b.var() / variance_of_mean(b), nan=b.size)
    c = jnp.log(jnp.clip(ess, 1, b.size) / len(a))

    def halve(_: int, bracket: tuple[Array, Array]) -> tuple[Array, Array]:
        low, high = bracket
        r = (low + high) / 2
        above = jax.nn.sigmoid(a - r + c).mean() > jnp.exp(c) * jax.nn.sigmoid(r - b - c).mean()
        return jnp.where(above, r, low), jnp.where(above, high, r)

    bracket = b.min() - 50, jnp.maximum(a.max(), b.max()) + 50
    r, _ = lax.fori_loop(0, _BISECTIONS, halve, bracket)
    log_terms = special.log_sigmoid(a - r + c), special.log_sigmoid(r - b - c)
    # The terms are bounded, so a long tail among them matters only through their number.
    numerator, denominator = (mean_of(terms, math.inf) for terms in log_terms)
    log_z = shift + r - c + numerator.log_value - denominator.log_value
    weights = (
        jnp.exp(log_terms[0] - numerator.log_value),
        jnp.exp(log_terms[1] - denominator.log_value),
    )
    foreign = _differ(
        _features(proposed._replace(log_ratios=a - r)),
        _features(posterior._replace(log_ratios=b - r)),
        *weights,
    )
    means = map(_with_unseen_term, (numerator, denominator), weights, strict=True)
    return estimate_from(log_z, *means).requiring(
        (valid, Status.NAN_DENSITY),
        (usable.all(), Status.DRAWS_OUTSIDE_SUPPORT),
        (~foreign | (numerator.status != Status.OK.value), Status.FOREIGN_DRAWS),
    )


def _with_unseen_term(mean: Mean, terms: Array) -> Mean:
    """Add to the variance one more effective term, as extreme as any that was seen.

    When the proposal fits closely, the error comes from a few draws in the tails, and a run that
    happens to have none would understate it.
    """
    squares = (terms - 1) ** 2
    share = jnp.nan_to_num(squares.max() * mean.relative_variance / squares.mean() ** 2)
    return mean._replace(relative_variance=mean.relative_variance * (1 + jnp.minimum(share, 1)))


def _features(sample: Sample) -> Array:
    """Bounded measures of each coordinate and its size, of the radius and of the log ratio."""
    signed = sample.standard * lax.rsqrt(4 + sample.standard**2)
    radius = jnp.mean(signed**2, axis=-1, keepdims=True)
    ratio = jax.nn.sigmoid(sample.log_ratios)[..., None]
    return jnp.concatenate(
        [signed * jnp.expand_dims(sample.lean, -1), signed**2, radius, ratio], -1
    )


def _differ(proposed: Array, posterior: Array, weights: Array, posterior_weights: Array) -> Array:
    """Whether any feature's mean differs between the two samples, by more than chance.

    Weighted by the bridge's terms, both follow one distribution if the draws are the
    posterior's. For the log ratio, this sets importance sampling against its reciprocal.
    """
    first = weights @ proposed / len(weights)
    second = jnp.mean(posterior_weights[..., None] * posterior, axis=(0, 1))
    variance = jnp.var(weights[:, None] * (proposed - first), axis=0) / len(weights)
    variance += variance_of_mean(posterior_weights[..., None] * (posterior - second))
    critical = -float(stdtrit(60, _FALSE_ALARM_RATE / (2 * len(first))))
    slack = float(jnp.finfo(first.dtype).eps) ** 0.5
    return jnp.any(jnp.abs(first - second) > critical * jnp.sqrt(variance) + slack)


def _to_normal(fit_fn: Callable[[Program, Array], Gaussian], warp: bool) -> Callable[..., Estimate]:
    def run(key: Array, model: Model, options: Options, positions: Array) -> Estimate:
        density, proposal = model.posterior.density, options.proposal
        if proposal is None:
            fitting, positions = halves(positions)
            proposal = fit_fn(density, fitting)
        return bridge(key, density, proposal, positions, _count(options, positions), warp=warp)

    return run


def _to_mixture(key: Array, model: Model, options: Options, positions: Array) -> Estimate:
    fitting, positions = halves(positions)
    density, count = model.posterior.density, _count(options, positions)
    return solve(*_mixture_samples(key, density, mixture.fit(fitting), positions, count))


def _to_flow(key: Array, model: Model, options: Options, positions: Array) -> Estimate:
    fitting, positions = halves(positions)
    density, keys = model.posterior.density, jax.random.split(key, 3)
    proposal = flow.fit(keys[1], density, fitting, flow.fit(keys[0], density, fitting))
    return bridge(keys[2], density, proposal, positions, _count(options, positions))


def _count(options: Options, positions: Array) -> int:
    """Draws from the proposal cost far less than the posterior's did."""
    size = math.prod(positions.shape[:2])
    return options.num_draws or max(size, 8192)


def _by_moments(_: Program, positions: Array) -> Gaussian:
    return normal.fit(positions)


def _check_scores(model: Model, _: Options) -> None:
    if problem := derivative_problem(model.posterior.density, 1):
        raise InputError(f"Score matching needs a gradient ({problem}). Use method='bridge'.")


_READS = ("draws", "num_draws")
ESTIMATORS = {
    "bridge": Estimator(_to_normal(normal.best_fit, True), (*_READS, "proposal")),
    "bridge_normal": Estimator(_to_normal(_by_moments, False), (*_READS, "proposal")),
    "bridge_warp3": Estimator(_to_normal(_by_moments, True), _READS),
    "bridge_score": Estimator(_to_normal(normal.best_fit, False), _READS, _check_scores),
    "bridge_mixture": Estimator(_to_mixture, _READS),
    "bridge_flow": Estimator(_to_flow, _READS),
}
