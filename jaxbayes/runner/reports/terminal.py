"""A result as plain text."""

import shutil
import textwrap
from typing import TYPE_CHECKING

import pandas as pd

from jaxbayes.core.text import printable
from jaxbayes.runner.reports.account import account
from jaxbayes.runner.reports.phrases import listed, named, plus_minus, shortened
from jaxbayes.runner.reports.sheets import Limits, Sheet, sheets

if TYPE_CHECKING:
    from jaxbayes.runner.result import StudyResult

_LIMITS = Limits(rows=100, columns=40, values=600)
_MAX_LISTED = 8
_MAX_PLACES = 12
_MAX_LABEL = 48


def text(result: StudyResult) -> str:
    """Each table with its notes, and then how the run went."""
    run = account(result, _MAX_LISTED)
    incomplete = _wrapped(run.incomplete.replace("Incomplete", "INCOMPLETE"))
    blocks = [printable(result.config.title)]
    for sheet in sheets(result.config, result.summary, _LIMITS):
        blocks += [sheet.title, _grid(sheet), _notes(sheet)]
    if result.summary.empty:
        blocks.append("There are no values to show.")
    blocks += [
        _list(run.failed, [*map(str, run.problems), run.more_problems]),
        "\n".join(_wrapped(line) for line in (run.redone, run.timing) if line),
        # Last, because the end of a long output is what stays on the screen.
        _list(incomplete, run.missing),
    ]
    return "\n\n".join(block for block in blocks if block)


def _grid(sheet: Sheet) -> str:
    compared = sheet.is_compared
    index: list[tuple[str, str]] = []
    rows: list[list[str]] = []
    for line in sheet.lines:
        parts = {line.part: [entry.text for entry in line.entries]}
        if line.part == "ours" and compared:
            parts["± se"] = [entry.error for entry in line.entries]
        elif line.part == "ours":
            parts = {"": [plus_minus(entry.text, entry.error) for entry in line.entries]}
        index += [(_label(sheet.row_names, line.key), part) for part in parts]
        rows += parts.values()
    headings = [_label(sheet.column_names, key) for key in sheet.columns]
    frame = pd.DataFrame(rows, pd.MultiIndex.from_tuples(index), headings)
    with pd.option_context("display.unicode.east_asian_width", True):
        grid = frame.to_string(line_width=max(shutil.get_terminal_size().columns, 100))
    return "\n".join(line.rstrip() for line in grid.splitlines())


def _label(names: list[str], key: tuple[str, ...]) -> str:
    return ", ".join(
        map(named, names, (shortened(level, _MAX_LABEL) for level in key), strict=True)
    )


def _notes(sheet: Sheet) -> str:
    notes = [f"{listed(note.places, _MAX_PLACES, '; ')}: {note.text}" for note in sheet.notes]
    return "\n".join(_wrapped(note) for note in notes + sheet.remarks)


def _list(heading: str, items: list[str]) -> str:
    return "\n".join([heading, *(_wrapped(item, "  ") for item in items if item)])


def _wrapped(line: str, indent: str = "") -> str:
    return textwrap.fill(
        line,
        100,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
