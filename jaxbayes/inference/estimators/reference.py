"""Where a path to the posterior starts: the prior, or a working prior in its place."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays, laplace, prior
from jaxbayes.inference.estimators import runs
from jaxbayes.inference.estimators.base import Options
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model
from jaxbayes.inference.prior import Split
from jaxbayes.inference.status import inherit
from jaxbayes_kernels import priors, random

_WIDENING = 3.0


def check(model: Model, options: Options) -> None:
    """Refuse a model with nowhere to start from, or too few particles."""
    runs.run_size(model, options)
    if not all(map(arrays.all_finite, options.proposal or ())):
        raise InputError("The proposal needs a finite mean and a positive definite covariance.")
    if options.proposal is None and not (
        model.source.has_prior or laplace.applies(model.posterior)
    ):
        raise InputError(
            f"Method {options.method!r} needs somewhere to start, and this model has neither a "
            "prior to draw from nor a Laplace fit. Build it with prior=jb.Prior(sample, "
            "log_density), or pass proposal=jb.Gaussian.from_covariance(mean, covariance)."
        )


def choose(
    model: Model, proposal: Gaussian | None, *, widen: bool
) -> tuple[Split, list[tuple[Array, Array]]]:
    """The proposal, else the prior, else the Laplace fit; and any checks that it must pass."""
    if proposal is not None:
        return _working_prior(model, proposal, _draw_normal, Gaussian.log_density), []
    if model.source.has_prior:
        return prior.split(model), []
    fit = laplace.laplace(model)
    family = (_draw_wide, _wide_log_density) if widen else (_draw_normal, Gaussian.log_density)
    return _working_prior(model, fit.gaussian, *family), [inherit(fit.status)]


def _working_prior(
    model: Model,
    gaussian: Gaussian,
    draw_fn: Callable[[Gaussian, Array], Array],
    log_density_fn: Callable[[Gaussian, Array], Array],
) -> Split:
    """Factor the density as a working prior times the rest (*Frontiers* 12.3.22)."""

    def log_rest(inputs: tuple[Program, Any], position: Array) -> Array:
        density, gaussian = inputs
        return density.bind()(position) - log_density_fn(gaussian, position)

    start = model.posterior.start
    gaussian = Gaussian(*(jnp.asarray(leaf, start.dtype) for leaf in gaussian))
    return Split(
        Program.trace(draw_fn, gaussian, jax.eval_shape(jax.random.key, 0)),
        Program.trace(log_density_fn, gaussian, start),
        Program.trace(log_rest, (model.posterior.density, gaussian), start),
    )


def _draw_normal(gaussian: Gaussian, key: Array) -> Array:
    return gaussian.sample(key, 1)[0][0]


def _draw_wide(gaussian: Gaussian, key: Array) -> Array:
    """A Student-t with four degrees of freedom along each axis, by its closed-form quantile."""
    u = random.uniform(key, gaussian.mean.shape, gaussian.mean.dtype)
    root = jnp.sqrt(4 * u * (1 - u))
    size = 2 * jnp.sqrt(jnp.maximum(jnp.cos(jnp.arccos(root) / 3) / root - 1, 0))
    return gaussian.colour(_WIDENING * jnp.sign(u - 0.5) * size)


def _wide_log_density(gaussian: Gaussian, position: Array) -> Array:
    terms = priors.student_t_log_density(gaussian.whiten(position), 4.0, 0.0, _WIDENING)
    return terms.sum() - gaussian.log_determinant
