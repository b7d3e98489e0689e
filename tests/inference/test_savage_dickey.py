"""The two estimators that rest on a posterior ordinate: Savage-Dickey and Chib-Jeliazkov."""

import math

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

NUM_SEEDS, NUM_LANES, SHAPE = 25, 5, (2, 1000)
KEYS = jax.random.split(jax.random.key(0), NUM_SEEDS)
RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 3)) + RNG.normal(size=(12, 1))
Y = X @ [0.8, 0.5, 0.1] + RNG.normal(size=12)


def sample_prior(key):
    first, second = jax.random.split(key)
    precision = jax.random.exponential(first)
    return {"precision": precision, "beta": jax.random.normal(second, (3,)) / precision**0.5}


def log_prior(params):
    return norm.logpdf(params["beta"], 0, params["precision"] ** -0.5).sum() - params["precision"]


def log_density(params):
    return log_prior(params) + norm.logpdf(Y, X @ params["beta"], params["precision"] ** -0.5).sum()


MODEL = jb.Model(
    log_density,
    {"precision": 1.0, "beta": np.zeros(3)},
    constraints={"precision": dist.constraints.positive},
    prior=jb.Prior(sample_prior, log_prior),
)
COVARIANCE = np.linalg.inv(np.eye(3) + X.T @ X)
MEAN = COVARIANCE @ X.T @ Y
PRECISION = stats.gamma(1 + len(Y) / 2, scale=1 / (1 + Y @ (Y - X @ MEAN) / 2))
LOG_Z = stats.multivariate_t(shape=np.eye(len(Y)) + X @ X.T, df=2).logpdf(Y)


def exact_draws(*leading):
    rng = np.random.default_rng(1)
    precision = PRECISION.rvs((*leading, *SHAPE), random_state=rng)
    noise = rng.multivariate_normal(np.zeros(3), COVARIANCE, precision.shape)
    return {"precision": precision, "beta": MEAN + noise / precision[..., None] ** 0.5}


def null_log_z(columns, values):
    """The evidence with some coefficients fixed, under the prior conditional on their values."""
    rest, df = np.delete(X, columns, axis=1), 2 + len(columns)
    shape = (np.eye(len(Y)) + rest @ rest.T) * (2 + values @ values) / df
    return stats.multivariate_t(X[:, columns] @ values, shape, df).logpdf(Y)


def assert_calibrated(estimate, result, exact, most_se):
    """Nearly every seed is reliable, there is no bias, and the errors match the spread."""
    assert result.reliable.mean() >= 0.9
    error, se = (estimate - exact)[result.reliable], result.se[result.reliable]
    assert se.max() < most_se
    assert np.abs(error / se).max() < 4.5
    assert abs(error.mean()) < 4 * se.mean() / len(se) ** 0.5
    assert 0.6 < np.sqrt(np.mean((error / se) ** 2)) < 1.45


def lanes(tree, start=0):
    return jax.tree.map(lambda leaf: leaf[start : start + NUM_LANES], tree)


@jax.jit
@jax.vmap
def slope_tests(key, draws, values):
    return jb.pure.savage_dickey(key, MODEL, {"beta": {2: values[0], 0: values[1]}}, draws=draws)


@jax.jit
@jax.vmap
def chib_jeliazkov(key, draws):
    return jb.pure.evidence(key, MODEL, method="chib_jeliazkov", draws=draws)


def test_the_ratio_is_the_bayes_factor_of_the_conditional_null_model():
    # Each seed tests its own null, which is a draw from the posterior.
    values = exact_draws()["beta"][0, :NUM_SEEDS][:, [2, 0]]
    inputs = KEYS, exact_draws(NUM_SEEDS), values
    parts = [slope_tests(*lanes(inputs, start)) for start in range(0, NUM_SEEDS, NUM_LANES)]
    result = jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts)
    exact = np.array([null_log_z([2, 0], value) for value in values]) - LOG_Z
    assert_calibrated(result.log_bf, result, exact, most_se=0.1)


def test_a_null_far_in_the_tail_or_a_bad_draw_is_flagged_in_its_own_lane():
    values, draws = np.tile(MEAN[[2, 0]], (NUM_SEEDS, 1)), exact_draws(NUM_SEEDS)
    values[1:3, 0] = 20.0, np.nan
    draws["precision"][3, 0, -1] = -1.0
    draws["precision"][4, 0, 0] = np.nan
    status = slope_tests(*lanes((KEYS, draws, values))).status.tolist()
    assert status == [Status.OK, *[Status.FAR_FROM_NULL] * 2, *[Status.DRAWS_OUTSIDE_SUPPORT] * 2]


def binomial(params):
    chance = float(params["chance"])
    return math.log(math.comb(20, 6) * chance**6 * (1 - chance) ** 14)


UNTRACEABLE = jb.Model(
    binomial,
    {"chance": 0.4},
    constraints={"chance": dist.constraints.unit_interval},
    prior=jb.Prior(lambda key: {"chance": jax.random.uniform(key)}, lambda params: 0.0),
)


@pytest.mark.slow
def test_a_bounded_parameter_of_a_density_that_jax_cannot_trace():
    with pytest.raises(jb.InputError, match="draws="):
        jb.savage_dickey(UNTRACEABLE, {"chance": 0.5})
    draws = {"chance": np.random.default_rng(0).beta(7, 15, 1000)}
    factor = jb.savage_dickey(UNTRACEABLE, {"chance": 0.5}, draws=draws)
    assert factor.reliable
    assert abs(factor.log_bf - np.log(21 * stats.binom.pmf(6, 20, 0.5))) < 4 * factor.se < 0.05


def test_draws_from_another_posterior_are_flagged():
    draws = {"chance": np.random.default_rng(0).beta(12, 10, 1000)}
    with pytest.warns(jb.ReliabilityWarning, match="do not follow"):
        assert not jb.savage_dickey(UNTRACEABLE, {"chance": 0.5}, draws=draws).reliable


@pytest.mark.parametrize(
    ("null", "message"),
    [
        ({}, "dict of values"),
        ({"bet": 0.0}, "beta"),
        ({"beta": [0.0, 0.0]}, "does not fit"),
        ({"beta": {3: 0.0}}, "does not fit"),
        ({"beta": {2: 0.0, -1: 0.0}}, "none twice"),
        ({"beta": np.nan}, "NaN"),
        ({"precision": 0.0}, "strictly inside"),
        ({"precision": -1.0}, "strictly inside"),
    ],
)
def test_a_bad_null_is_refused(null, message):
    with pytest.raises(jb.InputError, match=message):
        jb.savage_dickey(MODEL, null)


def test_a_null_that_no_coordinate_pins_is_refused():
    def model():
        numpyro.sample("shares", dist.Dirichlet(np.ones(3)))
        numpyro.sample("x", dist.Uniform(0, numpyro.sample("bound", dist.Uniform(1, 2))))

    built = jb.Model.from_numpyro(model)
    for null, message in [({"shares": {0: 0.5}}, "pin all"), ({"x": 0.5}, "anything left free")]:
        with pytest.raises(jb.InputError, match=message):
            jb.savage_dickey(built, null)


def test_the_outer_function_needs_a_prior_and_names_its_pure_twin():
    with pytest.raises(jb.InputError, match=r"jb\.Prior"):
        jb.savage_dickey(jb.Model(lambda params: -jnp.square(params["x"]), {"x": 0.0}), {"x": 0})
    with pytest.raises(jb.InputError, match=r"pure\.savage_dickey"):
        jax.jit(lambda value: jb.savage_dickey(MODEL, {"beta": value}))(0.0)


def test_chib_jeliazkov_errors_match_the_spread():
    result = jax.device_get(chib_jeliazkov(KEYS, exact_draws(NUM_SEEDS)))
    assert_calibrated(result.log_z, result, LOG_Z, most_se=0.02)


def test_chib_jeliazkov_allows_for_autocorrelation():
    sticky = jax.tree.map(lambda x: np.repeat(x[:, :, ::4], 4, axis=2), exact_draws(NUM_SEEDS))
    result = jax.device_get(chib_jeliazkov(KEYS, sticky))
    assert_calibrated(result.log_z, result, LOG_Z, most_se=0.04)


def test_chib_jeliazkov_flags_a_bad_draw_and_stuck_chains():
    draws = exact_draws(NUM_SEEDS)
    draws["precision"][1, 0, -1] = -1.0
    draws["precision"][2, 0, 0] = -1.0
    for values in draws.values():
        values[3] = np.repeat(values[3, :, ::50], 50, axis=1)
    status = chib_jeliazkov(KEYS, draws).status[:4].tolist()
    assert status == [Status.OK, *[Status.DRAWS_OUTSIDE_SUPPORT] * 2, Status.FEW_EFFECTIVE_DRAWS]
