"""Priors for single parameters: NumPyro's distributions, or text such as ``normal(0, 2.5)``."""

import math
import re
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from numpyro.distributions import constraints

from jaxbayes.core.errors import InputError, check_choice

# Each one's arguments, in NumPyro's order.
_NAMED: dict[str, tuple[Any, str]] = {
    "normal": (dist.Normal, "mean, sd"),
    "student-t": (dist.StudentT, "df, location, scale"),
    "cauchy": (dist.Cauchy, "location, scale"),
    "half-normal": (dist.HalfNormal, "sd"),
    "half-cauchy": (dist.HalfCauchy, "scale"),
    "log-normal": (dist.LogNormal, "mean, sd"),
    "exponential": (dist.Exponential, "rate"),
    "gamma": (dist.Gamma, "shape, rate"),
    "inverse-gamma": (dist.InverseGamma, "shape, scale"),
    "beta": (dist.Beta, "a, b"),
    "uniform": (dist.Uniform, "low, high"),
}
_FIELDS = {"gamma": ("concentration", "rate"), "beta": ("concentration1", "concentration0")}


def read(name: str, prior: Any) -> Any:
    """A proper distribution for one continuous scalar."""
    if isinstance(prior, str):
        prior = _parse(name, prior)
    is_scalar = isinstance(prior, dist.Distribution) and not prior.shape()
    if not is_scalar or prior.support.is_discrete or isinstance(prior, dist.ImproperUniform):
        raise InputError(
            f"The prior for {name!r} must be a proper NumPyro distribution of one continuous "
            f"number, or text such as 'normal(0, 1)', not {type(prior).__name__}."
        )
    return prior


def _parse(name: str, text: str) -> Any:
    found = re.fullmatch(r"\s*([\w -]+)\((.*)\)\s*", text)
    spellings = {each.replace("-", ""): each for each in _NAMED}
    kind = spellings.get(re.sub(r"[ _-]", "", found[1].lower()), found[1]) if found else text
    check_choice(f"prior for {name!r}, which is written as normal(0, 1):", kind, _NAMED)
    make, arguments = _NAMED[kind]
    try:
        numbers = [float(part) for part in found[2].split(",")] if found else []
        if len(numbers) == len(arguments.split(",")) and np.isfinite(numbers).all():
            prior = make(*numbers, validate_args=True)
            if bounds(prior)[0] < bounds(prior)[1]:
                return prior
    except ValueError:
        pass
    raise InputError(
        f"Can't use {text!r} for {name!r}. Write {kind}({arguments}), with valid values."
    )


def bounds(prior: Any) -> tuple[float, float]:
    """The ends of its support."""
    low = getattr(prior.support, "lower_bound", -math.inf)
    return float(low), float(getattr(prior.support, "upper_bound", math.inf))


def constraint(low: float, high: float) -> Any:
    """NumPyro's, for this range."""
    if high == math.inf:
        return constraints.real if low == -math.inf else constraints.greater_than(low)
    return constraints.less_than(high) if low == -math.inf else constraints.interval(low, high)


def inside(low: float, high: float) -> float:
    """A point in a range that has an end."""
    return low + 1 if high == math.inf else high - 1 if low == -math.inf else (low + high) / 2


def typical(prior: Any) -> Any:
    """About its median."""
    return jnp.median(prior.sample(jax.random.key(0), (101,)))


def describe(prior: Any) -> str:
    """As `read` would take it, or else by its class."""
    for kind, (make, _) in _NAMED.items():
        if type(prior) is make:
            fields = _FIELDS.get(kind.removeprefix("inverse-"), prior.arg_constraints)
            return f"{kind}({', '.join(f'{float(getattr(prior, x)):.4g}' for x in fields)})"
    return type(prior).__name__
