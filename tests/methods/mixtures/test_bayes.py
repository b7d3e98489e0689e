"""The evidence, DIC and posterior draws of mixtures, against sums over every allocation."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from jaxbayes.inference.status import Status
from jaxbayes.methods.mixtures import bayes, priors
from jaxbayes.methods.mixtures import sample as samples
from jaxbayes.methods.mixtures.bayes import rows
from jaxbayes.methods.mixtures.families import Family, Mixture

exact = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("enumeration.py"))))

NORMAL, KEY, SIZES = Family(), jax.random.key(0), (1, 2, 3)
Y = np.array([0.35, 0.82, 0.31, -1.3, 0.91, 0.45, 3.73, 4.29, 4.18, 4.15])
TABLE = np.column_stack(
    [Y, [0.4, 2.5, -1.9, -1.8, -0.5, 2.2, 3.8, 3.4, 1.8, 3.3], np.cos(range(10))]
)
# Each row holds the means, or the sds, of a fit.
MEANS = np.array([[2, 0, 0], [0.2, 4, 0], [-0.5, 0.6, 4]])
SDS = np.array([[2, 1, 1], [1, 0.5, 1], [0.5, 0.3, 0.5]])
WEIGHTS = np.tri(3) / np.arange(1, 4)[:, None]
PARTICLES = 2048

# Outside a jit, every operation would compile on its own.
prepare, untie = jax.jit(samples.prepare), jax.jit(rows.untie)


@jax.jit
def fits_of(sample):
    dimension = len(sample.centre)
    scale = SDS[..., None, None] * np.eye(dimension)
    return sample.standardised(Mixture(WEIGHTS, np.repeat(MEANS[..., None], dimension, -1), scale))


def assert_agrees(result, log_z):
    assert (result.status == Status.OK).all()
    assert (result.se < 0.15).all()
    assert (np.abs(result.log_z - np.array(log_z)) <= 4 * result.se + 1e-8).all()


def assert_calibrated(estimates, errors, truth):
    """Over 64 runs, the spread has a relative error of 9 %."""
    errors = np.sqrt(np.mean(np.square(errors), axis=0))
    assert (np.abs(np.mean(estimates, axis=0) - truth) < 4 * errors / 8 + errors**2).all()
    assert np.std(estimates, axis=0, ddof=1) / errors == pytest.approx(1, abs=0.36)


def repeat(fn):
    runs = [fn(key) for key in jax.random.split(KEY, 64)]
    return runs, jax.tree.map(lambda *x: np.stack(x), *runs)


def richardson_green(key, y, count=10):
    sample = prepare(np.append(y, np.full(300 - len(y), np.nan)), NORMAL, count=count)
    prior = priors.RichardsonGreen()
    return bayes.integrate(key, sample, NORMAL, prior, 3, num_particles=PARTICLES)


@pytest.fixture(scope="module")
def hierarchical_terms():
    subsets = exact.richardson_green(Y)
    return [exact.shared_terms(*subsets, 10, size) for size in SIZES]


@pytest.mark.long_run
def test_richardson_green_evidence_and_its_error_match_enumeration(hierarchical_terms):
    log_z = np.array([logsumexp(terms) for terms in hierarchical_terms])
    runs, stacked = repeat(lambda key: richardson_green(key, Y))
    assert_calibrated(stacked.log_z, stacked.se, log_z)
    pooled = bayes.pool(runs)
    assert_agrees(pooled, log_z)
    assert (pooled.se < 0.02).all()
    assert softmax(pooled.log_z) == pytest.approx(softmax(log_z), abs=0.01)


@pytest.mark.long_run
def test_evidence_ignores_units_offset_and_row_order():
    plain, changed = richardson_green(KEY, Y), richardson_green(KEY, 1e-6 * Y[::-1] + 1e-3)
    assert changed.log_z + 10 * np.log(1e-6) == pytest.approx(np.array(plain.log_z), abs=1e-6)


@pytest.mark.long_run
def test_rounded_data_give_no_spikes():
    y = np.round(stats.norm.ppf((np.arange(300) + 0.5) / 300) * 1.5)
    result = richardson_green(KEY, y, 300)
    assert result.untied
    assert (result.status == Status.OK).all()
    assert result.log_z.argmax() == 0


@pytest.mark.long_run
def test_an_outlier_gets_a_component_and_an_honest_error():
    y = np.append(stats.norm.ppf((np.arange(199) + 0.5) / 199), 30)
    runs = [richardson_green(key, y, 200) for key in jax.random.split(KEY, 4)]
    pooled = bayes.pool(runs)
    assert pooled.log_z.argmax() == 1
    assert all(abs(run.log_z[1] - pooled.log_z[1]) < 4 * run.se[1] for run in runs)


def test_unit_information_evidence_and_dic_match_enumeration():
    sample = prepare(Y, NORMAL)
    _, runs = repeat(
        lambda key: bayes.unit_information(key, sample, NORMAL, fits_of(sample), num_particles=256)
    )
    laws = [(MEANS[g - 1, :g, None], 1, 5, 3 * SDS[g - 1, :g, None, None] ** 2) for g in SIZES]
    terms = [exact.conjugate_terms(Y[:, None], "full", *law) for law in laws]
    log_z = np.array([logsumexp(each) for each in terms])
    assert runs.log_z[:, 0] == pytest.approx(log_z[0], abs=1e-9)
    assert_calibrated(runs.log_z[:, 1:], runs.se[:, 1:], log_z[1:])

    mean, at_mode = exact.one_normal_log_likelihood(Y, 2, 1, 5, 12)
    two = exact.dic(Y, terms[1], MEANS[1, :2], 3 * SDS[1, :2] ** 2)
    assert_calibrated(runs.dic[:, :2], runs.dic_se[:, :2], np.array([2 * at_mode - 4 * mean, two]))


@pytest.mark.parametrize(
    ("covariance", "is_guided"),
    [("full", True), ("tied", True), ("diagonal", False), ("spherical", False)],
)
@pytest.mark.slow
def test_conjugate_evidence_matches_enumeration(covariance, is_guided):
    family, mean = Family("normal", covariance), [1, 0.5, 0]
    scatter = [[1, 0.3, 0], [0.3, 4, 0.2], [0, 0.2, 1]]
    prior = priors.NormalInverseWishart(
        mean=mean, kappa=0.3, dof=3.5, scatter=scatter, concentration=0.7
    )
    sample = prepare(TABLE, family)
    fits = fits_of(sample) if is_guided else None
    result = bayes.integrate(KEY, sample, family, prior, 3, fits=fits, num_particles=4096)
    terms = (
        exact.conjugate_terms(TABLE, covariance, [mean] * g, 0.3, 3.5, [scatter] * g, 0.7)
        for g in SIZES
    )
    assert_agrees(result, [logsumexp(each) for each in terms])


@pytest.mark.parametrize("is_default", [True, False])
@pytest.mark.slow
def test_censored_weibull_evidence_matches_enumeration(is_default):
    y, censored = 20 * np.exp(Y / 3), np.arange(10) % 4 == 1
    if is_default:
        family, prior = Family("weibull"), priors.WeibullGamma()
        shape = stats.gamma(2, scale=2 / np.log(y).std())
        scale = stats.weibull_min(1 / np.ptp(np.log(y)), scale=np.sqrt(y.min() * y.max()))
    else:
        family, prior = Family("weibull", "tied"), priors.WeibullGamma(shape=(4, 1), scale=(4, 0.1))
        shape, scale = stats.gamma(4), stats.gamma(4, scale=10)
    sample = prepare(y, family, censored)
    result = bayes.integrate(KEY, sample, family, prior, 3, num_particles=8192)
    subsets = exact.weibull(y, censored, shape, scale, tied=not is_default)
    assert_agrees(result, [logsumexp(exact.shared_terms(*subsets, 10, g)) for g in SIZES])


def test_gibbs_draws_match_enumeration(hierarchical_terms):
    sample = prepare(np.append(Y, [np.nan] * 3), NORMAL, count=10)
    start = jax.tree.map(lambda x: x[1], fits_of(sample))
    prior = priors.RichardsonGreen()
    result = bayes.draw(KEY, sample, NORMAL, prior, start, num_chains=32, num_draws=300, thin=5)
    weights, location, scale = map(np.asarray, result.mixtures)
    assert result.status == Status.OK
    assert (weights[..., 2] == 0).all()
    chains = (weights**2).sum(axis=-1).mean(axis=1)
    assert stats.sem(chains) < 0.003
    expected = exact.mean_square_weight(hierarchical_terms[1], 10, 2)
    assert chains.mean() == pytest.approx(expected, abs=4 * stats.sem(chains))
    density = (weights[..., None] * stats.norm(location, scale[..., 0]).pdf(Y)).sum(axis=-2)
    np.testing.assert_allclose(result.log_likelihood, np.log(density).sum(axis=-1), atol=1e-9)


def test_ties_are_spread_evenly_only_where_the_prior_allows_a_spike():
    sample = prepare(np.array([[0, 0], [1, 1], [1, 1], [1, 2], [2, 3.0]]), NORMAL)
    points, untied = untie(sample, jnp.array([0, 10.0]))
    values = sample.centre + sample.spread * points.values.T
    assert untied
    assert np.sort(values[:, 0]) == pytest.approx([0, 2 / 3, 1, 4 / 3, 2])
    assert values[:, 1] == pytest.approx([0, 1, 1, 2, 3])


def test_pooling_flags_runs_that_disagree():
    def run(log_z):
        return bayes.Integrated(np.array(log_z), np.full(2, 0.1), np.zeros(2, int), False)

    pooled = bayes.pool([run([0.0, 0.0]), run([0.0, 9.0])])
    assert pooled.log_z == pytest.approx([0, np.logaddexp(0, 9) - np.log(2)])
    assert pooled.se[0] == pytest.approx(0.1 / np.sqrt(2))
    assert pooled.status.tolist() == [Status.OK, Status.FEW_LINEAGES]
