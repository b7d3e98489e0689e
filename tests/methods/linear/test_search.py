import runpy
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from scipy import stats

from jaxbayes import InputError, ReliabilityWarning
from jaxbayes.methods import linear
from jaxbayes.methods.linear.averaging import discovery, sweeps

slow = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("brute_force.py"))))
UNIT = {"prior": "g", "model_prior": "uniform"}


@pytest.fixture(scope="module")
def case():
    x, y = slow.correlated(0, 40, 8, rho=0.8)
    return x, y, slow.brute_force(x, y)


def assert_within_errors(found, exact):
    assert found.reliable
    assert not found.exact
    assert found.inclusion_se.max() <= 0.005
    assert (np.abs(found.inclusion - exact.inclusion) <= 4.5 * found.inclusion_se + 1e-6).all()
    assert (np.abs(found.mean - exact.mean) <= 4.5 * found.mean_se + 1e-4).all()
    np.testing.assert_allclose(found.sd, exact.sd, rtol=0.02, atol=0.02)
    np.testing.assert_allclose(found.sizes[: len(exact.sizes)], exact.sizes, atol=0.02)


@pytest.mark.parametrize("method", ["tempered", "gibbs", "nott-kohn", "mc3"])
def test_each_sampler_agrees_with_enumeration(case, method):
    x, y, exact = case
    assert_within_errors(linear.average(x, y, method=method, **UNIT), exact)


def test_errors_match_the_spread_over_seeds_and_ignore_the_devices(case):
    x, y, exact = case
    runs = [linear.average(x, y, method="tempered", seed=seed, **UNIT) for seed in range(25)]
    errors = np.array([(x.inclusion - exact.inclusion) / x.inclusion_se for x in runs])
    assert 0.8 < np.sqrt(np.mean(errors**2)) < 1.3
    again = linear.average(x, y, method="tempered", devices=1, **UNIT)
    assert np.array_equal(again.inclusion, runs[0].inclusion)


def test_sampled_top_models_and_predictions_match_enumeration(case):
    x, y, _ = case
    found, exact = (linear.average(x, y, method=name, **UNIT) for name in ("tempered", "exact"))
    ours, right = found.top_models(), exact.top_models()
    assert ours["terms"].equals(right["terms"])
    np.testing.assert_allclose(ours["odds"], right["odds"], rtol=1e-9)
    np.testing.assert_allclose(ours["probability"], right["probability"], rtol=0.02)
    ours, right = found.predict(x[:3]), exact.predict(x[:3])
    assert (abs(ours["mean"] - right["mean"]) < 4.5 * ours["mean_se"]).all()
    error = np.hypot(ours["limit_se"], right["limit_se"])
    assert (abs(ours["upper"] - right["upper"]) < 4.5 * error).all()


def test_the_default_sampler_crosses_between_collinear_rivals(case):
    x, y = case[0].copy(), case[1]
    x[:, 7] = x[:, 0] + x[:, 1]
    x[:, 6] = x[:, 2] + 1e-3 * x[:, 6]
    y = y + 20 * x[:, 0] - 15 * x[:, 1] + 10 * x[:, 2]
    options = UNIT | {"g": 1e6}
    exact = slow.brute_force(x, y, **options)
    assert_within_errors(linear.average(x, y, method="tempered", **options), exact)


def test_chains_stuck_in_different_modes_are_marked(case):
    x = np.random.default_rng(1).normal(size=(40, 8))
    x[:, 3] = x[:, 0] + x[:, 1] - x[:, 2] + 1e-9 * x[:, 3]
    y = 30 * (x[:, 0] + x[:, 1]) + case[1]
    with pytest.warns(ReliabilityWarning, match="The chains disagree about 'x[0-3]'"):
        found = linear.average(x, y, method="gibbs", max_size=2, g=1e6, max_steps=4000, **UNIT)
    assert not found.reliable
    assert found.warnings[0] in str(found)


@pytest.mark.slow
def test_keeping_only_some_rows_gives_the_same_posterior_and_grows_when_crowded(monkeypatch):
    monkeypatch.setattr(sweeps, "usual_places", lambda terms, largest: 4)
    monkeypatch.setattr(sweeps, "_SMALL_GRAM", 0)
    monkeypatch.setattr(sweeps, "_COLUMNS_TO_A_ROW", 0)
    x, y = slow.correlated(3, 12, 12, effects=(2, 1, -2))
    options = {"groups": {"pair": [1, 2]}, "force": [4], "prior": "hyper-g"}
    found = linear.average(x, y, method="tempered", **options)
    assert found._outcome._space.gram is None
    assert found._outcome._space.places == 8
    assert_within_errors(found, linear.average(x, y, **options))


@pytest.mark.optimised
def test_a_few_signals_are_found_among_more_columns_than_rows():
    x, y = slow.correlated(4, 80, 300, effects=(2, -2, 1.5), rho=0.2)
    found = linear.average(x, y)
    assert found.reliable
    assert found.median_model == ("x0", "x1", "x2")
    assert "255 less likely columns are not shown" in str(found)


@pytest.mark.parametrize("method", ["fincs", "shotgun", "mc3"])
@pytest.mark.slow
def test_a_search_scores_its_models_exactly_and_owns_up_to_its_bias(case, method):
    x, y, _ = case
    options = UNIT | {"window": 9, "max_steps": 4000}
    with pytest.warns(ReliabilityWarning, match="shared among the models that were found"):
        found = linear.average(x, y, method=method, max_size=7, **options)
    assert np.isnan(found.inclusion_se).all()
    assert not found.exact
    met = {tuple(np.isin(found.names, terms)) for terms in found.top_models(256)["terms"]}
    window = slow.brute_force(x, y, window=9)
    assert window.weights[[tuple(mask) in met for mask in window.masks]].sum() > 0.95
    exact = slow.brute_force(x, y, window=9, allowed=lambda mask, _: mask in met)
    np.testing.assert_allclose(found.inclusion, exact.inclusion, atol=1e-9)
    np.testing.assert_allclose(found.mean, exact.mean, atol=1e-9)
    np.testing.assert_allclose(found.sd, exact.sd, atol=1e-9)


def test_sampling_without_replacement_becomes_exact_when_it_exhausts_the_models(case):
    x, y, exact = case
    found = linear.average(x, y, method="without-replacement", **UNIT)
    assert found.exact
    np.testing.assert_allclose(found.inclusion, exact.inclusion, atol=1e-10)


def test_distinct_draws_follow_successive_sampling():
    chance, keys = np.array([0.8, 0.3]), jax.random.split(jax.random.key(0), 4000)
    draws = (
        jax.jit(jax.vmap(lambda key: discovery.draw_distinct(key, chance, 2)))(keys) @ np.r_[1, 2]
    )
    mass = np.outer([0.7, 0.3], [0.2, 0.8]).ravel()
    expected = (mass / (1 - mass))[:, None] * mass
    counts, differ = np.bincount(draws @ np.r_[4, 1], minlength=16), ~np.eye(4, dtype=bool).ravel()
    assert stats.chisquare(counts[differ], 4000 * expected.ravel()[differ]).pvalue > 1e-3


def test_listed_models_can_be_refitted_to_other_data(case):
    exact = case[-1]
    order = np.argsort(-exact.weights)
    models = linear.pure.Models(exact.masks[order], np.log(exact.weights[order]))
    other = slow.correlated(1, 40, 8)
    found = jax.jit(lambda *data: linear.pure.combine(*data, prior="bic", window=np.r_[0, 1e9]))(
        models, *other
    )
    fits = np.zeros((256, 9))
    for row, mask in zip(fits, np.c_[np.ones(256, bool), exact.masks], strict=True):
        row[mask] = np.linalg.lstsq(np.c_[np.ones(40), other[0]][:, mask], other[1])[0]
    expected = [fits[order[0]], exact.weights @ fits]
    np.testing.assert_allclose(np.c_[found.intercept, found.coefficients], expected, atol=1e-10)


def test_a_known_variance_gives_the_orthogonal_designs_closed_form():
    y = np.array([0, 1.44, 2.14, 3.38])
    model = UNIT | {"g": 1.0, "intercept": False, "noise_sd": 1.0}
    found = jax.jit(lambda y: linear.pure.average(jax.random.key(0), np.eye(4), y, **model))(y)
    signal, noise = stats.norm.pdf(y, scale=2**0.5), stats.norm.pdf(y)
    np.testing.assert_allclose(found.inclusion, signal / (signal + noise), atol=1e-12)
    np.testing.assert_allclose(found.coefficients, found.inclusion * y / 2, atol=1e-12)


def test_a_search_that_misses_the_difference_of_two_near_copies_is_refused(case):
    x, y, _ = case
    rng = np.random.default_rng(0)
    start, duration = 1.7e9 + rng.uniform(0, 3e7, len(y)), rng.uniform(10, 150, len(y))
    x = np.column_stack([x[:, :6], start, start + duration])
    with pytest.raises(InputError, match="small differences between 'x6', 'x7'"):
        linear.average(x, y + duration, method="tempered")
    assert linear.average(x, y, method="tempered").reliable
