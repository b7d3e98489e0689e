"""Stein's unbiased risk estimate, and the search for the jumps that would make it biased."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.program import Program
from jaxbayes.methods.shrinkage import adaptive, checks, geometry, problems, rules
from jaxbayes.methods.shrinkage.geometry import quadratic, times
from jaxbayes.methods.shrinkage.problems import Problem

_BATCH_ELEMENTS = 2**18
_ZOOMS, _ZOOM_POINTS = 8, 33


def pure_sure(
    rule: Any, x: Any, *, covariance: Any = 1.0, loss: Any = 1.0, df: Any = None
) -> Array:
    """`sure` for use under ``jit``, ``vmap`` and ``grad``. It does not look for jumps."""
    x = checks.points("x", x)
    p = x.shape[-1]
    given = problems.problem(covariance, loss, df, p)
    size, divergence = terms(problems.as_rule(rule), given, x.reshape(-1, p))
    total = geometry.minimax_risk(given.covariance, given.loss, p) + size + 2 * divergence
    return total.reshape(x.shape[:-1])


def terms(rule: Any, given: Problem, x: Any) -> tuple[Array, Array]:
    """``h' Q h`` and ``trace(Q Dh Sigma)`` at each row, for the shift ``h = estimate - x``."""
    p = x.shape[1]
    shift = problems.shift_program(rule, given, p)
    if not isinstance(rule, rules.Radial | rules.Towards):
        return _terms(shift, None, x)
    core, dimension = rule.rule if isinstance(rule, rules.Towards) else rule, rule.dimension(p)

    def radial_divergence(data: Problem, x: Array, ratio: Array) -> Array:
        t = jnp.sum(rule.reduced(x, data.frame)[1] ** 2)
        variance = ratio * rules.plug_in(data.df) * data.frame.variance
        s, slope = jax.jvp(lambda u: core.shrinkage(u, variance, dimension), (t,), (t,))
        return -data.frame.gain * (dimension * s + 2 * slope)

    return _terms(shift, problems.traced(radial_divergence, given, np.zeros(p)), x)


@jax.jit
def _terms(shift: Program, known: Program | None, rows: Array) -> tuple[Array, Array]:
    given, shift_fn, p = shift.data, shift.bind(), rows.shape[1]
    divergence_fn = partial(_divergence, shift_fn, given) if known is None else known.bind()

    def one(x: Array) -> tuple[Array, Array]:
        size = quadratic(given.loss, shift_fn(x, jnp.ones(())))
        if given.df is None:
            return size, divergence_fn(x, jnp.ones(()))

        # For v = sigma^2 chi^2_n / n and uniform q, sigma^2 E f(v) = E v f(v q^(2 / n)).
        def integrand(log_q: Array) -> tuple[Array, Array]:
            ratios = jnp.exp(jnp.maximum(2 * log_q / given.df, -100.0))
            return jnp.exp(log_q), jax.vmap(divergence_fn, (None, 0))(x, ratios)

        tolerance = 1e-10 * geometry.minimax_risk(given.covariance, given.loss, p)
        return size, adaptive.average(integrand, jnp.array(-36.0), jnp.zeros(()), tolerance)[0]

    work = p if known is not None else p * p
    if given.df is None and len(rows) * work <= 16 * _BATCH_ELEMENTS:
        return jax.vmap(one)(rows)
    return lax.map(one, rows)


def _divergence(shift_fn: Any, given: Problem, x: Array, ratio: Array) -> Array:
    p = len(x)
    _, derivative_fn = jax.linearize(lambda point: shift_fn(point, ratio), x)

    def entry(index: Array) -> Array:
        axis = (jnp.arange(p) == index).astype(x.dtype)
        return jnp.sum(times(given.loss, axis) * derivative_fn(times(given.covariance, axis)))

    return lax.map(entry, jnp.arange(p), batch_size=min(p, max(1, _BATCH_ELEMENTS // p))).sum()


@jax.jit
def jumps(shift: Program, starts: Array, ends: Array) -> Array:
    """Whether the rule jumps on any of these segments.

    Each round keeps the step whose change its derivatives explain least. Across a jump the change
    outlasts the zooming, and across a kink or a steep slope it shrinks with the step.
    """
    shift_fn = shift.bind()
    grid = np.linspace(0, 1, _ZOOM_POINTS)

    def along(segment: tuple[Array, Array]) -> Array:
        start, end = segment

        def at(u: Array) -> tuple[Array, Array]:
            x = start + u * (end - start)
            return jax.jvp(lambda point: shift_fn(point, jnp.ones(())), (x,), (end - start,))

        def zoom(low: Array, width: Array) -> tuple[Array, Array]:
            values, slopes = jax.vmap(at)(low + width * grid)
            changes = jnp.diff(values, axis=0)
            gaps = jnp.abs(changes - width * grid[1] * (slopes[1:] + slopes[:-1]) / 2).max(axis=1)
            worst = jnp.argmax(gaps)
            return low + width * grid[1] * worst, gaps[worst]

        gaps = lax.scan(zoom, jnp.zeros(()), grid[1] ** np.arange(_ZOOMS))[1]
        rounding = 1e-9 * jnp.maximum(jnp.abs(start), jnp.abs(end)).max()
        return (gaps[-1] > rounding) & (gaps[-1] > 0.5 * gaps[-2])

    return lax.map(along, (starts, ends)).any()
