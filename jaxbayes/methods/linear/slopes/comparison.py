"""Are two slopes through the origin equal, or is one the larger? (EBEB chapter 9)"""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_level
from jaxbayes.core.program import check_untraced
from jaxbayes.core.text import printable
from jaxbayes.inference import tables
from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.slopes import checks, factor


@dataclass(frozen=True, repr=False, eq=False)
class OrderedSlopes(tables.Tabular):
    """Equal slopes against the hypothesis that group ``larger`` has the larger one.

    ``details`` holds the other Bayes factors and the sums of squares, in NumPy.
    """

    larger: Any
    smaller: Any
    bounds: tuple[float, float]
    level: float
    details: factor.Factors

    @property
    def log_bf(self) -> float:
        """The log Bayes factor for the order, against equal slopes."""
        return float(self.details.log_bf)

    @property
    def bf(self) -> float:
        """The Bayes factor. Above 1 it favours the order."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_bf))

    @property
    def probabilities(self) -> dict[str, float]:
        """The posterior probabilities of ``equal`` and ``ordered``, from even prior odds."""
        signs = {"equal": 1, "ordered": -1}
        return {name: math.exp(-np.logaddexp(0, s * self.log_bf)) for name, s in signs.items()}

    @property
    def status(self) -> Status:
        """The first check that failed, if any did."""
        return Status(int(self.details.status))

    @property
    def reliable(self) -> bool:
        """Whether the bounds suit the data, and the quadrature passed its checks."""
        return self.status == Status.OK

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why the result cannot be trusted, and what to try."""
        _, first, second = self.details.estimates.slope
        slopes = f"The least-squares slopes are {first:.4g} and {second:.4g}"
        texts = {
            Status.OK: (),
            Status.OUTSIDE_BOUNDS: (f"{self.status.message} {slopes}; bounds is {self.bounds}.",),
            Status.SEVERAL_MODES: (
                "The prior is so far from the data that the posterior has two peaks, and one may "
                f"have been missed. Widen the prior. {slopes}.",
            ),
        }
        return texts.get(self.status, (Status.UNRESOLVED.message,))

    def summary(self) -> pd.DataFrame:
        """Each slope by least squares, and its posterior under the hypothesis that has it."""
        estimates = self.details.estimates
        values = np.column_stack([estimates.slope, estimates.se, self.details.posterior])
        names = ["common", *(f"group {printable(label)}" for label in (self.larger, self.smaller))]
        return pd.DataFrame(values, names, ["estimate", "se", "mean", "sd", "lower", "upper"])

    def _remarks(self) -> tuple[str, ...]:
        larger, smaller = printable(self.larger), printable(self.smaller)
        size = f"{self.bf:.4g}" if abs(self.log_bf) < 700 else f"exp({self.log_bf:.1f})"
        found = [
            f"Bayes factor for slope({larger}) > slope({smaller}), against equal slopes: {size}.",
            f"From even odds, the order has probability {self.probabilities['ordered']:.3g}. "
            f"The slopes lie in {self.bounds}, and the intervals hold {100 * self.level:g} %.",
        ]
        if self.details.log_bf_reversed > max(self.log_bf, 0) + math.log(3):
            found.append(f"The data favour the opposite order, slope({smaller}) > slope({larger}).")
        return (*found, *self.warnings)


def ordered_slopes(
    x: Any,
    y: Any,
    group: Any,
    *,
    larger: Any = None,
    prior: Any = "uniform",
    null_prior: Any = None,
    bounds: tuple[float, float] = (0.0, 1.0),
    precision_prior: tuple[float, float] = (0.0, 0.0),
    level: float = 0.95,
) -> OrderedSlopes:
    """The Bayes factor that one of two groups has the larger slope, against equal slopes.

    The model is ``y = slope * x + noise``, with no intercept and one noise variance.

    Parameters
    ----------
    group
        Each row's label, of which there must be two.
    larger
        The label whose slope is the larger under the hypothesis. The default is the one that
        sorts first.
    prior
        "uniform", or from `hypothesis.priors` a ``Beta`` stretched over the bounds or a ``Normal``
        cut to them. A pair gives the larger slope's and then the smaller's. The product is
        renormalised over the ordered region.
    null_prior
        The prior of the common slope. The default is that product along the diagonal.
    bounds
        Where the slopes can lie, in the units of ``y / x``. Normal priors allow infinite ones.
    precision_prior
        The shape and rate of a gamma prior on one over the noise variance. The default is flat
        in its logarithm.
    """
    check_untraced("linear.ordered_slopes", "Use linear.pure.ordered_slopes there.", x, y, group)
    x, y = checks.vector("x", x), checks.vector("y", y)
    is_larger, larger, smaller = checks.groups(group, larger)
    bounds = checks.bounds(bounds)
    precision_prior = checks.precision_prior(precision_prior)
    checks.priors(prior, null_prior, bounds)
    check_level(level)
    options = {"prior": prior, "null_prior": null_prior, "precision_prior": precision_prior}
    found = factor.ordered_slopes(x, y, is_larger, bounds=bounds, level=level, **options)
    result = OrderedSlopes(larger, smaller, bounds, float(level), jax.device_get(found))
    _check_information(result, len(x), precision_prior[1])
    for text in result.warnings:
        warnings.warn(text, ReliabilityWarning, stacklevel=2)
    return result


def _check_information(result: OrderedSlopes, num_rows: int, rate: float) -> None:
    slope, _, squares, residual = result.details.estimates
    if num_rows < 3:
        raise InputError(f"Two slopes and the noise need at least 3 rows, not {num_rows}.")
    for label, total in zip((result.larger, result.smaller), squares[1:], strict=True):
        if not 0 < total < math.inf:
            raise InputError(
                f"The squares of x add up to {total:g} in group {label!r}, which gives no slope. "
                "Check x and its units."
            )
    if residual[1] + 2 * rate <= 1e-24 * squares[1:] @ slope[1:] ** 2:
        raise InputError(
            "The two lines fit exactly, which leaves nothing to estimate the noise from. Give "
            "precision_prior=(shape, rate) with a positive rate."
        )
