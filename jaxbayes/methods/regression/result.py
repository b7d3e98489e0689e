"""A fitted regression."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import check_choice
from jaxbayes.data.errors import listing, quote
from jaxbayes.methods.regression import populations, prediction, survival
from jaxbayes.methods.regression.analysis import Analysis
from jaxbayes.methods.regression.estimates import Estimates, described
from jaxbayes.methods.regression.parts import varying
from jaxbayes.methods.regression.parts.linear import Linear
from jaxbayes.methods.regression.reading import Read

if TYPE_CHECKING:
    from jaxbayes.inference.criteria import Criteria
    from jaxbayes.inference.perturbation.base import Influence

Columns = str | Sequence[str] | None

# In posterior sds, for each unit of the log of the prior's scale.
_MOST_PULL = 0.5


class RegressionFit(Estimates):
    """The posterior of a regression, from `fit`. ``regression`` is its `Regression`."""

    def __init__(self, read: Read, num_draws: int, level: float, seed: int) -> None:
        self.regression, self.reader, self.seed = *read[:2], seed
        super().__init__(
            Analysis.of(self.regression, seed), self.regression.report, num_draws, level
        )
        self.family, self.formula = self.regression.density.family, self.reader.formula
        self.heading = f"Family {self.family.name}, {len(self.reader.frame.labels):,} rows."
        self.priors, self.notes = self.regression.priors, (*read.notes, *self._held_by_prior())

    @cached_property
    def resolved(self) -> dict[str, np.ndarray]:
        """The sample's draws, as the regression's parts read them."""
        return self.regression.resolved(self.sample.draws)

    def criteria(self) -> Criteria:
        """LOO, WAIC, DIC and their kin, leaving out a row or a matched set at a time."""
        from jaxbayes.inference.criteria import criteria

        return criteria(self.model, self.sample, seed=self.seed)

    def influence(self, by: Columns = None) -> Influence:
        """`jaxbayes.influence` for each row, or for each level of the columns ``by``."""
        from jaxbayes.methods.regression import influence

        return influence.of_cases(self, by)

    def local_influence(self, column: str) -> Influence:
        """`jaxbayes.local_influence` for moving a predictor or the response, by one sd a row."""
        from jaxbayes.methods.regression import influence

        return influence.of_column(self, column)

    def predict(self, new: Any = None, *, level: float | None = None) -> pd.DataFrame:
        """For new rows, or the fitted ones: the family's ``expectation``, with limits and errors.

        ``new_lower`` and ``new_upper`` are the limits for a new response, unless it is yes or no.
        Rows that lack a value are left out, and ``attrs["notes"]`` names them.
        """
        return prediction.table(self, prediction.frame_of(self, new), self._level(level))

    def effects(self, group: str, *, level: float | None = None) -> pd.DataFrame:
        """Each level's departures from the fixed coefficients, indexed by column and level."""
        terms = self.reader.frame.groups
        check_choice("group", group, dict.fromkeys(term.name for term in terms))
        terms = tuple(term for term in terms if term.name == group)
        draws = np.concatenate([self.draws[varying.label(term)] for term in terms], axis=-1)
        levels = [column for term in terms for column in term.columns], terms[0].levels
        index = pd.MultiIndex.from_product(levels, names=["column", group])
        flat = draws.transpose(3, 2, 0, 1).reshape(len(index), *draws.shape[:2])
        return described(flat, index, self._level(level))

    def poststratify(
        self, census: Any, count: str, by: Columns = None, *, level: float | None = None
    ) -> pd.DataFrame:
        """The mean prediction over a population, in all or for each level of the columns ``by``.

        ``census`` has a row for each cell, with the predictors and a column ``count`` of its size.
        """
        return populations.poststratified(self, census, count, by, self._level(level))

    def survival(
        self,
        times: Any,
        new: Any = None,
        *,
        by: Columns = None,
        cumulative: bool = False,
        level: float | None = None,
    ) -> pd.DataFrame:
        """Survival at these times: for each new row, or averaged over the fitted rows.

        ``by`` averages within each level of some columns. With ``cumulative``, it is the cumulative
        hazard, which for recurrent events is their mean number.
        """
        frame = prediction.frame_of(self, new)
        return survival.table(self, frame, times, by, cumulative, self._level(level))

    def plot(self, ax: Any = None) -> Any:
        """The coefficients' intervals, for a change of one sd in each column. Returns the axes."""
        from jaxbayes.methods.regression import plots

        return plots.intervals(self, ax)

    def plot_check(self, ax: Any = None) -> Any:
        """The data against what the fit predicts for them. Returns the axes."""
        from jaxbayes.methods.regression import plots

        return plots.check(self, ax)

    def plot_survival(self, ax: Any = None, *, by: Columns = None, cumulative: bool = False) -> Any:
        """`survival` with its band, over Kaplan-Meier or Nelson-Aalen steps. Returns the axes."""
        from jaxbayes.methods.regression import plots

        return plots.lifetimes(self, ax, by, cumulative)

    def _held_by_prior(self) -> tuple[str, ...]:
        """A posterior mean's slope in the log of the prior's scale is a covariance over draws."""
        part = next((x for x in self.regression.density.parts if isinstance(x, Linear)), None)
        if not self.reliable or part is None or part.named or part.noise:
            return ()
        effects = self.sample.draws["effects"].reshape(-1, self.model.shapes["effects"][0])
        names = self.regression.names[: effects.shape[1]]
        score = ((effects / float(self.model.data["parts"][1]["stretch"])) ** 2).sum(axis=1)
        values = np.stack([self.draws[name].ravel() for name in names])
        values /= abs(values).max(axis=1, keepdims=True)
        pull = abs(values @ (score - score.mean())) / len(score) / values.std(axis=1)
        held = [quote(name) for name, x in zip(names, pull, strict=True) if x > _MOST_PULL]
        cause = (
            "That happens when a predictor separates the outcomes, or a level has no events."
            if self.family.discrete or "event" in self.family.roles
            else "That happens with few rows."
        )
        note = f"The prior, more than the data, limits the size of {listing(held)}. {cause}"
        return (note,) if held else ()
