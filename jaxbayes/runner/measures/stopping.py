"""How many replications a cell needs to reach ``target_se``.

Each step depends only on the replications so far, so a run stops at the same count wherever it
runs and however often it is resumed.
"""

import math
from typing import Any

from jaxbayes.runner.config import Config
from jaxbayes.runner.measures.kinds import KINDS
from jaxbayes.runner.measures.summary import NAME

FIRST_LOOK = 100
_LEAST_GROWTH = 1.1
_MOST_GROWTH = 4.0


def applies(config: Config) -> bool:
    """Whether any measure has a target."""
    return any([config.target_se, *(x.target_se for x in config.measures.values())])


def next_goal(config: Config, rows: list[dict[str, Any]], count: int) -> int:
    """The count to run to, given the summary of the first ``count``. The same means stop."""
    shortfall = max((_shortfall(config, row) for row in rows), default=0.0)
    if shortfall <= 1:
        return count
    growth = min(max(shortfall * shortfall, _LEAST_GROWTH), _MOST_GROWTH)
    return min(math.ceil(count * growth), config.replications)


def _shortfall(config: Config, row: dict[str, Any]) -> float:
    """The error, as a multiple of its target."""
    measure = config.measures.get(row[NAME])
    target = (measure and measure.target_se) or config.target_se
    if not target:
        return 0.0
    if not math.isfinite(row["se"]):
        return math.inf
    # An event that has been seen rarely or never has an estimated error that is too small.
    is_event = row["se"] == 0 or (measure and KINDS[measure.kind].is_proportion)
    return math.hypot(row["se"], math.sqrt(2) / row["used"] if is_event else 0.0) / target
