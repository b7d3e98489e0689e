"""Summaries over replications, each with its Monte Carlo standard error."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from jaxbayes.core.text import element_names
from jaxbayes.runner.config import Measure


def _mean(values: np.ndarray) -> tuple[float, float]:
    return values.mean(), values.std(ddof=1) / math.sqrt(len(values))


def _sd(values: np.ndarray) -> tuple[float, float]:
    """The error uses the sample's own kurtosis, since estimates are often far from normal."""
    count, sd = len(values), values.std(ddof=1)
    if sd == 0:
        return 0.0, 0.0
    kurtosis = np.mean(((values - values.mean()) / values.std()) ** 4)
    return sd, sd / 2 * math.sqrt((kurtosis - (count - 3) / (count - 1)) / count)


def _median(values: np.ndarray) -> tuple[float, float]:
    """The error is that of the distribution-free 95 % interval between two order statistics."""
    step = 0.5 / math.sqrt(len(values))
    reach = min(1.96 * step, 0.5)
    low, middle, high = np.quantile(values, [0.5 - reach, 0.5, 0.5 + reach])
    return middle, (high - low) / (2 * reach) * step


_KINDS: dict[str, Callable[[np.ndarray], tuple[float, float]]] = {
    "mean": _mean,
    "sd": _sd,
    "median": _median,
}


def applicable(measures: Mapping[str, Measure], outputs: Mapping[str, Any]) -> dict[str, Measure]:
    """The measures that these outputs allow. With none configured, each output's mean."""
    if not measures:
        return {name: Measure(kind="mean", of=name) for name in outputs}
    return {name: measure for name, measure in measures.items() if measure.of in outputs}


def summarise(
    measures: Mapping[str, Measure], outputs: Mapping[str, np.ndarray]
) -> Iterator[dict[str, Any]]:
    """A row for each measure of one method in one cell.

    A replication whose value is not finite has failed: it is counted, and left out. One that
    is marked unreliable is counted, and stays in.
    """
    for name, measure in applicable(measures, outputs).items():
        kept = outputs[measure.among] if measure.among else slice(None)
        output = outputs[measure.of]
        columns = output.reshape(len(output), -1)[kept].T
        reliable = outputs["reliable"][kept] if "reliable" in outputs else np.True_
        for label, column in zip(element_names(name, output.shape[1:]), columns, strict=True):
            finite = np.isfinite(column)
            values = column[finite].astype(float)
            if len(values) > 1:
                value, se = _KINDS[measure.kind](values)
            else:
                value = values[0] if len(values) and measure.kind != "sd" else math.nan
                se = math.nan
            yield {
                "measure": label,
                "value": float(value),
                "se": float(se),
                "used": len(values),
                "unreliable": int(np.sum(finite & ~reliable)),
                "failed": len(column) - len(values),
            }
