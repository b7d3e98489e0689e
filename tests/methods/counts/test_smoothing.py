"""Smoothing against plain grids and optimisers on SciPy's densities."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import jaxbayes as jb
from jaxbayes.methods import counts


@pytest.mark.parametrize(
    ("y", "n", "options"),
    [
        ([0], [10], {"median": 4, "mean_prior": (40, 40)}),
        ([10, 10], [20, 20], {}),
        ([1, 7, 0, 30], [20, 25, 0, 40], {"prior": "logistic"}),
    ],
)
def test_smoothed_rates_match_a_grid_over_the_priors_quantiles(y, n, options):
    y, n, u = np.array(y), np.array(n), np.arange(0.5, 400) / 400
    law = stats.logistic if "prior" in options else stats.cauchy
    k = np.exp(law.ppf(u, np.log(options.get("median", 1))).clip(-30, 16))[:, None, None]
    eta = stats.beta.ppf(u[1::2] - 0.5 / 400, *options.get("mean_prior", (0.5, 0.5)))[:, None]
    terms = stats.betabinom.logpmf(y, n, k * eta, k * (1 - eta))
    weights = special.softmax(terms.sum(axis=2))[..., None]
    a, b = y + k * eta, n - y + k * (1 - eta)
    found = counts.smooth_rates(y, n, **options)

    def mean(values):
        return (weights * values).sum(axis=(0, 1))

    np.testing.assert_allclose(found.mean, mean(a / (a + b)), atol=3e-4)
    second = mean(a * (a + 1) / ((a + b) * (a + b + 1)))
    np.testing.assert_allclose(found.sd**2 + found.mean**2, second, atol=3e-4)
    np.testing.assert_allclose(mean(special.betainc(a, b, found.interval(0.9)[1])), 0.95, atol=2e-3)
    ratios = np.exp(stats.betabinom.logpmf(y, n, k * eta / 2, k * (1 - eta) / 2) - terms)
    np.testing.assert_allclose(found.outlier_log_bf(), np.log(mean(ratios)), atol=3e-3)


def test_the_mode_of_many_rates_is_the_optimisers():
    rng = np.random.default_rng(0)
    n = rng.integers(1, 200, 300)
    y = rng.binomial(n, rng.beta(20, 60, 300))

    def loss(point):
        eta, k = special.expit(point[0]), np.exp(point[1])
        log_prior = np.log(eta * (1 - eta)) / 2 + stats.cauchy.logpdf(point[1])
        return -stats.betabinom.logpmf(y, n, k * eta, k * (1 - eta)).sum() - log_prior

    best = optimize.minimize(loss, [-1, 4], method="Nelder-Mead", tol=1e-9).x
    found = counts.smooth_rates(y, n)
    np.testing.assert_allclose([special.logit(found.eta), np.log(found.precision)], best, atol=1e-4)
    assert found.residual.std() == pytest.approx(1, abs=0.1)
    assert counts.smooth_rates(3, 20).eta == pytest.approx(1 - counts.smooth_rates(17, 20).eta)


def test_rates_in_the_millions_keep_their_own_values_or_pool():
    apart = counts.smooth_rates([0, 5 * 10**6, 10**7], 10**7)
    np.testing.assert_allclose(apart.mean, [0, 0.5, 1], atol=1e-7)
    assert apart.sd[1] == pytest.approx(0.5 / 10**3.5, rel=1e-4)
    alike = counts.smooth_rates(np.full(50, 3 * 10**6), 10**7)
    np.testing.assert_allclose(alike.sd, (0.21 / 5e8) ** 0.5, rtol=0.1)


def test_a_smoothed_table_matches_the_optimiser_and_a_grid():
    y = np.array([[17, 4, 8], [5, 12, 0], [10, 3, 13]])

    def log_posterior(log_alpha, log_mean):
        alpha = np.exp(np.clip(log_alpha, -30, 18))
        return stats.nbinom.logpmf(y, alpha, alpha / (alpha + np.exp(log_mean))).sum(axis=(-2, -1))

    def loss(x):
        return -log_posterior(x[0], x[1:4, None] + np.append(0, x[4:])) - stats.cauchy.logpdf(x[0])

    best, found = optimize.minimize(loss, np.ones(6), tol=1e-9).x, counts.smooth_table(y)
    assert found.alpha == pytest.approx(np.exp(best[0]), rel=1e-4)
    np.testing.assert_allclose(
        found.fitted, np.exp(best[1:4, None] + np.append(0, best[4:])), rtol=1e-4
    )
    log_alpha = stats.cauchy.ppf(np.arange(0.5, 300) / 300).clip(-30, 18).reshape(-1, 1, 1, 1)
    log_mean = np.linspace(-1, 8, 120).reshape(-1, 1, 1)
    weights, alpha = special.softmax(log_posterior(log_alpha, log_mean)), np.exp(log_alpha)
    expected = np.tensordot(weights, (y + alpha) / (1 + alpha / np.exp(log_mean)), 2)
    averaged = counts.smooth_table(y, "uniform").averaged()
    assert (abs(averaged.mean - expected) < 4 * averaged.se).all()
    assert averaged.se.max() < 0.05


def test_empty_margins_stay_empty_and_a_sure_prior_gives_the_poisson_fit():
    y = np.array([[17.0, 4, 0], [0, 0, 0], [10, 3, 0], [2, 0, 0]])
    found, rest = counts.smooth_table(y), counts.smooth_table(y[[0, 2, 3], :2])
    np.testing.assert_allclose(found.smoothed[[0, 2, 3], :2], rest.smoothed, rtol=1e-6)
    assert found.smoothed.sum() == pytest.approx(rest.smoothed.sum())
    assert found.smoothed[3, 1] > 0
    sure = counts.smooth_table(y, median=1e9, scale=0.5)
    np.testing.assert_allclose(sure.smoothed, stats.contingency.expected_freq(y), atol=1e-5)
    with pytest.raises(jb.InputError, match="more cells above zero"):
        counts.smooth_table(9 * np.eye(3)).averaged()


def test_odds_ratios_match_a_grid_and_an_empty_margin_changes_nothing():
    x, y = np.array([3, 0, 5, 9, 12, 7, 15, 0]), np.array([5, 2, 1, 4, 6, 7, 3, 0])
    found = counts.smooth_odds_ratios(x, 20, y, 20)
    cells = np.array([x, 20 - x, y, 20 - y])[:, :-1] + (x[:-1] == 0) / 2
    logs, variance = np.log(cells[0] * cells[3] / cells[1] / cells[2]), (1 / cells).sum(axis=0)
    tau, mu = np.geomspace(0.001, 60, 300)[:, None, None], np.linspace(-15, 15, 601)[:, None]
    log_posterior = stats.norm.logpdf(logs, mu, np.sqrt(variance + tau**2)).sum(
        axis=2
    ) + 2 * np.log(tau[..., 0])
    means = (logs / variance + mu / tau**2) / (1 / variance + 1 / tau**2)
    np.testing.assert_allclose(
        found.mean[:-1], np.tensordot(special.softmax(log_posterior), means, 2), atol=1e-3
    )
    best = np.unravel_index(log_posterior.argmax(), log_posterior.shape)
    np.testing.assert_allclose(
        [found.tau, found.mu], [tau[best[0], 0, 0], mu[best[1], 0]], atol=0.03
    )
    assert np.isnan(found.observed[-1])
