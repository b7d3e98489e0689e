import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

RNG = np.random.default_rng(0)
Y = np.concatenate([RNG.normal(10, 1, 60), RNG.normal(20, 1, 40)]).round(2)
QUICK = ("--criteria", "bic,icl", "--max-components", 3)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "data.csv"
    table = pd.DataFrame(
        {"id": range(101), "Length cm": [np.nan, *Y], "dead": ["no", *["yes"] * 100]}
    )
    table.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig")
    return path


def test_a_file_gives_a_choice_memberships_predictions_and_a_plot(command, file, tmp_path):
    (tmp_path / "new.csv").write_text("length_cm\n19.5\n9.5\n")
    extras = "--memberships", "m.csv", "--plot", "p.png", "--predict", "new.csv", "--json"
    code, out, err = command("mixture", file, "--column", "length CM", *QUICK, *extras)
    found = json.loads(out)
    assert (code, found["selected"], found["dropped"]) == (0, {"bic": 2, "icl": 2}, 1)
    assert "Left out 1 of 101 rows" in err
    means = [row["estimate"] for row in found["parameters"] if row["parameter"] == "mean"]
    assert means == pytest.approx([Y[:60].mean(), Y[60:].mean()])
    assert [row["component"] for row in found["predictions"]] == [2, 1]
    rows = pd.read_csv(tmp_path / "m.csv")
    assert rows["row"].tolist() == list(range(3, 103))
    assert rows["component"].tolist() == [1] * 60 + [2] * 40
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_an_event_is_the_reverse_of_censoring(command, file):
    options = "mixture", file, "--column", "length cm", "--family", "weibull", *QUICK
    code, out, _ = command(*options, "--event", "dead")
    assert code == 0
    assert "bic 2, icl 2" in out
    assert "0 of the 100 rows are uncensored" in command(*options, "--censored", "dead")[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Name what to fit with --column: id, Length cm"),
        (["--column", "lenght cm"], "Length cm"),
        (["--column", "dead"], "dead"),
        (["--column", "id", "--criteria", "bci"], "Did you mean 'bic'"),
        (["--column", "id", "--memberships", "data.csv"], "would replace"),
        (["--column", "id", "--plot", "absent/p.png"], "a folder that exists"),
        (["--column", "id", "--plot", "p.doc"], "Unknown plot format"),
    ],
)
def test_a_mistake_exits_with_2_and_its_cause(command, file, options, message):
    code, out, err = command("mixture", file, *options)
    assert (code, out) == (2, "")
    assert message in err


@pytest.mark.skipif(sys.platform != "linux", reason="The cache follows XDG on Linux")
@pytest.mark.slow
def test_a_second_run_reads_its_program_from_disk(file, tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    monkeypatch.delenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS")
    arguments = [sys.executable, "-m", "jaxbayes", "mixture", file, "--column", "length cm", *QUICK]
    settings = {"XDG_CACHE_HOME": str(tmp_path), "JAX_LOG_COMPILES": "1"}
    first, second = (
        subprocess.run(
            map(str, arguments), capture_output=True, text=True, env=os.environ | settings
        )
        for _ in range(2)
    )
    assert (second.returncode, second.stdout) == (0, first.stdout)
    assert ["cache hit for 'jit__block'" in run.stderr for run in (first, second)] == [False, True]
