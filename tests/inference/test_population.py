import runpy
from fractions import Fraction
from functools import cache
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from scipy import special, stats

import jaxbayes as jb
from jaxbayes.inference import starts
from jaxbayes.inference.estimators import population
from jaxbayes.inference.estimators.mamis import replacement
from jaxbayes.inference.estimators.pmc import multinomial
from jaxbayes_kernels import spherical

SIZE, NUM_ITERATIONS, NUM_RUNS = 20, 95, 300
CENTRES = np.array([[-3.0, 1.0], [2.0, 2.5], [2.0, -2.0], [2.5, -2.0]])
START = np.random.default_rng(0).uniform(-1, 0, (SIZE, 2))
UNITS = jb.Gaussian(np.zeros(2), np.eye(2))
BOTH = pytest.mark.parametrize("method", ["mamis", "pmc"])


def log_mixture(points, means=CENTRES, scales=1.0):
    terms = stats.norm.logpdf(points[..., None, :], means, np.reshape(scales, (-1, 1))).sum(-1)
    return special.logsumexp(terms, axis=-1) - np.log(len(means))


def log_density(params, data):
    """The same mixture plus a shift, replaced by a filler to the right of an edge."""
    terms = jax.scipy.stats.norm.logpdf(params["x"], CENTRES).sum(axis=1)
    inside = jax.nn.logsumexp(terms) - np.log(4) + data["shift"]
    return jnp.where(params["x"][0] < data["edge"], inside, data["filler"])


PLAIN = {"shift": 0.0, "edge": np.inf, "filler": -np.inf}
MODEL = jb.Model(log_density, {"x": np.zeros(2)}, data=PLAIN)


@cache
def compiled(method):
    def one(key, data, start, scales, proposal):
        moves = {"move_scale": 4.0} if method == "mamis" else {}
        options = {"start": start, "scales": scales, "proposal": proposal, **moves}
        sample = getattr(jb.pure, method)
        result = sample(key, MODEL.with_data(data), num_iterations=NUM_ITERATIONS, **options)
        x = result.draws["x"]
        return result, result.expectation(x), result.expectation(x, pooled=False)

    return jax.jit(jax.vmap(one, (0, None, None, None, None)))


def runs(method, start=START, scales=3.0, proposal=UNITS, **data):
    """Many runs, with their pooled and their averaged means. Each method compiles once."""
    keys = jax.random.split(jax.random.key(0), NUM_RUNS)
    return jax.device_get(
        compiled(method)(keys, PLAIN | data, start, scales * np.ones(SIZE), proposal)
    )


def assert_centred(values, truth, most):
    se = values.std(axis=0, ddof=1) / len(values) ** 0.5
    assert np.all(se < most)
    assert np.all(np.abs(values.mean(axis=0) - truth) < 4 * se)


@pytest.mark.parametrize("dimension", [1, 25])
def test_the_mixture_kernel_matches_scipy(dimension):
    rng = np.random.default_rng(1)
    points, means = rng.normal(size=(7, dimension)), rng.normal(size=(23, dimension))
    scales = rng.uniform(0.2, 3, 23)
    ours = jax.jit(spherical.mixture_log_density)(points.T, means.T, scales)
    np.testing.assert_allclose(ours, log_mixture(points, means, scales), rtol=1e-13)


@pytest.mark.parametrize(
    ("members", "candidate"),
    [([1, 2, 3], 5), ([1, 2, 3], 0.5), ([2], 8), ([8], 2), ([1e-30], 1e-29), ([1e300, 1], 1e301)],
)
def test_a_move_is_accepted_with_the_probability_of_8_11(members, candidate):
    """With one member this is independence Metropolis-Hastings."""
    every = [Fraction(ratio) for ratio in (*members, candidate)]
    exact = sum(every[:-1]) / (sum(every) - min(every))
    _, acceptance = jax.jit(replacement)(np.log(members) + 5000, np.log(candidate) + 5000, 0.5)
    assert float(acceptance) == pytest.approx(float(exact), rel=1e-10)


def test_a_mean_outside_the_support_goes_first_and_none_comes_in():
    log_ratios = np.array([900.0, np.inf, 0.0])
    assert tuple(jax.jit(replacement)(log_ratios, 1e4, 0.01)) == (1, 1)
    assert jax.jit(replacement)(log_ratios, np.inf, 0.01)[1] == 0


def test_resampling_inverts_the_cumulative_weights():
    rng = np.random.default_rng(2)
    weights, uniforms = rng.random(37) * (np.arange(37) % 3 > 0), rng.random(1000)
    expected = np.searchsorted(np.cumsum(weights) / weights.sum(), uniforms)
    np.testing.assert_array_equal(jax.jit(multinomial)(uniforms, weights), expected)


@pytest.mark.slow
def test_mamis_weighs_against_the_whole_mixture():
    scales = np.linspace(1, 3, SIZE)
    result, *_ = runs("mamis", scales=scales)
    for epoch, means in [(slice(0, 10), START), (slice(90, None), result.final_means[0])]:
        x = result.draws["x"][0, epoch]
        expected = log_mixture(x) - log_mixture(x, means, scales)
        np.testing.assert_allclose(result.log_weights[0, epoch], expected, atol=1e-11)


def test_pmc_weighs_against_each_step_in_the_units_of_the_proposal():
    factor = np.array([[2.0, 0], [-1, 0.5]])
    result, *_ = runs("pmc", proposal=jb.Gaussian(np.array([5.0, -7]), factor))
    x = result.draws["x"][0, 0]
    log_step = stats.multivariate_normal.logpdf(x - START, cov=9 * factor @ factor.T)
    np.testing.assert_allclose(result.log_weights[0, 0], log_mixture(x) - log_step, atol=1e-11)


def test_every_weight_is_z_while_the_mixture_is_the_target():
    result, *_ = runs("mamis", np.tile(CENTRES, (5, 1)), 1.0, shift=3.0)
    np.testing.assert_allclose(result.log_weights[:, :10], 3, atol=1e-12)


@BOTH
def test_a_constant_in_the_density_only_shifts_log_z(method):
    (plain, mean, _), (shifted, shifted_mean, _) = runs(method), runs(method, shift=-5000.0)
    np.testing.assert_allclose(shifted.log_z, plain.log_z - 5000, rtol=0, atol=1e-9)
    np.testing.assert_allclose(shifted_mean, mean, atol=1e-9)


def test_the_summaries_follow_their_definitions():
    result, pooled, averaged = jax.tree.map(lambda leaf: leaf[0], runs("pmc"))
    weights = np.exp(result.log_weights)
    currents = [np.average(x, 0, w) for x, w in zip(result.draws["x"], weights, strict=True)]
    mass, running = 0, 0
    for total, current in zip(weights.sum(axis=1), currents, strict=True):
        mass, running = mass + total, (mass * running + total * current) / (mass + total)
    np.testing.assert_allclose(pooled.value, running)
    np.testing.assert_allclose(averaged.value, np.mean(currents, axis=0))
    assert result.log_z == pytest.approx(np.log(weights.mean()))
    assert result.ess == pytest.approx(weights.sum() ** 2 / np.sum(weights**2))


@BOTH
def test_estimates_are_centred_and_their_errors_match_their_spread(method):
    result, pooled, averaged = runs(method)
    assert_centred(np.exp(result.log_z), 1, 0.005)
    assert_centred(pooled.value, CENTRES.mean(axis=0), 0.02)
    for value, se in [(result.log_z, result.se), pooled, averaged]:
        ratio = np.sqrt(np.mean(se**2, axis=0)) / value.std(axis=0, ddof=1)
        np.testing.assert_allclose(ratio, 1, atol=4 / (2 * NUM_RUNS) ** 0.5)


def test_the_means_move_as_in_a_separate_numpy_version():
    oracle = runpy.run_path(str(Path(__file__).with_name("mamis_oracle.py")))["mamis"]

    def log_target(points):
        return np.log(
            np.exp(-0.5 * np.sum((points[:, None] - CENTRES) ** 2, -1)).mean(1) / 2 / np.pi
        )

    rng = np.random.default_rng(3)
    z, mean, means = zip(
        *(oracle(rng, log_target, START, 3, 4, NUM_ITERATIONS, 10) for _ in range(100)), strict=True
    )
    result, pooled, _ = runs("mamis")
    fits = [log_mixture(np.array(each)).mean(axis=1) for each in (result.final_means, means)]
    for ours, theirs in [
        fits,
        (np.exp(result.log_z), z),
        (pooled.value[:, 0], np.array(mean)[:, 0]),
    ]:
        assert stats.ks_2samp(ours, theirs).pvalue > 1e-3


@BOTH
def test_minus_infinity_is_zero_density_and_nan_is_counted(method):
    cut, *_ = runs(method, edge=-0.5)
    assert_centred(np.exp(cut.log_z), stats.norm.cdf(-0.5 - CENTRES[:, 0]).mean(), 0.005)
    assert np.all(cut.final_means[..., 0] < -0.5)
    assert not cut.num_nan.any()

    broken, *_ = runs(method, edge=-0.5, filler=np.nan)
    np.testing.assert_array_equal(broken.log_z, cut.log_z)
    assert np.all(broken.status == jb.Status.NAN_DENSITY)
    assert np.all(broken.num_nan >= np.sum(cut.draws["x"][..., 0] >= -0.5, axis=(1, 2)))


@BOTH
def test_a_population_that_misses_the_posterior_is_flagged(method):
    assert np.mean(runs(method, scales=6.0)[0].reliable) > 0.9
    assert not runs(method, START + 30, 0.1)[0].reliable.any()
    nowhere, *_ = runs(method, edge=-np.inf)
    assert not nowhere.reliable.any()
    assert np.all((nowhere.log_z == -np.inf) & (nowhere.ess == 0))


@pytest.mark.slow
def test_the_defaults_need_no_tuning_in_any_units():
    def skewed(params):
        rate, level = dist.Gamma(2.0, 1e4), dist.Normal(1e5, 1e3)
        return rate.log_prob(params["rate"]) + level.log_prob(params["level"]) - 700

    positive = {"rate": dist.constraints.positive}
    model = jb.Model(skewed, {"rate": 1.0, "level": 0.0}, constraints=positive)
    for method in ("mamis", "pmc"):
        result, z = getattr(jb, method)(model), jb.evidence(model, method=method)
        for estimate in (result, z):
            assert estimate.reliable
            assert abs(estimate.log_z + 700) < 4 * estimate.se < 0.05
        value, se = result.expectation("rate")
        assert abs(value - 2e-4) < 4 * se < 1e-5
    with pytest.warns(jb.ReliabilityWarning, match="scales|proposal"):
        assert "UNRELIABLE" in repr(jb.pmc(model, scales=0.05))
    with pytest.raises(jb.InputError, match="must begin with the axes"):
        result.expectation(np.ones(3))


def test_the_outer_function_uses_the_checked_start_and_explains_a_missing_evidence(monkeypatch):
    def flat():
        numpyro.sample("level", dist.ImproperUniform(dist.constraints.real, (), ()))

    seen, result = [], jax.tree.map(lambda leaf: leaf[0], runs("pmc")[0])

    def pmc(key, model, **options):
        seen.append(model)
        return result._replace(status=np.int32(jb.Status.OK))

    monkeypatch.setattr(starts, "check_start", lambda model: MODEL)
    monkeypatch.setattr(population, "pmc", pmc)
    assert "no log Z. The prior on 'level' is improper" in repr(jb.pmc(jb.Model.from_numpyro(flat)))
    assert seen == [MODEL]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 0}, "size must be"),
        ({"size": 10**6}, "Lower size or num_iterations"),
        ({"num_iterations": 5}, "num_iterations must be a whole number from 20"),
        ({"epoch_length": 0}, "epoch_length must be"),
        ({"start": np.zeros((5, 3))}, r"start must have shape \(size, 2\)"),
        ({"start": START, "size": 7}, r"start must have shape \(7, 2\)"),
        ({"start": START * np.inf}, "start must be finite"),
        ({"scales": [1, 2]}, "one for each of the 100 members"),
        ({"scales": 0}, "scales must be positive"),
        ({"move_scale": "wide"}, "move_scale must hold numbers"),
        ({"proposal": np.eye(2)}, "jb.Gaussian"),
        ({"proposal": UNITS._replace(mean=np.full(2, np.nan))}, "positive definite"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.pure.mamis(jax.random.key(0), MODEL, **options)


def test_the_outer_function_names_its_pure_twin():
    with pytest.raises(jb.InputError, match=r"jb\.pure\.pmc"):
        jax.jit(lambda scale: jb.pmc(MODEL, scales=scale))(1.0)
