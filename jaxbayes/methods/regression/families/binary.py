"""Yes-or-no responses, and counts of successes in ``trials``. A link is one subclass."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.either import namespace
from jaxbayes.methods.regression.families.base import (
    Family,
    Fault,
    Rows,
    Scale,
    Values,
    is_not_count,
    moments,
    total,
)
from jaxbayes_kernels import glm, random, special


@dataclass(frozen=True)
class Binary(Family):
    """A link defines `log_outcome`, `link` and ``spread``, the sd of its latent noise."""

    roles = ("trials",)
    discrete = True
    concave = True
    expectation = "probability"
    spread = 1.0

    def log_outcome(self, eta: Array, y: Any, values: Values) -> Array:
        """The log probability of ``y``, which is 0 or 1, from `prepared` values."""
        raise NotImplementedError

    def link(self, probability: Any) -> Any:
        """The ``eta`` that gives this probability, or about that."""
        raise NotImplementedError

    def faults(self, rows: Rows) -> Iterator[Fault]:
        y = rows["y"]
        if "trials" in rows:
            bad = is_not_count(y) | is_not_count(rows["trials"] - y)
            yield bad, "and its failures must be whole numbers of 0 or more"
        else:
            rule = (
                "must be 0 or 1 (for other codes write I(y == 2), and for counts cbind(y, n - y))"
            )
            yield (y != 0) & (y != 1), rule

    def scale(self, rows: Rows, offset: Any) -> Scale:
        trials = rows.get("trials", 1)
        share = (total(rows["y"], rows) + 0.5) / (total(trials, rows) + 1)
        shift = moments(trials * offset, rows)[0] / moments(trials, rows)[0]
        return Scale(self.link(share) - shift, self.spread)

    def summarised(self, rows: Rows) -> Rows:
        if "trials" not in rows:
            return {"y": rows["y"]}
        y, failures = rows["y"], rows["trials"] - rows["y"]
        whole, *parts = special.gammaln(jnp.stack([rows["trials"], y, failures]) + 1)
        return {"y": y, "failures": failures, "ways": whole - sum(parts)}

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        if "failures" not in rows:
            return self.log_outcome(eta, rows["y"], values)
        no, yes = (self.log_outcome(eta, outcome, values) for outcome in (0.0, 1.0))
        return rows["ways"] + rows["y"] * yes + rows["failures"] * no

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        if "trials" in rows:
            return jax.random.binomial(key, rows["trials"], self.expected(eta, values))
        return (random.uniform(key, eta.shape) < self.expected(eta, values)).astype(eta.dtype)

    def expected(self, eta: Array, values: Values) -> Array:
        return jnp.exp(self.log_outcome(eta, 1.0, self.prepared(values)))


@dataclass(frozen=True)
class Logit(Binary):
    """``P(y = 1) = 1 / (1 + exp(-eta))``."""

    name = "logit"
    spread = math.pi / math.sqrt(3)

    def log_outcome(self, eta: Array, y: Any, values: Values) -> Array:
        return glm.logit_log_terms(eta, y)

    def link(self, probability: Any) -> Any:
        return namespace(probability).log(probability / (1 - probability))


@dataclass(frozen=True)
class Probit(Binary):
    """``P(y = 1) = Phi(eta)``."""

    name = "probit"

    def log_outcome(self, eta: Array, y: Any, values: Values) -> Array:
        return glm.probit_log_terms(eta, y)

    def link(self, probability: Any) -> Any:
        if isinstance(probability, jax.Array):
            return special.ndtri(probability)
        return NormalDist().inv_cdf(probability)


@dataclass(frozen=True)
class Cloglog(Binary):
    """``P(y = 1) = 1 - exp(-exp(eta))``."""

    name = "cloglog"
    spread = math.pi / math.sqrt(6)

    def log_outcome(self, eta: Array, y: Any, values: Values) -> Array:
        return glm.cloglog_log_terms(eta, y)

    def link(self, probability: Any) -> Any:
        xp = namespace(probability)
        return xp.log(-xp.log1p(-probability))


FAMILIES = (Logit(), Probit(), Cloglog())
