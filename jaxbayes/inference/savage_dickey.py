"""`savage_dickey`: the Bayes factor for a point null, from the larger model alone."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays, estimators, host, prior, starts
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.estimators import PureBayesFactor
from jaxbayes.inference.estimators.base import Estimate, Options, estimate_from
from jaxbayes.inference.estimators.draws import as_positions, check_interior, verdict
from jaxbayes.inference.model import Model
from jaxbayes.inference.ordinate import log_ordinate
from jaxbayes.inference.ratios import BayesFactor
from jaxbayes.inference.sampling import posterior_draws
from jaxbayes.inference.status import Status

_PRIOR_SHAPE = (4, 8192)


class _Null(NamedTuple):
    """A null hypothesis on the unconstrained scale."""

    pinned: np.ndarray
    point: Array
    holds: dict[str, Array]
    """For each name, whether fixing those coordinates does fix it at its null value."""


def savage_dickey(
    model: Model, null: Mapping[str, Any], *, draws: Any = None, seed: int = 0
) -> BayesFactor:
    """The Bayes factor for a point null against the model that contains it.

    It is the marginal posterior density at the null value over the marginal prior density
    there (Dickey 1971). The null model is taken to have the same likelihood and, for the
    remaining parameters, this model's prior *conditional on the null value*. That is their
    usual prior if they are independent of the pinned ones. For any other null model, estimate
    both evidences and use `compare`.

    Parameters
    ----------
    model
        It needs a proper prior that can be drawn from.
    null
        Constrained values by name. A number pins every element, an array gives each its own
        value, and a dict from index to value pins only some: ``{"beta": {2: 0.0}}``.
    draws
        Posterior draws, as for `evidence`. Without them the default sampler runs.
    """
    arrays.refuse_tracing("savage_dickey", "savage_dickey", model, null, draws, seed)
    key = arrays.seed_key(seed)
    _check(model)
    with host.clear_failures():
        result, of_draws = _run(key, starts.check_start(model), null, draws)
    status = Status(int(result.status))
    messages: tuple[str, ...] = () if status is Status.OK else (status.message,)
    if of_draws is not Status.OK:
        messages = (f"{Status.UNRELIABLE_DRAWS.cause} {of_draws.message}", *messages)
    if messages:
        text = " ".join(["Unreliable Bayes factor.", *messages])
        warnings.warn(text, ReliabilityWarning, stacklevel=2)
    return BayesFactor(float(result.log_z), float(result.se), not messages, messages)


def pure_savage_dickey(
    key: Array, model: Model, null: Mapping[str, Any], *, draws: Any = None
) -> PureBayesFactor:
    """The pure twin of `jaxbayes.savage_dickey`. The null's values may be traced."""
    _check(model)
    located = _locate(model, null)
    sample_key, key = jax.random.split(key)
    positions, check = estimators._positions(sample_key, model, draws)
    holds = jnp.stack(list(located.holds.values())).all()
    result = _estimate(key, model, positions, located)
    result = result.requiring(check, (holds, Status.FAR_FROM_NULL))
    return PureBayesFactor(result.log_z, result.se, result.status)


def _run(key: Array, model: Model, null: Mapping[str, Any], draws: Any) -> tuple[Estimate, Status]:
    """The estimate, and the verdict on its draws."""
    located = _locate(model, null)
    for name, holds in located.holds.items():
        if not holds:
            raise InputError(
                f"null[{name!r}] must lie strictly inside its support, which must not depend on "
                "anything left free. Estimate each model's evidence, and use jb.compare."
            )
    draws_key, key = jax.random.split(key)
    positions, of_draws = _posterior(draws_key, model, draws)
    result = _estimate(key, model, positions, located)
    if draws is not None:
        # The bridge sets the draws against the density.
        bridge = estimators.estimate(draws_key, model, Options("bridge"), positions)
        own = bridge.status != Status.FOREIGN_DRAWS.value
        result = result.requiring((own, Status.FOREIGN_DRAWS))
    return jax.device_get(result), of_draws


def _posterior(key: Array, model: Model, draws: Any) -> tuple[Array, Status]:
    if draws is not None:
        positions = as_positions(model, draws)
        check_interior(model, positions)
        return positions, verdict(draws)
    if derivative_problem(model.posterior.density, 1):
        raise InputError(
            "This model has no derivative, so the default sampler cannot run. "
            "Pass posterior draws from any sampler as draws=."
        )
    fit = posterior_draws(key, model)
    return jnp.asarray(fit.positions), verdict(fit)


def _check(model: Model) -> None:
    estimators.check_proper(model)
    prior.check_prior(model)


def _estimate(key: Array, model: Model, positions: Array, null: _Null) -> Estimate:
    split = prior.split(model)
    densities = model.posterior.density, split.log_prior
    return _ratio(key, *densities, split.draw, positions, null.pinned, null.point)


@jax.jit
def _ratio(
    key: Array,
    density: Program,
    log_prior: Program,
    draw: Program,
    positions: Array,
    pinned: Array,
    point: Array,
) -> Estimate:
    """Both ordinates are on the unconstrained scale, since the Jacobian cancels."""
    after = log_ordinate(density, positions, pinned, point)
    from_prior = draw.bind().map_draws(jax.random.split(key, _PRIOR_SHAPE))
    before = log_ordinate(log_prior, from_prior, pinned, point)
    # The user supplied no prior draws, so the remedy for any fault in them is the same.
    usable = before.status == Status.OK.value
    before = before._replace(status=jnp.where(usable, before.status, Status.FAR_FROM_NULL.value))
    return estimate_from(after.log_value - before.log_value, after, before)


def _locate(model: Model, null: Mapping[str, Any]) -> _Null:
    if not isinstance(null, Mapping) or not null:
        raise InputError(f"null must be a dict of values, such as {{'beta': 0.0}}, not {null!r}.")
    coordinates = model.unflatten(np.arange(model.dimension))
    elements, pinned = {}, []
    for name, value in null.items():
        check_choice("parameter in null", name, model.shapes)
        elements[name] = index, _ = _elements(name, value, model.shapes[name])
        owned, whole = coordinates[name], len(index) == math.prod(model.shapes[name])
        if not whole and owned.shape != model.shapes[name]:
            raise InputError(f"The elements of {name!r} constrain each other, so pin all of them.")
        pinned += (owned.ravel() if whole else owned.ravel()[index]).tolist()
    order = np.array(pinned)
    return _Null(order, *_null_point(*model.posterior[1:4], elements, order))


def _elements(name: str, value: Any, shape: tuple[int, ...]) -> tuple[np.ndarray, Array]:
    """The flat indices that a null value pins, and the value for each."""
    label, flat = f"null[{name!r}]", np.arange(math.prod(shape)).reshape(shape)
    indices, values = [], []
    for where, given in (value if isinstance(value, Mapping) else {(): value}).items():
        given = arrays.widened(given, label)
        try:
            indices.append(np.ravel(flat[where]))
            values.append(jnp.broadcast_to(given, np.shape(flat[where])).ravel())
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"{label} does not fit the parameter's shape, {shape}. Give a number, an array "
                "of that shape, or a dict from index to value, such as {0: 0.0}."
            ) from error
    index = np.concatenate(indices or [np.zeros(0, int)])
    if not 0 < len(index) == len(set(index.tolist())):
        raise InputError(f"{label} must name at least one element, and none twice.")
    return index, jnp.concatenate(values).astype(float)


@jax.jit
def _null_point(
    constrain: Program,
    unconstrain: Program,
    start: Array,
    elements: dict[str, tuple[Array, Array]],
    pinned: Array,
) -> tuple[Array, dict[str, Array]]:
    """The null's coordinates, and whether they give its values when the others have moved."""
    to_params = constrain.bind()
    params = dict(to_params(start)[0])
    for name, (index, values) in elements.items():
        params[name] = params[name].ravel().at[index].set(values).reshape(params[name].shape)
    point = unconstrain.bind()(params)[pinned]
    moved = start + np.random.default_rng(0).uniform(0.5, 1, len(start)).astype(start.dtype)
    returned = to_params(moved.at[pinned].set(point))[0]
    tolerance = float(jnp.finfo(start.dtype).eps) ** 0.5
    holds = {}
    for name, (index, values) in elements.items():
        scale = jnp.abs(values) + jnp.abs(to_params(start)[0][name].ravel()[index])
        error = jnp.abs(returned[name].ravel()[index] - values)
        holds[name] = jnp.all(error <= tolerance * scale + tolerance**2) & jnp.isfinite(point).all()
    return point, holds
