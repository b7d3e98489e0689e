"""Intrinsic priors by simulated training samples.

Equation (4.2.1) is the reference posterior given a training sample, averaged over samples from the
null. Each posterior is normalised by quadrature, so only the samples carry Monte Carlo error.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import logsumexp

from jaxbayes.inference import quadrature
from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.hypothesis.base import Estimate, Sample, log_mean
from jaxbayes.methods.hypothesis.custom import OneParameter, rule_for

_NUM_PILOTS = 32
_NUM_BATCHES = 32


def log_bf(
    key: Array, model: OneParameter, sample: Sample, size: float, num_draws: int
) -> Estimate:
    """The log intrinsic Bayes factor.

    Where the data are far from the null, so are the training samples that matter. They are
    therefore drawn at a parameter between the two, and weighted back.
    """
    pilot_key, key = jax.random.split(key)
    source = _source(pilot_key, model, size, lambda u: model.log_ratio(u, sample))
    typical = _typical(pilot_key, model, source, size)
    u, log_weights = rule_for(lambda u: model.log_posterior(u, sample) + typical(u))
    # One rule serves every training sample, so the data are read once for each node.
    shared = model.log_ratio(u, sample) + log_weights
    terms, gaps = _posteriors(key, model, source, size, u, num_draws)
    each = jax.vmap(quadrature.checked_sum)(terms + shared)
    return _weighted_mean(each.log_value, gaps + each.gap)


def log_prior(
    key: Array, model: OneParameter, theta: Array, size: float, num_draws: int
) -> Estimate:
    """The log intrinsic density at each element of ``theta``."""
    pilot_key, key = jax.random.split(key)

    def at(u: Array) -> Estimate:
        source = _source(pilot_key, model, size, u)
        terms, gaps = _posteriors(key, model, source, size, u[None], num_draws)
        return _weighted_mean(terms[:, 0] - model.log_slope(u), gaps)

    value, se, status = lax.map(at, model.position(theta).ravel())
    return Estimate(value.reshape(theta.shape), se.reshape(theta.shape), status.max())


def errors(
    key: Array, model: OneParameter, n: float, size: float, log_threshold: Any, num_draws: int
) -> Estimate:
    """The Type I and Type II errors, both from data simulated under the null.

    The Bayes factor is the ratio of the two marginals, so the Type II error is the null's mean of
    the Bayes factor where it is below the threshold. Each batch has its own estimate of the prior,
    so that the spread over batches includes that error.
    """
    pilot_key, key = jax.random.split(key)
    count = max(num_draws // _NUM_BATCHES, 1)
    u, log_weights = rule_for(_typical(pilot_key, model, 0.0, n))

    def batch(key: Array) -> tuple[Array, Array]:
        prior_key, data_key = jax.random.split(key)
        terms, gaps = _posteriors(prior_key, model, 0.0, size, u, count)
        prior = logsumexp(terms, axis=0) - jnp.log(count) + log_weights

        def test(key: Array) -> quadrature.Integral:
            return quadrature.checked_sum(prior + model.log_ratio(u, model.draw(key, 0.0, n)))

        found = _map(test, jax.random.split(data_key, count))
        rejected = found.log_value >= log_threshold
        rates = jnp.stack([rejected, jnp.where(rejected, 0, jnp.exp(found.log_value))]).mean(axis=1)
        # A data set far enough out to escape the nodes is rejected on part of its integral.
        return rates, gaps.mean() + jnp.where(rejected, 0, found.gap).mean()

    rates, gaps = lax.map(batch, jax.random.split(key, _NUM_BATCHES))
    se = rates.std(axis=0, ddof=1) / _NUM_BATCHES**0.5
    status = first_failure(
        (gaps.mean() < quadrature.HALVES_GAP, Status.APPROXIMATION),
        (jnp.all(se > 0), Status.FEW_EFFECTIVE_DRAWS),
    )
    return Estimate(rates.mean(axis=0), se, status)


def _posteriors(
    key: Array, model: OneParameter, source: Any, size: float, u: Array, count: int
) -> tuple[Array, Array]:
    """Log posteriors at ``u`` for samples from ``source``, weighted as if from the null.

    The second value is the gap in the normalisation of each, which is infinite if it is improper.
    """

    def one(key: Array) -> tuple[Array, Array]:
        training = model.draw(key, source, size)
        total = model.reference_log_bf(training)
        log_weight = -model.log_ratio(jnp.array([source]), training) / model.tempering(size)
        terms = model.log_posterior(u, training) - total.log_value + log_weight
        return terms, jnp.where(total.proper, total.gap, jnp.inf)

    return _map(one, jax.random.split(key, count))


def _weighted_mean(log_terms: Array, gaps: Array) -> Estimate:
    """A rough quadrature matters only as far as its sample contributes."""
    return log_mean(log_terms, jax.nn.softmax(log_terms) @ gaps < quadrature.HALVES_GAP)


def _typical(key: Array, model: OneParameter, source: Any, size: float) -> quadrature.LogFn:
    """The mean log-likelihood ratio of a few samples from ``source``."""
    pilots = jax.vmap(lambda key: model.draw(key, source, size))(jax.random.split(key, _NUM_PILOTS))
    return lambda u: jax.vmap(model.log_ratio, (None, 0))(u, pilots).mean(axis=0)


def _source(
    key: Array, model: OneParameter, size: float, target: quadrature.LogFn | Array
) -> Array:
    """The position whose samples best join the null to a log-likelihood, or to a fixed position.

    With ``u``, it maximises ``target(u) - KL(source, u) - KL(source, null)``, which is the log
    integrand to leading order. The choice affects the variance and never the mean.
    """

    def joined(sources: Array, u: Array) -> Array:
        def row(source: Array) -> Array:
            ratios = _typical(key, model, source, size)(jnp.append(u, source))
            return ratios[:-1] - ratios[-1] * (1 + 1 / model.tempering(size))

        return jax.vmap(row)(sources)

    if callable(target):
        half = quadrature.mode(target) / 2
        best = quadrature.climb(lambda s, u: joined(s, u) + target(u), jnp.full(2, half), half)[0]
    else:
        half = target / 2
        best = quadrature.climb(lambda s: joined(s, 2 * half[None])[:, 0], half[None], half, 12)[0]
    return jnp.clip(best, jnp.minimum(2 * half, 0), jnp.maximum(2 * half, 0))


def _map(fn: Callable[[Array], Any], keys: Array) -> Any:
    """``vmap`` in bounded memory."""
    return lax.map(fn, keys, batch_size=64)
