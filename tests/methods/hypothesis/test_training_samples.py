import itertools
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

import jaxbayes as jb
from jaxbayes.methods import hypothesis as h

KEYS = jax.random.split(jax.random.key(0), 40)
WAITS = np.random.default_rng(0).exponential(0.8, 30)
RATE = h.OneParameter(
    null=2.0,
    log_likelihood=lambda rate, y: jnp.log(rate) - rate * y,
    simulate=lambda key, rate: -jnp.log(jax.random.uniform(key)) / rate,
    bounds=(0, np.inf),
)
MEAN = h.OneParameter(
    null=0.0,
    log_likelihood=lambda mean, y: -((y - mean) ** 2) / 2,
    simulate=lambda key, mean: mean + jax.random.normal(key),
    simulate_mean=lambda key, mean, size: mean + jax.random.normal(key) / size**0.5,
)
COIN = h.OneParameter(
    null=0.2,
    log_likelihood=lambda p, y: y * jnp.log(p) + (1 - y) * jnp.log1p(-p),
    simulate=jax.random.bernoulli,
    log_reference=lambda p: -jnp.log(p * (1 - p)),
    bounds=(0, 1),
)


def over_seeds(twin, count=None):
    return jax.tree.map(np.asarray, jax.jit(lambda keys: jax.lax.map(twin, keys))(KEYS[:count]))


def assert_honest(found, exact):
    """The mean is right, and the spread is the stated error, each to four of its own errors."""
    count, se = len(found.value), np.sqrt(np.mean(found.se**2, axis=0))
    assert found.reliable.all()
    assert np.all(np.abs(found.value.mean(axis=0) - exact) < 4 * se / count**0.5)
    assert np.all(np.abs(np.log(found.value.std(axis=0, ddof=1) / se)) < 4 / (2 * count) ** 0.5)


def reference_log_bf(y, power=1.0):
    n, total = power * np.shape(y)[-1], 2 * power * np.sum(y, axis=-1)
    return special.gammaln(n) - n * np.log(total) + total


def test_simulated_training_samples_give_the_bayes_factor_with_an_honest_error():
    y, rates = WAITS[:3], np.geomspace(1e-3, 1e3, 2000)
    terms = stats.betaprime.logpdf(rates, 3, 3, scale=2) + 3 * np.log(rates / 2)
    exact = np.log(np.trapezoid(np.exp(terms - (rates - 2) * y.sum()) * rates, np.log(rates)))
    runs = [h.intrinsic_bayes_factor(RATE, y, 3, seed=i, num_draws=256) for i in range(25)]
    found = h.pure.Estimate(*np.array([(run.log_bf, run.se, not run.reliable) for run in runs]).T)
    assert_honest(found, exact)
    assert found.se.max() < 0.06


def test_a_sufficient_mean_serves_fractional_sizes_huge_samples_and_extreme_data():
    for z, n, size in [(2, 5, 0.25), (1000, 100, 100), (1000, 10**9, 5e7)]:
        mean = z / n**0.5
        exact = np.diff(stats.norm.logpdf(mean, 0, np.sqrt([1 / n, 1 / n + 2 / size])))[0]
        found = h.intrinsic_bayes_factor(MEAN, h.Summary(mean, n), size, num_draws=1024)
        assert abs(found.log_bf - exact) < 4 * found.se < 0.1


def test_the_simulated_prior_tempers_a_fractional_size_and_has_an_honest_error():
    model, theta = replace(MEAN, simulate_mean=None), np.array([-1.0, 30.0])
    found = over_seeds(
        lambda key: h.pure.intrinsic_log_prior(key, model, theta, 1.5, num_draws=256), 20
    )
    assert_honest(found, stats.norm.logpdf(theta, 0, np.sqrt(1 / 1.5 + 1 / 2)))


@pytest.mark.slow
def test_simulated_error_rates_have_honest_errors():
    found = over_seeds(lambda key: h.pure.error_rates(key, MEAN, 100, 5, num_draws=256), 20)
    assert_honest(found, [stats.chi2.sf(1.025 * np.log(41), 1), stats.chi2.cdf(np.log(41) / 40, 1)])


def test_weights_with_a_heavy_tail_are_flagged():
    # With M = n and a rate far above the null's, every rate between the two contributes.
    with pytest.warns(jb.ReliabilityWarning, match="dominate"):
        assert not h.intrinsic_bayes_factor(RATE, 1e-6 * WAITS[:3], 3, num_draws=256).reliable


@pytest.mark.slow
def test_improper_training_posteriors_are_flagged_or_left_out():
    y = np.arange(12) < 5
    powers = np.array([1, 0.25])
    logs = special.betaln(5 * powers, 7 * powers) - powers * np.log(0.2**5 * 0.8**7)
    assert h.fractional_bayes_factor(COIN, y, 3).log_bf == pytest.approx(logs[0] - logs[1])
    with pytest.warns(jb.ReliabilityWarning, match="improper"):
        assert not h.fractional_bayes_factor(COIN, 0 * y).reliable
    # Under Haldane's prior only a success with a failure is proper, and its marginal is 1.
    exact = special.betaln(5, 7) - 4 * np.log(0.2) - 6 * np.log(0.8)
    assert h.empirical_bayes_factor(COIN, y, 2).log_bf == pytest.approx(exact)


@pytest.mark.parametrize("average", ["arithmetic", "geometric", "median"])
@pytest.mark.slow
def test_real_training_samples_match_enumeration(average):
    subsets = np.array(list(itertools.combinations(WAITS, 3)))
    mean = {"arithmetic": np.mean, "geometric": stats.gmean, "median": np.median}[average]
    exact = reference_log_bf(WAITS) + np.log(mean(np.exp(-reference_log_bf(subsets))))
    model = h.ExponentialRate(2.0)
    found = h.empirical_bayes_factor(model, WAITS, 3, average=average)
    assert (found.log_bf, found.se) == (pytest.approx(exact), 0)
    options = {"average": average, "num_draws": 512}
    assert_honest(
        over_seeds(lambda key: h.pure.empirical_log_bf(key, model, WAITS, 3, **options)), exact
    )


def test_fractional_bayes_factors_match_closed_forms():
    exact = reference_log_bf(WAITS) - reference_log_bf(WAITS, 0.5 / 30)
    found = h.fractional_bayes_factor(h.ExponentialRate(2.0), WAITS, 0.5)
    assert found.log_bf == pytest.approx(exact)
    found = h.fractional_bayes_factor(h.NormalMean(), h.Summary(0.3, 100), 4)
    assert found.log_bf == pytest.approx((np.log(0.04) + 0.96 * 9) / 2)


@pytest.mark.parametrize(
    ("model", "y", "size", "message"),
    [
        (replace(RATE, null=0.0), WAITS, 1, "null must lie in"),
        (replace(RATE, log_likelihood=lambda rate, y: np.log(rate)), WAITS, 1, "jax.numpy"),
        (RATE, h.Summary(1.0, 5), 1, "simulate_mean"),
        (RATE, np.ones((3, 2)), 1, "shape"),
        (h.NormalMean(), WAITS, 1.5, "whole size"),
    ],
)
def test_bad_input_is_named(model, y, size, message):
    with pytest.raises(jb.InputError, match=message):
        h.empirical_bayes_factor(model, y, size)
