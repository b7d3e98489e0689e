"""The result of simulation-based calibration: ranks, a verdict and their plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import check_choice
from jaxbayes.inference import arrays, plots, tables, uniformity
from jaxbayes.inference.status import Status
from jaxbayes.inference.uniformity import NUM_RANKS

_MAX_PANELS = 8
_MAX_ROWS = 20


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(tables.Tabular):
    """Where the true values fell among the posterior draws, over many simulated data sets.

    Attributes
    ----------
    ranks
        How many of 99 draws lay below the truth: a column for each scalar quantity, and a row
        for each replication that did not fail, under its number.
    fits
        A row for every replication: its sampler, its worst diagnostics and whether it failed.
    alpha
        The most often that a right model fails the test, over all quantities together.
    ignores_data
        Whether the log-likelihood was the same whatever the parameters.
    """

    ranks: pd.DataFrame
    fits: pd.DataFrame
    alpha: float
    ignores_data: bool = False
    notes: tuple[str, ...] = ()

    @property
    def p_value(self) -> float:
        """Of the hypothesis that all ranks are uniform, allowing for the number of quantities."""
        return float(self._adjusted.min())

    @property
    def passed(self) -> bool:
        """Whether no fault was found. More replications find smaller faults."""
        return self.p_value > self.alpha and not self.ignores_data

    @property
    def num_failed(self) -> int:
        """The replications that have no ranks, because some number in them was not finite."""
        return int(self.fits["failed"].sum())

    @property
    def num_unreliable(self) -> int:
        """The fits that failed a diagnostic. Their ranks are kept."""
        return int((~self.fits["reliable"] & ~self.fits["failed"]).sum())

    @property
    def reliable(self) -> bool:
        """Whether every replication gave a reliable fit."""
        return not self.warnings

    @property
    def warnings(self) -> tuple[str, ...]:
        """How many replications were unreliable or failed, and why."""
        found, failed = [], self.fits["failed"]
        if self.num_unreliable:
            commonest = self.fits["status"][~self.fits["reliable"] & ~failed].mode()[0]
            found.append(
                f"{self.num_unreliable} of {len(failed)} fits are unreliable, and their ranks "
                f"are kept; see .fits. {Status[commonest].message}"
            )
        if self.num_failed:
            found.append(
                f"{self.num_failed} of {len(failed)} replications failed and have no ranks, which "
                "may bias the rest; see .fits. A draw, the starting density or a quantity was not "
                "finite. Tighten very vague priors, and check that the simulation stays inside "
                "the model's support."
            )
        return tuple(found)

    def summary(self) -> pd.DataFrame:
        """A row for each quantity.

        ``coverage`` is that of the central 90 % interval. ``p_value`` allows for the number of
        quantities, by Bonferroni's rule. ``posterior`` says how a quantity that fails is wrong.
        """
        covered = (self.ranks >= NUM_RANKS // 20) & (self.ranks < NUM_RANKS - NUM_RANKS // 20)
        passed = self._adjusted > self.alpha
        table = {
            "coverage": covered.mean(),
            "coverage_se": covered.sem(),
            "p_value": self._adjusted,
            "passed": passed,
            "posterior": self.ranks.apply(_fault).where(~passed, ""),
        }
        return pd.DataFrame(table)

    def plot(self, names: str | Sequence[str] | None = None) -> Any:
        """Draw rank histograms and ECDF differences. Returns the Matplotlib figure.

        ``names`` picks quantities or whole arrays; the default is the eight of smallest p-value.
        A curve leaves its grey band exactly if its quantity fails the test.
        """
        table = self.summary()
        chosen = self._named(names) or self._worst(_MAX_PANELS)
        titles = [f"{name}: p = {table['p_value'][name]:.2g}" for name in chosen]
        passed = list(table["passed"][chosen])
        return plots.ranks(self.ranks[chosen], titles, passed, self.alpha / len(table))

    @cached_property
    def _unadjusted(self) -> pd.Series:
        return self.ranks.apply(lambda column: uniformity.p_value(column.to_numpy()))

    @property
    def _adjusted(self) -> pd.Series:
        return (self._unadjusted * self.ranks.shape[1]).clip(upper=1)

    def _worst(self, most: int) -> list[str]:
        worst = self._unadjusted.nsmallest(most).index
        return [name for name in self.ranks if name in worst]

    def _named(self, names: Any) -> list[str]:
        wanted, columns = arrays.as_names(names, "names", "quantities"), list(self.ranks)
        stems = [column.partition("[")[0] for column in columns]
        for name in wanted:
            check_choice("quantity", name, dict.fromkeys(stems + columns))
        return [x for x, stem in zip(columns, stems, strict=True) if x in wanted or stem in wanted]

    def _as_text(self) -> pd.DataFrame:
        return super()._as_text().loc[self._worst(_MAX_ROWS)]

    def _remarks(self) -> tuple[str, ...]:
        count = self.ranks.shape[1]
        remarks = [
            f"{'Passed' if self.passed else 'FAILED'}: p = {self.p_value:.2g} over {count} "
            f"quantities, at alpha = {self.alpha:g}. {len(self.fits)} replications, "
            f"{self.num_unreliable} unreliable, {self.num_failed} failed."
        ]
        if self.ignores_data:
            remarks.append(
                "The log-likelihood does not depend on the parameters, so the posterior ignores "
                "the data. Check that the density includes it."
            )
        if count > _MAX_ROWS:
            remarks.append(f"These are the {_MAX_ROWS} of smallest p-value; see .summary().")
        return (*remarks, *self.notes, *self.warnings)


def _fault(ranks: pd.Series) -> str:
    """Name the larger of the ranks' linear and quadratic departures from uniformity."""
    centred = (2 * ranks.to_numpy() + 1) / NUM_RANKS - 1
    shift, spread = 3**0.5 * centred.mean(), 5**0.5 * np.mean(3 * centred**2 - 1) / 2
    if abs(shift) > abs(spread):
        return "too low" if shift > 0 else "too high"
    return "too narrow" if spread > 0 else "too wide"
