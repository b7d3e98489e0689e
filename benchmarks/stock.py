"""What a user would write in stock JAX for S5 and S7, as peers on an accelerator."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

_MODELS_AT_ONCE = 2**16


def em(y: Array, size: int, tolerance: float) -> Array:
    """The log-likelihood that plain EM reaches from the quantiles."""

    def step(state: Any) -> Any:
        shares, last, _, steps = state
        counts = shares.sum(axis=1, keepdims=True)
        gaps = y - (shares * y).sum(axis=1, keepdims=True) / counts
        variances = (shares * gaps**2).sum(axis=1, keepdims=True) / counts
        constants = jnp.log(counts / len(y)) - jnp.log(2 * jnp.pi * variances) / 2
        log_joint = constants - gaps**2 / (2 * variances)
        log_density = jax.nn.logsumexp(log_joint, axis=0)
        return jnp.exp(log_joint - log_density), log_density.sum(), last, steps + 1

    def unfinished(state: Any) -> Array:
        _, now, last, steps = state
        return (steps < 2) | ((now - last > tolerance) & (steps < 1000))

    groups = jnp.argsort(jnp.argsort(y)) * size // len(y)
    return lax.while_loop(unfinished, step, (jax.nn.one_hot(groups, size).T, 0.0, 0.0, 0))[1]


@jax.jit
def mixtures(ys: Array, tolerance: float) -> Array:
    """For each sample, and one to seven components."""
    fits = [jax.vmap(partial(em, size=size, tolerance=tolerance))(ys) for size in range(1, 8)]
    return jnp.stack(fits, axis=1)


@jax.jit
def inclusion(x: Array, y: Array) -> Array:
    """With g = n and equally likely models, by a Cholesky factor for each."""
    n, p = x.shape
    x, y = ((a - a.mean(axis=0)) / (a.std(axis=0) * n**0.5) for a in (x, y))
    gram, cross = x.T @ x, x.T @ y

    def log_evidence(number: Array) -> Array:
        mask = (number >> jnp.arange(p)) & 1
        factor = jnp.linalg.cholesky(gram * jnp.outer(mask, mask) + jnp.diag(1.0 - mask))
        effects = jax.scipy.linalg.solve_triangular(factor, cross * mask, lower=True)
        misfit = jnp.log1p(n * (1 - effects @ effects))
        return -mask.sum() / 2 * jnp.log1p(n) - (n - 1) / 2 * misfit

    numbers = jnp.arange(2**p)
    weights = jax.nn.softmax(lax.map(log_evidence, numbers, batch_size=_MODELS_AT_ONCE))
    return (weights * ((numbers >> jnp.arange(p)[:, None]) & 1)).sum(axis=1)
