"""What the outer functions give back."""

import math
from dataclasses import dataclass
from typing import Any

from scipy.special import expit
lazy import pandas as pd

from jaxbayes.core.text import with_error
from jaxbayes.inference.tables import Tabular, from_rows


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class _Checked:
    """``warnings`` holds the cause and the remedy, if the result is unreliable."""

    warnings: tuple[str, ...] = ()

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed."""
        return not self.warnings


@dataclass(frozen=True, repr=False, eq=False)
class Value(_Checked):
    """A number or an array, and its Monte Carlo standard error, which is zero if it is exact."""

    value: Any
    se: Any = 0.0

    def __repr__(self) -> str:
        scalar = isinstance(self.value, float)
        text = _shown(self.value, self.se) if scalar else f"value: {self.value}\nse: {self.se}"
        return "\n".join([text, *self.warnings])


@dataclass(frozen=True, repr=False, eq=False)
class BayesFactor(_Checked):
    """The Bayes factor of the alternative against the null.

    Attributes
    ----------
    log_bf, se
        Its natural log, and that log's Monte Carlo standard error.
    prior_odds
        Of the alternative against the null.
    size
        The training size, if there is one.
    log_likelihood_ratio
        For a given prior: the largest ``log_bf`` that any alternative could reach.
    """

    log_bf: float
    se: float
    method: str
    prior_odds: float
    size: float | None = None
    log_likelihood_ratio: float | None = None

    @property
    def probability(self) -> float:
        """The posterior probability of the alternative."""
        return float(expit(self.log_bf + math.log(self.prior_odds)))

    @property
    def probability_se(self) -> float:
        """Its Monte Carlo standard error."""
        return self.probability * (1 - self.probability) * self.se

    def __repr__(self) -> str:
        method = self.method if self.size is None else f"{self.method}, M = {self.size:.4g}"
        chance = _shown(self.probability, self.probability_se)
        heading = f"log BF10 = {_shown(self.log_bf, self.se)} ({method}); P(H1 | data) = {chance}"
        return "\n".join([heading, *self.warnings])


class _Values(_Checked, Tabular):
    """A result whose `Value` fields are the rows of its table."""

    def summary(self) -> pd.DataFrame:
        """Each quantity, with its Monte Carlo standard error."""
        values = {name: x for name, x in vars(self).items() if isinstance(x, Value)}
        return from_rows({name: {"estimate": x.value, "se": x.se} for name, x in values.items()})

    def _remarks(self) -> tuple[str, ...]:
        return self.warnings


@dataclass(frozen=True, repr=False, eq=False)
class ErrorRates(_Values):
    """The chances of rejecting a true null, and of keeping it under the intrinsic prior."""

    type_1: Value
    type_2: Value
    size: float


@dataclass(frozen=True, repr=False, eq=False)
class WeightOfEvidence(_Values):
    """What a planned study can be expected to show.

    Attributes
    ----------
    expected, best, gap
        The mean log Bayes factor under the truth, with the analysis prior and with the true one.
        These are the two sides of (4.3.5), and their gap is ``KL(m_true, m_analysis)``.
    power, power_under_analysis, false_alarm
        The chance that the Bayes factor reaches the threshold, for data from the true prior, from
        the analysis prior and from the null.
    """

    expected: Value
    best: Value
    gap: Value
    power: Value
    power_under_analysis: Value
    false_alarm: Value


@dataclass(frozen=True)
class SampleSize:
    """The smallest sample that meets a target.

    Attributes
    ----------
    n, achieved
        That size, and its power or expected weight.
    stable_n
        The size from which no larger one that was tried falls short again.
    exhaustive
        Whether every smaller size was tried. If not, ``n`` meets the target and the sizes just
        below it do not, but a still smaller one might.
    """

    n: int
    achieved: float
    stable_n: int
    exhaustive: bool


def _shown(value: float, se: float) -> str:
    return with_error(value, se) if se else f"{value:.6g}"
