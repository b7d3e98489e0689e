"""Bridge sampling: between a posterior and a normal, and between two embedded models."""

import math
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.program import Program
from jaxbayes.inference.diagnostics import ess_of_mean
from jaxbayes.inference.estimators.base import Estimate, Estimator, estimate_from, halves, mean_of
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.status import Status
from jaxbayes_kernels import priors, random, special

_BISECTIONS = 48


class Side(NamedTuple):
    """One of the two models in an embedded bridge."""

    density: Program
    positions: Array
    approximation: Gaussian | None


@partial(jax.jit, static_argnames="num_draws")
def optimal(
    key: Array, density: Program, positions: Array, proposal: Gaussian | None, num_draws: int
) -> Estimate:
    """Meng and Wong's (1996) optimal bridge to a normal proposal.

    With ``a`` and ``b`` the log ratios of posterior to proposal at the proposal's and the
    posterior's draws, ``r = log Z`` solves ``mean sigmoid(a - r + c) = exp(c) mean
    sigmoid(r - b - c)``, where ``exp(c)`` is the ratio of effective posterior draws to
    proposal draws. One side falls with ``r`` and the other rises, so bisection cannot fail.
    """
    if proposal is None:
        fitting, positions = halves(positions)
        proposal = Gaussian.from_draws(fitting)
    bound = density.bind()
    proposed, log_proposal = proposal.sample(key, num_draws)
    b = bound.map_draws(positions) - proposal.log_density(positions)
    shift = b.mean()
    a, b = bound.map(proposed) - log_proposal - shift, b - shift
    valid, a = jnp.all(a < jnp.inf), jnp.where(a < jnp.inf, a, -jnp.inf)
    c = jnp.log(jnp.clip(jnp.nan_to_num(ess_of_mean(b)), 1, b.size) / num_draws)

    def halve(_: int, bracket: tuple[Array, Array]) -> tuple[Array, Array]:
        low, high = bracket
        r = (low + high) / 2
        above = jax.nn.sigmoid(a - r + c).mean() > jnp.exp(c) * jax.nn.sigmoid(r - b - c).mean()
        return jnp.where(above, r, low), jnp.where(above, high, r)

    bracket = b.min() - 50, jnp.maximum(a.max(), b.max()) + 50
    r, _ = lax.fori_loop(0, _BISECTIONS, halve, bracket)
    # The terms are bounded, so a long tail among them matters only through their number.
    numerator = mean_of(special.log_sigmoid(a - r + c), math.inf)
    denominator = mean_of(special.log_sigmoid(r - b - c), math.inf)
    log_z = shift + r - c + numerator.log_value - denominator.log_value
    return estimate_from(log_z, numerator, denominator).requiring(
        (jnp.isfinite(shift), Status.DRAWS_OUTSIDE_SUPPORT), (valid, Status.NAN_DENSITY)
    )


@partial(jax.jit, static_argnames="order")
def embedded(key: Array, small: Side, large: Side, order: tuple[int, ...]) -> Estimate:
    """The log Bayes factor of a model against one that embeds it (*Frontiers* 14.1.8).

    The small model's posterior is completed by a pseudo-posterior for the extra coordinates:
    their conditional under the large model's normal approximation. The bridge function is one
    over the sum of the two completed approximations, and is not iterated. The displayed
    estimator in the book swaps its two samples; this follows the integral above it.

    ``order`` lists the large model's coordinates, with those of the small one first.
    """
    small_positions, small_normal = _approximated(small)
    large_positions, large_normal = _approximated(large)
    shared = small_positions.shape[-1]
    index = jnp.array(order)
    # With the shared coordinates first, the last whitened ones are the conditional's residuals.
    joint = Gaussian.from_root(large_normal.mean[index], large_normal.factor[index].T)
    log_conditional_scale = jnp.sum(jnp.log(jnp.diagonal(joint.factor)[shared:]))

    def log_pseudo_and_bridge(points: Array) -> tuple[Array, Array]:
        residuals = joint.whiten(points)[..., shared:]
        log_pseudo = priors.normal_log_density(residuals).sum(axis=-1) - log_conditional_scale
        completed = small_normal.log_density(points[..., :shared]) + log_pseudo
        return log_pseudo, -jnp.logaddexp(completed, joint.log_density(points))

    points = large_positions[..., index]
    log_small = small.density.bind().map_draws(points[..., :shared])
    numerator = mean_of(log_small + sum(log_pseudo_and_bridge(points)))

    marginal = Gaussian(joint.mean[:shared], joint.factor[:shared, :shared])
    noise = random.normal(key, (*small_positions.shape[:2], len(order) - shared), points.dtype)
    points = joint.colour(jnp.concatenate([marginal.whiten(small_positions), noise], axis=-1))
    log_large = large.density.bind().map_draws(points[..., jnp.argsort(index)])
    denominator = mean_of(log_large + log_pseudo_and_bridge(points)[1])
    return estimate_from(numerator.log_value - denominator.log_value, numerator, denominator)


def _approximated(side: Side) -> tuple[Array, Gaussian]:
    if side.approximation is not None:
        return side.positions, side.approximation
    fitting, positions = halves(side.positions)
    return positions, Gaussian.from_draws(fitting)


ESTIMATORS = {
    "bridge": Estimator(
        lambda key, model, options, positions: optimal(
            key,
            model.posterior.density,
            positions,
            options.proposal,
            options.num_draws or positions.shape[0] * positions.shape[1],
        ),
        ("draws", "num_draws", "proposal"),
    )
}
