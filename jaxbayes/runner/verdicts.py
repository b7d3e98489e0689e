"""Judging reproduced values against published ones."""

import math
from decimal import Decimal
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from jaxbayes.runner.config import Config, Published

# The chance that a faithful reproduction has any cell that differs.
_FALSE_ALARM_RATE = 0.01


def judge(config: Config, summary: pd.DataFrame) -> pd.DataFrame:
    """The summary, with the columns ``published``, ``verdict`` and ``note``."""
    rows = summary.to_dict("records")
    entries = [_entry_for(config, row) for row in rows]
    num_tested = sum(1 for entry in entries if entry and not entry.not_comparable)
    judged = [_judged(row, entry, num_tested) for row, entry in zip(rows, entries, strict=True)]
    return summary.join(pd.DataFrame(judged, columns=["published", "verdict", "note"]))


def _entry_for(config: Config, row: dict[str, Any]) -> Published | None:
    for entry in config.published:
        wanted = entry.where | {"measure": entry.measure}
        if all(row[name] == level for name, level in wanted.items()):
            return entry
    return None


def _judged(row: dict[str, Any], entry: Published | None, num_tested: int) -> tuple[Any, str, str]:
    if entry is None:
        return None, "not comparable", "No published value."
    if entry.not_comparable:
        return entry.value, "not comparable", entry.not_comparable
    if not math.isfinite(row["se"]):
        return entry.value, "not comparable", "Too few replications succeeded to give an error."
    if entry.erratum:
        note = f"{entry.erratum.reason} The right value is {entry.erratum.value}."
        matches = _within_error(row, entry.erratum.value, entry.erratum.se, num_tested)
        return entry.value, "erratum" if matches else "differs", note
    # Unless it is stated, the publication's error is ours at its number of replications.
    scaled = row["se"] * math.sqrt(row["used"] / entry.replications) if entry.replications else 0.0
    matches = _within_error(row, entry.value, scaled if entry.se is None else entry.se, num_tested)
    return entry.value, "agrees" if matches else "differs", entry.note


def _within_error(row: dict[str, Any], printed: str, their_se: float, num_tested: int) -> bool:
    rounding = 0.5 * 10.0 ** int(Decimal(printed).as_tuple().exponent)
    critical = -stdtrit(row["used"] - 1, _FALSE_ALARM_RATE / (2 * num_tested))
    allowed = rounding + critical * math.hypot(row["se"], their_se)
    return bool(abs(row["value"] - float(printed)) <= allowed)
