"""Checks on what users pass to the outer functions."""

import math
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxbayes.core.errors import InputError, first_line
from jaxbayes.core.program import check_untraced
from jaxbayes.inference.arrays import widened
from jaxbayes.methods.checks import count, number, numbers
from jaxbayes.methods.hypothesis.base import Summary
from jaxbayes.methods.hypothesis.custom import OneParameter
from jaxbayes.methods.hypothesis.exponential import ExponentialRate
from jaxbayes.methods.hypothesis.marginals import Binomial, Family, Gaussian
from jaxbayes.methods.hypothesis.normal import NormalMean
from jaxbayes.methods.hypothesis.priors import Beta, Mixture, Normal, Point, Prior
from jaxbayes.methods.hypothesis.rules import training_size

LEAST_DRAWS = 256
_MOST_SIMULATED = 10**5
_PROPER = " A Bayes factor needs a proper prior; for an improper one, use intrinsic_bayes_factor."


def untraced(twin: str | None, *arguments: Any) -> None:
    """Send a caller who is under a JAX transformation to the pure twin."""
    remedy = f"Use hypothesis.pure.{twin} there." if twin else "Call it beforehand."
    check_untraced("This function", remedy, arguments)


def model(given: Any) -> Any:
    """A model of a point null, with plain floats as its settings."""
    if isinstance(given, NormalMean):
        return NormalMean(number("null", given.null), number("sd", given.sd, 0))
    if isinstance(given, ExponentialRate):
        return ExponentialRate(number("null", given.null, 0))
    if not isinstance(given, OneParameter):
        raise InputError(
            "model must be NormalMean(...), ExponentialRate(...) or OneParameter(...), "
            f"not {given!r}."
        )
    bounds = _interval("bounds", given.bounds)
    own = replace(given, null=number("null", given.null, *bounds), bounds=bounds)
    _check_functions(own)
    return own


def data(own: Any, y: Any) -> tuple[Any, int]:
    """Observations or a `Summary` that the model can have produced, and their number."""
    custom = isinstance(own, OneParameter)
    if isinstance(y, Summary):
        if custom and own.simulate_mean is None:
            raise InputError("A Summary needs a model with simulate_mean. Pass the observations.")
        n = count("n", y.n)
        values = numbers("mean", y.mean)[None]
        y = Summary(values[0], float(n))
    else:
        y = values = numbers("y", y)
        n = len(values) if values.ndim else 0
    shape = _observation(own).shape if custom else ()
    if n == 0 or values.shape[1:] != shape:
        raise InputError(
            f"y must hold one or more observations of shape {shape} along its first axis, "
            f"but has shape {values.shape}."
        )
    if isinstance(own, ExponentialRate) and (values.min() < 0 or values.max() == 0):
        raise InputError(f"Exponential data must be positive, but y holds {values.min():g}.")
    if custom:
        terms = jax.vmap(own.log_likelihood, (None, 0))(jnp.asarray(own.null), values)
        for row in np.flatnonzero(~np.isfinite(terms))[:1]:
            raise InputError(
                f"log_likelihood is {terms[row]} at the null for y[{row}]. Check that the data "
                "lie in the model's support."
            )
    return y, n


def size(given: Any, n: float = math.inf) -> float:
    """A training size in (0, n], from a number or the name of a rule."""
    if isinstance(given, str) and n < math.inf:
        return float(training_size(n, given))
    found = number("size", given)
    if not 0 < found <= n:
        raise InputError(
            f"The training size M must lie in (0, n] = (0, {n}], but size is {found:g}. Give a "
            "number in that range, or a rule such as 'combined'."
        )
    return found


def affordable(own: Any, name: str, length: float) -> None:
    """Refuse to simulate huge samples one observation at a time."""
    if isinstance(own, OneParameter) and own.simulate_mean is None and length > _MOST_SIMULATED:
        raise InputError(
            f"{name} is {length:g}, and samples above {_MOST_SIMULATED} are too large to simulate "
            "one observation at a time. Give the model simulate_mean."
        )


def family(name: Any, sd: Any) -> Family:
    """The sampling model of this name."""
    if not isinstance(name, str) or name not in ("binomial", "normal"):
        raise InputError(
            f"model must be 'binomial' or 'normal', not {name!r}. For any other, use "
            "simulated_weight_of_evidence."
        )
    return Binomial() if name == "binomial" else Gaussian(number("sd", sd, 0))


def prior(name: str, given: Any, sampling: Family) -> Prior:
    """A proper prior that suits the sampling model. A number becomes a `Point`."""
    binomial = isinstance(sampling, Binomial)
    if isinstance(given, Mixture):
        parts = tuple(prior(name, part, sampling) for part in given.components)
        weights = np.ones(len(parts)) if given.weights is None else given.weights
        weights = numbers(f"{name}'s weights", weights, 0)
        if not parts or weights.shape != (len(parts),):
            raise InputError(f"{name} needs one or more components, and a weight for each.")
        return Mixture(parts, tuple(weights.tolist()))
    if isinstance(given, Beta) and binomial:
        a, b = (number(f"{name}'s {x}", getattr(given, x), 0, why=_PROPER) for x in "ab")
        return Beta(a, b, *_interval(f"{name}'s limits", (given.lower, given.upper), 0, 1))
    if isinstance(given, Normal) and not binomial:
        mean, sd = number(f"{name}'s mean", given.mean), given.sd
        limits = _interval(f"{name}'s limits", (given.lower, given.upper))
        return Normal(mean, number(f"{name}'s sd", sd, 0, why=_PROPER), *limits)
    value = given.value if isinstance(given, Point) else given
    if np.asarray(value).dtype.kind not in "iuf":
        raise InputError(
            f"{name} must be a number, or a Point, {'Beta' if binomial else 'Normal'} or Mixture "
            f"from hypothesis.priors, not {given!r}."
        )
    return Point(number(name, value, 0, 1) if binomial else number(name, value))


def _interval(
    name: str, given: Any, least: float = -math.inf, most: float = math.inf
) -> tuple[float, float]:
    ends = np.asarray(widened(given, name), float)
    if ends.shape != (2,) or not least <= ends[0] < ends[1] <= most:
        raise InputError(
            f"{name} must be a lower and a higher number in [{least:g}, {most:g}], not {given!r}."
        )
    return float(ends[0]), float(ends[1])


def _observation(own: OneParameter) -> Any:
    return jax.eval_shape(lambda: own.draw(jax.random.key(0), 0.0, 1.0).values[0])


def _check_functions(own: OneParameter) -> None:
    def outputs(theta: jax.Array) -> Any:
        y = own.draw(jax.random.key(0), 0.0, 1.0).values[0]
        return own.log_likelihood(theta, y), own.log_reference(theta) if own.log_reference else 0.0

    try:
        shapes = [each.shape for each in jax.eval_shape(outputs, own.null)]
    except Exception as error:
        raise InputError(
            f"The model failed ({first_line(error)}). Write log_likelihood(theta, y) and "
            "simulate(key, theta) for one observation, with jax.numpy and jax.random."
        ) from error
    if shapes != [(), ()]:
        raise InputError(
            f"log_likelihood and log_reference must each give one number, not shapes {shapes}."
        )
