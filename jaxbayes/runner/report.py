"""A study's summary as a table of text, and as cells for JSON."""

import math
import shutil
import textwrap
from typing import Any

import pandas as pd

from jaxbayes.core.text import to_precision, with_error
from jaxbayes.runner.config import Config, Table


def layout(config: Config) -> Table:
    """The configured layout, or a row for each cell and method and a column for each measure."""
    return config.table or Table(rows=config.labels, columns=["measure"])


def cells(config: Config, summary: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row of the summary, labelled by its place in the table."""
    table = layout(config)
    return [
        {"row": _label(row, table.rows), "column": _label(row, table.columns)} | row
        for row in summary.to_dict("records")
    ]


def text(config: Config, summary: pd.DataFrame) -> str:
    """The table, with any published values and verdicts below ours, then the notes."""
    entries = cells(config, summary)
    lines: dict[tuple[str, str], dict[str, str]] = {}
    for entry in entries:
        value, se = entry["value"], entry["se"]
        parts = {"": with_error(value, se)}
        if config.published:
            known = isinstance(entry["published"], str)
            parts = {"ours": to_precision(value, se), "± se": f"{se:.2g}"}
            parts |= {name: entry[name] if known else "" for name in ("published", "verdict")}
        for part, content in parts.items():
            lines.setdefault((entry["row"], part), {})[entry["column"]] = content
    frame = pd.DataFrame(list(lines.values()), pd.MultiIndex.from_tuples(lines)).fillna("")
    width = max(shutil.get_terminal_size().columns, 100)
    blocks = [config.title, frame.to_string(line_width=width), _notes(entries)]
    return "\n\n".join(block for block in blocks if block)


def _label(row: dict[str, Any], names: list[str]) -> str:
    bare = ("method", "measure")
    return ", ".join(str(row[name]) if name in bare else f"{name}={row[name]}" for name in names)


def _notes(entries: list[dict[str, Any]]) -> str:
    notes = []
    for entry in entries:
        total = entry["used"] + entry["failed"]
        remarks = [entry["note"]] if isinstance(entry.get("published"), str) else []
        if entry["failed"]:
            remarks.append(f"{entry['failed']} of {total} replications failed and are left out.")
        if entry["unreliable"]:
            remarks.append(f"{entry['unreliable']} of {total} replications are marked unreliable.")
        if any(remarks):
            place = ", ".join(label for label in (entry["row"], entry["column"]) if label)
            note = " ".join([f"{place}:", *filter(None, remarks)])
            notes.append(textwrap.fill(note, 80, subsequent_indent="  "))
    return "\n".join(notes)


def as_json(config: Config, summary: pd.DataFrame) -> list[dict[str, Any]]:
    """The cells, with published values as numbers and with null for anything not finite."""
    entries = cells(config, summary)
    for entry in entries:
        if isinstance(entry.get("published"), str):
            entry["published"] = float(entry["published"])
        for name, value in entry.items():
            if isinstance(value, float) and not math.isfinite(value):
                entry[name] = None
    return entries
