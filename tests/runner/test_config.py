import json
from pathlib import Path

import jsonschema
import pytest

import jaxbayes as jb
from jaxbayes.runner import bundled, config_reader, yaml_reader

BASE = "replications: 10\ngrid: {n: [20, 50], effect: 0.5}\n"


def test_scalars_read_as_people_mean_them(study):
    path = study("replications: 1e4\ngrid: {a: [1e-3, 1], b: [010, 1_000], c: [no, on], d: true}")
    loaded = config_reader.load(path, {})
    assert loaded.replications == 10_000
    assert loaded.grid == {"a": [0.001, 1.0], "b": [10, 1000], "c": ["no", "on"], "d": [True]}
    assert type(loaded.grid["a"][1]) is float


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(study, encoding):
    path = study(BASE + "title: Größe\n")
    expected = config_reader.load(path, {})
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert config_reader.load(path, {}) == expected


def test_an_override_may_leave_out_a_published_cell(study):
    path = study(BASE + "published: [{where: {n: 50}, measure: mean, value: '0.5'}]")
    assert config_reader.load(path, {"grid.n": [5, 20]}).grid["n"] == [5, 20]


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
        (BASE + "measures: {m: {kind: avg, of: mean}}", "measures.m: unknown kind 'avg'"),
        (BASE + "measures: {m: {kind: covrage}}", "Did you mean 'coverage'"),
        (BASE + "measures: {m: {kind: power, of: mean}}", "kind `rate`"),
        (BASE + "measures: {m: {kind: bias, of: mean}}", "takes the keys of, truth"),
        (BASE + "measures: {m: {kind: mean, of: mean, above: 1}}", "given above, of"),
        (BASE + "measures: {m: {kind: bias, of: mean, truth: efect}}", "Did you mean 'effect'"),
        (BASE + "measures: {m: {kind: bias, of: mean, truth: truth.mu}}", "simulate returns no"),
        (BASE + "measures: {m: {kind: rate, of: mean}}", "true or false. Or add `above`"),
        (BASE + "measures: {m: {kind: mean, of: mean, versus: b}}", "versus: unknown name 'b'"),
        (BASE + "measures: {m: {kind: relative_efficiency, of: mean}}", "needs `versus`"),
        (BASE + "measures: {m: {kind: loss, of: mean, truth: 0, loss: f}}", "must define f"),
        (
            BASE + "measures: {m: {kind: empirical_se, of: mean, pool: true}}",
            "spread of an average",
        ),
        (
            BASE + f"published: {2 * [{'where': {'n': 20}, 'measure': 'm', 'value': '1'}]}",
            "already",
        ),
        (BASE + "target_se: 0", "target_se: .*greater than 0"),
        (BASE + "inputs: {table: absent.csv}", "'table' is reserved"),
        (BASE + "inputs: {rows: absent.csv}", r"Cannot read the input .*absent\.csv"),
        (BASE + "cells: [{n: 1}]", "only one of"),
        (BASE + "cells: [{a: 1, b: 2}, {a: 2}]", "cells.1: give a level of 'b'"),
        (BASE + "cells: [{size: 1}, {sise: 2}]", "cells.1: .*Did you mean 'size'"),
        (BASE + "cells: [{a: 1}, {a: 1.0}]", "listed twice"),
        (BASE + "exclude: [{n: 30}]", "exclude.0: n has no level 30"),
        (BASE + "exclude: [{effect: 0.5}]", "no cell of the grid is left"),
        (
            "replications: 1\ngrid: " + str({"n": list(range(20_001)), "effect": 0.5}),
            "compilations",
        ),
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


def test_listed_cells_are_crossed_with_the_grid_less_exclusions(study):
    design = "cells: [{n: 20, p: 1}, {n: 50, p: 2.5}]\ngrid: {a: [x, y]}\nexclude: [{n: 50, a: x}]"
    cells = config_reader.load(study("replications: 1\n" + design)).cells()
    assert [tuple(cell.values()) for cell in cells] == [(20, 1, "x"), (20, 1, "y"), (50, 2.5, "y")]
    assert type(cells[0]["p"]) is float


def test_an_override_changes_one_use_of_a_shared_section(study):
    path = study(BASE + "methods: {a: &shared {function: noisy}, b: *shared}")
    methods = config_reader.load(path, {"methods.a.options.scale": 2}).methods
    assert (methods["a"].options, methods["b"].options) == ({"scale": 2}, {})


def test_the_published_schema_is_current_and_agrees_with_the_reader():
    schema = json.loads((Path(__file__).parents[2] / "docs/config.schema.json").read_text())
    assert schema == jb.config_schema(), "Run: jaxbayes schema > docs/config.schema.json"
    checker = jsonschema.Draft202012Validator(schema)
    for path in bundled.configs().values():
        checker.validate(yaml_reader.read_file(path))
        checker.validate(config_reader.load(path).written())
    base = {"study": "a.py", "replications": 1}
    assert checker.is_valid(base | {"grid": {"n": 1}, "cells": [{"p": 2}]})
    for wrong in [{"seeds": 1}, {"grid": {"n": []}}, {"measures": {"m": {"kind": "avg"}}}]:
        assert not checker.is_valid(base | wrong)
