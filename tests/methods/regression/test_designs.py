"""Item response, a missing exposure, seats against votes, and cure partitions."""

import itertools

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import jaxbayes as jb
from jaxbayes.methods import regression
from jaxbayes.methods.regression.designs import elections, exposure

RNG = np.random.default_rng(0)


@pytest.mark.slow
def test_item_response_has_the_posterior_of_quadrature():
    table = pd.DataFrame(
        {"id": range(5), "a": [1, 1, 0, 0, 1], "b": ["yes", "no", "yes", "no", None]}
    )
    counts = np.array([12, 9, 2, 11, 3])
    prior = {"easiness": "normal(0, 2)", "sd": "half-normal(2)"}
    found = regression.item_response(table.assign(n=counts), weights="n", prior=prior)
    a, b, sd = np.meshgrid(*[np.linspace(-5, 5, 41)] * 2, np.arange(0.1, 8, 0.2), sparse=True)
    nodes, weights = special.roots_hermitenorm(60)
    p, q = (special.expit(x[..., None] + sd[..., None] * nodes) for x in (a, b))
    joints = [p * q, p * (1 - q), (1 - p) * q, (1 - p) * (1 - q), p]
    chances = [joint @ weights / weights.sum() for joint in joints]
    logs = (
        sum(n * np.log(x) for n, x in zip(counts, chances, strict=True)) - (a**2 + b**2 + sd**2) / 8
    )
    shares, row = special.softmax(logs), found.contrasts("a").loc["b"]
    assert abs(row["mean"] - (shares * (b - a)).sum()) < 4 * row.mean_se < 0.1
    ability = sd * (joints[0] @ (weights * nodes)) / (joints[0] @ weights)
    row = found.abilities().iloc[0]
    assert abs(row["mean"] - (shares * ability).sum()) < 4 * row.mean_se < 0.3


@pytest.mark.parametrize("is_binary", [True, False])
def test_a_missing_exposure_is_summed_out_of_a_prospective_logit(is_binary):
    """The oracle starts from the controls' law and the odds of disease, and uses neither lemma."""
    params = {"effects": np.array([0.8, -0.5]), "exposure": np.array([0.2, 0.6]), "sd": 0.9}
    z, x, seen, sigma = np.array([0.3, -1.0, 0.7]), np.array([1.0, 0, 0]), [True, False, True], 0.7
    values = np.array([0.0, 1]) if is_binary else np.linspace(-15, 15, 601)

    def given_the_set(shift):
        level = shift + 0.2 + 0.6 * z[:, None]
        controls = (
            stats.bernoulli.pmf(values, special.expit(level))
            if is_binary
            else stats.norm.pdf(values, level, sigma)
        )
        cases = controls * np.exp(0.8 * values - 0.5 * z[:, None])
        step = 1 if is_binary else 0.05
        at = abs(values - x[:, None]).argmin(axis=1)
        chance = cases[0, at[0]] * controls[2, at[2]] / (step * cases.sum())
        return chance * stats.norm.pdf(shift, 0, 0.9)

    sets = {"y": [1.0, 0, 0], "x": x, "seen": seen, "offset": np.zeros(3), "present": np.ones(3)}
    sets = {key: np.append(value, 0)[:, None] for key, value in sets.items()}
    sets["z"] = np.append(z, 9)[:, None, None]
    terms_fn = exposure._binary_terms if is_binary else exposure._normal_terms
    found = jax.jit(terms_fn)(params | {"sigma": sigma}, sets)
    assert found == pytest.approx(np.log(integrate.quad(given_the_set, -7, 7)[0]), abs=1e-7)


@pytest.mark.long_run
@pytest.mark.slow
def test_rows_that_lack_the_exposure_still_count():
    sets, case = np.repeat(np.arange(400), 2), np.tile([1, 0], 400)
    x = 10 * (RNG.normal(size=400)[sets] + 0.5 * case + RNG.normal(size=800))
    data = pd.DataFrame({"d": case, "set": sets, "x": np.where(RNG.random(800) < 0.4, np.nan, x)})
    found = regression.matched_exposure("d ~ . + strata(set)", data, "x")
    row = found.summary().loc["x"]
    assert abs(row["mean"] - 0.05) < 3 * row.sd < 0.04
    assert found.heading.startswith("400 sets")
    with pytest.raises(jb.InputError, match="out of the formula"):
        regression.matched_exposure("d ~ I(x^2) + strata(set)", data, "x")


def test_the_curve_of_many_districts_is_that_of_their_mixture():
    weights, means, sds = (
        np.array([19, 19, 4]) / 42,
        np.array([-0.4, 0.4, 0]),
        np.array([0.4, 0.4, 0.8]),
    )
    logits = np.linspace(-6, 6, 4001)
    spreads = np.hypot(sds, 0.2)
    mass = weights @ stats.norm.cdf(logits, means[:, None], spreads[:, None])
    y = np.interp((np.arange(20_000) + 0.5) / 20_000, mass, logits)
    swings = np.linspace(-1.2, 1.2, 49)
    seats = weights @ stats.norm.cdf((means[:, None] + swings) / spreads[:, None])
    expected = np.interp(elections.VOTES, special.expit(y + swings[:, None]).mean(axis=1), seats)
    params = {"middle": 0.0, "gap": 0.8, "third_mean": 0.0, "variances": sds**2, "weights": weights}
    found = jax.jit(elections._curve)({"y": y, "noise": 0.2}, (jax.random.key(0), params))
    np.testing.assert_allclose(found, expected, atol=0.004)


@pytest.mark.long_run
@pytest.mark.slow
def test_a_party_whose_votes_are_packed_suffers_a_bias():
    shares = np.append(np.linspace(0.36, 0.46, 30), [*np.linspace(0.7, 0.8, 9), 1.0])
    found = regression.seats_votes(shares, 0.05, incumbency=np.sign(shares - 0.5))
    assert found.draws["bias"].mean() == pytest.approx(-0.25, abs=0.01)
    assert np.diff(found.curve()["mean"]).min() > -1e-12
    assert found.notes[0].endswith("winner: 1.")


@pytest.mark.long_run
@pytest.mark.slow
def test_a_cure_partition_agrees_with_enumeration():
    site, stage = np.arange(90) % 3, np.arange(90) // 30
    causes = RNG.poisson(np.exp(-0.6 + 0.9 * (site == 1) + 0.6 * (stage == 2)))
    times = np.minimum(RNG.exponential(size=90) / (causes + 1e-9), 4)
    data = pd.DataFrame({"t": times, "died": times < 4, "site": np.array(list("abc"))[site]})
    prior = {"eta": "normal(0, 1)", "shape": "log-normal(0, 0.3)", "scale": "log-normal(0, 0.3)"}
    formula, options = "Surv(t, died) ~ site + stage", {"split": 0.5, "prior": prior}
    found = regression.cure_partition(formula, data.assign(stage=stage), **options)

    shape, scale = (x.reshape(-1, 1) for x in np.exp(np.meshgrid(*[np.linspace(-1, 1, 31)] * 2)))
    law, etas = stats.weibull_min(shape, scale=scale), np.linspace(-5, 5, 101)
    base = law.logpdf(times) @ data.died - (np.log(shape) ** 2 + np.log(scale) ** 2)[:, 0] / 0.18
    by_site = {"whole": ([0, 0, 0], 1 / 2), "{a} {b} {c}": ([0, 1, 2], 1 / 6)}
    by_site |= {"{a, c} {b}": ([0, 1, 0], 1 / 9), "{a, b} {c}": ([0, 0, 1], 1 / 9)}
    by_site |= {"{a} {b, c}": ([0, 1, 1], 1 / 9)}
    by_stage = [([0, 0, 0], 1 / 2), ([0, 1, 1], 1 / 6), ([0, 0, 1], 1 / 6), ([0, 1, 2], 1 / 6)]
    logs = []
    for (first, p), (second, q) in itertools.product(by_site.values(), by_stage):
        cells = np.eye(9)[3 * np.take(first, site) + np.take(second, stage)]
        terms = (data.died @ cells)[:, None] * etas - (law.cdf(times) @ cells)[..., None] * np.exp(
            etas
        )
        each = special.logsumexp(terms + stats.norm.logpdf(etas), axis=-1) + np.log(0.1)
        logs.append(special.logsumexp(base + each.sum(axis=1)) + np.log(p * q))
    shares = special.softmax(logs).reshape(5, 4)
    table = found.groupings("site").loc[list(by_site)]
    assert (abs(table.probability - shares.sum(axis=1)) < 4 * table.probability_se + 1e-3).all()
    row = found.summary().loc["stage"]
    assert abs(row.probability - shares[:, 1:].sum()) < 4 * row.probability_se < 0.06
    cured = found.predict(pd.DataFrame({"site": ["a", "b"], "stage": 0}))["mean"]
    assert cured[0] > cured[1]
