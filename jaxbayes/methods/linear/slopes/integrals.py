"""Integrals of priors times a Student-t likelihood, over a triangle.

On the logit scale a peak against a bound becomes one in the interior, and a beta prior's pole
becomes a tail. So one rule, laid round the peak that a search finds, serves every case.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.inference import quadrature
from jaxbayes_kernels import special

_LOGIT_RADIUS = 40.0
_SEARCH_ROUNDS = 20
_DROP = 40.0


class Slope(NamedTuple):
    """All that the integrand holds of one slope ``t``, on a scale where the bounds are 0 and 1.

    The prior is proportional to ``t^(a - 1) (1 - t)^(b - 1) exp(-precision (t - centre)^2 / 2)``.
    The likelihood is ``(1 + the sum of weight (t - estimate)^2 over the slopes)^-power``.
    """

    a: Array
    b: Array
    centre: Array
    precision: Array
    estimate: Array
    weight: Array

    def mirrored(self) -> Slope:
        """The same for ``1 - t``."""
        return self._replace(a=self.b, b=self.a, centre=1 - self.centre, estimate=1 - self.estimate)

    def terms(self, log_t: Array, log_rest: Array) -> tuple[Array, Array]:
        """The log prior and the weighted square, from the logs of ``t`` and ``1 - t``."""
        t = jnp.exp(log_t)
        log_beta = (self.a - 1) * log_t + (self.b - 1) * log_rest
        log_prior = log_beta - self.precision * (t - self.centre) ** 2 / 2
        return log_prior, self.weight * (t - self.estimate) ** 2


class Marginal(NamedTuple):
    """A log integral, a measure of its error, and the outer slope's mean, sd and limits."""

    log_value: Array
    gap: Array
    summary: Array


def as_triangle(slope: Slope) -> tuple[Slope, Slope]:
    """A pair whose integral is that of one slope: an idle smaller one contributes a factor t."""
    one, zero = jnp.ones_like(slope.a), jnp.zeros_like(slope.a)
    return slope._replace(a=slope.a - 1), Slope(one, one, zero, zero, zero, zero)


def over_triangle(larger: Slope, smaller: Slope, power: Array, level: Array) -> Marginal:
    """The integral over ``0 < smaller < larger < 1``, with ``larger`` outermost."""

    def given(outer: Array) -> quadrature.LogFn:
        """The integrand in the logit of the smaller slope's fraction of the larger."""
        log_t, log_rest = _logs(outer)
        log_prior, square = larger.terms(log_t, log_rest)
        fixed = log_prior + 2 * log_t + log_rest

        def log_fn(inner: Array) -> Array:
            log_part, log_other = _logs(inner)
            log_remainder = jnp.logaddexp(log_rest, log_t + log_other)
            own_prior, own_square = smaller.terms(log_t + log_part, log_remainder)
            log_likelihood = _log_likelihood(square + own_square, power)
            return fixed + own_prior + log_part + log_other + log_likelihood

        return log_fn

    def profile(outer: Array) -> Array:
        return given(outer)(_peak(given(outer)))

    def integrated(outer: Array) -> quadrature.Integral:
        rule = _rule(given(outer))
        return quadrature.checked_sum(given(outer)(rule.nodes) + rule.log_weights)

    # The profile peaks and dies away where the inner integral does, and costs a third as much.
    rule = _rule(jax.vmap(profile))
    inner = jax.vmap(integrated)(rule.nodes)
    terms = inner.log_value + rule.log_weights
    total = quadrature.checked_sum(terms)
    shares = jnp.exp(terms - total.log_value)
    gap = total.gap + jnp.sum(shares * inner.gap)
    return Marginal(total.log_value, gap, _describe(jax.nn.sigmoid(rule.nodes), shares, level))


def _describe(nodes: Array, shares: Array, level: Array) -> Array:
    mean = shares @ nodes
    sd = jnp.sqrt(shares @ (nodes - mean) ** 2)
    # The trapezoid rule's running sum, with its first end correction.
    below = jnp.cumsum(shares) - shares / 2 - jnp.asarray(jnp.gradient(shares)) / 12
    scores = special.ndtri(jnp.clip(jax.lax.cummax(below), 1e-15, 1 - 1e-15))
    reach = special.ndtri((1 + level) / 2)
    return jnp.append(jnp.stack([mean, sd]), jnp.interp(jnp.stack([-reach, reach]), scores, nodes))


def _logs(logit: Array) -> tuple[Array, Array]:
    shared = jnp.log1p(jnp.exp(-jnp.abs(logit)))
    return jnp.minimum(logit, 0) - shared, jnp.minimum(-logit, 0) - shared


def _log_likelihood(square: Array, power: Array) -> Array:
    return -power * jnp.log1p(square)


def _peak(log_fn: quadrature.LogFn) -> Array:
    return quadrature.climb(log_fn, jnp.zeros(1), jnp.asarray(_LOGIT_RADIUS), _SEARCH_ROUNDS)[0]


def _rule(log_fn: quadrature.LogFn) -> quadrature.Rule:
    return quadrature.around(log_fn, _peak(log_fn), _DROP)
