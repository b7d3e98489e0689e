"""A user's model of one parameter, and its marginal likelihoods by quadrature."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxbayes.inference import quadrature
from jaxbayes.inference.quadrature import Integral, Rule
from jaxbayes.methods.hypothesis.base import Sample

_STATIC = {"static": True}
# A larger sample is read for one node at a time, which bounds the memory.
_LARGEST_TABULATED = 256


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class OneParameter:
    """Independent observations from a model of one parameter, written in JAX.

    Attributes
    ----------
    null
        The parameter under the null hypothesis, strictly inside ``bounds``.
    log_likelihood
        ``log_likelihood(theta, y)`` for one observation, up to a term in ``y`` alone.
    simulate
        ``simulate(key, theta)`` gives one observation.
    log_reference
        ``log_reference(theta)`` is the reference prior, which may be improper. The default is flat
        on the line, in the log of the distance to one bound, or in the logit between two.
    bounds
        The ends of the parameter's range.
    simulate_mean
        ``simulate_mean(key, theta, size)`` gives the mean of ``size`` observations, where ``size``
        need not be whole. Give it only if the mean is sufficient. It makes fractional training
        sizes exact, makes the cost independent of any size, and lets the data be a `Summary`.
    """

    null: float
    log_likelihood: Callable[[Array, Array], Array] = field(metadata=_STATIC)
    simulate: Callable[[Array, Array], Array] = field(metadata=_STATIC)
    log_reference: Callable[[Array], Array] | None = field(default=None, metadata=_STATIC)
    bounds: tuple[float, float] = field(default=(-math.inf, math.inf), metadata=_STATIC)
    simulate_mean: Callable[..., Array] | None = field(default=None, metadata=_STATIC)

    def position(self, theta: ArrayLike) -> Array:
        """The parameter on the whole line, with the null at zero. The integrals run over this."""
        return self._unbounded(theta) - self._unbounded(self.null)

    def parameter(self, u: Array) -> Array:
        """The inverse of `position`."""
        lower, upper = self.bounds
        u = u + self._unbounded(self.null)
        if math.isinf(lower):
            return u if math.isinf(upper) else upper - jnp.exp(-u)
        return lower + (jnp.exp(u) if math.isinf(upper) else (upper - lower) * jax.nn.sigmoid(u))

    def log_slope(self, u: Array) -> Array:
        """The log derivative of `parameter`."""
        return jnp.log(jax.jvp(self.parameter, (u,), (jnp.ones_like(u),))[1])

    def log_ratio(self, u: Array, sample: Sample) -> Array:
        """The log-likelihood at each of the positions ``u``, less that at the null."""
        terms = jax.vmap(self.log_likelihood, (None, 0))
        at_null = terms(jnp.asarray(self.null, float), sample.values)

        def total(theta: Array) -> Array:
            return (terms(theta, sample.values) - at_null).sum() * sample.weight

        if len(sample.values) <= _LARGEST_TABULATED:
            return jax.vmap(total)(self.parameter(u))
        return jax.lax.map(total, self.parameter(u))

    def log_posterior(self, u: Array, sample: Sample) -> Array:
        """`log_ratio` plus the reference prior. It is NaN where the parameter rounds to a bound."""
        theta, value = self.parameter(u), self.log_ratio(u, sample)
        if self.log_reference is not None:
            value += jax.vmap(self.log_reference)(theta) + self.log_slope(u)
        return jnp.where((theta > self.bounds[0]) & (theta < self.bounds[1]), value, jnp.nan)

    def draw(self, key: Array, u: ArrayLike, size: float) -> Sample:
        """A sample that counts as ``size`` observations.

        Without `simulate_mean`, the size is rounded up and the likelihood is tempered to match.
        """
        theta = self.parameter(jnp.asarray(u, float))
        if self.simulate_mean is not None:
            return Sample(jnp.asarray(self.simulate_mean(key, theta, size), float)[None], size)
        keys = jax.random.split(key, math.ceil(size))
        return Sample(
            jax.vmap(self.simulate, (0, None))(keys, theta).astype(float), size / len(keys)
        )

    def tempering(self, size: float) -> float:
        """The power to which `draw` raises the likelihood of what it simulates."""
        return 1.0 if self.simulate_mean is not None else size / math.ceil(size)

    def reference_log_bf(self, sample: Sample) -> Integral:
        """The log Bayes factor under the reference prior, up to that prior's constant."""
        u, log_weights = rule_for(lambda u: self.log_posterior(u, sample))
        return quadrature.checked_sum(self.log_posterior(u, sample) + log_weights)

    def _unbounded(self, theta: ArrayLike) -> Array:
        lower, upper = self.bounds
        theta = jnp.asarray(theta, float)
        if math.isinf(lower) and math.isinf(upper):
            return theta
        above = 0.0 if math.isinf(lower) else jnp.log(theta - lower)
        return jnp.asarray(above if math.isinf(upper) else above - jnp.log(upper - theta))


def rule_for(log_fn: quadrature.LogFn) -> Rule:
    """A rule around the mode of ``log_fn``, wide enough to serve similar functions too."""
    return quadrature.around(log_fn, quadrature.mode(log_fn), drop=80.0)
