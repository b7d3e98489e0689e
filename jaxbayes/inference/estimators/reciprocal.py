"""Estimators that average an unbiased estimate of ``1 / Z`` over posterior draws."""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from scipy.special import gammainc

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options, estimate_from, halves
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.means import mean_of
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status, first_failure, inherit


@partial(jax.jit, static_argnames="truncate")
def gelfand_dey(
    key: Array, density: Program, positions: Array, proposal: Gaussian | None, truncate: bool
) -> Estimate:
    """The mean of a normal density over the posterior's (*Frontiers* 14.1.9).

    Truncating the normal to an ellipsoid, which the book does not do, keeps the variance
    finite when the posterior has the lighter tails. The identity holds only if the posterior
    is positive wherever the normal is, so draws from the normal check that.
    """
    if proposal is None:
        fitting, positions = halves(positions)
        proposal = Gaussian.from_draws(fitting)
    bound = density.bind()
    estimate, trials, inside = _mean(key, proposal, positions, bound.map_draws(positions), truncate)
    supported = jnp.all(jnp.isfinite(bound.map(trials)) | ~inside)
    return estimate._replace(
        status=first_failure(inherit(estimate.status), (supported, Status.POOR_OVERLAP))
    )


@jax.jit
def from_values(key: Array, positions: Array, log_target: Array) -> Estimate:
    """The truncated estimator, given the log density at each draw and nowhere else.

    The sign of a bound that was not declared is that the normal reaches past all of the draws.
    """
    fitting, kept = halves(positions)
    estimate, trials, inside = _mean(
        key, Gaussian.from_draws(fitting), kept, halves(log_target)[1], True
    )
    beyond = (trials < positions.min(axis=(0, 1))) | (trials > positions.max(axis=(0, 1)))
    # By chance, a new draw is the least or the greatest about twice in as many as there are.
    expected = 2 * positions.shape[-1] / log_target.size
    within = jnp.mean(beyond.any(axis=1), where=inside) <= 4 * expected + estimate.se / 2
    return estimate.requiring((within, Status.UNDECLARED_BOUND))


def _mean(
    key: Array, normal: Gaussian, positions: Array, log_target: Array, truncate: bool
) -> tuple[Estimate, Array, Array]:
    """The estimate, then draws from the normal and whether each is inside the ellipsoid."""
    dimension = positions.shape[-1]
    limit = dimension + math.sqrt(2 * dimension) if truncate else math.inf
    log_mass = math.log(gammainc(dimension / 2, limit / 2))

    def inside(points: Array) -> Array:
        return jnp.sum(normal.whiten(points) ** 2, axis=-1) < limit

    log_terms = normal.log_density(positions) - log_mass - log_target
    mean = mean_of(jnp.where(inside(positions), log_terms, -jnp.inf))
    finite = jnp.isfinite(log_target).all()
    estimate = estimate_from(-mean.log_value, mean).requiring(
        (finite, Status.DRAWS_OUTSIDE_SUPPORT)
    )
    trials, _ = normal.sample(key, 1024)
    return estimate, trials, inside(trials)


def _run(key: Array, model: Model, options: Options, positions: Array) -> Estimate:
    truncate = options.truncate is not False
    return gelfand_dey(key, model.posterior.density, positions, options.proposal, truncate)


ESTIMATORS = {"gelfand_dey": Estimator(_run, ("draws", "proposal", "truncate"))}
