"""How numbers, flags and missing values are spelled.

Python's ``re`` and Arrow's RE2 both read the patterns, so they keep to the syntax the two share.
"""

import re

# "None" and "?" are left to MISSING_VALUES, because a column of labels can mean them.
MISSING_LABELS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", ".")
# Letter case matters: "Na" is sodium.
MISSING_VALUES = (*MISSING_LABELS, "na", "N.A.", "n.a.", "NAN", "-nan", "null", "None", "?")

TRUE = ("1", "1.0", "1,0", "1.00", "1,00", "true", "t", "yes", "y")
FALSE = ("0", "0.0", "0,0", "0.00", "0,00", "false", "f", "no", "n")

MINUS = "\N{MINUS SIGN}"
# These group thousands whatever the decimal mark is.
SPACERS = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
OTHER_MARK = {".": ",", ",": "."}

_SIGN = f"[-+{MINUS}]?"
_LEAD = "[1-9][0-9]{0,2}"


def _number(mark: str) -> str:
    whole = f"[0-9]+|{_LEAD}([{OTHER_MARK[mark]}][0-9]{{3}})+|{_LEAD}({SPACERS}[0-9]{{3}})+"
    digits = f"({whole})([{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"{_SIGN}(({digits})([eE]{_SIGN}[0-9]+)?|(?i:inf|infinity))"


NUMBER = {mark: _number(mark) for mark in ".,"}
# 1,234 and 1.234 are numbers under either decimal mark, and a thousand times apart.
AMBIGUOUS = f"{_SIGN}{_LEAD}[.,][0-9]{{3}}"

_EITHER = f"({NUMBER['.']}|{NUMBER[',']})"
_PLAIN = re.compile(_EITHER)
_DECORATED = re.compile(f"-?[<>~$€£¥(]? ?{_EITHER}( ?[%$€£)-]| [A-Za-zµ°/]{{1,5}})?")
_FAILED_FORMULA = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")
_POINT, _COMMA = re.compile(NUMBER["."]), re.compile(NUMBER[","])


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return _PLAIN.fullmatch(cell) is not None


def is_meant_as_number(cell: str) -> bool:
    """Whether a cell is a number, one with a bound, currency or unit, or a failed formula."""
    return bool(_DECORATED.fullmatch(cell) or _FAILED_FORMULA.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Whether a cell could be a name: neither missing nor meant as a number."""
    return cell not in MISSING_VALUES and not is_meant_as_number(cell)


def decimal_mark(cell: str) -> str | None:
    """The decimal mark that a cell proves, if it is a number under one mark only."""
    if "." not in cell and "," not in cell:
        return None
    point, comma = bool(_POINT.fullmatch(cell)), bool(_COMMA.fullmatch(cell))
    return None if point == comma else "." if point else ","
