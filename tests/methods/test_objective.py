"""Objective priors against closed forms, SciPy and plain optimisation."""

import jax
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import jaxbayes as jb
from jaxbayes.methods import objective

X = np.random.default_rng(0).normal(size=(12, 3)) @ [[1, 0.5, -1], [0, 2, 0.3], [0, 0, 0.1]] + 50


def jeffreys_quantile(level, yes, n, p):
    """The chance of a yes is a truncated beta."""
    law = stats.beta(yes + 0.5, n - yes + 0.5)
    low, high = law.cdf(p / 2), law.cdf((1 + p) / 2)
    return 2 * law.ppf(low + level * (high - low)) - p


def test_a_prevalence_matches_its_closed_forms():
    yes, n = np.array([3, 0, 10, 160, 4 * 10**6]), np.array([10, 10, 10, 1000, 10**7])
    found = objective.randomised_response(yes, n, 0.3, prior="jeffreys")
    np.testing.assert_allclose(found.upper, jeffreys_quantile(0.975, yes, n, 0.3), atol=2e-5)
    np.testing.assert_allclose(found.quantile(0.1), jeffreys_quantile(0.1, yes, n, 0.3), atol=2e-5)
    direct = objective.randomised_response(yes, n, 0.3, p_sensitive=1)
    np.testing.assert_allclose(direct.sd, stats.beta.std(yes + 0.5, n - yes + 0.5), rtol=1e-6)
    # Under the latent prior, each number of yeses and noes to the sensitive question gives a beta.
    a, b = np.arange(4)[:, None], np.arange(8)
    weights = (
        special.comb(3, a)
        * 0.3 ** (3 - a)
        * special.comb(7, b)
        * 0.7 ** (7 - b)
        * special.beta(a + 0.5, b + 0.5)
    )
    latent, law = objective.randomised_response(3, 10, 0.3), stats.beta(a + 0.5, b + 0.5)
    for value, each in [
        (latent.mean, law.mean()),
        (latent.density(0.2), law.pdf(0.2)),
        (0.5, law.cdf(latent.median)),
    ]:
        assert value == pytest.approx(np.average(each, weights=weights), abs=1e-5)


def test_coverage_is_the_sum_over_outcomes():
    yes = np.arange(31)
    covers = jeffreys_quantile(0.95, yes, 30, 0.25) >= 0.5
    found = objective.randomised_response_coverage(30, 0.5, 0.25, prior="jeffreys")
    assert found == pytest.approx(stats.binom.pmf(yes, 30, 0.375) @ covers)
    upper = objective.randomised_response_coverage([30, 10**6], 0.2, 0.1)
    mirrored = objective.randomised_response_coverage([30, 10**6], 0.8, 0.9, level=0.05)
    np.testing.assert_allclose(upper, 1 - mirrored)
    assert upper[1] == pytest.approx(0.95, abs=1e-3)


def test_latent_priors_are_schur_complements_and_improper_ones_fit_nothing():
    means, shape = np.array([0.5, 5.0]), 3.0
    dense = np.diag([2 * (special.polygamma(1, shape) - 1 / shape), *(means * 1.5 + 9)])
    dense[0, 1:] = dense[1:, 0] = -1 / (shape - 1)
    ratio = np.linalg.det(dense) / np.linalg.det(dense[1:, 1:])
    counts = objective.latent_prior("negative-binomial")
    assert counts.log_density(shape, means) == pytest.approx(np.log(ratio / 2) / 2)
    assert np.exp(counts.log_density(1e8)) == pytest.approx(1e-8 / 2**0.5)
    assert np.exp(2 * objective.latent_prior("student-t-df").log_density(10)) == pytest.approx(
        0.00366, abs=5e-6
    )

    def total(fn):
        return integrate.quad(lambda x: np.exp(counts.log_density(x, 5)) * fn(x), 2, 50)[0]

    expected = total(lambda x: np.log(x / (5 * (5 + x)))) / total(np.ones_like) / 2
    assert objective.negative_binomial_log_mean_prior(5, 50) == pytest.approx(expected)
    assert objective.latent_prior("student-t").distribution().log_prob(4.0) == pytest.approx(
        -np.log(4)
    )
    with pytest.raises(jb.InputError, match="improper"):
        counts.distribution()


@pytest.mark.parametrize(("prior", "degrees"), [("independence-jeffreys", 11), ("jeffreys", 12)])
def test_the_jeffreys_priors_give_inverse_wisharts(prior, degrees):
    found = objective.normal_posterior(X, prior=prior, num_draws=40_000)
    precisions = np.linalg.inv(found.draws["covariance"])
    expected = stats.wishart(degrees, np.linalg.inv(11 * np.cov(X.T)))
    assert (
        abs(precisions.mean(axis=0) - expected.mean()) < 4 * np.sqrt(expected.var() / 40_000)
    ).all()
    np.testing.assert_allclose(
        found.draws["psi"].mT @ found.draws["psi"], precisions, rtol=1e-6, atol=1e-8
    )
    assert found.summary()["exact"]["log determinant"] == (prior != "jeffreys")


def test_the_right_haar_prior_gives_the_least_squares_intervals():
    found = objective.normal_posterior(X, num_draws=40_000)
    table, design = found.summary(), np.column_stack([np.ones(12), X[:, :2]])
    slopes, (squares,), *_ = np.linalg.lstsq(design, X[:, 2])
    errors = np.sqrt(squares / 9 * np.diag(np.linalg.inv(design.T @ design)))
    limits = table[["lower", "upper"]]
    np.testing.assert_allclose(
        limits.loc["slope of 2 on 0"], stats.t.interval(0.95, 9, slopes[1], errors[1])
    )
    np.testing.assert_allclose(
        limits.loc["variance of 2 given those before"], squares / stats.chi2.ppf([0.975, 0.025], 9)
    )
    gaps = limits.loc["mean of 0"].to_numpy() - stats.t.interval(
        0.95, 11, X[:, 0].mean(), stats.sem(X[:, 0])
    )
    assert abs(gaps).max() < 4 * table["limit_se"]["mean of 0"] < 0.05
    traced = jax.jit(
        lambda key: objective.pure.normal_draws(key, jax.numpy.asarray(X), num_draws=4000)
    )(jax.random.key(0))
    for draws in (found.draws, traced):
        assert (
            stats.kstest(draws["slopes"][:, 2, 0], stats.t(9, slopes[1], errors[1]).cdf).pvalue
            > 1e-3
        )
    with pytest.raises(jb.InputError, match="Column '2' is constant, or follows"):
        objective.normal_posterior(np.column_stack([X[:, :2], X[:, 0] - X[:, 1]]))


def test_the_empirical_likelihood_of_ones_and_zeros_is_binomial():
    y = 1.0 * (np.arange(10) < 3)
    at = jax.jit(lambda x: objective.pure.empirical_likelihood(objective.mean, y, x[None]))
    half, best, outside = (at(np.float64(x)) for x in (0.5, 0.3, 1.2))
    assert half.log_likelihood - best.log_likelihood == pytest.approx(
        np.diff(stats.binom.logpmf(3, 10, [0.3, 0.5]))[0]
    )
    assert best.log_likelihood == pytest.approx(-10 * np.log(10))
    assert half.information[0, 0] == pytest.approx(4)
    assert outside.log_likelihood == -np.inf
    found, law = objective.empirical_posterior(objective.mean, y, 0.5), stats.beta(3.5, 7.5)
    figures = np.ravel([found.mean, found.sd, found.lower, found.upper])
    np.testing.assert_allclose(figures, [law.mean(), law.std(), *law.interval(0.95)], atol=1e-4)


def test_the_weights_solve_the_primal_problem_with_its_derivative():
    y, theta = np.random.default_rng(1).exponential(size=15), np.array([1.1, 0.9])
    mixing = np.array([[2.0, 1], [-1, 30]])

    def mixed(row, theta):
        return mixing @ objective.mean_and_variance(row, theta)

    def log_posterior(theta):
        found = objective.pure.empirical_likelihood(mixed, y, theta)
        return objective.pure.empirical_log_posterior(mixed, y, theta), found

    at = jax.jit(jax.value_and_grad(log_posterior, has_aux=True))
    (_, found), slope = at(theta)
    g = np.array([y - theta[0], (y - theta[0]) ** 2 - theta[1]])
    met = optimize.LinearConstraint([np.ones(15), *g], [1, 0, 0], [1, 0, 0])
    options = {
        "bounds": [(1e-6, 1)] * 15,
        "constraints": met,
        "tol": 1e-14,
        "jac": lambda w: -1 / w,
    }
    weights = optimize.minimize(lambda w: -np.log(w).sum(), np.ones(15) / 15, **options).x
    np.testing.assert_allclose(found.weights, weights, atol=1e-6)
    np.testing.assert_allclose(found.information, np.linalg.inv(g * weights @ g.T), rtol=1e-4)
    steps = [(at(theta + x)[0][0] - at(theta - x)[0][0]) / 2e-6 for x in 1e-6 * np.eye(2)]
    np.testing.assert_allclose(slope, steps, rtol=1e-5)


@pytest.mark.long_run
@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.slow
def test_a_large_sample_has_the_sandwich_covariance_on_the_grid_and_by_sampling(size):
    rng = np.random.default_rng(2)
    x = np.column_stack([np.ones(300), rng.uniform(4, 6, (300, size - 1))])
    y = x.sum(axis=1) + rng.uniform(-1, 1, 300) * x[:, -1]
    found = objective.empirical_posterior(
        objective.linear_score, np.column_stack([y, x]), np.zeros(size)
    )
    estimate, bread = np.linalg.lstsq(x, y)[0], np.linalg.pinv(x)
    sd = np.linalg.norm(bread * (y - x @ estimate), axis=1)
    np.testing.assert_allclose(found.estimate, estimate)
    np.testing.assert_allclose(found.sd, sd, rtol=0.06)
    np.testing.assert_allclose((found.upper - estimate) / sd, 1.96, atol=0.2)
