import pytest

import jaxbayes as jb
from jaxbayes.runner import config

BASE = "replications: 10\ngrid: {n: [20, 50], effect: 0.5}\n"


def test_scalars_read_as_people_mean_them(study):
    path = study("replications: 1e4\ngrid: {a: [1e-3, 1], b: [010, 1_000], c: [no, on], d: true}")
    loaded = config.load(path, {})
    assert loaded.replications == 10_000
    assert loaded.grid == {"a": [0.001, 1.0], "b": [10, 1000], "c": ["no", "on"], "d": [True]}
    assert type(loaded.grid["a"][1]) is float


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(study, encoding):
    path = study(BASE + "title: Größe\n")
    expected = config.load(path, {})
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert config.load(path, {}) == expected


def test_an_override_may_leave_out_a_published_cell(study):
    path = study(BASE + "published: [{where: {n: 50}, measure: mean, value: '0.5'}]")
    assert config.load(path, {"grid.n": [5, 20]}).grid["n"] == [5, 20]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("replicatons: 10", r"mean\.yaml: unknown key 'replicatons'. Did you mean 'replications'"),
        ("seed: 1", "replications: this key is missing"),
        ("replications: 0", "replications: .* greater than or equal to 1"),
        ("replications: ten", "replications: .*integer"),
        (BASE + "replications: 3", "line 4.*'replications' appears twice"),
        (BASE + "methods:\n\ta: {}", "line 5.*indent with spaces"),
        (BASE + "methods: {a: {funtion: f}}", "methods.a: .*Did you mean 'function'"),
        (BASE + "measures: {m: {kind: avg, of: mean}}", "measures.m.kind"),
        (BASE + "measures: {m: {kind: sd, of: meen}}", "Did you mean 'mean'"),
        (BASE + "common: [efect]", "Did you mean 'effect'"),
        (BASE + "table: {rows: [effect], columns: [measure]}", "put 'n' once"),
        (BASE + "published: [{where: {n: 20}, measure: mean, value: 0.50}]", "in quotes"),
        (BASE + "published: [{where: {n: 30}, measure: mean, value: '1'}]", "no level 30"),
        (BASE + "published: [{where: {n: 20}, measure: man, value: '1'}]", "Did you mean 'mean'"),
        (BASE + "published: [{measure: mean, value: '1'}]", "say which 'n'"),
        ("replications: 1\ngrid: {n: []}", "grid.n"),
        ("replications: 1\ngrid: {n: [0, 0.0]}", "repeats a level"),
        ("replications: 1\ngrid: {n: [1, a]}", "mixes"),
        ("replications: 1\ngrid: {n: [[1]]}", "must be a number"),
        ("replications: 1\ngrid:\n  n: 20, 50", "square brackets"),
        ("replications: 1\ngrid:\n  effect: [0,5]\n  n: 0,5", "square brackets"),
        ("replications: 1\ngrid: {method: [a]}", "reserved"),
        ("replications: 1\ngrid: " + str({name: list(range(10)) for name in "abcdef"}), "limit"),
        ("title: " + "[" * 5000, "nested"),
        ("title: !!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
)
def test_mistakes_are_named(study, tmp_path, text, message):
    with pytest.raises(jb.InputError, match=message):
        jb.run_study(study(text), tmp_path / "out")


def test_missing_files_are_named(study, tmp_path):
    with pytest.raises(jb.InputError, match=r"Cannot read .*absent\.yaml"):
        jb.run_study(tmp_path / "absent.yaml", tmp_path / "out")
    with pytest.raises(jb.InputError, match=r"study file .*absent\.py"):
        jb.run_study(study(), tmp_path / "out", overrides={"study": "absent.py"})
