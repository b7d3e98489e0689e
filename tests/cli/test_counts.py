import json

import numpy as np
import pandas as pd
import pytest

from jaxbayes.methods import counts, trials


@pytest.fixture
def document(command):
    def run(*arguments):
        code, out, err = command(*arguments, "--json")
        assert code == 0, err
        return json.loads(out)

    return run


def test_typed_counts_reach_each_method(document):
    def first(*arguments):
        return document(*arguments)["rows"][0]

    assert first("test", "equal", 14, 25, 6)["log_bf"] == counts.good_test([14, 25, 6]).log_bf
    assert first("test", "homogeneity", "1,5,4,5")["p_value"] == pytest.approx(0.05772, abs=1e-5)
    assert first("test", "hardy-weinberg", 12, 6, 12)["d"] == pytest.approx(6.224, abs=1e-3)
    assert first("test", "bounds", 3, 7, "--payoffs", "1,0")["upper"] == pytest.approx(5 / 12)
    assert first("estimate", "prevalence", 5, 10, "--p", 0.5)["mean"] == pytest.approx(0.5)
    assert first("estimate", "rates", 10, 20)["mean"] == pytest.approx(0.5)
    assert (
        first("design", "single-arm", "--p0", 0.15, "--p1", 0.35, "--alpha", 0.15, "--power", 0.95)[
            "n"
        ]
        == 35
    )
    found = document("test", "population", 38, 42, "--size", 100, "--total", 50)
    assert found["at_most"]["finite"] == pytest.approx(0.885015)


def test_a_file_has_a_table_in_each_row_and_its_labels_stay_text(command, document, tmp_path):
    (tmp_path / "loci.csv").write_text("SNP;aa;Aa;AA\n=1+1;15;13;2\nb;;1;1\n\x1b[2J;90;10;0\n")
    options = "test", "hardy-weinberg", "loci.csv", "--label", "snp"
    rows = document(*options, "--out", "d.csv")["rows"]
    assert [row["d"] for row in rows] == pytest.approx([0.566, 0.439], abs=1e-3)
    assert pd.read_csv(tmp_path / "d.csv")["label"][0] == "'=1+1"
    _, out, err = command(*options)
    assert "\x1b" not in out
    assert "Left out 1 of 3 rows" in err
    (tmp_path / "t.csv").write_text("rater,a,b,c\nx,17,4,8\ny,5,12,0\nz,10,3,13\n")
    assert document("estimate", "table", "t.csv", "--label", "rater")["alpha"] == pytest.approx(
        1.84, abs=1e-3
    )
    lone = document("test", "equal", "t.csv", "--column", "a")["rows"]
    assert [row["log_bf"] for row in lone] == [counts.good_test([17, 5, 10]).log_bf]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("test equal 3 -1", "can't be negative, but is -1."),
        ("test homogeneity 1 5 4", "Give a file, or 4 counts"),
        ("test homogeneity t.csv", "must be a whole number, but is 2.5 in row 3."),
        ("test homogeneity absent.csv", "absent.csv"),
        ("test homogeneity t.csv --out t.csv", "would replace"),
        ("test equal 1,000 2,000", "no thousands separator"),
        ("estimate table totals.csv", "'all' seems to be a total"),
        ("estimate table gap.csv", "Write 0 where none was seen"),
        ("design allocate gap.csv --factor sex", "has both 'F' and 'f'"),
        ("test equal 3 4 --jsno", "No such option"),
        ("design single-arm --p0 0.4 --p1 0.3", "must be above p0"),
        ("design enrol absent.json p1 a=b", "Cannot read absent.json"),
    ],
)
def test_bad_input_is_named(command, tmp_path, arguments, message):
    (tmp_path / "t.csv").write_text("x,nx,y,ny\n1,5,4,5\n2.5,5,1,5\n")
    (tmp_path / "gap.csv").write_text("sex,a,b\nF,1,5\nf,,7\nM,4,2\n")
    (tmp_path / "totals.csv").write_text("a,b,all\n1,5,6\n2,7,9\n")
    code, _, err = command(*arguments.split())
    assert code == 2
    assert message in err


def test_a_trial_is_allocated_and_its_subgroup_reported(command, document, tmp_path):
    assert command("design", "start", "t.json", "sex=F,M", "--arms", "drug", "placebo")[0] == 0
    first, again = (document("design", "enrol", "t.json", "007", "Sex=f") for _ in range(2))
    assert (first["is_new"], again) == (True, first | {"is_new": False})
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sex": rng.choice(["F", "M"], 80), "site": rng.choice(["n", "s"], 80)})
    table.to_csv(tmp_path / "p.csv", index=False)
    factors = "--factor", "sex", "--factor", "site"
    arms = np.array(
        [row["arm"] for row in document("design", "allocate", "p.csv", *factors)["rows"]]
    )
    assert arms.tolist() == trials.allocate(table).arm.tolist()
    table = table.assign(
        arm=np.where(arms, "drug", "placebo"),
        y=3.0 * arms * (table["sex"] == "F") + rng.normal(size=80),
    )
    table.to_csv(tmp_path / "p.csv", index=False)
    options = "--outcome", "y", "--treated", "arm=drug", "--trials", 2000
    assert document("design", "subgroups", "p.csv", *factors, *options)["subgroups"] == [
        "sex: an effect for F only"
    ]
