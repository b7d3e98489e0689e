"""The generalised-t links, whose tails and skewness are estimated (*Frontiers* 12.3.1)."""

from dataclasses import dataclass
from typing import Any

import numpyro.distributions as dist
from jax import Array

from jaxbayes.methods.regression.families.base import Parameter, Scale, Values
from jaxbayes.methods.regression.families.binary import Binary, Logit
from jaxbayes_kernels import glm, links

# Over most of its range, a link at the prior's centre is the logit of about this multiple of eta.
_SLOPE = 1.25


@dataclass(frozen=True)
class TLink(Binary):
    """``P(y = 1) = P(eta + t / sqrt(df) > 0)``, for Student's ``t`` and ``df = 1 + extra_df``."""

    name = "t-link"
    concave = False
    searches = 4
    spread = Logit.spread / _SLOPE

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return {"extra_df": Parameter(dist.Exponential(2.0), 0.5)}

    def prepared(self, values: Values) -> Values:
        return {"table": links.t_table(1 + values["extra_df"], values.get("skew"))}

    def log_outcome(self, eta: Array, y: Any, values: Values) -> Array:
        return glm.logit_log_terms(links.log_odds(values["table"], eta), y)

    def link(self, probability: Any) -> Any:
        return Logit().link(probability) / _SLOPE


@dataclass(frozen=True)
class RightSkewedTLink(TLink):
    """The noise gains ``skew * (z - 1)``, with ``z`` standard exponential."""

    name = "right-skewed-t-link"

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        return super().parameters(scale) | {"skew": Parameter(dist.Uniform(0.0, 1.0), 0.5)}


@dataclass(frozen=True)
class LeftSkewedTLink(RightSkewedTLink):
    """The noise loses ``skew * (z - 1)``."""

    name = "left-skewed-t-link"

    def log_outcome(self, eta: Array, y: Any, values: Values) -> Array:
        return super().log_outcome(-eta, 1 - y, values)


FAMILIES = (TLink(), RightSkewedTLink(), LeftSkewedTLink())
