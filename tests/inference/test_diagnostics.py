import arviz
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

from jaxbayes.inference.diagnostics import diagnose
from jaxbayes.inference.pareto import pareto_k


def chains():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(4, 1001))
    return {
        "sticky": signal.lfilter([1], [1, -0.9], noise),
        "antithetic": signal.lfilter([1], [1, 0.3], noise),
        "cauchy": rng.standard_cauchy(noise.shape),
        "shifted": noise + np.array([[0], [0], [0], [1]]),
        "wider": noise * np.array([[1], [1], [1], [3]]),
        "repeats": np.repeat(noise, 3, axis=1)[:, :1001],
        "offset": 1e9 + 1e-3 * noise,
    }


@pytest.mark.parametrize("name", chains())
def test_diagnostics_match_arviz(name):
    draws = chains()[name]
    rhat, bulk, tail = (value[0] for value in diagnose(draws[..., None]))
    dataset = arviz.convert_to_dataset({"x": draws})
    assert_allclose(rhat, arviz.rhat(dataset)["x"], rtol=1e-5)
    assert_allclose(bulk, arviz.ess(dataset, method="bulk")["x"], rtol=0.02)
    assert_allclose(tail, arviz.ess(dataset, method="tail", prob=(0.05, 0.95))["x"], rtol=0.03)


def test_a_constant_has_no_diagnostics():
    assert np.isnan(diagnose(np.ones((4, 1001, 1)))).all()


@pytest.mark.parametrize("shape", [-0.3, 0.2, 0.8])
def test_pareto_k_finds_the_shape_of_a_known_tail(shape):
    terms = stats.genpareto(shape).rvs(1_000_000, random_state=0)
    assert abs(pareto_k(terms) - shape) < 4 * (1 + shape) / np.sqrt(3000)
