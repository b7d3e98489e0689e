import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

import jaxbayes as jb
from jaxbayes.methods import hypothesis as h
from jaxbayes.methods.hypothesis import search
from jaxbayes.methods.hypothesis.priors import Beta, Mixture, Normal, Point


def enumerated(null, analysis, truth, threshold=10):
    reached = analysis - null >= np.log(threshold)
    weights = [np.exp(truth) @ x for x in (analysis - null, truth - null, truth - analysis)]
    return weights + [np.exp(x) @ reached for x in (truth, analysis, null)]


def estimates(found):
    return found.summary()["estimate"].tolist()


def test_the_example_of_the_book():
    found = h.binomial_bayes_factor(40, 100, 0.2, Beta())
    assert np.exp(found.log_bf) == pytest.approx(1 / (101 * stats.binom.pmf(40, 100, 0.2)))
    assert found.probability == pytest.approx(0.999766, abs=1e-6)
    assert np.exp(found.log_likelihood_ratio) == pytest.approx(35065, abs=1)
    assert h.binomial_bayes_factor(40, 100, 0.2, Point(0.8)).log_bf == pytest.approx(
        -20 * np.log(4)
    )
    for prior, weight in [(0.4, 10.465), (Beta(), 8.858), (Beta(lower=0.8), -31.655)]:
        planned = h.expected_weight_of_evidence("binomial", 100, 0.2, prior, 0.4)
        assert planned.expected.value == pytest.approx(weight, abs=5e-4)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.05, 0.5), (300, 20)])
def test_a_cut_beta_keeps_its_digits_where_its_mass_underflows(a, b):
    for x, n in [(40, 100), (0, 3000), (100, 100), (0, 1), (81, 100)]:
        with mp.workdps(40):
            ratio = mp.betainc(b + n - x, a + x, 0, 0.2) / mp.betainc(b, a, 0, 0.2)
            exact = float(mp.log(ratio) + n * mp.log(2))
        found = h.binomial_bayes_factor(x, n, 0.5, Beta(a, b, lower=0.8))
        assert found.log_bf == pytest.approx(exact, abs=1e-8)


def test_a_billion_trials_keep_their_digits():
    n, x = 10**9, 800_020_000
    uniform = -np.log((n + 1) * stats.binom.pmf(x, n, 0.8))
    assert h.binomial_bayes_factor(x, n, 0.8, Beta()).log_bf == pytest.approx(uniform, abs=1e-9)
    cut = uniform + np.log(5 * stats.binom.cdf(x, n + 1, 0.8))
    assert h.binomial_bayes_factor(x, n, 0.8, Beta(lower=0.8)).log_bf == pytest.approx(
        cut, abs=1e-8
    )
    assert h.binomial_bayes_factor(0, n, 0.5, Beta()).log_likelihood_ratio == pytest.approx(
        n * np.log(2)
    )
    planned = h.expected_weight_of_evidence("binomial", n, 0.2, Beta(), 0.4)
    divergence = special.rel_entr([0.4, 0.6], [0.2, 0.8]).sum()
    assert planned.best.value == pytest.approx(n * divergence, rel=1e-9)
    entropy = np.log(2 * np.pi * np.e * n * 0.24) / 2
    assert planned.gap.value == pytest.approx(np.log(n + 1) - entropy, abs=1e-7)


@pytest.mark.parametrize("n", [1, 100, 50_000])
def test_the_binomial_expectations_match_the_full_sum(n):
    x = np.arange(n + 1)
    parts = stats.binom.logpmf(x, n, 0.21), stats.betabinom.logpmf(x, n, 0.5, 3)
    truth = np.logaddexp(parts[0] + np.log(0.75), parts[1] + np.log(0.25))
    exact = enumerated(stats.binom.logpmf(x, n, 0.2), -np.log(n + 1) + 0 * x, truth)
    true_prior = Mixture([0.21, Beta(0.5, 3)], [3, 1])
    found = h.expected_weight_of_evidence("binomial", n, 0.2, Beta(), true_prior)
    assert estimates(found) == pytest.approx(exact, rel=1e-8, abs=1e-12)
    assert found.false_alarm.value <= 1 / 10


def test_a_bayes_factor_equal_to_the_threshold_reaches_it():
    found = h.expected_weight_of_evidence("binomial", 3, 0.25, 0.5, threshold=8)
    assert found.power.value == pytest.approx(1 / 8)


@pytest.mark.parametrize("n", [4, 10**9])
def test_the_normal_expectations_match_closed_forms(n):
    se, spread, effect = 2 / n**0.5, np.hypot(2 / n**0.5, 3), 5 / n**0.5
    slope, offset = (se**-2 - spread**-2) / 2, np.log(spread / se)
    cut = np.sqrt((np.log(10) + offset) / slope)
    expected, best = slope * (effect**2 + se**2) - offset, (effect / se) ** 2 / 2
    laws = stats.norm([effect, 0, 0], [se, spread, se])
    found = h.expected_weight_of_evidence("normal", n, 0, Normal(0, 3), effect, sd=2)
    exact = [expected, best, best - expected, *(laws.sf(cut) + laws.cdf(-cut))]
    assert estimates(found) == pytest.approx(exact, rel=1e-8)


def test_a_half_normal_prior_has_a_skew_normal_marginal():
    for mean in [0.3, -0.1, -40.0]:
        exact = stats.skewnorm.logpdf(mean, 6, 0, np.hypot(3, 0.5)) - stats.norm.logpdf(
            mean, 0, 0.5
        )
        found = h.normal_bayes_factor(mean, 16, 0, Normal(0, 3, lower=0), sd=2)
        assert found.log_bf == pytest.approx(exact, abs=1e-9)
        assert found.log_likelihood_ratio == pytest.approx(2 * mean**2)


def test_the_sample_size_is_the_first_tooth_of_the_saw():
    def power(n):
        masses = stats.binom.pmf(np.arange(n + 1), n, [[0.2], [0.4]])
        return masses[1] @ (masses[0] * (n + 1) <= 1 / 10)

    meets = np.array([power(n) >= 0.8 for n in range(1, 200)])
    found = h.sample_size("binomial", 0.2, Beta(), 0.4)
    assert (found.n, found.stable_n) == (meets.argmax() + 1, np.flatnonzero(~meets)[-1] + 2)
    assert found.exhaustive
    assert found.n < found.stable_n


def test_the_search_follows_a_saw_past_the_sizes_that_it_tries_in_full():
    n = np.arange(1, 10**5)
    curve = n / 10**5 + (n % 7) / 1000
    found = search.smallest(lambda n: curve[n - 1], 0.5, len(n), jagged=True)
    assert (found.n, found.stable_n) == (n[curve >= 0.5][0], n[curve < 0.5][-1] + 1)
    assert not found.exhaustive


def test_normal_sample_sizes_match_closed_forms():
    # For two points, log BF is normal with mean d^2 / 2 and sd d, where d = effect sqrt(n).
    z = stats.norm.ppf(0.8)
    d = z + np.sqrt(z**2 + 2 * np.log(10))
    assert h.sample_size("normal", 0, 0.01).n == np.ceil((d / 0.01) ** 2)
    assert h.sample_size("normal", 0, 0.1, power=None).n == np.ceil(2 * np.log(10) / 0.1**2)
    with pytest.raises(jb.InputError, match="No n that was tried"):
        h.sample_size("normal", 0, 1, -1, max_n=40)


def test_simulation_matches_closed_forms_with_honest_errors():
    def normal(mean, sd):
        def simulate(key):
            return mean + sd * jax.random.normal(key)

        return h.Hypothesis(lambda y: jax.scipy.stats.norm.logpdf(y, mean, sd), simulate)

    hypotheses, x = (normal(0, 1), normal(0, 3), normal(2, 1)), np.arange(-30, 30, 1e-4)
    exact = enumerated(*stats.norm.logpdf(x, [[0], [0], [2]], [[1], [3], [1]]) + np.log(1e-4), 2)
    runs = [h.simulated_weight_of_evidence(*hypotheses, threshold=2, seed=i) for i in range(25)]
    values, errors = np.array([run.summary().to_numpy() for run in runs]).T
    assert np.all(np.abs(values.mean(axis=1) - exact) < 4 * errors.mean(axis=1) / 25**0.5)
    assert np.all(np.abs(np.log(values.std(axis=1, ddof=1) / errors.mean(axis=1))) < 4 / 50**0.5)


@pytest.mark.slow
def test_a_model_is_scored_by_its_evidence():
    def log_joint(params, y):
        return jax.scipy.stats.norm.logpdf(jnp.stack([params["mean"], y - params["mean"]])).sum()

    model = jb.Model(log_joint, {"mean": 0.0}, data=0.0)
    analysis = h.Hypothesis(model, lambda key: 2**0.5 * jax.random.normal(key))
    null = h.Hypothesis(jax.scipy.stats.norm.logpdf, jax.random.normal)
    truth = h.Hypothesis(lambda y: jax.scipy.stats.norm.logpdf(y, 0, 2**0.5), analysis.simulate)
    found = h.simulated_weight_of_evidence(null, analysis, truth, num_datasets=20)
    assert found.reliable
    assert found.expected.value == pytest.approx(found.best.value, abs=1e-3)


@pytest.mark.parametrize(
    ("x", "prior", "message"),
    [
        (1, Beta(0, 0), "proper prior"),
        (1, Beta(lower=0.8, upper=0.2), "a lower and a higher"),
        (1, Normal(), "Point, Beta or Mixture"),
        (1, Mixture([0.1, 0.2], [1]), "a weight for each"),
        (1, 1.5, r"must lie in \(0, 1\)"),
        (11, Beta(), "from 0 to 10"),
    ],
)
def test_bad_input_is_named(x, prior, message):
    with pytest.raises(jb.InputError, match=message):
        h.binomial_bayes_factor(x, 10, 0.5, prior)
