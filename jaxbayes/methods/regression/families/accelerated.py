"""Lifetimes of the form ``log T = eta + noise``."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from jaxbayes.methods.regression.families.base import Parameter, Scale, Values
from jaxbayes.methods.regression.families.lifetime import Lifetime


@dataclass(frozen=True)
class Weibull(Lifetime):
    """The survival is ``exp(-(t / exp(eta))^shape)``."""

    name = "weibull"
    concave = True

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"shape": Parameter(dist.LogNormal(0.0, 1.0), 1.0)}

    def prepared(self, values: Values) -> Values:
        return values | {"log_shape": jnp.log(values["shape"])}

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        z = values["shape"] * (log_time - eta)
        hazard = jnp.exp(z)
        return values["log_shape"] + z - log_time - hazard, -hazard

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        return eta + jnp.log(-log_survival) / values["shape"]


FAMILIES = (Weibull(),)
