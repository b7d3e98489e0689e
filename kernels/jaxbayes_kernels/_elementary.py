"""Polynomials, exponentials and logarithms built from operations that XLA vectorises on a CPU."""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

LOG_SQRT_TWO_PI = 0.5 * math.log(2 * math.pi)

# Chebyshev fit of (2 atanh(s) / s - 2) / s^2 in powers of s^2, for |s| <= 3 - 2 sqrt(2).
_ATANH = (
    0.666666666666667,
    0.39999999999899505,
    0.28571428625975487,
    0.2222221113479508,
    0.18182889125261723,
    0.15331721600556042,
    0.14616449685043406,
)
# Chebyshev fit of (exp(r) - 1) / r, for |r| <= log(2) / 2.
_EXPM1 = (
    1.0000000000000013,
    0.5000000000000001,
    0.16666666666615648,
    0.041666666666624164,
    0.008333333367311603,
    0.0013888888917196719,
    0.0001984119064754424,
    2.4801521322368692e-05,
    2.7632640675430236e-06,
    2.7620075879983367e-07,
)
_ONE_BITS, _SQRT_HALF_BITS, _TWO_52_BITS = np.array([1.0, 0.5**0.5, 2.0**52]).view(np.uint64)
_MANTISSA_MASK = np.uint64(2**52 - 1)


def as_floats(*values: ArrayLike) -> tuple[Array, ...]:
    """Cast to the floating type that the values share; integers do not widen it."""
    arrays = [jnp.asarray(value) for value in values]
    floats = [value for value in arrays if jnp.issubdtype(value.dtype, jnp.floating)]
    dtype = jnp.result_type(*floats, float)
    return tuple(jnp.asarray(value, dtype) for value in values)


def polynomial(coefficients: Sequence[float], x: Array) -> Array:
    """Evaluate a polynomial given from the constant term up.

    Estrin's scheme pairs terms, so that the processor has independent products to overlap.
    """
    terms: list[float | Array] = list(coefficients)
    while len(terms) > 1:
        pairs = [low + high * x for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms = [*pairs, *terms[2 * len(pairs) :]]
        x = x * x
    return jnp.asarray(terms[0])


@jax.custom_jvp
def exp_nonpositive(x: Array) -> Array:
    """``exp(x)`` for ``x <= 0``, with the relative error of rounding ``x`` once."""
    if x.dtype != jnp.float64:
        return jnp.exp(x)
    # At this floor the exponent field is zero, and so is the result.
    x = jnp.maximum(x, -709.0)
    exponent = jnp.round(x * (1 / math.log(2)))
    biased = lax.bitcast_convert_type(exponent + (2.0**52 + 1023), jnp.uint64)
    power = lax.bitcast_convert_type(biased << np.uint64(52), jnp.float64)
    return power * polynomial((1.0, *_EXPM1), x - exponent * math.log(2))


exp_nonpositive.defjvps(lambda tangent, result, _: result * tangent)


def expm1_nonpositive(x: Array) -> Array:
    """``exp(x) - 1`` for ``x <= 0``."""
    if x.dtype != jnp.float64:
        return jnp.expm1(x)
    is_near = x > -math.log(2) / 2
    near = jnp.where(is_near, x, 0)
    return jnp.where(is_near, near * polynomial(_EXPM1, near), exp_nonpositive(x) - 1)


@jax.custom_jvp
def log_with_excess(value: Array, excess: Array) -> Array:
    """Logarithm of a positive, finite, normal number, given ``excess = value - 1`` too.

    The excess is read only where the value is near one, so one code path serves as both
    ``log`` and ``log1p``. The derivative flows through ``value`` alone.
    """
    if value.dtype != jnp.float64:
        near_one = jnp.abs(value - 1) < 0.25
        return jnp.where(near_one, jnp.log1p(excess), jnp.log(value))
    # Split value = 2^exponent * mantissa, with the mantissa in [sqrt(1/2), sqrt(2)).
    bits = lax.bitcast_convert_type(value, jnp.uint64) + (_ONE_BITS - _SQRT_HALF_BITS)
    biased = lax.bitcast_convert_type((bits >> np.uint64(52)) | _TWO_52_BITS, jnp.float64)
    exponent = biased - (2.0**52 + 1023)
    mantissa = lax.bitcast_convert_type((bits & _MANTISSA_MASK) + _SQRT_HALF_BITS, jnp.float64)
    fraction = jnp.where(exponent == 0, excess, mantissa - 1)
    s = fraction / (2 + fraction)
    square = s * s
    return exponent * math.log(2) + s * (2 + square * polynomial(_ATANH, square))


@log_with_excess.defjvp
def _log_with_excess_jvp(
    primals: tuple[Array, Array], tangents: tuple[Array, Array]
) -> tuple[Array, Array]:
    return log_with_excess(*primals), tangents[0] / primals[0]


def log_positive(value: Array) -> Array:
    """Logarithm of a positive, finite, normal number."""
    return log_with_excess(value, value - 1)
