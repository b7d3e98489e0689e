import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import jaxbayes as jb
from jaxbayes.methods import hypothesis as h

NORMAL, EXPONENTIAL = h.NormalMean(1.0, 3.0), h.ExponentialRate(2.0)


def tricomi_log_bf(mean, n, size):
    with mp.workdps(40):
        s, size = 2 * n * mp.mpf(mean), mp.mpf(size)
        integral = mp.gamma(n + size) * mp.hyperu(n + size, n - size + 1, s)
        return float(s + mp.log(integral / mp.beta(size, size)))


def test_the_normal_bayes_factor_is_a_ratio_of_marginals():
    for mean, n, size in [
        (1.7, 10, 0.25),
        (-4.0, 100, 100),
        (1.0002, 10**9, 1000),
        (1e6, 10**9, 1),
    ]:
        sds = 3 * np.sqrt([1 / n, 1 / n + 2 / size])
        expected = np.diff(stats.norm.logpdf(mean, 1, sds))[0]
        found = h.intrinsic_bayes_factor(NORMAL, h.Summary(mean, n), size)
        assert (found.log_bf, found.se) == (pytest.approx(expected, rel=1e-12), 0)


@pytest.mark.parametrize(("n", "size"), [(1, 0.01), (1, 1), (5, 0.25), (20, 20), (100, 4.6)])
def test_the_exponential_bayes_factor_is_tricomis_function(n, size):
    for mean in [1e-12, 0.02, 0.5, 0.6, 1e6]:
        found = h.intrinsic_bayes_factor(EXPONENTIAL, h.Summary(mean, n), size).log_bf
        assert found == pytest.approx(tricomi_log_bf(mean, n, size), rel=1e-10, abs=1e-8)


def test_a_billion_exponentials_behave_as_normals():
    n, size = 10**9, 5 * 10**7
    found = h.intrinsic_bayes_factor(EXPONENTIAL, h.Summary(0.5, n), size)
    assert found.log_bf == pytest.approx(-np.log(41) / 2, abs=1e-7)
    errors = h.error_rates(EXPONENTIAL, n, "five_percent")
    assert [errors.type_1.value, errors.type_2.value] == pytest.approx(
        [0.051057, 0.239402], abs=1e-6
    )


def test_the_priors_are_the_named_laws():
    theta = np.array([1e-3, 1.0, 2.0, 50.0])
    for size in [0.25, 1, 30]:
        found = h.intrinsic_log_prior(EXPONENTIAL, theta, size).value
        assert found == pytest.approx(stats.betaprime.logpdf(theta, size, size, scale=2))
        found = h.intrinsic_log_prior(NORMAL, theta, size).value
        assert found == pytest.approx(stats.norm.logpdf(theta, 1, 3 * np.sqrt(2 / size)))


def test_the_normal_errors_are_tails_beyond_the_cut():
    sds = np.sqrt([1 / 50, 1 / 50 + 2 / 2.5])
    cut = optimize.brentq(lambda x: np.diff(stats.norm.logpdf(x, 0, sds))[0] - np.log(3), 0, 5)
    found, tails = h.error_rates(NORMAL, 50, 2.5, threshold=3), 2 * stats.norm.sf(cut / sds)
    assert [found.type_1.value, 1 - found.type_2.value] == pytest.approx(tails)


@pytest.mark.parametrize(("n", "size", "threshold"), [(1, 1, 3), (5, 0.25, 1), (30, 5, 10)])
def test_the_exponential_errors_match_roots_and_gamma_tails(n, size, threshold):
    def gap(mean):
        return tricomi_log_bf(mean, n, size + 1e-9) - np.log(threshold)

    sums = 2 * n * np.array([optimize.brentq(gap, *ends) for ends in [(1e-4, 0.5), (0.5, 9)]])

    def kept(u):
        density = np.exp(size * u - 2 * size * np.logaddexp(0, u) - special.betaln(size, size))
        return density * np.diff(special.gammainc(n, sums * np.exp(u)))[0]

    found = h.error_rates(EXPONENTIAL, n, size, threshold=threshold)
    assert 1 - found.type_1.value == pytest.approx(np.diff(special.gammainc(n, sums))[0], abs=1e-7)
    assert found.type_2.value == pytest.approx(
        integrate.quad(kept, -30, 30, points=[0])[0], abs=1e-7
    )


def test_a_threshold_below_every_bayes_factor_always_rejects():
    for model in NORMAL, EXPONENTIAL:
        found = h.error_rates(model, 10, 5, threshold=0.01)
        assert [found.type_1.value, found.type_2.value] == pytest.approx([1, 0])


@pytest.mark.parametrize("updated", [False, True])
def test_the_risk_is_the_variance_of_the_averaged_forecast(updated):
    n, size, mean = 12, 6, 0.8
    theta = np.linspace(-25, 25, 100_000)
    rate = np.exp(theta / 2)
    cases = {
        NORMAL: (stats.norm.pdf(theta, 1, 3 * np.sqrt(2 / size)), theta, 1.0),
        EXPONENTIAL: (stats.betaprime.pdf(rate, size, size, scale=2) * rate, 1 / rate, 0.5),
    }
    for model, (prior, means, null) in cases.items():
        prior, means = np.append(1, prior / prior.sum()), np.append(null, means)
        law = stats.norm(means, 3 / n**0.5) if model is NORMAL else stats.gamma(n, scale=means / n)
        weights = prior * law.pdf(mean) / (prior @ law.pdf(mean))
        if not updated:
            weights[1:] = prior[1:] * (1 - weights[0])
        expected = weights @ (law.var() + (means - weights @ means) ** 2)
        found = h.prediction_risk(model, h.Summary(mean, n), size, updated=updated)
        assert found == pytest.approx(expected, rel=1e-7)
    assert (
        np.isinf(h.prediction_risk(EXPONENTIAL, h.Summary(mean, n), 2, updated=updated)) != updated
    )


def test_the_rules():
    n = [5, 60, 1000, 1001, 10**9]
    assert h.training_size(n) == pytest.approx([0.25, 3, 10, 1001 ** (1 / 3), 1000])
    assert h.training_size(n, "ceiling").tolist() == [1, 3, 10, 11, 1000]
    assert h.training_size(n, "capped").tolist() == [1, 3, 5, 5, 5]
    assert [h.training_size(8, x) for x in ("minimal", "five_percent", "cube_root")] == [1, 0.4, 2]


def test_the_twins_take_traced_sizes_and_outer_functions_name_them():
    def log_bf(n):
        size = h.pure.training_size(n, "five_percent")
        return h.pure.intrinsic_log_bf(None, NORMAL, h.Summary(1.0, n), size).value

    assert np.allclose(jax.jit(jax.vmap(log_bf))(jnp.array([10, 10**9])), -np.log(41) / 2)
    with pytest.raises(jb.InputError, match=r"pure\.intrinsic_log_bf"):
        jax.jit(lambda y: h.intrinsic_bayes_factor(NORMAL, y))(np.ones(3))


@pytest.mark.parametrize(
    ("model", "y", "size", "message"),
    [
        (NORMAL, [1, 2], 0, r"M must lie in \(0, n\]"),
        (NORMAL, [1, 2], 2.5, r"M must lie in \(0, n\]"),
        (NORMAL, [1, 2], "cube root", "Did you mean 'cube_root'"),
        (NORMAL, [], 1, "one or more observations"),
        (NORMAL, [1, np.nan], 1, "NaN"),
        (NORMAL, h.Summary(1, 2.5), 1, "whole number"),
        (h.NormalMean(sd=0), [1], 1, "sd must lie in"),
        (EXPONENTIAL, [1, -1], 1, "must be positive"),
        ("normal", [1], 1, "model must be"),
    ],
)
def test_bad_input_is_named(model, y, size, message):
    with pytest.raises(jb.InputError, match=message):
        h.intrinsic_bayes_factor(model, y, size)
