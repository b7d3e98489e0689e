"""A result as Markdown, with pipe tables."""

import re
from typing import TYPE_CHECKING

from jaxbayes.core.text import printable
from jaxbayes.runner.reports.account import account
from jaxbayes.runner.reports.phrases import named, plus_minus
from jaxbayes.runner.reports.sheets import Entry, Sheet, sheets, stubs

if TYPE_CHECKING:
    from jaxbayes.runner.result import StudyResult

_MAX_LISTED = 20
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore between letters or digits never marks emphasis, so `mean_error` stays readable.
_MARKUP = re.compile(r"[\\`*\[\]|$~#^]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)([-+.)])")


def markdown(result: StudyResult) -> str:
    """Every table with its notes, and then any failures."""
    run = account(result, _MAX_LISTED)
    blocks = [_heading("#", printable(result.config.title))]
    if run.incomplete:
        blocks += [f"**{run.incomplete}**", _bullets(run.missing)]
    for sheet in sheets(result.config, result.summary):
        notes = [f"({note.mark}) {note.text}" for note in sheet.notes]
        blocks += [_heading("##", sheet.title), _table(sheet), _bullets(notes + sheet.remarks)]
    blocks += [
        "There are no values to show."
        if result.summary.empty
        else "Each value is followed by its Monte Carlo standard error.",
        run.failed,
        _bullets([*map(str, run.problems), run.more_problems]),
        _escaped(run.redone),
    ]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _table(sheet: Sheet) -> str:
    has_parts, is_compared = sheet.has_parts, sheet.is_compared
    left = sheet.row_names + [""] * has_parts
    rows = [
        left
        + [", ".join(map(named, sheet.column_names, key, strict=True)) for key in sheet.columns]
    ]
    for line, stub in zip(sheet.lines, stubs(sheet.lines), strict=True):
        labels = list(line.key) if line.part == "ours" else stub
        labels += [line.caption(is_compared)] * has_parts
        rows.append(labels + [_entry(entry) for entry in line.entries])
    rows = [[_escaped(text) for text in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if i < len(left) else ":") for i, width in enumerate(widths)]
    rows.insert(1, rule)
    padded = (
        [(text.ljust if i < len(left) else text.rjust)(widths[i]) for i, text in enumerate(row)]
        for row in rows
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _entry(entry: Entry) -> str:
    return plus_minus(entry.text, entry.error) + (f" ({entry.mark})" if entry.mark else "")


def _heading(level: str, title: str) -> str:
    return f"{level} {_escaped(title)}" if title else ""


def _bullets(items: list[str]) -> str:
    texts = (_BLOCK_START.sub(r"\1\\\2", _escaped(item.strip())) for item in items if item)
    return "\n".join(f"- {text}" for text in texts)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)
