"""One sheet of a workbook, as a grid of text."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from jaxbayes.data.cells import is_number
from jaxbayes.data.errors import TableError, listing, quote
from jaxbayes.data.grid import Grid, check_size

SHEET_OPTION = "--sheet NAME (sheet=NAME in Python)"
PREVIEW_ROWS = 200


def read_workbook(path: Path, sheet: str | int | None) -> Grid:
    """The cells of the named sheet, or of the only one that holds data."""
    try:
        # Given a file and not its path, calamine goes by the contents and not the extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name, notes = _only_sheet(book) if sheet is None else (_named_sheet(book, sheet), ())
            cells = _sheet(book, name)
            check_size(cells.total_height + 1, cells.total_width + 1)
            rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
    except PasswordError:
        raise TableError("The workbook has a password. Save a copy without one.") from None
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise TableError(
                f"A sheet is too large ({error}). Delete any cell that lies far outside the table."
            ) from None
        raise TableError(
            f"The file is damaged, or is not a workbook ({error}). If it is text, name it .csv."
        ) from None
    if not rows:
        raise TableError(f"The sheet {quote(name)} is empty.")
    columns = list(zip(*rows, strict=True))
    return Grid(
        [pa.chunked_array([list(map(_text, column))], pa.string()) for column in columns],
        np.full(len(rows), len(columns)),
        stored=[np.array([type(cell) in (int, float) for cell in column]) for column in columns],
        notes=notes,
    )


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        # repr gives the digits that parse back to the same float.
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return cell.value if isinstance(cell, CellError) else str(cell).strip()


def _named_sheet(book: CalamineWorkbook, sheet: str | int) -> str:
    names, wanted = book.sheet_names, str(sheet).strip()
    for name in names:
        if name.strip().casefold() == wanted.casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise TableError(
        f"There is no sheet {sheet!r}. Give its name, or its position from 1, "
        f"among {listing([quote(name) for name in names], limit=30)}."
    )


def _only_sheet(book: CalamineWorkbook) -> tuple[str, tuple[str, ...]]:
    """The sheet to read, and a note if others with contents are passed over."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) == 1:
        return names[0], ()
    previews = {name: _sheet(book, name).to_python(nrows=PREVIEW_ROWS) for name in names}
    filled = [name for name in names if previews[name]]
    if not filled:
        raise TableError("The workbook's visible sheets are empty.")
    if len(filled) == 1:
        return filled[0], ()
    numeric = [
        name
        for name in filled
        if any(is_number(_text(cell)) for row in previews[name] for cell in row)
    ]
    if len(numeric) == 1:
        return numeric[0], (f"Read the sheet {quote(numeric[0])}, the only one with numbers.",)
    raise TableError(
        f"The workbook has several sheets: {listing([quote(name) for name in filled], limit=30)}. "
        f"Choose one with {SHEET_OPTION}."
    )
