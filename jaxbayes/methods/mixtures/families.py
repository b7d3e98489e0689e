"""The components' distributions. Each is a location and a scale, on the log scale for Weibull."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes_kernels import linear, special

FAMILIES = ("normal", "weibull")
COVARIANCES = ("full", "tied", "diagonal", "spherical")
# Keeps exp(z) finite. A point this far above a Weibull component has no density in any case.
MAX_WEIBULL_Z = 60.0


class Mixture(NamedTuple):
    """``K`` slots for components, in ``d`` dimensions. An unused slot has a weight of zero.

    For a Weibull, ``location`` is the log of the scale and ``scale`` is one over the shape.
    """

    weights: Array
    """``(K,)``"""
    location: Array
    """``(K, d)``: the means."""
    scale: Array
    """``(K, d, d)``: lower Cholesky factors of the covariances, so the sds where ``d`` is 1."""


class Points(NamedTuple):
    """Weighted rows."""

    values: Array
    """``(d, n)``"""
    weights: Array
    """``(n,)``"""
    censored: Array | None = None
    """``(n,)``: 1.0 where the true value is only known to be larger."""
    copies: Array | None = None
    """``(d, n)``: the weight of the rows that share each value. Only EM reads it."""


@jax.tree_util.register_static
@dataclass(frozen=True)
class Family:
    """What the components are. In one dimension, ``tied`` means equal variances, or shapes."""

    name: str = "normal"
    covariance: str = "full"

    def __post_init__(self) -> None:
        check_choice("family", self.name, FAMILIES)
        check_choice("covariance", self.covariance, COVARIANCES)

    @property
    def is_dense(self) -> bool:
        """Whether columns may be correlated within a component."""
        return self.covariance in ("full", "tied")

    def check(self, dimension: int, is_censored: bool) -> None:
        """Refuse data of a kind that the family does not describe."""
        if self.name == "weibull" and dimension > 1:
            raise InputError(f"The Weibull family takes one column, not {dimension}.")
        if self.name == "normal" and is_censored:
            raise InputError("Censoring needs family='weibull'.")

    def points(self, y: Array, censored: Array | None = None) -> Points:
        """Data of shape ``(n,)`` or ``(n, d)``, on the scale that has a location."""
        values = jnp.asarray(y, float)
        if values.ndim not in (1, 2):
            raise InputError(f"y must have shape (n,) or (n, d), not {values.shape}.")
        values = values.reshape(len(values), -1).T
        self.check(len(values), censored is not None)
        values = jnp.log(values) if self.name == "weibull" else values
        flags = None if censored is None else jnp.asarray(censored, float)
        return Points(values, jnp.ones(values.shape[1]), flags)

    def log_jacobian(self, values: Array, observed: Array) -> Array:
        """What the change of scale in `points` adds to a log-likelihood."""
        return -(values[0] * observed).sum() if self.name == "weibull" else jnp.zeros(())

    def num_parameters(self, num_components: Any, dimension: int) -> Any:
        """The free parameters, weights included."""
        entries = {"diagonal": dimension, "spherical": 1}
        each = entries.get(self.covariance, dimension * (dimension + 1) // 2)
        copies = 1 if self.covariance == "tied" else num_components
        return num_components * (dimension + 1) - 1 + copies * each

    def residuals(self, mixture: Mixture, points: Points) -> Array:
        """``(K, d, n)``: each row in each component's standard units."""
        centred = points.values - mixture.location[:, :, None]
        if self.is_dense and len(points.values) > 1:
            return linear.multiply(linear.invert_lower(mixture.scale), centred)
        return centred * (1 / linear.diagonal(mixture.scale))[:, :, None]

    def log_joint(self, mixture: Mixture, points: Points) -> Array:
        """``(K, n)``: the log of each weight times its density, or its survival if censored."""
        z = self.residuals(mixture, points)
        log_weights = jnp.log(mixture.weights)[:, None]
        log_volume = jnp.log(linear.diagonal(mixture.scale)).sum(axis=1, keepdims=True)
        if self.name == "normal":
            constant = log_weights - log_volume - z.shape[1] * math.log(2 * math.pi) / 2
            return constant - linear.total(z * z, axis=1) / 2
        observed = 1 if points.censored is None else 1 - points.censored
        z = jnp.minimum(z[:, 0], MAX_WEIBULL_Z)
        return log_weights + observed * (z - log_volume) - jnp.exp(z)

    def predict(
        self, mixture: Mixture, x: Array, censored: Array | None = None
    ) -> tuple[Array, Array]:
        """The memberships ``(K, m)`` and the log density ``(m,)``, all in the data's units."""
        points = self.points(x, censored)
        memberships, log_density = normalise(self.log_joint(mixture, points))
        observed = 1 if points.censored is None else 1 - points.censored
        return memberships, log_density - (self.name == "weibull") * observed * points.values[0]

    def log_survival(self, mixture: Mixture, x: Array) -> Array:
        """``(m,)``: the log of the chance of a larger value, for one column."""
        z = self.residuals(mixture, self.points(x))[:, 0]
        each = -jnp.exp(z) if self.name == "weibull" else special.log_ndtr(-z)
        return jax.nn.logsumexp(jnp.log(mixture.weights)[:, None] + each, axis=0)


def normalise(log_joint: Array) -> tuple[Array, Array]:
    """The memberships ``(K, n)``, and each row's log density ``(n,)``."""
    return special.softmax_with_log_total(log_joint)
