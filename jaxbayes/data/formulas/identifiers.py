"""The columns that a dot sweeps in although they label the rows, or can't be predictors."""

import re

import numpy as np

from jaxbayes.data.formulas.variables import Variables

MAX_LEVELS = 1_000
_LEVELS_PER_ROW = 0.8

_UNIT = "subject|patient|participant|respondent|record|sample|case|row|obs|observation|serial"
_ID = re.compile(
    rf"(?i:(.*[ ._-])?(id|identifier|uid)|id[ ._-].*|({_UNIT})[ ._-]?(id|no\.?|nr|num|number)"
    r"|subject|patient|participant|respondent|row[ ._]?names?|unnamed: \d+)|.*[a-z](Id|ID)"
)
# A real predictor can have one of these names, so its values must also look like a count of rows.
_COUNTER = re.compile(rf"(?i){_UNIT}|index|idx|key|no\.?|nr|num|number|#|column_\d+|\.\.\.\d+")
_DATE = re.compile(r"(?i)(.*[ ._-])?date([ ._-].*)?")


def reason_to_skip(name: str, variables: Variables) -> str | None:
    """What a column is, if a dot should pass over it."""
    kind = variables.kind(name)
    if kind in ("empty", "date"):
        return {"empty": "empty", "date": "dates"}[kind]
    if kind == "category":
        codes, levels = variables.categories(name)
        if len(levels) > max(_LEVELS_PER_ROW * (codes >= 0).sum(), 2):
            return "an identifier"
        return f"text with over {MAX_LEVELS:,} levels" if len(levels) > MAX_LEVELS else None
    if _DATE.fullmatch(name) and _are_coded_dates(variables.numbers(name)):
        return "dates"
    # R calls the row names X when it reads a file that it wrote.
    is_from_r = name == "X" == variables.names[0] and len(variables.names) > 2
    is_id = is_named_as_id(name)
    if not (is_id or is_from_r or _COUNTER.fullmatch(name)):
        return None
    values = variables.numbers(name)
    values = values[~np.isnan(values)]
    if (values % 1).any() or len(np.unique(values)) < max(len(values), 3):
        return None
    if is_from_r:
        is_id = np.array_equal(np.sort(values), np.arange(len(values)) + 1)
    elif not is_id:
        is_id = np.ptp(values) < 2 * len(values)
    return "an identifier" if is_id else None


def _are_coded_dates(values: np.ndarray) -> bool:
    """Whether these are a spreadsheet's days since 1900, or are written as 20240131."""
    low, high = np.nanmin(values), np.nanmax(values)
    return 10_000 < low <= high < 80_000 or 18_000_000 < low <= high < 22_000_000


def is_named_as_id(name: str) -> bool:
    return _ID.fullmatch(name) is not None
