import numpy as np
import pytest

from jaxbayes.data import TableError


def column(*cells):
    return "id;x\n" + "".join(f"r{i};{cell}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize("mark", ".,")
def test_numbers_round_trip_exactly(read, mark):
    rng = np.random.default_rng(0)
    x = [5e-324, 1.7976931348623157e308, 0.1]
    x += (rng.normal(size=30_000) * 10.0 ** rng.integers(-30, 30, 30_000)).tolist()
    # The title makes the rows ragged, which takes the other parser.
    for title in ["", "Title\n"]:
        table = read(title + column(*(repr(value).replace(".", mark) for value in x)))
        assert table.select(["x"]).frame["x"].tolist() == x


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["+1", ".5", "2.", "1E3", "\N{MINUS SIGN}4"], [1, 0.5, 2, 1000, -4]),
        (["1,234.5", "2,000", "12"], [1234.5, 2000, 12]),
        (["1.234,5", "2.000", "12"], [1234.5, 2000, 12]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1\N{NO-BREAK SPACE}234,5", "2 000", "1'500"], [1234.5, 2000, 1500]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1.234", "2.5"], [1.234, 2.5]),
    ],
)
def test_a_column_shows_its_own_notation(read, cells, expected):
    chosen = read(column(*cells)).select(["x"])
    assert (chosen.frame["x"].tolist(), chosen.notes) == (expected, ())


@pytest.mark.parametrize("text", [column("1,234", "2,500"), "x\n1,234\n2,500\n"])
def test_a_comma_before_three_digits_needs_the_decimal_mark(read, text):
    with pytest.raises(TableError, match=r"Row 2 of column 'x' is '1,234'.*--decimal ,"):
        read(text).select(["x"])
    assert read(text, decimal=",").select(["x"]).frame["x"].tolist() == [1.234, 2.5]
    assert read(text, decimal=".").select(["x"]).frame["x"].tolist() == [1234, 2500]


def test_another_column_can_show_the_decimal_mark_but_not_thousands(read):
    assert read("x;y\n1,234;0,5\n").select(["x"]).frame["x"].tolist() == [1.234]
    with pytest.raises(TableError, match="thousands separator"):
        read("x;y\n1.234;0,5\n").select(["x"])


def test_a_point_before_three_digits_is_noted_where_it_may_mark_thousands(read):
    assert read("x\n9.172\n9.350\n").select(["x"]).notes == ()
    for text in [column("9.172", "9.350"), "x\n9.172\n935\n"]:
        chosen = read(text).select(["x"])
        assert chosen.frame["x"].iloc[0] == 9.172
        assert "separates thousands" in chosen.notes[0]


def test_one_grouped_number_among_many_plain_ones_is_not_missed(read):
    with pytest.raises(TableError, match="thousands separator"):
        read("x;y\n" + "12;0,5\n1.234;0,5\n" + "12;0,5\n" * 1000).select(["x"])


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("about 3", "is not a number"),
        ("<0.5", "is not a number"),
        ("3 kg", "is not a number"),
        ("10²", "is not a number"),
        ("1_000", "is not a number"),
        ("#DIV/0!", "is not a number"),
        ("-", "is not a number"),
        ("2,5", "is not a number with a decimal point"),
        ("2,500", "could be 2.500"),
        ("-Inf", "is infinite"),
        ("1e999", "is infinite"),
    ],
)
@pytest.mark.parametrize("position", [0, 2])
def test_a_bad_cell_is_reported_by_row_and_column(read, cell, problem, position):
    cells = ["1.5", "2.5", "3.5", "4.5"]
    cells.insert(position, cell)
    table = read(column(*cells))
    assert table.numeric_names() == ("x",)
    with pytest.raises(TableError) as error:
        table.select(["x"])
    assert f"Row {position + 2} of column 'x' is '{cell}', which {problem}" in str(error.value)


def test_missing_values_are_counted_in_the_chosen_columns_only(read):
    table = read("x,y,z\n1,2,\nNA,3,a\n4,,b\nNaN,.,c\n5,6,d\n")
    chosen = table.select(["x", "y"])
    assert chosen.frame.to_dict("index") == {2: {"x": 1, "y": 2}, 6: {"x": 5, "y": 6}}
    assert chosen.num_dropped == 3
    assert chosen.notes == (
        "Left out 3 of 5 rows for missing values (2 in 'x' and 2 in 'y'): rows 3, 4 and 5.",
    )


def test_gaps_in_a_single_column_are_reported(read):
    chosen = read('x\n1\n\n2\n""\n4\n\n').select(["x"])
    assert (chosen.frame["x"].tolist(), chosen.num_dropped) == ([1, 2, 4], 1)
    assert chosen.notes[0] == "Skipped blank row 3."


def test_flags_and_labels(read):
    table = read("x,died,arm\n1,Yes,None\n2,0,b\n3,TRUE,b\n4,,c\n5,no,NA\n")
    frame = table.select(["x"], flags=["Died"], labels=["arm"]).frame
    assert frame.dtypes.astype(str).tolist() == ["float64", "bool", "category"]
    assert frame["Died"].tolist() == [True, False, True]
    assert frame["arm"].cat.categories.tolist() == ["None", "b"]
    with pytest.raises(TableError, match="Row 3 of column 'x' is '2', which is neither true"):
        table.select(flags=["x"])


def test_names_match_loosely_unless_two_are_alike(read):
    table = read(" Body  Mass ,sepal.length,t,T,Na,day,bp\n1,2,3,4,5,2024-01-31,<140\n")
    assert table.numeric_names() == ("Body Mass", "sepal.length", "t", "T", "Na")
    frame = table.select(["bodymass", "Sepal_Length", "T"]).frame
    assert frame.to_dict("list") == {"bodymass": [1], "Sepal_Length": [2], "T": [4]}
    assert table.resolve("body_mass") == "Body Mass"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["wieght"], "no column 'wieght'. Did you mean 'weight'"),
        (["ab"], "fits the columns 'AB' and 'Ab'"),
        (["weight", "Weight"], "chosen twice"),
        (["site"], "Row 2 of column 'site' is 'a', and most of that column is not numbers"),
        (["empty"], "'empty' has no values"),
        (["AB", "Ab"], "Every row has a missing value"),
        ([], "No column was chosen"),
    ],
)
def test_a_bad_choice_names_its_cause(read, names, message):
    table = read("weight,site,empty,AB,Ab\n1,a,,1,\n2,b,,,2\n")
    with pytest.raises(TableError, match=message):
        table.select(names)
