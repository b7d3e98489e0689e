import json

import pandas as pd
import pytest

from jaxbayes.methods import shrinkage

TEXT = "Site;Effect;SE\n=1+1;2,5;1\n$\\oops$;-1;2\nc;;1\n\x1b[2J;4;1,5\ne;0,5;0,5\n"


def test_a_file_is_shrunk_and_its_labels_stay_text(command, tmp_path):
    (tmp_path / "a.csv").write_text(TEXT)
    options = "shrink", "a.csv", "--estimate", "effect", "--label", "site"
    code, out, err = command(*options, "--out", "b.csv", "--plot", "p.png", "--json")
    expected = shrinkage.shrink([2.5, -1, 4, 0.5], [1, 2, 1.5, 0.5]).value
    assert code == 0
    assert [row["shrunk"] for row in json.loads(out)["estimates"]] == pytest.approx(expected)
    assert "Left out 1 of 5 rows" in err
    assert pd.read_csv(tmp_path / "b.csv")["label"][0] == "'=1+1"
    assert (tmp_path / "p.png").stat().st_size
    assert "\x1b" not in command(*options)[1]


def test_a_zero_error_is_reported_by_its_row(command, tmp_path):
    (tmp_path / "a.csv").write_text("estimate,se\n1,1\n2,0\n3,1\n4,1\n")
    code, _, err = command("shrink", "a.csv")
    assert code == 2
    assert "that of 'row 3' is 0" in err
