"""Longitudinal and subgroup Bayes factors against dense matrices and their exact properties."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import jaxbayes as jb
from jaxbayes.methods import trials


def visits(seed, subjects):
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), 3)
    table = pd.DataFrame(
        {"subject": subject, "group": subject % 2, "late": np.arange(3 * subjects) % 3 // 2}
    )
    table["y"] = (
        1e4
        + table["group"]
        + 0.4 * table["late"]
        + rng.normal(size=subjects)[subject]
        + rng.normal(size=len(table))
    )
    return table.drop(index=[1, 6, 8])


def arrays(table):
    return (
        table["y"].to_numpy(),
        np.column_stack([np.ones(len(table)), table[["group", "late"]]]),
        table["subject"].to_numpy(),
    )


def test_the_evidence_is_a_multivariate_t_averaged_over_the_ratio():
    y, x, subject = arrays(visits(0, 6))
    mean, covariance = np.array([1e4, 0.5, 0]), np.array([[4, 1, 0], [1, 2, 0], [0, 0, 1.0]])

    def density(ratio):
        shape = np.eye(len(y)) + ratio * (subject == subject[:, None]) + x @ covariance @ x.T
        return stats.multivariate_t.pdf(y, x @ mean, shape * 2 / 3, df=6) * stats.gamma.pdf(
            ratio, 2, scale=1 / 1.5
        )

    found = trials.intercept_log_evidence(
        y, x, subject, trials.intercept_prior(mean, covariance, (3, 2), (2, 1.5))
    )
    assert found == pytest.approx(np.log(integrate.quad(density, 0, 40, epsabs=0)[0]), abs=1e-6)


def test_the_evidence_after_a_pilot_is_that_of_both_over_the_pilots():
    def flat(table):
        y, x, subject = arrays(table)
        rows, terms = np.column_stack([x, y - 1e4]), []
        for log_ratio in np.arange(-25, 12, 0.2):
            v = np.eye(len(y)) + np.exp(log_ratio) * (subject == subject[:, None])
            pivots = np.log(np.diag(np.linalg.cholesky(rows.T @ np.linalg.solve(v, rows))))
            terms.append(
                log_ratio
                - np.linalg.slogdet(v)[1] / 2
                - pivots[:3].sum()
                - (len(y) - 5) * pivots[3]
            )
        return (
            special.logsumexp(terms)
            + special.gammaln((len(y) - 5) / 2)
            - len(y) / 2 * np.log(np.pi)
        )

    old, new = visits(1, 10), visits(2, 14)
    both = pd.concat([old, new.assign(subject=new["subject"] + 10)])
    found = trials.intercept_log_evidence(*arrays(new), trials.pilot_prior(*arrays(old)))
    assert found == pytest.approx(flat(both) - flat(old), abs=1e-5)
    with pytest.raises(jb.InputError, match="improper"):
        trials.pilot_prior(*arrays(visits(1, 4)))


def test_missingness_matches_a_grid():
    m, w = np.meshgrid(*[np.arange(0.5, 400) / 400] * 2)
    weights = m**6 * w**11 * (1 - w) ** 13 * (1 - m + m * (1 - w) ** 4) ** 58
    means = [np.average(x, weights=weights) for x in (m, w)]
    found = trials.missingness([3, 2, 2, 2, 1, 1] + [0] * 58, 4)
    np.testing.assert_allclose([found.share, found.chance], means, atol=1e-6)
    assert found.chance_sd**2 == pytest.approx(
        np.average((w - means[1]) ** 2, weights=weights), abs=1e-6
    )


@pytest.mark.long_run
@pytest.mark.slow
def test_simulated_bayes_factors_are_calibrated_odds():
    """Where data come from the priors, the null's probability is right on average."""
    pilot = visits(3, 16)
    plan = pd.DataFrame(
        {
            "subject": [0, 0, 0, 1, 1, 1, 1],
            "group": [0, 0, 0, 1, 1, 1, 1],
            "late": [0, 1, 1, 0, 0, 1, 1],
        }
    )
    formulas = "y ~ group + (1 | subject)", "y ~ group + late + (1 | subject)"
    found = trials.longitudinal_design(
        *formulas, pilot, plan, [3, 12, 40], observed="group", num_trials=3000
    )
    null, other = np.moveaxis(special.expit(found.log_bf), 1, 0)
    for weight in (np.ones_like, lambda x: x > 0.8, lambda x: x < 0.2):
        gaps = (1 - null) * weight(null) - other * weight(other)
        assert (abs(gaps.mean(axis=0)) <= 4 * stats.sem(gaps)).all()
    table = found.summary()
    assert (table["cutoff"] > np.log(0.05)).all()
    assert table["power"].is_monotonic_increasing
    assert found.smallest(table["power"][12]).n == 12
    with pytest.raises(jb.InputError, match="Try larger sizes"):
        found.smallest(0.99)


RNG = np.random.default_rng(5)
ARM = np.arange(60) % 2
FACTORS = {"a": RNG.integers(2, size=60), "b": RNG.choice(["x", "y", "z"], 60)}
OUTCOME = 1.2 * ARM * FACTORS["a"] + RNG.normal(size=60)


def test_subgroup_probabilities_match_dense_integrals():
    found = trials.SubgroupDesign(ARM, FACTORS).posterior(100 - 7 * OUTCOME)
    codes = {name: np.unique(x, return_inverse=True)[1] for name, x in FACTORS.items()}
    baseline = np.column_stack([np.eye(2)[codes["a"]], np.eye(3)[codes["b"]][:, 1:]])
    project = np.eye(60) - baseline @ np.linalg.pinv(baseline)

    def integral(name, pattern, power=0):
        z, y = (
            project @ (ARM[:, None] * np.eye(4)[np.array(pattern)[codes[name]], 1:]),
            project @ OUTCOME,
        )

        def at(u):
            g = u / (1 - u)
            slopes = np.linalg.solve(z.T @ z + np.eye(3) / g, z.T @ y)
            return (
                slopes[0] ** power
                * np.linalg.det(np.eye(3) + g * z.T @ z) ** -0.5
                * (1 - y @ z @ slopes / (y @ y)) ** -28
            )

        return integrate.quad(at, 0, 1)[0]

    # Three levels have 13 other patterns, whose urn weights add up to 1 - 5/16 - 5/48.
    expected = {("a", (1, 1)): 3 / 16, ("a", (0, 1)): 1 / 16, ("a", (1, 2)): 3 / 32}
    expected |= {
        ("b", (0, 1, 2)): 7 / 32 * (1 / 32) / (7 / 12),
        ("b", (1, 2, 1)): 7 / 32 * (5 / 96) / (7 / 12),
    }
    for (name, pattern), prior in expected.items():
        probability = found.patterns[name].get(pattern, found.overall)
        assert probability / found.null == pytest.approx(
            prior / (3 / 8) * integral(name, pattern), rel=1e-5
        )
    assert len(found.patterns["b"]) == 13
    assert found.effects[2][1] == pytest.approx(
        -7 * integral("a", (0, 1), 1) / integral("a", (0, 1)), rel=1e-5
    )
    recoded = trials.SubgroupDesign(ARM, FACTORS | {"a": 1 - FACTORS["a"]}).posterior(OUTCOME)
    assert recoded.patterns["a"][1, 0] == pytest.approx(found.patterns["a"][0, 1])


def test_the_best_report_has_the_most_expected_utility_of_all():
    rng = np.random.default_rng(6)
    for _ in range(200):
        p, u = rng.dirichlet(np.full(8, 0.4)), rng.uniform(1, 8, 3)
        own = {"a": dict(enumerate(p[2:5])), "b": dict(enumerate(p[5:]))}
        gains = [(u[0] * p[0], "none", {}), (u[1] * p[1], "overall", {})]
        for picks in itertools.product([None, 0, 1, 2], repeat=2):
            if named := {name: x for name, x in zip(own, picks, strict=True) if x is not None}:
                gains.append(
                    (
                        u[2] * sum(own[k][x] for k, x in named.items()) - len(named) + 1,
                        "subgroups",
                        named,
                    )
                )
        assert (
            trials.Subgroups(p[0], p[1], own).best_report(*u) == max(gains, key=lambda x: x[0])[1:]
        )


def test_the_dementia_trials_probabilities_give_its_report():
    own = {
        "x1": {"10": 3e-4, "01": 0.032, "12": 0.054},
        "x2": {"10": 1e-4, "01": 0.605, "12": 0.305},
    }
    for thresholds in [(0.76 / 0.24,) * 2, (0.86 / 0.14, 1)]:
        assert trials.Subgroups(4e-5, 2.2e-3, own).report(*thresholds).subgroups == {
            "x1": "12",
            "x2": "01",
        }


def test_calibrated_thresholds_have_their_rates_on_whole_simulated_outcomes():
    design, rng = trials.SubgroupDesign(ARM, FACTORS), np.random.default_rng(7)
    found = design.calibrate(0.2, 0.3, num_trials=4000)

    def kinds(sd):
        outcomes = rng.normal(size=(1000, 60)) + rng.normal(0, sd, (1000, 1)) * ARM + FACTORS["a"]
        return np.array([design.posterior(y).report(found.t0, found.t1).kind for y in outcomes])

    assert np.mean(kinds(0) != "none") == pytest.approx(0.2, abs=0.055)
    assert np.mean(kinds(1) == "subgroups") == pytest.approx(0.3, abs=0.06)
    assert abs(found.type_one - 0.2) < 4 * 2**0.5 * found.type_one_se
    with pytest.raises(jb.InputError, match="Level '1' of 'c' is in one arm only"):
        trials.SubgroupDesign(ARM, {"c": 1 * (np.arange(60) == 3)})
