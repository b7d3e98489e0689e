import pandas as pd
import pytest

import jaxbayes as jb
from jaxbayes.runner import config_reader, reports, verdicts

GRID = "replications: 20\ngrid: {n: [20, 50], effect: [0.0, 0.5, 1]}\n"
ONLY = GRID + "only: [{n: 20, effect: [0, 0.5]}, {n: 50, effect: 1}]\n"


def summary_of(settings, **columns):
    row = {"measure": "mean", "value": 1.0, "se": 0.01, "used": 20, "unreliable": 0, "failed": 0}
    return pd.DataFrame([cell | row | columns for cell in settings.cells()])


def test_only_leaves_cells_out_and_changes_no_number(study, tmp_path):
    every = jb.run_study(study(GRID), tmp_path / "every").summary
    some = jb.run_study(study(ONLY), tmp_path / "some").summary
    pd.testing.assert_frame_equal(some, every.iloc[[0, 1, 5]].reset_index(drop=True))


def test_an_override_narrows_the_listed_cells(study):
    path = study(ONLY + "published: [{where: {n: 50}, measure: mean, value: '1'}]")
    assert config_reader.load(path, {"grid.effect": [0.5]}).cells() == [{"n": 20, "effect": 0.5}]
    with pytest.raises(jb.InputError, match="no cell of the grid is left"):
        config_reader.load(path, {"grid.effect": [7.0]})


def test_each_cell_goes_in_the_first_table_that_takes_it(study):
    table = "table: [{title: Small, where: {n: 20, measure: mean}, rows: [], columns: [effect]}]"
    settings = config_reader.load(study(ONLY + table), {})
    cells = reports.as_json(settings, summary_of(settings))
    assert [(cell.get("table"), cell["row"], cell["column"]) for cell in cells] == [
        ("Small", "", "effect=0.0"),
        ("Small", "", "effect=0.5"),
        (None, "n=50, effect=1.0", "mean"),
    ]


@pytest.mark.parametrize(("se", "verdict"), [(0, "differs"), (0.05, "erratum")])
def test_a_corrected_value_may_have_its_own_error(study, se, verdict):
    erratum = f"erratum: {{reason: Copied., value: '1.100', se: {se}}}"
    entry = f"published: [{{where: {{n: 50}}, measure: mean, value: '9', {erratum}}}]"
    settings = config_reader.load(study(ONLY + entry), {})
    assert verdicts.judge(settings, summary_of(settings))["verdict"].iloc[-1] == verdict


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRID + "only: [{efect: 0}]", "only.0: .*Did you mean 'effect'"),
        (GRID + "only: [{n: [20, 30]}]", "only.0: n has no level 30"),
        (ONLY + "published: [{where: {n: 20}, measure: mean, value: '1'}]", "say which 'effect'"),
        (ONLY + "published: [{where: {n: 20, effect: 1}, measure: mean, value: '1'}]", "`only`"),
        (ONLY + "table: {where: {n: 20}, rows: [], columns: [measure]}", "put 'effect' once"),
        (ONLY + "table: {where: {n: 30}, rows: [], columns: [measure]}", "no level 30"),
    ],
)
def test_mistakes_are_named(study, text, message):
    with pytest.raises(jb.InputError, match=message):
        config_reader.load(study(text), {})


def test_a_vectors_name_picks_all_its_elements(study):
    table = "table: {title: Ends, where: {measure: ends}, rows: [n, effect], columns: [measure]}"
    settings = config_reader.load(study(ONLY + table), {})
    summary = summary_of(settings).assign(measure=["ends[0]", "ends[1]", "mean"])
    assert [cell.get("table") for cell in reports.as_json(settings, summary)] == ["Ends"] * 2 + [
        None
    ]
