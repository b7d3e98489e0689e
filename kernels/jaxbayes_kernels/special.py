"""Special functions that samplers spend their time in, accurate far into the tails."""

import functools
import math

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxbayes_kernels import _normal, linear
from jaxbayes_kernels._elementary import (
    LOG_SQRT_TWO_PI,
    as_floats,
    exp_nonpositive,
    expm1_nonpositive,
    log_positive,
    log_with_excess,
    polynomial,
)

__all__ = [
    "exp_nonpositive",
    "expm1_nonpositive",
    "gammaln",
    "inverse_mills",
    "log1mexp",
    "log1p_positive",
    "log_ndtr",
    "log_positive",
    "log_sigmoid",
    "ndtri",
    "ndtri_exp",
    "softmax_with_log_total",
    "softplus",
    "stirling_error",
]

# B_2k / (2k (2k - 1)) for k = 1, ..., 7, with B the Bernoulli numbers.
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)
_STIRLING_START = 8


def log_ndtr(x: ArrayLike) -> Array:
    """``log Phi(x)``, the log of the standard normal distribution function."""
    return _normal.log_cdf(*as_floats(x))


def inverse_mills(x: ArrayLike) -> Array:
    """``phi(x) / Phi(x)``, the derivative of `log_ndtr`."""
    return _normal.inverse_mills(*as_floats(x))


def ndtri(p: ArrayLike) -> Array:
    """The standard normal quantile function. Near ``p = 1/2`` its error is absolute."""
    return _ndtri(*as_floats(p))


def ndtri_exp(log_p: ArrayLike) -> Array:
    """The inverse of `log_ndtr`, for a finite ``log_p`` below 0."""
    (log_p,) = as_floats(log_p)
    is_low = log_p < -math.log(2)
    size = _normal.any_tail_quantile(jnp.where(is_low, log_p, log1mexp(-log_p)))
    return jnp.where(is_low, -size, size)


@jax.custom_jvp
def _ndtri(p: Array) -> Array:
    tail = jnp.minimum(p, 1 - p)
    size = _normal.tail_quantile(log_positive(tail))
    size = jnp.where(tail > 0, size, jnp.where(tail == 0, jnp.inf, jnp.nan))
    return jnp.where(p < 0.5, -size, size)


@_ndtri.defjvp
def _ndtri_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    x = _ndtri(*primals)
    return x, jnp.exp(0.5 * x * x + LOG_SQRT_TWO_PI) * tangents[0]


def softplus(x: ArrayLike) -> Array:
    """``log(1 + exp(x))``."""
    return _softplus(*as_floats(x))


def log_sigmoid(x: ArrayLike) -> Array:
    """``-log(1 + exp(-x))``, the log of the logistic distribution function."""
    return -_softplus(-as_floats(x)[0])


@jax.custom_jvp
def _softplus(x: Array) -> Array:
    small = exp_nonpositive(-jnp.abs(x))
    return jnp.maximum(x, 0) + log_with_excess(1 + small, small)


@_softplus.defjvp
def _softplus_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    return _softplus(*primals), _sigmoid(*primals) * tangents[0]


@jax.custom_jvp
def _sigmoid(x: Array) -> Array:
    small = exp_nonpositive(-jnp.abs(x))
    return jnp.where(x > 0, 1, small) / (1 + small)


@_sigmoid.defjvp
def _sigmoid_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (x,) = primals
    return _sigmoid(x), _sigmoid(x) * _sigmoid(-x) * tangents[0]


def softmax_with_log_total(x: ArrayLike) -> tuple[Array, Array]:
    """The softmax and the log-sum-exp over the first axis. Some terms may be ``-inf``."""
    (x,) = as_floats(x)
    # Without the barriers, XLA computes each exponential again for each of its readers.
    stored = jax.lax.optimization_barrier
    is_short = len(x) <= linear.UNROLLED_TERMS
    largest = functools.reduce(jnp.maximum, jnp.unstack(x)) if is_short else x.max(axis=0)
    largest = stored(jax.lax.stop_gradient(largest))
    terms = stored(exp_nonpositive(x - largest[None]))
    total = stored(linear.total(terms, axis=0))
    return terms * stored(1 / total)[None], largest + log_positive(total)


def log1p_positive(x: ArrayLike) -> Array:
    """``log(1 + x)`` for ``x >= 0``."""
    (x,) = as_floats(x)
    return jnp.where(x < jnp.inf, log_with_excess(1 + x, x), x)


def log1mexp(x: ArrayLike) -> Array:
    """``log(1 - exp(-x))`` for ``x >= 0``."""
    return _log1mexp(*as_floats(x))


@jax.custom_jvp
def _log1mexp(x: Array) -> Array:
    result = log_with_excess(-jnp.expm1(-x), -exp_nonpositive(-x))
    return jnp.where(x > 0, result, jnp.where(x == 0, -jnp.inf, jnp.nan))


@_log1mexp.defjvp
def _log1mexp_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (x,) = primals
    return _log1mexp(x), -jnp.exp(-x) / jnp.expm1(-x) * tangents[0]


def stirling_error(x: ArrayLike) -> Array:
    """``log Gamma(x) - ((x - 1/2) log x - x + log sqrt(2 pi))`` for finite ``x > 0``."""
    (x,) = as_floats(x)
    small = x < _STIRLING_START
    shifted = jnp.where(small, x + _STIRLING_START, x)
    reciprocal = 1 / shifted
    series = reciprocal * polynomial(_STIRLING, reciprocal * reciprocal)
    # Masked before use, so that the product cannot overflow into a NaN gradient.
    low = jnp.where(small, x, 1)
    rising = math.prod(((low + k) / shifted for k in range(1, _STIRLING_START)), start=1.0)
    recurrence = (
        -(low + 0.5) * log_positive(low / shifted)
        - log_positive(jnp.where(small, rising, 1))
        - _STIRLING_START
    )
    return series + jnp.where(small, recurrence, 0)


def gammaln(x: ArrayLike) -> Array:
    """``log Gamma(x)`` for ``x > 0``. Near the roots at 1 and 2 its error is absolute."""
    (x,) = as_floats(x)
    result = (x - 0.5) * log_positive(x) - x + LOG_SQRT_TWO_PI + stirling_error(x)
    result = jnp.where(x > 0, result, jnp.nan)
    return jnp.where((x == 0) | (x == jnp.inf), jnp.inf, result)
