"""CSV and its relatives, as a grid of text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from jaxbayes.data.errors import TableError, name_rows
from jaxbayes.data.grid import Grid, check_size
from jaxbayes.data.separators import find_separator, usual_width

# Splitting on a control character leaves each line of a single column whole.
NO_SEPARATOR = "\x1f"
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2_000_000
BATCH_ROWS = 2_000
NOT_UTF8 = 'The file is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).'


def read_delimited(path: Path, decimal: str | None) -> Grid:
    """Split a text file into cells."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise TableError(NOT_UTF8) from None
    if "\0" in text:
        raise TableError(f"There are null characters. {NOT_UTF8}")
    # Excel's hint becomes a blank row, so that the other rows keep their numbers.
    if hint := re.match(r"sep=([,;|\t ])\n", text):
        text = text[hint.end() - 1 :]
    if not text.endswith("\n"):
        text += "\n"
    lines = _sample(text)
    if not lines:
        raise TableError("The file is empty, or holds only comments.")
    try:
        separator = hint[1] if hint else find_separator(lines, decimal)
        width = usual_width(lines, separator or NO_SEPARATOR)
    except csv.Error as error:
        raise TableError(f"The file is not a table: {error}.") from None
    num_lines = text.count("\n")
    check_size(num_lines, width)
    if separator is None:
        text = _tidy_single_column(text)

    columns = _split_regular(text, separator or NO_SEPARATOR, width, num_lines)
    if columns is None:
        columns, widths, notes = _split_irregular(text, separator or NO_SEPARATOR, width, num_lines)
    else:
        widths, notes = np.full(num_lines, width), ()
    # One at a time, so that each trimmed column can reuse the memory of the one before.
    for j, column in enumerate(columns):
        columns[j] = pc.utf8_trim_whitespace(column)
    return Grid(columns, widths, separator, quoted=lines[-1].startswith('"'), notes=notes)


def _sample(text: str) -> list[str]:
    """The first lines that are neither blank nor comments."""
    matches = re.finditer(r"(?m)^(?!#)[^\S\n]*\S.*", text)
    lines = []
    for match in islice(matches, SAMPLE_LINES):
        lines.append(match[0])
        if match.end() > SAMPLE_CHARACTERS and len(lines) >= 10:
            break
    return lines


def _tidy_single_column(text: str) -> str:
    if ",\n" in text:
        text = re.sub(r",+\n", "\n", text)
    # pandas writes a missing value as "". Above the header, the same is an empty row.
    if '""' in text and (data := re.search(r'(?m)^(""\n)*"?[-+.]?\d', text)):
        text = text[: data.start()] + re.sub(r'(?m)^""$', "NA", text[data.start() :])
    return text


def _split_regular(
    text: str, separator: str, width: int, num_lines: int
) -> list[pa.ChunkedArray] | None:
    """The columns by Arrow's fast parser, or None unless each line is one row of ``width``."""
    if separator == " " and any(gap in text for gap in ("  ", "\t", "\n ", " \n")):
        return None
    # Arrow takes a quotation mark after a space as part of the cell.
    if '"' in text and separator != " " and f'{separator} "' in text:
        return None
    names = [str(i) for i in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns if table.num_rows == num_lines else None


def _split_irregular(
    text: str, separator: str, width: int, num_lines: int
) -> tuple[list[pa.ChunkedArray], np.ndarray, tuple[str, ...]]:
    """The columns, the rows' widths and any notes, for rows of any shape."""
    lines: Iterable[str] = io.StringIO(text)
    if separator == " ":
        lines = (re.sub(r"^# +", "#", line.replace("\t", " ").strip()) + "\n" for line in lines)
    records = _records(lines, separator)
    batches: list[list[pa.Array]] = []
    widths: list[int] = []
    # The batches keep a large file from becoming a Python string for each cell.
    while batch := list(islice(records, BATCH_ROWS)):
        widths += map(len, batch)
        check_size(num_lines, max(map(len, batch)))
        padded = zip_longest(*batch, fillvalue="")
        batches.append([pa.array(cells, pa.string()) for cells in padded])
        batches[-1] = batches[-1] or [pa.repeat("", len(batch))]
    columns = [
        pa.chunked_array(b[j] if j < len(b) else pa.repeat("", len(b[0])) for b in batches)
        for j in range(max(widths))
    ]
    # The last record is the blank line that _records adds.
    has_long_cells = len(widths) - 1 < num_lines
    notes = _swallowed_rows(columns, separator, width) if has_long_cells else ()
    return columns, np.array(widths), notes


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    # An added blank line is a record of its own unless a quotation is still open.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    number, record = 0, []
    try:
        for record in reader:
            number += 1
            yield record
    except csv.Error:
        raise TableError(
            f"Row {number + 1} has a cell of over {csv.field_size_limit():,} characters. "
            "Look there for a quotation mark that is never closed."
        ) from None
    if record:
        raise TableError(f"Row {number} opens a quotation mark that is never closed.")


def _swallowed_rows(columns: list[pa.ChunkedArray], separator: str, width: int) -> tuple[str, ...]:
    """A note on cells that seem to hold whole rows, as happens between two ditto marks."""
    suspect = np.zeros(len(columns[0]), bool)
    for column in columns:
        suspect |= pc.match_substring(column, "\n").to_numpy() & (
            pc.count_substring(column, separator).to_numpy() >= max(width - 1, 1)
        )
    if not suspect.any():
        return ()
    return (
        f"A quoted cell runs over several lines in {name_rows(np.flatnonzero(suspect) + 1)}. "
        "If those lines are rows of their own, remove the quotation marks.",
    )
