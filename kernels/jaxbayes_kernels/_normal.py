"""The standard normal distribution function and its inverse, from two rational functions.

Both are near-minimax fits of the relative error, made by Lawson's iteration in 60-digit
arithmetic. All their coefficients are positive, so evaluating them cancels nothing.
"""

import math

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes_kernels._elementary import (
    LOG_SQRT_TWO_PI,
    exp_nonpositive,
    log_positive,
    log_with_excess,
    polynomial,
)

# Phi(-t) exp(t^2 / 2) for t >= 0, to 2e-14; exact at zero and in the limit.
_TAIL_NUMERATOR = (
    0.5,
    0.7445586975454095,
    0.5446006549210654,
    0.25019778270498777,
    0.0782914577979947,
    0.01705599639667592,
    0.002535382371044659,
    0.0002374668364232353,
    1.0964004934592405e-05,
)
_TAIL_DENOMINATOR = (
    1.0,
    2.2870019558953967,
    2.413964860924709,
    1.548921401134352,
    0.6687154710857138,
    0.20254787563059684,
    0.043348283935866004,
    0.0063827438228071815,
    0.0005952410864662508,
    2.7482684772243136e-05,
)

# x / (s - s0) in powers of s - s0, where Phi(-x) = exp(-s^2 / 2) and s0 <= s <= 40, to 1e-15.
_QUANTILE_NUMERATOR = (
    1.4756646266356044,
    4.029326241900383,
    4.494752341361079,
    2.6822595618838614,
    0.9441047265051982,
    0.20301343701476682,
    0.026346368299508923,
    0.0019361374008055015,
    7.181004747986428e-05,
    1.122174665920012e-06,
    5.137251405048387e-09,
)
_QUANTILE_DENOMINATOR = (
    1.0,
    2.8945603606538453,
    3.426772756115188,
    2.1662055973679966,
    0.8036562124793811,
    0.18101812617399424,
    0.02447508283697105,
    0.0018592959873153748,
    7.053276621408259e-05,
    1.1161382945076897e-06,
    5.137239953458798e-09,
)
_QUANTILE_START = math.sqrt(2 * math.log(2))
_QUANTILE_END = 40.0
_INVERSE_SQRT_TWO_PI = math.exp(-LOG_SQRT_TWO_PI)


def _tail_limit(t: Array) -> float:
    """Past this point the tail's ninth power would overflow."""
    return float(jnp.finfo(t.dtype).max) ** (1 / 9)


def scaled_tail(t: Array, factor: Array | float = 1.0) -> Array:
    """``factor Phi(-t) exp(t^2 / 2)`` for ``t >= 0``.

    It is held constant past `_tail_limit`, where its logarithm is lost beside ``t^2 / 2``.
    """
    t = jnp.minimum(t, _tail_limit(t))
    return factor * polynomial(_TAIL_NUMERATOR, t) / polynomial(_TAIL_DENOMINATOR, t)


def cdf_factor(x: Array) -> tuple[Array, Array]:
    """``Phi(x)`` and ``Phi(x) - 1`` if ``x > 0``; otherwise ``Phi(x) exp(x^2 / 2)`` twice."""
    # XLA stores each quotient that has several readers, so both sides share a single one.
    shared = scaled_tail(jnp.abs(x), jnp.where(x > 0, -exp_nonpositive(-0.5 * x * x), 1))
    return jnp.where(x > 0, 1 + shared, shared), shared


@jax.custom_jvp
def log_cdf(x: Array) -> Array:
    """``log Phi(x)``, with one exponential, one logarithm and no branch."""
    return log_with_excess(*cdf_factor(x)) + jnp.where(x > 0, 0, -0.5 * x * x)


@log_cdf.defjvp
def _log_cdf_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    return log_cdf(*primals), inverse_mills(*primals) * tangents[0]


@jax.custom_jvp
def inverse_mills(x: Array) -> Array:
    """``phi(x) / Phi(x)``."""
    gaussian = jnp.where(x > 0, exp_nonpositive(-0.5 * x * x), 1)
    ratio = _INVERSE_SQRT_TWO_PI * gaussian / cdf_factor(x)[0]
    return jnp.where(x < -_tail_limit(x), -x, ratio)


@inverse_mills.defjvp
def _inverse_mills_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (x,) = primals
    ratio = inverse_mills(x)
    # x + ratio cancels in the left tail, where its continued fraction converges quickly.
    far = x < (-30.0 if x.dtype == jnp.float64 else -10.0)
    t = jnp.where(far, -x, 1)
    fraction = 1 / (t + 2 / (t + 3 / (t + 4 / (t + 5 / t))))
    return ratio, -ratio * jnp.where(far, fraction, x + ratio) * tangents[0]


def tail_quantile(log_tail: Array) -> Array:
    """The ``x >= 0`` with ``log Phi(-x) = log_tail``, for ``log(1/2) >= log_tail >= -800``."""
    offset = jnp.sqrt(-2 * log_tail) - _QUANTILE_START
    numerator = offset * polynomial(_QUANTILE_NUMERATOR, offset)
    return numerator / polynomial(_QUANTILE_DENOMINATOR, offset)


def any_tail_quantile(log_tail: Array) -> Array:
    """``tail_quantile`` with no lower limit on its argument."""
    end = -0.5 * _QUANTILE_END**2

    # x^2 / 2 = log(scaled_tail(x)) - log_tail is a contraction with factor 1 / x^2.
    def refine(state: tuple[Array, Array]) -> tuple[Array, Array]:
        steps_left, x = state
        improved = jnp.sqrt(2 * (log_positive(scaled_tail(x)) - log_tail))
        return steps_left - 1, jnp.where(log_tail < end, improved, x)

    # Unlike a conditional, a loop of no steps is still skipped under vmap.
    num_steps = jnp.where(jnp.any(log_tail < end), 6, 0)
    start = tail_quantile(jnp.maximum(log_tail, end))
    return lax.while_loop(lambda state: state[0] > 0, refine, (num_steps, start))[1]
