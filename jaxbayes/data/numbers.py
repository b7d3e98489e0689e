"""A column's cells as float64, whichever marks its decimals and thousands have."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxbayes.data.cells import AMBIGUOUS, MINUS, NUMBER, OTHER_MARK, SPACERS, decimal_mark
from jaxbayes.data.columns import Column
from jaxbayes.data.errors import TableError, decimal_option, quote

MARK_NAMES = {".": "point", ",": "comma"}
# With fewer terms, a last value can equal their sum by chance.
MIN_TERMS = 5


@dataclass(frozen=True)
class Notation:
    """What is known about a file's decimal mark, apart from the column being read.

    Attributes
    ----------
    decimal
        The mark that the user gave.
    file_mark_fn
        Gives the mark that the file's cells prove. Only an ambiguous column needs it.
    semicolons
        Whether the file has semicolons, as in the countries that write 1.234 for 1234.
    """

    decimal: str | None
    file_mark_fn: Callable[[], str | None]
    semicolons: bool


def proven_mark(columns: Iterable[Column]) -> str | None:
    """The decimal mark that samples of the numeric columns prove, unless they disagree."""
    marks = {
        decimal_mark(cell)
        for column in columns
        if column.is_text and column.is_numeric
        for cell in column.sample(_typed(column))
    } - {None}
    return marks.pop() if len(marks) == 1 else None


def read_numbers(column: Column, notation: Notation) -> tuple[np.ndarray, list[str]]:
    """Finite values, with NaN for the missing ones, and notes on what was assumed."""
    if column.is_text:
        values, notes = _parse(column, notation)
    else:
        values, notes = column.cells.cast(pa.float64(), safe=False).to_numpy(), []
    if (infinite := np.isinf(values)).any():
        raise column.error(infinite, "is infinite", "Give a finite value, or leave the cell empty.")
    _check_last_is_no_total(column, values)
    return values, notes


def _typed(column: Column) -> np.ndarray:
    """The cells that hold text, and so could have either decimal mark."""
    return ~column.missing if column.stored is None else ~(column.missing | column.stored)


def _matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, f"^({pattern})$").to_numpy()


def _cast(text: pa.ChunkedArray, missing: np.ndarray) -> np.ndarray:
    """Correctly rounded values of text with decimal points."""
    if missing.any():
        text = pc.if_else(missing, "nan", text)
    return text.cast(pa.float64()).to_numpy()


def _parse(column: Column, notation: Notation) -> tuple[np.ndarray, list[str]]:
    typed = _typed(column)
    if not typed.any():
        return _cast(column.text, column.missing), []
    if _has_plain_points(column, notation):
        try:
            return _cast(column.text, column.missing), []
        except pa.ArrowInvalid:
            pass  # The patterns below find the cell and the cause.

    valid = {mark: ~typed | _matches(column.text, NUMBER[mark]) for mark in ".,"}
    if (stray := ~(valid["."] | valid[","])).any():
        raise _stray_error(column, stray)
    mark, notes = (notation.decimal, []) if notation.decimal else _infer(column, valid, notation)
    if not valid[mark].all():
        raise column.error(
            ~valid[mark],
            f"is not a number with a decimal {MARK_NAMES[mark]}",
            "Use one decimal mark throughout the column"
            + (", or change the decimal option." if notation.decimal else "."),
        )
    text = pc.replace_substring_regex(column.text, f"{SPACERS}|[{OTHER_MARK[mark]}]", "")
    text = pc.replace_substring(pc.replace_substring(text, mark, "."), MINUS, "-")
    if column.stored is not None:
        text = pc.if_else(column.stored, column.text, text)
    return _cast(text, column.missing), notes


def _has_plain_points(column: Column, notation: Notation) -> bool:
    """Whether a column that Arrow can cast needs no closer look at its decimal mark."""
    if notation.decimal:
        return notation.decimal == "."
    if mark := next(filter(None, map(decimal_mark, column.sample(_typed(column)))), None):
        return mark == "."
    return not pc.any(pc.match_substring(column.text, ".")).as_py()


def _infer(
    column: Column, valid: dict[str, np.ndarray], notation: Notation
) -> tuple[str, list[str]]:
    """The column's decimal mark, and a note if it rests on convention alone."""
    num_proofs = {mark: (~valid[OTHER_MARK[mark]]).sum() for mark in ".,"}
    ambiguous = _typed(column) & _matches(column.text, AMBIGUOUS)
    if any(num_proofs.values()):
        mark = max(".,", key=num_proofs.__getitem__)
    elif not ambiguous.any():
        return ".", []
    else:
        mark = notation.file_mark_fn() or "."

    # Only a cell such as 1,234.5 or 1,234,567 shows that thousands are grouped at all.
    grouped = _typed(column) & pc.match_substring(column.text, OTHER_MARK[mark]).to_numpy()
    if grouped.any() and ambiguous[grouped].all():
        cell = column.text[grouped.argmax()].as_py()
        raise TableError(
            f"{column.describe(grouped)}, which could be {cell.replace(',', '.')} with a decimal "
            f"{MARK_NAMES[OTHER_MARK[mark]]} or {re.sub('[.,]', '', cell)} with a thousands "
            f"separator. Pass {decimal_option(OTHER_MARK[mark])} for the first or "
            f"{decimal_option(mark)} for the second."
        )
    if any(num_proofs.values()) or notation.file_mark_fn():
        return mark, []
    if notation.semicolons or _matches(column.text, "-?[0-9]{3}").any():
        return mark, [
            f"{column.describe(ambiguous)}, which is read with a decimal point. "
            f"If the point separates thousands, pass {decimal_option(',')}."
        ]
    return mark, []


def _stray_error(column: Column, stray: np.ndarray) -> TableError:
    if not column.is_numeric:
        return TableError(
            f"{column.describe(stray)}, and most of that column is not numbers either. "
            "Choose a numeric column."
        )
    remedy = "Write the number alone, or leave the cell empty if the value is missing."
    if stray[0] and not stray[1:].any():
        remedy += " If the row holds units, delete it; if it is the header, delete what is above."
    elif stray[-1] and not stray[: -min(5, len(stray) - 1)].any():
        remedy += " If the row is a total or a footnote, delete it."
    return column.error(stray, "is not a number", remedy)


def _check_last_is_no_total(column: Column, values: np.ndarray) -> None:
    """Refuse a total that has no label, which would pass for an outlier."""
    rows = column.rows
    if (missing := np.isnan(values)).any():
        values, rows = values[~missing], rows[~missing]
    if len(values) <= MIN_TERMS:
        return
    terms, last = values[:-1], values[-1]
    low, high = terms.min(), terms.max()
    if abs(last) <= max(-low, high) or np.count_nonzero(terms) < MIN_TERMS:
        return
    # A total of unrounded terms is a little off, but terms of both signs come that near by chance.
    tolerance = 1e-9 if low < 0 < high else 1e-3
    with np.errstate(over="ignore", invalid="ignore"):
        is_total = abs(terms.sum() - last) <= tolerance * abs(last)
    if is_total:
        raise TableError(
            f"Row {rows[-1]} of column {quote(column.name)} equals the sum of the "
            "rows above it. Delete it if it is a total, or move it up if it is an observation."
        )
