"""Lifetimes of the form ``log T = eta + noise``."""

import math
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from jaxbayes.methods.regression.families.base import Parameter, Rows, Scale, Values
from jaxbayes.methods.regression.families.lifetime import (
    Lifetime,
    bounded_exp,
    log_failure,
    log_hazard_of,
)
from jaxbayes_kernels import priors, special

# Past this cumulative hazard, -log(1 - exp(-hazard)) is exp(-hazard) to the last digit.
_LATE = 40.0


def _around_one() -> Parameter:
    return Parameter(dist.LogNormal(0.0, 1.0), 1.0)


@dataclass(frozen=True)
class Weibull(Lifetime):
    """The survival is ``exp(-(t / exp(eta))^shape)``."""

    name = "weibull"
    concave = True

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"shape": _around_one()}

    def prepared(self, values: Values) -> Values:
        return values | {"log_shape": jnp.log(values["shape"])}

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        z = values["shape"] * (log_time - eta)
        hazard = bounded_exp(z)
        return values["log_shape"] + z - log_time - hazard, -hazard

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        return eta + jnp.log(-log_survival) / values["shape"]


@dataclass(frozen=True)
class Exponential(Weibull):
    """The mean is ``exp(eta)``."""

    name = "exponential"

    def linked(self, rows: Rows) -> Any:
        return None

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {}

    def prepared(self, values: Values) -> Values:
        return {"shape": 1.0, "log_shape": 0.0}


@dataclass(frozen=True)
class ExponentiatedWeibull(Weibull):
    """The distribution function is the Weibull's, raised to ``power``."""

    name = "exponentiated-weibull"
    concave = False

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return super().parameters(scale) | {"power": _around_one()}

    def prepared(self, values: Values) -> Values:
        return super().prepared(values) | {"log_power": jnp.log(values["power"])}

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        log_density, log_survival = super().log_curves(log_time, eta, values)
        log_failed = log_failure(values["shape"] * (log_time - eta))
        late = log_survival < -_LATE
        depth = jnp.where(late, log_survival, special.log_positive(jnp.where(late, 1, -log_failed)))
        log_density += values["log_power"] + (values["power"] - 1) * log_failed
        return log_density, log_failure(values["log_power"] + depth)

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        depth = log_hazard_of(log_survival) - values["log_power"]
        z = jnp.where(depth < -_LATE, jnp.log(-depth), log_hazard_of(-jnp.exp(depth)))
        return eta + z / values["shape"]


@dataclass(frozen=True)
class LogNormal(Lifetime):
    """``log T`` is normal, with the mean ``eta`` and the sd ``sigma``."""

    name = "log-normal"
    concave = True

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"sigma": _around_one()}

    def prepared(self, values: Values) -> Values:
        peak = priors.normal_log_density(0, 0, values["sigma"])
        return {"peak": peak, "precision": 1 / values["sigma"]}

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        z = (log_time - eta) * values["precision"]
        return values["peak"] - z * z / 2 - log_time, special.log_ndtr(-z)

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        return eta - special.ndtri_exp(log_survival) / values["precision"]


@dataclass(frozen=True)
class BirnbaumSaunders(LogNormal):
    """``(2 / alpha) sinh((log T - eta) / 2)`` is standard normal (*EBEB* 22.4)."""

    name = "birnbaum-saunders"
    concave = False

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"alpha": _around_one()}

    def prepared(self, values: Values) -> Values:
        return super().prepared({"sigma": values["alpha"]})

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        # Past this bound the square would overflow, and the likelihood is zero for any purpose.
        bound = 0.1 * math.log(jnp.finfo(eta.dtype).max)
        root = jnp.exp(jnp.clip((log_time - eta) / 2, -bound, bound))
        z = (root - 1 / root) * values["precision"]
        log_cosh = special.log_positive((root + 1 / root) / 2)
        return values["peak"] + log_cosh - z * z / 2 - log_time, special.log_ndtr(-z)

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        return eta - 2 * jnp.arcsinh(special.ndtri_exp(log_survival) / values["precision"] / 2)


FAMILIES = (Exponential(), Weibull(), ExponentiatedWeibull(), LogNormal(), BirnbaumSaunders())
