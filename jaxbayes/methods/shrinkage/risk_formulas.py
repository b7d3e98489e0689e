"""The risk of a rule: by quadrature if it is spherical, and by simulation if not."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.devices import power_of_two
from jaxbayes.methods.shrinkage import adaptive, geometry, spherical
from jaxbayes.methods.shrinkage.geometry import quadratic, times
from jaxbayes_kernels import quasirandom, random, special
from jaxbayes_kernels.batching import map_in_chunks

# Both take, second, the ratio of the estimated variance to the true one.
ShiftFn = Callable[[Array, Array], Array]
ShrinkageFn = Callable[[Array, Array], Array]

_LEAST_NORM = 1e-20
_BLOCK_ELEMENTS = 2**16
_LEAST_BLOCKS = 64
_TAIL_BLOCKS = 24


class RiskStatus(IntEnum):
    """Why a risk cannot be trusted."""

    OK = 0
    NOT_FINITE = 1
    NOT_CONVERGED = 2
    INFINITE_VARIANCE = 3
    HEAVY_TAILS = 4


class RiskArrays(NamedTuple):
    """The risk at each theta, its Monte Carlo error (zero if exact), and a `RiskStatus`."""

    value: Array
    se: Array
    status: Array

    @property
    def reliable(self) -> Array:
        """Whether the value and its error can be trusted."""
        return self.status == RiskStatus.OK


def exact_excess(
    shrinkage_fn: ShrinkageFn, squared_norms: Array, p: int, breaks: Any, df: Any
) -> tuple[Array, Array]:
    """The risk of ``(1 - s) X`` less that of ``X``, for unit variance, and a status.

    That is ``E[s^2 |X|^2 - 2 s (|X|^2 - theta'X)]``. It takes no derivative of ``s``, so unlike
    Stein's identity it holds for rules that jump. ``breaks`` is None if they are unknown.
    """

    def excess(t: Array, inner: Array, ratio: Array) -> Array:
        s = jax.vmap(shrinkage_fn, (0, None))(t, ratio)
        return s * (s * t - 2 * (t - inner))

    def given(squared_norm: Array, ratio: Array, tolerance: Array) -> tuple[Array, Array]:
        if breaks is not None:
            cuts = [ratio * each for each in breaks]
            t, weights, inner = spherical.nodes(squared_norm, p, cuts)
            return weights @ excess(t, inner, ratio), jnp.zeros(())
        low, high = spherical.window(squared_norm, p)
        peak = spherical.norm_density(high - 8.0, squared_norm, p)[0]

        def integrand(r: Array) -> tuple[Array, Array]:
            log_density, inner = spherical.norm_density(r, squared_norm, p)
            return jnp.exp(log_density - peak), excess(r * r, inner, ratio)

        value, error = adaptive.average(integrand, jnp.maximum(low, _LEAST_NORM), high, tolerance)
        # A pole that the density does not cancel makes the risk infinite at every theta.
        t = jnp.asarray(_LEAST_NORM**2)
        diverges = shrinkage_fn(t, jnp.ones(())) ** 2 * t ** (1 + p / 2) > 1e-6
        return jnp.where(diverges, jnp.inf, value), error

    def one(squared_norm: Array) -> tuple[Array, Array]:
        # A rule that is given whole, not as its shift, is rounded in proportion to |x|^2.
        tolerance = 1e-10 * p + 1e-15 * squared_norm
        if df is None:
            value, error = given(squared_norm, jnp.ones(()), tolerance)
        else:
            value, error = over_variance(lambda w: given(squared_norm, w, tolerance), df, tolerance)
        rough = error > 1e3 * tolerance + 1e-7 * jnp.abs(value)
        status = jnp.where(rough, RiskStatus.NOT_CONVERGED, RiskStatus.OK)
        return value, jnp.where(jnp.isfinite(value), status, RiskStatus.NOT_FINITE)

    return map_in_chunks(one, squared_norms, 256 if breaks is not None and df is None else 1)


def over_variance(
    fn: Callable[[Array], tuple[Array, Array]], df: Array, tolerance: Array
) -> tuple[Array, Array]:
    """The mean of a value with an error, over ``chi^2_df / df``. A rough value makes it NaN."""
    reach = jnp.sqrt(160 / df)

    def integrand(z: Array) -> tuple[Array, Array]:
        # sinh draws in the long left tail that the log of a chi-square has at few degrees.
        log_ratio = jnp.sinh(z)
        weights = jnp.cosh(z) * jnp.exp(df / 2 * (log_ratio - jnp.expm1(log_ratio)))
        values, errors = jax.vmap(fn)(jnp.exp(log_ratio))
        rough = weights * errors > 1e3 * tolerance + 1e-7 * jnp.abs(values)
        return weights, jnp.where(rough, jnp.nan, values)

    low, high = -jnp.minimum(reach + 80 / df, 200.0), jnp.log1p(reach + 80 / df)
    return adaptive.average(integrand, jnp.arcsinh(low), jnp.arcsinh(high), 10 * tolerance)


def default_draws(p: int) -> int:
    """Fewer in many dimensions, where each draw costs more and its loss varies less."""
    return int(np.clip(2**23 // p, 2**10, 2**15))


def simulated(
    key: Array,
    shift_fn: ShiftFn,
    thetas: Array,
    covariance: Array,
    loss: Array,
    df: Any,
    num_draws: int,
) -> RiskArrays:
    """The mean loss at each row of ``thetas``, over noise that depends on the key and p alone.

    The noise comes in independent blocks, each a scrambled Sobol net and its mirror image, and
    the loss of ``X`` itself is a control variate. The error is from the spread between blocks.
    """
    p = thetas.shape[1]
    num_blocks, width = block_shape(p, num_draws)
    # A CPU is fastest with the draws last if the vectors are short, and with products if not.
    short = p < 32

    def block(key: Array) -> tuple[Array, Array]:
        noise, ratios, control = block_noise(key, width, p, covariance, loss, df)

        def at(theta: Array) -> Array:
            def pair(e: Array, ratio: Array) -> Array:
                up, down = shift_fn(theta + e, ratio) + e, shift_fn(theta - e, ratio) - e
                terms = up * times(loss, up) + down * times(loss, down)
                return (terms.sum() if short else terms @ jnp.ones(p)) / 2

            return jax.vmap(pair, (int(short), 0))(noise.T if short else noise, ratios)

        return block_moments(lax.map(at, thetas) - control), control.mean()

    found, controls = lax.map(block, jax.random.split(key, num_blocks))
    return summarised(found, controls, width)


def block_shape(p: int, num_draws: int) -> tuple[int, int]:
    """The number of blocks, and the pairs of draws in each."""
    num_pairs = -(-num_draws // 2)
    width = power_of_two(max(1, min(num_pairs // _LEAST_BLOCKS, _BLOCK_ELEMENTS // p)))
    return -(-num_pairs // width), width


def block_noise(
    key: Array, width: int, p: int, covariance: Array, loss: Array, df: Any
) -> tuple[Array, Array, Array]:
    """``X - theta``, the estimated variance over the true one, and the centred loss of ``X``."""
    noise_key, ratio_key = jax.random.split(key)
    root = geometry.factor(covariance)
    noise = jax.vmap(times, (None, 0))(root, _normal_net(noise_key, width, p))
    ratios = jnp.ones(width) if df is None else random.gamma(ratio_key, df / 2, (width,)) * 2 / df
    baseline = geometry.minimax_risk(covariance, loss, p)
    return noise, ratios, jax.vmap(quadratic, (None, 0))(loss, noise) - baseline


def block_moments(gaps: Any, xp: Any = jnp) -> Any:
    """What is kept of a block's losses less the control, which have a row for each theta."""
    return xp.stack([gaps.mean(axis=1), gaps.var(axis=1), gaps.max(axis=1)])


def summarised(found: Array, controls: Array, width: int) -> RiskArrays:
    """Regress the blocks' mean losses on their mean controls, and read the line at zero."""
    num_blocks = len(controls)
    means, variances, largest = jnp.moveaxis(found, 1, 0)
    mean, centred = means.mean(axis=0), controls - controls.mean()
    slope = centred @ (means - mean) / (centred @ centred)
    value = mean - slope * controls.mean()
    residual = jnp.sum((means - mean - centred[:, None] * slope) ** 2, axis=0) / (num_blocks - 2)
    se = jnp.sqrt(residual * (1 / num_blocks + controls.mean() ** 2 / (centred @ centred)))
    variance = variances.mean(axis=0) + means.var(axis=0)
    heavy = _heavy_tails(largest - mean, variance, num_blocks * width) & (se > 1e-9 * value)
    status = jnp.where(heavy, RiskStatus.HEAVY_TAILS, RiskStatus.OK)
    return RiskArrays(value, se, jnp.where(jnp.isfinite(value), status, RiskStatus.NOT_FINITE))


def _normal_net(key: Array, width: int, p: int) -> Array:
    from scipy.stats import qmc

    if p > qmc.Sobol.MAXDIM:
        return random.normal(key, (width, p))
    cells = (qmc.Sobol(p, scramble=False).random(width) * width).astype(np.int32)
    return special.ndtri(quasirandom.scramble(key, cells))


def _heavy_tails(largest: Array, variance: Array, count: int) -> Array:
    """Whether one draw holds most of the variance, or Hill's index says that there is none."""
    top = lax.top_k(largest.T, _TAIL_BLOCKS + 1)[0]
    # The offset makes little difference to a power law, and keeps a bounded loss from passing
    # for one when only a few blocks rise above the rest.
    top = top + jnp.sqrt(variance)[:, None]
    index = jnp.log(top[:, :-1] / top[:, -1:]).mean(axis=1)
    return (index > 0.6) | (top[:, 0] ** 2 > 0.5 * count * variance)


def pole_probes(centres: Any, covariance: Any) -> Array:
    """Two points near each centre, the second a hundred times nearer."""
    direction = times(geometry.factor(covariance), np.cos(np.arange(centres.shape[1]) * 2.0))
    return jnp.concatenate([centres + 1e-4 * direction, centres + 1e-6 * direction])


def marked_for_poles(found: RiskArrays, shifts: Any, dimension: int) -> RiskArrays:
    """Mark every risk if the shifts at `pole_probes` show that the loss has infinite variance.

    Growth as ``distance^-a`` gives it one if ``4 a >= dimension``, however far away theta is.
    """
    near, nearer = jnp.abs(shifts).max(axis=1).reshape(2, -1)
    pole = jnp.any(2 * jnp.log10(nearer / near) > dimension - 0.05)
    return found._replace(status=jnp.where(pole, RiskStatus.INFINITE_VARIANCE, found.status))
