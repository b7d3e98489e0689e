"""Priors on the coefficients and on the models, and the score that they give a model.

A model enters only through ``size``, its number of columns, ``count``, its number of optional
terms, and ``residual``, its residual sum of squares as a share of the total.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from jaxbayes.core.either import namespace
from jaxbayes.core.errors import InputError, check_choice, check_count, check_number
from jaxbayes.methods.linear.averaging import mixing

PRIORS = ("zellner-siow", "g", "hyper-g", "empirical-bayes", "bic")
MODEL_PRIORS = ("beta-binomial", "uniform", "bernoulli")
MIXTURES = ("zellner-siow", "hyper-g")


@dataclass(frozen=True)
class Priors:
    """The priors as a user states them. `linear.average` describes each field."""

    prior: str = "zellner-siow"
    g: Any = None
    a: float | None = None
    model_prior: str = "beta-binomial"
    expected_size: float | None = None
    max_size: int | None = None

    def __post_init__(self) -> None:
        check_choice("prior", self.prior, PRIORS)
        check_choice("model prior", self.model_prior, MODEL_PRIORS)
        for name, least, owner in (("g", 0, "g"), ("a", 2, "hyper-g")):
            if getattr(self, name) is not None and self.prior != owner:
                raise InputError(
                    f"The option {name} belongs to the prior {owner!r}, not {self.prior!r}."
                )
            check_number(name, getattr(self, name), least, 1e20 if name == "g" else 100)
        if self.expected_size is not None and self.model_prior == "uniform":
            raise InputError("expected_size needs the model prior 'beta-binomial' or 'bernoulli'.")
        if self.max_size is not None:
            check_count("max_size", self.max_size)

    def largest(self, columns: int, freedom: int, forced: int) -> int:
        """The most columns in a model. Beyond half the rows, two models can fit alike."""
        usual = columns if columns < freedom else forced + (freedom - forced) // 2
        largest = min(self.max_size or usual, columns, freedom - 1)
        if largest < forced:
            raise InputError(
                f"{forced} columns are forced in, but a model may have at most {largest}. "
                "Force fewer, raise max_size or add rows."
            )
        return largest

    def by_count(self, optional: int) -> np.ndarray:
        """The log prior of one model with 0, 1, ... of the optional terms."""
        check_number("expected_size", self.expected_size, 0, optional)
        chance = 0.5 if self.expected_size is None else self.expected_size / optional
        count = np.arange(optional)
        if self.model_prior == "beta-binomial":
            odds = (1 + count) / ((1 - chance) / chance + optional - 1 - count)
        else:
            odds = np.full(optional, chance / (1 - chance))
        return np.append(0.0, np.cumsum(np.log(odds)))

    def scoring(self, rows: int, freedom: int, optional: int, largest: int, reach: int) -> Scoring:
        """The arrays that score models. None with over ``reach`` columns will be scored."""
        table = None
        if self.prior in MIXTURES:
            # Rounding up lets nearby sizes share a table.
            reach = -(-min(reach, largest) // 16) * 16
            table = mixing.tabulate(self.prior, rows, freedom, self.a or 3.0, reach)
        g = float(rows) if self.g is None else self.g * 1.0
        by_count = self.by_count(optional)
        return Scoring(self.prior, float(rows), float(freedom), g, largest, by_count, table)

    def describe(self, rows: int) -> str:
        """Such as ``g prior with g = 72; uniform model prior``."""
        first = {
            "zellner-siow": "Zellner-Siow prior",
            "g": f"g prior with g = {self.g or rows:g}",
            "hyper-g": f"hyper-g prior with a = {self.a or 3:g}",
            "empirical-bayes": "g prior with each model's best g",
            "bic": "BIC weights",
        }[self.prior]
        mean = f" with mean size {self.expected_size:g}" if self.expected_size else ""
        return f"{first}; {self.model_prior} model prior{mean}"


class Shrinkage(NamedTuple):
    """Posterior means within a model, where ``s = g/(1 + g)`` shrinks the least-squares fit."""

    mean: Array
    square: Array
    noise: Array
    """Of ``s sigma²``, which multiplies ``(X'X)⁻¹`` in the coefficients' covariance."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Scoring:
    """The priors, as arrays."""

    prior: str = field(metadata={"static": True})
    rows: Any
    freedom: Any
    """The rows, less one for an intercept."""
    g: Any
    largest: Any
    by_count: Any
    table: Any
    variance: Any = None
    """The noise variance as a share of the total sum of squares, if it is known."""
    least: Any = 1e-22
    """A smaller residual is a perfect fit, and is raised to this, so that rounding can't rank."""

    def score(self, size: Array, count: Array, residual: Array) -> Array:
        """The log posterior, up to a constant."""
        return self.log_prior(size, count) + self.log_factor(size, residual)

    def log_prior(self, size: Array, count: Array) -> Array:
        """Up to a constant."""
        xp = namespace(self, size)
        prior = xp.take(self.by_count, count.astype(np.int32), mode="clip")
        return xp.where(size <= self.largest, prior, -np.inf)

    def log_factor(self, size: Array, residual: Array) -> Array:
        """The log Bayes factor against the model with no columns."""
        xp = namespace(self, residual)
        r = xp.clip(residual, self.least, 1)
        if self.table is not None:
            return mixing.look_up(self.table[0], self.freedom, size, r)
        if self.prior == "bic":
            return -0.5 * (self.rows * xp.log(r) + size * xp.log(self.rows))
        g = self.chosen_g(size, r)
        if self.variance is not None:
            return 0.5 * (g / (1 + g) * (1 - r) / self.variance - size * xp.log1p(g))
        return 0.5 * ((self.freedom - size) * xp.log1p(g) - self.freedom * xp.log(1 + g * r))

    def chosen_g(self, size: Any, residual: Any) -> Any:
        """g, where the prior fixes it for a model."""
        if self.prior != "empirical-bayes":
            return np.inf if self.prior == "bic" else self.g
        f = (1 - residual) * (self.freedom - size) / (residual * size.clip(1))
        return (f - 1).clip(0)

    def noise_freedom(self, size: Any) -> Any:
        """The degrees of freedom in the posterior of ``sigma²``."""
        return self.freedom - (size if self.prior == "bic" else 0)

    def shrinkage(self, size: Array, residual: Array) -> Shrinkage:
        """The moments that the averaged coefficients need."""
        xp = namespace(self, residual)
        r = xp.clip(residual, self.least, 1)
        if self.table is None:
            lost = xp.broadcast_to(1 / (1 + self.chosen_g(size, r)), r.shape)
            square = lost**2
        else:
            lost, square = (
                xp.exp(mixing.look_up(x, self.freedom, size, r)) for x in self.table[1:]
            )
        squares = r * (1 - lost) + (1 - r) * (lost - square)
        noise = squares / xp.maximum(self.noise_freedom(size) - 2, 1)
        if self.variance is not None:
            noise = (1 - lost) * self.variance
        return Shrinkage(1 - lost, 1 - 2 * lost + square, noise)
