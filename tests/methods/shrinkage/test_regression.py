import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from jaxbayes.core.errors import InputError
from jaxbayes.methods import shrinkage

RNG = np.random.default_rng(0)
MIX = np.eye(5) + 0.5 * RNG.normal(size=(5, 5))
X, X_NEW = RNG.normal(size=(12, 5)) @ MIX, RNG.normal(size=(4, 5)) @ MIX
Y = X @ [2.0, 0.5, 0, 0, 0] + RNG.normal(size=12)
SUBSETS, WEIGHTS, VARIANCE = [[2, 3, 4], [1, 2, 3, 4]], [0.4, 0.6], 1.5
OPTIONS = {"variance": VARIANCE, "subsets": SUBSETS, "weights": WEIGHTS}


def conjugate(y_new, metric):
    """The density, mean and subset probabilities, from Gaussian updates on a grid of scales."""
    before = VARIANCE * np.linalg.inv(X.T @ X)
    fall = before - VARIANCE * np.linalg.inv(X.T @ X + X_NEW.T @ X_NEW)
    estimate = np.linalg.lstsq(X, Y)[0]
    scales, masses, densities, means = np.exp(np.arange(-25, 50, 0.4)), [], [], []
    for subset, weight in zip(SUBSETS, WEIGHTS, strict=True):
        block = np.ix_(subset, subset)
        shape = (fall if metric == "minimax" else before)[block]
        spreads = np.linalg.eigvals(np.linalg.solve(before[block], shape)).real
        totals = 1 + scales[:, None] * spreads
        typical = scales @ np.exp(-(1 / totals + np.log(totals)).sum(1) / 2)
        for scale, total in zip(scales, totals, strict=True):
            precision = np.linalg.inv(before[block] + scale * shape)
            distance = estimate[subset] @ precision @ estimate[subset]
            masses.append(weight * scale * np.exp(-distance / 2) / total.prod() ** 0.5 / typical)
            gain = before[:, subset] @ precision
            means.append(estimate - gain @ estimate[subset])
            spread = VARIANCE * np.eye(4) + X_NEW @ (before - gain @ before[subset]) @ X_NEW.T
            densities.append(stats.multivariate_normal.pdf(y_new, X_NEW @ means[-1], spread))
    masses = np.array(masses) / sum(masses)
    return masses @ densities, masses @ means, masses.reshape(2, -1).sum(1)


@pytest.mark.parametrize("metric", ["minimax", "observed"])
def test_multiple_shrinkage_is_the_mixture_of_conjugate_updates(metric):
    y_new = X_NEW @ [2.0, 0.5, 0, 0, 0] + np.array([[0.0], [1.0], [-3.0]])
    density, coefficients, probabilities = conjugate(y_new, metric)
    found = shrinkage.regression_predictive(X, Y, X_NEW, metric=metric, **OPTIONS)
    np.testing.assert_allclose(found.log_density(y_new), np.log(density), atol=1e-7)
    np.testing.assert_allclose(found.coefficients, coefficients, atol=1e-7)
    np.testing.assert_allclose(found.probabilities, probabilities, atol=1e-7)


def test_the_uniform_prior_gives_the_classical_density_and_the_draws_follow_theirs():
    estimate = np.linalg.lstsq(X, Y)[0]
    spread = VARIANCE * (np.eye(4) + X_NEW @ np.linalg.solve(X.T @ X, X_NEW.T))
    classical = stats.multivariate_normal(X_NEW @ estimate, spread)
    flat = shrinkage.regression_predictive(X, Y, X_NEW, prior=shrinkage.uniform, **OPTIONS)
    assert flat.log_density(np.ones(4)) == pytest.approx(classical.logpdf(np.ones(4)))

    found = shrinkage.regression_predictive(X, Y, X_NEW, **OPTIONS)
    draws = found.draw(4000)
    assert (abs(draws.mean(0) - found.mean) < 4 * stats.sem(draws)).all()
    # Any density over the true one has mean 1. A narrower one keeps the variance finite.
    narrow = stats.multivariate_normal(found.mean, VARIANCE)
    ratios = np.exp(narrow.logpdf(draws) - found.log_density(draws))
    assert ratios.mean() == pytest.approx(1, abs=4 * stats.sem(ratios))
    assert stats.sem(ratios) < 0.02


def test_the_units_of_the_columns_do_not_matter():
    units = np.array([1e-9, 1.0, 1e9, 1e3, 1e-5])
    plain = shrinkage.regression_predictive(X, Y, X_NEW, **OPTIONS)
    scaled = shrinkage.regression_predictive(X * units, Y, X_NEW * units, **OPTIONS)
    np.testing.assert_allclose(scaled.coefficients * units, plain.coefficients, rtol=1e-8)


@pytest.mark.parametrize("size", [0.0, 1.5, 1e4])
def test_strawdermans_prior_on_an_orthogonal_design(size):
    p, prior = 40, shrinkage.Strawderman(0.5, 1.0)
    y = np.full(p, size / p**0.5)
    found = shrinkage.regression_predictive(np.eye(p), y, np.eye(p), variance=1, prior=prior)
    # The share removed is the mean of a gamma variable that is cut off at 1.
    k, u = p / 2 + 0.5, size**2 / 2
    share = k / u * special.gammainc(k + 1, u) / special.gammainc(k, u) if u else 1.0
    np.testing.assert_allclose(y - found.mean, share * y, rtol=1e-7, atol=1e-14)
    assert np.isfinite(found.log_density(y))


def test_the_risk_is_that_of_the_spherical_problem_and_is_minimax_otherwise():
    beta = np.outer([0, 1, 2, 4], np.ones(5))
    found = shrinkage.regression_predictive_risk(np.eye(5), 5**0.5 * np.eye(5), beta)
    assert (abs(found.gain - [2.68764, 0.76443, 0.18487, 0.04653]) < 4 * found.se + 1e-5).all()
    assert found.se.max() < 0.02
    np.testing.assert_allclose(found.value + found.gain, 2.5 * np.log(6))

    beta = np.array([[50.0, 9, 0, 0, 0], [1, 1, 1, 1, 1], [0, 0, 0, 3, 0]])
    found = shrinkage.regression_predictive_risk(X, X_NEW, beta, num_draws=1000, **OPTIONS)
    assert (found.gain > -4 * found.se).all()
    assert found.gain[0] > 4 * found.se[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": X[:, [0, 1, 2, 1, 4]]}, "rank deficient: column 3"),
        ({"X": X[:4], "y": Y[:4]}, "4 rows for 5 columns"),
        ({"X_new": X_NEW[:, :3]}, "must have shapes"),
        ({"X_new": X_NEW[[0, 1, 0, 1]]}, "informs only 2 directions"),
        ({"y": Y[1:]}, r"shape \(12,\)"),
        ({"subsets": [[0, 1], [2, 3, 4]]}, r"at least 3 coefficients.*\[0, 1\]"),
        ({"subsets": [2, 3, 4]}, "lists of columns"),
        ({"subsets": [[2, 3, 5]]}, "from 0 to 4"),
        ({"X": pd.DataFrame(X, columns=list("abcde")), "subsets": [["z"]]}, "Unknown column 'z'"),
        ({"weights": [1, -1]}, "none negative"),
        ({"variance": -1}, "variance must be positive"),
        ({"prior": "harmonic"}, "prior must be"),
    ],
)
def test_bad_input_is_explained(changes, message):
    with pytest.raises(InputError, match=message):
        shrinkage.regression_predictive(**({"X": X, "y": Y, "X_new": X_NEW} | OPTIONS | changes))
