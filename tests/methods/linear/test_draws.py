import numpy as np
import pytest
from scipy import stats

from jaxbayes import InputError
from jaxbayes.inference import quantiles
from jaxbayes.methods.linear import draws
from jaxbayes.methods.linear.design import read

SHAPE = (16, 128)
RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 4)) * [1, 10, 0, 100] + [0, 5, 2, -300]
X = np.column_stack([X, -2 * X[:, 1]])
DESIGN = read(X, 7 + 3 * RNG.normal(size=30))
NEW = X[:3] * 2
MEANS = np.array([0, 0.7 * 0.5, 0.01 * -1.0])


def simulate(seed, sigma=0.1):
    """Autocorrelated draws of the kept columns 1 and 2, which are often and nearly always zero."""
    rng = np.random.default_rng(seed)
    noise = np.repeat(rng.normal(size=(6, SHAPE[0], SHAPE[1] // 2)), 2, axis=2)
    included = stats.norm.cdf(noise[:2]) < np.array([0.7, 0.01])[:, None, None]
    values = included * (np.array([0.5, -1.0])[:, None, None] + 0.2 * noise[2:4])
    spread = sigma * np.exp(0.3 * noise[5])
    return draws.Draws(0.02 * noise[4], np.moveaxis(values, 0, -1), spread, np.array([1, 2]))


def in_user_units(found):
    full = np.insert(found.coefficients, 0, 0, axis=-1).reshape(-1, 3)
    intercepts, slopes = DESIGN.intercept(found.level.ravel(), full), DESIGN.to_user(full)
    return intercepts, slopes, found.sigma.ravel() * DESIGN.y_scale


@pytest.mark.parametrize(("sigma", "level"), [(0.1, 0.95), (0.1, 0.9999), (0.002, 0.5)])
def test_predictive_limits_are_the_quantiles_of_the_mixture(sigma, level):
    found = simulate(0, sigma)
    intercepts, slopes, sd = in_user_units(found)
    table = draws.predict(DESIGN, found, NEW, level=level)
    for row, centres in zip(table.itertuples(), intercepts + NEW @ slopes.T, strict=True):
        tails = stats.norm.cdf(row.lower, centres, sd), stats.norm.sf(row.upper, centres, sd)
        np.testing.assert_allclose(np.mean(tails, axis=1), (1 - level) / 2, rtol=0.002)
        assert row.mean == pytest.approx(centres.mean())


def test_line_and_coefficient_limits_are_sample_quantiles_in_the_users_units():
    found = simulate(0)
    intercepts, slopes, _ = in_user_units(found)
    table = draws.predict(DESIGN, found, NEW, level=0.8, noise=False)
    exact = np.quantile(intercepts + NEW @ slopes.T, [0.1, 0.9], axis=1)
    np.testing.assert_allclose(table[["lower", "upper"]].T, exact)
    lower, upper, se = draws.limits(DESIGN, found, 0.8)
    exact = np.quantile(np.column_stack([intercepts, slopes]), [0.1, 0.9], axis=0)
    np.testing.assert_allclose([lower, upper], exact, atol=1e-12)
    assert (se > 0).tolist() == [True, False, True, False, False, True]


def test_the_log_score_is_the_log_of_the_mean_density_even_far_out():
    found, y = simulate(0), np.array([7.0, 12.0, 5000.0])
    intercepts, slopes, sd = in_user_units(found)
    logs = stats.norm.logpdf(y[:, None], intercepts + NEW @ slopes.T, sd)
    exact = np.sum(np.logaddexp.reduce(logs, axis=1) - np.log(len(sd)))
    assert draws.log_score(DESIGN, found, NEW, y)[0] == pytest.approx(exact)
    with pytest.raises(InputError, match="each of 3 rows"):
        draws.log_score(DESIGN, found, NEW, y[:2])


@pytest.mark.parametrize(("noise", "sigma"), [(True, 0.1), (True, 1e-6), (False, 0.1)])
@pytest.mark.parametrize("means", [None, MEANS[None]])
def test_the_errors_of_predictions_match_the_spread_over_seeds(noise, sigma, means):
    runs = [simulate(seed, sigma) for seed in range(60)]
    tables = np.array([draws.predict(DESIGN, run, NEW, noise=noise, means=means) for run in runs])
    spread, stated = tables.std(axis=0, ddof=1), tables.mean(axis=0)
    np.testing.assert_allclose(spread[:, 2:4].max(axis=1), stated[:, 4], rtol=0.35)
    np.testing.assert_allclose(spread[:, 0], stated[:, 1], rtol=0.35, atol=1e-12)


def test_the_errors_of_limits_and_scores_match_the_spread_over_seeds():
    runs = [simulate(seed) for seed in range(100)]
    found = np.array([draws.limits(DESIGN, run, 0.95) for run in runs])
    spread = found[:, :2].std(axis=0).max(axis=0)
    np.testing.assert_allclose(spread[:3], found[:, 2, :3].mean(axis=0), rtol=0.3)
    scores = np.array([draws.log_score(DESIGN, run, NEW, [7.0, 9.0, 5.0]) for run in runs])
    assert scores[:, 0].std() == pytest.approx(scores[:, 1].mean(), rel=0.3)


def test_any_number_of_rows_shares_one_compilation_and_gives_the_same_rows():
    found, many = simulate(0), np.tile(NEW, (50, 1))
    few = draws.predict(DESIGN, found, NEW)
    compiled = quantiles._solve._cache_size()
    np.testing.assert_allclose(draws.predict(DESIGN, found, many)[-3:], few, rtol=1e-5)
    assert quantiles._solve._cache_size() == compiled
