"""The summary as tables of text, which each format then escapes and draws."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxbayes.core.text import printable
from jaxbayes.runner.config import Config, Table
from jaxbayes.runner.reports import layout
from jaxbayes.runner.reports.phrases import counted, estimate, pairing, place

# With more values than this to remark on, the counts go in the table instead of its notes.
_MAX_REMARKS = 8
_REMARKS = {"failed": "failed and are left out", "unreliable": "are marked unreliable"}


class Limits(NamedTuple):
    """The most that a table may show."""

    rows: int
    columns: int
    values: int


class Entry(NamedTuple):
    """What stands at one place in a table. ``mark`` refers to a note."""

    text: str = ""
    error: str = ""
    mark: str = ""


class Line(NamedTuple):
    """A line of one row. Its ``part`` is ``ours``, ``published``, ``verdict`` or a count's name."""

    key: tuple[str, ...]
    part: str
    entries: list[Entry]

    def caption(self, is_compared: bool) -> str:
        """What to call the part. Values are "ours" only beside someone else's."""
        return self.part if is_compared or self.part != "ours" else "value"


class Note(NamedTuple):
    """A remark, and the places that it is about."""

    mark: str
    text: str
    places: list[str]


@dataclass(frozen=True)
class Sheet:
    """One table. ``remarks`` are about the whole of it, such as that it was cut short."""

    title: str
    row_names: list[str]
    column_names: list[str]
    columns: list[tuple[str, ...]]
    lines: list[Line]
    notes: list[Note]
    remarks: list[str]

    @property
    def has_parts(self) -> bool:
        """Whether any row takes more than one line."""
        return any(line.part != "ours" for line in self.lines)

    @property
    def is_compared(self) -> bool:
        """Whether any value has a published one."""
        return any(line.part == "published" for line in self.lines)


def sheets(config: Config, summary: pd.DataFrame, limits: Limits | None = None) -> list[Sheet]:
    """Each table that has values."""
    return [_sheet(config, table, part, limits) for table, part in layout.split(config, summary)]


def spans(columns: Sequence[tuple[str, ...]], depth: int) -> list[tuple[str, int]]:
    """The headings at one depth, each with the number of columns under it."""
    groups = itertools.groupby(columns, lambda column: column[: depth + 1])
    return [(key[-1], len(list(group))) for key, group in groups]


def stubs(lines: Sequence[Line]) -> Iterator[list[str]]:
    """Each line's labels, with blanks for the leading ones that repeat the line above."""
    above: tuple[str, ...] = ()
    for line in lines:
        yield [
            "" if line.key[: depth + 1] == above[: depth + 1] else label
            for depth, label in enumerate(line.key)
        ]
        above = line.key


def is_published(row: dict[str, Any]) -> bool:
    """Whether a row of the summary has a published value."""
    return isinstance(row.get("published"), str)


def _sheet(config: Config, table: Table, part: pd.DataFrame, limits: Limits | None) -> Sheet:
    rows, columns = (layout.ranks(config, part, names) for names in (table.rows, table.columns))
    shown, left_out = _within(limits, part, rows, columns)
    part, rows = part[shown], rows[shown]
    columns = np.unique(columns[shown], return_inverse=True)[1]
    headings = [_texts(key) for key in layout.keys(part, table.columns, columns)]
    in_table = [name for name in _REMARKS if (part[name] > 0).sum() > _MAX_REMARKS]

    records = part.to_dict("records")
    notes: dict[str, Note] = {}
    lines = []
    for _, numbers in itertools.groupby(np.lexsort((columns, rows)), rows.__getitem__):
        parts: dict[str, list[Entry]] = {}
        for number in numbers:
            row, mark = records[number], ""
            if remark := _remark(row, in_table):
                note = notes.setdefault(remark, Note(_mark(len(notes)), remark, []))
                note.places.append(printable(place(row, table.rows + table.columns)))
                mark = note.mark
            for name, entry in _entries(row, mark, in_table).items():
                if name not in parts:
                    parts[name] = [Entry()] * len(headings)
                parts[name][columns[number]] = entry
        key = _texts([row[name] for name in table.rows])
        order = ("ours", "published", "verdict", *_REMARKS)
        lines += [Line(key, name, parts[name]) for name in order if name in parts]
    measures = {*part["measure"], *(label.rpartition("[")[0] for label in part["measure"])}
    pairings = [pairing(config, name) for name in config.measures if name in measures]
    return Sheet(
        printable(table.title),
        list(_texts(table.rows)),
        list(_texts(table.columns)),
        headings,
        lines,
        list(notes.values()),
        [remark for remark in (*pairings, left_out) if remark],
    )


def _within(
    limits: Limits | None, part: pd.DataFrame, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, str]:
    """Which values to show, and a sentence about the others."""
    if limits is None:
        return np.ones(len(part), bool), ""
    width = min(columns.max() + 1, limits.columns)
    across = columns < width
    shown = across & np.isin(
        rows, np.unique(rows[across])[: min(limits.rows, limits.values // width)]
    )
    if shown.all():
        return shown, ""
    hidden = part[~shown]
    troubles = {f"with {name} replications": (hidden[name] > 0).sum() for name in _REMARKS}
    if "verdict" in hidden:
        troubles["with the verdict differs"] = (hidden["verdict"] == "differs").sum()
    among = "".join(f", {count:,} {what}" for what, count in troubles.items() if count)
    return shown, f"Not shown: {counted(len(hidden), 'more value')}{among}. See summary.csv."


def _entries(row: dict[str, Any], mark: str, in_table: list[str]) -> dict[str, Entry]:
    entries = {"ours": Entry(*estimate(row["value"], row["se"]), mark)}
    if is_published(row):
        entries |= {name: Entry(printable(row[name])) for name in ("published", "verdict")}
    total = row["used"] + row["failed"]
    return entries | {name: Entry(f"{row[name]}/{total}") for name in in_table if row[name]}


def _remark(row: dict[str, Any], in_table: list[str]) -> str:
    total = row["used"] + row["failed"]
    remarks = [" ".join(row["note"].split())] if is_published(row) and row["note"] else []
    remarks += [
        f"{row[name]} of {total} replications {what}."
        for name, what in _REMARKS.items()
        if row[name] and name not in in_table
    ]
    return printable(" ".join(remarks))


def _mark(number: int) -> str:
    """a to z, then aa, ab and so on."""
    leading, last = divmod(number, len(ascii_lowercase))
    return (_mark(leading - 1) if leading else "") + ascii_lowercase[last]


def _texts(values: Sequence[Any]) -> tuple[str, ...]:
    return tuple(map(printable, values))
