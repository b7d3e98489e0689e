"""An exponential rate, by quadrature in place of the approximation of Frontiers 4.2.1.

Throughout, ``u`` is the log of the rate over the null's, and ``v`` is the log of the sample's mean
over the null's. The log-likelihood ratio is ``n (excess(v) - excess(u + v))``.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import logsumexp
from jax.typing import ArrayLike

from jaxbayes.inference import quadrature
from jaxbayes.inference.quadrature import Integral, excess
from jaxbayes.methods.hypothesis.base import Estimate, Sample
from jaxbayes_kernels.special import stirling_error

# Beyond this, exp(v) nears the end of a float's range.
_LARGEST_V = 600.0
_NUM_BISECTIONS = 52


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ExponentialRate:
    """Exponential observations, whose rate is ``null`` under the null hypothesis.

    The reference prior is ``1 / rate``. Under the intrinsic prior for a training size M,
    ``rate / null`` has the beta distribution of the second kind with both shapes M.
    """

    null: float = 1.0

    def reference_log_bf(self, sample: Sample) -> Integral:
        """The log Bayes factor under the improper prior, up to that prior's constant."""
        value = -_log_null_density(self._v(sample), sample.n)
        return Integral(value, jnp.isfinite(value), jnp.zeros(()))

    def log_prior(self, theta: Array, size: ArrayLike) -> Array:
        """The log intrinsic density of the rate."""
        return _log_prior(jnp.log(theta / self.null), size) - jnp.log(theta)

    def log_bf(self, sample: Sample, size: ArrayLike) -> Estimate:
        """The log intrinsic Bayes factor."""
        return Estimate.exact(_log_bf(self._v(sample), sample.n, size))

    def errors(self, n: ArrayLike, size: ArrayLike, log_threshold: ArrayLike) -> Array:
        """The Type I and Type II errors.

        The log Bayes factor is convex in the mean, so the null is kept on one interval.
        """
        log_bf = jax.vmap(lambda v: _log_bf(v, n, size))
        width, signs = 1 / jnp.sqrt(n), jnp.array([-1.0, 1.0])
        centre = quadrature.climb(lambda v: -log_bf(v), jnp.zeros(1), 2 * width, 12)[0]
        longest = jnp.arcsinh(_LARGEST_V / width)

        def bisect(number: Array, kept: Array) -> Array:
            trial = kept + longest / 2.0 ** (number + 1)
            below = log_bf(centre + signs * width * jnp.sinh(trial)) < log_threshold
            return jnp.where(below, trial, kept)

        ends = signs * width * jnp.sinh(lax.fori_loop(0, _NUM_BISECTIONS, bisect, jnp.zeros(2)))

        def tail(start: Array, step: Array) -> Array:
            return quadrature.log_tail(lambda v: _log_null_density(v, n), start, step)

        rejected = jax.vmap(tail)(centre + ends, signs * width / 8)
        v, log_weights = quadrature.between(centre, width, *ends)
        kept = log_bf(v) + _log_null_density(v, n) + log_weights
        return jnp.minimum(jnp.stack([jnp.exp(rejected).sum(), jnp.exp(kept).sum()]), 1)

    def forecasts(self, sample: Sample, size: ArrayLike, updated: bool) -> tuple[Array, ...]:
        """For a new mean: the alternative's forecast less the null's, and each one's variance.

        The alternative's variance is infinite unless more than two observations inform it.
        """
        n = sample.n
        informed = jnp.asarray(size + n if updated else size)
        if updated:
            # The square of the mean lifts the lower tail, so the nodes must go further.
            drop = 60 / jnp.clip(1 - 2 / informed, 0.25, 1)
            u, terms = _posterior_terms(self._v(sample), n, size, drop)
            shares, change = jax.nn.softmax(terms), jnp.expm1(-u)
            shift = shares @ change
            spread = jnp.sum((jnp.sqrt(shares) * (change - shift)) ** 2)
        else:
            shift = 1 / (informed - 1)
            spread = informed * (2 * informed - 1) * shift**2 / (informed - 2)
        variance = jnp.where(informed > 2, spread + (spread + (1 + shift) ** 2) / n, jnp.inf)
        return shift / self.null, 1 / (n * self.null**2), variance / self.null**2

    def _v(self, sample: Sample) -> Array:
        return jnp.log(sample.values.mean() * self.null)


def _log_null_density(v: Array, n: ArrayLike) -> Array:
    return jnp.log(n / (2 * jnp.pi)) / 2 - stirling_error(n) - n * excess(v)


def _log_prior(u: Array, size: ArrayLike) -> Array:
    """The density of ``u``, which is proportional to ``cosh(u / 2)^(-2 size)``."""
    single, double = stirling_error(size * jnp.array([1.0, 2.0]))
    constant = jnp.log(size / (4 * jnp.pi)) / 2 + double - 2 * single
    return constant - 2 * size * jnp.log1p(2 * jnp.sinh(u / 4) ** 2)


def _posterior_terms(
    v: Array, n: ArrayLike, size: ArrayLike, drop: ArrayLike = 60.0
) -> tuple[Array, Array]:
    """Nodes in ``u``, and the log of prior times weight times likelihood over its maximum."""

    def log_fn(u: Array) -> Array:
        return _log_prior(u, size) - n * excess(u + v)

    # The mode's exp(u) is the positive root of t y^2 + b y - c, in the form that cancels nothing.
    t, c = jnp.exp(v), 1 + size / n
    b = t + (size / n - 1)
    root = jnp.abs(b) + jnp.hypot(b, 2 * jnp.sqrt(t * c))
    peak = jnp.log(jnp.where(b > 0, 2 * c / root, root / (2 * t)))
    u, log_weights = quadrature.around(log_fn, peak, drop)
    return u, log_fn(u) + log_weights


def _log_bf(v: Array, n: ArrayLike, size: ArrayLike) -> Array:
    return n * excess(v) + logsumexp(_posterior_terms(v, n, size)[1])
