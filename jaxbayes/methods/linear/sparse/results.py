"""What `lasso`, `sparse_bayes` and `demi_lasso` return."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import check_level
from jaxbayes.core.text import printable, with_error
from jaxbayes.inference import tables
from jaxbayes.inference.plots import axes
from jaxbayes.methods.linear.design import Design
from jaxbayes.methods.linear.sparse.tuning import Sparse

_MAX_PRINTED, _MAX_NAMED = 60, 40


class _Posterior(NamedTuple):
    """The selected columns' coefficients have the covariance ``variance * root' root``."""

    columns: np.ndarray
    root: np.ndarray
    variance: float
    freedom: float


@dataclass(frozen=True, repr=False, eq=False)
class SparseFit(tables.Tabular):
    """A sparse linear fit. Its sds and intervals take the fitted prior variances as known.

    ``raw`` is the pure function's result on the design's columns, and ``tuned`` says how the
    settings were chosen.
    """

    design: Design
    raw: Sparse
    solver: str
    tuned: str
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        """Whether the optimiser converged, and the grid went far enough."""
        return not self.warnings

    @property
    def noise(self) -> float | None:
        """The objective's noise variance, if any. A tuned one is no estimate: see `sigma`."""
        return None if self.solver == "lasso" else float(self.raw.noise)

    @property
    def penalty(self) -> float:
        """The penalty that was chosen or given."""
        return float(self.raw.penalty)

    @property
    def sigma(self) -> float:
        """The sd of the noise, as the intervals use it."""
        return float(np.sqrt(self._posterior.variance))

    @property
    def intercept(self) -> float:
        """In the user's units."""
        return float(self.design.intercept(0.0, self._on_design))

    @property
    def slopes(self) -> np.ndarray:
        """The coefficient of every column given, in the user's units."""
        return self.design.to_user(self._on_design) + 0.0

    @property
    def selected(self) -> list[str]:
        """The columns whose coefficients are not zero."""
        return [self.design.all_columns[j] for j in np.flatnonzero(self.slopes)]

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row for every column given: its mean and sd, and whether it is selected."""
        columns, root, _, _ = self._posterior
        sd = np.zeros_like(self._on_design)
        sd[columns] = self.sigma * np.linalg.norm(root, axis=0) / self.design.y_scale
        mean = self.slopes
        table = {"mean": mean, "sd": abs(self.design.to_user(sd)), "selected": mean != 0}
        return pd.DataFrame(table, list(self.design.all_columns))

    @property
    def cross_validation(self) -> pd.DataFrame | None:
        """Each setting tried, with its held-out mean squared error and mean number of columns."""
        if self.raw.trials is None:
            return None
        table = pd.DataFrame(self.raw.trials._asdict())
        table["chosen"] = table.index == self.raw.chosen
        table = table.dropna(axis=1, how="all").dropna()
        return table.drop_duplicates(ignore_index=True)

    def summary(self) -> pd.DataFrame:
        """The mean and sd of each selected column."""
        return self.coefficients.query("selected").drop(columns="selected")

    def predict(self, new: Any, level: float = 0.95) -> pd.DataFrame:
        """The mean of a new response for each row, and an interval for it."""
        from scipy.special import stdtrit

        check_level(level)
        design, x = self.design, self.design.rows(new)
        columns, root, _, freedom = self._posterior
        mean = design.y_centre + x @ self.raw.coefficients
        leverage = 1 / len(design.y) + ((x[:, columns] @ root.T) ** 2).sum(1)
        reach = stdtrit(freedom, (1 + level) / 2) * self.sigma * np.sqrt(1 + leverage)
        index = new.index if isinstance(new, pd.DataFrame) else None
        return pd.DataFrame({"mean": mean, "lower": mean - reach, "upper": mean + reach}, index)

    def plot(self, ax: Any = None) -> Any:
        """The selected coefficients, for a change of one sd in each column."""
        ax = axes(ax, self.figure_size)
        (columns, root, _, _), unit = self._posterior, len(self.design.y) ** -0.5
        effects = unit * self.raw.coefficients[columns]
        shown = np.argsort(-abs(effects))[:_MAX_NAMED]
        errors = 2 * unit * self.sigma * np.linalg.norm(root, axis=0)
        rows = np.arange(len(shown))
        ax.axvline(0, color="0.8", linewidth=0.8)
        ax.errorbar(effects[shown], rows, xerr=errors[shown], fmt="o")
        names = [printable(self.design.columns[j])[:40] for j in columns[shown]]
        ax.set_yticks(rows, names, parse_math=False, usetex=False)
        ax.set_ylim(max(len(rows), 1) - 0.5, -0.5)
        ax.set_xlabel("change in the response for one sd of the column, ± 2 sd")
        ax.set_title(
            f"{len(columns):,} of {len(self.design.columns):,} columns selected"
            + (f"; the {_MAX_NAMED} largest" if len(columns) > _MAX_NAMED else "")
            + ("" if self.reliable else " (unreliable)"),
            loc="left",
            fontsize="medium",
        )
        return ax

    @property
    def figure_size(self) -> tuple[float, float]:
        """The inches that `plot` needs."""
        return 7, 1.6 + 0.25 * min(len(self._posterior.columns), _MAX_NAMED)

    @property
    def _on_design(self) -> np.ndarray:
        return np.asarray(self.raw.coefficients) / self.design.y_scale

    @cached_property
    def _posterior(self) -> _Posterior:
        """Equation (10.2.4), with a noise variance that is estimated unless it was given."""
        raw, design, n = self.raw, self.design, len(self.design.y)
        columns = np.flatnonzero(raw.ratios > 0)
        x, prior_sd = design.x[:, columns], np.sqrt(n * np.minimum(raw.ratios[columns], 1e100))
        products = x.T @ x
        precision = products + np.diag(prior_sd**-2 + 1e-14 * len(columns))
        root = np.linalg.solve(np.linalg.cholesky(precision), np.eye(len(columns)))
        is_lasso = self.solver == "lasso"
        if not (self.tuned or is_lasso):
            return _Posterior(columns, root, float(raw.noise), np.inf)
        used = 1 + (len(columns) if is_lasso else (root @ products * root).sum())
        residuals = design.y_scale * design.y - x @ raw.coefficients[columns]
        freedom = max(n - used, 1.0)
        variance = residuals @ residuals / freedom
        if raw.trials is not None:
            # Residuals are too small after selection. Held-out errors are not.
            variance = max(variance, raw.trials.error[raw.chosen] / (1 + used / n))
        return _Posterior(columns, root, float(variance), freedom)

    def _shown(self) -> pd.DataFrame:
        return self.summary().iloc[:_MAX_PRINTED]

    def __repr__(self) -> str:
        return super().__repr__() if self.selected else "\n".join(self._remarks())

    def _remarks(self) -> tuple[str, ...]:
        raw, count = self.raw, len(self.selected)
        settings = "" if self.noise is None else f"noise {self.noise:.4g} and "
        lines = [
            *([f"... and {count - _MAX_PRINTED:,} more rows."] if count > _MAX_PRINTED else []),
            f"{count:,} of {len(self.design.all_columns):,} columns are selected, and the "
            f"intercept is {self.intercept:.4g}.",
            f"Settings: {settings}penalty {self.penalty:.4g}"
            + (f", chosen {self.tuned}." if self.tuned else "."),
        ]
        if raw.trials is not None:
            error, se = raw.trials.error[raw.chosen], raw.trials.error_se[raw.chosen]
            lines.append(
                f"The held-out mean squared error is {with_error(float(error), float(se))}."
            )
        return (
            *lines,
            "Sds and intervals take the fitted variances as known: a dropped column adds nothing.",
            *self.notes,
            *(f"Unreliable: {text}" for text in self.warnings),
        )
