"""Log-likelihoods of generalised linear models, with every normalising constant.

``*_log_likelihood(beta, X, y)`` is the sum over rows, for ``beta`` of shape ``(p,)``, ``X`` of
shape ``(n, p)`` and ``y`` of shape ``(n,)``. ``*_log_terms(eta, y)`` is the pointwise version,
for a linear predictor of your own. A response outside the family's range gives NaN.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import SymbolicZero
from jax.typing import ArrayLike

from jaxbayes_kernels import special
from jaxbayes_kernels._elementary import LOG_SQRT_TWO_PI, as_floats
from jaxbayes_kernels.batching import chunked

__all__ = [
    "cloglog_log_likelihood",
    "cloglog_log_terms",
    "count_summary",
    "logit_log_likelihood",
    "logit_log_terms",
    "normal_log_likelihood",
    "poisson_log_likelihood",
    "poisson_log_terms",
    "poisson_of_summary",
    "probit_log_likelihood",
    "probit_log_terms",
    "sum_over_rows",
]

TermFn = Callable[[Array, Any], Array]

_BLOCK_ROWS = 4096

# Accelerators otherwise round the factors of a float32 product to about three digits.
_dot = partial(jnp.dot, precision=lax.Precision.HIGHEST)


def normal_log_likelihood(beta: ArrayLike, X: ArrayLike, y: ArrayLike, sd: ArrayLike) -> Array:
    """Log-likelihood of ``y ~ Normal(X beta, sd^2)``, for a scalar ``sd``."""
    beta, X, y, sd = as_floats(beta, X, y, sd)
    _check_shapes(beta, X, y)
    if sd.ndim:
        raise ValueError(f"sd must be a scalar, but has shape {sd.shape}.")
    squares = _sum_over_rows(_squared_residual, beta, X, y)
    return -0.5 * squares / sd / sd - len(y) * (jnp.log(sd) + LOG_SQRT_TWO_PI)


def probit_log_likelihood(beta: ArrayLike, X: ArrayLike, y: ArrayLike) -> Array:
    """Log-likelihood of ``P(y = 1) = Phi(X beta)``, for ``y`` in {0, 1}."""
    return _log_likelihood(_probit, _sign, beta, X, y)


def logit_log_likelihood(beta: ArrayLike, X: ArrayLike, y: ArrayLike) -> Array:
    """Log-likelihood of ``P(y = 1) = 1 / (1 + exp(-X beta))``, for ``y`` in {0, 1}."""
    return _log_likelihood(_logit, _sign, beta, X, y)


def cloglog_log_likelihood(beta: ArrayLike, X: ArrayLike, y: ArrayLike) -> Array:
    """Log-likelihood of ``P(y = 1) = 1 - exp(-exp(X beta))``, for ``y`` in {0, 1}."""
    return _log_likelihood(_cloglog, _sign, beta, X, y)


def poisson_log_likelihood(beta: ArrayLike, X: ArrayLike, y: ArrayLike) -> Array:
    """Log-likelihood of ``y ~ Poisson(exp(X beta))``, for whole ``y >= 0``."""
    return _log_likelihood(poisson_of_summary, count_summary, beta, X, y)


def probit_log_terms(eta: ArrayLike, y: ArrayLike) -> Array:
    """Pointwise `probit_log_likelihood`."""
    eta, y = as_floats(eta, y)
    return _probit(eta, _sign(y))


def logit_log_terms(eta: ArrayLike, y: ArrayLike) -> Array:
    """Pointwise `logit_log_likelihood`."""
    eta, y = as_floats(eta, y)
    return _logit(eta, _sign(y))


def cloglog_log_terms(eta: ArrayLike, y: ArrayLike) -> Array:
    """Pointwise `cloglog_log_likelihood`."""
    eta, y = as_floats(eta, y)
    return _cloglog(eta, _sign(y))


def poisson_log_terms(eta: ArrayLike, y: ArrayLike) -> Array:
    """Pointwise `poisson_log_likelihood`."""
    eta, y = as_floats(eta, y)
    return poisson_of_summary(eta, count_summary(y))


def sum_over_rows(
    term_fn: Callable[[Array, Any, Any], Array], beta: Array, X: Array, rows: Any, shared: Any
) -> Array:
    """The sum of ``term_fn(X beta, rows, shared)``, in blocks that stay in cache for many draws.

    ``rows`` is a pytree of arrays of shape ``(n,)``, and ``shared`` one of any other parameters.
    ``term_fn`` must treat each row alone, and close over no traced value.
    """
    return _row_sum(term_fn, (beta, shared), X.T, rows)


def _sign(y: Array) -> Array:
    return jnp.where((y == 0) | (y == 1), 2 * y - 1, jnp.nan)


def _squared_residual(eta: Array, y: Array) -> Array:
    return (y - eta) ** 2


def _probit(eta: Array, sign: Array) -> Array:
    return special.log_ndtr(sign * eta)


def _logit(eta: Array, sign: Array) -> Array:
    return special.log_sigmoid(sign * eta)


def _cloglog(eta: Array, sign: Array) -> Array:
    rate = _without_overflow(jnp.exp, eta)
    # The rate underflows on the far left, where log(1 - exp(-rate)) = eta - rate / 2.
    far_left = eta < -20
    masked = jnp.where(far_left, 1, jnp.minimum(rate, 1000))
    log_event = jnp.where(far_left, eta - 0.5 * rate, special.log1mexp(masked))
    return jnp.where(sign > 0, log_event, sign * rate)


def count_summary(y: Array) -> tuple[Array, Array, Array]:
    """The counts, the predictor that fits each exactly, and the log probability there."""
    positive = jnp.maximum(y, 1)
    log_count = jnp.log(positive)
    saturated = -0.5 * log_count - LOG_SQRT_TWO_PI - special.stirling_error(positive)
    saturated = jnp.where(y > 0, saturated, 0)
    return y, log_count, jnp.where((y >= 0) & (y == jnp.floor(y)), saturated, jnp.nan)


def poisson_of_summary(eta: Array, summary: tuple[Array, Array, Array]) -> Array:
    """`poisson_log_terms`, given `count_summary`."""
    # Measured from the saturated fit, since y eta - exp(eta) - log y! cancels at large counts.
    y, log_count, saturated = summary
    gap = eta - log_count
    misfit = y * (gap - _without_overflow(jnp.expm1, gap))
    return saturated + jnp.where(y > 0, misfit, -_without_overflow(jnp.exp, eta))


def _without_overflow(exponential: Callable[[Array], Array], x: Array) -> Array:
    """An exponential that continues along its tangent from ``exp(-25)`` of the largest float.

    The likelihood there is zero for any purpose, but an optimiser still needs a slope.
    """
    cap = math.log(jnp.finfo(x.dtype).max) - 25
    beyond = x > cap
    return exponential(jnp.where(beyond, cap, x)) * jnp.where(beyond, x - (cap - 1), 1)


def _check_shapes(beta: Array, X: Array, y: Array) -> None:
    if X.ndim != 2 or beta.shape != X.shape[1:] or y.shape != X.shape[:1]:
        raise ValueError(
            "Expected beta of shape (p,), X of shape (n, p) and y of shape (n,), but got "
            f"beta {beta.shape}, X {X.shape} and y {y.shape}. For many draws, use jax.vmap."
        )


def _log_likelihood(
    term_fn: TermFn, summary_fn: Callable[[Array], Any], beta: ArrayLike, X: ArrayLike, y: ArrayLike
) -> Array:
    beta, X, y = as_floats(beta, X, y)
    _check_shapes(beta, X, y)
    return _sum_over_rows(term_fn, beta, X, summary_fn(y))


def _sum_over_rows(term_fn: TermFn, beta: Array, X: Array, response: Any) -> Array:
    return sum_over_rows(lambda eta, rows, _: term_fn(eta, rows), beta, X, response, ())


def _total(terms: Array, counted: Array) -> Array:
    # On a CPU, XLA splits the arithmetic that feeds a sum into slow pieces, but not a product's.
    return _dot(terms, counted)


def _value(term_fn: Any, point: Any, columns: Array, response: Any, counted: Array) -> Array:
    beta, shared = point
    return _total(term_fn(_dot(beta, columns), response, shared), counted)


def _value_and_score(
    term_fn: Any, point: Any, columns: Array, response: Any, counted: Array
) -> tuple[Array, Any]:
    beta, shared = point
    if jax.tree.leaves(shared):
        return jax.value_and_grad(_value, 1)(term_fn, point, columns, response, counted)
    eta = _dot(beta, columns)
    terms, slopes = jax.jvp(lambda eta: term_fn(eta, response, shared), (eta,), (counted,))
    return _total(terms, counted), (_dot(slopes, columns.T), shared)


def _over_row_blocks(fn: Callable[..., Any], point: Any, columns: Array, response: Any) -> Any:
    """Add up ``fn`` over blocks of rows, so that many draws share each block while it is cached."""
    num_rows = columns.shape[1]

    def whole(*arguments: Any) -> Any:
        return chunked(fn, num_rows)(*arguments, jnp.ones(num_rows, columns.dtype))

    if num_rows <= 2 * _BLOCK_ROWS:
        return whole(point, columns, response)
    num_blocks = -(-num_rows // _BLOCK_ROWS)
    width = -(-num_rows // num_blocks)

    def blocked(point: Any, *rows: Any) -> Any:
        def block(first: Array) -> Any:
            # The last block steps back to stay inside the data; its repeated rows do not count.
            start = jnp.minimum(first, num_rows - width)
            counted = (start + jnp.arange(width) >= first).astype(columns.dtype)
            part = jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, start, width, -1), rows)
            return chunked(fn, width)(point, *part, counted)

        parts = lax.map(block, width * jnp.arange(num_blocks))
        return jax.tree.map(lambda part: part.sum(axis=0), parts)

    # A derivative of the loop would reach inside `chunked`, which has none in reverse mode.
    either = jax.custom_jvp(partial(lax.platform_dependent, cpu=blocked, default=whole))
    either.defjvp(partial(jax.jvp, whole))
    return either(point, columns, response)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _row_sum(term_fn: Any, point: Any, columns: Array, response: Any) -> Array:
    return _over_row_blocks(partial(_value, term_fn), point, columns, response)


@partial(_row_sum.defjvp, symbolic_zeros=True)
def _row_sum_jvp(term_fn: Any, primals: Any, tangents: Any) -> tuple[Array, Array]:
    if all(isinstance(leaf, SymbolicZero) for leaf in jax.tree.leaves(tangents[1:])):
        value, score = _over_row_blocks(partial(_value_and_score, term_fn), *primals)
        pairs = zip(*map(jax.tree.leaves, (score, tangents[0])), strict=True)
        moves = [jnp.sum(x * dx) for x, dx in pairs if not isinstance(dx, SymbolicZero)]
        return value, sum(moves, jnp.zeros_like(value))

    def plain(point: Any, columns: Array, response: Any) -> Array:
        return term_fn(_dot(point[0], columns), response, point[1]).sum()

    def dense(tangent: Any) -> Any:
        is_zero = isinstance(tangent, SymbolicZero)
        return np.zeros(tangent.shape, tangent.dtype) if is_zero else tangent

    return jax.jvp(plain, primals, jax.tree.map(dense, tangents))
