import runpy
from pathlib import Path
from types import SimpleNamespace

import jax
import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from jaxbayes import InputError
from jaxbayes.data import load
from jaxbayes.methods import linear
from jaxbayes.methods.linear.averaging import layout, priors

slow = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("brute_force.py"))))
UNIT = {"prior": "g", "model_prior": "uniform"}


def assert_matches(found, exact, tolerance=1e-10):
    assert found.exact
    assert found.reliable
    assert not found.inclusion_se.any()
    np.testing.assert_allclose(found.inclusion, exact.inclusion, rtol=0, atol=tolerance)
    np.testing.assert_allclose(found.sizes, exact.sizes, rtol=0, atol=tolerance)
    assert (np.abs(found.mean - exact.mean) <= 100 * tolerance * exact.sd + 1e-12).all()
    np.testing.assert_allclose(found.sd, exact.sd, rtol=100 * tolerance, atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        UNIT,
        {"prior": "g", "g": 3.0, "model_prior": "bernoulli", "expected_size": 2},
        {"prior": "zellner-siow", "model_prior": "beta-binomial"},
        {"prior": "hyper-g", "a": 2.5, "model_prior": "beta-binomial", "expected_size": 1.5},
        {"prior": "empirical-bayes", "model_prior": "uniform"},
        {"prior": "bic", "model_prior": "uniform", "window": 6.0},
    ],
    ids=lambda options: options["prior"],
)
def test_every_prior_matches_brute_force(options):
    x, y = slow.correlated(0, 30, 6)
    assert_matches(linear.average(x, y, **options), slow.brute_force(x, y, **options), 1e-9)


@pytest.mark.parametrize("prior", ["zellner-siow", "hyper-g"])
@pytest.mark.parametrize("n", [6, 100, 100_000])
def test_mixtures_of_g_match_quadrature_from_no_fit_to_a_perfect_one(prior, n):
    sizes = np.unique(np.minimum([1, 3, 30], n - 2))
    scoring = priors.Priors(prior).scoring(n, n - 1, 30, 30, 30)
    for size in sizes:
        for residual in (1, 1 - size / n, 0.5, 1e-3, 1e-20):
            factor, *moments = slow.within(n, size, residual, prior)
            assert scoring.log_factor(size, np.float64(residual)) == pytest.approx(factor, abs=1e-6)
            found = scoring.shrinkage(size, np.float64(residual))
            np.testing.assert_allclose(found, moments, rtol=1e-6)


def test_growth_data_match_r_bas():
    growth = load("growth_fls")
    found = linear.average(growth.iloc[:, 2:22], growth["y"], g=72, once=True, **UNIT)
    expected = [0.152955, 0.144343, 0.135681, 0.120463, 0.726377]
    np.testing.assert_allclose(found.inclusion[:5], expected, atol=6e-7)


def conditioned(condition, p):
    rng = np.random.default_rng(1)
    raw = rng.normal(size=(40, p))
    left, right = np.linalg.qr(raw - raw.mean(axis=0))[0], np.linalg.qr(raw[:p])[0]
    x = left * np.geomspace(1, 1 / condition, p) @ right
    return x, left @ np.linspace(3, 1, p) + 0.7 * rng.normal(size=40)


@pytest.mark.parametrize("condition", [1e4, 1e6])
def test_ill_conditioning_costs_no_more_than_in_least_squares(condition):
    x, y = conditioned(condition, 11)
    assert_matches(linear.average(x, y, **UNIT), slow.brute_force(x, y), 1e-8)


def test_odds_between_ill_conditioned_models_match_high_precision():
    x, y = conditioned(1e6, 9)
    best = linear.average(x, y, **UNIT).top_models(512).iloc[[0, 40, 300]]
    with mpmath.workdps(50):
        residuals = [
            mpmath.qr_solve(np.c_[np.ones(40), x[:, [int(t[1:]) for t in terms]]].tolist(), y)[1]
            for terms in best["terms"]
        ]
    shares = np.array(residuals, float) ** 2 / (40 * y.var())
    scores = slow.given_g(40, best["terms"].map(len).to_numpy(), shares, 40)
    np.testing.assert_allclose(np.log(best["odds"]), scores - scores[0], atol=1e-8)


@pytest.fixture
def structured():
    """Factors, a forced pair and heredity, with strong terms so that blocks are skipped."""
    x, y = slow.correlated(2, 400, 16, effects=(3, 0.1, 0.1, -2, 0, 0, 0.15, 2.5))
    terms = [[0], [1, 2], [3], [4, 5, 6], [7], [8, 9], [10], [11], [12], [13], [14, 15]]

    def allowed(mask, size):
        return (mask[1] or not mask[6]) and ((mask[7] and mask[3]) or not mask[8]) and size <= 12

    exact = slow.brute_force(x, y, "g", "beta-binomial", terms, allowed, force=[5])
    parents = [{6: [1], 8: [7, 3]}.get(term, []) for term in range(len(terms))]
    term_of = [number for number, term in enumerate(terms) for _ in term]
    return x, y, linear.pure.Terms.of(term_of, [5], parents), exact


@pytest.mark.parametrize("method", ["exact", "tempered"])
@pytest.mark.slow
def test_compiled_paths_honour_factors_forcing_heredity_and_a_size_limit(structured, method):
    x, y, terms, exact = structured

    def run(key, y):
        return linear.pure.average(key, x, y, terms=terms, prior="g", max_size=12, method=method)

    keys, both = jax.random.split(jax.random.key(0)), np.stack([y, 5 - 2 * y])
    found = jax.jit(jax.vmap(run))(keys, both)
    assert found.reliable.all()
    assert found.inclusion_se.max() < 0.005
    # Models that a run would meet under three times may not show in the chains' spread.
    unseen = 1e-9 if method == "exact" else 3 / (8 * 2**14)
    assert (np.abs(found.inclusion - exact.inclusion) <= 5 * found.inclusion_se + unseen).all()
    tolerance = 1e-8 if method == "exact" else 0.005
    np.testing.assert_allclose(found.coefficients, [exact.mean, -2 * exact.mean], atol=tolerance)
    np.testing.assert_allclose(found.sd, [exact.sd, 2 * exact.sd], atol=tolerance)
    assert found.intercept[0] == pytest.approx(y.mean() - x.mean(axis=0) @ exact.mean, abs=0.002)


def test_many_blocks_some_skipped_give_the_same_bits_on_any_number_of_devices(monkeypatch):
    monkeypatch.setattr(layout, "_CPU_BITS", (5, 21))
    x, y = slow.correlated(2, 400, 11, effects=(3, 0.1, 0.1, -2, 0, 0, 0.15, 2.5))
    one, three = (linear.average(x, y, devices=count, **UNIT) for count in (1, 3))
    exact = slow.brute_force(x, y)
    assert np.isinf(one._outcome._bests).any()
    assert_matches(one, exact)
    assert np.array_equal(one.inclusion, three.inclusion)
    best = one.top_models(7)
    np.testing.assert_allclose(best["probability"], np.sort(exact.weights)[::-1][:7], rtol=1e-9)
    drawn = np.zeros(11)
    drawn[one.draws.columns] = (one.draws.coefficients != 0).mean(axis=(0, 1))
    np.testing.assert_allclose(drawn, exact.inclusion, atol=0.02)
    window = linear.average(x, y, window=4, **UNIT)
    assert_matches(window, slow.brute_force(x, y, window=4))
    assert linear.average(x, y, window=0, **UNIT).median_model == one.top_model


def test_a_formula_groups_a_factor_and_keeps_an_interaction_with_its_parents():
    x, y = slow.correlated(3, 60, 3)
    level = np.arange(60) % 3
    data = pd.DataFrame({"y": y, "a.1": x[:, 0], "b c": x[:, 1], "f": np.array([*"uvw"])[level]})
    columns = np.c_[x[:, :2], level == 1, level == 2, x[:, 0] * x[:, 1]]
    terms, formula = [[0], [1], [2, 3], [4]], "y ~ a.1 * `b c` + f"
    found = linear.average(formula, data, **UNIT)
    assert found.names == ("a.1", "b c", "f", "a.1:b c")
    exact = slow.brute_force(
        columns, y, terms=terms, allowed=lambda m, _: (m[0] and m[1]) or not m[3]
    )
    assert_matches(found, exact)
    loose = linear.average(formula, data, heredity=False, force="f", **UNIT)
    assert_matches(loose, slow.brute_force(columns, y, terms=terms, force=[2]))
    assert linear.average(formula, data, force="a.1:b c").inclusion[[0, 1, 3]].tolist() == [1] * 3
    assert linear.average(formula, data, force=["a.1:b c", "f"]).top_model == found.names


def test_units_offsets_and_positions_change_nothing():
    x, y = slow.correlated(4, 50, 9)
    order, units = np.random.default_rng(0).permutation(9), np.geomspace(1e-9, 1e9, 9)
    plain, moved = linear.average(x, y), linear.average((x[:, order] + 1e4) * -units, 7 + y / 1e5)
    np.testing.assert_allclose(moved.inclusion, plain.inclusion[order], atol=1e-8)
    np.testing.assert_allclose(moved.mean * -units * 1e5, plain.mean[order], atol=1e-8)


def test_copies_and_constants_change_nothing_else():
    x, y = slow.correlated(5, 50, 5)
    plain, found = linear.average(x, y), linear.average(np.c_[x, 3 - 2 * x[:, 0], np.ones(50)], y)
    np.testing.assert_allclose(found.inclusion, [*plain.inclusion, plain.inclusion[0], 0])
    assert len(found.notes) == 2


def test_collinear_sets_and_surplus_columns_follow_the_rank_policy():
    x, y = slow.correlated(6, 30, 9)
    x[:, 4], x[:, 8] = x[:, 0] + x[:, 1], x[:, 2] - 2 * x[:, 7]
    found = linear.average(x, y, **UNIT)
    assert_matches(found, slow.brute_force(x, y))
    assert "collinear" in found.notes[0]
    wide = linear.average(x[:9], y[:9], **UNIT)
    assert_matches(wide, slow.brute_force(x[:9], y[:9], allowed=lambda _, size: size <= 4))
    assert "at most 4 columns" in wide.notes[-1]


@pytest.mark.parametrize("prior", ["zellner-siow", "hyper-g", "empirical-bayes"])
def test_a_perfect_fit_picks_the_smallest_perfect_model(prior):
    x, _ = slow.correlated(7, 25, 9)
    found = linear.average(x, 1 + x[:, 2] - 3 * x[:, 5], prior=prior)
    np.testing.assert_allclose(found.inclusion, np.isin(range(9), [2, 5]), atol=1e-8)
    np.testing.assert_allclose(found.mean[[2, 5]], [1, -3])
    assert "perfect" in found.notes[0]
    line = found.predict(x[:2])
    np.testing.assert_allclose(line["upper"], 1 + x[:2, 2] - 3 * x[:2, 5], atol=1e-8)


def test_by_default_more_noise_columns_make_each_less_probable():
    rng = np.random.default_rng(8)
    x, y = rng.normal(size=(100, 14)), rng.normal(size=100)

    def change(**options):
        few, many = (linear.average(x[:, :p], y, **options).inclusion[:2] for p in (2, 14))
        return many / few

    assert change().max() < 0.7 < change(**UNIT).min()


def test_powers_of_a_year_give_the_same_answer_as_powers_of_its_distance_from_1990():
    t = np.arange(-20.0, 20)
    y = (t / 12) ** 3 + np.random.default_rng(0).normal(size=40)
    formula = "y ~ t + I(t**2) + I(t**3)"
    near, far = (pd.DataFrame({"y": y, "t": t + origin}) for origin in (0, 1990))
    found = linear.average(formula, far)
    np.testing.assert_allclose(found.inclusion, linear.average(formula, near).inclusion, atol=1e-8)
    assert found.inclusion[2] > 0.99
    with pytest.raises(InputError, match="too nearly a combination of its lower terms"):
        linear.average(formula, far.assign(t=t + 5000), method="tempered")


def test_predictions_match_the_mixture_of_t_distributions():
    x, y = slow.correlated(9, 15, 3)
    new, exact, g = np.array([2.0, -1, 1.5]), slow.brute_force(x, y, g=4.0), 4.0
    centred, offset, s = x - x.mean(axis=0), new - x.mean(axis=0), g / (1 + g)
    parts = []
    for mask in exact.masks:
        inverse = np.linalg.pinv(centred[:, mask])
        squares = 15 * y.var() - s * np.sum((centred[:, mask] @ inverse @ y) ** 2)
        spread = 1 + 1 / 15 + s * np.sum((offset[mask] @ inverse) ** 2)
        parts.append((y.mean() + s * offset[mask] @ inverse @ y, np.sqrt(spread * squares / 14)))
    law = stats.t(14, *np.transpose(parts))
    ends = [
        optimize.brentq(lambda v, q=q: exact.weights @ law.cdf(v) - q, -50, 50)
        for q in (0.05, 0.95)
    ]
    found = linear.average(x, y, g=g, **UNIT)
    row = found.predict(new, level=0.9).iloc[0]
    assert row["mean"] == pytest.approx(exact.weights @ law.mean(), abs=1e-12)
    assert np.abs(row[["lower", "upper"]] - ends).max() < 4 * row["limit_se"] < 0.15
    score, se = found.log_score(new[None], [1.0])
    assert abs(score - np.log(exact.weights @ law.pdf(1.0))) < 4 * se < 0.05
    top = found.predict(new, model="top")["mean"][0]
    assert top == pytest.approx(law.mean()[exact.weights.argmax()], abs=1e-12)


@pytest.mark.parametrize("prior", ["zellner-siow", "bic", "empirical-bayes"])
def test_draws_have_the_exact_moments(prior):
    x, y = slow.correlated(10, 20, 4, effects=(0.6, -0.5))
    found = linear.average(x, y, prior=prior)
    drawn = found.design.to_user(found.draws.coefficients)
    for power, exact in [(1, found.mean), (2, found.mean**2 + found.sd**2)]:
        assert np.abs(stats.ttest_1samp((drawn**power).mean(axis=1), exact).statistic).max() < 4.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": "hyperg"}, "Did you mean 'hyper-g'"),
        ({"g": 5}, "g belongs to the prior 'g'"),
        ({"prior": "g", "g": -1}, "g must be a number above 0"),
        ({"prior": "g", "g": float("nan")}, "g must be a number"),
        ({"prior": "hyper-g", "a": 2}, "above 2"),
        ({"expected_size": 40}, "below 40"),
        ({"model_prior": "uniform", "expected_size": 2}, "expected_size needs"),
        ({"force": "x99"}, "x99"),
        ({"force": [0, 1, 2], "max_size": 2}, "3 columns are forced in"),
        ({"method": "exact"}, "too many to enumerate"),
        ({"method": "gibbs", "window": 5}, "needs a list of models"),
        ({"num_chains": 1}, "num_chains"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        linear.average(*slow.correlated(0, 50, 40), **options)


def test_thirty_terms_are_enumerated_and_more_are_sampled():
    chosen = [layout.choose_method("auto", linear.pure.Terms((1,) * p)) for p in (30, 31)]
    assert chosen == ["exact", "tempered"]


def test_the_model_image_gives_a_factor_of_two_levels_its_sign():
    from matplotlib.figure import Figure

    smoker = np.arange(20) % 2
    frame = pd.DataFrame({"y": np.sin(np.arange(20)) - 3 * smoker, "smoker": smoker})
    ax = linear.average("y ~ C(smoker)", frame).plot_models(Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["negative"]
