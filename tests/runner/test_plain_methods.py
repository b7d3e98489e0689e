import pytest
from numpy.testing import assert_allclose

import jaxbayes as jb

CODE = """
import jax
import numpy as np

def simulate(key, *, effect):
    return effect + jax.random.normal(key, (3,))

def analyse(key, data):
    return {"mean": data.mean()}

def plain(seed, data, *, effect):
    assert type(data) is np.ndarray and type(effect) is float
    mean = float(data.mean())
    return {"mean": mean, "seed": seed, "positive": mean > 0, "size": mean if mean > 0 else 0}

def fickle(seed, data):
    return {"mean": 0.0} if data[0] > 0 else {"other": 0.0}
"""
CONFIG = """
replications: 40
grid: {effect: [0.0, 0.5]}
methods: {traced: {}, plain: {function: plain, traced: false}}
measures: {gain: {kind: mean, of: size, among: positive}}
"""


def test_a_plain_method_sees_the_same_data_and_its_own_seeds(study, tmp_path):
    result = jb.run_study(study(CONFIG, CODE), tmp_path / "out")
    plain, traced = (table for _, table in result.replications().groupby("method"))
    assert_allclose(plain["mean"], traced["mean"])
    assert plain["seed"].is_unique
    expected = traced.query("mean > 0").groupby("effect")["mean"].agg(["mean", "size"])
    assert_allclose(result.summary[["value", "used"]], expected)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"measures.gain.among": "mean"}, "one true or false value"),
        ({"methods.plain.function": "fickle", "measures": {}}, "the same names"),
    ],
)
def test_mistakes_in_a_plain_method_are_named(study, tmp_path, overrides, message):
    with pytest.raises(jb.InputError, match=message):
        jb.run_study(study(CONFIG, CODE), tmp_path / "out", overrides=overrides)
