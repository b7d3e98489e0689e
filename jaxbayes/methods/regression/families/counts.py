"""Counts, whose mean is ``exp(eta)``."""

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
    is_not_count,
    total,
)
from jaxbayes_kernels import glm, random, special

# JAX's Poisson variates are made in float32. Above this rate a normal is the closer.
_LARGE_RATE = 1e4


@dataclass(frozen=True)
class Poisson(Family):
    """The variance equals the mean."""

    name = "poisson"
    discrete = True
    concave = True

    def faults(self, rows: Rows) -> Iterator[Fault]:
        rule = "must be a whole number of 0 or more (for a rate, add offset(log(exposure)))"
        yield is_not_count(rows["y"]), rule

    def scale(self, rows: Rows, offset: Any) -> Scale:
        xp, top = namespace(rows, offset), offset.max()
        rate = (total(rows["y"], rows) + 0.5) / total(xp.exp(offset - top), rows)
        return Scale(xp.log(rate) - top, 1.0)

    def summarised(self, rows: Rows) -> Rows:
        return {"counts": glm.count_summary(rows["y"])}

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        return glm.poisson_of_summary(eta, rows["counts"])

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        (few, many), rate = jax.random.split(key), jnp.exp(eta)
        noise = random.normal(many, eta.shape)
        skewed = jnp.round(rate + jnp.sqrt(rate) * noise + (noise**2 - 1) / 6)
        exact = jax.random.poisson(few, jnp.minimum(rate, _LARGE_RATE))
        return jnp.where(rate > _LARGE_RATE, skewed, exact)

    def expected(self, eta: Array, values: Values) -> Array:
        return jnp.exp(eta)


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """The variance is ``mean + dispersion * mean²``."""

    name = "negative-binomial"
    concave = False
    searches = 4

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"dispersion": Parameter(dist.LogNormal(-1.0, 2.0), 0.5)}

    def summarised(self, rows: Rows) -> Rows:
        return {"y": rows["y"], "constant": -special.gammaln(rows["y"] + 1) - rows["y"]}

    def prepared(self, values: Values) -> Values:
        size = 1 / values["dispersion"]
        return values | {"size": size, "log": jnp.log(size), "error": special.stirling_error(size)}

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        # Stirling's form of Gamma(y + size) / Gamma(size) does not cancel near the Poisson limit.
        y, both = rows["y"], rows["y"] + values["size"]
        rising = (both - 0.5) * special.log1p_positive(y * values["dispersion"])
        rising += special.stirling_error(both) - values["error"] + rows["constant"]
        return rising + y * eta - both * special.softplus(eta - values["log"])

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        (gamma, poisson), size = jax.random.split(key), 1 / values["dispersion"]
        noise = random.log_gamma(gamma, size, eta.shape) - jnp.log(size)
        return super().draw(poisson, eta + noise, rows, values)


FAMILIES = (Poisson(), NegativeBinomial())
