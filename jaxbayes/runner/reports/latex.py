"""A result as LaTeX tables, which need only booktabs."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from jaxbayes.core.text import printable
from jaxbayes.runner.reports.account import account
from jaxbayes.runner.reports.phrases import named
from jaxbayes.runner.reports.sheets import Entry, Line, Sheet, sheets, spans, stubs
from jaxbayes.runner.reports.tex_text import (
    FALLBACK,
    FALLBACK_DEFINITION,
    breakable,
    escaped,
    printed_length,
)

if TYPE_CHECKING:
    from jaxbayes.runner.result import StudyResult

# What fits the text block of the article class in \small, in digits and in lines.
_PAGE_WIDTH = 76
_PAGE_LINES = 34
_COLUMN_GAP = 2
# A longer label is set as a paragraph of this width.
_LABEL_WIDTH = 24
_PARAGRAPH = "p{12em}"
# LaTeX holds only so many floats that are waiting for a page.
_MAX_WAITING = 16
_MAX_LISTED = 5
_NUMERIC = ("ours", "published")


def latex(result: StudyResult) -> str:
    """A float for each table, or several if it would not fit a page."""
    run = account(result, _MAX_LISTED)
    general = ["Monte Carlo standard errors are in parentheses.", run.incomplete]
    closing = [run.failed, *(f"{x}." for x in run.problems), run.more_problems, run.redone]
    pages = [
        (page, number > 0)
        for sheet in sheets(result.config, result.summary)
        for number, page in enumerate(_pages(sheet))
    ]
    blocks = []
    for number, (page, continued) in enumerate(pages, 1):
        caption = page.title or printable(result.config.title) or "Simulation results"
        notes = general + page.remarks + (closing if number == len(pages) else [])
        blocks.append(_float(page, caption, notes, continued=continued))
        if number % _MAX_WAITING == 0:
            blocks.append(r"\clearpage")
    if not pages:
        remarks = ["There are no values to show.", run.incomplete, *closing]
        blocks = [escaped(remark) for remark in remarks if remark]
    body = "\n\n".join(blocks)
    header = [r"% Needs \usepackage{booktabs}.", *([FALLBACK_DEFINITION] * (FALLBACK in body))]
    return "\n".join([*header, body, ""])


def _pages(sheet: Sheet) -> Iterator[Sheet]:
    for start, stop in _column_ranges(sheet):
        lines = [line._replace(entries=line.entries[start:stop]) for line in sheet.lines]
        page: list[Line] = []
        height = 0
        for line in lines:
            if not any(entry.text for entry in line.entries):
                continue
            if height >= _PAGE_LINES and line.part == "ours":
                yield replace(sheet, columns=sheet.columns[start:stop], lines=page)
                page, height = [], 0
            page.append(line)
            height += 1 + max(map(printed_length, line.key), default=0) // _LABEL_WIDTH
        yield replace(sheet, columns=sheet.columns[start:stop], lines=page)


def _column_ranges(sheet: Sheet) -> Iterator[tuple[int, int]]:
    """Runs of columns that fit the page, which keep a heading's columns together if they can."""
    room = _PAGE_WIDTH - sum(min(x, _LABEL_WIDTH) + _COLUMN_GAP for x in _label_widths(sheet))
    room -= (len("published") + _COLUMN_GAP) * sheet.has_parts
    widths = [_column_width(sheet, number) for number in range(len(sheet.columns))]
    start = 0
    while start < len(widths):
        fitting = itertools.takewhile(room.__ge__, itertools.accumulate(widths[start:]))
        stop = start + max(len(list(fitting)), 1)
        if stop < len(widths):
            ends = range(stop, start, -1)
            groups = [column[:1] for column in sheet.columns]
            stop = next((end for end in ends if groups[end] != groups[end - 1]), stop)
        yield start, stop
        start = stop


def _label_widths(sheet: Sheet) -> list[int]:
    return [
        max(map(printed_length, {name, *(line.key[depth] for line in sheet.lines)}))
        for depth, name in enumerate(sheet.row_names)
    ]


def _column_width(sheet: Sheet, number: int) -> int:
    entries = [line.entries[number] for line in sheet.lines]
    heading = "".join(map(named, sheet.column_names[-1:], sheet.columns[number][-1:], strict=True))
    numbers = [line.entries[number] for line in sheet.lines if line.part in _NUMERIC]
    value = max(len(entry.text) for entry in numbers)
    error = max(len(entry.error) + len(entry.mark) for entry in numbers) + 1
    words = max(len(entry.text) for entry in entries)
    return max(value + error, words, min(printed_length(heading), _LABEL_WIDTH)) + _COLUMN_GAP


def _float(page: Sheet, caption: str, remarks: list[str], *, continued: bool) -> str:
    marks = {entry.mark for line in page.lines for entry in line.entries}
    notes = [_mark(x.mark) + r"\," + escaped(x.text) for x in page.notes if x.mark in marks]
    notes = [escaped(remarks[0]), *notes, *(escaped(text) for text in remarks[1:] if text)]
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            *([r"\addtocounter{table}{-1}"] * continued),
            rf"\caption{{{escaped(caption)}{' (continued)' * continued}}}\smallskip",
            *_tabular(page),
            r"\par\smallskip",
            r"\begin{minipage}{\linewidth}\footnotesize\raggedright",
            "\\par\n".join(notes),
            r"\end{minipage}",
            r"\end{table}",
        ]
    )


def _tabular(page: Sheet) -> Iterator[str]:
    """Each column of the table is a pair, so that values and errors both line up."""
    has_parts, is_compared = page.has_parts, page.is_compared
    left = [_PARAGRAPH if width > _LABEL_WIDTH else "l" for width in _label_widths(page)]
    left += ["l"] * has_parts
    pairs = [r"r@{\,}l"] * len(page.columns)
    yield rf"\begin{{tabular}}{{{' '.join(left + pairs)}}}"
    yield r"\toprule"
    yield from _headings(page, len(left))
    for number, (line, stub) in enumerate(zip(page.lines, stubs(page.lines), strict=True)):
        if number and line.part == "ours" and (has_parts or (len(stub) > 1 and stub[0])):
            yield r"\addlinespace"
        cells = [*map(_label, stub), *([line.caption(is_compared)] * has_parts)]
        yield _row(cells + [_entry(entry, line.part) for entry in line.entries])
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _headings(page: Sheet, num_left: int) -> Iterator[str]:
    names = [_label(name) for name in page.row_names] + [""] * page.has_parts
    for depth, name in enumerate(page.column_names):
        groups = spans(page.columns, depth)
        is_last = depth == len(page.column_names) - 1
        cells = [_spanning(named(name, level), 2 * count) for level, count in groups]
        yield _row((names if is_last else [""] * num_left) + cells)
        if not is_last:
            ends = itertools.accumulate((2 * count for _, count in groups), initial=num_left)
            yield " ".join(rf"\cmidrule(lr){{{a + 1}-{b}}}" for a, b in itertools.pairwise(ends))
    if not page.column_names:
        yield _row([*names, _spanning("value", 2)])
    yield r"\midrule"


def _spanning(text: str, count: int) -> str:
    if printed_length(text) > _LABEL_WIDTH * count / 2:
        return rf"\multicolumn{{{count}}}{{{_PARAGRAPH}}}{{\centering {breakable(text)}}}"
    return rf"\multicolumn{{{count}}}{{c}}{{{escaped(text)}}}"


def _entry(entry: Entry, part: str) -> str:
    if part not in _NUMERIC:
        return _spanning(entry.text, 2)
    error = f"({_number(entry.error)})" if entry.error else ""
    return f"{_number(entry.text)} & {error}{_mark(entry.mark)}"


def _label(text: str) -> str:
    if printed_length(text) > _LABEL_WIDTH:
        return rf"\raggedright {breakable(text)}"
    return _number(text) if re.fullmatch(r"-[\d.]+", text) else escaped(text)


def _number(text: str) -> str:
    if found := re.fullmatch(r"(-?[\d.]+)[eE]([-+]?\d+)", text):
        return rf"${found[1]}\times10^{{{int(found[2])}}}$"
    if re.fullmatch(r"-?(inf|[\d.]+)", text) and text.startswith(("-", "i")):
        return "$" + text.replace("inf", r"\infty") + "$"
    return escaped(text)


def _mark(mark: str) -> str:
    return rf"\textsuperscript{{{mark}}}" if mark else ""


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
