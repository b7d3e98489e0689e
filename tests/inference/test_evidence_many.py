import numpy as np
import pytest
from jax.scipy.stats import norm
from scipy import stats

import jaxbayes as jb

pytestmark = pytest.mark.long_run


def log_density(params, data):
    return norm.logpdf(params["mu"]) + norm.logpdf(data["y"], params["mu"] ** 2, data["sd"])


def exact(datasets):
    mu = np.linspace(-8, 8, 4001)[:, None]
    terms = stats.norm.pdf(mu) * stats.norm.pdf(datasets["y"], mu**2, datasets["sd"])
    return np.log(np.trapezoid(terms, mu, axis=0))


@pytest.fixture(scope="module")
def model():
    return jb.Model(log_density, {"mu": 0.5}, data={"y": 0.0, "sd": 1.0})


def unimodal(count):
    return {"y": np.linspace(-9, -5, count), "sd": np.full(count, 2.0)}


def test_thousands_of_data_sets_get_honest_errors(model):
    datasets = unimodal(2000)
    results = jb.evidence_many(model, datasets)
    scores = (results.log_z - exact(datasets)) / results.se
    assert results.reliable.all()
    assert results.se.max() < 1e-3
    assert abs(scores.mean()) < 4 / np.sqrt(2000)
    assert 0.9 < scores.std() < 1.15
    assert results[7].log_z == results.summary()["log_z"][7]
    assert repr(results).startswith("2000 data sets, 2000 reliable")


@pytest.mark.slow
def test_each_data_set_gets_its_own_method_and_status(model):
    datasets = unimodal(2000)
    datasets["y"][3], datasets["sd"][3] = 9, 0.5
    datasets["sd"][5] = 0
    with pytest.warns(jb.ReliabilityWarning, match="1 of 2000 data sets.*number 5"):
        results = jb.evidence_many(model, datasets)
    assert "2 modes" in results[3].notes[0]
    assert abs(results[3].log_z - exact({"y": 9, "sd": 0.5})[0]) < 4 * results[3].se < 0.01
    assert results[5].status == jb.Status.NOT_FINITE
    assert np.isnan(results[5].log_z)
    assert "not finite" in repr(results[5])


@pytest.mark.slow
def test_results_do_not_depend_on_the_workers_or_on_later_data_sets(model):
    datasets = unimodal(2000)
    whole = jb.evidence_many(model, datasets, devices=2)
    part = jb.evidence_many(model, {name: x[:1500] for name, x in datasets.items()}, devices=1)
    np.testing.assert_array_equal(whole.log_z[:1500], part.log_z)


def test_data_sets_that_are_not_stacked_are_refused(model):
    with pytest.raises(jb.InputError, match="one more leading axis"):
        jb.evidence_many(model, {"y": np.zeros(3), "sd": 1.0})
