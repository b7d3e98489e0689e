"""What can be done with a folder of results, and before there is one."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import jaxbayes as jb

CODE = """
import jax
import jax.numpy as jnp
import jaxbayes as jb

def simulate(key, *, n, effect):
    X = jax.random.normal(key, (n, 2))
    data = {"X": X, "y": effect + X[:, 0], "size": n, "knots": jnp.arange(3)}
    return jb.Simulated(data, {"mu": effect})

def analyse(key, data, *, scale):
    return {"mean": scale * data["y"].mean(), "noise": jax.random.normal(key)}

def linex(estimate, truth):
    return jnp.exp(estimate - truth) - (estimate - truth) - 1
"""
CONFIG = "replications: 50\ngrid: {n: [4], effect: [0.0, 0.5], scale: [1.0, 2]}\n"


@pytest.fixture
def result(run):
    return run(CONFIG, CODE)


def test_measures_change_without_running_anything(result, study, compilations):
    table = result.replications().query("effect == 0.5 and scale == 1")
    path = study(CONFIG + "measures: {spread: {kind: sd, of: mean}}", CODE)
    assert_allclose(
        jb.report_study(result.folder, config=path).summary["value"][2], table["mean"].std()
    )
    assert not compilations
    loss = {"kind": "loss", "of": "mean", "truth": "truth.mu", "loss": "linex"}
    changed = jb.report_study(result.folder, overrides={"measures.linex": loss})
    error = table["mean"] - 0.5
    assert_allclose(changed.summary["value"][5], np.mean(np.exp(error) - error - 1))
    assert_allclose(pd.read_csv(result.folder / "summary.csv")["value"], changed.summary["value"])
    for overrides, message in [
        ({"seed": 1}, "can change only"),
        ({"measures.spread.of": "men"}, "Did you mean 'mean'"),
    ]:
        with pytest.raises(jb.InputError, match=message):
            jb.report_study(result.folder, overrides=overrides)
    path.unlink()
    assert_frame_equal(jb.load_study(result.folder).summary, changed.summary)
    with pytest.raises(jb.InputError, match="--config"):
        jb.report_study(result.folder)


def test_replay_runs_the_current_code_on_concrete_values(result, study, capsys):
    study(CONFIG, CODE.replace("    return {", "    print(float(data['y'][0]))\n    return {"))
    replay = jb.replay(result.folder, 17, where={"effect": 0.5, "scale": 2})
    stored = result.replications().query("effect == 0.5 and scale == 2 and replication == 17")
    assert_allclose(replay.outputs["replayed"], stored[["mean", "noise"]].iloc[0], rtol=1e-14)
    assert_array_equal(replay.outputs["stored"], stored[["mean", "noise"]].iloc[0])
    assert float(capsys.readouterr().out) == replay.data["y"][0]
    for number, where, message in [
        (1, {"effect": 0.5}, "Say which scale"),
        (1, {"efect": 0.5}, "Did you mean 'effect'"),
        (50, {}, "from 0 to 49"),
    ]:
        with pytest.raises(jb.InputError, match=message):
            jb.replay(result.folder, number, where=where)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_export_writes_the_data_that_the_methods_saw(result, study, form):
    def read(name):
        path = result.folder / "data" / name
        return pd.read_csv(path) if form == "csv" else pd.read_parquet(path)

    index = jb.export_data(result.folder, format=form)
    assert list(index["data"]) == [f"data-{i}.{form}" for i in (1, 1, 2, 2)]
    assert_frame_equal(pd.read_csv(result.folder / "data/cells.csv"), index)
    data, knots, truth = map(read, index.iloc[2][["data", "data2", "truth"]])
    assert list(data) == ["replication", "row", "X[0]", "X[1]", "y", "size"]
    seen = result.replications().query("effect == 0.5 and scale == 1")["mean"]
    assert_allclose(data.groupby("replication")["y"].mean(), seen, atol=1e-15)
    assert_allclose(data["y"], 0.5 + data["X[0]"], atol=1e-15)
    assert (len(knots), set(truth["truth.mu"])) == (150, {0.5})
    with pytest.raises(jb.InputError, match="exists"):
        jb.export_data(result.folder, format=form)
    study(CONFIG, CODE.replace("effect + X", "effect - X"))
    with pytest.raises(jb.InputError, match=r"simulate in mean\.py changed"):
        jb.export_data(result.folder, overwrite=True)


def test_merge_lists_what_is_missing_and_refuses_another_study(result, study, tmp_path, analysed):
    path, merged = study(CONFIG, CODE), tmp_path / "merged"

    def shard(number, **overrides):
        out = tmp_path / f"shard{number}{len(overrides)}"
        return jb.run_study(
            path, out, shard=f"{number}/3", overrides=overrides, overwrite=True
        ).folder

    shards = [shard(number) for number in range(3)]
    assert sum(analysed) == 200
    partial = jb.merge_shards([shards[0], shards[1], shards[1]], merged)
    absent = jb.load_study(shards[2]).replications().groupby(["effect", "scale"])["replication"]
    assert not partial.complete
    assert_array_equal(partial.missing[["first", "last"]], absent.agg(["min", "max"]))
    assert_array_equal(partial.summary["used"][::2], 50 - absent.size())
    for overrides, message in [({"seed": 5}, "seed was 5"), ({"replications": 9}, "replications")]:
        with pytest.raises(jb.InputError, match=message):
            jb.merge_shards([shards[0], shard(2, **overrides)], merged)
    with pytest.raises(jb.InputError, match="would remove the shard"):
        jb.merge_shards(shards, shards[0], overwrite=True)
    whole = jb.merge_shards(shards[2:], merged)
    assert_frame_equal(whole.summary, result.summary, check_exact=True)
    assert_frame_equal(whole.replications(), result.replications(), check_exact=True)
    analysed.clear()
    assert jb.run_study(path, merged).complete
    assert not analysed


def test_a_dry_run_checks_and_counts_what_is_left_and_writes_nothing(result, study, tmp_path):
    path = study(CONFIG, CODE)
    fresh = jb.dry_run(path, tmp_path / "absent")
    assert (list(fresh.work["remaining"]), fresh.seconds > 0) == ([50] * 4, True)
    assert not (tmp_path / "absent").exists()
    assert "already stored" in repr(jb.dry_run(path, result.folder))
    more = jb.dry_run(path, result.folder, overrides={"replications": 80})
    assert "Analyses to run: 120" in repr(more)
    assert len(result.replications()) == 200
    with pytest.raises(jb.InputError, match="the seed was 0"):
        jb.dry_run(path, result.folder, overrides={"seed": 1})
