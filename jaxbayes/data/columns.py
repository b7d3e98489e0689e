"""One column of a table, and its reading as flags or labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxbayes.data.cells import FALSE, MISSING_LABELS, MISSING_VALUES, TRUE, is_meant_as_number
from jaxbayes.data.errors import TableError, name_rows, quote
from jaxbayes.data.grid import spread

SAMPLE_CELLS = 100


@dataclass(frozen=True, eq=False)
class Column:
    """Cells under a name.

    Attributes
    ----------
    cells
        Trimmed text, or the numbers of a Parquet file.
    rows
        Each cell's row, as the user sees it.
    stored
        The cells that a workbook stores as numbers. Their text has a decimal point.
    """

    name: str
    cells: pa.ChunkedArray
    rows: np.ndarray
    stored: np.ndarray | None = None

    @property
    def is_text(self) -> bool:
        return pa.types.is_string(self.cells.type)

    @cached_property
    def text(self) -> pa.ChunkedArray:
        return self.cells if self.is_text else self.cells.cast(pa.string()).fill_null("")

    @cached_property
    def missing(self) -> np.ndarray:
        if self.is_text:
            return _is_in(self.cells, MISSING_VALUES)
        return pc.is_null(self.cells, nan_is_null=True).to_numpy()

    def sample(self, among: np.ndarray) -> list[str]:
        """The text of some of the marked cells, from top to bottom."""
        positions = np.flatnonzero(among)
        return self.text.take(positions[spread(len(positions), SAMPLE_CELLS)]).to_pylist()

    @cached_property
    def is_numeric(self) -> bool:
        """Whether at least half of the values are meant as numbers, judged by a sample."""
        if self.missing.all():
            return False
        if not self.is_text:
            return True
        sample = self.sample(~self.missing)
        # With no exact value among them, <140 and >140 are groups.
        if all(cell[0] in "<>" for cell in sample):
            return False
        return 2 * sum(map(is_meant_as_number, sample)) >= len(sample)

    def describe(self, marked: np.ndarray) -> str:
        """The place and text of the first marked cell."""
        i = marked.argmax()
        return f"Row {self.rows[i]} of column {quote(self.name)} is {quote(self.text[i].as_py())}"

    def error(self, marked: np.ndarray, problem: str, remedy: str) -> TableError:
        """An error that shows the first marked cell and lists the others."""
        others = self.rows[marked][1:]
        also = f" See also {name_rows(others)}." if len(others) else ""
        return TableError(f"{self.describe(marked)}, which {problem}.{also} {remedy}")


def read_flags(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The true cells and the missing ones."""
    text = pc.utf8_lower(column.text)
    true = _is_in(text, TRUE)
    if (other := ~(true | _is_in(text, FALSE) | column.missing)).any():
        raise column.error(other, "is neither true nor false", "Use 1/0, TRUE/FALSE or yes/no.")
    return true, column.missing


def read_labels(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The cells as text, and the missing ones."""
    return column.text.to_numpy(), _is_in(column.text, MISSING_LABELS)


def _is_in(text: pa.ChunkedArray, spellings: tuple[str, ...]) -> np.ndarray:
    return pc.is_in(text, pa.array(spellings)).to_numpy()
