import runpy
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from numpyro.infer.util import log_density
from scipy import linalg, optimize, special, stats

STUDY = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "experiments/hierarchical_coverage.py"))
)
SIMULATE = jax.jit(STUDY.simulate, static_argnames="groups")


def dataset(seed, tau, groups=10):
    return jax.device_get(SIMULATE(jax.random.key(seed), groups=groups, tau=tau).data)


def long_form(data):
    """The observations, and the matrix that gives each its group."""
    group = np.nonzero(data["mask"])[0]
    return data["y"][data["mask"]], np.eye(len(data["mask"]))[group]


@cache
def quadrature(seed, true_tau, prior_median):
    """The exact posterior, with mu and the effects integrated out and a grid for the scales."""
    y, Z = long_form(dataset(seed, true_tau))
    design = np.column_stack([np.ones(len(y)), Z])
    log_sigma, log_tau = np.linspace(-1, 1, 41), np.log(prior_median) + np.linspace(-6, 5, 111)

    def conditional(sigma, tau):
        prior = np.append(25, np.full(Z.shape[1], tau**2))
        factor = linalg.cho_factor(design * prior @ design.T + sigma**2 * np.eye(len(y)))
        gain = linalg.cho_solve(factor, design * prior).T
        log_p = -(y @ linalg.cho_solve(factor, y) + len(y) * np.log(2 * np.pi)) / 2
        log_p += stats.halfnorm.logpdf(sigma, scale=2) - np.log(np.diag(factor[0])).sum()
        log_p += np.log(sigma * (log_sigma[1] - log_sigma[0]))
        return log_p, gain @ y, np.sqrt(prior * (1 - np.diag(gain @ design)))

    null = special.logsumexp([conditional(sigma, 0)[0] for sigma in np.exp(log_sigma)])
    grid = [(sigma, tau) for sigma in np.exp(log_sigma) for tau in np.exp(log_tau)]
    log_p, means, sds = map(np.array, zip(*(conditional(*point) for point in grid), strict=True))
    taus = np.array(grid)[:, 1]
    log_p += stats.norm.logpdf(np.log(taus / prior_median)) + np.log(log_tau[1] - log_tau[0])
    weights = special.softmax(log_p)
    return SimpleNamespace(
        log_bf=special.logsumexp(log_p) - null,
        tau=weights @ taus,
        tau_sd=np.sqrt(weights @ taus**2 - (weights @ taus) ** 2),
        cdf=lambda values: weights @ stats.norm.cdf(values, means, sds),
    )


def test_the_sequential_likelihood_is_the_joint_normal_and_ignores_the_padding():
    data, params = dataset(0, 0.5), {"mu": 0.7, "sigma": 1.3, "tau": 0.4}
    y, Z = long_form(data)
    covariance = 0.4**2 * Z @ Z.T + 1.3**2 * np.eye(len(y))
    exact = stats.multivariate_normal.logpdf(y - 0.7, cov=covariance) + stats.norm.logpdf(0.7, 0, 5)
    exact += stats.halfnorm.logpdf(1.3, scale=2) + stats.lognorm.logpdf(0.4, 1, scale=0.25)
    padded = np.where(data["mask"], data["y"], 99.0)
    ours = jax.jit(lambda *args: log_density(STUDY.random_intercept_model, args, {}, params)[0])
    assert_allclose(ours(padded, data["mask"], 0.25), exact)
    assert len(set(data["mask"].sum(axis=1))) > 1


@pytest.mark.parametrize(("seed", "tau"), [(0, 0.0), (1, 0.0), (2, 0.5), (3, 3.0)])
def test_reml_matches_the_likelihood_of_error_contrasts_and_hendersons_equations(seed, tau):
    data = dataset(seed, tau)
    y, Z = long_form(data)
    contrasts = linalg.null_space(np.ones((1, len(y)))).T

    def deviance(scales):
        covariance = scales[1] ** 2 * Z @ Z.T + scales[0] ** 2 * np.eye(len(y))
        return -stats.multivariate_normal.logpdf(
            contrasts @ y, cov=contrasts @ covariance @ contrasts.T
        )

    best = optimize.minimize(deviance, [1, 1], method="Nelder-Mead", options={"xatol": 1e-7})
    sigma, tau = np.abs(best.x)
    design = np.column_stack([np.ones(len(y)), tau * Z])
    covariance = linalg.inv(design.T @ design / sigma**2 + np.diag([0] + [1] * 10))
    estimate, sd = covariance @ design.T @ y / sigma**2, np.sqrt(np.diag(covariance))
    ours = STUDY.reml(0, data)
    assert_allclose([ours["tau_estimate"], ours["mu"]], [tau, estimate[0]], atol=1e-3)
    assert_allclose(ours["mu_upper"], estimate[0] + stats.t.ppf(0.975, 9) * sd[0], atol=1e-3)
    assert_allclose(ours["effects_lower"], tau * (estimate - 1.959964 * sd)[1:], atol=1e-3)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.slow
def test_the_bayes_factor_and_the_intervals_match_quadrature(robust):
    bayes = jax.jit(STUDY.bayes, static_argnames="robust")
    for seed, (tau, prior_median) in enumerate([(0.0, 0.25), (0.5, 1.0)]):
        data = dataset(seed, tau)
        ours = bayes(jax.random.key(seed), data, prior_median=prior_median, robust=robust)
        exact = quadrature(seed, tau, prior_median)
        assert ours["reliable"]
        assert abs(ours["log_bf"] - exact.log_bf) < 4 * ours["log_bf_se"] < 0.04
        # The limits are four standard errors at 1,000 effective draws.
        assert abs(ours["tau_estimate"] - exact.tau) < 4 * exact.tau_sd / 1000**0.5
        for end, level in [("lower", 0.025), ("upper", 0.975)]:
            reached = exact.cdf(np.append(ours[f"mu_{end}"], ours[f"effects_{end}"]))
            assert_allclose(reached, level, atol=4 * (0.025 * 0.975 / 1000) ** 0.5)
