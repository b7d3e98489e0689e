"""A fitted regression."""

import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxbayes.core.errors import ReliabilityWarning, check_level
from jaxbayes.core.text import printable
from jaxbayes.data.errors import listing, quote
from jaxbayes.inference import quantiles
from jaxbayes.inference.evidence import Evidence
from jaxbayes.inference.tables import Tabular
from jaxbayes.methods.regression import prediction
from jaxbayes.methods.regression.analysis import Analysis
from jaxbayes.methods.regression.parts.linear import Linear
from jaxbayes.methods.regression.reading import Read

if TYPE_CHECKING:
    import pandas as pd

    from jaxbayes.inference.criteria import Criteria

_ROWS_SHOWN = 60
# In posterior sds, for each unit of the log of the prior's scale.
_MOST_PULL = 0.5


class RegressionFit(Tabular):
    """The posterior of a regression, from `fit`.

    Attributes
    ----------
    draws
        For each coefficient and each other parameter, in the data's units: ``(chain, draw)``.
    regression, model, sample
        The `Regression`, its `Model`, and that model's `Fit`, whose parameters are standardised.
    priors
        Each prior, in words.
    reliable, warnings, notes
        Whether the sampler's checks passed, why not, and what was assumed or left out.
    """

    def __init__(
        self, read: Read, analysis: Analysis, num_draws: int, level: float, seed: int
    ) -> None:
        self.regression, self.reader, self.level, self.seed = *read[:2], level, seed
        self.model, self.priors = self.regression.model, self.regression.priors
        self.family, self.formula = self.regression.density.family, self.reader.formula
        self._analysis, self.sample = analysis, analysis.sample(num_draws)
        self.draws = self.regression.report(self.sample.draws)
        self.reliable, self.warnings = self.sample.reliable, self.sample.warnings
        self.notes = (*read.notes, *self._held_by_prior())

    @cached_property
    def evidence(self) -> Evidence:
        """The log marginal likelihood. For ``log(y)`` and the like, it is that of ``y``."""
        found = self._analysis.evidence()
        for text in found.warnings:
            warnings.warn(f"Unreliable evidence. {text}", ReliabilityWarning, stacklevel=3)
        return found

    def criteria(self) -> "Criteria":
        """LOO, WAIC, DIC and their kin, leaving out a row at a time."""
        from jaxbayes.inference.criteria import criteria

        return criteria(self.model, self.sample, seed=self.seed)

    def summary(self, level: float | None = None) -> "pd.DataFrame":
        """For each scalar: its mean, sd and equal-tailed limits, with their Monte Carlo errors."""
        import pandas as pd

        check_level(level := self.level if level is None else level)
        scalars = {name: values for name, values in self.draws.items() if values.ndim == 2}
        return pd.DataFrame(quantiles.describe(np.stack(list(scalars.values())), level), scalars)

    def predict(self, new: Any = None, *, level: float | None = None) -> "pd.DataFrame":
        """For new rows, or the fitted ones: the family's ``expectation``, with limits and errors.

        ``new_lower`` and ``new_upper`` are the limits for a new response, unless it is yes or no.
        Rows that lack a value are left out, and ``attrs["notes"]`` names them.
        """
        check_level(level := self.level if level is None else level)
        return prediction.table(self, prediction.frame_of(self, new), level)

    def plot(self, ax: Any = None) -> Any:
        """The coefficients' intervals, for a change of one sd in each column. Returns the axes."""
        from jaxbayes.methods.regression import plots

        return plots.intervals(self, ax)

    def plot_check(self, ax: Any = None) -> Any:
        """The data against what the fit predicts for them. Returns the axes."""
        from jaxbayes.methods.regression import plots

        return plots.check(self, ax)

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

    def _shown(self) -> "pd.DataFrame":
        return self.summary().head(_ROWS_SHOWN)

    def _remarks(self) -> tuple[str, ...]:
        hidden = sum(values.ndim == 2 for values in self.draws.values()) - _ROWS_SHOWN
        sample, state = self.sample, "reliable" if self.reliable else "UNRELIABLE"
        rhat = max(np.nanmax(values) for values in sample.rhat.values())
        ess = min(np.nanmin(values) for values in sample.ess_bulk.values())
        return (
            *([f"{hidden:,} more rows are not shown."] if hidden > 0 else []),
            f"Family {self.family.name}, {len(self.reader.frame.labels):,} rows. "
            f"The intervals hold {100 * self.level:g} %.",
            printable(f"Priors: {'; '.join(self.priors)}."),
            f"{sample.diverging.size:,} draws by {sample.method}, with R-hat at most {rhat:.3f} "
            f"and at least {ess:,.0f} effective: {state}",
            *map(printable, self.notes),
            *self.warnings,
        )
