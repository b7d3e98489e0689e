"""MAMIS and PMC as pure functions of a model, and as evidence estimators."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.core.program import is_traced
from jaxbayes.inference import arrays, laplace
from jaxbayes.inference.estimators import mamis as markov
from jaxbayes.inference.estimators import pmc as resampling
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options
from jaxbayes.inference.estimators.weighted import MIN_ITERATIONS, PureWeightedDraws, summarise
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model, Posterior, check_model
from jaxbayes.inference.status import Status, first_failure, inherit
from jaxbayes_kernels import random
from jaxbayes_kernels.batching import chunked

NUM_ITERATIONS = 500
EPOCH_LENGTH = 10
MOVE_SCALE = 2.0
_SIZE = 100
_MAX_COORDINATES = 2 * 10**8
# Narrow members follow a bent posterior, and wide ones bound the weights in its tails.
_MAMIS_SCALES = (0.5, 4.0)


def mamis(
    key: Array,
    model: Model,
    *,
    size: int | None = None,
    num_iterations: int = NUM_ITERATIONS,
    epoch_length: int = EPOCH_LENGTH,
    start: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    move_scale: ArrayLike = MOVE_SCALE,
    proposal: Gaussian | None = None,
) -> PureWeightedDraws:
    """The pure twin of `jaxbayes.mamis`, with the same options."""
    size, start = _population(model, size, start, num_iterations)
    check_count("epoch_length", epoch_length)
    scales = np.geomspace(*_MAMIS_SCALES, size) if scales is None else scales
    settings = _positive("scales", scales, (size,)), _positive("move_scale", move_scale, ())
    counts = num_iterations, min(epoch_length, num_iterations)
    return _run(key, model, *_frame(model, proposal), start, settings, markov.run, counts)


def pmc(
    key: Array,
    model: Model,
    *,
    size: int | None = None,
    num_iterations: int = NUM_ITERATIONS,
    start: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    proposal: Gaussian | None = None,
) -> PureWeightedDraws:
    """The pure twin of `jaxbayes.pmc`, with the same options."""
    size, start = _population(model, size, start, num_iterations)
    # On a normal posterior the weights vary least at sqrt(3). Wider steps guard against a skewed
    # tail, at a cost that compounds with the dimension.
    scales = 2 + 3 / model.dimension if scales is None else scales
    settings = (_positive("scales", scales, (size,)),)
    counts = (num_iterations,)
    return _run(key, model, *_frame(model, proposal), start, settings, resampling.run, counts)


def _run(key: Array, model: Model, *arguments: Any) -> PureWeightedDraws:
    result = _sample(key, model.posterior, *arguments)
    if model.improper:
        undefined = jnp.full_like(result.log_z, jnp.nan)
        return result._replace(log_z=undefined, se=undefined)
    return result


@jax.jit(static_argnames=("run_fn", "counts"))
def _sample(
    key: Array,
    posterior: Posterior,
    proposal: Gaussian,
    fit_status: Array,
    start: Array | None,
    settings: tuple[Array, ...],
    run_fn: Callable[..., Any],
    counts: tuple[int, ...],
) -> PureWeightedDraws:
    start_key, key = jax.random.split(key)
    if start is None:
        standard = random.normal(start_key, (len(proposal.mean), len(settings[0])))
    else:
        standard = proposal.whiten(start).T
    # One run is already vectorised, so a batch of long ones is faster in turn.
    in_turn = chunked(lambda *inputs: run_fn(*inputs, *counts), counts[0] * standard.size)
    run = in_turn(key, posterior.density, proposal, standard, *settings)
    result = summarise(run, posterior, proposal)
    return result._replace(status=first_failure(inherit(fit_status), inherit(result.status)))


def _frame(model: Model, proposal: Gaussian | None) -> tuple[Gaussian, Any]:
    """The normal that sets the units, and the status of the fit that gave it."""
    if proposal is None:
        if not laplace.applies(model.posterior):
            raise InputError(
                "This model has no Laplace fit to set the population's units. Pass proposal=, a "
                "jb.Gaussian with about the posterior's centre and spread."
            )
        fit = laplace.laplace(model)
        return fit.gaussian, fit.status
    from jaxbayes.inference.estimators import _check_proposal

    _check_proposal(model, proposal)
    if not all(map(arrays.all_finite, proposal)):
        raise InputError("The proposal is not finite. Give it a positive definite covariance.")
    return proposal, np.int32(Status.OK)


def _population(model: Model, size: int | None, start: Any, num_iterations: int) -> tuple[int, Any]:
    """The checked number of members, and their positions if they are given."""
    check_model(model)
    check_count("num_iterations", num_iterations, least=MIN_ITERATIONS)
    if start is not None:
        start = _floats("start", start)
        if start.ndim != 2 or start.shape[1] != model.dimension or size not in (None, len(start)):
            raise InputError(
                f"start must have shape ({size or 'size'}, {model.dimension}), not {start.shape}: "
                "a row of unconstrained coordinates for each member. See model.unconstrain."
            )
        size = len(start)
    size = _SIZE if size is None else size
    check_count("size", size)
    if size * num_iterations * model.dimension > _MAX_COORDINATES:
        raise InputError(
            f"{size * num_iterations} draws of {model.dimension} coordinates pass the limit of "
            f"{_MAX_COORDINATES} numbers. Lower size or num_iterations."
        )
    return size, start


def _floats(name: str, value: Any) -> Any:
    array = arrays.widened(value, name).astype(jnp.result_type(float))
    if not is_traced(array) and not np.isfinite(array).all():
        raise InputError(f"{name} must be finite.")
    return array


def _positive(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    array = _floats(name, value)
    if array.shape not in ((), shape):
        each = f", or one for each of the {shape[0]} members" if shape else ""
        raise InputError(f"{name} must be one number{each}, not of shape {array.shape}.")
    if is_traced(array):
        return jnp.broadcast_to(array, shape)
    if np.min(array) <= 0:
        raise InputError(f"{name} must be positive, not {np.min(array)}.")
    return np.broadcast_to(array, shape)


def _budget(options: Options) -> dict[str, Any]:
    """``num_stages`` iterations, which share ``num_draws`` between them."""
    num_draws, num_iterations = options.num_draws, options.num_stages
    if num_iterations is None:
        needed = math.ceil(num_draws / _SIZE) if num_draws else NUM_ITERATIONS
        num_iterations = max(needed, MIN_ITERATIONS)
    check_count("num_stages", num_iterations, least=MIN_ITERATIONS)
    size = math.ceil(num_draws / num_iterations) if num_draws else _SIZE
    return {"size": size, "num_iterations": num_iterations}


def _evidence(
    sample_fn: Callable[..., PureWeightedDraws], key: Array, model: Model, options: Options, _: None
) -> Estimate:
    result = sample_fn(key, model, proposal=options.proposal, **_budget(options))
    return Estimate(result.log_z, result.se, result.status, result.pareto_k)


_READS = ("num_draws", "num_stages", "proposal")
ESTIMATORS = {
    "mamis": Estimator(partial(_evidence, mamis), _READS),
    "pmc": Estimator(partial(_evidence, pmc), _READS),
}
