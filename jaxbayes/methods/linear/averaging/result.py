"""The result of model averaging."""

from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_choice, check_count
from jaxbayes.core.text import printable
from jaxbayes.inference.status import Status
from jaxbayes.inference.tables import Tabular
from jaxbayes.methods.linear import draws
from jaxbayes.methods.linear.averaging import listed, outcomes, sums
from jaxbayes.methods.linear.averaging.problem import Problem
from jaxbayes.methods.linear.design import Design
from jaxbayes.methods.linear.draws import Draws

_ROWS_SHOWN = 45
_MOST_MODELS = 10_000


class Average(Tabular):
    """A posterior over linear models, from `average`.

    Attributes
    ----------
    names
        The terms, in the order given.
    inclusion, inclusion_se
        Each term's posterior probability, and its Monte Carlo error. The error is zero if
        ``exact``, and NaN for a search that only lists models.
    exact
        Whether every model was taken into account.
    mean, mean_se, sd
        For each of ``columns``: the averaged coefficient, its Monte Carlo error and its posterior
        standard deviation. A model without the column counts as zero.
    intercept
        Its posterior mean.
    sizes
        The probabilities of having 0, 1, ... of the optional terms.
    reliable, warnings, notes
        Whether the checks passed, why not, and what was assumed or left out.
    """

    def __init__(
        self,
        design: Design,
        problem: Problem,
        outcome: outcomes.Outcome,
        *,
        method: str,
        seed: int,
        notes: tuple[str, ...],
        warnings: tuple[str, ...],
    ) -> None:
        self.design, self.method, self.notes, self.warnings = design, method, notes, warnings
        self._problem, self._outcome, self._seed = problem, outcome, seed
        self.names, self.columns = design.all_terms, design.all_columns
        self.reliable = outcome.status == Status.OK
        self.exact = self.reliable and len(outcome.sums.weight) == 1
        self._unknown = np.nan if outcome.status == Status.VISITED_ONLY else 0.0
        found = sums.pool(outcome.sums)
        self.inclusion = design.per_term(found.inclusion)
        self.inclusion_se = design.per_term(found.inclusion_se + self._unknown)
        self.mean = design.to_user(found.mean)
        self.mean_se = np.abs(design.to_user(found.mean_se + self._unknown))
        self.sd = np.abs(design.to_user(found.sd))
        self.intercept = float(design.intercept(0, found.mean))
        self.sizes = found.counts[: problem.terms.num_optional + 1]

    @property
    def median_model(self) -> tuple[str, ...]:
        """The terms whose probability is at least a half."""
        return self._named(self.inclusion >= 0.5)

    @cached_property
    def top_model(self) -> tuple[str, ...]:
        """The terms of the most probable model."""
        return tuple(self.top_models(1)["terms"].iloc[0])

    def top_models(self, count: int = 10) -> pd.DataFrame:
        """The most probable models.

        ``odds`` is against the first, and is exact. After sampling, ``probability`` is NaN if the
        posterior is spread too thinly for the chains to have returned to these models.
        """
        check_count("count", count, most=_MOST_MODELS)
        ranking = self._outcome.top(count)
        found = listed.fit_all(self._problem, ranking.masks)
        table = {
            "probability": ranking.probability,
            "probability_se": ranking.se,
            "odds": np.exp(ranking.scores - ranking.scores[0]),
            "r_squared": (1 - found.residual).clip(0),
            "terms": [self._named(mask) for mask in self.design.per_term(ranking.masks)],
        }
        return pd.DataFrame(table, pd.RangeIndex(1, len(ranking.masks) + 1, name="rank"))

    @cached_property
    def draws(self) -> Draws:
        """Draws of the parameters, on the scale of ``design``. They give every interval."""
        rng = np.random.default_rng(self._seed)
        return listed.draw_parameters(rng, self._problem, self._outcome.draw(rng))

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Equal-tailed limits for the intercept and each coefficient, and their larger error."""
        limits = np.column_stack(draws.limits(self.design, self.draws, level))
        return pd.DataFrame(limits, ["Intercept", *self.columns], ["lower", "upper", "limit_se"])

    @property
    def coefficients(self) -> pd.DataFrame:
        """For each column: its term's probability, and its averaged coefficient."""
        kept, found = self.design.kept.column, sums.pool(self._outcome.sums)
        shares = found.inclusion, found.inclusion_se + self._unknown
        inclusion, se = (np.where(kept < 0, 0, x[self.design.term_of[kept]]) for x in shares)
        table = {"inclusion": inclusion, "inclusion_se": se, "mean": self.mean}
        return pd.DataFrame(table | {"mean_se": self.mean_se, "sd": self.sd}, self.columns)

    def predict(
        self, new: Any, *, level: float = 0.95, noise: bool = True, model: str = "average"
    ) -> pd.DataFrame:
        """The posterior mean and an interval for each new row, with their Monte Carlo errors.

        Parameters
        ----------
        noise
            Whether the interval is for a new response, or for the regression line.
        model
            ``average``, or ``top`` or ``median`` to predict as if that model were known.
        """
        drawn, total = self._under(model)
        # Each chain's share of the pooled mean, so that their spread gives its error.
        pooled = total.first.sum(axis=0) / total.weight.sum()
        means = pooled + (total.first - total.weight[:, None] * pooled) / total.weight.mean()
        table = draws.predict(self.design, drawn, new, level=level, noise=noise, means=means)
        if model == "average":
            table[["mean_se", "limit_se"]] += self._unknown
        return table

    def log_score(self, new: Any, y: Any = None, *, model: str = "average") -> tuple[float, float]:
        """The log predictive density of held-out rows, summed, and its Monte Carlo error."""
        y = self.design.responses(new) if y is None else y
        return draws.log_score(self.design, self._under(model)[0], new, y)

    def _under(self, model: str) -> tuple[Draws, sums.Sums]:
        check_choice("model", model, ("average", "top", "median"))
        if model == "average":
            return self.draws, self._outcome.sums
        median = sums.pool(self._outcome.sums).inclusion[None] >= 0.5
        mask = median if model == "median" else self._outcome.top(1).masks
        found = listed.fit_all(self._problem, mask)
        if not found.full_rank[0] or found.used.sum() > self._problem.largest:
            raise InputError("The median model has dependent or too many columns. Use model='top'.")
        rng, masks = np.random.default_rng(self._seed), np.tile(mask, (*outcomes.DRAWS, 1))
        drawn = listed.draw_parameters(rng, self._problem, masks)
        return drawn, listed.add_up(self._problem, mask, np.ones(1))

    def plot(self, ax: Any = None, *, most: int = 40) -> Any:
        """Bars for the ``most`` likeliest terms' probabilities. Returns the axes."""
        from jaxbayes.methods.linear.averaging import plots

        return plots.inclusion_bars(self, ax, most)

    def plot_models(self, ax: Any = None, *, count: int = 30, most: int = 40) -> Any:
        """The best models side by side, as wide as they are probable, coloured by sign."""
        from jaxbayes.methods.linear.averaging import plots

        check_count("count", count, most=_MOST_MODELS)
        ranking, design = self._outcome.top(count), self.design
        found = listed.fit_all(self._problem, ranking.masks)
        signs = np.sign(design.to_user(found.spread(found.coefficients, len(design.columns))))
        # A term of several columns has no sign.
        lone = design.kept.lone
        cells = np.where(lone < 0, 2.0 * design.per_term(ranking.masks), signs[:, lone])
        return plots.model_image(self, ranking, cells, ax, most)

    def summary(self) -> pd.DataFrame:
        """`coefficients`, likeliest first, without the errors if there are none."""
        table = self.coefficients.sort_values("inclusion", ascending=False, kind="stable")
        has_errors = len(self._outcome.sums.weight) > 1
        return table if has_errors else table.drop(columns=["inclusion_se", "mean_se"])

    def _shown(self) -> pd.DataFrame:
        return self.summary().head(_ROWS_SHOWN).round({"inclusion_se": 6})

    def _remarks(self) -> tuple[str, ...]:
        hidden = len(self.columns) - _ROWS_SHOWN
        priors = self._problem.priors.describe(len(self.design.y))
        return (
            *([f"{hidden:,} less likely columns are not shown."] if hidden > 0 else []),
            f"{self._outcome.account}; {priors}.",
            f"Median model: {formula_of(self.median_model)}",
            *self.notes,
            *self.warnings,
        )

    def _named(self, flags: np.ndarray) -> tuple[str, ...]:
        return tuple(self.names[term] for term in np.flatnonzero(flags))


def formula_of(terms: tuple[str, ...]) -> str:
    """Such as ``a + b``."""
    return printable(" + ".join(terms)) or "the intercept alone"
