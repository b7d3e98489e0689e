import json

import numpy as np
import pandas as pd
import pytest

from jaxbayes.data import load
from jaxbayes.methods import linear


@pytest.fixture
def crime(tmp_path):
    data = load("uscrime")[["y", "M", "Ed", "Po1", "Ineq", "Prob"]]
    data = data.rename(columns={"Po1": "police.60", "Ineq": "income gap"})
    data.to_csv(tmp_path / "a.csv", index=False)
    return data


def test_json_has_the_librarys_probabilities_and_predictions(command, crime, tmp_path):
    crime.head(3).drop(columns="y").to_csv(tmp_path / "new.csv", index=False)
    options = "--prior", "g", "--g", "47", "--model-prior", "uniform", "--force", "income gap,M"
    code, out, _ = command("select", "a.csv", "y ~ .", *options, "--predict", "new.csv", "--json")
    priors = {"prior": "g", "model_prior": "uniform", "force": ["income gap", "M"]}
    expected, found = linear.average(crime.iloc[:, 1:], crime["y"], **priors), json.loads(out)
    assert (code, found["exact"], found["reliable"]) == (0, True, True)
    assert found["inclusion"] == pytest.approx(
        dict(zip(expected.names, expected.inclusion, strict=True))
    )
    assert tuple(found["top_models"][0]["terms"]) == expected.top_model
    means = [row["mean"] for row in found["predictions"]]
    np.testing.assert_allclose(means, expected.predict(crime.head(3))["mean"])


def test_identifiers_copies_and_constants_are_named_and_labels_stay_text(command, crime, tmp_path):
    extra = {"state": [f"s{i}" for i in range(47)], "one": 1, "$\\oops$\x1b[2J": 2 * crime["Ed"]}
    crime.assign(**extra).to_csv(tmp_path / "b.csv", index=False, sep=";", decimal=",")
    plain = json.loads(command("select", "a.csv", "y ~ .", "--json")[1])
    _, out, err = command("select", "b.csv", "y ~ .", "--json")
    found = json.loads(out)["inclusion"]
    assert {name: found[name] for name in plain["inclusion"]} == pytest.approx(plain["inclusion"])
    assert all(word in err for word in ("'state'", "'one'", "Copies"))
    code, out, _ = command("select", "b.csv", "y ~ .", "--plot", "p.png")
    assert code == 0
    assert "\x1b" not in out
    assert "Median model: " in out
    assert (tmp_path / "p.png").stat().st_size


def test_a_sparse_fit_lists_what_it_kept(command, crime):
    found = json.loads(command("select", "a.csv", "y ~ .", "--prior", "lasso", "--json")[1])
    assert "police.60" in found["selected"]
    assert len(pd.DataFrame(found["coefficients"])) >= 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["y ~ police"], "police.60"),
        (["y ~ __import__('os').remove('a.csv')"], "__import__"),
        (["y ~ .", "--prior", "horseshoe", "--force", "M"], "--force is for model averaging"),
        (["y ~ .", "--prior", "bic", "--g", "3"], "g belongs to the prior 'g'"),
        (["y ~ .", "--force", "Edu"], "'Ed'"),
    ],
)
def test_mistakes_are_named(command, crime, tmp_path, arguments, message):
    code, out, err = command("select", "a.csv", *arguments)
    assert (code, out) == (2, "")
    assert message in err
    assert (tmp_path / "a.csv").exists()
