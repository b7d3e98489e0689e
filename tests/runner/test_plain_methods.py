import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jaxbayes as jb

CODE = """
import os
from typing import NamedTuple

import jax
import numpy as np

class Data(NamedTuple):
    y: np.ndarray

def simulate(key, *, effect):
    return Data(effect + jax.random.normal(key, (3,)))

def analyse(key, data):
    return {"mean": data.y.mean()}

def plain(seed, data, *, effect):
    assert type(data.y) is np.ndarray and type(effect) is float
    mean = float(data.y.mean())
    data.y[:] = 0
    outputs = {"mean": mean, "seed": seed, "global": np.random.random(), "pid": os.getpid()}
    return outputs | {"positive": mean > 0, "size": mean if mean > 0 else 0}

def fragile(seed, data, *, effect, replication):
    if effect > 1 or replication % 5 == 0:
        raise np.linalg.LinAlgError("singular")
    if (effect, replication) == (0, 7):
        os._exit(3)
    ragged = data.y[: 1 + replication % 2]
    return {"mean": np.nan if replication == 8 else data.y.mean(), "ragged": ragged}

def broken(seed, data):
    return {"mean": data.z}
"""
GRID = "replications: 40\ngrid: {effect: [0.0, 2]}\n"


def test_a_plain_method_sees_the_same_data_in_other_processes(run):
    config = """
methods: {traced: {}, plain: &plain {function: plain, traced: false}, twin: *plain}
measures: {gain: {kind: mean, of: size, among: positive}}
"""
    result = run(GRID + config, CODE, devices=2)
    plain, traced, twin = (table for _, table in result.replications().groupby("method"))
    assert_allclose(plain["mean"], traced["mean"])
    assert_array_equal(plain["mean"], twin["mean"])
    assert len({*plain["seed"], *twin["seed"]}) == 160
    assert os.getpid() not in set(plain["pid"])
    expected = traced.query("mean > 0").groupby("effect")["mean"].agg(["mean", "size"])
    assert_allclose(result.summary.query("method == 'plain'")[["value", "used"]], expected)
    replayed = jb.replay(result.folder, 9, where={"effect": 2, "method": "plain"}).outputs
    assert_array_equal(*replayed.query("output != 'pid'")[["replayed", "stored"]].T.to_numpy())


def test_errors_crashes_and_nans_cost_only_their_own_replications(run):
    methods = "methods: {traced: {}, plain: {function: fragile, traced: false}}"
    result = run(GRID + methods, CODE, devices=1)
    plain, traced = (
        rows for _, rows in result.replications().query("effect == 0").groupby("method")
    )
    lost = (np.arange(40) % 5 == 0) | np.isin(np.arange(40), [7, 8])
    assert_allclose(plain["mean"], np.where(lost, np.nan, traced["mean"]))
    assert plain["ragged[1]"].notna().sum() == 15
    assert result.failures[["effect", "count", "first"]].to_numpy().tolist() == [
        [0, 8, 0],
        [0, 1, 7],
        [0, 1, 8],
        [2, 40, 0],
    ]
    assert list(result.failures["problem"].str[:30]) == [
        "LinAlgError: singular (mean.py",
        "The process died: it crashed, ",
        "The output mean is NaN",
        "LinAlgError: singular (mean.py",
    ]
    assert list(result.summary.query("measure == 'mean'")["failed"]) == [0, 10, 0, 40]
    assert result.record["counts"] == {"requested": 160, "completed": 160, "failed": 50}
    assert "singular" in repr(result)
    with pytest.raises(np.linalg.LinAlgError):
        jb.replay(result.folder, 5, where={"effect": 0})


def test_a_plain_method_that_always_raises_is_refused_before_any_work(run, tmp_path):
    with pytest.raises(jb.InputError, match=r"every replication.*AttributeError.*line 33"):
        run(GRID + "methods: {a: {function: broken, traced: false}}", CODE, devices=1)
    assert not (tmp_path / "out").exists()


UNEVEN = """
import errno
import os
import numpy as np
import jaxbayes as jb

NOISE = np.random.default_rng().normal(size=3)
RNG = np.random.default_rng(0)

def simulate(key):
    return jb.Simulated(0.0, np.zeros(3))

def uneven(seed, data, *, replication):
    if replication == 0:
        return {"reject": np.nan}
    if replication == 25 and os.environ.get("DISK_IS_FULL"):
        raise OSError(errno.ENOSPC, "No space left on device")
    length = 4 if replication == 30 else 1 + replication % 3
    return {"reject": replication > 20, "u": np.ones(length)}

def unseeded(seed, data):
    return {"x": NOISE[0]}

def repeating(seed, data):
    return {"x": RNG.normal()}
"""


def test_outputs_may_vary_and_a_full_disk_fails_no_replication(study, tmp_path, monkeypatch):
    config = """
        replications: 41
        methods: {a: {function: uneven, traced: false}}
        measures:
          power: {kind: rate, of: reject}
          bias: {kind: bias, of: u, truth: truth, pool: true}
    """
    path = study(config, UNEVEN)
    monkeypatch.setenv("DISK_IS_FULL", "yes")
    with pytest.raises(OSError, match="No space"):
        jb.run_study(path, tmp_path / "out", devices=1)
    monkeypatch.delenv("DISK_IS_FULL")
    summary = jb.run_study(path, tmp_path / "out", devices=1).summary
    assert summary[["value", "used", "failed"]].to_numpy().tolist() == [[0.5, 40, 1], [1, 39, 2]]


@pytest.mark.parametrize(
    ("function", "message"), [("unseeded", "NOISE .* fixed seed"), ("repeating", "draws from RNG")]
)
def test_randomness_that_the_seed_does_not_fix_is_refused(run, function, message):
    with pytest.raises(jb.InputError, match=message):
        run(f"replications: 5\nmethods: {{a: {{function: {function}, traced: false}}}}", UNEVEN)


@pytest.mark.filterwarnings("ignore:A worker")
@pytest.mark.slow
def test_a_process_that_is_replaced_for_its_memory_loads_the_study_again(run, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_MEMORY_LEAK_SIZE", "1e6")
    code = f"""{CODE}
import time
HOARD = []

def hoard(seed, data):
    HOARD.append(np.ones(10**6))
    time.sleep(0.06)
    return {{"pid": os.getpid()}}
"""
    result = run(GRID + "methods: {a: {function: hoard, traced: false}}", code, devices=1)
    assert result.replications()["pid"].nunique() > 1
