"""Posterior means under a shrinkage prior, as a pure function of raw data."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.inference.diagnostics import diagnose
from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.continuous import forms, gibbs, priors


class Means(NamedTuple):
    """Posterior means in the units of the data, and the Monte Carlo errors of the first two."""

    coefficients: Array
    intercept: Array
    coefficients_se: Array
    intercept_se: Array
    sigma: Array
    status: Array

    @property
    def reliable(self) -> Array:
        """Whether the chains passed their diagnostics."""
        return self.status == Status.OK.value


def shrink(
    key: Array,
    x: Any,
    y: Any,
    *,
    prior: str = "horseshoe",
    shape: Any = None,
    global_scale: Any = 1.0,
    num_chains: int = 4,
    num_draws: int = 1000,
    num_warmup: int = 300,
    thin: int | None = None,
) -> Means:
    """`linear.shrink` for an ``(n, p)`` matrix and an ``(n,)`` vector, in one run of fixed length.

    A constant column gets a coefficient of zero. Copies are not merged: each has its own prior.
    ``shape`` and ``global_scale`` may be traced.
    """
    x, y = jnp.asarray(x, float), jnp.asarray(y, float)
    if x.ndim != 2 or y.shape != x.shape[:1] or len(y) < 3 or not x.size:
        raise InputError(
            f"x must be (n, p) and y (n,), with n at least 3, not {x.shape} and {y.shape}."
        )
    settings = priors.checked_settings(prior, shape, global_scale)
    gibbs.check_lengths(num_chains, num_draws, num_warmup, thin)
    thin = thin or gibbs.default_thin(x.shape[1])
    return _shrink(key, x, y, settings, num_warmup, thin, prior, num_chains, num_draws)


@partial(jax.jit, static_argnames=("prior", "num_chains", "num_draws"))
def _shrink(
    key: Array,
    x: Array,
    y: Array,
    settings: tuple[Array, Array],
    num_warmup: Array,
    thin: Array,
    prior: str,
    num_chains: int,
    num_draws: int,
) -> Means:
    values, centre, inverse_length = _standardised(jnp.column_stack([x, y]))
    form = forms.smaller_form(values[:, :-1], values[:, -1])
    problem = gibbs.Problem(form, float(len(y)), *settings)

    def chain(keys: Array) -> gibbs.Trace:
        state = gibbs.start(keys[0], problem)
        lengths = num_warmup, thin
        return gibbs.run(keys[1], problem, state, *lengths, prior=prior, num_draws=num_draws)[1]

    trace = lax.map(chain, jax.random.split(key, (num_chains, 2)))
    slopes = lax.collapse(trace.means, 0, 2) * inverse_length[:-1] / inverse_length[-1]
    stretches = jnp.column_stack([slopes, centre[-1] - slopes @ centre[:-1]])
    mean, se = stretches.mean(axis=0), stretches.std(axis=0, ddof=1) / len(stretches) ** 0.5
    status = gibbs.status(diagnose(trace.monitored()), mean)
    sigma = trace.sigma.mean() / inverse_length[-1]
    return Means(mean[:-1], mean[-1], se[:-1], se[-1], sigma, status)


def _standardised(columns: Array) -> tuple[Array, Array, Array]:
    """Centred columns of unit length, their centres, and their factors: zero for a constant."""
    size = jnp.abs(columns).max(axis=0)
    is_constant = jnp.ptp(columns, axis=0) <= 16 * jnp.finfo(columns.dtype).eps * size
    # Differences from one row are exact at a large offset, where a mean is not.
    shifted = columns - columns[0]
    mean = shifted.mean(axis=0)
    length = size * jnp.linalg.norm((shifted - mean) / size, axis=0)
    inverse_length = jnp.where(is_constant, 0, 1 / length)
    return (shifted - mean) * inverse_length, columns[0] + mean, inverse_length
