"""Rank-normalised R-hat and effective sample sizes (Vehtari et al. 2021).

The formulas are BlackJAX's. The ranks are computed here, because its sorts would otherwise
cost more on a CPU than the sampling that they check.
"""

import importlib
from types import ModuleType
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes_kernels import special
from jaxbayes_kernels.batching import chunked

MAX_RHAT = 1.01
_MANY_CHAINS = 32


class Diagnostics(NamedTuple):
    """One value for each scalar quantity; NaN where the quantity is constant."""

    rhat: Array
    ess_bulk: Array
    ess_tail: Array


@jax.jit
def diagnose(draws: Array) -> Diagnostics:
    """Diagnose draws of shape ``(chain, draw, quantity)``."""
    num_chains, num_draws, _ = draws.shape
    return jax.vmap(chunked(_diagnose_one, 6 * num_chains * num_draws), in_axes=2)(draws)


@jax.jit
def ess_of_mean(draws: Array) -> Array:
    """The effective sample size behind the mean of draws of shape ``(chain, draw, ...)``."""
    return _formulas().effective_sample_size(split(draws)).reshape(draws.shape[2:])


def variance_of_mean(draws: Array) -> Array:
    """The variance of the mean of draws of shape ``(chain, draw, ...)``.

    Many chains give it by their spread, with no model of the autocorrelation.
    """
    if len(draws) >= _MANY_CHAINS:
        return jnp.var(draws.mean(axis=1), axis=0, ddof=1) / len(draws)
    variance = jnp.var(draws, axis=(0, 1), ddof=1)
    return jnp.where(variance == 0, 0, variance / ess_of_mean(draws))


def split(draws: Array) -> Array:
    """Treat each half of a chain as a chain, so that a trend shows as disagreement."""
    half = draws.shape[1] // 2
    return jnp.concatenate([draws[:, :half], draws[:, -half:]])


def _formulas() -> ModuleType:
    """BlackJAX takes half a second to import, which a command that draws nothing is spared."""
    # The caller is being traced, and arrays made on import must not join the trace.
    with jax.core.eval_context():
        return importlib.import_module("blackjax.diagnostics")


def _diagnose_one(draws: Array) -> Diagnostics:
    halves = split(draws)
    values = halves.ravel()
    count = len(values)
    scores, ordered = _normal_scores(values)
    median = (ordered[count // 2 - 1] + ordered[count // 2]) / 2
    folded, _ = _normal_scores(jnp.abs(values - median))
    below = [values <= ordered[int(level * (count - 1))] for level in (0.05, 0.95)]

    def stacked(*series: Array) -> Array:
        return jnp.stack(series).astype(values.dtype).reshape(-1, *halves.shape)

    rhat = _formulas().potential_scale_reduction(
        stacked(scores, folded), chain_axis=1, sample_axis=2
    )
    ess = _formulas().effective_sample_size(stacked(scores, *below), chain_axis=1, sample_axis=2)
    # The diagonal of a correlation matrix is constant up to rounding.
    rounding = 64 * jnp.finfo(values.dtype).eps * jnp.abs(median)
    varies = ordered[-1] - ordered[0] > rounding
    result = Diagnostics(rhat.max(), ess[0], ess[1:].min())
    return jax.tree.map(lambda value: jnp.where(varies, value, jnp.nan), result)


def _normal_scores(values: Array) -> tuple[Array, Array]:
    """Blom's normal scores, with ties given their mean rank, and the sorted values."""
    count = len(values)
    order = _argsort(values)
    ordered = values[order]
    index = jnp.arange(count, dtype=jnp.int32)
    changes = ordered[1:] != ordered[:-1]
    first = lax.cummax(jnp.where(jnp.append(True, changes), index, 0))
    last = lax.cummin(jnp.where(jnp.append(changes, True), index, count), reverse=True)
    ranks = (first + last).astype(values.dtype) / 2 + 1
    scores = special.ndtri((ranks - 3 / 8) / (count + 1 / 4))
    return jnp.zeros_like(values).at[order].set(scores, unique_indices=True), ordered


def _argsort(values: Array) -> Array:
    """Sort order, in which values that agree to about eleven digits may be swapped.

    XLA sorts one integer array several times faster than floats with a payload, so each
    index rides in the low bits of its value.
    """
    if values.dtype != jnp.float64:
        return jnp.argsort(values)
    bits = lax.bitcast_convert_type(values - values[0], jnp.int64)
    monotone = jnp.where(bits < 0, bits ^ (2**63 - 1), bits)
    mask = (1 << len(values).bit_length()) - 1
    return lax.sort((monotone & ~mask) | jnp.arange(len(values)), is_stable=False) & mask
