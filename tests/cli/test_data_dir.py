import json

import pytest

from jaxbayes.runner import config_reader, needs
from jaxbayes.runner.files import Files

SOURCE = "R package sums: write.csv(sums::rows, 'rows.csv', row.names = FALSE)"
CONFIG = f"""
study: needy.py
replications: 2
grid: {{n: [1, 2]}}
inputs: {{numbers: {{file: rows.csv, source: "{SOURCE}"}}}}
methods: {{read: {{traced: false}}}}
table: {{rows: [n], columns: [method, measure]}}
published:
  - {{where: {{n: 1}}, measure: total, value: "7.0"}}
  - {{where: {{n: 2}}, measure: total, value: "14.0"}}
"""
CODE = """
def simulate(key): return 0.0
def analyse(seed, data, *, n, numbers): return {"total": n * float(numbers.read_text())}
"""


@pytest.fixture
def needy(tmp_path, monkeypatch):
    (home := tmp_path / "shipped").mkdir()
    (home / "needy.py").write_text(CODE)
    (path := home / "needy.yaml").write_text(CONFIG)
    monkeypatch.setattr("jaxbayes.runner.bundled.configs", lambda: {"needy": path, "next": path})
    return path


def test_without_its_file_every_published_cell_needs_data(command, needy, tmp_path):
    status, out, _ = command("reproduce", "--all", "--json")
    cells = json.loads(out)["cells"]
    assert status == 0
    assert [(cell["study"], cell["published"]) for cell in cells] == [
        (study, value) for study in ("needy", "next") for value in (7, 14)
    ]
    assert all(cell["verdict"] == "needs data" and SOURCE in cell["note"] for cell in cells)
    assert (cells[0]["row"], cells[0]["value"], cells[0]["se"]) == ("n=1", None, None)
    status, out, _ = command("reproduce", "needy", "--data-dir", tmp_path)
    assert (status, out.count("needs data")) == (0, 2)
    assert SOURCE in out
    assert f"not in {tmp_path}" in out


def test_run_names_the_source_and_a_wrong_folder_or_key_is_refused(command, needy):
    for options, text in [
        ((), SOURCE),
        (("--data-dir", "absent"), "absent is not a folder"),
        (("--set", "inputs.numbers={file: a.csv}"), "inputs.numbers.source: this key is missing"),
    ]:
        status, _, err = command("run", needy, *options)
        assert status == 2
        assert text in " ".join(err.split())
    assert command("reproduce", "needy", "--data-dir", "absent")[0] == 2


def test_the_file_is_found_in_the_folder_and_again_by_a_stored_run(command, needy, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/rows.csv").write_text("7")
    options = "--data-dir", "mine", "--out", "kept", "--devices", 1, "--json"
    cells = json.loads(command("reproduce", "needy", *options)[1])["cells"]
    assert [(cell["value"], cell["verdict"]) for cell in cells] == [(7, "agrees"), (14, "agrees")]
    replay = command("replay", "kept", "--replication", 0, "--where", "n=2", "--json")
    assert json.loads(replay[1])["outputs"][0]["replayed"] == 14


def test_a_copy_keeps_the_entry_and_looks_beside_its_config(command, needy, tmp_path):
    assert command("new", "mine", "--from", "needy")[0] == 0
    assert SOURCE in (tmp_path / "mine.yaml").read_text()
    config = config_reader.load(tmp_path / "mine.yaml")
    assert SOURCE in needs.lacking(config, tmp_path)
    (tmp_path / "rows.csv").write_text("3")
    assert Files.read(config, tmp_path).inputs["numbers"].path == tmp_path / "rows.csv"
