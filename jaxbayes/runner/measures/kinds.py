"""What each kind of measure computes (Morris, White and Crowther 2019, Table 6).

All but the quantiles are smooth functions of a mean and a variance over replications, so one
delta method gives every error, and that of any paired difference or ratio.
"""

from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

Values = Mapping[str, Any]
"""Each key of a measure: a number, or an array of shape ``(element, replication)``."""


class Kind(NamedTuple):
    """A measure is ``value(mean of averaged, variance of spread)``."""

    forms: tuple[str, ...]
    """The sets of keys that it accepts. A key in brackets is optional."""
    averaged: Callable[[Values], Any] | None = None
    spread: Callable[[Values], Any] | None = None
    value: Callable[[Any, Any], Any] = lambda mean, variance: mean
    is_proportion: bool = False


def _error(given: Values) -> Any:
    return given["of"] - given.get("truth", 0.0)


def _squared_error(given: Values) -> Any:
    return _error(given) ** 2


def _squared_se(given: Values) -> Any:
    return given["se" if "se" in given else "of"] ** 2


def _interval(given: Values) -> tuple[Any, Any]:
    if "se" not in given:
        return given.get("lower", -np.inf), given.get("upper", np.inf)
    reach = NormalDist().inv_cdf(0.5 + given.get("level", 0.95) / 2) * given["se"]
    return given["of"] - reach, given["of"] + reach


def _width(given: Values) -> Any:
    lower, upper = _interval(given)
    return upper - lower


def _covers(given: Values) -> Any:
    (lower, upper), truth = _interval(given), given["truth"]
    return _indicator((lower <= truth) & (truth <= upper), lower, upper, truth)


def _happens(given: Values) -> Any:
    value, limits = given["of"], [given[x] for x in ("above", "below", "equals") if x in given]
    if not limits or "equals" in given:
        return _indicator(value == given.get("equals", 1), value, *limits)
    if len(limits) == 1:
        return _indicator(
            value > limits[0] if "above" in given else value < limits[0], value, *limits
        )
    above, below = value > limits[0], value < limits[1]
    # Limits that enclose nothing are those of a two-sided test.
    return _indicator(np.where(limits[0] < limits[1], above & below, above | below), value, *limits)


def _indicator(holds: Any, *compared: Any) -> Any:
    """A comparison with an infinity has an answer, and one with NaN has none."""
    return np.where(sum(np.isnan(x) for x in compared), np.nan, holds)


def _root_mean(mean: Any, variance: Any) -> Any:
    return np.sqrt(mean)


def _sd(mean: Any, variance: Any) -> Any:
    return np.sqrt(variance)


_WALD = "of se [level]"

KINDS = {
    "mean": Kind(("of",), _error),
    "bias": Kind(("of truth",), _error),
    "sd": Kind(("of",), spread=_error, value=_sd),
    "empirical_se": Kind(("of [truth]",), spread=_error, value=_sd),
    "model_se": Kind(("se", "of"), _squared_se, value=_root_mean),
    "se_ratio": Kind(("of se [truth]",), _squared_se, _error, lambda m, v: np.sqrt(m / v)),
    "mse": Kind(("of truth",), _squared_error),
    "rmse": Kind(("of truth",), _squared_error, value=_root_mean),
    "mae": Kind(("of truth",), lambda given: abs(_error(given))),
    "loss": Kind(("of truth loss",), lambda given: given["loss"](given["of"], given["truth"])),
    "coverage": Kind(
        ("lower upper truth", f"{_WALD} truth", "lower truth", "upper truth"),
        _covers,
        is_proportion=True,
    ),
    "width": Kind(("lower upper", _WALD), _width),
    "rate": Kind(("of [above] [below]", "of equals"), _happens, is_proportion=True),
    "median": Kind(("of",), _error),
    "quantile": Kind(("of q",), _error),
    "relative_efficiency": Kind(("of [truth]",), _squared_error),
}

VARIANCE = Kind(("of",), spread=_error, value=lambda mean, variance: variance)
"""What a relative efficiency compares when there is no truth."""
