import json
import math

import numpy as np
import pandas as pd
import pytest

from jaxbayes.data import load


@pytest.mark.long_run
def test_compare_gives_the_pima_bayes_factor(command, tmp_path):
    load("pima_te").to_csv(tmp_path / "pima.csv", index=False)
    formulas = "type ~ 0 + glu + bp", "type ~ 0 + glu + bp + ped"
    options = "--family", "probit", "--prior", "g", "--sensitivity", "--json"
    code, out, _ = command("compare", tmp_path / "pima.csv", *formulas, *options)
    small, large = json.loads(out)["models"]
    factor = math.exp(small["log_z"] - large["log_z"])
    assert (code, small["formula"], small["reliable"]) == (0, formulas[0], True)
    assert abs(factor - 3.10740614) < 4 * factor * math.hypot(small["se"], large["se"]) < 0.012
    # A prior that is twice as wide costs the extra coefficient about log 2.
    assert large["log_bf_double"] - large["log_bf"] == pytest.approx(-math.log(2), abs=0.1)


@pytest.mark.slow
def test_fit_reads_yes_and_no_and_predicts_from_other_files(command, tmp_path):
    table = pd.DataFrame({"mean": np.repeat(["a", "b"], 40), "Vote": "no"})
    table.loc[10:49, "Vote"] = "yes"
    table.to_csv(tmp_path / "poll.csv", index=False)
    (tmp_path / "census.csv").write_text("mean,count\na,300\nb,100\n")
    (tmp_path / "new.csv").write_text("mean\nc\n")
    start = "fit", tmp_path / "poll.csv", "vote ~ mean", "--no-evidence"
    options = "--census", tmp_path / "census.csv", "--plot", tmp_path / "fit.png"
    code, out, _ = command(*start, *options, "--json")
    found = json.loads(out)
    assert (code, found["family"], found["event"]) == (0, "logit", "yes")
    assert found["population"][0]["mean"] == pytest.approx(0.625, abs=0.01)
    assert (tmp_path / "fit.png").stat().st_size
    assert "mean_ " in command(*start, *options[:2], "--by", "mean")[1]
    code, _, err = command(*start, "--predict", tmp_path / "new.csv")
    assert code == 2
    assert "new.csv" in err
    assert "has not seen" in err
