"""Estimators that need no posterior draws: the prior mean and importance sampling."""

import math
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.inference import laplace
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options, estimate_from
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.laplace import Laplace
from jaxbayes.inference.means import mean_of, relative_terms
from jaxbayes.inference.model import Model
from jaxbayes.inference.prior import check_prior
from jaxbayes.inference.proposals import adapted, student
from jaxbayes.inference.status import Status, first_failure, inherit
from jaxbayes_kernels import priors, quasirandom, special

_QMC_DRAWS = 8192
_ADAPTED_DRAWS = 8192
# Fewer and longer scrambles are more precise, but too skewed for their spread to show it.
_NUM_SCRAMBLES = 64
# The default has a better estimator to fall back on, so it asks for a finite variance.
_QMC_MAX_PARETO_K = 0.5


@partial(jax.jit, static_argnames="num_draws")
def prior_mean(key: Array, log_likelihood: Program, num_draws: int) -> Estimate:
    """The mean likelihood over draws from the prior (*Frontiers* 14.1.5)."""
    mean = mean_of(log_likelihood.bind().map(jax.random.split(key, num_draws)))
    return estimate_from(mean.log_value, mean)


@partial(jax.jit, static_argnames="num_draws")
def importance(key: Array, density: Program, proposal: Gaussian, num_draws: int) -> Estimate:
    """Importance sampling from a normal proposal (*Frontiers* 14.1.6)."""
    positions, log_proposal = proposal.sample(key, num_draws)
    mean = mean_of(density.bind().map(positions) - log_proposal)
    return estimate_from(mean.log_value, mean)


@partial(jax.jit, static_argnames="num_draws")
def quasi_random(
    key: Array, density: Program, fit: Laplace, num_draws: int = _QMC_DRAWS
) -> Estimate:
    """Importance sampling on scrambled Sobol points, around the Laplace fit.

    The proposal is an equal mixture of that normal and a Student-t with four degrees of
    freedom, which bounds the weights of any posterior with lighter tails. Each point is
    paired with its reflection, which cancels skewness. The estimate is divided by the same
    rule's estimate of the normal's mass, which is one, so only the departure from normality
    adds error. The standard error comes from the spread over independent scrambles.
    """
    dimension, dtype = len(fit.origin), fit.origin.dtype
    num_pairs = max(4, 2 ** math.ceil(math.log2(num_draws / (2 * _NUM_SCRAMBLES))))
    cells = _sobol_cells(dimension + 2, num_pairs)
    keys = jax.random.split(key, _NUM_SCRAMBLES)
    cube = jax.vmap(lambda key: quasirandom.scramble(key, cells, dtype))(keys)

    # Each half of a Sobol net is a net. A chi-square on four degrees is two exponentials.
    is_student = np.arange(num_pairs) >= num_pairs // 2
    chi_square = -2 * jnp.log(cube[..., -1] * cube[..., -2])
    stretch = jnp.where(is_student, jnp.sqrt(4 / chi_square), 1)
    standard = special.ndtri(cube[..., :dimension]) * stretch[..., None]
    log_normal = priors.normal_log_density(standard).sum(axis=-1)
    log_proposal = jnp.logaddexp(log_normal, student.log_density(standard)) - math.log(2)

    both = jnp.concatenate([standard, -standard], axis=1)
    far = student.far_points(dimension, dtype)
    points = jnp.concatenate([far, both.reshape(-1, dimension)])
    log_target = density.bind().map(fit.gaussian.colour(points)) - fit.log_peak
    log_weights = log_target[len(far) :].reshape(_NUM_SCRAMBLES, -1) - jnp.tile(log_proposal, 2)
    mean = mean_of(log_weights.ravel(), _QMC_MAX_PARETO_K)
    weights, _ = relative_terms(log_weights)
    controls, log_control = relative_terms(log_normal - log_proposal)
    residuals = weights.mean(axis=1) - controls.mean(axis=1)
    variance = jnp.var(residuals, ddof=1) / _NUM_SCRAMBLES + fit.rival_mass**2
    log_z = fit.log_peak + fit.gaussian.log_determinant + mean.log_value - log_control
    estimate = estimate_from(log_z, mean._replace(relative_variance=variance))
    estimate = estimate._replace(bias=jnp.minimum(estimate.bias + fit.rival_mass, estimate.se))
    light_tails = student.covers(far, log_target, mean.log_value)
    return estimate.requiring(
        inherit(fit.status), inherit(mean.status), (light_tails, Status.HEAVY_WEIGHTS)
    )


@jax.jit
def from_adapted(drawn: adapted.Weighed, fit: Laplace) -> Estimate:
    """Importance sampling from a mixture that other draws have adapted to the posterior."""
    mean = mean_of(drawn.log_weights)
    mean = mean._replace(relative_variance=mean.relative_variance + fit.third_mass**2)
    estimate = estimate_from(fit.log_peak + fit.gaussian.log_determinant + mean.log_value, mean)
    estimate = estimate._replace(bias=jnp.minimum(estimate.bias + fit.third_mass, estimate.se))
    far = student.far_points(len(fit.origin), fit.origin.dtype)
    light_tails = student.covers(far, drawn.log_far, mean.log_value)
    return estimate.requiring(
        inherit(adapted.status(fit)), inherit(mean.status), (light_tails, Status.HEAVY_WEIGHTS)
    )


def _run_adaptive(key: Array, model: Model, options: Options, _: None) -> Estimate:
    (first, second), density = jax.random.split(key), model.posterior.density
    fit = laplace.laplace(model)
    mixture = adapted.adapt(first, density, fit)
    count = options.num_draws or _ADAPTED_DRAWS
    return from_adapted(adapted.weigh(second, density, fit, mixture, count), fit)


def _run_qmc(key: Array, model: Model, options: Options, _: None) -> Estimate:
    fit = laplace.laplace(model)
    return quasi_random(key, model.posterior.density, fit, options.num_draws or _QMC_DRAWS)


def _run_laplace(key: Array, model: Model, _: Options, __: None) -> Estimate:
    """The approximation has no Monte Carlo error. Its own is measured by a small ``"qmc"`` run."""
    fit = laplace.laplace(model)
    normaliser = model.dimension * math.log(2 * math.pi) / 2
    log_z = fit.log_peak + fit.gaussian.log_determinant + normaliser
    check = quasi_random(key, model.posterior.density, fit, 1024)
    error = jnp.hypot(log_z - check.log_z, check.se)
    status = first_failure(inherit(fit.status), (check.reliable, Status.APPROXIMATION))
    return Estimate(log_z, error, status, check.pareto_k, error)


def _run_prior(key: Array, model: Model, options: Options, _: None) -> Estimate:
    def log_likelihood(data: Any, key: Array) -> Array:
        return model.source.log_likelihood(model.source.sample_prior(key, data), data)

    draw = Program.trace(log_likelihood, model.data, key)
    return prior_mean(key, draw, options.num_draws or 20_000)


def _run_importance(key: Array, model: Model, options: Options, _: None) -> Estimate:
    proposal, checks = options.proposal, []
    if proposal is None:
        fit = laplace.laplace(model)
        proposal, checks = fit.gaussian, [inherit(fit.status)]
    result = importance(key, model.posterior.density, proposal, options.num_draws or 20_000)
    return result.requiring(*checks)


ESTIMATORS = {
    "laplace": Estimator(_run_laplace),
    "qmc": Estimator(_run_qmc, ("num_draws",)),
    "adaptive": Estimator(_run_adaptive, ("num_draws",)),
    "prior": Estimator(_run_prior, ("num_draws",), lambda model, _: check_prior(model)),
    "importance": Estimator(_run_importance, ("num_draws", "proposal")),
}


@cache
def _sobol_cells(dimension: int, num_points: int) -> np.ndarray:
    from scipy.stats import qmc

    return (qmc.Sobol(dimension, scramble=False).random(num_points) * num_points).astype(np.int32)
