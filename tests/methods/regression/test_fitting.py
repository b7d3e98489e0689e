"""The regression path, against quadrature and closed forms."""

import jax
import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import special, stats

import jaxbayes as jb
from jaxbayes.data import load
from jaxbayes.methods import regression

RNG = np.random.default_rng(0)
N = 40
X = RNG.normal(size=N)
DATA = pd.DataFrame({"x": 50 + 10 * X, "y": np.exp(1 + 0.5 * X + 0.4 * RNG.normal(size=N))})
DATA["w"], DATA["z"] = RNG.integers(1, 4, N), RNG.normal(size=N)
DATA["sick"] = np.where(X + RNG.logistic(size=N) > 0, "yes", "no")


def gaussian_oracle(y, x):
    """Under the documented default prior: the log evidence, and the mean of the slope."""
    centred, sd = x - x.mean(), y.std()
    covariance = sd**2 * (2.5**2 + np.outer(centred, centred) / x.var())
    sigmas = sd * np.exp(np.linspace(-3, 1.5, 200))
    logs, slopes = [], []
    for sigma in sigmas:
        total = covariance + sigma**2 * np.eye(len(y))
        logs.append(stats.multivariate_normal(0 * y + y.mean(), total).logpdf(y))
        slopes.append(sd**2 / x.var() * centred @ np.linalg.solve(total, y - y.mean()))
    logs += stats.expon.logpdf(sigmas, scale=sd) + np.log(sigmas * 4.5 / 199)
    return special.logsumexp(logs), special.softmax(logs) @ slopes


@pytest.fixture(scope="module")
def fitted():
    return regression.fit("y ~ x", DATA)


def test_a_gaussian_fit_has_the_evidence_and_the_slope_of_quadrature(fitted):
    log_z, slope = gaussian_oracle(DATA.y.to_numpy(), DATA.x.to_numpy())
    assert abs(fitted.evidence.log_z - log_z) < 4 * fitted.evidence.se < 0.03
    row = fitted.summary().loc["x"]
    assert abs(row["mean"] - slope) < 4 * row.mean_se < 0.1 * row.sd
    assert "exponential(" in repr(fitted)


def test_units_and_offsets_move_only_the_jacobian(fitted):
    moved = regression.fit("y ~ x", DATA.assign(x=1e9 + DATA.x, y=1e-8 * DATA.y))
    assert moved.evidence.log_z + N * np.log(1e-8) == pytest.approx(fitted.evidence.log_z, abs=1e-4)
    assert 1e8 * moved.draws["x"].mean() == pytest.approx(fitted.draws["x"].mean(), rel=1e-3)


def test_a_weight_is_a_repeated_row():
    weighted = regression.model("y ~ x + offset(z)", DATA, weights="w").model
    repeated = regression.model("y ~ x + offset(z)", DATA.loc[DATA.index.repeat(DATA.w)]).model
    point = np.array([0.3, -0.2, 0.5])
    first, second = (float(jax.jit(each.log_density)(point)) for each in (weighted, repeated))
    assert first == pytest.approx(second, rel=1e-11)


def test_named_priors_are_on_the_users_coefficients():
    prior = {"Intercept": "normal(1, 3)", "x": dist.StudentT(3, 0.1, 0.2), "sigma": "gamma(2, 1)"}
    posed = regression.model("y ~ x", DATA, prior=prior)

    def reported(position):
        return jax.numpy.stack(list(posed.report(posed.model.constrain(position)).values()))

    point = np.array([0.3, -0.2, 0.5])
    (a, b, sigma), slopes = jax.jit(lambda x: (reported(x), jax.jacfwd(reported)(x)))(point)
    expected = stats.norm.logpdf(DATA.y, a + b * DATA.x, sigma).sum() + stats.norm.logpdf(a, 1, 3)
    expected += stats.t.logpdf(b, 3, 0.1, 0.2) + stats.gamma.logpdf(sigma, 2)
    expected += np.linalg.slogdet(slopes)[1]
    assert jax.jit(posed.model.log_density)(point) == pytest.approx(expected, rel=1e-9)


def test_compare_puts_a_transformed_response_on_the_scale_of_the_original():
    found = regression.compare(["y ~ x", "log(y) ~ x"], DATA)
    logs = np.log(DATA.y.to_numpy())
    exact = gaussian_oracle(logs, DATA.x.to_numpy())[0] - logs.sum()
    evidence = found.evidences["log(y) ~ x"]
    assert abs(evidence.log_z - exact) < 4 * evidence.se
    assert found.best == "log(y) ~ x"


def test_compared_models_share_their_rows():
    longer = pd.concat([DATA, DATA.head(3).assign(z=np.nan)], ignore_index=True)
    found = regression.compare(["y ~ x", "y ~ z"], longer)
    exact = gaussian_oracle(DATA.y.to_numpy(), DATA.x.to_numpy())[0]
    assert found.num_rows == N
    assert found.evidences["y ~ x"].log_z == pytest.approx(exact, abs=0.03)


def test_predictions_follow_the_draws_and_name_the_rows_left_out(fitted):
    table = fitted.predict(pd.DataFrame({"x": [30, np.nan, 70]}))
    lines = fitted.draws["Intercept"] + 70 * fitted.draws["x"]
    assert table.index.tolist() == [0, 2]
    assert table.loc[2, "mean"] == pytest.approx(lines.mean())
    below = stats.norm.cdf(table.loc[2, "new_upper"], lines, fitted.draws["sigma"]).mean()
    assert below == pytest.approx(0.975, abs=0.01)
    assert "Left out 1" in table.attrs["notes"][0]
    assert fitted.plot(Figure().subplots()).get_yticklabels()[0].get_text() == "x"


def test_influence_keeps_the_rows_labels_and_finds_an_outlier():
    data = DATA.set_axis(DATA.index + 100)
    data.loc[117, "y"] += 30
    found = regression.fit("y ~ x", data)
    with pytest.warns(jb.ReliabilityWarning, match="Pareto k is above 0.7 for 117"):
        assert found.influence().summary().index[0] == 117
    slopes = found.local_influence("y").table["log_z_slope"]
    line = found.draws["Intercept"] + found.draws["x"] * data.x[117]
    expected = ((line - data.y[117]) / found.draws["sigma"] ** 2).mean() * data.y.std(ddof=0)
    assert slopes[117] == pytest.approx(expected)


@pytest.mark.slow
def test_separation_gives_a_finite_answer_and_says_so():
    found = regression.fit("high ~ x", DATA.assign(high=np.where(X > 0, "Yes", "No")))
    assert found.reliable
    assert found.draws["x"].min() > 0
    assert "'high' is 1 for 'Yes'" in found.notes[0]
    assert "separates the outcomes" in found.notes[-1]


@pytest.mark.slow
def test_a_mean_function_with_two_curved_modes_has_the_evidence_of_quadrature():
    """Only ``a * b²`` is learnt."""
    prior = {"a": "log-normal(0, 0.5)", "b": "normal(0.3, 1)"}
    found = regression.fit(
        "w ~ 1", DATA, "poisson", prior=prior, mean=lambda a, b: jax.numpy.log(a * b**2)
    )
    log_a, b = np.meshgrid(np.linspace(-4, 4, 400), np.linspace(-4, 4, 400))
    logs = stats.norm.logpdf(log_a, 0, 0.5) + stats.norm.logpdf(b, 0.3)
    logs += (log_a + np.log(b**2)) * DATA.w.sum() - N * np.exp(log_a) * b**2
    log_z = special.logsumexp(logs) + 2 * np.log(8 / 399) - special.gammaln(DATA.w + 1).sum()
    assert (found.sample.method, found.evidence.method) == ("adaptive", "adaptive")
    assert abs(found.evidence.log_z - log_z) < 4 * found.evidence.se < 0.04
    row = found.summary().loc["b"]
    assert abs(row["mean"] - (special.softmax(logs) * b).sum()) < 4 * row.mean_se < 0.2


@pytest.mark.slow
def test_survival_is_averaged_over_rows_and_drawn_over_kaplan_meier():
    heart = load("stanford_heart").assign(old=lambda table: table.age > 45)
    found = regression.fit("Surv(time, status) ~ age", heart, "exponential")
    draws = {name: values[:, ::4, None] for name, values in found.draws.items()}
    rates = np.exp(-draws["Intercept"] - draws["age"] * heart.age[heart.old].to_numpy())
    table = found.survival([0, 500], by="old")["mean"]
    assert table["True"].tolist() == pytest.approx([1, np.exp(-500 * rates).mean()])
    steps = found.plot_check(Figure().subplots()).lines[0].get_ydata()
    censored = stats.CensoredData.right_censored(heart.time, heart.status == 0)
    np.testing.assert_allclose(steps[1:], stats.ecdf(censored).sf.probabilities)


def test_the_steps_count_a_late_entry_only_from_its_start():
    rows = {"start": np.array([0, 0, 2, 2.5]), "y": np.array([2, 4, 3, 5.0])}
    _, hazard = regression.survival.steps(rows | {"event": np.array([1, 0, 1, 1])}, True)
    assert hazard == pytest.approx(np.cumsum([1 / 2, 1 / 3, 0, 1]))


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("Surv(z, w > 1) ~ x", None, "can't be negative"),
        ("y ~ x", "poisson", "whole number"),
        ("y ~ x", "beta", "between 0 and 1"),
        ("w ~ x", "logit", "must be 0 or 1"),
        ("Surv(y, w) ~ x", None, "1 for an event"),
        ("Surv(y, w > 1) ~ x", "gaussian", "can't read Surv"),
        ("y ~ x", "gausian", "Did you mean 'gaussian'"),
        ("y ~ I(2 * y)", None, "exactly"),
        ("sick ~ x", "clogit", r"strata\(set\)"),
        ("y ~ I(x + 1e10) * I(z + 1e10)", None, "far from zero"),
        ("y ~ x + (1 | w) + (1 | w)", None, "Two parameters"),
    ],
)
def test_bad_input_names_its_cause(formula, family, message):
    with pytest.raises(jb.InputError, match=message):
        regression.model(formula, DATA, family)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([("w ~ x", "poisson"), ("w ~ x", "gaussian")], "one gives probabilities"),
        (["y ~ x", "z ~ x"], "different responses"),
        (["Surv(y, w > 1) ~ x", "Surv(y) ~ x"], "censoring"),
    ],
)
def test_evidences_of_different_things_are_not_compared(models, message):
    with pytest.raises(jb.InputError, match=message):
        regression.compare(models, DATA)
