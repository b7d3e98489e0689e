"""Checking the input of `ordered_slopes`."""

import math
from typing import Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.inference.arrays import widened
from jaxbayes.methods.linear.slopes import factor


def vector(name: str, value: Any) -> np.ndarray:
    """A vector of finite numbers."""
    found = np.asarray(widened(value, name), float)
    if found.ndim != 1:
        raise InputError(f"{name} must be a vector, not of shape {found.shape}.")
    if not np.isfinite(found).all():
        raise InputError(f"{name} has infinite values. Drop those rows first.")
    return found


def groups(group: Any, larger: Any) -> tuple[np.ndarray, Any, Any]:
    """Which rows are said to have the larger slope, their label, and the other label."""
    if np.ndim(group) != 1:
        raise InputError("group must be a vector, with a label for each row.")
    codes, found = pd.factorize(pd.Series(group), sort=True)
    labels = found.tolist()
    if (codes < 0).any():
        raise InputError("group has missing labels. Drop those rows first.")
    if len(labels) != 2:
        raise InputError(f"group must hold two labels, not {len(labels)}: {labels[:5]}.")
    if larger is not None and larger not in labels:
        raise InputError(f"larger must be {labels[0]!r} or {labels[1]!r}, not {larger!r}.")
    first = 0 if larger is None else labels.index(larger)
    return codes == first, labels[first], labels[1 - first]


def bounds(value: Any) -> tuple[float, float]:
    """A lower and a higher bound."""
    low, high = _pair("bounds", value)
    if not low < high:
        raise InputError(f"bounds must be a lower and then a higher number, not {value!r}.")
    return low, high


def precision_prior(value: Any) -> tuple[float, float]:
    """A gamma shape and rate."""
    shape, rate = _pair("precision_prior", value)
    if not (0 <= shape < math.inf and 0 <= rate < math.inf):
        raise InputError(f"precision_prior must be a shape and rate of 0 or more, not {value!r}.")
    return shape, rate


def priors(prior: Any, null_prior: Any, bounds: tuple[float, float]) -> None:
    """Refuse priors that are not proper on the bounds."""
    try:
        numbers = np.array(factor.prior_numbers(prior, null_prior), float)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"A prior's parameters must be single numbers ({error}).") from error
    used = numbers[1:] if null_prior is None else numbers
    shapes, sd = used[:, :2], used[:, 3]
    if not (np.isfinite(used[:, :3]).all() and shapes.min() >= factor.LOWEST_SHAPE and all(sd > 0)):
        raise InputError(
            f"A prior needs beta shapes of at least {factor.LOWEST_SHAPE}, or a finite mean and a "
            f"positive sd. prior is {prior!r}, and null_prior is {null_prior!r}."
        )
    if np.isinf(bounds).any() and np.isinf(sd).any():
        raise InputError(f"bounds of {bounds} need normal priors. Give those, or finite bounds.")
    if null_prior is None and (shapes.sum(axis=0) - 1).min() < factor.LOWEST_SHAPE:
        raise InputError(
            "The product of these beta priors is improper along the diagonal, or nearly so: it "
            "needs a1 + a2 > 1 and b1 + b2 > 1. Give null_prior, or larger shapes."
        )


def _pair(name: str, value: Any) -> tuple[float, float]:
    found = np.asarray(widened(value, name), float)
    if found.shape != (2,):
        raise InputError(f"{name} must be a pair of numbers, not {value!r}.")
    return float(found[0]), float(found[1])
