from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import special, stats

from jaxbayes import InputError, ReliabilityWarning
from jaxbayes.inference.status import Status
from jaxbayes.methods import linear
from jaxbayes.methods.linear import pure
from jaxbayes.methods.linear.continuous import forms, gibbs

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 2)) @ [[1, 30], [0, 20]] + [5, -100]
Y = 2 + X[:, 0] + 0.8 * RNG.normal(size=12)
# The law of each local variance.
LAWS = {
    "horseshoe": stats.f(1, 1),
    "lasso": stats.expon(scale=2),
    "student-t": stats.invgamma(1.5, scale=1.5),
    "neg": stats.lomax(0.5),
}


def exact_posterior(law, global_scale=1.0):
    """The slopes' posterior as a mixture of t laws, on a grid of their two prior variances."""
    x, y, df = X - X.mean(axis=0), Y - Y.mean(), len(Y) - 1
    variances, overall = np.exp(np.arange(-30, 22, 0.4)), np.exp(np.arange(-26, 20, 0.2))
    ratios = variances[:, None] / overall
    local = law.pdf(ratios) * ratios
    prior = (local * stats.f.pdf(overall / global_scale**2, 1, 1) * overall) @ local.T
    grid = np.stack(np.meshgrid(variances, variances, indexing="ij"), axis=-1).reshape(-1, 2)
    scaled = grid / np.sum(x**2, axis=0)
    covariance = np.linalg.inv(x.T @ x + np.eye(2) / scaled[:, None])
    mean = covariance @ (x.T @ y)
    rss = y @ y - mean @ (x.T @ y)
    weights = prior.ravel() * np.sqrt(np.linalg.det(covariance) / scaled.prod(1)) * rss ** (-df / 2)
    return weights / weights.sum(), mean, covariance * (rss / df)[:, None, None], rss / df


@pytest.mark.parametrize(("prior", "scale"), [*((name, 1.0) for name in LAWS), ("horseshoe", 0.05)])
def test_each_prior_matches_quadrature(prior, scale):
    weights, mean, spread, noise = exact_posterior(LAWS[prior], scale)
    fit = linear.shrink(X, Y, prior=prior, global_scale=scale)
    table, scales = fit.coefficients.iloc[1:], np.sqrt(np.diagonal(spread, axis1=1, axis2=2))
    assert np.all(np.abs(table["mean"] - weights @ mean) < 4 * table["mean_se"])
    assert np.all(table["mean_se"] < 0.015 * table["sd"])
    variance = weights @ (mean**2 + scales**2 * 11 / 9) - (weights @ mean) ** 2
    np.testing.assert_allclose(table["sd"], np.sqrt(variance), rtol=0.08)
    below = weights @ special.stdtr(11, (table["lower"].to_numpy() - mean) / scales)
    np.testing.assert_allclose(below, 0.025, atol=0.01)

    new = np.array([7.0, -60.0])
    row = new - X.mean(axis=0)
    law = stats.t(11, Y.mean() + mean @ row, np.sqrt(spread @ row @ row + noise * (1 + 1 / 12)))
    assert weights @ law.cdf(fit.predict([new]).upper[0]) == pytest.approx(0.975, abs=0.003)
    score, se = fit.log_score([new], [9.0])
    assert abs(score - np.log(weights @ law.pdf(9.0))) < 4 * se < 0.05


def test_the_form_for_many_columns_matches_quadrature():
    weights, mean, spread, _ = exact_posterior(LAWS["horseshoe"])
    x, y = X - X.mean(axis=0), Y - Y.mean()
    units = np.linalg.norm(y) / np.linalg.norm(x, axis=0)
    form = forms.Wide(x / np.linalg.norm(x, axis=0), y / np.linalg.norm(y))
    problem, state = gibbs.Problem(form, 12.0, 1.0, 1.0), gibbs.State(np.ones(2), 0.0, 0.0)
    run = jax.jit(partial(gibbs.run, prior="horseshoe", num_draws=20_000))
    _, trace = jax.device_get(run(jax.random.key(0), problem, state, 300, 2))
    variance = weights @ (mean**2 + np.diagonal(spread, axis1=1, axis2=2) * 11 / 9)
    sd = np.sqrt(variance - (weights @ mean) ** 2)
    assert np.all(np.abs(trace.means.mean(axis=0) * units - weights @ mean) < 0.03 * sd)
    np.testing.assert_allclose(trace.coefficients.std(axis=0) * units, sd, rtol=0.04)


def test_the_errors_of_the_means_match_the_spread_over_seeds():
    tables = np.array([linear.shrink(X, Y, seed=seed, thin=4).coefficients for seed in range(24)])
    np.testing.assert_allclose(tables[..., 0].std(axis=0), tables[..., 1].mean(axis=0), rtol=0.45)


def test_units_offsets_copies_constants_and_workers_change_nothing():
    plain = linear.shrink(X, Y, devices=1).coefficients
    frame = pd.DataFrame({"a": 1e9 * X[:, 0], "one": 1.0, "b": X[:, 1] + 1e4, "copy": -X[:, 1]})
    fit = linear.shrink(frame, 1e-3 * Y, devices=3)
    expected = 1e-3 * np.array([1e-9, 0, 0.5, -0.5]) * plain["mean"].to_numpy()[[1, 1, 2, 2]]
    np.testing.assert_allclose(fit.coefficients["mean"].iloc[1:], expected, rtol=1e-6)
    assert len(fit.notes) == 2
    assert all(note in repr(fit) for note in fit.notes)
    assert fit.draws["coefficients"].shape == (4, 1000, 4)
    labels = fit.plot(Figure().subplots()).get_yticklabels()
    assert [label.get_text() for label in labels] == ["a", "b"]


def test_a_perfect_fit_and_nearly_equal_columns_behave():
    fit = linear.shrink(X, 1 + 3 * X[:, 0])
    np.testing.assert_allclose(fit.coefficients["mean"], [1, 3, 0], atol=1e-5)
    assert any("floor" in note for note in fit.notes)
    twins = np.column_stack([X[:, 0], X[:, 0] + 1e-10 * X[:, 1]])
    slopes = linear.shrink(twins, 3 * X[:, 0] + 0.01 * Y).draws["coefficients"]
    assert np.abs(slopes.sum(axis=-1) - 3.01).max() < 0.05


def test_many_rows_give_least_squares_for_a_clear_effect():
    x = RNG.normal(size=(100_000, 2))
    y = x[:, 0] + RNG.normal(size=len(x))
    slope = linear.shrink(x, y).coefficients.loc["x0"]
    assert slope["mean"] == pytest.approx(stats.linregress(x[:, 0], y).slope, abs=1e-4)
    assert slope["sd"] == pytest.approx(len(x) ** -0.5, rel=0.06)


def test_a_short_run_lengthens_itself_and_warns_at_its_bound():
    # The chains start far from a perfect fit's scales, and have no warm-up in which to get there.
    short = {"X": X, "y": X[:, 0], "num_warmup": 0, "thin": 1}
    assert linear.shrink(**short).run.thin > 1
    with pytest.warns(ReliabilityWarning, match="max_thin"):
        fit = linear.shrink(**short, max_thin=1)
    assert not fit.reliable
    assert fit.warnings[0] in repr(fit)


def test_the_pure_twin_finds_a_sparse_signal_among_more_columns_than_rows():
    x = np.random.default_rng(1).normal(size=(15, 20))
    x[:, 5] = 0.1
    y = 4 + 3 * x[:, 0] + 0.01 * RNG.normal(size=15)
    ys = np.stack([y, 4 + 3 * x[:, 0], np.append(y[1:], np.nan)])
    run = partial(pure.shrink, jax.random.key(0), 10 * x, num_chains=2, num_draws=40, thin=2)
    found = jax.device_get(jax.vmap(run)(ys))
    np.testing.assert_allclose(found.coefficients[:2], 0.3 * np.eye(20)[[0, 0]], atol=2e-3)
    np.testing.assert_allclose(found.intercept[:2], 4, atol=0.02)
    assert found.coefficients[0, 5] == 0
    assert not found.reliable.any()
    assert found.status[2] == Status.NOT_FINITE


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"prior": "horsehoe"}, "Did you mean 'horseshoe'"),
        ({"shape": 3}, "has no shape"),
        ({"prior": "neg", "shape": 0}, "shape must be"),
        ({"global_scale": np.nan}, "global_scale must be"),
        ({"num_draws": 101}, "multiple of 4"),
        ({"thin": 0}, "thin must be"),
        ({"level": 95}, "level must"),
    ],
)
def test_bad_options_are_named(options, text):
    with pytest.raises(InputError, match=text):
        linear.shrink(X, Y, **options)
