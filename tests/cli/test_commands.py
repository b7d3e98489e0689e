import json

import pandas as pd
import pytest


def test_run_prints_a_table_and_stores_results(command, study, tmp_path):
    code, out, err = command("run", study(), "--set", "grid.n=[5, 9]", "--set", "replications=50")
    assert code == 0
    assert "n=9, effect=0.5" in out
    assert "100%" in err
    assert len(pd.read_parquet(tmp_path / "results/mean/replications")) == 100


def test_json_is_one_document_whatever_the_study_prints(command, study):
    code = "print('hi')\ndef simulate(key): return -1.0\ndef analyse(key, x): return {'x': x**0.5}"
    status, out, _ = command("run", study("replications: 3", code), "--json")
    (cell,) = json.loads(out)["cells"]
    assert (status, cell["value"], cell["failed"]) == (0, None, 3)


def test_a_study_from_shards_to_tables_data_and_a_replay(command, study):
    path = study()
    assert "Analyses to run: 100" in command("run", path, "--dry-run", "--shard", "1/2")[1]
    assert json.loads(command("run", path, "--dry-run", "--json")[1])["work"][0]["remaining"] == 200
    shards = [f"results/mean-shard-{i}-of-2" for i in (1, 2)]
    assert [command("run", path, "--shard", f"{i}/2")[0] for i in (1, 2)] == [0, 0]
    status, out, err = command("merge", shards[0], "--json")
    assert (status, json.loads(out)["missing"]) == (
        2,
        [{"n": 20, "effect": 0.5, "first": 100, "last": 199}],
    )
    assert "100 of 200 analyses are missing" in err
    assert command("merge", *shards)[0] == 0
    measure = "measures.bias={kind: bias, of: mean, truth: effect}"
    assert "toprule" in command("report", "results/mean", "--set", measure, "--format", "latex")[1]
    assert "bias" in command("report", "results/mean")[1]
    replay = command("replay", "results/mean", "--replication", 3, "--where", "n=20", "--json")
    (output,) = json.loads(replay[1])["outputs"]
    assert output["replayed"] == pytest.approx(output["stored"])
    assert "data-1.csv" in command("export", "results/mean")[1]
    data = pd.read_csv("results/mean/data/data-1.csv").query("replication == 3")
    assert data["data"].mean() == pytest.approx(output["stored"])
    goal = "--factor", "effect", "--measure", "mean", "--goal", 1, "--between", 0, 4
    (solution,) = json.loads(command("solve", path, *goal, "--json")[1])["solutions"]
    assert abs(solution["value"] - 1) < 4 * solution["se"] < 0.1
    assert "±" in command("solve", path, *goal)[1]


def test_new_copies_a_bundled_study(command, tmp_path):
    assert "jaxbayes run mine.yaml" in command("new", "mine", "--from", "mamis")[1]
    assert (tmp_path / "mine.py").exists()
    assert command("new", "mine")[0] == 2


def test_list_names_the_bundled_studies(command):
    studies = json.loads(command("list", "--json")[1])["studies"]
    titles = {entry["name"]: entry["title"] for entry in studies}
    assert "Table 14.1" in titles["pima-evidence"]
    assert "MAMIS" in titles["mamis"]
    text = command("list")[1]
    assert all(name in text for name in titles)


@pytest.mark.slow
def test_the_calibration_study_builds_and_weighs_models_in_several_processes(command):
    targets = "grid.target=[binomial-1, five-modes-2]"
    options = "--set", targets, "--set", "replications=6", "--devices", "2", "--json"
    status, out, _ = command("reproduce", "evidence-calibration", *options)
    cells = json.loads(out)["cells"]
    assert status == 0
    assert [cell["value"] for cell in cells if "usable" in cell["column"]] == [1, 1]
    assert all(abs(cell["value"]) < 1e-3 for cell in cells if "bias" in cell["column"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "absent.yaml"], "Cannot read absent.yaml"),
        (["run", "mean.py"], "mean.py"),
        (["run", "mean.yaml", "--set", "replication=3"], "Did you mean 'replications'"),
        (["run", "mean.yaml", "--set", "3"], "KEY=VALUE"),
        (["run", "mean.yaml", "--devices", "0"], "devices must be"),
        (["run", "mean.yaml", "--out", "mean.py"], "is a file"),
        (["run", "mean.yaml", "--out", "mean.py/below"], "Cannot write"),
        (["run", "mean.yaml", "--shard", "3/2"], "I at most N"),
        (["run", "mean.yaml", "--cluster", "nonsense://x"], "Cannot reach"),
        (["report", "."], "no run.json"),
        (["merge", "absent"], "no run.json"),
        (["reproduce", "pima"], "pima-evidence"),
        (["reproduce"], "--all"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(command, study, arguments, message):
    study()
    code, out, err = command(*arguments)
    assert (code, out) == (2, "")
    assert message in err
    assert "Traceback" not in err


@pytest.mark.optimised
@pytest.mark.slow
def test_reproduce_compares_table_14_1_with_the_book(command, tmp_path):
    code, out, _ = command("reproduce", "pima-evidence", "--quick", "--json", "--out", "kept")
    cells = {(cell["row"], cell["column"]): cell for cell in json.loads(out)["cells"]}
    assert (code, len(cells)) == (0, 14)
    assert cells["median", "chib"]["published"] == 3.104
    for (row, column), cell in cells.items():
        if row == "median":
            assert abs(cell["value"] - 3.10740614) < 4 * cell["se"]
        if cell["published"] and (row, column) != ("sd", "bridge"):
            assert cell["verdict"] == "agrees"
    assert cells["sd", "default"]["value"] < 3e-4
    # Each estimator's own error bar describes its distance from the exact value.
    table = pd.read_parquet(tmp_path / "kept/replications").query("reliable")
    squares = (((table["b01"] - 3.10740614) / table["b01_se"]) ** 2).groupby(table["method"]).mean()
    assert len(squares) == 6
    assert squares.between(0.2, 2.8).all()
