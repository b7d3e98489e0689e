"""The reader's error, and the phrases that its messages share."""

from collections.abc import Sequence

import numpy as np


class TableError(ValueError):
    """A file can't be read as a table, or a column doesn't hold what was asked of it."""


class FormulaError(TableError):
    """A formula can't be read, or can't be computed from the data."""


def quote(cell: str) -> str:
    """A cell's text, short enough for a message."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def listing(items: Sequence[object] | np.ndarray, *, limit: int = 10) -> str:
    """``a, b and c``, or the first ``limit`` items and a count of the rest."""
    words = [str(item) for item in items[:limit]]
    if len(items) > limit:
        words.append(f"{len(items) - limit:,} more")
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def name_rows(rows: Sequence[int] | np.ndarray) -> str:
    """``row 3``, or ``rows 3 and 7``."""
    return f"{'row' if len(rows) == 1 else 'rows'} {listing(rows)}"


def decimal_option(mark: str) -> str:
    """The option that sets the decimal mark, for the command line and for Python."""
    return f'--decimal {mark} (decimal="{mark}" in Python)'
