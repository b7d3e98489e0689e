"""Influence and sensitivity, on a normal mean, where each has a closed form."""

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from scipy import stats

import jaxbayes as jb
from jaxbayes.inference import predictive
from jaxbayes.inference.perturbation.stretching import stretched

Y = np.array([0.3, -0.8, 1.1, 2.9, 0.5, 0.0, -0.2, 0.9])


def normal_mean(y):
    numpyro.sample("y", dist.Normal(numpyro.sample("mu", dist.Normal(1.0, 2.0)), 1), obs=y)


def posterior(y):
    precision = len(y) + 0.25
    return (y.sum() + 0.25) / precision, 1 / precision


def log_evidence(y, sd=2.0):
    return stats.multivariate_normal(np.ones(len(y)), np.eye(len(y)) + sd**2).logpdf(y)


MEAN, VARIANCE = posterior(Y)
DRAWS = {"mu": np.random.default_rng(0).normal(MEAN, VARIANCE**0.5, (4, 2000))}


@pytest.fixture(scope="module")
def model():
    return jb.Model.from_numpyro(normal_mean, data={"y": Y})


def assert_near(table, name, exact, most):
    assert (abs(table[name] - exact) < 4.5 * table[f"{name}_se"] + 1e-9).all()
    assert table[f"{name}_se"].max() < most


@pytest.mark.parametrize("sets", [None, list("aabcbdcd")])
def test_deleting_cases_has_its_closed_form(model, sets):
    table = jb.influence(model, DRAWS, sets=sets).table
    flags = [np.array(sets or range(8)) == name for name in table.index]
    mean, variance = np.transpose([posterior(Y[~flag]) for flag in flags])
    kl = ((VARIANCE + (MEAN - mean) ** 2) / variance - 1 + np.log(variance / VARIANCE)) / 2
    assert_near(table, "kl", kl, 0.03)
    assert_near(table, "cook", (mean - MEAN) ** 2 / VARIANCE, 0.2)
    assert_near(table, "one_step", [(Y[x] - MEAN).sum() ** 2 * VARIANCE for x in flags], 0.03)
    assert_near(table, "log_cpo", [log_evidence(Y) - log_evidence(Y[~x]) for x in flags], 0.04)
    coin = stats.entropy([[0.5], [0.5]], [table.calibration, 1 - table.calibration])
    np.testing.assert_allclose(coin, table.kl)


def test_moving_the_data_has_its_closed_form(model):
    table = jb.local_influence(model, "y", DRAWS, metric=4.0).table
    assert_near(table, "log_z_slope", (MEAN - Y) / 2, 0.01)
    assert_near(table, "kl", VARIANCE / 8, 0.001)
    assert_near(table, "cook", VARIANCE / 4, 0.002)
    np.testing.assert_allclose(table.direction, 8**-0.5)


def test_a_perturbation_may_be_any_function(model):
    def prior_mean(params, omega):
        return dist.Normal(omega, 2.0).log_prob(params["mu"])

    table = jb.local_influence(model, prior_mean, DRAWS, at=1.0).table
    assert_near(table, "log_z_slope", (MEAN - 1) / 4, 0.003)


def test_terms_that_barely_vary_are_not_too_influential():
    terms = -1e-9 * np.exp(3 * np.random.default_rng(0).normal(size=(4, 500, 2)))
    assert predictive.criteria(terms).pointwise.pareto_k.max() <= 0.5


def test_bayes_factors_move_with_the_priors_scale(model):
    null = jb.Evidence(stats.norm.logpdf(Y).sum(), 0.0, jb.Status.OK, "exact", 0.0, (), ())
    found = jb.sensitivity({"free": model, "null": null}, "mu")
    for factor, comparison in found.comparisons.items():
        exact = log_evidence(Y, 2 * factor) - null.log_z
        assert comparison.bayes_factor("free", "null").log_bf == pytest.approx(exact, abs=1e-3)
    assert list(found.comparisons) == [0.5, 1, 2]
    assert "against null" in repr(found)


def hierarchy(sd):
    tau = numpyro.sample("tau", dist.HalfNormal(sd))
    with numpyro.plate("cases", len(Y)):
        numpyro.sample("y", dist.Normal(numpyro.sample("u", dist.Normal(0, tau)), 1), obs=Y)


def test_a_scale_carries_its_dependants_with_it():
    wider, direct = (
        stretched(jb.Model.from_numpyro(hierarchy, 1.0), ["tau"], 3.0, {}),
        jb.Model.from_numpyro(hierarchy, 3.0),
    )
    point = np.linspace(-1, 1, 9)
    assert jax.jit(wider.log_density)(point) == pytest.approx(jax.jit(direct.log_density)(point))


def test_a_plain_prior_is_stretched_about_its_stated_centre():
    def log_prior(params):
        return dist.Normal(1.0, 2.0).log_prob(params["mu"])

    def log_joint(params):
        return log_prior(params) + dist.Normal(params["mu"], 1).log_prob(Y).sum()

    prior = jb.Prior(lambda key: {"mu": 1 + 2 * jax.random.normal(key)}, log_prior)
    plain = jb.Model(log_joint, {"mu": 0.0}, prior=prior)
    expected = stats.norm.logpdf(0.3, 1, 4) + stats.norm.logpdf(Y, 0.3).sum()
    found = jax.jit(stretched(plain, ["mu"], 2.0, {"mu": 1.0}).log_density)(np.array([0.3]))
    assert found == pytest.approx(expected)
    with pytest.raises(jb.InputError, match="not centred"):
        stretched(plain, ["mu"], 2.0, {})
