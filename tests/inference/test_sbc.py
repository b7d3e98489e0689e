import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from numpyro.contrib.control_flow import scan
from scipy import stats

import jaxbayes as jb
from jaxbayes.inference import joint, uniformity
from jaxbayes.kernels import priors

COUNT = 96
KEYS = jax.random.split(jax.random.key(0), 4000)
PRIOR = jb.Prior(
    lambda key, data: {"mu": jax.random.normal(key)},
    lambda params, data: priors.normal_log_density(params["mu"]),
)


def log_density(params, data):
    mean = data["shift"] + params["mu"] + data["bend"] * params["mu"] ** 2
    terms = priors.normal_log_density(data["y"], mean, data["sd"])
    return PRIOR.log_density(params, data) + data["weight"] * terms.sum()


def pointwise(params, data):
    return priors.normal_log_density(data["y"], params["mu"])


def simulate(key, params, data):
    return {"y": params["mu"] + jax.random.normal(key, data["y"].shape)}


def plain(*, sd=1.0, shift=0.0, bend=0.0, weight=1.0, **parts):
    """The faults are data, so that all these models share their compilations."""
    data = {"y": np.arange(5), "sd": sd, "shift": shift, "bend": bend, "weight": weight}
    return jb.Model(log_density, {"mu": 0.0}, data=data, **{"prior": PRIOR} | parts)


def test_a_right_model_passes_and_the_seed_fixes_its_ranks():
    result, again, other = (
        jb.sbc(plain(), COUNT, simulate=simulate, seed=seed) for seed in (0, 0, 1)
    )
    assert result.passed
    assert result.reliable
    assert list(result.ranks) == ["mu", "log_likelihood"]
    assert result.ranks.shape == (COUNT, 2)
    assert result.ranks.equals(again.ranks)
    assert not result.ranks.equals(other.ranks)
    assert_allclose(result.summary()["coverage"], 0.9, atol=4 * (0.09 / COUNT) ** 0.5)


@pytest.mark.parametrize(
    ("fault", "named"),
    [({"sd": 0.5}, "too narrow"), ({"sd": 2.0}, "too wide"), ({"shift": 0.4}, "too low")],
)
def test_a_wrong_density_is_caught_and_described(fault, named):
    result = jb.sbc(plain(**fault), 200, simulate=simulate)
    assert not result.passed
    assert result.summary()["posterior"]["mu"] == named
    assert "FAILED" in repr(result)


def test_a_dropped_likelihood_is_caught_though_the_parameters_ranks_are_uniform():
    result = jb.sbc(plain(weight=0.0, pointwise=pointwise), COUNT, simulate=simulate)
    assert result.summary()["passed"].to_dict() == {"mu": True, "log_likelihood": False}
    without_terms = jb.sbc(plain(weight=0.0), COUNT, simulate=simulate)
    assert not without_terms.passed
    assert "ignores the data" in repr(without_terms)


def test_ties_are_broken_at_random_and_constants_are_named():
    def extra(params, data):
        return {"positive": params["mu"] > 0, "mean": data["y"].mean()}

    result = jb.sbc(plain(), COUNT, simulate=simulate, quantities=extra)
    assert list(result.ranks) == ["mu", "positive", "log_likelihood"]
    assert result.passed
    assert "constant: mean" in repr(result)


def test_failed_replications_are_counted_and_keep_their_numbers():
    def sometimes(key, params, data):
        y = simulate(key, params, data)["y"]
        return {"y": jnp.where(y[0] > 2, jnp.nan, y)}

    with pytest.warns(jb.ReliabilityWarning, match="replications failed"):
        result = jb.sbc(plain(), COUNT, simulate=sometimes)
    assert 0 < result.num_failed == COUNT - len(result.ranks) < COUNT / 5
    assert_array_equal(result.ranks.index, np.flatnonzero(~result.fits["failed"]))
    assert not result.reliable


def test_unreliable_fits_are_counted_and_ranked():
    with pytest.warns(jb.ReliabilityWarning, match=f"of {COUNT} fits are unreliable"):
        result = jb.sbc(plain(bend=1.0), COUNT, simulate=simulate, method="hmc")
    assert result.num_unreliable >= (result.fits["status"] == "SEVERAL_MODES").sum() > COUNT / 10
    assert (result.num_failed, len(result.ranks)) == (0, COUNT)


@pytest.mark.slow
def test_a_numpyro_model_needs_nothing_else():
    x, y = np.linspace(-1, 1, 8), np.arange(8)

    def regression():
        slope = numpyro.sample("slope", dist.Normal(0, 1))
        numpyro.deterministic("grid", slope * np.arange(1000))
        numpyro.deterministic("ratio", jnp.exp(slope))
        with numpyro.handlers.mask(mask=x < 0.5):
            numpyro.sample("y", dist.Normal(slope * x, 1), obs=y)

    result = jb.sbc(jb.Model.from_numpyro(regression), COUNT)
    assert result.passed
    assert list(result.ranks) == ["slope", "ratio", "log_likelihood"]
    assert_array_equal(result.ranks["slope"], result.ranks["ratio"])
    assert "long: grid" in repr(result)


def counts(y, mask):
    rate = numpyro.sample("rate", dist.LogNormal(1.0, 0.5))
    with numpyro.handlers.mask(mask=mask):
        numpyro.sample("y", dist.Poisson(rate), obs=y)


@pytest.mark.parametrize("in_data", [False, True])
@pytest.mark.slow
def test_observed_sites_are_redrawn_element_by_element_except_where_masked(in_data):
    data = {"y": np.array([1.0, 2.0, 7.0]), "mask": np.array([True, True, False])}
    build = jb.Model.from_numpyro
    process = joint.of(build(counts, data=data) if in_data else build(counts, *data.values()), None)
    params, datasets = process.draw(KEYS)
    y, rate = process.view(datasets)["y"], params["rate"]
    assert (y[:, 2] == 7).all()
    residuals = (y[:, :2] - rate[:, None]) / rate[:, None] ** 0.5
    assert_allclose(residuals.T @ residuals / len(y), np.eye(2), atol=0.1)
    refit = process.model.with_data(jax.tree.map(lambda leaf: leaf[0], datasets))
    exact = stats.norm.logpdf(0, 1, 0.5) + stats.poisson.logpmf(y[0, :2], 1).sum()
    assert_allclose(refit.log_density(np.zeros(1)), exact)


def test_a_series_in_a_scan_is_simulated_from_its_own_past():
    def walk(y):
        drift = numpyro.sample("drift", dist.Normal(0, 1))

        def step(last, seen):
            return numpyro.sample("y", dist.Normal(last + drift, 1), obs=seen), None

        scan(step, 0.0, y)

    process = joint.of(jb.Model.from_numpyro(walk, np.zeros(3)), None)
    params, datasets = process.draw(KEYS)
    steps = np.diff(process.view(datasets)["y"], prepend=0) - params["drift"][:, None]
    assert_allclose(steps.T @ steps / len(steps), np.eye(3), atol=0.1)


def test_a_pymc_model_is_simulated_in_order_and_refitted_to_the_new_data():
    pm = pytest.importorskip("pymc")
    with pm.Model() as built:
        sd = pm.Data("sd", 1.0)
        x = pm.Normal("x", 0, 2, shape=2, transform=pm.distributions.transforms.ordered)
        pm.Normal("y", x, sd, observed=[0, 1])
        pm.Poisson("k", pm.math.exp(x[0] / 4), observed=3)
    model = jb.Model.from_pymc(built)
    process = joint.of(model, None)
    params, datasets = process.draw(KEYS[:1000])
    assert (np.diff(params["x"]) > 0).all()
    assert_allclose((datasets["y"] - params["x"]).std(axis=0), 1, atol=0.1)
    y, k, at = datasets["y"][0], datasets["k"][0], np.array([0.0, 1.0])
    exact = np.log(2) + stats.norm.logpdf(at, 0, 2).sum() + stats.norm.logpdf(y, at).sum()
    refit = process.model.with_data({"y": y, "k": k})
    assert_allclose(refit.log_density(np.zeros(2)), exact + stats.poisson.logpmf(k, 1))
    pm.set_data({"sd": 2.0}, model=built)
    with pytest.raises(jb.InputError, match="has changed"):
        jb.sbc(model)


def test_numpy_noise_is_drawn_afresh_for_each_replication():
    rng = np.random.default_rng(0)
    process = joint.of(plain(), lambda key, params, data: {"y": params["mu"] + rng.normal(size=5)})
    params, datasets = process.draw(KEYS[:200])
    assert_allclose((datasets["y"] - params["mu"][:, None]).std(axis=0), 1, atol=0.2)


def flat():
    mu = numpyro.sample("mu", dist.ImproperUniform(dist.constraints.real, (), ()))
    numpyro.sample("y", dist.Normal(mu), obs=1.0)


def residual():
    numpyro.sample("e", dist.Normal(), obs=1.0 - numpyro.sample("mu", dist.Normal()))


def factored():
    numpyro.factor("y", -(numpyro.sample("mu", dist.Normal()) ** 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jb.sbc(plain()), "pass jb.sbc simulate="),
        (lambda: jb.sbc(plain(prior=None), simulate=simulate), "with prior=jb.Prior"),
        (lambda: jb.sbc(plain(), simulate=lambda *_: {"y": 0.0}), "simulate must return"),
        (lambda: jb.sbc(plain(), simulate=lambda key: 0), "simulate failed"),
        (lambda: jb.sbc(plain(), simulate=simulate, quantities=lambda p, d: p), "new name"),
        (lambda: jb.sbc(plain(), simulate=simulate, alpha=5), "alpha"),
        (lambda: jb.sbc(plain(), simulate=simulate, num_draws=10), "from 99"),
        (lambda: jb.sbc(jb.Model.from_numpyro(flat)), "'mu' is improper"),
        (lambda: jb.sbc(jb.Model.from_numpyro(residual)), "depends on a parameter"),
        (lambda: jb.sbc(jb.Model.from_numpyro(factored)), "no observed variable"),
    ],
)
def test_what_is_missing_is_named(call, message):
    with pytest.raises(jb.InputError, match=message):
        call()


@pytest.mark.parametrize("count", [2, 30, 500])
def test_the_band_and_the_p_value_have_their_stated_false_alarm_rate(count):
    ranks = np.random.default_rng(0).integers(100, size=(20_000, count))
    counts = np.array([uniformity.counts_up_to(row) for row in ranks])
    lower, upper = uniformity.band(count, 0.05)
    outside = ((counts < lower) | (counts > upper)).any(axis=1)
    assert 0.035 < outside.mean() < 0.05 + 4 * (0.05 * 0.95 / len(ranks)) ** 0.5
    rejected = [uniformity.p_value(row) <= 0.05 for row in ranks[:150]]
    assert_array_equal(rejected, outside[:150])


def test_the_verdict_allows_for_the_number_of_quantities_and_the_plot_shows_the_worst():
    ranks = pd.DataFrame(np.random.default_rng(0).integers(100, size=(100, 12))).add_prefix("q")
    fits = pd.DataFrame({"reliable": [True] * 100, "failed": False})
    smallest = min(uniformity.p_value(ranks[name].to_numpy()) for name in ranks)
    assert jb.Calibration(ranks, fits, 0.01).p_value == min(1, 12 * smallest)
    result = jb.Calibration(ranks.assign(q11=ranks["q11"] // 2), fits, 0.01)
    titles = [ax.get_title("left").split(":")[0] for ax in result.plot().axes[::2]]
    assert len(titles) == 8
    assert "q11" in titles
    with pytest.raises(jb.InputError, match="Unknown quantity"):
        result.plot("r")
