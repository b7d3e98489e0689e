"""Lifetimes that are the first or the last of a random number of times (*EBEB* 21 and 29).

Each of those times has the scale ``exp(eta)``.
"""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from jaxbayes.methods.regression.families.accelerated import Weibull
from jaxbayes.methods.regression.families.base import Parameter, Rows, Scale, Values
from jaxbayes.methods.regression.families.lifetime import (
    Lifetime,
    bounded_exp,
    log_failure,
    log_hazard_of,
    log_series,
)
from jaxbayes_kernels import special


@dataclass(frozen=True)
class LastOfPoisson(Lifetime):
    """The last of a Poisson(``causes``) number of exponential times, given that there is one."""

    name = "exponential-poisson-max"

    def linked(self, rows: Rows) -> Any:
        return None

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"causes": Parameter(dist.Exponential(0.5), 1.0)}

    def prepared(self, values: Values) -> Values:
        log_causes = jnp.log(values["causes"])
        return values | {"log_causes": log_causes, "log_any": log_failure(log_causes)}

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        log_left = values["log_causes"] - bounded_exp(log_time - eta)
        log_density = log_left - jnp.exp(log_left) - eta
        return log_density - values["log_any"], log_failure(log_left) - values["log_any"]

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        return eta + jnp.log(values["log_causes"] - log_hazard_of(log_survival + values["log_any"]))


@dataclass(frozen=True)
class FirstOfPoisson(LastOfPoisson):
    """The first of those times. As a rate of recurrent events, its hazard is *EBEB* 29.4."""

    name = "exponential-poisson-min"

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        log_left = values["log_causes"] - bounded_exp(log_time - eta)
        common = jnp.exp(log_left) - values["causes"] - values["log_any"]
        return common + log_left - eta, common + log_failure(log_left)

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        level = log_survival + values["causes"] + values["log_any"]
        log_left = jnp.where(level < -40, level, jnp.log(special.softplus(level)))
        return eta + jnp.log(values["log_causes"] - log_left)


@dataclass(frozen=True)
class PoissonLogarithmic(LastOfPoisson):
    """The first of a logarithmic(``phi``) number of times from `LastOfPoisson` (*EBEB* 21.1)."""

    name = "exponential-poisson-logarithmic"

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return super().parameters(scale) | {"phi": Parameter(dist.Uniform(0.0, 1.0), 0.5)}

    def prepared(self, values: Values) -> Values:
        phi = values["phi"]
        return super().prepared(values) | {"log_total": log_series(phi, -jnp.log1p(-phi))}

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        log_density, log_survival = super().log_curves(log_time, eta, values)
        share = values["phi"] * special.exp_nonpositive(jnp.minimum(log_survival, 0))
        depth = special.log1p_positive(share / (1 - share))
        log_survival += log_series(share, depth)
        return log_density + depth - values["log_total"], log_survival - values["log_total"]

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        log_depth = log_survival + jnp.log(values["phi"]) + values["log_total"]
        return super().log_time_at(log_failure(log_depth) - jnp.log(values["phi"]), eta, values)


@dataclass(frozen=True)
class WeibullGeometric(Weibull):
    """The first of some Weibull times. After each there is another with the probability ``p``."""

    name = "weibull-geometric"
    concave = False

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return super().parameters(scale) | {"p": Parameter(dist.Uniform(0.0, 1.0), 0.5)}

    def prepared(self, values: Values) -> Values:
        return super().prepared(values) | {"odds": values["p"] / (1 - values["p"])}

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        log_density, log_survival = super().log_curves(log_time, eta, values)
        lost = special.log1p_positive(-values["odds"] * jnp.expm1(log_survival))
        return log_density + jnp.log1p(values["odds"]) - 2 * lost, log_survival - lost

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        hazard = special.softplus(
            special.log1mexp(-log_survival) - log_survival - jnp.log1p(values["odds"])
        )
        return super().log_time_at(-hazard, eta, values)


FAMILIES = (FirstOfPoisson(), LastOfPoisson(), PoissonLogarithmic(), WeibullGeometric())
