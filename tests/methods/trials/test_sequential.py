"""Sequential designs against SciPy's fits, tests and integrals, and against plain simulation."""

import jax
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import jaxbayes as jb
from jaxbayes.methods import trials
from jaxbayes.methods.trials import Hazard, boundaries, looks

PLAN = (4, 10), 2, (20, 40, 60)
MODELS = {"constant": Hazard("exponential"), "peaked": Hazard("log-normal", 0.7)}


def test_a_single_arm_design_is_the_smallest_and_both_framings_are_one_rule():
    def feasible(n):
        cutoffs = np.arange(n + 1) - 1
        return (
            (stats.binom.sf(cutoffs, n, 0.15) <= 0.15) & (stats.binom.sf(cutoffs, n, 0.35) >= 0.95)
        ).any()

    found = trials.single_arm_design(0.15, 0.35, alpha=0.15, power=0.95)
    assert (found.n, found.cutoff) == (next(filter(feasible, range(1, 99))), 8)
    assert found.false_positive == pytest.approx(stats.binom.sf(7, 35, 0.15))
    np.testing.assert_allclose(found.power_at([0, 0.35, 1]), [0, stats.binom.sf(7, 35, 0.35), 1])
    futility = trials.single_arm_design(0.15, 0.35, alpha=0.05, power=0.85, framing="futility")
    assert (futility.n, futility.cutoff) == (35, 8)
    assert found.posterior_above(8, 0.35) == pytest.approx(stats.beta.sf(0.35, 9, 28))
    with pytest.raises(jb.InputError, match="No trial of up to 100,000 patients"):
        trials.single_arm_design(0.5, 0.501)


def test_spending_bounds_have_their_error_rates_on_brownian_paths():
    one = trials.spending_bounds([1])
    assert (one.efficacy[0], one.events(2)) == pytest.approx((1.959964, 87.48), rel=1e-4)
    fractions = np.array([0.2, 0.45, 0.5, 1])
    steps = (
        np.random.default_rng(0).normal(size=(400_000, 4)) * np.diff(fractions, prepend=0) ** 0.5
    )
    z, bounds = (
        steps.cumsum(axis=1) / fractions**0.5,
        trials.spending_bounds(fractions, futility=True),
    )
    spent = np.maximum.accumulate(abs(z) >= bounds.efficacy, axis=1).mean(axis=0)
    expected = 4 * stats.norm.sf(stats.norm.isf(0.0125) / fractions**0.5)
    assert (abs(spent - expected) < 4 * np.sqrt(expected / len(z)) + 1e-5).all()
    z = abs(z + bounds.drift * fractions**0.5)
    stop = ((z >= bounds.efficacy) | (z < bounds.futility)).argmax(axis=1)
    assert np.mean(z[np.arange(len(z)), stop] >= bounds.efficacy[stop]) == pytest.approx(
        0.9, abs=0.002
    )
    assert bounds.futility[2] > 0.1


@pytest.mark.parametrize(
    ("family", "law"), [("weibull", stats.weibull_min), ("log-normal", stats.lognorm)]
)
def test_points_on_a_curve_give_back_its_parameters(family, law):
    times, truth = np.array([0, 30, 90, 200, 700]), law(1.4, scale=150)
    found = trials.fit_survival_points(times, truth.sf(times), family)
    np.testing.assert_allclose(
        [found.shape, found.scale, found.median], [1.4, 150, truth.median()], rtol=1e-6
    )


def a_look(count):
    rng = np.random.default_rng(3)
    treated = rng.random(count) < 0.5
    lifetime, limit = (
        np.ceil(10 * rng.weibull(1.3, count) * (5 + 4 * treated)) / 10,
        rng.integers(1, 25, count),
    )
    return np.minimum(lifetime, limit), lifetime <= limit, treated


@pytest.mark.parametrize("count", [50, 1100])
def test_the_log_rank_statistic_is_scipys_with_ties(count):
    time, event, treated = a_look(count)
    arms = (stats.CensoredData.right_censored(time[x], ~event[x]) for x in (~treated, treated))
    found = jax.jit(looks.log_rank)(looks.Look(time, 1.0 * event, 1.0 * treated))
    assert found == pytest.approx(stats.logrank(*arms).statistic)


@pytest.fixture(scope="module")
def design():
    return trials.sequential_design(*PLAN, models=MODELS, power=0.85, num_trials=1000)


@pytest.mark.long_run
def test_a_look_has_the_fits_and_chances_of_plain_optimisation_and_quadrature(design, tmp_path):
    time, event, treated = a_look(50)
    rule = design.rule.model_copy(
        update={"models": trials.CANDIDATES, "parameters": design.rule.parameters[:1] * 5}
    )
    rule.save(tmp_path / "rule.json")
    found = trials.read_rule(tmp_path / "rule.json").monitor(time, event, treated)
    swapped = rule.monitor(time, event, ~treated).table
    np.testing.assert_allclose(
        found.table[["better", "worse"]], swapped[["worse", "better"]], atol=1e-12
    )
    # The prior is an event in each arm, at the geometric mean of the planned medians.
    time, event, arm = (
        np.append(time, [40**0.5] * 2),
        np.append(event, [True] * 2),
        np.append(treated, [0, 1]),
    )
    evidence = []
    for model in trials.CANDIDATES.values():
        law = stats.lognorm if model.family == "log-normal" else stats.weibull_min

        def loss(x, law=law):
            own = x[2], 0, np.exp(x[arm])
            return -np.where(event, law.logpdf(time, *own), law.logsf(time, *own)).sum()

        is_fixed = model.family == "exponential"
        best = optimize.minimize(
            loss, [2, 2, model.shape], bounds=[(0, 5), (0, 5), (1, 1) if is_fixed else model[2:]]
        )
        evidence.append(-best.fun - (not is_fixed) * np.log(event.sum()) / 2)
    np.testing.assert_allclose(found.table["probability"], special.softmax(evidence), atol=1e-5)
    control, other = (
        stats.invgamma(event[arm == x].sum(), scale=np.log(2) * time[arm == x].sum())
        for x in (0, 1)
    )
    expected = integrate.quad(lambda x: control.pdf(x) * other.sf(x + 6), 0, 40)[0]
    assert found.table["better"]["constant"] == pytest.approx(expected, abs=1e-4)
    look = looks.Look(time[:-2], 1.0 * event[:-2], 1.0 * treated)
    for family, name in [("weibull", "rising"), ("log-normal", "rising, then falling")]:
        few_steps = jax.jit(looks.fit, static_argnums=0)(family, look, np.array([4.0, 10]))
        np.testing.assert_allclose(
            few_steps[1:3], found.table.loc[name, ["shape", "better"]], atol=1e-4
        )


def test_the_rule_goes_on_when_both_arms_seem_better():
    better, worse = np.array([[0.9, 0.1, 0.9, 0.3, 0.01], [0.1, 0.9, 0.9, 0.01, 0.02]])
    assert trials.pure.decide(better, worse, 0.8, 0.05).tolist() == [1, -1, 2, 2, 0]
    upper, lower = boundaries.limits(np.array([0.9, 0.8, 2, 0.05, 0.4, 1]), np.array([0.5, 1]))
    np.testing.assert_allclose([upper, lower], [[0.7, 0.1], [0.25, 0.1]])


@pytest.mark.long_run
def test_a_design_meets_its_goals_on_plainly_simulated_trials_with_fewer_patients(design):
    table = design.summary()
    assert table["n_null"]["constant: bayes"] < 0.8 * table["n_null"]["constant: spending"]
    rng, ends = np.random.default_rng(4), []
    for _ in range(200):
        arrival, treated = rng.exponential(0.5, 60).cumsum(), rng.random(60) < 0.5
        lifetime = rng.exponential((4 + 6 * treated) / np.log(2))
        for now in np.sort(arrival + lifetime)[[19, 39, 59]]:
            event = arrival + lifetime <= now
            look = design.rule.monitor(
                np.where(event, lifetime, (now - arrival).clip(0)), event, treated
            )
            if look.decision != "continue":
                break
        ends.append(("treatment" in look.decision, np.sum(arrival <= now)))
    expected = table.loc["constant: bayes", ["power", "n_effect"]]
    assert (abs(np.mean(ends, axis=0) - expected) < 4 * stats.sem(ends)).all()


@pytest.mark.long_run
def test_goals_that_cannot_be_met_are_named():
    with pytest.raises(
        jb.InputError, match=r"No boundaries meet these goals. Under the model 'constant'"
    ):
        trials.sequential_design((4, 5), *PLAN[1:], models=MODELS, num_trials=1000)
    with pytest.raises(jb.InputError, match="must cover each shape just once"):
        trials.sequential_design(*PLAN, models={"rising": trials.CANDIDATES["rising"]})
