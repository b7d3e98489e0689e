import math
from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from jax.scipy.stats import norm
from scipy import stats

import jaxbayes as jb
from jaxbayes import Status
from jaxbayes.inference import prior
from jaxbayes.inference.estimators import reference

pytestmark = pytest.mark.long_run

NUM_SEEDS, NUM_LANES, NUM_DRAWS = 20, 5, 1024
NUM_STAGES = {"stepping_stone": 15, "thermodynamic": 15, "smc": 40, "nested": 40}
# The two fixed ladders run on the same code as SMC.
BOTH_ENGINES = pytest.mark.parametrize("method", ["smc", "nested"])
CENTRES, SHARES = np.array([-3.0, 2.0]), np.array([0.2, 0.8])
PLAIN = {"sd": 3.0, "noise": 0.3, "low": -np.inf, "high": np.inf, "filler": -np.inf}


def sample_prior(key, data):
    first, second = jax.random.split(key)
    return {"rate": jax.random.exponential(first), "x": data["sd"] * jax.random.normal(second)}


def log_prior(params, data):
    return norm.logpdf(params["x"], 0, data["sd"]) - params["rate"]


def log_density(params, data):
    """A Poisson count of 3 times two unequal modes, replaced by a filler outside a window."""
    rate, x = params["rate"], params["x"]
    modes = jnp.logaddexp(*(np.log(SHARES) + norm.logpdf(x, CENTRES, data["noise"])))
    inside = modes + 3 * jnp.log(rate) - rate - math.log(6)
    window = (data["low"] < x) & (x < data["high"])
    return log_prior(params, data) + jnp.where(window, inside, data["filler"])


def exact(**changes):
    sd, noise, low, high, filler = (PLAIN | changes).values()
    shrinkage = sd**2 / (sd**2 + noise**2)
    each = stats.norm(shrinkage * CENTRES, noise * shrinkage**0.5)
    modes = stats.norm.pdf(CENTRES, 0, np.hypot(sd, noise)) * (each.cdf(high) - each.cdf(low))
    outside = stats.norm.cdf(low, 0, sd) + stats.norm.sf(high, 0, sd)
    return np.log(SHARES @ modes / 2**4 + np.exp(filler) * outside)


def build(sample=sample_prior, density=log_prior):
    return jb.Model(
        log_density,
        {"rate": 1.0, "x": 2.0},
        data=PLAIN,
        constraints={"rate": dist.constraints.positive},
        prior=jb.Prior(sample, density),
    )


MODEL = build()


@cache
def batched(method, num_stages):
    def one(key, data):
        options = {"method": method, "num_draws": NUM_DRAWS, "num_stages": num_stages}
        return jb.pure.evidence(key, MODEL.with_data(data), **options)

    # Outside a jit, the three tempered methods share one compilation.
    return jax.jit(jax.vmap(one)) if method == "nested" else jax.vmap(one)


def runs(method, num_stages=None, count=NUM_SEEDS, **changes):
    keys = jax.random.split(jax.random.key(0), (count // NUM_LANES, NUM_LANES))
    data = {name: np.resize(value, keys.shape) for name, value in (PLAIN | changes).items()}
    run = batched(method, num_stages or NUM_STAGES[method])
    parts = [run(key, {name: data[name][i] for name in data}) for i, key in enumerate(keys)]
    return jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts)


def assert_calibrated(result, log_z, most_se):
    """Nearly every seed is reliable, there is no bias, and the errors match the spread."""
    assert result.reliable.mean() >= 0.85
    error, se = (result.log_z - log_z)[result.reliable], result.se[result.reliable]
    assert se.max() < most_se
    assert np.abs(error / se).max() < 4.5
    assert abs(error.mean()) < 4 * se.mean() / len(se) ** 0.5
    assert 0.5 < np.sqrt(np.mean((error / se) ** 2)) < 1.6


@pytest.mark.parametrize("method", NUM_STAGES)
def test_errors_match_the_spread_on_a_skewed_posterior_with_two_modes(method):
    assert_calibrated(runs(method), exact(), most_se=0.1)


@BOTH_ENGINES
def test_each_lane_has_its_own_data_and_a_prior_may_be_far_too_wide(method):
    sds = np.geomspace(1, 1e3, NUM_SEEDS)
    assert_calibrated(runs(method, sd=sds), np.array([exact(sd=sd) for sd in sds]), most_se=0.3)


@BOTH_ENGINES
def test_a_likelihood_may_be_zero_on_nearly_all_of_the_prior(method):
    # The window holds 0.3% of the prior, too little to fill the runs with distinct points.
    window = {"low": 2.0, "high": 2.028}
    assert_calibrated(runs(method, count=10, **window), exact(**window), most_se=0.1)


@BOTH_ENGINES
def test_a_plateau_is_counted_in_full(method):
    plateau = {"low": 1.0, "high": 3.0, "filler": -4.0}
    assert_calibrated(runs(method, **plateau), exact(**plateau), most_se=0.1)


@pytest.mark.parametrize("method", ["thermodynamic", "nested"])
def test_a_constant_likelihood_is_exact_and_has_a_finite_error(method):
    result = runs(method, count=NUM_LANES, low=np.inf, filler=-2.0)
    assert result.reliable.all()
    assert np.all(result.se < 1e-10)
    np.testing.assert_allclose(result.log_z, -2.0, atol=1e-10)


@BOTH_ENGINES
def test_a_failure_names_its_cause_and_stays_in_its_lane(method):
    cases = [
        ({}, Status.OK),
        ({"high": 6.0, "filler": np.nan}, Status.NAN_DENSITY),
        ({"high": 6.0, "filler": np.inf}, Status.NAN_DENSITY),
        ({"low": np.inf}, Status.POOR_OVERLAP),
        ({"sd": 1e100}, Status.OUT_OF_STAGES),
    ]
    lanes = [PLAIN | changes for changes, _ in cases]
    data = {name: [lane[name] for lane in lanes] for name in PLAIN}
    result = runs(method, count=NUM_LANES, **data)
    assert result.status.tolist() == [status for _, status in cases]
    assert not np.isnan(result.log_z).any()


@pytest.mark.parametrize("method", ["stepping_stone", "thermodynamic"])
def test_too_few_temperatures_are_flagged(method):
    assert set(runs(method, num_stages=2, count=NUM_LANES, sd=30.0).status) == {Status.COARSE_PATH}


def untraceable(params):
    return 3 * float(params["x"]) - math.exp(params["x"])


def test_a_density_that_jax_cannot_trace_starts_from_a_proposal():
    model, start = jb.Model(untraceable, {"x": 0.0}), jb.Gaussian(np.ones(1), 2 * np.eye(1))
    with pytest.raises(jb.InputError, match="proposal="):
        jb.evidence(model, method="smc")
    split, _ = reference.choose(model, start, widen=False)
    values = jax.jit(lambda x: [part.bind()(x) for part in split[1:]])(np.array([0.5]))
    working = stats.norm.logpdf(0.5, 1, 2)
    np.testing.assert_allclose(values, [working, 1.5 - np.exp(0.5) - working])
    # Tracing fails if any step asks for a derivative.
    run = partial(jb.pure.evidence, model=model, method="smc", proposal=start)
    assert jax.eval_shape(run, jax.random.key(0)).log_z.shape == ()


def test_a_prior_density_may_be_plain_python():
    def plain(params, data):
        return stats.norm.logpdf(params["x"], 0, data["sd"]) - params["rate"]

    split = prior.split(build(density=plain))
    values = jax.jit(lambda x: [part.bind()(x) for part in split[1:]])(np.array([0.0, 2.0]))
    likelihood = SHARES @ stats.norm.pdf(2, CENTRES, 0.3) * stats.poisson.pmf(3, 1)
    np.testing.assert_allclose(values, [stats.norm.logpdf(2, 0, 3) - 1, np.log(likelihood)])


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ({"sample": lambda key, data: {"x": jax.random.normal(key)}}, "'rate' has shape"),
        ({"sample": lambda key, data: jax.random.normal(key)}, "must return a dict"),
        ({"sample": lambda key, data: {"rate": 1.0, "x": np.float64(2)}}, "ignores its key"),
        ({"sample": lambda key, data: np.random.default_rng(key)}, "jax.random"),
        ({"density": lambda params, data: jnp.ones(2)}, "must return a scalar"),
        ({"density": lambda params, data: params["typo"]}, "typo"),
    ],
)
def test_a_faulty_prior_is_refused(pieces, message):
    with pytest.raises(jb.InputError, match=message):
        jb.pure.evidence(jax.random.key(0), build(**pieces), method="smc")


@BOTH_ENGINES
def test_bad_requests_are_refused(method):
    def improper():
        numpyro.sample("mu", dist.ImproperUniform(dist.constraints.real, (), ()))

    with pytest.raises(jb.InputError, match="at least 512"):
        jb.evidence(MODEL, method=method, num_draws=100)
    with pytest.raises(jb.InputError, match="num_stages"):
        jb.evidence(MODEL, method=method, num_stages=0)
    with pytest.raises(jb.InputError, match="'mu'"):
        jb.evidence(jb.Model.from_numpyro(improper), method=method)


def test_a_proposal_with_no_valid_covariance_is_refused():
    with pytest.raises(jb.InputError, match="positive definite"):
        jb.evidence(MODEL, method="smc", proposal=jb.Gaussian(np.zeros(2), np.full((2, 2), np.nan)))


def test_nested_sampling_needs_a_prior():
    with pytest.raises(jb.InputError, match=r"jb\.Prior"):
        jb.evidence(jb.Model(lambda params: norm.logpdf(params["x"]), {"x": 0.0}), method="nested")
