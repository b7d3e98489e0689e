"""Varying effects and poststratification."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import jaxbayes as jb
from jaxbayes.methods import regression

pytestmark = pytest.mark.long_run

RNG = np.random.default_rng(0)
CODES = np.repeat(np.arange(8), [2, 3, 5, 5, 8, 8, 10, 19])
DATA = pd.DataFrame({"g": np.array(list("abcdefgh"))[CODES], "x": RNG.normal(3, 1, 60)})
DATA["y"] = RNG.normal(size=8)[CODES] + DATA.x + RNG.normal(size=60)
DATA["h"] = np.arange(60) % 5
PRIOR = {"coefficients": "normal(0, 4)", "sd(g)": "half-normal(2)", "sigma": "exponential(1)"}


@pytest.fixture(scope="module")
def fitted():
    return regression.fit("y ~ x + (1 | g)", DATA, prior=PRIOR)


def test_varying_intercepts_have_the_posterior_of_quadrature(fitted):
    x, members = np.column_stack([np.ones(60), DATA.x]), np.eye(8)[CODES]
    grid = [(a, b) for a in np.arange(0.04, 5, 0.08) for b in np.linspace(0.6, 1.6, 21)]
    logs, means = [], []
    for sd, sigma in grid:
        covariance = 16 * x @ x.T + sd**2 * members @ members.T + sigma**2 * np.eye(60)
        solved = np.linalg.solve(covariance, DATA.y)
        logs.append(-(DATA.y @ solved + np.linalg.slogdet(covariance)[1] + sd**2 / 4) / 2 - sigma)
        means.append([16 * x[:, 1] @ solved, sd, sigma, *sd**2 * members.T @ solved])
    table = pd.concat([fitted.summary().iloc[1:], fitted.effects("g")])
    assert (abs(table["mean"] - special.softmax(logs) @ np.array(means)) < 4 * table.mean_se).all()
    assert (table.mean_se < 0.05 * table.sd).all()


def test_poststratification_weighs_cells_and_draws_a_new_group_afresh(fitted):
    census = pd.DataFrame({"g": [*"abcdefgh", "new", "new"], "x": np.arange(10.0), "n": 2.0})
    census.loc[9, "n"] = 6
    table, draws = fitted.poststratify(census, "n", "g"), fitted.draws
    second = draws["Intercept"] + draws["x"] + draws["(Intercept | g)"][..., 1, 0]
    assert table.loc["b", "mean"] == pytest.approx(second.mean())
    line = draws["Intercept"] + 8.75 * draws["x"]
    spread = (line.var() + (draws["sd(g)"] ** 2).mean()) ** 0.5
    assert table.loc["new", "sd"] == pytest.approx(spread, rel=0.06)
    whole = fitted.poststratify(census, "n")["mean"].item()
    assert whole == pytest.approx(np.average(table["mean"], weights=table["count"]))
    with pytest.raises(jb.InputError, match="The census lacks 'a'"):
        fitted.poststratify(census.iloc[1:], "n")
    with pytest.raises(jb.InputError, match="'x' is missing"):
        fitted.poststratify(census.assign(x=census.x.where(census.x > 0)), "n")


@pytest.mark.slow
def test_crossed_and_correlated_effects_have_their_density_in_the_samplers_coordinates():
    prior = PRIOR | {"sd(x | g)": "half-normal(2)", "sd(h)": "half-normal(2)"}
    posed = regression.model("y ~ x + (1 + x | g) + (1 | h)", DATA, prior=prior)
    model, density = posed.model, posed.density

    def reported(position):
        params, parts = density.walk(model.constrain(position), model.data)[0], density.parts
        pairs = zip(parts, model.data["parts"], strict=True)
        return jax.numpy.concatenate([x for p, own in pairs for x in p.report(params, own)], None)

    def everything(point):
        params = model.constrain(point)
        again = density.walk(density.walk(params, model.data)[0], model.data, back=True)[0]
        return model.log_density(point), reported(point), jax.jacfwd(reported)(point), again

    point = RNG.normal(size=model.dimension) / 2
    found, values, slopes, again = jax.device_get(jax.jit(everything)(point))
    (sigma, a, b, sd_h), by_h, (first, second, r), by_g = np.split(values, [4, 9, 12])
    by_g = by_g.reshape(8, 2)
    mean = a + by_h[DATA.h] + by_g[CODES, 0] + (b + by_g[CODES, 1]) * DATA.x
    covariance = np.outer([first, second], [first, second]) * [[1, r], [r, 1]]
    expected = [
        stats.norm.logpdf(DATA.y, mean, sigma).sum()
        - sigma
        + stats.norm.logpdf([a, b], 0, 4).sum(),
        stats.halfnorm.logpdf([sd_h, first, second], scale=2).sum() + np.log(0.75 * (1 - r**2)),
        stats.multivariate_normal([0, 0], covariance).logpdf(by_g).sum(),
        stats.norm.logpdf(by_h, 0, sd_h).sum() + np.linalg.slogdet(slopes)[1],
    ]
    assert found == pytest.approx(sum(expected), rel=1e-9)
    np.testing.assert_allclose(model.unconstrain(again), point, atol=1e-9)
