"""The marginal density of a binomial count or a normal mean under a proper prior, (4.3.4)."""

import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import logit, logsumexp
from jax.scipy.stats import norm

from jaxbayes.inference.quadrature import excess, log_tail
from jaxbayes.methods.hypothesis.priors import Beta, Mixture, Normal, Point, Prior
from jaxbayes_kernels.special import log1mexp, log_ndtr, log_sigmoid, stirling_error


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Binomial:
    """The number of successes in ``n`` trials."""

    def log_likelihood(self, x: Array, n: Array, p: Any) -> Array:
        """The log probability of ``x``, which extends smoothly between whole numbers."""
        return _log_binomial(x, n, logit(p))

    def log_maximum(self, x: Array, n: Array) -> Array:
        """The log-likelihood at its maximum."""
        return jnp.where((x > 0) & (x < n), _log_binomial(x, n, jnp.log(x / (n - x))), 0.0)

    def log_marginal(self, x: Array, n: Array, prior: Beta) -> Array:
        """Likelihood times prior over posterior, at a point where none of them is extreme."""
        a, b = prior.a + jnp.stack([0.0, x]), prior.b + jnp.stack([0.0, n - x])
        u = jnp.log(a[1] / b[1])
        if prior.lower > 0 or prior.upper < 1:
            masses = jax.vmap(_log_shape_mass, (0, 0, None, None))(a, b, prior.lower, prior.upper)
            both = _log_shape(u, a, b) - masses
        else:
            both = _log_beta(u, a, b)
        return _log_binomial(x, n, u) + both[0] - both[1]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Gaussian:
    """The mean of ``n`` normal observations of known ``sd``."""

    sd: float = 1.0

    def log_likelihood(self, x: Array, n: Array, mean: Any) -> Array:
        """The log density of the sample's mean ``x``."""
        return norm.logpdf(x, mean, self.sd / jnp.sqrt(n))

    def log_maximum(self, x: Array, n: Array) -> Array:
        """The log-likelihood at its maximum."""
        return self.log_likelihood(x, n, x)

    def log_marginal(self, x: Array, n: Array, prior: Normal) -> Array:
        """The uncut marginal, times the interval's posterior mass over its prior mass."""
        se = self.sd / jnp.sqrt(n)
        spread = jnp.hypot(se, prior.sd)
        value = norm.logpdf(x, prior.mean, spread)
        if math.isinf(prior.lower) and math.isinf(prior.upper):
            return value
        means = jnp.stack([prior.mean, x + (prior.mean - x) * (se / spread) ** 2])
        sds = prior.sd * jnp.stack([1.0, se / spread])
        masses = _log_normal_mass((prior.lower - means) / sds, (prior.upper - means) / sds)
        return value + masses[1] - masses[0]


Family = Binomial | Gaussian


def log_marginal(family: Any, x: Array, n: Array, prior: Prior) -> Array:
    """The log marginal density of one statistic ``x``."""
    if isinstance(prior, Mixture):
        terms = jnp.stack([log_marginal(family, x, n, part) for part in prior.components])
        weights = jnp.ones(len(terms)) if prior.weights is None else jnp.asarray(prior.weights)
        return logsumexp(terms + jnp.log(weights / weights.sum()))
    if isinstance(prior, Beta | Normal):
        return family.log_marginal(x, n, prior)
    return family.log_likelihood(x, n, prior.value if isinstance(prior, Point) else prior)


def _log_beta(u: Array, a: Array, b: Array) -> Array:
    """The density of the logit of a beta variable, with no difference of huge log-gammas."""
    total = a + b
    errors = stirling_error(jnp.stack([a, b, total]))
    peak = jnp.log(a * (b / total) / (2 * jnp.pi)) / 2 + errors[2] - errors[0] - errors[1]
    return peak + _log_shape(u, a, b)


def _log_shape(u: Array, a: Array, b: Array) -> Array:
    """`_log_beta`, less its value at the mode."""
    above, below = log_sigmoid(u) + jnp.log1p(b / a), log_sigmoid(-u) + jnp.log1p(a / b)
    return -a * excess(above) - b * excess(below)


def _log_binomial(x: Array, n: Array, u: Array) -> Array:
    return _log_beta(u, x + 1, n - x + 1) - log_sigmoid(u) - log_sigmoid(-u) - jnp.log1p(n)


def _log_shape_mass(a: Array, b: Array, lower: float, upper: float) -> Array:
    """By quadrature either side of the highest point, since the mass itself may underflow."""
    ends = logit(jnp.array([lower, upper], float))
    peak = jnp.clip(jnp.log(a / b), *ends)
    p, q = jax.nn.sigmoid(peak), jax.nn.sigmoid(-peak)
    width = 1 / (1 + jnp.abs(a * q - b * p) + jnp.sqrt((a + b) * p * q))

    def side(step: Array, most: Array) -> Array:
        return log_tail(lambda u: _log_shape(u, a, b), peak, step, most)

    return logsumexp(jax.vmap(side)(width * jnp.array([-1, 1]), jnp.abs(ends - peak)))


def _log_normal_mass(lower: Array, upper: Array) -> Array:
    # The reflection moves the interval to the left, where the distribution function keeps digits.
    near, far = log_ndtr(jnp.minimum(upper, -lower)), log_ndtr(jnp.minimum(lower, -upper))
    return near + jnp.where(far > -jnp.inf, log1mexp(near - far), 0)
