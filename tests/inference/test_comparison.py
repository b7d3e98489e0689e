from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import jaxbayes as jb
from jaxbayes.inference.observed import Observed


def result(log_z, se, y=None):
    return jb.Evidence(log_z, se, jb.Status.OK, "qmc", 0.0, (), (), y and Observed.of([y]))


def test_probabilities_and_their_errors_match_simulation():
    log_z, se, prior = np.array([-1000.0, -1001.0, -1000.5]), [0.01, 0.03, 0.02], [1, 4, 1]
    results = dict(zip("abc", map(result, log_z, se, strict=True), strict=True))
    comparison = jb.compare(results, prior=dict(zip("abc", prior, strict=True)))
    weights = prior * np.exp(np.random.default_rng(0).normal(log_z + 1000, se, (100_000, 3)))
    simulated = weights / weights.sum(axis=1, keepdims=True)
    assert comparison.best == "b"
    assert_allclose(comparison.summary()["probability"], simulated.mean(axis=0), rtol=1e-3)
    assert_allclose(comparison.summary()["probability_se"], simulated.std(axis=0), rtol=0.02)
    factor = comparison.bayes_factor("a", "b")
    assert_allclose([factor.value, factor.se], [np.e, np.hypot(0.01, 0.03)])
    assert_allclose(comparison.posterior_odds("a", "b").value, np.e / 4)
    assert_allclose(comparison.summary()["prior"], np.divide(prior, 6))


def test_overwhelming_evidence_does_not_overflow():
    comparison = jb.compare({"a": result(0.0, 0.1), "b": result(-1e5, 0.1)})
    assert comparison.probability == {"a": 1.0, "b": 0.0}
    assert "log B = 100000.00 ± 0.14" in repr(comparison.bayes_factor("a", "b"))


def test_one_result_listed_twice_has_one_error():
    z = result(0.0, 0.1)
    comparison = jb.compare({"a": z, "b": z})
    assert comparison.bayes_factor("a", "b").se == 0
    assert comparison.probability_se == {"a": 0, "b": 0}


def test_different_data_mark_the_comparison_and_its_bayes_factors():
    results = {"a": result(0, 0.1, [1, 2]), "b": result(-1, 0.1, [2, 1]), "c": result(-2, 0.1, [1])}
    with pytest.warns(jb.ReliabilityWarning, match="same observed data.*'a' and 'c'; 'b' and 'c'"):
        comparison = jb.compare(results | {"unknown": result(-3, 0.1)})
    assert not comparison.reliable
    assert comparison.summary()["reliable"].tolist() == [True, True, False, True]
    assert comparison.bayes_factor("a", "b").reliable
    assert not comparison.posterior_odds("c", "a").reliable
    assert jb.Status.DIFFERENT_DATA.message in repr(comparison.bayes_factor("a", "c"))


@pytest.mark.parametrize(
    ("log_z", "probability"),
    [([np.nan, 0], [np.nan, 1]), ([-np.inf, 0], [0, 1]), ([-np.inf, -np.inf], [np.nan, np.nan])],
)
def test_an_evidence_that_is_not_finite_is_explained(log_z, probability):
    with pytest.warns(jb.ReliabilityWarning, match=f"a: log Z is {log_z[0]}"):
        comparison = jb.compare({"a": result(log_z[0], np.nan), "b": result(log_z[1], 0.1)})
    assert_allclose(list(comparison.probability.values()), probability)
    assert_allclose(list(comparison.probability_se.values()), np.multiply(probability, 0))
    assert "UNRELIABLE" in repr(comparison)


def test_names_stay_plain_text_in_a_plot_and_a_notebook():
    name = r"$\oops$ <b>"
    with pytest.warns(jb.ReliabilityWarning):
        comparison = jb.compare({"a": result(0, 0.1, [1]), name: result(-1, 0.1, [2])})
    ax = comparison.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", f"{name} (unreliable)"]
    assert_allclose([bar.get_width() for bar in ax.patches], list(comparison.probability.values()))
    assert "<b>" not in comparison._repr_html_()
    assert "&lt;b&gt;" in comparison._repr_html_()


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ({"a": result(0, 1)}, {}, "two or more"),
        ({"a": result(0, 1), "b": -3.0}, {}, "'b' must be"),
        ({"a": result(0, 1), "b": result(0, 1)}, {"prior": {"a": 1}}, "positive weight"),
        ({"a": result(0, 1), "b": result(0, 1)}, {"method": "embedded_bridge"}, "two jb.Model"),
        ({"a": result(0, 1), "b": replace(result(0, 1), method="embedded_bridge")}, {}, "ratio"),
    ],
)
def test_bad_input_is_named(models, options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.compare(models, **options)
