"""Which character separates the fields of a text file."""

import csv
import re
from collections import Counter

from jaxbayes.data.cells import is_meant_as_number, is_number
from jaxbayes.data.errors import TableError, decimal_option, quote

# In order of preference. A comma is last because it also occurs inside numbers.
SEPARATORS = ("\t", ";", "|", ",")


def find_separator(lines: list[str], decimal: str | None) -> str | None:
    """The separator of some lines, none of them blank, or None if they are a single column."""
    best = max(SEPARATORS, key=lambda separator: _regularity(lines, separator))
    found = best if _regularity(lines, best) else None
    commas_in_numbers = not any(re.search(r"(?<!\d),|,(?!\d)", line) for line in lines)
    may_be_spaces = found is None or (found == "," and commas_in_numbers)
    if may_be_spaces and _regularity(lines, " ") > _regularity(lines, best):
        found = " "
    if found in (",", " ") and _is_one_column(lines, found, decimal):
        return None
    return found


def split(line: str, separator: str) -> list[str]:
    """The fields of one line."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [field for field in line.split(separator) if field or separator != " "]


def usual_width(lines: list[str], separator: str) -> int:
    """The commonest number of fields."""
    return Counter(len(split(line, separator)) for line in lines).most_common(1)[0][0]


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines split into the same number of fields, or 0 if most don't split."""
    widths = [width for line in lines if (width := len(split(line, separator))) > 1]
    return max(Counter(widths).values()) if 2 * len(widths) >= len(lines) else 0


def _is_one_column(lines: list[str], separator: str, decimal: str | None) -> bool:
    """Whether the supposed separator is a decimal comma, or a space within a value."""
    is_value = is_number if separator == "," else is_meant_as_number
    cells = [line.strip().rstrip(",") for line in lines]
    first = next((i for i, cell in enumerate(cells) if is_value(cell)), len(cells))
    divided = [cell for cell in cells[first:] if separator in cell]
    if not divided:
        return first == 1 and separator == " "
    # Below a header, the others may be stray words, which are reported once the column is read.
    if sum(map(is_value, divided)) < (0.5 if first else 1) * len(divided):
        return False
    if separator == "," and decimal == ",":
        return True
    if first > 0:
        above = [split(line, separator) for line in lines[:first]]
        return len(above[-1]) == 1 or not any(any(fields[1:]) for fields in above)
    if any(is_number(cell) and separator not in cell for cell in cells):
        return True
    if separator == " " or decimal == ".":
        return False
    # Nobody writes the 05 of 3,05 as a number of its own.
    if any(re.search(r",0\d", cell) for cell in divided):
        return True
    raise TableError(
        f"The file has no header, so {quote(divided[0])} could be one number or two. Add a "
        f"header, or pass {decimal_option(',')} for one or {decimal_option('.')} for two."
    )
