"""The local scales of each prior, as one Gibbs update.

Coefficient j is normal with mean 0 and variance ``sigma^2 tau^2 lambda_j^2``. An update takes the
local variances ``lambda^2`` and the ``energy``, ``beta^2 / (2 sigma^2 tau^2)``, and keeps invariant
their prior times ``exp(-energy / lambda^2) / lambda``.
"""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.core.program import is_traced
from jaxbayes_kernels import random, special

# A round costs little beside a factorisation, and a few leave the old value nearly forgotten.
_HORSESHOE_ROUNDS = 4
_SHAPES = (0.1, 1e6)


class Prior(NamedTuple):
    """A name for people, ``update_fn(key, variances, energy, shape)``, and any default shape."""

    title: str
    update_fn: Callable[[Array, Array, Array, Array], Array]
    shape: float | None = None


def _horseshoe(key: Array, variances: Array, energy: Array, shape: Array) -> Array:
    """Half-Cauchy ``lambda``. Its precision and an auxiliary rate are exponential in turn."""
    del shape
    uniforms = random.uniform(key, (_HORSESHOE_ROUNDS, 2, len(energy)))
    for first, second in -special.log_positive(uniforms):
        variances = (energy + first * variances / (1 + variances)) / second
    return variances


def _lasso(key: Array, variances: Array, energy: Array, shape: Array) -> Array:
    """Exponential ``lambda^2`` of mean 2, so that the coefficient is Laplace."""
    del variances, shape
    return _given_rate(key, energy, 0.5)


def _student(key: Array, variances: Array, energy: Array, shape: Array) -> Array:
    """Inverse gamma ``lambda^2``, so that the coefficient is t on ``shape`` degrees of freedom."""
    del variances
    return (shape / 2 + energy) / random.gamma(key, (shape + 1) / 2, energy.shape)


def _neg(key: Array, variances: Array, energy: Array, shape: Array) -> Array:
    """Exponential ``lambda^2`` with a Gamma(c) rate: its density is c (1 + lambda^2)^-(c + 1)."""
    rate_key, key = jax.random.split(key)
    rate = random.gamma(rate_key, shape + 1, energy.shape) / (1 + variances)
    return _given_rate(key, energy, rate)


def _given_rate(key: Array, energy: Array, rate: Array | float) -> Array:
    """The reciprocal of an inverse Gaussian draw, in a form that is finite at zero energy."""
    first, second = random.uniform(key, (2, len(energy)))
    middle = jnp.sqrt(energy / rate)
    excess = special.ndtri(first) ** 2 / (4 * rate)
    larger = middle + excess + jnp.sqrt(excess * (excess + 2 * middle))
    return jnp.where(second * (larger + middle) <= larger, larger, middle**2 / larger)


PRIORS = {
    "horseshoe": Prior("Horseshoe", _horseshoe),
    "lasso": Prior("Bayesian lasso", _lasso),
    "student-t": Prior("Student-t", _student, 3.0),
    "neg": Prior("Normal-exponential-gamma", _neg, 0.5),
}


def checked_settings(prior: str, shape: Any, global_scale: Any) -> tuple[Any, Any]:
    """The shape, with its default filled in, and the global scale. Traced ones pass unchecked."""
    check_choice("prior", prior, PRIORS)
    default = PRIORS[prior].shape
    if default is None and shape is not None:
        raise InputError(f"The {prior} prior has no shape. Leave it out, or use student-t or neg.")
    shape = (default or 1.0) if shape is None else shape
    return _within("shape", shape, *_SHAPES), _within("global_scale", global_scale, 1e-8, 1e8)


def _within(name: str, value: Any, low: float, high: float) -> Any:
    if is_traced(value):
        return value
    number = value.item() if getattr(value, "shape", None) == () else value
    if not (isinstance(number, Real) and low <= float(number) <= high):
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(number)
