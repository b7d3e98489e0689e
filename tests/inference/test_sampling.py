from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from numpyro import infer
from scipy import special, stats

import jaxbayes as jb
from jaxbayes.inference.laplace import Laplace
from jaxbayes.inference.samplers.base import choose_frame
from jaxbayes.kernels import glm, priors

COUNTS = np.array([3, 7, 4, 6, 9, 2])
CATEGORIES = np.array([12, 5, 20])


def conjugate(counts):
    rate = numpyro.sample("rate", dist.Gamma(2.0, 1.0))
    shares = numpyro.sample("shares", dist.Dirichlet(jnp.ones(3)))
    numpyro.deterministic("wait", 1 / rate)
    numpyro.sample("counts", dist.Poisson(rate), obs=counts)
    numpyro.sample("categories", dist.Multinomial(37, shares), obs=CATEGORIES)


@pytest.fixture(scope="module")
def model():
    return jb.Model.from_numpyro(conjugate, data={"counts": COUNTS})


def assert_matches(draws, cdf, ess):
    """Compare the share of draws below each of some exact quantiles."""
    assert ess > 400
    for level in (0.05, 0.5, 0.95):
        assert abs(np.mean(cdf(draws) < level) - level) < 4 * np.sqrt(level * (1 - level) / ess)


def assert_posterior(fit, name, cdf, index=()):
    ess = min(fit.ess_bulk[name][index], fit.ess_tail[name][index])
    assert_matches(fit.draws[name][(..., *index)], cdf, ess)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("hmc", {}),
        ("nuts", {"num_chains": 1, "num_draws": 4000}),
        (partial(infer.NUTS, dense_mass=True), {}),
        (infer.BarkerMH, {"num_draws": 4000}),
        (infer.AIES, {"num_chains": 12, "num_draws": 3000}),
    ],
)
def test_each_sampler_finds_a_conjugate_posterior(model, method, options):
    fit = jb.sample(model, method=method, **options)
    assert fit.reliable
    assert_posterior(fit, "rate", stats.gamma(2 + COUNTS.sum(), scale=1 / 7).cdf)
    assert_posterior(fit, "shares", stats.beta(6, 34).cdf, (1,))


def test_a_fit_has_draws_diagnostics_a_summary_and_arviz_data(model):
    fit = jb.sample(model, seed=3)
    assert (fit.method, fit.divergences, fit.warnings) == ("hmc", 0, ())
    assert type(fit.draws["shares"]) is np.ndarray
    assert fit.draws["shares"].shape == (4, 1000, 3)
    assert_allclose(fit.draws["wait"], 1 / fit.draws["rate"])
    assert list(fit.summary().index) == ["rate", "shares[0]", "shares[1]", "shares[2]"]
    assert_allclose(fit.summary(["wait"])["mean"], fit.draws["wait"].mean())
    assert "shares[2]" in repr(fit)
    data = fit.to_arviz()
    assert_array_equal(data.posterior["shares"], fit.draws["shares"])
    assert data.sample_stats["diverging"].shape == (4, 1000)
    assert_array_equal(jb.sample(model, seed=3).draws["rate"], fit.draws["rate"])
    assert not np.array_equal(jb.sample(model, seed=4).draws["rate"], fit.draws["rate"])


def test_the_error_of_a_mean_matches_its_spread_over_seeds(model):
    rows = [jb.sample(model, seed=seed).summary().loc["rate"] for seed in range(100)]
    scores = [(row["mean"] - (2 + COUNTS.sum()) / 7) / row["mcse"] for row in rows]
    assert abs(np.mean(scores)) < 0.4
    assert 0.72 < np.std(scores) < 1.28


def test_too_few_draws_are_marked_unreliable(model):
    with pytest.warns(jb.ReliabilityWarning):
        fit = jb.sample(model, method="hmc", num_draws=30)
    assert not fit.reliable
    assert "num_draws" in fit.warnings[0]


def student(params, data):
    return priors.student_t_log_density(params["x"], data["df"], data["location"], data["scale"])


@pytest.mark.slow
def test_sample_many_falls_back_only_for_heavy_tails_and_ignores_units():
    datasets = {
        "df": np.array([1000.0, 2.5, 1000.0, 2.5, 1000.0]),
        "location": np.array([0, 0, 1e8, 1e-3, 1e-3]),
        "scale": np.array([1, 1, 1e3, 1e-7, 1e-7]),
    }
    model = jb.Model(student, {"x": 0.0}, data={name: x[0] for name, x in datasets.items()})
    fits = jb.sample_many(model, datasets, num_draws=3000)
    assert list(fits.method) == ["hmc", "nuts", "hmc", "nuts", "hmc"]
    assert fits.draws["x"].shape == (5, 4, 3000)
    assert fits.reliable.all()
    assert "Went from hmc to nuts" in fits[1].notes[0]
    assert "5 data sets, 5 reliable" in repr(fits)
    for number, fit in enumerate(fits):
        assert_posterior(fit, "x", stats.t(*(x[number] for x in datasets.values())).cdf)
    alone = jb.sample_many(model, datasets, num_draws=3000, devices=1)
    assert_array_equal(alone.draws["x"], fits.draws["x"])


@pytest.mark.slow
def test_each_of_many_data_sets_uses_the_start_that_the_prior_finds_for_it():
    def bounded(y):
        numpyro.sample("y", dist.Uniform(0, numpyro.sample("top", dist.Normal(1000, 1))), obs=y)

    # No point near the origin can have given the second observation.
    model, datasets = jb.Model.from_numpyro(bounded, data={"y": 0.5}), {"y": np.array([0.5, 900])}
    fits = jb.sample_many(model, datasets)
    assert fits.reliable.all()
    assert_posterior(fits[1], "top", stats.norm(1000 - 1e-3).cdf)
    z = jb.evidence_many(model, datasets, method="qmc")
    assert np.all(abs(z.log_z + np.log(1000) - 1e-6) < 4 * z.se + 1e-9)


@pytest.mark.slow
def test_separation_falls_back_to_nuts():
    x = np.linspace(-1, 1, 20)

    def log_density(params):
        beta = params["beta"]
        prior = priors.normal_log_density(beta[0], 0, 25)
        return glm.logit_log_likelihood(beta, x[:, None], x > 0) + prior

    fit = jb.sample(jb.Model(log_density, {"beta": [0.0]}), num_draws=2000)
    grid = np.linspace(-20, 200, 20_001)
    mass = np.cumsum(special.expit(np.outer(grid, abs(x))).prod(1) * stats.norm.pdf(grid, 0, 25))
    assert fit.method == "nuts"
    assert_posterior(fit, "beta", lambda beta: np.interp(beta, grid, mass / mass[-1]), (0,))


@pytest.mark.slow
def test_a_funnel_falls_back_and_is_not_called_reliable():
    def funnel():
        scale = jnp.exp(numpyro.sample("v", dist.Normal(0, 3)) / 2)
        numpyro.sample("x", dist.Normal(0, scale).expand([9]))

    with pytest.warns(jb.ReliabilityWarning):
        fit = jb.sample(jb.Model.from_numpyro(funnel))
    assert fit.method == "nuts"
    assert not fit.reliable


@pytest.mark.slow
def test_a_second_mode_is_not_missed():
    def log_density(params):
        return jax.nn.logsumexp(priors.normal_log_density(params["x"], np.array([-8, 8]), 0.5))

    with pytest.warns(jb.ReliabilityWarning, match="chains disagree"):
        fit = jb.sample(jb.Model(log_density, {"x": 8.0}))
    assert "several modes" in fit.notes[0]


@pytest.mark.slow
def test_matrices_with_constant_entries_pass_their_diagnostics():
    def prior():
        numpyro.sample("correlation", dist.LKJ(3, 6.0))
        numpyro.sample("covariance", dist.Wishart(20.0, jnp.eye(2)))

    fit = jb.sample(jb.Model.from_numpyro(prior))
    assert np.isnan(np.diagonal(fit.rhat["correlation"])).all()
    assert_posterior(fit, "correlation", stats.beta(6.5, 6.5, loc=-1, scale=2).cdf, (2, 1))
    assert_posterior(fit, "covariance", stats.chi2(20).cdf, (1, 1))


@pytest.mark.slow
def test_the_pure_twin_flags_each_lane_under_vmap():
    model = jb.Model(student, {"x": 0.0}, data={"df": 1.0, "location": 0.0, "scale": 1.0})

    def one(key, df):
        fit = jb.pure.sample(key, model.with_data(model.data | {"df": df}))
        z = jb.pure.evidence(key, model.with_data(model.data | {"df": df}), draws=fit)
        return fit.status, z

    keys = jax.random.split(jax.random.key(0), 3)
    status, z = jax.jit(jax.vmap(one))(keys, jnp.array([100.0, 1.0, jnp.nan]))
    assert status.tolist() == [jb.Status.OK, jb.Status.FAR_FROM_NORMAL, jb.Status.NOT_FINITE]
    assert z.reliable.tolist() == [True, False, False]
    assert abs(z.log_z[0]) < 4 * z.se[0] < 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "nutz"}, "Did you mean 'nuts'"),
        ({"method": "gibbs"}, "conditionals"),
        ({"method": infer.NUTS(conjugate)}, "kernel class"),
        ({"num_draws": 10.5}, "num_draws must be a whole number"),
        ({"num_draws": 10**9}, "limit"),
        ({"target_accept": 80}, "between 0 and 1"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_options_are_named(model, options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.sample(model, **options)


@pytest.mark.parametrize(
    ("datasets", "message"),
    [
        ({"counts": COUNTS}, "one more leading axis"),
        ({"y": COUNTS[None]}, r"datasets\['y'\]"),
        ({"counts": np.stack([COUNTS, COUNTS * np.nan])}, r"NaN at index \[1, 0\]"),
        ({"counts": np.stack([COUNTS, -COUNTS])}, "data set 1 is not finite.*'counts'"),
    ],
)
def test_bad_datasets_are_named(model, datasets, message):
    with pytest.raises(jb.InputError, match=message):
        jb.sample_many(model, datasets)


def test_chains_start_on_a_thin_curved_ridge_and_not_in_some_other_basin():
    def log_density(params):
        x, y = params["point"]
        return -(x**2 + ((y - x**2) / 0.02) ** 2) / 2

    posterior = jb.Model(log_density, {"point": np.zeros(2)}).posterior
    normal, zero = jb.Gaussian.from_covariance([0, 0], np.diag([1, 0.02**2])), jnp.zeros(())
    fit = Laplace(normal, zero, normal, zero, zero, jnp.array([5.0, -5.0]), jnp.int32(0))
    choose = jax.jit(lambda key: choose_frame(key, posterior.density.bind(), normal.mean, fit, 8))
    frame = choose(jax.random.key(0))
    assert np.abs(frame.to_positions(frame.starts)).max() < 0.5
