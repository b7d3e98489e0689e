"""The shapes of hazard that a survival trial allows for, and their fit to a published curve."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.methods import checks
from jaxbayes.methods.figures import Figures

FAMILIES = ("exponential", "weibull", "log-normal")
LEAST_SHAPE, MOST_SHAPE = 0.05, 20.0


class Hazard(NamedTuple):
    """A family with its Weibull shape or log-normal sd. The medians are given apart.

    As a candidate model, it stands for all the shapes from ``lower`` to ``upper``.
    """

    family: str
    shape: float = 1.0
    lower: float = LEAST_SHAPE
    upper: float = MOST_SHAPE

    def checked(self) -> Hazard:
        """With plain floats."""
        check_choice("family", self.family, FAMILIES)
        lower, upper = (checks.number("A shape's limit", x, 0.01, 100) for x in self[2:])
        shape = checks.number("shape", self.shape, lower, upper)
        if self.family == "exponential" and shape != 1:
            raise InputError("An exponential has no shape. Use the weibull family.")
        return Hazard(self.family, shape, lower, upper)


CANDIDATES = {
    "rising": Hazard("weibull", 1.5, lower=1.0),
    "falling": Hazard("weibull", 0.95, upper=1.0),
    "constant": Hazard("exponential"),
    "rising, then level": Hazard("log-normal", 0.6, upper=0.8),
    "rising, then falling": Hazard("log-normal", 1.0, lower=0.8),
}


@dataclass(frozen=True, repr=False, eq=False)
class CurveFit(Figures):
    """A least-squares fit.

    The survival is ``exp(-(t / scale)^shape)``, or ``log t`` is normal about ``log scale`` with an
    sd of ``shape``.
    """

    family: str
    shape: float
    scale: float
    median: float
    squared_error: float

    @property
    def hazard(self) -> Hazard:
        """As a truth for a simulation."""
        return Hazard(self.family, self.shape)


def fit_survival_points(times: Any, survival: Any, family: str = "weibull") -> CurveFit:
    """Fit a curve to points read off a Kaplan-Meier plot."""
    check_choice("family", family, FAMILIES)
    times, survival = checks.numbers("times", times), checks.probabilities("survival", survival)
    if times.ndim != 1 or times.shape != survival.shape or (times < 0).any():
        raise InputError("times and survival must be vectors of one length, with no negative time.")
    logs, survival = np.log(times[times > 0]), survival[times > 0]
    inside = (survival > 0) & (survival < 1)
    if len(set(logs[inside])) < 2 or np.cov(logs, survival)[0, 1] >= 0:
        raise InputError("The survival must fall with time, through two or more values in (0, 1).")

    def unpack(point: np.ndarray) -> tuple[float, float]:
        return float(np.exp(point[1] * (family != "exponential"))), float(point[0])

    def misfit(point: np.ndarray) -> np.ndarray:
        shape, centre = unpack(point)
        if family == "log-normal":
            return special.ndtr((centre - logs) / shape) - survival
        return np.exp(-np.exp(np.minimum(shape * (logs - centre), 50))) - survival

    start = [logs[np.argmin(abs(survival - 0.5))], 0]
    found = optimize.least_squares(misfit, start, ftol=1e-14, xtol=1e-14)
    shape, centre = unpack(found.x)
    median = np.exp(centre) * (1 if family == "log-normal" else np.log(2) ** (1 / shape))
    return CurveFit(family, shape, float(np.exp(centre)), float(median), 2 * float(found.cost))
