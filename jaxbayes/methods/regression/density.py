"""A regression's density, from its family and its parts."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression.families.base import Family, Rows
from jaxbayes.methods.regression.parts.base import Part
from jaxbayes.methods.regression.parts.linear import Linear
from jaxbayes.methods.regression.parts.scalars import Scalars
from jaxbayes_kernels import glm

Data = dict[str, Any]
ROLES = ("y", "weights", "trials", "event", "start", "strata", "members", "orders")


@dataclass(frozen=True)
class Density:
    """A regression's functions. ``data["parts"]`` has each part's own, the family's being first."""

    family: Family
    parts: tuple[Part, ...]

    def values(self, params: Params) -> Params:
        """The family's parameters."""
        assert isinstance(self.parts[0], Scalars)
        return self.parts[0].values(params)

    def walk(self, params: Params, data: Data, *, back: bool = False) -> tuple[Params, Array, Any]:
        """The parameters as the parts read them, each row's ``eta``, and the log Jacobian.

        With ``back``, ``params`` are those of the parts, and the sampler's are returned.
        """
        found, eta, log_jacobian = params, data["offset"], 0.0
        for part, own in zip(self.parts, data["parts"], strict=True):
            changed, log_slope = part.moved(params, own, eta, back=back)
            found, log_jacobian = found | changed, log_jacobian + log_slope
            eta = eta + part.predictor(params if back else found, own)
        return found, eta, log_jacobian

    def log_prior(self, params: Params, data: Data) -> Array:
        params, _, log_jacobian = self.walk(params, data)
        return self._log_prior(params, data) + log_jacobian

    def _log_prior(self, params: Params, data: Data) -> Array:
        pairs = zip(self.parts, data["parts"], strict=True)
        return sum((part.log_prior(params, own) for part, own in pairs), jnp.zeros(()))

    def sample_prior(self, key: Array, data: Data) -> Params:
        params: Params = {}
        for i, (part, own) in enumerate(zip(self.parts, data["parts"], strict=True)):
            params |= part.sample_prior(jax.random.fold_in(key, i), params, own)
        return self.walk(params, data, back=True)[0]

    def terms(self, eta: Array, params: Params, data: Data) -> Array:
        """The log-likelihood of each row, or of each matched set."""
        values = self.family.prepared(self.values(params))
        terms = self.family.log_terms(eta, self.family.summarised(rows_of(data)), values)
        return (terms + data.get("log_slopes", 0)) * data.get("weights", 1)

    def pointwise(self, params: Params, data: Data) -> Array:
        return self.terms(self.walk(params, data)[1], params, data)

    def log_joint(self, params: Params, data: Data) -> Array:
        if self.family.coupled or [type(part) for part in self.parts[1:]] != [Linear]:
            params, eta, log_jacobian = self.walk(params, data)
            terms = self.terms(eta, params, data)
            return terms @ jnp.ones(len(terms)) + self._log_prior(params, data) + log_jacobian
        own, values = data["parts"][1], self.family.prepared(self.values(params))
        rows = (
            own["base"] + data["offset"],
            data.get("weights"),
            self.family.summarised(rows_of(data)),
        )
        total = glm.sum_over_rows(self._terms, params["effects"], own["z"], rows, values)
        slopes = jnp.sum(data.get("log_slopes", 0) * data.get("weights", 1))
        return total + slopes + self._log_prior(params, data)

    def _terms(self, eta: Array, rows: Any, values: Params) -> Array:
        base, weights, summary = rows
        terms = self.family.log_terms(eta + base, summary, values)
        return terms if weights is None else terms * weights

    def simulate(self, key: Array, params: Params, data: Data) -> Rows:
        """New responses, as `jaxbayes.sbc` takes them."""
        eta = self.walk(params, data)[1]
        return self.family.replicate(key, eta, rows_of(data), self.values(params))


def rows_of(data: Data) -> Rows:
    """What a family may read."""
    return {role: data[role] for role in ROLES if role in data}
