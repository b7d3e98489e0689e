"""Models side by side on a predictive criterion, with paired differences."""

import math
from dataclasses import dataclass
from typing import Any

lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.inference import observed, plots, tables
from jaxbayes.inference.criteria import Criteria
from jaxbayes.inference.predictive import CRITERIA, Figure, sampling_se


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(tables.Tabular):
    """Models on the deviance scale, where smaller is better. Their rows must be in one order."""

    criteria: dict[str, Criteria]
    criterion: str = "loo"

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, CRITERIA)
        counts = {name: result.num_observations for name, result in self.criteria.items()}
        if len(set(counts.values())) > 1:
            raise InputError(f"Criteria compare only on the same observations, but got {counts}.")

    @property
    def best(self) -> str:
        """The model with the smallest criterion."""
        values = {name: result[self.criterion].value for name, result in self.criteria.items()}
        return min(values, key=lambda name: (not math.isfinite(values[name]), values[name]))

    @property
    def reliable(self) -> bool:
        """Whether every model's figures are reliable, and their data the same."""
        return not self.warnings

    @property
    def warnings(self) -> tuple[str, ...]:
        """Each model's warnings, and any difference between their data."""
        results = self.criteria.items()
        own = (f"{name}: {text}" for name, result in results for text in self._faults(result))
        return (*own, *observed.mismatch({name: result.observed for name, result in results}))

    def difference(self, first: str, second: str, criterion: str | None = None) -> Figure:
        """The first model's criterion less the second's: negative if the first is better.

        ``se`` pairs the observations. ``mcse`` takes the two sets of draws to be independent.
        """
        check_choice("model", first, self.criteria)
        check_choice("model", second, self.criteria)
        name = criterion or self.criterion
        one, other = self.criteria[first], self.criteria[second]
        mcse = 0.0 if one is other else math.hypot(one[name].mcse, other[name].mcse)
        ours, theirs = one.pointwise.deviances(), other.pointwise.deviances()
        se = sampling_se(ours[name] - theirs[name] if name in ours else None)
        return Figure(one[name].value - other[name].value, mcse, float(se))

    def summary(self) -> pd.DataFrame:
        """A row for each model, with its difference from the best."""
        rows = {}
        for name, result in self.criteria.items():
            value, mcse, se = self.difference(name, self.best)
            behind = {"difference": value, "difference_mcse": mcse, "difference_se": se}
            reliable = {"reliable": not self._faults(result)}
            rows[name] = result[self.criterion]._asdict() | behind | reliable
        table = tables.from_rows(rows)
        if observed.mismatch({name: result.observed for name, result in self.criteria.items()}):
            table["reliable"] = False
        return table

    def plot(self, ax: Any = None) -> Any:
        """Draw each model's difference from the best, with two standard errors. Returns the axes.

        The errors are the sampling ones, or the Monte Carlo ones for a criterion with none.
        """
        table = self.summary()
        errors = table["difference_se"].fillna(table["difference_mcse"])
        label = f"{self.criterion} less the smallest (± 2 se)"
        return plots.bars(table["difference"], errors, table["reliable"], label, ax)

    def _faults(self, result: Criteria) -> tuple[str, ...]:
        value = result[self.criterion].value
        if result.warnings or math.isfinite(value):
            return result.warnings
        return (f"Its {self.criterion} is {value}. Rank by another criterion.",)

    def _remarks(self) -> tuple[str, ...]:
        notes = (f"{name}: {text}" for name, each in self.criteria.items() for text in each.notes)
        return (f"Values are {self.criterion}: smaller is better.", *notes, *self.warnings)
