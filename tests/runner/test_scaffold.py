import pytest

import jaxbayes as jb
from jaxbayes.runner import bundled, config_reader
from jaxbayes.runner.scaffold import new_study


def test_the_starter_runs(tmp_path):
    code, config = new_study(tmp_path / "studies" / "trial")
    assert (code.name, config.name) == ("trial.py", "trial.yaml")
    result = jb.run_study(
        config, tmp_path / "out", overrides={"grid.n": [40], "grid.outliers": [0.1]}
    )
    summary = result.summary.set_index(["method", "measure"])
    assert not summary["failed"].any()
    for method in ("mean", "trimmed"):
        for measure, expected in {"bias": 0, "coverage": 0.95}.items():
            value, se = summary.loc[(method, measure), ["value", "se"]]
            assert abs(value - expected) < 4 * se < 0.06
    assert summary.loc[("trimmed", "mse"), "value"] < summary.loc[("mean", "mse"), "value"]
    assert "<svg" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["trial", "v1.2", "my #1 [study]", "'é"])
def test_the_config_names_its_own_study(tmp_path, name):
    code, config = new_study(f"{tmp_path / name}.yaml")
    assert config_reader.load(config, {}).study == code.name == f"{name}.py"


def test_a_bundled_study_is_copied_whole(tmp_path):
    original = bundled.config_path("pima-evidence")
    study = config_reader.load(original, {}).study
    code, config = new_study(tmp_path / "mine", "pima-evidence")
    assert code.read_bytes() == (original.parent / study).read_bytes()
    assert config.read_text() == original.read_text().replace(study, "mine.py")


def test_a_copy_points_at_copies_of_every_file(tmp_path, monkeypatch):
    for name in ("a.py", "rivals.py", "rows.csv"):
        (tmp_path / name).write_text(name)
    (tmp_path / "a.yaml").write_text(
        "study: a.py  # a.py stays in this comment\ninputs: {rows: rows.csv}\nmethods:\n"
        "  x: {function: 'a.py:x'}\n  y: {function: &y rivals.py:y}\n  z: {function: *y}\n"
    )
    monkeypatch.setattr(bundled, "configs", lambda: {"a": tmp_path / "a.yaml"})
    _, config, *others = new_study(tmp_path / "new" / "b", "a")
    assert config.read_text() == (
        "study: b.py  # a.py stays in this comment\ninputs: {rows: b_rows.csv}\nmethods:\n"
        "  x: {function: b.py:x}\n  y: {function: &y b_rivals.py:y}\n  z: {function: *y}\n"
    )
    assert [path.read_text() for path in others] == ["rows.csv", "rivals.py"]


def test_nothing_is_overwritten_or_left_half_written(tmp_path):
    (tmp_path / "trial.yaml").write_text("mine")
    with pytest.raises(jb.InputError, match=r"trial\.yaml already exists"):
        new_study(tmp_path / "trial")
    with pytest.raises(jb.InputError, match="Cannot write"):
        new_study(tmp_path / "trial.yaml" / "inner")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        *((name, None, "cannot name a study") for name in ("", "..", "studies/", "a:b", "a\0")),
        ("trial", "mamiss", "Did you mean 'mamis'"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, name, source, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(jb.InputError, match=message):
        new_study(name, source)
    assert not list(tmp_path.iterdir())
