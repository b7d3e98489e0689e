"""The columns of a `Table` or a DataFrame, each read once, as numbers or as categories."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxbayes.data.cells import FALSE, MISSING_LABELS, TRUE
from jaxbayes.data.columns import Column
from jaxbayes.data.errors import TableError, name_rows, quote
from jaxbayes.data.names import clean_names, match_name, suggest
from jaxbayes.data.numbers import Notation, read_numbers
from jaxbayes.data.table import Table

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:.*)?"
)
# In a DataFrame, so few whole numbers that are held as text are codes.
_MAX_CODES = 20


class Categories(NamedTuple):
    """Each row's position among ``levels``, or -1 if it is missing."""

    codes: np.ndarray
    levels: tuple[str, ...]


class Variables:
    """A user's data. ``labels`` names the rows, and ``notes`` grows as columns are read."""

    def __init__(self, data: Any) -> None:
        self._data = data
        if isinstance(data, Table):
            self.names, self.labels, self.notes = data.names, data.rows, list(data.notes)
            self._notation = data.notation
            self._held: dict[str, Any] = {name: data.column(name) for name in data.names}
        elif isinstance(data, pd.DataFrame):
            self.names = tuple(clean_names([str(name) for name in data.columns]))
            self.labels, self.notes = data.index.to_numpy(), []
            self._notation = Notation(None, lambda: None, semicolons=False)
            self._held = dict(zip(self.names, (x for _, x in data.items()), strict=True))
        else:
            raise TableError(
                "A formula needs a pandas DataFrame, or a table from jaxbayes.data.read_table, "
                f"not {type(data).__name__}."
            )
        if not len(self.labels):
            raise TableError("The data have no rows.")
        self._kinds: dict[str, str] = {}
        self._numbers: dict[str, np.ndarray] = {}
        self._categories: dict[str, Categories] = {}

    def resolve(self, name: str) -> str:
        """The column that a name in a formula means."""
        if isinstance(self._data, Table):
            return self._data.resolve(name)
        if (match := match_name(name, self._held)) is None:
            hint = suggest(name, self.names, holder="DataFrame")
            raise TableError(f"There is no column {quote(name)}. {hint}")
        return match

    def adopt(self, wanted: Collection[str]) -> None:
        """Find each of another table's names here, whatever its letter case and spaces."""
        spare = [name for name in self.names if name not in wanted]
        for name in wanted:
            if name not in self._held:
                if (match := match_name(name, spare)) is None:
                    hint = suggest(name, self.names, holder="new table")
                    raise TableError(f"The model needs the column {quote(name)}. {hint}")
                self._held[name] = self._held[match]
                spare.remove(match)

    def kind(self, name: str) -> str:
        """``number``, ``category``, ``date`` or ``empty``."""
        if name not in self._kinds:
            self._kinds[name] = self._find_kind(name)
        return self._kinds[name]

    def _is_declared(self, name: str) -> bool:
        """Whether the user made this column of a DataFrame categorical."""
        return isinstance(getattr(self._held[name], "dtype", None), pd.CategoricalDtype)

    def numbers(self, name: str) -> np.ndarray:
        """Finite values, with NaN for the missing ones. Yes and no are 1 and 0."""
        if name not in self._numbers:
            self._numbers[name] = self._read_numbers(name)
        return self._numbers[name]

    def categories(self, name: str) -> Categories:
        """Levels in a categorical's own order, or else sorted."""
        if name not in self._categories:
            self._categories[name] = self._read_categories(name)
        return self._categories[name]

    def missing(self, name: str, as_categories: bool) -> np.ndarray:
        return self.categories(name).codes < 0 if as_categories else np.isnan(self.numbers(name))

    def _find_kind(self, name: str) -> str:
        held = self._held[name]
        if isinstance(held, pd.Series):
            if held.dtype.kind in "iuf":
                return "empty" if np.isnan(self.numbers(name)).all() else "number"
            if held.isna().all():
                return "empty"
            if held.dtype.kind in "Mm":
                return "date"
            if held.dtype.kind == "b" or self._is_declared(name) or _holds_codes(held):
                return "category"
        column = self._column(name)
        if column.is_numeric:
            return "number"
        if column.missing.all():
            return "empty"
        sample = column.sample(~column.missing)
        return (
            "date"
            if 2 * sum(bool(_DATE.fullmatch(x)) for x in sample) > len(sample)
            else "category"
        )

    def _column(self, name: str) -> Column:
        """A Series becomes text, to be judged as a file's cells are."""
        if isinstance(held := self._held[name], Column):
            return held
        text = pa.array(held.astype(str).to_numpy(object), pa.string(), mask=held.isna().to_numpy())
        cells = pa.chunked_array([pc.utf8_trim_whitespace(text).fill_null("")])
        return Column(name, cells, self.labels)

    def _read_numbers(self, name: str) -> np.ndarray:
        held = self._held[name]
        if isinstance(held, pd.Series) and held.dtype.kind in "biuf":
            values = held.to_numpy(float, na_value=np.nan)
            if (infinite := np.isinf(values)).any():
                raise TableError(
                    f"The column {quote(name)} is infinite in {name_rows(self.labels[infinite])}. "
                    "Give a finite value, or NaN if it is missing."
                )
            return values
        if self.kind(name) == "category":
            codes, levels = self.categories(name)
            if all(level.lower() in TRUE + FALSE for level in levels):
                return np.array([*(level.lower() in TRUE for level in levels), np.nan])[codes]
        values, notes = read_numbers(self._column(name), self._notation)
        self.notes += notes
        return values

    def _read_categories(self, name: str) -> Categories:
        held = self._held[name]
        if isinstance(held, pd.Series) and (self._is_declared(name) or held.dtype.kind in "biuf"):
            codes, found = pd.factorize(held, sort=True)
            return Categories(codes, tuple(map(level_name, found)))
        column = self._column(name)
        # Among numbers, ? and None are missing values too.
        absent = column.missing if column.is_numeric else np.zeros(len(self.labels), bool)
        cells = pc.unique(column.text.filter(~absent)).to_pylist()
        # An accent has two encodings, which look alike.
        names = {x: unicodedata.normalize("NFC", x) for x in cells if x not in MISSING_LABELS}
        levels = {level: k for k, level in enumerate(sorted(set(names.values()), key=level_key))}
        places = pc.index_in(column.text, pa.array(list(names), pa.string())).fill_null(-1)
        codes = np.array([*(levels[name] for name in names.values()), -1])[places.to_numpy()]
        return Categories(codes, tuple(levels))


def level_name(value: Any) -> str:
    """A value as a level, with 2.0 as ``2``."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def level_key(level: str) -> tuple[int, float, str, str]:
    """Sorts numbers by value and words by letter. Spellings of a level differ in the last entry."""
    if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]*)?", level):
        return 0, float(level), "", level
    return 1, 0.0, level.casefold(), level


def _holds_codes(series: pd.Series) -> bool:
    def are_digits(values: pd.Series) -> bool:
        return all(isinstance(value, str) and value.isdecimal() for value in values)

    present = series.dropna()
    if not are_digits(present.iloc[:1]):
        return False
    distinct = present.astype(str).unique()
    return len(distinct) <= min(_MAX_CODES, len(present) / 2) and are_digits(distinct)
