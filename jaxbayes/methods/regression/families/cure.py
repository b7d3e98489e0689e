"""Lifetimes of which a share never end (*EBEB* 26.2).

A row has a random number of causes, which ``eta`` raises. Each has a Weibull time, whose ``shape``
and ``scale`` all rows share, and the event comes with the first. A row with no cause is cured.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array, lax

from jaxbayes.core.either import namespace
from jaxbayes.core.errors import check_count, check_number
from jaxbayes.methods.regression.families.accelerated import Weibull
from jaxbayes.methods.regression.families.base import Parameter, Rows, Scale, Values, total
from jaxbayes.methods.regression.families.lifetime import Lifetime, capped, log_series
from jaxbayes_kernels import special

_BISECTIONS = 60
# Follow-up shows a plateau if this share of the rows is censored after nearly all the events.
_PLATEAU, _NEARLY_ALL = 0.05, 0.95


@dataclass(frozen=True)
class Cure(Lifetime):
    """A subclass defines `log_generating`."""

    has_units = False
    expectation = "cure fraction"
    searches = 8

    def log_generating(self, left: Array, gone: Array, eta: Array) -> tuple[Array, Array]:
        """The logs of the count's generating function and its slope, at ``left = 1 - gone``."""
        raise NotImplementedError

    def linked(self, rows: Rows) -> Any:
        return None

    def cautions(self, rows: Rows) -> Iterator[str]:
        times, ended = rows["y"], rows["event"] > 0
        late = np.quantile(times[ended], _NEARLY_ALL) if ended.any() else np.inf
        if total(~ended & (times > late), rows) < _PLATEAU * total(1, rows):
            yield (
                "Few rows are followed beyond the last events, so the cure fraction rests on the "
                "Weibull's tail and on the prior."
            )

    def scale(self, rows: Rows, offset: Any) -> Scale:
        xp, count = namespace(rows, offset), total(1, rows)
        share = (total(rows["event"], rows) + 0.5) / (count + 1)
        # The rows that end stand for all, unless there are none.
        weights = rows["event"] + 0.5 / count
        log_time = total(weights * xp.log(rows["y"]), rows) / total(weights, rows)
        centre = self.link(share) - total(offset, rows) / count
        return Scale(centre, 1.0, log_time=log_time)

    def link(self, share: Any) -> Any:
        """The ``eta`` at which this share of rows has a cause, or about that."""
        return namespace(share).log(share / (1 - share))

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        time = Parameter(dist.LogNormal(scale.log_time, 1.5), namespace(scale).exp(scale.log_time))
        return Weibull().parameters(scale) | {"scale": time}

    def prepared(self, values: Values) -> Values:
        return Weibull().prepared(values) | {"log_scale": jnp.log(values["scale"])}

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        log_density, log_left = Weibull().log_curves(log_time, values["log_scale"], values)
        left, gone = special.exp_nonpositive(log_left), -special.expm1_nonpositive(log_left)
        log_survival, log_slope = self.log_generating(left, gone, capped(eta))
        return log_slope + log_density, log_survival

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        def halve(step: Array, log_hazard: Array) -> Array:
            left, gone = jnp.exp(-jnp.exp(log_hazard)), -jnp.expm1(-jnp.exp(log_hazard))
            is_early = self.log_generating(left, gone, capped(eta))[0] > log_survival
            return log_hazard + jnp.where(is_early, 32, -32) * 0.5 ** step.astype(eta.dtype)

        # The logarithmic count has no inverse in closed form, so all are inverted by bisection.
        log_hazard = lax.fori_loop(0, _BISECTIONS, halve, jnp.zeros_like(eta + log_survival))
        log_time = values["log_scale"] + log_hazard / values["shape"]
        return jnp.where(jnp.exp(log_survival) > self.expected(eta, values), log_time, jnp.inf)

    def expected(self, eta: Array, values: Values) -> Array:
        return jnp.exp(self.log_generating(jnp.zeros_like(eta), jnp.ones_like(eta), capped(eta))[0])


@dataclass(frozen=True)
class PoissonCure(Cure):
    """The count is Poisson, with the mean ``exp(eta)``. Hazards are proportional."""

    name = "cure-poisson"

    def link(self, share: Any) -> Any:
        return namespace(share).log(-namespace(share).log1p(-share))

    def log_generating(self, left: Array, gone: Array, eta: Array) -> tuple[Array, Array]:
        log_value = -jnp.exp(eta) * gone
        return log_value, eta + log_value


@dataclass(frozen=True)
class BinomialCure(Cure):
    """Each of ``size`` causes is present with the odds ``exp(eta)``. One is the mixture model."""

    size: int = 1

    def __post_init__(self) -> None:
        check_count("size", self.size)

    @property
    def name(self) -> str:  # type: ignore[override]
        return "cure-mixture" if self.size == 1 else f"cure-binomial({self.size})"

    def link(self, share: Any) -> Any:
        return super().link(1 - (1 - share) ** (1 / self.size))

    def log_generating(self, left: Array, gone: Array, eta: Array) -> tuple[Array, Array]:
        log_none = special.log_sigmoid(-eta)
        log_each = log_none + special.log1p_positive(jnp.exp(eta) * left)
        log_slope = np.log(self.size).item() + eta + log_none + (self.size - 1) * log_each
        return self.size * log_each, log_slope


@dataclass(frozen=True)
class NegativeBinomialCure(Cure):
    """The count has the mean ``size * exp(eta)``. A ``size`` of one makes it geometric."""

    size: float = 1

    def __post_init__(self) -> None:
        check_number("size", self.size, 0)

    @property
    def name(self) -> str:  # type: ignore[override]
        return "cure-geometric" if self.size == 1 else f"cure-negative-binomial({self.size:g})"

    def link(self, share: Any) -> Any:
        return namespace(share).log((1 - share) ** (-1 / self.size) - 1)

    def log_generating(self, left: Array, gone: Array, eta: Array) -> tuple[Array, Array]:
        depth = special.log1p_positive(jnp.exp(eta) * gone)
        return -self.size * depth, np.log(self.size).item() + eta - (self.size + 1) * depth


@dataclass(frozen=True)
class LogarithmicCure(Cure):
    """``P(count = k)`` is proportional to ``sigmoid(eta)^k / (k + 1)``."""

    name = "cure-logarithmic"

    def link(self, share: Any) -> Any:
        return 0.7 + 1.5 * super().link(share)

    def log_generating(self, left: Array, gone: Array, eta: Array) -> tuple[Array, Array]:
        # With s = sigmoid(eta) left, this is L(s) = -log(1 - s) / s, over its value at left = 1.
        odds, chance = jnp.exp(eta), jax.nn.sigmoid(eta)
        share, ratio = chance * left, odds * left / (1 + odds * gone)
        depth, log_total = special.log1p_positive(ratio), log_series(chance, special.softplus(eta))
        small = share < jnp.finfo(eta.dtype).eps ** 0.2
        series = 1 / 2 + share * (2 / 3 + share * (3 / 4 + share * (4 / 5 + share * 5 / 6)))
        slope = jnp.where(small, series, (ratio - depth) / jnp.where(small, 1, share) ** 2)
        log_slope = special.log_sigmoid(eta) + special.log_positive(slope)
        return log_series(share, depth) - log_total, log_slope - log_total


FAMILIES = (BinomialCure(), PoissonCure(), NegativeBinomialCure(), LogarithmicCure())
SIZED = {"curebinomial": BinomialCure, "curenegativebinomial": NegativeBinomialCure}
