"""Small areas, against dense matrices on a plain grid."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from jaxbayes import InputError
from jaxbayes.methods import areas

RNG = np.random.default_rng(0)
M = 14
DIRECT = pd.DataFrame({"x": RNG.normal(5, 1, M), "se": RNG.uniform(0.3, 2, M), "w": RNG.random(M)})
DIRECT["y"] = DIRECT.x + RNG.normal(size=M) * np.hypot(2, DIRECT.se)
AREA = np.repeat(np.arange(M), 4)
UNITS = pd.DataFrame({"area": AREA, "x": RNG.normal(size=4 * M)})
UNITS["y"] = UNITS.x + RNG.normal(size=M)[AREA] + RNG.normal(size=4 * M)


def conditional(y, x, z, errors, tau2, target):
    """With flat coefficients: the log likelihood, and the moments of ``target @ (beta, v)``."""
    design = np.hstack([x, z])
    precision = design.T / errors @ design + np.diag([0] * x.shape[1] + [1 / tau2] * z.shape[1])
    pulled = design.T @ (y / errors)
    mean, spread = np.linalg.solve(precision, np.column_stack([pulled, target])).T
    deviance = np.log(errors).sum() + z.shape[1] * np.log(tau2) + np.linalg.slogdet(precision)[1]
    return -(deviance + y @ (y / errors) - pulled @ mean) / 2, target @ mean, target @ spread


def assert_mixture(row, logs, means, variances, tolerance):
    shares = special.softmax(logs)
    mean = shares @ means
    assert row["mean"] == pytest.approx(mean, abs=tolerance)
    assert row["sd"] ** 2 == pytest.approx(
        shares @ (variances + (means - mean) ** 2), rel=tolerance
    )
    below = shares @ stats.norm.cdf(row["upper"], means, variances**0.5)
    assert below == pytest.approx(0.975, abs=tolerance)


@pytest.mark.parametrize("prior", ["flat", "quantile-matching", "mse-matching"])
def test_fay_herriot_has_each_priors_posterior(prior):
    found = areas.fay_herriot("y ~ x", DIRECT, "se", prior=prior, weights="w")
    x, c = np.column_stack([np.ones(M), DIRECT.x]), DIRECT.se.to_numpy() ** 2
    grid = np.exp(np.linspace(-16, 10, 260))
    for row, w in [(found.table.loc[3], np.eye(M)[3]), (found.total, DIRECT.w.to_numpy())]:
        given = [conditional(DIRECT.y, x, np.eye(M), c, t, np.append(w @ x, w)) for t in grid]
        logs, means, variances = np.transpose(given)
        total = grid[:, None] + c
        mse = (total**-2).sum(axis=1) / ((c / total) ** 2 @ w**2)
        density = {"flat": 1, "mse-matching": mse}.get(prior, mse * grid * (c / total @ w**2))
        assert_mixture(row, logs + np.log(grid * density), means, variances, 1e-6)


def test_the_eblup_is_at_the_reml_variance_and_the_pure_twin_agrees():
    x, c = np.column_stack([np.ones(M), DIRECT.x]), DIRECT.se.to_numpy() ** 2

    def given(t):
        return conditional(DIRECT.y, x, np.eye(M), c, np.exp(t), np.append(x[0], np.eye(M)[0]))

    best = optimize.minimize_scalar(lambda t: -given(t)[0], bounds=(-9, 4)).x
    found = areas.fay_herriot("y ~ x", DIRECT.assign(y=1e6 * DIRECT.y, se=1e6 * DIRECT.se), "se")
    assert found.table.eblup[0] == pytest.approx(1e6 * given(best)[1], rel=1e-5)
    twin = jax.jit(areas.pure.fay_herriot)(DIRECT.y.to_numpy(), c, x)
    np.testing.assert_allclose(1e6 * twin.lower, found.table.lower, rtol=1e-7)


@pytest.mark.parametrize(
    ("prior", "density"),
    [
        ("flat", lambda tau2, sigma2: 1 / sigma2),
        ("mse-matching", lambda tau2, sigma2: (sigma2 + 4 * tau2) ** (2 / 3) / sigma2**2),
        ("quantile-matching", lambda tau2, sigma2: tau2 / sigma2 / (sigma2 + 4 * tau2) ** (1 / 3)),
    ],
)
def test_nested_error_has_each_priors_posterior_for_old_and_new_areas(prior, density):
    population = pd.DataFrame({"area": [2, 99], "x": [0.4, -1.0]})
    found = areas.nested_error("y ~ x + (1 | area)", UNITS, population, prior=prior).table
    x, z = np.column_stack([np.ones(4 * M), UNITS.x]), np.eye(M + 1)[AREA]
    pairs = [
        (t, s) for t in np.exp(np.linspace(-10, 6, 60)) for s in np.exp(np.linspace(-1.5, 2, 25))
    ]
    for name, target in [("2", [1, 0.4, *np.eye(M + 1)[2]]), ("99", [1, -1, *np.eye(M + 1)[M]])]:
        given = [
            conditional(UNITS.y.to_numpy(), x, z, np.full(4 * M, s), t, target) for t, s in pairs
        ]
        logs, means, variances = np.transpose(given)
        logs += [np.log(t * s * density(t, s)) for t, s in pairs]
        assert_mixture(found.loc[name], logs, means, variances, 1e-4)


def test_what_would_be_improper_or_wrong_is_refused():
    with pytest.raises(InputError, match="proper only for 5 or more"):
        areas.fay_herriot("y ~ x", DIRECT.head(4), "se")
    with pytest.raises(InputError, match="'se' must be above 0"):
        areas.fay_herriot("y ~ x", DIRECT.assign(se=0), "se")
    with pytest.raises(InputError, match="as many rows in every area"):
        areas.nested_error("y ~ x + (1 | area)", UNITS.iloc[1:], prior="mse-matching")
    with pytest.raises(InputError, match="improper"):
        areas.nested_error("y ~ x + (1 | area)", UNITS.head(12))
    with pytest.raises(InputError, match="Compute it as a numeric column"):
        areas.nested_error(
            "y ~ I(x^2) + (1 | area)", UNITS, UNITS.groupby("area").mean().reset_index()
        )
