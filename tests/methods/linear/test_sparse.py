"""The lasso, sparse Bayesian learning and the demi-Bayesian lasso."""

import jax
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import optimize, stats

import jaxbayes as jb
from jaxbayes.core.errors import InputError, ReliabilityWarning
from jaxbayes.methods import linear
from jaxbayes.methods.linear import pure

N, SLOPES = 40, np.array([3, 1.5, 0, 0, 2, 0])
FOLDS = np.arange(N) % 10
EXACT = ["coordinate", "em", "l1"]


def sample(seed, n=N, p=6, sd=2.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return x, 1 + x[:, :6] @ SLOPES + sd * rng.normal(size=n)


def standardised(x, y):
    return (x - x.mean(0)) / x.std(0), y - y.mean()


def variances(fit):
    return fit.raw.ratios * fit.noise


def covariance(z, gamma, noise):
    return noise * np.eye(len(z)) + (z * gamma) @ z.T


def objective(gamma, z, y, noise, penalty):
    c = covariance(z, gamma, noise)
    return np.linalg.slogdet(c)[1] + y @ np.linalg.solve(c, y) + penalty * gamma.sum()


def assert_stationary(fit, x, y, tolerance=1e-3):
    (z, y), gamma = standardised(x, y), variances(fit)
    white = np.linalg.solve(covariance(z, gamma, fit.noise), z)
    ratio = (y @ white) ** 2 / ((z * white).sum(0) + fit.penalty)
    np.testing.assert_allclose(ratio[gamma > 0], 1, atol=tolerance)
    assert (gamma == 0).any()
    assert ratio[gamma == 0].max() < 1 + tolerance
    np.testing.assert_allclose(fit.coefficients["mean"] * x.std(0), gamma * (y @ white), atol=1e-7)


def assert_lasso_optimal(x, y, slopes, intercept, penalty):
    residuals = y - intercept - x @ slopes
    pull = standardised(x, y)[0].T @ residuals / len(y) / penalty
    np.testing.assert_allclose(pull[slopes != 0], np.sign(slopes[slopes != 0]), atol=1e-6)
    assert abs(pull).max() < 1 + 1e-6
    assert abs(residuals.mean()) < 1e-8


def plain_lasso(x, y, penalty, ridge=0.0, sweeps=300):
    """Cyclic soft thresholding, on centred columns of variance one."""
    slopes = np.zeros(x.shape[1])
    penalty, ridge = penalty + 0 * slopes, ridge + 0 * slopes
    for j in np.tile(np.arange(len(slopes)), sweeps):
        free = slopes[j] + x[:, j] @ (y - x @ slopes) / len(y)
        slopes[j] = np.sign(free) * max(abs(free) - penalty[j], 0) / (1 + ridge[j])
    return slopes


@pytest.mark.parametrize("algorithm", EXACT)
def test_orthogonal_columns_give_the_closed_form(algorithm):
    x = np.linalg.qr(np.column_stack([np.ones(N), sample(0)[0]]))[0][:, 1:]
    b = np.array([3, -5, 0.5, 1.1, 2, 0])
    # The columns are scaled up to a variance of one, which divides each prior variance by N.
    fit = linear.demi_lasso(x, x @ b, noise=1, penalty=0.5 * N, algorithm=algorithm)
    expected = np.maximum(2 * b**2 / (1 + np.sqrt(1 + 2 * b**2)) - 1, 0)
    assert expected[0] == pytest.approx(2.358899, abs=1e-6)
    np.testing.assert_allclose(N * variances(fit), expected, rtol=1e-5)
    assert fit.reliable
    assert fit.selected == ["x0", "x1", "x4"]


@pytest.mark.parametrize("algorithm", EXACT)
@pytest.mark.parametrize("penalty", [0.0, 2.0])
def test_the_fit_is_stationary_and_as_low_as_scipy_finds(algorithm, penalty):
    x, y = sample(1)
    fit = linear.demi_lasso(x, y, noise=4, penalty=penalty, algorithm=algorithm)
    assert_stationary(fit, x, y)
    given = (*standardised(x, y), 4, penalty)
    direct = optimize.minimize(objective, np.ones(6), given, bounds=[(0, None)] * 6, tol=1e-13)
    assert objective(variances(fit), *given) == pytest.approx(direct.fun, abs=1e-6)


@pytest.mark.parametrize("algorithm", EXACT)
def test_every_step_lowers_the_objective_and_stopping_short_is_reported(algorithm):
    x, y = sample(1)
    values = []
    for steps in range(1, 5):
        with pytest.warns(ReliabilityWarning, match="max_steps"):
            fit = linear.demi_lasso(x, y, noise=4, penalty=2, algorithm=algorithm, max_steps=steps)
        values.append(objective(variances(fit), *standardised(x, y), 4, 2))
    assert (np.diff(values) < 0).all()
    assert not fit.reliable
    assert "Unreliable" in repr(fit)


def test_the_elastic_net_variant_is_a_fixed_point_of_its_step():
    x, y = sample(1)
    gamma = variances(linear.demi_lasso(x, y, noise=4, penalty=2, algorithm="elastic_net"))
    z, unit = standardised(x, y)[0], y.std()
    gamma, noise = gamma / unit**2, 4 / unit**2
    w = np.sqrt((z * np.linalg.solve(covariance(z, gamma, noise), z)).sum(0) + 2 * unit**2)
    slopes = plain_lasso(z, (y - y.mean()) / unit, 0.7 * noise * w / N, 0.6 * noise * w / N)
    np.testing.assert_allclose(gamma, abs(slopes) / w, rtol=1e-5)


def test_given_settings_give_the_books_predictive():
    (x, y), new = sample(1), sample(2)[0]
    fit = linear.demi_lasso(x, y, noise=4, penalty=2)
    z, gamma, rows = standardised(x, y)[0], variances(fit), (new - x.mean(0)) / x.std(0)
    spread = np.diag(gamma) - (z * gamma).T @ np.linalg.solve(covariance(z, gamma, 4), z * gamma)
    sd = np.sqrt(4 + 4 / N + (rows @ spread * rows).sum(1))
    mean = fit.intercept + new @ fit.coefficients["mean"].to_numpy()
    expected = np.column_stack([mean, *stats.norm.interval(0.8, mean, sd)])
    np.testing.assert_allclose(fit.predict(new, level=0.8), expected, atol=1e-8)
    np.testing.assert_allclose(fit.coefficients["sd"], np.sqrt(np.diag(spread)) / x.std(0))


def test_an_estimated_noise_minimises_the_objective():
    x, y = sample(1)
    fit = linear.sparse_bayes(x, y, noise="estimate")
    assert_stationary(fit, x, y)

    def profile(noise):
        # Centring takes one dimension from the data.
        return objective(variances(fit), *standardised(x, y), noise, 0) - np.log(noise)

    best = optimize.minimize_scalar(profile, bounds=(0.1, 50))
    assert fit.noise == pytest.approx(best.x, rel=1e-3)


def test_cross_validation_standardises_inside_each_fold():
    x, y = sample(3)
    x[:, 5] = np.arange(N) == 7  # constant in one fold
    fit = linear.lasso(x, y, folds=FOLDS)
    for row in fit.cross_validation.iloc[[10, 60]].itertuples():
        squares = np.zeros(N)
        for held in np.arange(10)[:, None] == FOLDS:
            z = (x - x[~held].mean(0)) / np.maximum(x[~held].std(0), 1e-9)
            slopes = plain_lasso(z[~held], y[~held] - y[~held].mean(), row.penalty, sweeps=100)
            squares[held] = (y[held] - y[~held].mean() - z[held] @ slopes) ** 2
        assert (row.error, row.error_se) == pytest.approx((squares.mean(), stats.sem(squares)))
    assert_lasso_optimal(x, y, fit.coefficients["mean"].to_numpy(), fit.intercept, fit.penalty)


def test_a_validation_set_and_the_one_se_rule_choose_among_given_values():
    (x, y), (new, observed) = sample(3), sample(4)
    penalties = np.geomspace(3, 0.03, 9)
    fit = linear.lasso(x, y, penalty=penalties, validation=(new, observed), rule="one_se")
    rows = (new - x.mean(0)) / x.std(0)
    slopes = np.array([plain_lasso(*standardised(x, y), penalty) for penalty in penalties])
    squares = (observed - y.mean() - slopes @ rows.T) ** 2
    error = squares.mean(1)
    np.testing.assert_allclose(fit.cross_validation["error"], error)
    near = error <= error.min() + stats.sem(squares[error.argmin()])
    assert fit.penalty == pytest.approx(penalties[near].max())
    assert near.argmax() < error.argmin()


@pytest.mark.parametrize("method", [linear.lasso, linear.demi_lasso])
def test_units_order_copies_and_constants_change_nothing(method):
    x, y = sample(5)
    other = np.column_stack([1e6 + 1e3 * x[:, ::-1], -x[:, 0], np.ones(N)])
    first, second = method(x, y), method(other, 7 + 1e-5 * y)
    np.testing.assert_allclose(second.predict(other), 7 + 1e-5 * first.predict(x), atol=1e-10)
    assert set(second.design.notes) <= set(second.notes)
    assert len(second.notes) >= 2


@pytest.mark.parametrize("method", [linear.lasso, linear.demi_lasso])
def test_a_perfect_fit_deepens_the_grid_even_with_collinear_columns(method):
    x, _ = sample(6)
    x[:, 5] = x[:, 2] + x[:, 3]
    fit = method(x, 1 + x @ SLOPES)
    np.testing.assert_allclose(fit.coefficients["mean"], SLOPES, atol=1e-4)
    assert fit.reliable
    assert np.isfinite(fit.predict(x)).all(axis=None)


def test_the_tuned_fit_is_the_fit_at_its_settings():
    x, y = sample(7)
    fit = linear.demi_lasso(x, y)
    again = linear.demi_lasso(x, y, noise=fit.noise, penalty=fit.penalty)
    pd.testing.assert_series_equal(fit.coefficients["mean"], again.coefficients["mean"])
    table = fit.cross_validation
    assert table["error"][table["chosen"]].item() == table["error"].min()
    assert again.cross_validation is None
    assert "10-fold" in repr(fit)
    labels = fit.plot(Figure().subplots()).get_yticklabels()
    assert sorted(label.get_text() for label in labels) == fit.selected == list(fit.summary().index)


def test_default_intervals_cover():
    covered = []
    for seed in range(100):
        new, observed = sample(1000 + seed, n=200)
        limits = linear.lasso(*sample(seed)).predict(new, level=0.9)
        covered.append(np.mean((limits["lower"] < observed) & (observed < limits["upper"])))
    assert stats.sem(covered) < 0.007
    assert np.mean(covered) == pytest.approx(0.9, abs=0.028)


def test_noise_alone_can_select_nothing():
    x = np.linalg.qr(np.column_stack([np.ones(N), sample(0, p=7)[0]]))[0]
    fit = linear.lasso(x[:, 1:7], 5 + x[:, 7] + 0.01 * x[:, 1])
    assert fit.reliable
    assert fit.selected == []
    assert "No predictor" in repr(fit)
    np.testing.assert_allclose(fit.predict(x[:, 1:7])["mean"], 5)


def test_more_columns_than_rows():
    x, y = sample(8, n=25, p=60, sd=0.5)
    fit = linear.sparse_bayes(x, y)
    assert_stationary(fit, x, y)
    assert fit.reliable
    assert {"x0", "x1", "x4"} <= set(fit.selected)


def test_the_pure_lasso_is_exact_under_vmap_on_wide_correlated_columns():
    rng = np.random.default_rng(9)
    x = 100 + rng.normal(size=(3, 25, 60)).cumsum(-1)
    y = x[..., 10] - x[..., 40] + rng.normal(size=(3, 25))
    fits = jax.device_get(jax.vmap(pure.lasso)(jax.random.split(jax.random.key(0), 3), x, y))
    assert (fits.status == jb.Status.OK).all()
    for lane in zip(x, y, fits.coefficients, fits.intercept, fits.penalty, strict=True):
        assert_lasso_optimal(*lane)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "elastic"}, "elastic_net"),
        ({"rule": "1se"}, "rule"),
        ({"noise": 0}, "positive"),
        ({"penalty": [1, -1]}, "not negative"),
        ({"noise": "estimate"}, "fixed penalty"),
        ({"folds": 1}, "folds"),
        ({"folds": np.zeros(N)}, "2 rows"),
        ({"folds": [0, 1]}, "label for each"),
        ({"validation": (np.ones((3, 6)), np.ones(2))}, "validation"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        linear.demi_lasso(*sample(0), **options)


def test_a_formula_takes_its_validation_set_as_a_table():
    (x, y), (new, observed) = sample(3), sample(4)
    train, held = (
        pd.DataFrame(a, columns=list("abcdef")).assign(y=b) for a, b in [(x, y), (new, observed)]
    )
    penalties = np.geomspace(3, 0.03, 9)
    fit = linear.lasso("y ~ .", train, penalty=penalties, validation=held, rule="one_se")
    error = np.mean((fit.predict(held)["mean"] - observed) ** 2)
    assert fit.cross_validation.query("chosen")["error"].item() == pytest.approx(error)
    assert list(fit.coefficients.index) == list("abcdef")
