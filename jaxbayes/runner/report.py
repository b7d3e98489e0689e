"""A study's summary as tables of text, and as cells for JSON."""

import math
import shutil
import textwrap
from typing import Any

import pandas as pd

from jaxbayes.core.text import to_precision, with_error
from jaxbayes.runner.config import Config, Table, lies_in

# With more cells than this to remark on, the counts of unreliable replications go in the table.
_MAX_LISTED = 8


def cells(config: Config, summary: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row of the summary, labelled by its place in its table."""
    return [entry for _, entry in _placed(config, summary)]


def text(config: Config, summary: pd.DataFrame) -> str:
    """Each table, with any published values and verdicts below ours, and then its notes."""
    placed = _placed(config, summary)
    blocks = [config.title]
    for table in _tables(config):
        if entries := [entry for home, entry in placed if home == table]:
            in_table = sum(1 for entry in entries if entry["unreliable"]) > _MAX_LISTED
            blocks += [table.title, _grid(entries, in_table), _notes(entries, in_table)]
    return "\n\n".join(block for block in blocks if block)


def _tables(config: Config) -> list[Table]:
    """Those configured, then one for the rest, with a column for each measure."""
    rest = Table(rows=config.labels, columns=["measure"])
    return config.table if rest in config.table else [*config.table, rest]


def _placed(config: Config, summary: pd.DataFrame) -> list[tuple[Table, dict[str, Any]]]:
    """Each row of the summary, in the first table that takes it."""
    tables, placed = _tables(config), []
    for row in summary.to_dict("records"):
        table = next(table for table in tables if lies_in(row, table.where))
        place = {"row": _label(row, table.rows), "column": _label(row, table.columns)}
        placed.append((table, ({"table": table.title} if table.title else {}) | place | row))
    return placed


def _label(row: dict[str, Any], names: list[str]) -> str:
    bare = ("method", "measure")
    return ", ".join(str(row[name]) if name in bare else f"{name}={row[name]}" for name in names)


def _is_published(entry: dict[str, Any]) -> bool:
    return isinstance(entry.get("published"), str)


def _grid(entries: list[dict[str, Any]], show_unreliable: bool) -> str:
    lines: dict[tuple[str, str], dict[str, str]] = {}
    compared = any(map(_is_published, entries))
    for entry in entries:
        value, se = entry["value"], entry["se"]
        parts = {"": with_error(value, se)}
        if compared:
            known = _is_published(entry)
            parts = {"ours": to_precision(value, se), "± se": f"{se:.2g}"}
            parts |= {name: entry[name] if known else "" for name in ("published", "verdict")}
        if show_unreliable:
            parts["unreliable"] = f"{entry['unreliable']}/{entry['used'] + entry['failed']}"
        for part, content in parts.items():
            lines.setdefault((entry["row"], part), {})[entry["column"]] = content
    frame = pd.DataFrame(list(lines.values()), pd.MultiIndex.from_tuples(lines)).fillna("")
    return str(frame.to_string(line_width=max(shutil.get_terminal_size().columns, 100)))


def _notes(entries: list[dict[str, Any]], skip_unreliable: bool) -> str:
    """Each distinct remark once, after the cells that it is about."""
    places: dict[str, list[str]] = {}
    for entry in entries:
        total = entry["used"] + entry["failed"]
        remarks = [entry["note"]] if _is_published(entry) else []
        if entry["failed"]:
            remarks.append(f"{entry['failed']} of {total} replications failed and are left out.")
        if entry["unreliable"] and not skip_unreliable:
            remarks.append(f"{entry['unreliable']} of {total} replications are marked unreliable.")
        if any(remarks):
            place = ", ".join(label for label in (entry["row"], entry["column"]) if label)
            places.setdefault(" ".join(filter(None, remarks)), []).append(place)
    notes = (f"{'; '.join(names)}: {remark}" for remark, names in places.items())
    return "\n".join(textwrap.fill(note, 80, subsequent_indent="  ") for note in notes)


def as_json(config: Config, summary: pd.DataFrame) -> list[dict[str, Any]]:
    """The cells, with published values as numbers and with null for anything not finite."""
    entries = cells(config, summary)
    for entry in entries:
        if _is_published(entry):
            entry["published"] = float(entry["published"])
        for name, value in entry.items():
            if isinstance(value, float) and not math.isfinite(value):
                entry[name] = None
    return entries
