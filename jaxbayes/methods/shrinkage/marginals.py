"""Marginal densities of a normal observation, from which estimators and predictions follow.

A log-marginal is any callable ``log_m(z, variance)``: the log of the ``N(z; theta, variance I)``
density integrated over one fixed prior, up to a constant that depends on neither argument. ``z``
has shape ``(p,)``. The spherical ones here also have ``radial(squared_norm, variance, p)``, which
works element by element. All are pure, and smooth in ``z`` at zero.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxbayes.core.errors import InputError
from jaxbayes.methods.shrinkage import checks

LogMarginal = Callable[[Array, Any], Array]

_NUM_NODES = 128
# The mixing integral stops where its integrand has fallen by this much, on the log scale.
_DEPTH = 38.0


class SphericalMarginal:
    """A log-marginal that depends on ``z`` through its norm. Subclasses define `radial`."""

    def radial(self, squared_norm: ArrayLike, variance: ArrayLike, p: int) -> Array:
        """The log-marginal at any ``z`` of this squared norm in ``p`` dimensions."""
        raise NotImplementedError

    def __call__(self, z: ArrayLike, variance: ArrayLike = 1.0) -> Array:
        z = jnp.asarray(z, float)
        return self.radial(jnp.sum(z * z, axis=-1), variance, z.shape[-1])


@dataclass(frozen=True)
class Uniform(SphericalMarginal):
    """The flat prior, whose estimator is the observation itself."""

    def radial(self, squared_norm: ArrayLike, variance: ArrayLike, p: int) -> Array:
        return jnp.zeros(jnp.broadcast_shapes(jnp.shape(squared_norm), jnp.shape(variance)))


@dataclass(frozen=True)
class Harmonic(SphericalMarginal):
    """Stein's prior ``|theta|^(2 - p)``, for p of at least 3."""

    def radial(self, squared_norm: ArrayLike, variance: ArrayLike, p: int) -> Array:
        checks.dimension("The harmonic prior", p, 3)
        # The prior is N(0, s I) integrated over a flat s, divided by this constant.
        log_constant = math.lgamma(p / 2 - 1) - math.log(2) - p / 2 * math.log(math.pi)
        return _log_scale_mixture(squared_norm, variance, p, 2.0, 1.0) - log_constant


@dataclass(frozen=True)
class Strawderman(SphericalMarginal):
    """``theta | s ~ N(0, s prior_variance I)``, where ``s > 0`` has density ``(1 + s)^(a - 2)``.

    The prior is proper for ``a < 1``, with mass ``1 / (1 - a)``. Where the variance equals
    ``prior_variance`` the estimator is (3.1.5) of Frontiers with ``b = -a``, and is minimax for
    ``a >= 3 - p / 2``. The marginal exists for ``a < p / 2 + 1``.
    """

    a: Any = 0.5
    prior_variance: Any = 1.0

    def __post_init__(self) -> None:
        checks.number("a", self.a)
        checks.number("prior_variance", self.prior_variance, positive=True)

    def radial(self, squared_norm: ArrayLike, variance: ArrayLike, p: int) -> Array:
        if checks.is_concrete(self.a):
            least = math.floor(2 * float(self.a) - 2) + 1
            checks.dimension(f"Strawderman's prior with a = {self.a}", p, least)
        return _log_scale_mixture(squared_norm, variance, p, self.a, self.prior_variance)


@dataclass(frozen=True)
class Power(SphericalMarginal):
    """The pseudo-marginal ``|z|^(-2 b)``, whose estimator is James-Stein's with ``a = 2 b``.

    It comes from no prior and is infinite at zero, so it gives estimators but no predictive
    density. It is superharmonic for ``b <= (p - 2) / 2``, the default, and its square root is for
    ``b <= p - 2``.
    """

    b: Any = None

    def __post_init__(self) -> None:
        if self.b is not None:
            checks.number("b", self.b, positive=True)

    def radial(self, squared_norm: ArrayLike, variance: ArrayLike, p: int) -> Array:
        if self.b is None:
            checks.dimension("The James-Stein pseudo-marginal", p, 3)
        t = jnp.asarray(squared_norm, float)
        # The mask gives the centre itself a zero gradient, so that the estimator leaves it there.
        return -(p / 2 - 1 if self.b is None else self.b) * jnp.log(jnp.where(t > 0, t, 1e-300))


@dataclass(frozen=True, eq=False)
class Recentred:
    """The marginal of the same prior, moved to ``centre``: a number or a vector."""

    marginal: LogMarginal
    centre: Any

    def __post_init__(self) -> None:
        checks.function("marginal", self.marginal, "log_m(z, variance)")
        object.__setattr__(self, "centre", checks.array("centre", self.centre, most_axes=1))

    def __call__(self, z: ArrayLike, variance: ArrayLike = 1.0) -> Array:
        z = jnp.asarray(z, float)
        checks.length("centre", self.centre, z.shape[-1])
        return self.marginal(z - self.centre, variance)


@dataclass(frozen=True, eq=False)
class MultipleShrinkage:
    """A weighted sum of marginals, whose estimator moves towards whichever target fits best.

    It is minimax if every marginal is superharmonic (Frontiers, Theorem 3.5). The weights are
    equal by default, and are scaled to sum to one. They multiply the marginals as these stand,
    so the constants of unlike improper priors act as weights too.
    """

    marginals: Sequence[LogMarginal]
    weights: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.marginals, Sequence) or not self.marginals:
            raise InputError(f"marginals must be a list of log-marginals, not {self.marginals!r}.")
        for marginal in self.marginals:
            checks.function("Each of marginals", marginal, "log_m(z, variance)")
        count = len(self.marginals)
        given = np.ones(count) if self.weights is None else self.weights
        weights = checks.array("weights", given, most_axes=1)
        if weights.shape != (count,):
            raise InputError(f"weights must hold {count} numbers, one for each marginal.")
        if checks.is_concrete(weights) and (weights.min() < 0 or weights.sum() == 0):
            raise InputError(f"weights must be non-negative and not all zero, not {weights}.")
        object.__setattr__(self, "marginals", tuple(self.marginals))
        object.__setattr__(self, "weights", weights / weights.sum())

    def log_terms(self, z: ArrayLike, variance: ArrayLike = 1.0) -> Array:
        """Each weighted marginal. Their softmax is the posterior probability of each target."""
        terms = [marginal(jnp.asarray(z, float), variance) for marginal in self.marginals]
        return jnp.stack(terms, axis=-1) + jnp.log(self.weights)

    def __call__(self, z: ArrayLike, variance: ArrayLike = 1.0) -> Array:
        return jax.nn.logsumexp(self.log_terms(z, variance), axis=-1)


uniform = Uniform()
harmonic = Harmonic()


@jax.jit
def _log_scale_mixture(t: Any, variance: Any, p: Any, a: Any, prior_variance: Any) -> Array:
    """The log of ``N(z; 0, (variance + s prior_variance) I) (1 + s)^(a - 2)`` integrated over s.

    ``t`` is ``|z|^2``. The variable of integration is the log-odds ``x`` of the prior's share of
    the variance. The nodes are constants to autodiff, so each derivative is itself a quadrature,
    of a posterior moment, and has no special case at zero.
    """
    t, variance = jnp.asarray(t, float), jnp.asarray(variance, float)
    u, ratio = (t / (2 * variance))[..., None], (variance / prior_variance)[..., None]
    x, log_step = _mixing_nodes(*jax.lax.stop_gradient((u, p / 2 - a + 1, jnp.log(ratio))))
    log_s = x + jnp.log(ratio)
    log_share = -_softplus(x)
    terms = p / 2 * log_share - u * jnp.exp(log_share) + (a - 2) * _softplus(log_s) + log_s
    return jax.nn.logsumexp(terms + log_step, axis=-1) - p / 2 * jnp.log(2 * jnp.pi * variance)


def _softplus(x: Array) -> Array:
    # Past 40 the softplus is x to rounding, and the exponential would go on to overflow.
    return jnp.where(x > 40, x, jnp.log1p(jnp.exp(jnp.minimum(x, 40))))


def _mixing_nodes(u: Array, k: Array, log_ratio: Array) -> tuple[Array, Array]:
    """A trapezoid rule, stretched by sinh about the mode of ``w^k (1 - w) exp(-u w)``.

    That is the integrand for equal variances, with ``w = 1 / (1 + exp(x))``. Unequal ones add a
    gentle bend at ``x = -log_ratio``, which the range takes in.
    """
    shape = jnp.maximum(k, 1.0)
    w = 2 * shape / (u + shape + 1 + jnp.hypot(u - shape, jnp.sqrt(2 * (u + shape) + 1)))
    mode = jnp.log((1 - w) / w)
    scale = 1.5 * jax.lax.rsqrt(shape * (1 - w) ** 2 + w**2)
    end = _DEPTH / k + jnp.sqrt(2 * _DEPTH / k) - jnp.log(w)
    right = end + jnp.log(-jnp.expm1(-end)) - mode + jnp.maximum(-log_ratio, 0)
    left = _DEPTH + jnp.maximum(log_ratio, 0)
    first, last = -jnp.arcsinh(left / scale), jnp.arcsinh(right / scale)
    step = (last - first) / (_NUM_NODES - 1)
    grown = jnp.exp(first + step * np.arange(_NUM_NODES, dtype=float).reshape(_last_axis(step)))
    return mode + scale * (grown - 1 / grown) / 2, jnp.log(step * scale * (grown + 1 / grown) / 2)


def _last_axis(like: Array) -> tuple[int, ...]:
    return (1,) * (like.ndim - 1) + (-1,)
