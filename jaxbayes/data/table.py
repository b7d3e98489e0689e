"""A table that has been read, and the complete rows of some of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from jaxbayes.data.columns import Column, read_flags, read_labels
from jaxbayes.data.errors import TableError, listing, name_rows, quote
from jaxbayes.data.names import fold, match_name, suggest
from jaxbayes.data.numbers import Notation, proven_mark, read_numbers


@dataclass(frozen=True, eq=False)
class Selection:
    """The complete rows of the chosen columns.

    Attributes
    ----------
    frame
        The columns, under the names as requested. The index is each row's number in the file.
    notes
        Sentences for the user on all that was left out or assumed.
    num_dropped
        The number of rows left out for missing values.
    """

    frame: pd.DataFrame
    notes: tuple[str, ...]
    num_dropped: int


class Table:
    """A user's table, from `read_table`. A column's cells are checked when it is selected.

    Attributes
    ----------
    names
        The header, with its spaces tidied.
    notes
        Sentences on the file's layout, which every selection repeats.
    rows
        Each row's number in the file.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        notes: Sequence[str] = (),
        *,
        decimal: str | None = None,
        semicolons: bool = False,
    ) -> None:
        self.names = tuple(column.name for column in columns)
        self.notes = tuple(notes)
        self._columns = dict(zip(self.names, columns, strict=True))
        self.rows = columns[0].rows
        self.notation = Notation(decimal, cache(lambda: proven_mark(columns)), semicolons)

    def __repr__(self) -> str:
        return f"<Table of {len(self.rows):,} rows: {listing(self.names)}>"

    def column(self, name: str) -> Column:
        """The unchecked cells under one of ``names``."""
        return self._columns[name]

    def numeric_names(self) -> tuple[str, ...]:
        """The columns that are mostly numbers, so that a stray word doesn't hide one."""
        return tuple(name for name, column in self._columns.items() if column.is_numeric)

    def resolve(self, name: str) -> str:
        """The entry of ``names`` that ``name`` means, whatever its letter case and spaces."""
        if (match := match_name(name, self._columns)) is not None:
            return match
        sentences = [f"There is no column {quote(name)}.", suggest(name, self.names), *self.notes]
        for column in self._columns.values():
            for row, cell in zip(column.rows[:5], column.cells[:5].to_pylist(), strict=True):
                if fold(str(cell)) == fold(name):
                    sentences.append(f"If row {row} is the header, delete the rows above it.")
        raise TableError(" ".join(sentences))

    def select(
        self, names: Sequence[str] = (), *, flags: Sequence[str] = (), labels: Sequence[str] = ()
    ) -> Selection:
        """The rows that have a value in every chosen column.

        Parameters
        ----------
        names
            Columns of finite numbers, returned as float64.
        flags
            Columns of 1/0, TRUE/FALSE or yes/no, returned as bool.
        labels
            Columns of anything, such as groups or dates, returned as categories of their text.

        Raises
        ------
        TableError
            If a column is absent, a cell is of the wrong kind, or no row is complete.
        """
        names, flags, labels = ([x] if isinstance(x, str) else x for x in (names, flags, labels))
        columns = self._find([*names, *flags, *labels])
        notes = list(self.notes)
        values, missing = {}, {}
        for name in names:
            values[name], assumed = read_numbers(columns[name], self.notation)
            missing[name] = np.isnan(values[name])
            notes += assumed
        for name in flags:
            values[name], missing[name] = read_flags(columns[name])
        for name in labels:
            values[name], missing[name] = read_labels(columns[name])

        dropped = np.logical_or.reduce(list(missing.values()))
        frame = pd.DataFrame(values, index=pd.Index(self.rows, name="row"))
        if dropped.any():
            notes.append(describe_missing(missing, dropped, self.rows))
            frame = frame[~dropped]
        if labels:
            frame = frame.astype(dict.fromkeys(labels, "category"))
        return Selection(frame, tuple(notes), int(dropped.sum()))

    def _find(self, requested: list[str]) -> dict[str, Column]:
        if not requested:
            raise TableError(f"No column was chosen. The file has {listing(self.names)}.")
        found: dict[str, str] = {}
        for name in requested:
            match = self.resolve(name)
            if match in found:
                raise TableError(f"The column {quote(match)} is chosen twice.")
            found[match] = name
        return {name: self._columns[match] for match, name in found.items()}


def describe_missing(missing: dict[str, np.ndarray], dropped: np.ndarray, rows: np.ndarray) -> str:
    """A note on the rows that are left out, or an error if none would be left."""
    for name, gaps in missing.items():
        if gaps.all():
            raise TableError(f"The column {quote(name)} has no values.")
    counts = listing(
        [f"{gaps.sum():,} in {quote(name)}" for name, gaps in missing.items() if gaps.any()]
    )
    if dropped.all():
        raise TableError(f"Every row has a missing value ({counts}). Choose fewer columns.")
    return (
        f"Left out {dropped.sum():,} of {len(dropped):,} rows for missing values ({counts}): "
        f"{name_rows(rows[dropped])}."
    )
