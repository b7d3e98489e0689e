"""What every posterior of the package shows: named draws, their table, and a verdict."""

import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import ReliabilityWarning, check_count, check_level, check_seed
from jaxbayes.core.text import printable
from jaxbayes.inference import quantiles
from jaxbayes.inference.evidence import Evidence
from jaxbayes.inference.tables import Tabular
from jaxbayes.methods.regression.analysis import Analysis

_ROWS_SHOWN = 60


def check_effort(level: float, num_draws: int, seed: int) -> None:
    """The options that every fit takes."""
    check_level(level)
    check_seed(seed)
    check_count("num_draws", num_draws, least=100, most=10**6)


def described(draws: np.ndarray, index: Any, level: float) -> pd.DataFrame:
    """For ``(row, chain, draw)``: the mean, sd and equal-tailed limits, with their errors."""
    check_level(level)
    return pd.DataFrame(quantiles.describe(draws, level), index)


class Estimates(Tabular):
    """A posterior.

    Attributes
    ----------
    draws
        For each parameter, in the data's units: ``(chain, draw, ...)``.
    model, sample
        The `Model` and its `Fit`, whose parameters are standardised.
    priors
        Each prior, in words.
    reliable, warnings, notes
        Whether the sampler's checks passed, why not, and what was assumed or left out.
    """

    heading: str
    priors: tuple[str, ...]
    notes: tuple[str, ...] = ()

    def __init__(
        self,
        analysis: Analysis,
        report_fn: Callable[[dict[str, Any]], Mapping[str, Any]],
        num_draws: int,
        level: float,
    ) -> None:
        self._analysis, self.model, self.level = analysis, analysis.model, level
        self.sample = analysis.sample(num_draws)
        self.draws = dict(report_fn(self.sample.draws))
        self.reliable, self.warnings = self.sample.reliable, self.sample.warnings

    def warned(self) -> Self:
        """Itself, having raised its warnings."""
        for text in self.warnings:
            warnings.warn(f"Unreliable draws. {text}", ReliabilityWarning, stacklevel=3)
        return self

    @cached_property
    def evidence(self) -> Evidence:
        """The log marginal likelihood. For ``log(y)`` and the like, it is that of ``y``."""
        found = self._analysis.evidence()
        for text in found.warnings:
            warnings.warn(f"Unreliable evidence. {text}", ReliabilityWarning, stacklevel=3)
        return found

    def summary(self, level: float | None = None) -> pd.DataFrame:
        """For each scalar: its mean, sd and equal-tailed limits, with their Monte Carlo errors."""
        scalars = {name: values for name, values in self.draws.items() if values.ndim == 2}
        return described(np.stack(list(scalars.values())), list(scalars), self._level(level))

    def _level(self, level: float | None) -> float:
        check_level(level := self.level if level is None else level)
        return level

    def _shown(self) -> pd.DataFrame:
        return self.summary().head(_ROWS_SHOWN)

    def _remarks(self) -> tuple[str, ...]:
        hidden = sum(values.ndim == 2 for values in self.draws.values()) - _ROWS_SHOWN
        sample, state = self.sample, "reliable" if self.reliable else "UNRELIABLE"
        rhat = max(np.nanmax(values) for values in sample.rhat.values())
        ess = min(np.nanmin(values) for values in sample.ess_bulk.values())
        return (
            *([f"{hidden:,} more rows are not shown."] if hidden > 0 else []),
            printable(f"{self.heading} The intervals hold {100 * self.level:g} %."),
            printable(f"Priors: {'; '.join(self.priors)}."),
            f"{sample.diverging.size:,} draws by {sample.method}, with R-hat at most {rhat:.3f} "
            f"and at least {ess:,.0f} effective: {state}",
            *map(printable, self.notes),
            *self.warnings,
        )
