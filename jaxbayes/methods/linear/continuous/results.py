"""What a fit under a continuous shrinkage prior gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from jaxbayes.core.text import printable
from jaxbayes.inference import tables
from jaxbayes.inference.diagnostics import Diagnostics
from jaxbayes.inference.plots import axes
from jaxbayes.inference.quantiles import chain_error
from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.continuous import forms, gibbs, priors
from jaxbayes.methods.linear.design import Design
from jaxbayes.methods.linear.draws import Draws, limits, log_score, predict

_MAX_PRINTED, _MAX_PLOTTED = 70, 40


class Run(NamedTuple):
    """The last run of the chains, on the design's scale."""

    trace: gibbs.Trace
    checks: Diagnostics
    status: Status
    thin: int


@dataclass(frozen=True, repr=False, eq=False)
class ShrinkageFit(tables.Tabular):
    """The posterior of a linear model under a continuous shrinkage prior."""

    design: Design
    prior: str
    shape: float
    level: float
    run: Run

    @property
    def status(self) -> Status:
        """The first diagnostic that failed, if any did."""
        return self.run.status

    @property
    def reliable(self) -> bool:
        """Whether the chains passed their diagnostics."""
        return self.status == Status.OK

    @property
    def rhat(self) -> float:
        """The largest R-hat among the coefficients, sigma and tau."""
        return float(self.run.checks.rhat.max())

    @property
    def ess(self) -> float:
        """The least effective sample size among them, in the bulk or the tails."""
        return float(gibbs.least_ess(self.run.checks))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why the fit cannot be trusted, and what to try."""
        if self.reliable:
            return ()
        if self.status == Status.NOT_FINITE:
            return ("The draws overflowed. Use a larger shape, or a global_scale nearer to 1.",)
        return (f"Unreliable draws. {self.status.cause} Raise max_thin or num_draws.",)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done with the data."""
        residual = np.median(self.run.trace.sigma) ** 2 * (len(self.design.y) - 1)
        floor = (
            "The fit is exact to about five digits, so sigma and the intervals' widths are a "
            "floor and not estimates."
        )
        return (*self.design.notes, *([floor] if residual < 10 * forms.RESIDUAL_FLOOR else []))

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The intercept and each column: mean, its Monte Carlo se, sd, lower and upper."""
        means = self._in_user_units(0.0, self._means)
        drawn = np.concatenate(
            self._in_user_units(self.run.trace.level, self.run.trace.coefficients)
        )
        # Dividing first keeps the squares in range, whatever the units.
        unit = np.maximum(np.abs(drawn).max(axis=0), np.finfo(float).tiny)
        lower, upper, _ = limits(self.design, self._stretches, self.level)
        columns = {
            "mean": means.mean(axis=0),
            "mean_se": chain_error((means / unit).T) * unit,
            "sd": (drawn / unit).std(axis=0, ddof=1) * unit,
        }
        names = ["Intercept", *self.design.all_columns]
        return pd.DataFrame(columns | {"lower": lower, "upper": upper}, names)

    @cached_property
    def draws(self) -> dict[str, np.ndarray]:
        """``intercept``, ``coefficients`` and ``sigma`` in the user's units, and ``tau``.

        The leading axes are ``(chain, draw)``.
        """
        trace = self.run.trace
        values = self._in_user_units(trace.level, trace.coefficients)
        return {
            "intercept": values[..., 0],
            "coefficients": values[..., 1:],
            "sigma": np.asarray(trace.sigma) * self.design.y_scale,
            "tau": np.asarray(trace.tau),
        }

    def summary(self) -> pd.DataFrame:
        """A copy of `coefficients`."""
        return self.coefficients.copy()

    def predict(self, new: Any, *, level: float = 0.95, noise: bool = True) -> pd.DataFrame:
        """The mean and an interval for each new row: of its response, or else of the line."""
        return predict(
            self.design, self._stretches, new, level=level, noise=noise, means=self._means
        )

    def log_score(self, new: Any, y: Any = None) -> tuple[float, float]:
        """The summed log predictive density of held-out rows, and its standard error.

        Without ``y``, the response is read from ``new``.
        """
        y = self.design.responses(new) if y is None else y
        return log_score(self.design, self._stretches, new, y)

    def plot(self, ax: Any = None) -> Any:
        """The largest effects and their intervals, in sds of the response per sd of the column."""
        means = self._means.mean(axis=0)
        shown = np.argsort(-np.abs(means))[:_MAX_PLOTTED]
        ax = axes(ax, (6, 1.2 + 0.25 * len(shown)))
        tail, rows = (1 - self.level) / 2, np.arange(len(shown))
        ends = np.quantile(self.run.trace.coefficients[..., shown], [tail, 1 - tail], axis=(0, 1))
        ax.axvline(0, color="0.8", linewidth=0.8)
        ax.hlines(rows, *ends, color="C0")
        ax.plot(means[shown], rows, "o", color="C0")
        names = [printable(self.design.columns[j])[:40] for j in shown]
        ax.set_yticks(rows, names, parse_math=False, usetex=False)
        ax.set_ylim(len(rows) - 0.5, -0.5)
        ax.set_xlabel(f"standardised coefficient, with its {100 * self.level:g} % interval")
        ax.set_title(self._title() + ("" if self.reliable else " (unreliable)"), loc="left")
        return ax

    @property
    def _means(self) -> np.ndarray:
        return np.concatenate(np.asarray(self.run.trace.means))

    @property
    def _stretches(self) -> Draws:
        """The draws with each stretch as a chain, which a reliable run's length allows."""
        count, num_columns = self._means.shape
        trace = self.run.trace
        level, sigma = (np.reshape(part, (count, -1)) for part in (trace.level, trace.sigma))
        coefficients = np.reshape(trace.coefficients, (count, -1, num_columns))
        return Draws(level, coefficients, sigma, np.arange(num_columns))

    def _in_user_units(self, level: Any, coefficients: Any) -> np.ndarray:
        intercept = self.design.intercept(level, coefficients)
        return np.concatenate([intercept[..., None], self.design.to_user(coefficients)], axis=-1)

    def _title(self) -> str:
        prior = priors.PRIORS[self.prior]
        return f"{prior.title} prior" + (f" of shape {self.shape:g}" if prior.shape else "")

    def _shown(self) -> pd.DataFrame:
        table = self.coefficients
        clearness = np.append(np.inf, (table["mean"].abs() / table["sd"]).fillna(0).iloc[1:])
        shown = np.sort(np.argsort(-clearness, kind="stable")[:_MAX_PRINTED])
        return self.summary().iloc[shown]

    def _remarks(self) -> tuple[str, ...]:
        rest, sigma = len(self.coefficients) - _MAX_PRINTED, self.draws["sigma"]
        return (
            *([f"... and {rest:,} more, each fewer sds from zero."] if rest > 0 else []),
            f"{self._title()}. The intervals hold {100 * self.level:g} %, and the noise has an "
            f"sd of about {np.median(sigma):.3g}.",
            f"{sigma.size:,} draws: R-hat is at most {self.rhat:.3f}, and the effective size at "
            f"least {self.ess:,.0f}.",
            *self.notes,
            *self.warnings,
        )
