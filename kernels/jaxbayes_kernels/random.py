"""Exact random variates, with reparameterised gradients.

``shape`` defaults to the broadcast shape of the parameters. Invalid parameters give NaN.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike, DTypeLike

from jaxbayes_kernels import _normal, special
from jaxbayes_kernels._elementary import as_floats, log_positive, log_with_excess
from jaxbayes_kernels._splitmix import cheap_key

__all__ = ["cheap_key", "dirichlet", "gamma", "log_gamma", "normal", "truncated_normal", "uniform"]

Shape = Sequence[int]

# A round accepts at least 95 % of its proposals, so this bound is never met in practice.
_MAX_GAMMA_ROUNDS = 200


def uniform(key: Array, shape: Shape = (), dtype: DTypeLike = float) -> Array:
    """Uniform draws that are never 0 or 1, and are symmetric about 1/2."""
    draws = jax.random.uniform(key, shape, dtype)
    return draws + 0.5 * float(jnp.finfo(draws.dtype).eps)


def normal(key: Array, shape: Shape = (), dtype: DTypeLike = float) -> Array:
    """Standard normal draws."""
    return special.ndtri(uniform(key, shape, dtype))


def truncated_normal(
    key: Array,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    shape: Shape | None = None,
) -> Array:
    """Standard normal draws restricted to an interval, however far out it lies.

    The distribution function is inverted on the log scale, so the cost is fixed and nothing
    is rejected. A missing or infinite bound leaves that side open.
    """
    if lower is None:
        (bound,) = as_floats(jnp.inf if upper is None else upper)
        return -truncated_normal(key, -bound, None, shape)
    bounds = _broadcast(shape, *as_floats(*([lower] if upper is None else [lower, upper])))
    u = uniform(key, bounds[0].shape, bounds[0].dtype)
    return _above(u, *bounds) if upper is None else _between(u, *bounds)


@jax.custom_jvp
def _above(u: Array, lower: Array) -> Array:
    """The ``x`` with ``Phi(-x) = u Phi(-lower)``."""
    in_tail = lower >= 0
    # This is Phi(-x), less a factor exp(-lower^2 / 2) in the tail, where it could underflow.
    survival = u * _normal.cdf_factor(-lower)[0]
    log_tail = log_positive(jnp.minimum(survival, 1 - survival))
    size = _normal.any_tail_quantile(log_tail + jnp.where(in_tail, -0.5 * lower * lower, 0))
    return jnp.maximum(jnp.where(survival < 0.5, size, -size), lower)


@_above.defjvp
def _above_jvp(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    u, lower = primals
    x = _above(u, lower)
    return x, _bound_slope(u, lower, x) * tangents[1]


@jax.custom_jvp
def _between(u: Array, lower: Array, upper: Array) -> Array:
    """The ``x`` with ``Phi(-x) = u Phi(-lower) + (1 - u) Phi(-upper)``."""
    # Reflect to the right half, where the survival function holds its digits.
    sign = jnp.where(lower < -upper, -1, 1).astype(u.dtype)
    near, far = jnp.where(sign < 0, -upper, lower), jnp.where(sign < 0, -lower, upper)
    u = jnp.where(sign < 0, 1 - u, u)
    beyond = jnp.exp(_normal.log_cdf(-far) - _normal.log_cdf(-near))
    fraction = jnp.minimum(u + (1 - u) * beyond, 1 - float(jnp.finfo(u.dtype).epsneg))
    x = sign * jnp.minimum(_above(fraction, near), far)
    return jnp.where(lower <= upper, x, jnp.nan)


@_between.defjvp
def _between_jvp(primals: tuple[Array, ...], tangents: tuple[Array, ...]) -> tuple[Array, Array]:
    u, lower, upper = primals
    x = _between(u, lower, upper)
    return x, _bound_slope(u, lower, x) * tangents[1] + _bound_slope(1 - u, upper, x) * tangents[2]


def _bound_slope(weight: Array, bound: Array, x: Array) -> Array:
    """``weight phi(bound) / phi(x)``, which is at most one: how a draw moves with a bound."""
    return jnp.minimum(weight * jnp.exp(0.5 * (x - bound) * (x + bound)), 1)


def gamma(key: Array, concentration: ArrayLike, shape: Shape | None = None) -> Array:
    """Gamma draws of unit rate. With a tiny concentration they underflow: see `log_gamma`."""
    return jnp.exp(log_gamma(key, concentration, shape))


def log_gamma(key: Array, concentration: ArrayLike, shape: Shape | None = None) -> Array:
    """Logarithms of gamma draws of unit rate (Marsaglia and Tsang 2000)."""
    (concentration,) = _broadcast(shape, *as_floats(concentration))
    valid = (concentration > 0) & (concentration < jnp.inf)
    concentration = jnp.where(valid, concentration, 1)
    # Gamma(a) is Gamma(a + 1) U^(1 / a), and the rejection step needs a >= 1.
    boosted = concentration < 1
    raised = jnp.where(boosted, concentration + 1, concentration)
    log_draw, log_uniform = _log_gamma_from_one(key, raised)
    log_draw += jnp.where(boosted, log_uniform / concentration, 0)
    return jnp.where(valid, log_draw, jnp.nan)


def dirichlet(key: Array, concentration: ArrayLike, shape: Shape | None = None) -> Array:
    """Dirichlet draws along the last axis; ``shape`` leaves that axis out."""
    (concentration,) = as_floats(concentration)
    full_shape = None if shape is None else (*shape, concentration.shape[-1])
    return jax.nn.softmax(log_gamma(key, concentration, full_shape), axis=-1)


def _propose_gamma(key: Array, concentration: Array) -> tuple[Array, Array]:
    """A proposal's logarithm, and the log of its uniform over its acceptance probability.

    The proposal is accepted where the second value is negative. Given that, the second value is
    itself the log of a uniform variable, independent of the first.
    """
    first, second = uniform(key, (2, *concentration.shape), concentration.dtype)
    x = special.ndtri(first)
    d = concentration - 1 / 3
    w = x * lax.rsqrt(9 * d)
    log_root = log_with_excess(jnp.where(w > -1, 1 + w, 1), w)
    # x^2 / 2 + d (1 - v + log v) with v = (1 + w)^3 is 3 d times the remainder of log(1 + w)
    # after three terms, which must come from its series where w is small.
    series = -(w**4) * (1 / 4 - w * (1 / 5 - w * (1 / 6 - w * (1 / 7 - w / 8))))
    direct = log_root - w * (1 - w * (1 / 2 - w / 3))
    small = jnp.abs(w) < float(jnp.finfo(w.dtype).eps) ** (1 / 8)
    margin = log_positive(second) - 3 * d * jnp.where(small, series, direct)
    return log_positive(d) + 3 * log_root, jnp.where(w > -1, margin, jnp.inf)


@jax.custom_jvp
def _log_gamma_from_one(key: Array, concentration: Array) -> tuple[Array, Array]:
    """The log of a gamma draw for concentrations of at least one, and of a spare uniform."""
    flat = concentration.ravel()
    # After the first round few are left, so later rounds redo only this many.
    width = min(flat.size, max(flat.size // 16, 256))

    def retry(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        round_number, log_draw, margin = state
        propose = partial(_propose_gamma, jax.random.fold_in(key, round_number))
        if width == flat.size:
            new_draw, new_margin = propose(flat)
            done = margin < 0
            log_draw = jnp.where(done, log_draw, new_draw)
            return round_number + 1, log_draw, jnp.where(done, margin, new_margin)
        (index,) = jnp.nonzero(margin >= 0, size=width, fill_value=flat.size)
        new_draw, new_margin = propose(flat.at[index].get(mode="clip"))
        log_draw = log_draw.at[index].set(new_draw, mode="drop")
        return round_number + 1, log_draw, margin.at[index].set(new_margin, mode="drop")

    def unfinished(state: tuple[Array, Array, Array]) -> Array:
        return jnp.any(state[2] >= 0) & (state[0] < _MAX_GAMMA_ROUNDS)

    start = (jnp.asarray(1), *_propose_gamma(jax.random.fold_in(key, 0), flat))
    _, log_draw, margin = lax.while_loop(unfinished, retry, start)
    log_draw = jnp.where(margin < 0, log_draw, jnp.nan)
    return log_draw.reshape(concentration.shape), margin.reshape(concentration.shape)


@_log_gamma_from_one.defjvp
def _log_gamma_from_one_jvp(primals: Any, tangents: Any) -> tuple[Any, Any]:
    key, concentration = primals
    log_draw, log_uniform = _log_gamma_from_one(key, concentration)
    draw = jnp.exp(log_draw)
    slope = lax.random_gamma_grad(concentration, draw) / draw
    return (log_draw, log_uniform), (slope * tangents[1], jnp.zeros_like(log_uniform))


def _broadcast(shape: Shape | None, *parameters: Array) -> Sequence[Array]:
    if shape is None:
        return jnp.broadcast_arrays(*parameters)
    return [jnp.broadcast_to(parameter, tuple(shape)) for parameter in parameters]
