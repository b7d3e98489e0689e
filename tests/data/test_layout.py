import pytest

from jaxbayes.data import TableError

XY = {"x": [1.5, -2.25, 30.0], "y": [4.0, 5.0, 6.5]}
CLEAN = "x,y\n1.5,4\n-2.25,5\n30,6.5\n"

SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "    x    y\n  1.5    4\n-2.25    5\n   30  6.5\n",
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "header case and spaces": CLEAN.replace("x,y", " X , Y "),
    "blank rows": "\n\nx,y\n\n1.5,4\n   \n-2.25,5\n,\n30,6.5\n,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data": "x,y\n1.5,4,\n-2.25,5,,\n30,6.5,\n",
    "trailing separator in the header": CLEAN.replace("x,y", "x,y,"),
    "quotes after spaces": '"x", "y"\n"1.5", "4"\n"-2.25", "5"\n"30", "6.5"\n',
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "write.csv": '"","x","y"\n"1",1.5,4\n"2",-2.25,5\n"3",30,6.5\n',
    "write.csv2": '"";"x";"y"\n"1";1,5;4\n"2";-2,25;5\n"3";30;6,5\n',
    "write.table": '"x" "y"\n"1" 1.5 4\n"2" -2.25 5\n"7" 30 6.5\n',
    "write.table with commas": '"x","y"\n"a",1.5,4\n"b",-2.25,5\n"c",30,6.5\n',
    "write.table without quotes": "x\ty\n1\t1.5\t4\n2\t-2.25\t5\n3\t30\t6.5\n",
    "pandas index": ",x,y\n0,1.5,4\n1,-2.25,5\n2,30,6.5\n",
    "savetxt": "# x y\n1.5 4\n-2.25 5\n30 6.5\n",
    "savetxt with commas": "# " + CLEAN,
    "quoted decimal commas": 'x,y\n"1,5",4\n"-2,25",5\n30,"6,5"\n',
    "decimal commas and spaces": "x y\n1,5 4\n-2,25 5\n30 6,5\n",
}
NOTED = {
    "title": ("Lake survey, 2024\n\n" + CLEAN, "row 1 ('Lake survey 2024') above the header"),
    "padded title": ("Lake survey,\n" + CLEAN, "row 1 ('Lake survey') above the header"),
    "details": ("Site,North\nn,3\n\n" + CLEAN, "rows 1 and 2"),
    "comments": ("# Exported: today\n# by me, here\n" + CLEAN, "rows 1 and 2"),
    "units": (CLEAN.replace("y\n", "y\nkg,mg/l\n"), "row 2 ('kg mg/l') as a row of units"),
    "bracketed units": (CLEAN.replace("y\n", "y\n[furlong],\n"), "as a row of units"),
    "total": (CLEAN + "Total,15.5\n", "row 5 ('Total 15.5') as a total"),
    "summaries": (CLEAN + "\nMean,5.2\nSD,1.3\nSource: us\n", "rows 6, 7 and 8"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_the_way_a_file_is_saved_changes_nothing(read, text):
    table = read(text)
    chosen = table.select(["x", "y"])
    assert [name.lower() for name in table.names] == ["x", "y"]
    assert chosen.frame.to_dict("list") == XY
    assert (chosen.notes, chosen.num_dropped) == ((), 0)


@pytest.mark.parametrize(("text", "note"), NOTED.values(), ids=NOTED)
def test_rows_around_the_data_are_skipped_with_a_note(read, text, note):
    chosen = read(text).select(["x", "y"])
    assert chosen.frame.to_dict("list") == XY
    assert len(chosen.notes) == 1
    assert note in chosen.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "x\n1.5\n-2.25\n30\n",
        "x\n1,5\n-2,25\n30\n",
        "x\n1,50\n-2,25\n30,00\n",
        "x;\n1,5;\n-2,25;\n30;\n",
        "x,\n1.5,\n-2.25,\n30,\n",
        "x,\n1,5,\n-2,25,\n30,\n",
        "body mass\n1.5\n-2.25\n30\n",
        "Lakes, 2024\n\nx\n1,5\n-2,25\n30\n",
        'Lakes\n""\nx\n1.5\n-2.25\n30\n',
        "x\nkg\n1.5\n-2.25\n30\n",
        '"","x"\n"1",1.5\n"2",-2.25\n"3",30\n',
        '"x"\n"1" 1.5\n"2" -2.25\n"3" 30\n',
        ",0\n0,1.5\n1,-2.25\n2,30\n",
        "1.5\n-2.25\n30\n",
        "1,5\n-2,25\n30\n",
        "1,50\n-2,25\n30,00\n",
        "NA\n1.5\n-2.25\n30\n",
        "# Source: us\n1.5\n-2.25\n30\n",
    ],
)
def test_a_single_column(read, text):
    table = read(text)
    (name,) = table.numeric_names()
    assert table.select([name]).frame[name].tolist() == XY["x"]


def test_a_file_without_a_header_keeps_its_first_row(read):
    chosen = read("a,1.5,4\nb,2.5,5\n").select(["column 2", "column_3"])
    assert chosen.frame.to_numpy().tolist() == [[1.5, 4], [2.5, 5]]
    assert "no header" in chosen.notes[0]
    assert len(read("yes\nno\nyes\n").select(flags=["column_1"]).frame) == 3


@pytest.mark.parametrize("text", ["12kg\n13\n14\n", "about 12\n13\n", "1.5,abc\n2,3\n4,5\n"])
def test_a_doubtful_header_is_noted(read, text):
    assert "Row 1 is read as the header" in read(text).notes[0]


def test_a_failed_formula_is_no_header(read):
    with pytest.raises(TableError, match="Row 1 of column 'column_1' is '#DIV/0!'"):
        read("#DIV/0!\n1\n2\n").select(["column_1"])


def test_years_can_be_names(read):
    assert read("land,2019,2020\nA,1.5,2\nB,3,4\n").names == ("land", "2019", "2020")


def test_pairs_of_integers_without_a_header_need_the_decimal_mark(read):
    with pytest.raises(TableError, match=r"'1,5' could be one number or two.*--decimal"):
        read("1,5\n2,25\n")
    for decimal, expected in [(",", [[1.5], [2.25]]), (".", [[1, 5], [2, 25]])]:
        table = read("1,5\n2,25\n", decimal=decimal)
        assert table.select(table.names).frame.to_numpy().tolist() == expected
    assert read("x,y\n1,5\n2,25\n").names == ("x", "y")


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(read):
    table = read('Title\n\nx,note\n1,"two\nlines"\n\n2,b\n')
    assert table.select(["x"]).frame.index.tolist() == [4, 6]


@pytest.mark.parametrize("last", ["average", "SD"])
def test_a_category_is_not_taken_for_a_total(read, last):
    chosen = read(f"kind,x\naverage,1\ngood,2\n{last},7\n").select(["x"])
    assert chosen.frame["x"].tolist() == [1, 2, 7]


def test_a_subtotal_is_noted(read):
    assert "row 4 as data" in read("id,x\na,1\nb,2\nTotal,3\nc,5\n").notes[0]


def test_rows_between_ditto_marks_are_noted(read):
    assert "several lines in row 3" in read('x,site\n1,a\n2,"\n3,"\n4,b\n').notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3\n4,5\n", "Row 3 has 1 field, but row 1 has 2"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Row 3 has 3 fields, but row 1 has 2"),
        ("id,x\n1,2,5\n2,3,5\n3,4,5\n", "decimal comma"),
        ("id,x,\na,2,5,\nb,3,5,\n", "decimal comma"),
        ("x,y,x\n1,2,3\n", "Columns 1 and 3 are both named 'x'"),
        ("x,y\n", "no rows of data"),
        ("", "empty"),
        ("\n \n", "empty"),
        (",,\n,,\n", "empty"),
        ('x,note\n1,a\n2,"b\n3,c\n', "Row 3 opens a quotation mark"),
        ("x\n1 kg\n2 kg\n", "Row 2 of column 'x' is '1 kg'"),
        ("x\n1,5\nca. 2,5\n3,5\n", "Row 3 of column 'x' is 'ca. 2,5'"),
        ("Survey\nx\n1\n2\n", "If row 2 is the header"),
        ("x,y\nstone,furlong\n1,2\n3,4\n", "Row 2 of column 'x' is 'stone'.*units"),
        ("x\n1\n2\n3\nThe end\n", "Row 5 of column 'x' is 'The end'.*footnote"),
        ("x\n1.5\n2\n3\n4\n5\n\n15.5\n", "Row 8 of column 'x' equals the sum"),
    ],
)
def test_a_broken_layout_names_its_cause(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text).select(["x"])
