"""Opening a user's file, by its extension."""

import os
from pathlib import Path

from jaxbayes.data.delimited import read_delimited
from jaxbayes.data.errors import TableError, listing
from jaxbayes.data.layout import find_columns
from jaxbayes.data.table import Table

FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat"], "text"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], "Excel"),
    **dict.fromkeys([".parquet", ".pq"], "Parquet"),
}
# A workbook is compressed, and each of its cells passes through Python.
MAX_BYTES = {"text": 10**9, "Excel": 10**8, "Parquet": 10**9}
SIGNATURES = {b"PK\x03\x04": ".xlsx", b"\xd0\xcf\x11\xe0": ".xls", b"PAR1\x15": ".parquet"}


def read_table(
    path: str | os.PathLike[str], *, sheet: str | int | None = None, decimal: str | None = None
) -> Table:
    """Read a CSV, TSV, Excel or Parquet file.

    Parameters
    ----------
    sheet
        A sheet's name, or its position from 1. Needed only if several sheets hold numbers.
    decimal
        ``"."`` or ``","``. Needed only if the file leaves it open, as ``1,234`` does.

    Raises
    ------
    TableError
        If the file can't be read, or could be read in two ways. The message gives the fix.
    """
    if decimal not in (None, ".", ","):
        raise TableError(f'The decimal mark must be "." or ",", not {decimal!r}.')
    file = Path(path).expanduser()
    try:
        return _read(file, sheet, decimal)
    except FileNotFoundError:
        raise TableError(f"{file}: There is no such file.") from None
    except OSError as error:
        raise TableError(f"{file}: The file can't be read ({error.strerror or error}).") from None
    except TableError as error:
        raise TableError(f"{file}: {error}") from None


def _read(path: Path, sheet: str | int | None, decimal: str | None) -> Table:
    kind = _check_file(path)
    if sheet is not None and kind != "Excel":
        raise TableError(f"Only a workbook has sheets, so leave out the sheet {sheet!r}.")
    # The two binary formats load their libraries only when they are needed.
    if kind == "Parquet":
        from jaxbayes.data.parquet import read_parquet

        return Table(read_parquet(path), decimal=decimal)
    if kind == "Excel":
        from jaxbayes.data.workbook import read_workbook

        grid = read_workbook(path, sheet)
    else:
        grid = read_delimited(path, decimal)
    return Table(*find_columns(grid), decimal=decimal, semicolons=grid.separator == ";")


def _check_file(path: Path) -> str:
    """The file's format, once its name, size and first bytes have passed."""
    size = path.stat().st_size
    if path.is_dir():
        raise TableError("This is a folder. Name a file in it.")
    kind = FORMATS.get(path.suffix.lower())
    if kind is None:
        raise TableError(
            f"The extension is not one of {listing(list(FORMATS))}. "
            "Save the table in one of these formats, or rename the file if it is in one."
        )
    if size == 0:
        raise TableError("The file is empty.")
    if size > MAX_BYTES[kind]:
        raise TableError(
            f"The file is {size / 1e6:,.0f} MB, and the limit for {kind} files is "
            f"{MAX_BYTES[kind] / 1e6:,.0f} MB. Save only the rows and columns that you need."
        )
    with path.open("rb") as file:
        start = file.read(8)
    for signature, suffix in SIGNATURES.items():
        if start.startswith(signature) and FORMATS[suffix] != kind:
            raise TableError(f"The contents look like a {suffix} file. Give it that extension.")
    return kind
