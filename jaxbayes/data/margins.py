"""The rows around the data: a title, the header, units, totals and footnotes.

Rows are positions in a grid. Any that is left out for a reason other than being the header or
blank gets a note.
"""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxbayes.data.cells import MISSING_VALUES, is_meant_as_number, is_number, is_word
from jaxbayes.data.errors import name_rows, quote
from jaxbayes.data.grid import Grid, spread, take

MAX_TOP_ROWS = 200
SAMPLE_ROWS = 30

_UNIT = (
    r"[kcmµunp]?(m|g|l|s|mol|hz|pa|w|v|j)|sec(ond)?s?|min(ute)?s?|h(ou)?rs?|h|days?|weeks?|months?"
    r"|y(ea)?rs?|ft|in|lbs?|°[cf]?|%|pp[mb]|mmhg|bpm|usd|eur|gbp|[$€£]"
)
UNITS = re.compile(rf"(?i)\(.*\)|\[.*\]|-+|units?:?|({_UNIT})[23²³]?(/\w+)*")
TOTAL = re.compile(r"(?i)((grand |sub-?)?totals?|sum|mean|average|median)( ?\(.*\))?:?")
# These are summaries only beside a total: alone, SD is as likely to be South Dakota.
STATISTIC = re.compile(r"(?i)(n|count|min(imum)?|max(imum)?|s\.?[de]\.?|std?\.? ?dev\.?|std):?")
FOOTNOTE = re.compile(r"(?i)#\s|\*+ ?\w|(sources?|notes?):|\(\d+ rows")


class Top(NamedTuple):
    """The header's row, if there is one, and the rows below it that may hold data."""

    header: int | None
    body: np.ndarray
    notes: list[str]


def split_top(grid: Grid, rows: np.ndarray) -> Top:
    """Find the header among the rows that aren't blank."""
    numeric = _numeric_columns(grid, rows)
    top = _rows_down_to_data(grid, rows, numeric)
    header = _find_header(grid, rows, top, numeric)
    if header is None:
        start = next((i for i, cells in enumerate(top.values()) if not _is_comment(cells)), 0)
        note = f"Found no header, so row {rows[start] + 1} is data and the columns are numbered."
        return Top(None, rows[start:], [*_skipped(grid, rows[:start], "above the data"), note])

    notes = _skipped(grid, rows[rows < header], "above the header")
    if value := _value_among(top[header]):
        notes.append(f"Row {header + 1} is read as the header, although it holds {quote(value)}.")
    body = rows[rows > header]
    if numeric and len(body) > 1 and _is_units(grid.row(body[0])):
        notes += _skipped(grid, body[:1], "as a row of units")
        body = body[1:]
    return Top(header, body, notes)


def trim_bottom(grid: Grid, body: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Leave out the totals and footnotes that end a table."""
    end = len(body)
    for i in range(len(body) - 1, 0, -1):
        cells = grid.row(body[i])
        j, label = next((j, cell) for j, cell in enumerate(cells) if cell)
        is_footnote = FOOTNOTE.match(label) and not any(map(is_number, cells))
        if not (is_footnote or TOTAL.fullmatch(label) or STATISTIC.fullmatch(label)):
            break
        # A label that other rows have too is a category, such as a rating of "average".
        if pc.any(pc.equal(take(grid.columns[j], body[:i]), label)).as_py():
            break
        if is_footnote or TOTAL.fullmatch(label):
            end = i
    notes = _skipped(grid, body[end:], "as a total or footnote")
    body = body[:end]
    labels = pa.array(["Total", "TOTAL", "total", "Subtotal", "Grand Total", "Grand total"])
    totals = body[pc.is_in(take(grid.columns[0], body), labels).to_numpy()]
    if len(totals):
        notes.append(f"Kept {name_rows(totals + 1)} as data, although labelled as a total.")
    return body, notes


def _skipped(grid: Grid, rows: np.ndarray, reason: str) -> list[str]:
    if not len(rows):
        return []
    text = " ".join(filter(None, grid.row(rows[0])))
    return [f"Skipped {name_rows(rows + 1)} ({quote(text)}) {reason}."]


def _value_among(header: list[str]) -> str | None:
    """A name that could be a mistyped value from the first row of a file with no header."""
    names = [name for name in header if name]
    if len(names) == 1 and re.search(r"^[-+.,]?\d|\s\d[\d.,]*$", names[0]):
        return names[0]
    return next(filter(is_meant_as_number, names), None)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and is_word(cells[0])


def _is_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    # Accountants write a negative number as (12).
    return all(UNITS.fullmatch(cell) and is_word(cell) for cell in filled)


def _numeric_columns(grid: Grid, rows: np.ndarray) -> list[int]:
    """The columns with numbers in the lower half of the table, which no title reaches."""
    lower = rows[len(rows) // 2 :]
    sample = lower[spread(len(lower), SAMPLE_ROWS)]
    numeric = []
    for j, column in enumerate(grid.columns):
        cells = [column[i].as_py() for i in sample]
        cells = [cell for cell in cells if cell not in MISSING_VALUES]
        if cells and 3 * sum(map(is_meant_as_number, cells)) >= len(cells):
            numeric.append(j)
    return numeric


def _rows_down_to_data(grid: Grid, rows: np.ndarray, numeric: list[int]) -> dict[int, list[str]]:
    """The cells of each row, down to the first that is mostly numbers."""
    top = {}
    for row in rows[: MAX_TOP_ROWS if numeric else SAMPLE_ROWS].tolist():
        cells = top[row] = grid.row(row)
        num_numbers = sum(is_meant_as_number(cells[j]) for j in numeric)
        num_words = sum(is_word(cells[j]) for j in numeric)
        if num_numbers > num_words and 2 * num_numbers >= len(numeric):
            break
    return top


def _find_header(
    grid: Grid, rows: np.ndarray, top: dict[int, list[str]], numeric: list[int]
) -> int | None:
    """The row that best names the columns of numbers."""
    if not numeric:
        header = max(top, key=lambda row: (not _is_comment(top[row]), sum(map(bool, top[row][1:]))))
        below = [cells for row, cells in top.items() if row > header]
        recurs = all(any(cells[j] == cell for cells in below) for j, cell in enumerate(top[header]))
        return None if recurs else header

    width = np.median(grid.widths[rows[spread(len(rows), SAMPLE_ROWS)]][1:]) if len(rows) > 1 else 1
    last = max(top)
    if _has_numbers_as_names(grid, rows[rows >= last][:2], numeric):
        return last

    def score(row: int) -> tuple[int, int, bool, bool]:
        cells = top[row]
        fits = grid.widths[row] == width
        if _is_comment(cells) and (not fits or ":" in cells[0]):
            return 0, 0, False, False
        num_words = sum(is_word(cells[j]) for j in numeric)
        # The first cell is not counted, because it is empty above row names.
        return num_words, sum(map(bool, cells[1 : int(width)])), fits, not _is_comment(cells)

    scores = {row: score(row) for row in top}
    best = max(scores.values())
    if best[0] == 0:
        return None
    tied = [row for row in top if scores[row] == best]
    tied = tied[:1] + [row for row in tied[1:] if not _is_units(top[row])]
    if _is_comment(top[tied[-1]]):
        return tied[-1]
    # A blank row sets a title apart. Without one the upper row wins, so that a stray word in the
    # first row of data is reported and does not become a name.
    return max([tied[0], *(row for row in tied[1:] if row - 1 not in top)])


def _has_numbers_as_names(grid: Grid, pair: np.ndarray, numeric: list[int]) -> bool:
    """Whether the first of two rows is pandas' ``,0,1``, or years above other numbers."""
    if len(pair) < 2:
        return False
    upper, lower = grid.row(pair[0]), grid.row(pair[1])
    if len(upper) > 1 and upper == ["", *map(str, range(len(upper) - 1))] and lower[0]:
        return pair[0] == 0
    is_year = re.compile(r"(19|20)\d\d").fullmatch
    return (
        len(numeric) > 1
        and is_word(upper[0])
        and all(is_year(upper[j]) and not is_year(lower[j]) for j in numeric)
    )
