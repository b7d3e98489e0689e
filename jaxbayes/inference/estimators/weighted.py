"""What the population samplers share: their set-up, their weighted draws and the errors.

Both work in *standard* coordinates, those in which the proposal is a standard normal, and keep
a population as ``(dimension, member)``, because a CPU vectorises the last axis.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Bound
from jaxbayes.inference.estimators.base import Estimate, estimate_from
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.means import mean_of, relative_terms
from jaxbayes.inference.model import Posterior
from jaxbayes.inference.status import Status

# The errors come from the spread over iterations or batches of them, so they need this many.
MIN_ITERATIONS = 20
# A standard error presumes that the weights have a variance.
_MAX_PARETO_K = 0.5
_MAX_UNROLLED = 4


class Expectation(NamedTuple):
    """A posterior mean and its Monte Carlo standard error."""

    value: Any
    se: Any


class PureWeightedDraws(NamedTuple):
    """The pure twin of `jaxbayes.WeightedDraws`, as JAX arrays."""

    draws: dict[str, Array]
    log_weights: Array
    final_means: Array
    log_z: Array
    se: Array
    ess: Array
    pareto_k: Array
    num_nan: Array
    status: Array

    @property
    def reliable(self) -> Array:
        """Whether every diagnostic passed."""
        return self.status == Status.OK.value

    def expectation(self, values: Array, *, pooled: bool = True) -> Expectation:
        """See `jaxbayes.WeightedDraws.expectation`."""
        return expectation(self.log_weights, values, pooled=pooled)


class Run(NamedTuple):
    """A sampler's raw output, in standard coordinates."""

    points: Array
    """``(iteration, dimension, member)``."""
    log_weights: Array
    """``(iteration, member)``."""
    final_means: Array
    num_nan: Array
    """Of evaluations other than those behind the weights."""


class Target(NamedTuple):
    """The posterior in standard coordinates, with the same integral."""

    density: Bound
    proposal: Gaussian

    def positions(self, points: Array) -> Array:
        """The positions ``(..., member, dimension)`` of points ``(..., dimension, member)``."""
        mean, factor = self.proposal
        if len(mean) > _MAX_UNROLLED:
            return self.proposal.colour(points.mT)
        # Unlike a matrix product, this fuses with whatever reads it.
        return mean + sum(points[..., i, :, None] * factor[:, i] for i in range(len(mean)))

    def log_density(self, points: Array) -> Array:
        """At each column of ``points``."""
        return self.density.map(self.positions(points)) + self.proposal.log_determinant


def bulk_key(key: Array) -> Array:
    """A key for Philox, which fills an array several times faster than Threefry on a CPU."""
    return jax.random.wrap_key_data(jax.random.bits(key, (2,), jnp.uint32), impl="philox4x32")


def scatter(noise: Array, means: Array, scales: Array) -> tuple[Array, Array]:
    """Standard noise as a draw from each ``N(means[:, i], scales[i]^2 I)``, and its log density."""
    log_height = -len(means) * (jnp.log(scales) + 0.5 * math.log(2 * math.pi))
    return means + scales * noise, log_height - 0.5 * jnp.sum(noise**2, axis=0)


def without_nan(log_values: Array) -> Array:
    """NaN and +inf as zero density. The caller counts them with `count_nan`."""
    return jnp.where(log_values < jnp.inf, log_values, -jnp.inf)


def count_nan(log_values: Array) -> Array:
    """How many are NaN or +inf."""
    return jnp.sum(~(log_values < jnp.inf))


def estimate(run: Run) -> Estimate:
    """The mean weight, with an error from the spread of the iterations' means.

    Given all that came before it, each iteration's mean has expectation Z, so these means are
    uncorrelated. The spread of single weights would overstate the error of a stratified draw.
    """
    log_weights = run.log_weights.ravel()
    mean = mean_of(log_weights, _MAX_PARETO_K)
    by_iteration = relative_terms(log_weights)[0].reshape(run.log_weights.shape).mean(axis=1)
    variance = jnp.var(by_iteration, ddof=1) / len(by_iteration)
    result = estimate_from(mean.log_value, mean._replace(relative_variance=variance))
    return result.requiring((run.num_nan == 0, Status.NAN_DENSITY))


def summarise(run: Run, posterior: Posterior, proposal: Gaussian) -> PureWeightedDraws:
    """Constrain the draws, and work out the evidence and the diagnostics."""
    target = Target(posterior.density.bind(), proposal)
    constrain = posterior.constrain.bind()
    result = estimate(run)
    weights, _ = relative_terms(run.log_weights.ravel())
    return PureWeightedDraws(
        draws=lax.map(lambda points: constrain.map(target.positions(points))[0], run.points),
        log_weights=without_nan(run.log_weights),
        final_means=target.positions(run.final_means),
        log_z=result.log_z,
        se=result.se,
        ess=jnp.where(result.log_z > -jnp.inf, weights.size / jnp.mean(weights**2), 0),
        pareto_k=result.pareto_k,
        num_nan=run.num_nan + count_nan(run.log_weights),
        status=result.status,
    )


def expectation(log_weights: Any, values: Any, *, pooled: bool) -> Expectation:
    """The weighted mean of ``values`` over their first two axes."""
    if values.shape[:2] != log_weights.shape:
        raise InputError(
            f"values must begin with the axes (iteration, member) = {log_weights.shape}, "
            f"not {values.shape}. Compute them from .draws."
        )
    return _expectation(log_weights, values, pooled)


@jax.jit(static_argnames="pooled")
def _expectation(log_weights: Array, values: Array, pooled: bool) -> Expectation:
    if values.ndim > 2:
        return jax.vmap(lambda part: _expectation(log_weights, part, pooled), 2)(values)
    peak = log_weights.max(axis=None if pooled else 1, keepdims=True)
    weights = jnp.where(log_weights > -jnp.inf, jnp.exp(log_weights - peak), 0)
    # A draw outside the support may have no value at all.
    sums = jnp.where(weights > 0, weights * values, 0).sum(axis=1)
    masses = weights.sum(axis=1)
    if not pooled:
        sums, masses = sums / jnp.maximum(masses, 1), jnp.minimum(masses, 1)
    value = sums.sum() / masses.sum()
    residuals = (sums - value * masses) / masses.sum()
    if not pooled:
        # Normalising within an iteration leaves a bias that successive iterations share.
        batch = jnp.arange(len(residuals)) * MIN_ITERATIONS // len(residuals)
        residuals = jax.ops.segment_sum(residuals, batch, MIN_ITERATIONS)
    return Expectation(value, jnp.sqrt(len(residuals) * jnp.var(residuals, ddof=1)))
