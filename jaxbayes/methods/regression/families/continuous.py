"""Measurements and proportions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from jaxbayes.core.either import namespace
from jaxbayes.methods.regression.families.base import (
    Family,
    Fault,
    Parameter,
    Rows,
    Scale,
    Values,
    moments,
)
from jaxbayes_kernels import priors, random, special


@dataclass(frozen=True)
class Gaussian(Family):
    """``y = eta + sigma * noise``."""

    name = "gaussian"
    concave = True
    has_units = True
    noise = "sigma"

    def linked(self, rows: Rows) -> Any:
        return rows["y"]

    def scale(self, rows: Rows, offset: Any) -> Scale:
        return Scale(*moments(rows["y"] - offset, rows))

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"sigma": Parameter(dist.Exponential(1 / scale.spread), scale.spread)}

    def prepared(self, values: Values) -> Values:
        peak = priors.normal_log_density(0, 0, values["sigma"])
        return {"peak": peak, "precision": 1 / values["sigma"]}

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        return values["peak"] - 0.5 * ((rows["y"] - eta) * values["precision"]) ** 2

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        return eta + values["sigma"] * random.normal(key, eta.shape)

    def expected(self, eta: Array, values: Values) -> Array:
        return eta


@dataclass(frozen=True)
class StudentT(Gaussian):
    """The noise is Student's, with ``df`` degrees of freedom and the scale ``sigma``."""

    name = "student-t"
    concave = False
    expectation = "median"

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return super().parameters(scale) | {"df": Parameter(dist.LogNormal(2.0, 1.0), 7.0)}

    def prepared(self, values: Values) -> Values:
        df, sigma = values["df"], values["sigma"]
        peak = priors.student_t_log_density(0, df, 0, sigma)
        return {"peak": peak, "precision": 1 / (sigma * jnp.sqrt(df)), "power": (df + 1) / 2}

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        square = ((rows["y"] - eta) * values["precision"]) ** 2
        return values["peak"] - values["power"] * special.log1p_positive(square)

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        normal, gamma = jax.random.split(key)
        half = values["df"] / 2
        stretch = jnp.exp(0.5 * (jnp.log(half) - random.log_gamma(gamma, half, eta.shape)))
        return eta + values["sigma"] * stretch * random.normal(normal, eta.shape)


@dataclass(frozen=True)
class Beta(Family):
    """The mean is ``m = sigmoid(eta)``, and the variance ``m (1 - m) / (1 + precision)``."""

    name = "beta"

    def faults(self, rows: Rows) -> Iterator[Fault]:
        yield (rows["y"] < 0) | (rows["y"] > 1), "must lie between 0 and 1 (divide a % by 100)"
        yield rows["y"] % 1 == 0, "can't be exactly 0 or 1 (for counts, use cbind and logit)"

    def linked(self, rows: Rows) -> Any:
        return namespace(rows).log(rows["y"] / (1 - rows["y"]))

    def scale(self, rows: Rows, offset: Any) -> Scale:
        mean = moments(rows["y"], rows)[0]
        return Scale(self.linked({"y": mean}) - moments(offset, rows)[0], 1.0)

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"precision": Parameter(dist.LogNormal(2.5, 2.0), 5.0)}

    def summarised(self, rows: Rows) -> Rows:
        return {"log_y": jnp.log(rows["y"]), "log_rest": jnp.log1p(-rows["y"])}

    def prepared(self, values: Values) -> Values:
        return values | {"constant": special.gammaln(values["precision"])}

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        a, b = _shapes(eta, values)
        powers = (a - 1) * rows["log_y"] + (b - 1) * rows["log_rest"]
        return powers + values["constant"] - special.gammaln(a) - special.gammaln(b)

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        first, second = random.log_gamma(key, jnp.stack(_shapes(eta, values)))
        limits = jnp.finfo(eta.dtype)
        return jnp.clip(jax.nn.sigmoid(first - second), limits.tiny, 1 - limits.epsneg)

    def expected(self, eta: Array, values: Values) -> Array:
        return jax.nn.sigmoid(eta)


def _shapes(eta: Array, values: Values) -> tuple[Array, Array]:
    # Past this bound a shape would underflow, and the likelihood is zero for any purpose.
    bound = 0.4 * math.log(jnp.finfo(eta.dtype).max)
    odds = jnp.exp(jnp.clip(eta, -bound, bound))
    second = values["precision"] / (1 + odds)
    return second * odds, second


FAMILIES = (Gaussian(), StudentT(), Beta())
