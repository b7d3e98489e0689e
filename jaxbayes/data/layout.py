"""From a grid to named columns: row names, ragged rows and columns that have no name."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxbayes.data.cells import is_word
from jaxbayes.data.columns import Column
from jaxbayes.data.errors import TableError, decimal_option, listing, name_rows
from jaxbayes.data.grid import Grid, is_filled, take
from jaxbayes.data.margins import split_top, trim_bottom
from jaxbayes.data.names import clean_names

# What R, pandas and readr call the row names, also after a file is read and written again.
ROW_NAMES = ("", "Unnamed: 0", "...1")


def find_columns(grid: Grid) -> tuple[list[Column], list[str]]:
    """The columns of data, and notes on what was left out or assumed."""
    rows = grid.filled_rows()
    if not len(rows):
        raise TableError("The file is empty.")
    header_row, body, top_notes = split_top(grid, rows)
    if not len(body):
        raise TableError("The file has a header but no rows of data.")
    body, bottom_notes = trim_bottom(grid, body)
    notes = [*grid.notes, *top_notes, *bottom_notes]
    cells = [take(column, body) for column in grid.columns]

    header = [""] * len(cells) if header_row is None else _header(grid, header_row)
    used = [j for j, name in enumerate(header) if name or is_filled(cells[j]).any()]
    if header_row is None:
        _check_widths(grid, body, body[0], min(used[-1] + 1, grid.widths[body[0]]))
    else:
        if _omits_row_names(grid, header_row, body, cells[0], used):
            header = ["", *header[:-1]]
        else:
            _check_widths(grid, body, header_row, max(j for j in used if header[j]) + 1)
        if len(used) > 1 and header[used[0]] in ROW_NAMES and _could_name_rows(cells[used[0]]):
            used = used[1:]
        if unnamed := [j + 1 for j in used if not header[j]]:
            notes.append(f"The header has no name for column {listing(unnamed)}.")

    if len(used) == 1 and body[-1] - body[0] >= len(body):
        # In a single column, a missing value and a blank row look the same.
        blank = np.setdiff1d(np.arange(body[0], body[-1]), body, assume_unique=True)
        notes.append(f"Skipped blank {name_rows(blank + 1)}.")
    names, numbers = clean_names([header[j] for j in used], used), body + 1
    return [
        Column(name, cells[j], numbers, None if grid.stored is None else grid.stored[j][body])
        for name, j in zip(names, used, strict=True)
    ], notes


def _header(grid: Grid, row: int) -> list[str]:
    first, *others = grid.row(row)
    # NumPy writes its header as a comment.
    if first.startswith("#") and len(first[1:].split()) == 1:
        first = first[1:].strip()
    return [first, *others]


def _could_name_rows(cells: pa.ChunkedArray) -> bool:
    return all(cell.isdecimal() or is_word(cell) for cell in cells[:100].to_pylist())


def _omits_row_names(
    grid: Grid, header_row: int, body: np.ndarray, first: pa.ChunkedArray, used: list[int]
) -> bool:
    """Whether the header is one field short because R's ``write.table`` wrote it."""
    width = grid.widths[header_row]
    if used[-1] != width or (grid.widths[body] != width + 1).any():
        return False
    if pc.count_distinct(first).as_py() < len(first):
        return False
    labels = first[:100].to_pylist()
    counts_rows = labels == [str(i + 1) for i in range(len(labels))]
    # Between commas, the extra field could as well come from a decimal comma.
    return grid.quoted or (grid.separator != "," and (counts_rows or all(map(is_word, labels))))


def _check_widths(grid: Grid, body: np.ndarray, reference: int, num_needed: int) -> None:
    """Refuse rows whose fields may have slipped into the wrong columns."""
    widths, expected = grid.widths[body], grid.widths[reference]
    ragged = widths < num_needed
    if (longer := widths > expected).any():
        # Separators at the end of a row are harmless if nothing stands between them.
        for column in grid.columns[num_needed:]:
            ragged |= longer & is_filled(column)[body]
    if not ragged.any():
        return
    rows = body[ragged]
    width = grid.widths[rows[0]]
    message = (
        f"Row {rows[0] + 1} has {width} field{'s' * int(width != 1)}, "
        f"but row {reference + 1} has {expected}."
    )
    if len(rows) > 1:
        message += f" The count is also wrong in {name_rows(rows[1:] + 1)}."
    if width < expected:
        message += " Add the separators of any empty cells, or delete the row if it is not data."
    elif grid.separator == ",":
        message += (
            " Check the header, and look for a decimal comma, a thousands separator or a comma "
            "in text: such cells need quotation marks, or semicolons between them."
        )
    else:
        message += " Check the header, and put any cell that holds the separator in quotes."
    if grid.separator == "," and expected == 2 and width < expected:
        message += f" For one column with decimal commas, pass {decimal_option(',')}."
    raise TableError(message)
