"""The summary for other programs: as JSON cells, and safe for a spreadsheet."""

from typing import Any

import pandas as pd

from jaxbayes.core.text import with_nulls
from jaxbayes.runner.config import Config
from jaxbayes.runner.reports import layout
from jaxbayes.runner.reports.phrases import place
from jaxbayes.runner.reports.sheets import is_published


def as_json(config: Config, summary: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row of the summary, labelled by its place in its table.

    Published values become numbers, and anything that is not finite becomes null.
    """
    tables, home = layout.homes(config, summary)
    cells = []
    for number, row in zip(home, summary.to_dict("records"), strict=True):
        table = tables[number]
        cell: dict[str, Any] = {"table": table.title} if table.title else {}
        cell |= {"row": place(row, table.rows), "column": place(row, table.columns)} | row
        if is_published(row):
            cell["published"] = float(row["published"])
        cells.append(with_nulls(cell))
    return cells


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which each label or header that would run as a formula has a leading ``'``."""
    safe = frame.copy()
    for number, (name, column) in enumerate(frame.items()):
        # Published values are checked to be numbers, and are text only to keep their rounding.
        if name != "published" and not pd.api.types.is_numeric_dtype(column):
            safe.isetitem(number, column.map(_as_text))
    return safe.rename(columns=_as_text)


def _as_text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return f"'{value}" if is_formula else value
