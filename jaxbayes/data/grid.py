"""A text file or a sheet as cells, before anything is known about its header."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxbayes.data.errors import TableError

MAX_COLUMNS = 100_000
MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class Grid:
    """Columns of trimmed text. Position ``i`` is the row that the user sees as ``i + 1``.

    Attributes
    ----------
    widths
        The number of fields in each row. Short rows are padded with empty cells.
    separator
        That of a text file with several columns.
    quoted
        Whether the rows of a text file start with a quotation mark, as R's row names do.
    stored
        For each column of a sheet, the cells that are stored as numbers.
    """

    columns: list[pa.ChunkedArray]
    widths: np.ndarray
    separator: str | None = None
    quoted: bool = False
    stored: list[np.ndarray] | None = None
    notes: tuple[str, ...] = ()

    def row(self, position: int) -> list[str]:
        return [column[position].as_py() for column in self.columns]

    def filled_rows(self) -> np.ndarray:
        """The positions of the rows that aren't blank."""
        filled = np.zeros(len(self.widths), bool)
        for column in self.columns:
            filled |= is_filled(column)
            if filled.all():
                break
        return np.flatnonzero(filled)


def is_filled(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.binary_length(cells).to_numpy() > 0


def take(cells: pa.ChunkedArray, positions: np.ndarray) -> pa.ChunkedArray:
    """The cells at increasing positions, with no copy if these are consecutive."""
    if len(positions) and positions[-1] - positions[0] + 1 == len(positions):
        return cells.slice(positions[0], len(positions))
    return cells.take(positions)


def spread(length: int, count: int) -> np.ndarray:
    """Up to ``count`` evenly spaced positions."""
    return np.linspace(0, length - 1, min(length, count)).round().astype(int)


def check_size(num_rows: int, num_columns: int) -> None:
    if num_columns > MAX_COLUMNS or num_rows * num_columns > MAX_CELLS:
        raise TableError(
            f"The table has {num_rows:,} rows and {num_columns:,} columns, and the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Save only the part that you need."
        )
