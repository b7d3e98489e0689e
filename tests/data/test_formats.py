import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt
from pyarrow import parquet

from jaxbayes.data import TableError, grid, load, read_table

ROWS = [["x", "died"], [1.234, True], [1 / 3, False], [7, True]]


@pytest.fixture
def workbook(tmp_path):
    """Write sheets of rows to an .xlsx file, and return its path."""

    def write(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for i, row in enumerate(rows):
                    sheet.write_row(i, 0, row)
        return path

    return write


def test_both_kinds_of_workbook(workbook, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate(ROWS):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(tmp_path / "old.XLS")
    for path in [workbook(data=ROWS, unused=[]), tmp_path / "old.XLS"]:
        chosen = read_table(path).select(["x"], flags=["died"])
        assert chosen.frame.to_numpy().tolist() == ROWS[1:]
        assert chosen.notes == ()


def test_a_table_in_the_middle_of_a_sheet_keeps_its_row_numbers(workbook):
    rows = [[], ["Survey"], [], *([None, *row] for row in ROWS), [None, "Total", 2]]
    table = read_table(workbook(data=rows))
    assert table.names == ("x", "died")
    assert table.select(["x"]).frame["x"].to_dict() == {5: 1.234, 6: 1 / 3, 7: 7}


@pytest.mark.parametrize("decimal", [None, ","])
def test_the_decimal_mark_applies_only_to_numbers_stored_as_text(workbook, decimal):
    table = read_table(workbook(data=[["x"], [1.234], ["2,5"], [0.5]]), decimal=decimal)
    assert table.select(["x"]).frame["x"].tolist() == [1.234, 2.5, 0.5]


@pytest.mark.parametrize(
    ("cell", "text"), [(datetime.date(2024, 3, 1), "2024-03-01"), (True, "TRUE")]
)
def test_a_date_or_a_flag_in_a_sheet_is_not_a_number(workbook, cell, text):
    with pytest.raises(TableError, match=f"Row 3 of column 'x' is '{text}'"):
        read_table(workbook(data=[["x"], [1], [cell], [2]])).select(["x"])


def test_a_failed_formula_is_not_a_missing_value(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1, 2])
        sheet.write_formula(3, 0, "=1/0", None, "#DIV/0!")
    with pytest.raises(TableError, match="Row 4 of column 'x' is '#DIV/0!'"):
        read_table(tmp_path / "book.xlsx").select(["x"])


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1, 2])
        sheet.write("XFD1048576", "here")
    with pytest.raises(TableError, match="far outside the table"):
        read_table(tmp_path / "book.xlsx")


def test_several_sheets(workbook):
    assert "'data'" in read_table(workbook(about=[["Read me"]], data=ROWS)).notes[0]
    path = workbook(North=ROWS, South=[["y"], [1]])
    with pytest.raises(TableError, match=r"'North' and 'South'.*--sheet"):
        read_table(path)
    assert all(read_table(path, sheet=sheet).names == ("y",) for sheet in ["south", 2, "2"])
    with pytest.raises(TableError, match="no sheet 'East'"):
        read_table(path, sheet="East")


def test_parquet_of_every_type(tmp_path):
    columns = {
        " x ": [0.1, None, 1 / 3],
        "count": [1, 2, 3],
        "price": [Decimal("1.234"), Decimal("2.500"), Decimal("100.000")],
        "text": ["1,5", "2", "3"],
        "died": [True, None, False],
        "arm": pa.array(["a", "b", "a"]).dictionary_encode(),
        "day": [datetime.date(2024, 3, 1)] * 3,
        "nested": [[1], [2], [3]],
        "ratio": [1, float("inf"), 2],
    }
    parquet.write_table(pa.table(columns), tmp_path / "data.parquet")
    table = read_table(tmp_path / "data.parquet")
    assert table.numeric_names() == ("x", "count", "price", "text", "ratio")
    chosen = table.select(["x", "count", "price", "text"], flags=["died"], labels=["arm", "day"])
    assert chosen.frame.loc[1].tolist() == [0.1, 1, 1.234, 1.5, True, "a", "2024-03-01"]
    assert chosen.frame.index.tolist() == [1, 3]
    with pytest.raises(TableError, match="Row 2 of column 'ratio' is 'inf'"):
        table.select(["ratio"])


def test_the_index_that_pandas_stores_is_no_column(tmp_path):
    pd.DataFrame({"x": [1.0, 2.0, 4.0]}, index=[7, 3, 4]).to_parquet(tmp_path / "data.parquet")
    assert read_table(tmp_path / "data.parquet").names == ("x",)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("data.csv", "größe\n1\n".encode("cp1252"), "not UTF-8"),
        ("data.csv", "x\n1\n".encode("utf-16"), "not UTF-8"),
        ("data.csv", "x\n1\n".encode("utf-16-le"), "not UTF-8"),
        ("data.csv", b"PK\x03\x04...", "look like a .xlsx file"),
        ("data.sav", b"x\n1\n", "not one of .csv"),
        ("data.xlsx", b"x\n1\n", "not a workbook"),
        ("data.xlsx", b"PK\x03\x04...", "damaged"),
        ("data.parquet", b"x\n1\n2\n3\n4\n", "not Parquet"),
    ],
)
def test_an_unreadable_file_names_itself_and_the_cause(tmp_path, name, contents, message):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(TableError, match=f"{name}: .*{message}"):
        read_table(tmp_path / name)


def test_bad_paths_and_options(tmp_path, read):
    with pytest.raises(TableError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(TableError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(TableError, match="Only a workbook has sheets"):
        read("x\n1\n", sheet="data")
    with pytest.raises(TableError, match="decimal mark must be"):
        read("x\n1\n", decimal=";")


def test_the_size_limits(tmp_path, read, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(1_200_000_000)
    with pytest.raises(TableError, match="1,200 MB, and the limit for text files is 1,000 MB"):
        read_table(tmp_path / "huge.csv")
    monkeypatch.setattr(grid, "MAX_CELLS", 5)
    with pytest.raises(TableError, match="3 rows and 2 columns"):
        read("x,y\n1,2\n3,4\n")


def test_the_bundled_mixture_data():
    velocity = load("galaxy")["velocity"]
    assert (len(velocity), velocity[77]) == (82, 26960)
    assert load("acidity")["log_anc"].mean() == pytest.approx(5.1051, abs=5e-5)
    assert load("old_faithful").mean().tolist() == pytest.approx([3.4878, 70.897], abs=5e-4)
