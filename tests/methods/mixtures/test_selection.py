"""The outer functions: their checks, their criteria and their results."""

import jax
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import integrate, special, stats

import jaxbayes as jb
from jaxbayes.inference.status import Status
from jaxbayes.methods import mixtures
from jaxbayes.methods.mixtures import scoring

RNG = np.random.default_rng(0)
Y = np.concatenate([RNG.normal(0, 1, 80), RNG.normal(8, 0.5, 40)])
WIDE = RNG.normal(size=(60, 2)) + np.repeat([[0, 0], [9, 9]], 30, axis=0)


def select(y=Y, **options):
    return mixtures.select(y, **{"max_components": 3, "criteria": ["bic"]} | options)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.full(30, 2.5), {}, "y is constant: every value is 2.5"),
        ([0.3, 0.1 + 0.2] * 9, {}, "constant"),
        (pd.DataFrame({"a": Y, "b": 1}), {}, "b is constant"),
        (pd.DataFrame({"a": Y, "b": Y**2, "c": 1 - 2 * Y}), {}, "collinear: a, c"),
        (Y[:5], {}, "5 rows, too few for 3 components.*max_components to 2"),
        (Y[:3], {"max_components": None}, "too few for 2 components"),
        ([], {}, "0 row"),
        (WIDE.T, {}, "2 rows and 60 columns"),
        (np.append(Y, -np.inf), {}, r"infinite value at index \[120\]"),
        (np.append(Y, np.nan), {}, r"NaN at index \[120\]"),
        (np.append(Y, 9.97e36), {}, r"9.97e\+36, too far from the rest"),
        (["a", "b"], {}, "must hold numbers"),
        (Y, {"criteria": ["bci"]}, "Did you mean 'bic'"),
        (Y, {"criteria": []}, "criteria must list"),
        (Y, {"criteria": [lambda f, y: 0, lambda f, y: 1]}, "Two criteria are named"),
        (Y, {"criteria": [lambda fits, y: 1.0]}, "a number for each of the 3"),
        (Y, {"covariance": "diag"}, "Did you mean 'diagonal'"),
        (Y, {"max_components": 0}, "max_components must be"),
        (Y, {"tolerance": -1}, "tolerance must be"),
        (Y, {"prior": "flat"}, "prior must be"),
        (Y, {"censored": Y > 5}, "needs family='weibull'"),
        (Y, {"family": "weibull"}, "needs positive values"),
        (abs(Y), {"family": "weibull", "censored": [1, 0]}, "each of the 120 rows"),
        (abs(Y), {"family": "weibull", "censored": Y < 99}, "0 of the 120 rows are uncensored"),
        (abs(Y), {"family": "weibull", "criteria": "dic"}, "normal family"),
    ],
)
def test_bad_input_names_its_cause(y, options, message):
    with pytest.raises(jb.InputError, match=message):
        select(y, **options)


def test_a_tracer_is_sent_to_the_pure_function():
    with pytest.raises(jb.InputError, match=r"mixtures\.pure\.fit"):
        jax.jit(select)(Y)


def test_a_rule_of_the_users_stands_beside_the_others():
    def harsh(fits, y):
        y[:] = 0
        return -2 * fits.log_likelihood + len(y) * fits.num_parameters

    def refitted(fits, y):
        return -fits.log_density(y).sum(axis=1)

    found = select(criteria=["BIC", harsh, refitted])
    assert found.selected == {"bic": 2, "harsh": 1, "refitted": 3}
    assert found.scores["refitted"] == pytest.approx(-found.log_likelihood)
    assert "More than 3 components might score better on refitted" in repr(found)


def test_many_data_sets_agree_with_one_at_a_time():
    sets = [Y, Y[:70], 3 * Y[20:], Y[::2], Y[::-1]]
    found = mixtures.select_many(sets, max_components=3)
    assert found.selected["bic"].tolist() == [2, 1, 2, 2, 2]
    assert found.log_likelihood == pytest.approx(
        np.array([select(y).log_likelihood for y in sets]), abs=1e-3
    )
    assert found[1].fit().parameters["mean"] == pytest.approx([Y[:70].mean()])
    with pytest.raises(jb.InputError, match=r"ys\[1\] is constant"):
        mixtures.select_many([Y, 0 * Y])


def test_data_of_about_one_size_share_a_compilation(compilations):
    select()
    compilations.clear()
    select(Y[:90] + 1, seed=4)
    assert not compilations


def test_a_fit_predicts_as_scipy_does():
    fit, x = select().fit(), np.array([-30, 0.5, 5.5, 8])
    own = fit.parameters
    law = stats.norm(own["mean"], own["sd"])
    joint = own["weight"] * law.pdf(x[:, None])
    table = fit.predict(x)
    assert table["density"].to_numpy() == pytest.approx(joint.sum(axis=1), rel=1e-9)
    assert table["above"].to_numpy() == pytest.approx(law.sf(x[:, None]) @ own["weight"])
    assert fit.memberships(x) == pytest.approx(joint / joint.sum(axis=1, keepdims=True))
    assert fit.classify().tolist() == [1] * 80 + [2] * 40


@pytest.mark.slow
def test_a_weibull_density_is_in_the_datas_units():
    fit = select(np.exp(Y / 3), family="weibull").fit(2)
    x = np.linspace(1, 60, 4001)
    table = fit.predict(x)
    assert integrate.simpson(table["density"], x=x) == pytest.approx(table["above"][0])


@pytest.mark.slow
def test_new_rows_are_matched_by_name():
    fit = select(pd.DataFrame(WIDE * [1, -1], columns=["a", "b"])).fit()
    assert fit.classify(pd.DataFrame({"b": [0, -9], "id": ["p", "q"], "a": [0, 9]})).tolist() == [
        1,
        2,
    ]
    with pytest.raises(jb.InputError, match="lacks the fitted column 'b'"):
        fit.predict(pd.DataFrame({"a": [0], "c": [1]}))


def test_relabelling_undoes_switches_that_sorting_cannot():
    rng = np.random.default_rng(1)
    fit = select(np.append(rng.normal(0, 0.3, 60), rng.normal(0, 5, 60))).fit(2)
    sds = np.array([0.3, 5]) * rng.lognormal(0, 0.05, (4, 50, 2))
    sds = np.where(rng.random((4, 50, 1)) < 0.5, sds, sds[..., ::-1])
    means = rng.normal(0, 0.1, (4, 50, 2, 1))
    switched = fit.mixtures._make([np.full(sds.shape, 0.5), means, sds[..., None, None]])
    is_narrow = fit.with_draws(switched, Status.OK).draws["sd"] < 1
    assert (is_narrow == is_narrow[0, 0]).all()


@pytest.mark.slow
def test_the_posterior_of_separate_groups_is_each_ones_own():
    prior = mixtures.priors.NormalInverseWishart(mean=4, kappa=0.01, dof=3, scatter=1)
    found = select(criteria=["posterior"], prior=prior)
    assert found.selected == {"posterior": 2}
    assert found.posterior == pytest.approx(special.softmax(-found.scores["posterior"] / 2))
    draws = found.sample()
    table, density = draws.summary(), 0
    for number, y in enumerate([Y[:80], Y[80:]], 1):
        kappa, dof = len(y) + 0.01, len(y) + 3
        scatter = 1 + len(y) * y.var() + 0.01 * len(y) / kappa * (y.mean() - 4) ** 2
        mean = stats.t(dof, (y.sum() + 0.04) / kappa, (scatter / dof / kappa) ** 0.5)
        row = table.loc[number, "mean"]
        assert abs(row["estimate"] - mean.median()) < 5 * row["se"] < 0.2 * mean.std()
        assert [row["lower"], row["upper"]] == pytest.approx(
            mean.interval(0.95), abs=mean.std() / 5
        )
        new = stats.t(dof, mean.median(), (scatter / dof * (1 + 1 / kappa)) ** 0.5)
        density += (len(y) + 1) / 122 * new.pdf(7.5)
    row = draws.predict(7.5).iloc[0]
    assert abs(row["density"] - density) < 5 * row["density_se"] < 0.02 * density
    assert row["density_lower"] < density < row["density_upper"]
    assert len(draws.plot(ax=Figure().subplots()).collections) == 1


def test_a_failed_run_matters_only_if_it_could_have_won():
    run = {
        "log_z": np.array([[0.0, -3, -40, np.nan]]),
        "se": np.ones((1, 4)),
        "status": 9,
        "untied": 0,
    }
    assert scoring.of_evidence(pd.Series(run)).status.tolist() == [[9, 9, 0, 9]]


def test_names_stay_text_in_plots_and_notebooks():
    found = select(
        pd.DataFrame(WIDE, columns=[r"$\oops$", "<b>"]), criteria={"$^$": mixtures.pure.bic}
    )
    figure = Figure()
    left, right = figure.subplots(2)
    found.plot(left), found.fit().plot(ax=right)
    figure.draw_without_rendering()
    assert right.get_xlabel() == r"$\oops$"
    assert "&lt;b&gt;" in found.fit()._repr_html_()
