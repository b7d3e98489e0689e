"""Shrinking a user's estimates, and showing the result."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import jax
import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_level
from jaxbayes.core.program import check_untraced
from jaxbayes.core.text import printable, to_precision
from jaxbayes.inference import tables
from jaxbayes.inference.plots import axes
from jaxbayes.methods.shrinkage import checks
from jaxbayes.methods.shrinkage.pooling import Pooled, pool

MAX_ESTIMATES = 10**6
# The most that the estimates and their errors may span, in units of the least error.
_MAX_SPAN = 1e50
_MAX_PRINTED, _MAX_NAMED = 60, 40
_COLUMNS = ("shrunk", "sd", "lower", "upper", "weight")


@dataclass(frozen=True, repr=False, eq=False)
class Shrunk(tables.Tabular):
    """Estimates before and after. ``posterior`` holds NumPy arrays."""

    estimates: np.ndarray
    se: np.ndarray
    labels: list[Any]
    posterior: Pooled
    level: float

    @property
    def value(self) -> np.ndarray:
        """The shrunk estimates."""
        return np.asarray(self.posterior.mean)

    def summary(self) -> pd.DataFrame:
        """A row for each estimate, with the posterior mean, sd and interval of its true value."""
        after = dict(zip(_COLUMNS, self.posterior, strict=False))
        index = pd.Index(self.labels, tupleize_cols=False)
        return pd.DataFrame({"estimate": self.estimates, "se": self.se} | after, index)

    def plot(self, ax: Any = None) -> Any:
        """Each estimate before and after, with intervals; or for many, one against the other."""
        count, after = len(self.se), self.posterior
        ax = axes(ax, self.figure_size)
        ax.spines[["top", "right"]].set_visible(False)
        if count > _MAX_NAMED:
            dots = ax.scatter(self.estimates, self.value, c=self.se, s=8, rasterized=True)
            ax.axline((after.centre, after.centre), slope=1, color="0.6", linewidth=0.8)
            ax.figure.colorbar(dots, ax=ax, label="standard error")
            ax.set(xlabel="before", ylabel="after")
            return ax
        from scipy.special import ndtri

        places, reach = (
            np.argsort(np.argsort(self.estimates)),
            ndtri((1 + self.level) / 2) * self.se,
        )
        ax.axvline(after.centre, color="0.8", linewidth=0.8)
        ax.hlines(places + 0.15, self.estimates - reach, self.estimates + reach, color="0.6")
        ax.plot(self.estimates, places + 0.15, "o", color="0.6", label="before")
        ax.hlines(places - 0.15, after.lower, after.upper, color="C0")
        ax.plot(self.value, places - 0.15, "o", color="C0", label="after")
        names = [printable(label)[:40] for label in self.labels]
        ax.set_yticks(places, names, parse_math=False, usetex=False)
        ax.set_xlabel(f"estimate, with its {100 * self.level:g} % interval")
        ax.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
        return ax

    @property
    def figure_size(self) -> tuple[float, float]:
        """The inches that `plot` needs."""
        return 7, 5 if len(self.se) > _MAX_NAMED else 1.5 + 0.3 * len(self.se)

    def _as_text(self) -> pd.DataFrame:
        table = self.summary().iloc[:_MAX_PRINTED]
        texts = table.map(to_precision, se=table["sd"].min() / 10)
        texts["weight"] = table["weight"].map("{:.2f}".format).to_numpy()
        return texts

    def _remarks(self) -> tuple[str, ...]:
        rest, after = len(self.se) - _MAX_PRINTED, self.posterior
        centre = to_precision(float(after.centre), float(after.sd.min()) / 10)
        return (
            *([f"... and {rest:,} more rows."] if rest > 0 else []),
            f"Each estimate moves about `weight` of the way to {centre}.",
            f"The true values have an sd of about {after.tau:.3g}.",
            f"The intervals hold {100 * self.level:g} %.",
        )


def shrink(
    estimates: Any,
    se: Any,
    *,
    toward: float | None = None,
    labels: Any = None,
    level: float = 0.95,
) -> Shrunk:
    """Shrink independent, roughly normal estimates toward each other. Noisier ones move more.

    Parameters
    ----------
    se
        Their standard errors: one number, or one for each.
    toward
        A fixed value to shrink to, in place of a mean that is estimated.
    labels
        A name for each. The default is a Series' index, or the positions.
    """
    check_untraced("shrink", "Use shrinkage.pure.pool there.", estimates, se)
    values, errors = checks.array("estimates", estimates), checks.array("se", se)
    if values.ndim != 1 or errors.shape not in ((), values.shape):
        raise InputError(
            "estimates must be one column, and se one number or a column as long, not shapes "
            f"{values.shape} and {errors.shape}."
        )
    if hasattr(estimates, "iloc") and hasattr(se, "iloc") and not se.index.equals(estimates.index):
        raise InputError("estimates and se have different indexes. Align them first.")
    if not (4 if toward is None else 3) <= len(values) <= MAX_ESTIMATES:
        raise InputError(
            f"Shrinking takes from 4 estimates, or 3 toward a fixed value, up to "
            f"{MAX_ESTIMATES:,}. There are {len(values):,}."
        )
    if labels is None:
        labels = estimates.index if hasattr(estimates, "iloc") else range(len(values))
    labels, errors = list(labels), np.broadcast_to(errors, values.shape)
    if len(labels) != len(values):
        raise InputError(f"There are {len(labels)} labels for {len(values)} estimates.")
    if errors.min() <= 0:
        raise InputError(
            f"A standard error must be positive, but that of {labels[errors.argmin()]!r} is "
            f"{errors.min():g}."
        )
    if not (toward is None or (isinstance(toward, Real) and math.isfinite(toward))):
        raise InputError(f"toward must be a finite number, not {toward!r}.")
    check_level(level)
    extent = np.ptp(np.append(values, values[0] if toward is None else toward)) + errors.max()
    posterior = jax.device_get(pool(values, errors, toward, level))
    if extent / _MAX_SPAN > errors.min() or not all(np.isfinite(x).all() for x in posterior):
        raise InputError(f"A standard error of {errors.min():g} is too small beside the rest.")
    return Shrunk(values, errors, labels, posterior, level)
