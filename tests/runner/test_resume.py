import errno
import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import jaxbayes as jb
from jaxbayes.runner.storage.folder import Folder

CONFIG = "replications: 300\ngrid: {n: [5], effect: [0, 1]}\n"
CODE = """
import jax
import numpy as np

SHIFT = np.loadtxt(__file__.replace("mean.py", "shift.txt"))

def centre(x):
    return x.mean()

def simulate(key, *, n, effect):
    return effect + jax.random.normal(key, (n,))

def analyse(key, data, *, scale=1.0):
    return {"mean": scale * centre(data) + SHIFT}

def plain(seed, data, *, weights, scale=1.0):
    return {"mean": centre(data) + SHIFT + np.loadtxt(weights)}
"""
EXTRA = "\ndef other(key, data):\n    return {'top': data.max(), 'mean': data[0] > 0}\n"


@pytest.fixture
def resume(study, tmp_path):
    (tmp_path / "shift.txt").write_text("0.5")
    (tmp_path / "w.txt").write_text("1")

    def resume(config=CONFIG, code=CODE, out="out", **overrides):
        return jb.run_study(study(config, code), tmp_path / out, overrides=overrides, devices=1)

    return resume


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same(result, fresh):
    assert_frame_equal(result.summary, fresh.summary, check_exact=True)
    order = [*fresh.config.labels, "replication"]
    tables = (x.replications().sort_values(order, ignore_index=True) for x in (result, fresh))
    assert_frame_equal(*tables, check_exact=True, check_like=True)


def test_a_study_grows_and_shrinks_without_redoing_or_losing_anything(resume, analysed):
    both = {"analyse": {}, "other": {"function": "other"}}
    wider = {"grid.effect": [0.5, 1, 0], "replications": 500}
    steps = [
        ({}, 600),
        ({}, 0),
        ({"replications": 500}, 400),
        (wider, 500),
        (wider | {"methods": both}, 1500),
        ({"replications": 120, "grid.effect": [1.0], "methods": {"other": both["other"]}}, 0),
        ({"replications": 130, "measures": {"spread": {"kind": "sd", "of": "mean"}}}, 0),
        (wider | {"methods": both}, 0),
    ]
    for number, (overrides, expected) in enumerate(steps):
        code = CODE + EXTRA * (number > 3) + f"# Edit {number}\n"
        overrides = {"grid.effect": [0.0, 1.0]} | overrides
        analysed.clear()
        result = resume(code=code, **overrides)
        assert (sum(analysed), result.complete) == (expected, True)
        if number > 3:
            assert_same(result, resume(code=code, out=f"fresh{number}", **overrides))
    assert not list((result.folder / "replications/_set_aside").iterdir())


def test_whole_levels_are_reused_when_the_factor_gains_a_float(resume, analysed):
    before = resume().replications()
    after = resume(**{"grid.effect": [0, 1, 0.5]}).replications()
    assert sum(analysed) == 900
    assert_frame_equal(after[:600], before.astype({"effect": float}), check_exact=True)


def test_a_new_level_may_need_a_new_branch_in_simulate(resume, analysed):
    resume()
    branch = CODE.replace(
        "    return effect +", "    effect = 9 if effect == 2 else effect\n    return effect +"
    )
    assert resume(code=branch, **{"grid.effect": [0, 1, 2]}).summary["value"].iloc[-1] > 9
    assert sum(analysed) == 900


def refusals(resume, tmp_path, config, cases):
    folder = resume(config).folder
    before = contents(folder)
    for change, message in cases:
        arguments = {"config": config} | change
        file, text = arguments.pop("file", ("w.txt", "1"))
        original = (tmp_path / file).read_text()
        (tmp_path / file).write_text(text)
        with pytest.raises(jb.InputError, match=message):
            resume(**arguments)
        (tmp_path / file).write_text(original)
    assert contents(folder) == before


def test_a_change_behind_stored_results_is_refused_by_name(resume, tmp_path):
    simulate = CODE.replace("effect + jax", "2 * effect + jax")
    cases = [
        ({"seed": 3}, "the seed was 0, and is now 3"),
        ({"common": ["effect"]}, "`common` changed"),
        ({"grid.scale": [1]}, "the factors were effect, n, and are now effect, n, scale"),
        ({"methods.analyse.options.scale": 2}, "the option scale changed"),
        ({"code": simulate}, r"simulated data .* simulate in mean\.py changed"),
        ({"code": CODE.replace("x.mean", "x.max")}, r"method analyse .* centre in mean\.py"),
        ({"code": CODE.replace("x.mean", "x.max"), "grid.n": [6]}, r"centre in mean\.py"),
        ({"file": ("shift.txt", "0.6")}, r"SHIFT in mean\.py changed"),
    ]
    refusals(resume, tmp_path, CONFIG, cases)


def test_a_change_behind_a_plain_method_is_refused_by_name(resume, tmp_path, analysed):
    config = CONFIG + "inputs: {weights: w.txt}\nmethods: {a: {function: plain, traced: false}}"
    cases = [
        ({"code": CODE.replace("x.mean", "x.max")}, r"centre in mean\.py changed"),
        ({"file": ("shift.txt", "0.6")}, r"SHIFT in mean\.py changed"),
        ({"file": ("w.txt", "2")}, "the input weights changed"),
        ({"methods.a.options.scale": 2}, "the option scale changed"),
    ]
    refusals(resume, tmp_path, config, cases)
    harmless = CODE.replace("(x):", '(x):\n    """The mean."""  # Or not.').replace(
        "jax\n", "jax, os\n"
    )
    resume(config, harmless + EXTRA + "TABLE = {'a': plain}")
    assert sum(analysed) == 600


def test_overwrite_removes_only_our_own_files(resume, study, tmp_path):
    out = resume().folder
    mine = [out / "notes.txt", out / "replications" / "_cell-notes.parquet"]
    for path in mine:
        path.write_text("mine")
    before = contents(out)
    with pytest.raises(jb.InputError, match="while loading"):
        jb.run_study(study(code="1 / 0"), out, overwrite=True)
    assert contents(out) == before
    assert len(jb.run_study(study(), out, overwrite=True).replications()) == 200
    assert [path.read_text() for path in mine] == ["mine"] * 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("summary.csv", "mine", "no run.json"),
        ("run.json", "[1]", "not the record of a jaxbayes study"),
        ("run.json", '{"format_version": 99}', "format version 99.*Upgrade"),
    ],
)
def test_a_file_that_is_not_ours_is_kept(resume, tmp_path, name, text, message):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text(text)
    with pytest.raises(jb.InputError, match=message):
        resume()
    assert (tmp_path / "out" / name).read_text() == text


def test_two_runs_cannot_write_one_folder(resume, tmp_path):
    other = Folder(resume().folder)
    other.lock()
    before = contents(other.path)
    with pytest.raises(jb.InputError, match="Another run is writing"):
        resume(replications=400)
    measures = {"measures.top": {"kind": "median", "of": "mean"}}
    assert set(jb.report_study(other.path, overrides=measures).summary["measure"]) == {"top"}
    assert contents(other.path) == before
    other.unlock()
    assert resume(replications=400).complete


def test_a_disk_that_fills_at_any_write_loses_nothing(resume, monkeypatch, tmp_path):
    """The run has rows to set aside, rows to copy back and rows to add."""
    wanted = {"replications": 200, "grid.effect": [1, 2]}
    start, fresh, fsync = resume(out="start"), resume(out="fresh", **wanted), os.fsync
    for room in range(5):
        out = shutil.copytree(start.folder, tmp_path / f"out{room}")
        left = iter(range(room * 2))

        def filling(descriptor, left=left):
            if next(left, None) is None:
                raise OSError(errno.ENOSPC, "full")
            fsync(descriptor)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", filling)
            with pytest.raises(OSError, match="No space left on device"):
                resume(out=out, **wanted)
        assert not list(out.rglob("*.partial"))
        assert json.loads((out / "run.json").read_text())["complete"] == (room == 0)
        assert_same(resume(out=out, **wanted), fresh)


def test_a_damaged_or_deleted_chunk_is_redone(resume, analysed):
    first = resume()
    table = first.replications()
    cut, deleted = sorted((first.folder / "replications").glob("cell-*"))
    cut.write_bytes(cut.read_bytes()[:100])
    deleted.unlink()
    assert not jb.load_study(first.folder).complete
    assert_frame_equal(resume().replications(), table)
    assert sum(analysed) == 1200


def test_a_stored_run_of_format_1_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored/format-1", tmp_path / "run") / "out"
    expected = pd.read_csv(folder / "summary.csv")
    loaded = jb.load_study(folder)
    table = loaded.replications()
    assert (loaded.record["format_version"], loaded.complete, len(table)) == (1, True, 80)
    assert table["failure"].notna().sum() == loaded.failures["count"].sum() > 0
    for result in (loaded, jb.report_study(folder)):
        assert list(result.summary["measure"]) == list(expected["measure"])
        assert_allclose(
            result.summary[["value", "se", "failed"]], expected[["value", "se", "failed"]]
        )
    outputs = jb.replay(folder, 1, where={"n": 5}).outputs
    assert_allclose(outputs["replayed"], outputs["stored"])
