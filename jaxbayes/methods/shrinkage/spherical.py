"""Expectations over the norm of ``X ~ N(theta, I_p)``, by quadrature.

The norm has a standard deviation below one whatever p and theta are, so one window of fixed
width holds all its mass. Its density needs a Bessel function, which comes from Debye's expansion.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from numpy.polynomial import Polynomial, legendre

_HALF_WIDTH = 8.5
_NUM_NODES = 64
# Debye's series of this many terms is exact to rounding from this order on.
_NUM_TERMS, _LEAST_ORDER = 10, 24


def expectation(
    fn: Callable[[Array], Array], squared_norm: ArrayLike, p: int, *, breaks: Sequence[Any] = ()
) -> Array:
    """``E fn(|X|^2)`` for ``X ~ N(theta, I_p)``. Pure, and differentiable at ``theta = 0`` too.

    Parameters
    ----------
    fn
        Maps a scalar to a scalar. It must be smooth as a function of ``|X|`` between the breaks,
        but may have a pole at zero that the density cancels, such as ``1 / t`` for p >= 3.
    squared_norm
        ``|theta|^2``, of any shape, which the result shares.
    p
        A Python integer.
    breaks
        The values of ``|X|^2`` at which ``fn`` has a kink or a jump.
    """

    def one(centre: Array) -> Array:
        t, weights, _ = nodes(centre, p, breaks)
        return weights @ jax.vmap(fn)(t)

    squared_norm = jnp.asarray(squared_norm, float)
    return jax.vmap(one)(squared_norm.ravel()).reshape(squared_norm.shape)


def nodes(squared_norm: Array, p: int, breaks: Sequence[Any] = ()) -> tuple[Array, Array, Array]:
    """Values of ``|X|^2`` for one theta, their weights, and ``E[theta'X]`` given each."""
    low, high = window(squared_norm, p)
    cuts = [jnp.clip(jnp.sqrt(jnp.maximum(each, 1e-200)), low, high) for each in breaks]
    edges = jnp.stack([low, *cuts, high])
    edges = jnp.sort(edges) if len(cuts) > 1 else edges
    points, weights = (part[None] for part in _gauss())
    widths = jnp.diff(edges)[:, None]
    r = (edges[:-1, None] + widths * points).ravel()
    log_density, inner = norm_density(r, squared_norm, p)
    mass = (widths * weights).ravel() * jnp.exp(log_density - log_density.max())
    return r * r, mass / mass.sum(), inner


def window(squared_norm: Array, p: int) -> tuple[Array, Array]:
    """The range of ``|X|`` outside which its probability is below rounding."""
    middle = jnp.sqrt(jax.lax.stop_gradient(squared_norm) + p - 1)
    return jnp.maximum(middle - _HALF_WIDTH, 0.0), middle + _HALF_WIDTH


@partial(jax.jit, static_argnums=2)
def norm_density(r: Array, squared_norm: Array, p: int) -> tuple[Array, Array]:
    """The log density of ``|X|`` at ``r``, up to a constant, and ``E[theta'X]`` given that norm.

    With ``z = r |theta|`` and ``J_v = I_v(z) / z^v``, the density is ``r^(p - 1) exp(-r^2 / 2)
    J_v`` at ``v = p / 2 - 1``, and the expectation is ``z^2 J_(v + 1) / J_v``. Only ``z^2``
    appears, which keeps derivatives finite at zero.
    """
    num_steps = max(0, _LEAST_ORDER - (p - 2) // 2)
    order = p / 2 - 1 + num_steps
    z2 = r * r * squared_norm
    h = jnp.sqrt(order**2 + z2)
    series, slope = (_horner(part, order / h) for part in _debye(order))
    ratio = 1 / (order + h) - (0.5 + order / h * slope / series) / h**2

    def step_down(index: Array, pair: tuple[Array, Array]) -> tuple[Array, Array]:
        # The pair is h^v J_v at two orders. Every term is positive, so the recurrence is stable.
        return (2 * (order - index) * pair[0] + z2 / h * pair[1]) / h, pair[0]

    lower, upper = series, series * ratio * h
    if num_steps:
        lower, upper = jax.lax.fori_loop(0, num_steps, step_down, (lower, upper))
    # h - r^2 / 2 is rearranged about a fixed |theta|, because both terms grow as its square.
    fixed = jax.lax.stop_gradient(squared_norm)
    norm, middle = jnp.sqrt(fixed), jnp.sqrt(fixed + p)
    exponent = (order**2 + r * r * (squared_norm - fixed)) / (h + r * norm) - (r - norm) ** 2 / 2
    typical = jnp.hypot(order, middle * norm)
    powers = (
        (p - 1) * jnp.log(r / middle)
        - order * jnp.log((order + h) / (order + typical))
        + (num_steps - 0.5) * jnp.log(h / typical)
    )
    return exponent + powers + jnp.log(lower), z2 * upper / (h * lower)


def _horner(coefficients: np.ndarray, x: Array) -> Array:
    total = jnp.zeros_like(x)
    for coefficient in coefficients[::-1]:
        total = total * x + float(coefficient)
    return total


@cache
def _debye(order: float) -> tuple[np.ndarray, np.ndarray]:
    """Debye's series for ``I_order`` as a polynomial in ``order / h``, and its derivative."""
    x = Polynomial([0.0, 1.0])
    term = total = Polynomial([1.0])
    for _ in range(_NUM_TERMS - 1):
        term = (x**2 * (1 - x**2) * term.deriv() / 2 + ((1 - 5 * x**2) * term).integ() / 8) / order
        total = total + term
    return total.coef, total.deriv().coef


@cache
def _gauss() -> tuple[np.ndarray, np.ndarray]:
    points, weights = legendre.leggauss(_NUM_NODES)
    return (points + 1) / 2, weights / 2
