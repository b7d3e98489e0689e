import numpy as np
import pytest
from numpy.testing import assert_allclose

import jaxbayes as jb


def result(log_z, se):
    return jb.Evidence(log_z, se, jb.Status.OK, "qmc", 0.0, (), ())


def test_probabilities_and_their_errors_match_simulation():
    log_z, se, prior = np.array([-1000.0, -1001.0, -1000.5]), [0.01, 0.03, 0.02], [1, 4, 1]
    results = dict(zip("abc", map(result, log_z, se), strict=True))
    comparison = jb.compare(results, prior=dict(zip("abc", prior, strict=True)))
    weights = prior * np.exp(np.random.default_rng(0).normal(log_z + 1000, se, (100_000, 3)))
    simulated = weights / weights.sum(axis=1, keepdims=True)
    assert comparison.best == "b"
    assert_allclose(comparison.summary()["probability"], simulated.mean(axis=0), rtol=1e-3)
    assert_allclose(comparison.summary()["probability_se"], simulated.std(axis=0), rtol=0.02)
    factor = comparison.bayes_factor("a", "b")
    assert_allclose([factor.value, factor.se], [np.e, np.hypot(0.01, 0.03)])


def test_overwhelming_evidence_does_not_overflow():
    comparison = jb.compare({"a": result(0.0, 0.1), "b": result(-1e5, 0.1)})
    assert comparison.probability == {"a": 1.0, "b": 0.0}
    assert "log B = 100000.00 ± 0.14" in repr(comparison.bayes_factor("a", "b"))


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ({"a": result(0, 1)}, {}, "two or more"),
        ({"a": result(0, 1), "b": -3.0}, {}, "'b' must be"),
        ({"a": result(0, 1), "b": result(0, 1)}, {"prior": {"a": 1}}, "positive weight"),
        ({"a": result(0, 1), "b": result(0, 1)}, {"method": "embedded_bridge"}, "two jb.Model"),
    ],
)
def test_bad_input_is_named(models, options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.compare(models, **options)
