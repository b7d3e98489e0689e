"""A model's prior and likelihood apart, for the estimators that start from the prior."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import InputError, first_line
from jaxbayes.core.program import Program
from jaxbayes.inference import host, tracing
from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import DensitySource, Source

_BATCH = 512


class Split(NamedTuple):
    """The two factors of a model's density, over positions."""

    draw: Program
    """A key to a position drawn from the prior."""
    log_prior: Program
    """Jacobian included."""
    log_likelihood: Program


def check_prior(model: Model) -> None:
    """Refuse a model that cannot draw from its prior."""
    if not model.source.has_prior:
        raise InputError(
            "This method must draw from the prior. Build the model with "
            "prior=jb.Prior(sample, log_density), or with jb.Model.from_numpyro."
        )
    model.check_unchanged()


def split(model: Model) -> Split:
    """Trace the prior and the likelihood. A plain model's prior density may be plain Python."""
    check_prior(model)
    return Split(_trace_draw(model), *densities(model))


def densities(model: Model) -> tuple[Program, Program]:
    """`Split.log_prior` and `Split.log_likelihood`, for a model that has a prior."""
    source = model.source
    if not isinstance(source, DensitySource):
        return _trace_densities(model, source)

    def plain(reason: str) -> tuple[Program, Program]:
        assert source.prior is not None
        fn = source.prior.log_density
        prior = source.prior._replace(log_density=lambda *given: host.call(fn, given, (), reason))
        with tracing.naming_shapes(source, model.data):
            arguments = (source.init,) if model.data is None else (source.init, model.data)
            _check_scalar(host.call_now(fn, arguments))
        return _trace_densities(model, replace(source, prior=prior))

    return tracing.with_fallback(lambda: _trace_densities(model, source), plain, model.data)


def starting_points(model: Model) -> Program | None:
    """The prior's `Split.draw`, for a search that can do without it."""
    if not model.source.has_prior or model.improper:
        return None
    try:
        return _trace_draw(model)
    except InputError:
        return None


@jax.jit
def draws(key: Array, draw: Program) -> Array:
    """A batch of positions from the prior."""
    return draw.bind().map(jax.random.split(key, _BATCH))


def _trace_densities(model: Model, source: Source) -> tuple[Program, Program]:
    start = model.posterior.start

    def log_prior(data: Any, position: Array) -> Array:
        value = source.log_prior(model.unflatten(position), data)
        return jnp.asarray(_check_scalar(value), start.dtype)

    def log_likelihood(data: Any, position: Array) -> Array:
        values = source.constrain(model.unflatten(position), data)
        params = {name: values[name] for name in model.shapes}
        return jnp.asarray(source.log_likelihood(params, data), start.dtype)

    with tracing.naming_shapes(source, model.data):
        prior = Program.trace(log_prior, model.data, start)
        return prior, Program.trace(log_likelihood, model.data, start)


def _check_scalar(value: Any) -> Any:
    if value is None or jnp.shape(value) != ():
        raise InputError("The prior's log_density must return a scalar. Sum its terms.")
    return value


def _trace_draw(model: Model) -> Program:
    def draw(data: Any, key: Array) -> Array:
        params = _checked_draw(model, key, data)
        free = model.source.unconstrain(params, data)
        return model.flatten(free).astype(model.posterior.start.dtype)

    program = Program.trace(draw, model.data, jax.eval_shape(jax.random.key, 0))
    if program.fixed_outputs() is not None:
        raise InputError("The prior's sample function ignores its key. Draw with jax.random.")
    return program


def _checked_draw(model: Model, key: Array, data: Any) -> dict[str, Array]:
    try:
        params = model.source.sample_prior(key, data)
    except Exception as error:
        raise InputError(
            f"Drawing from the prior failed ({first_line(error)}). This method needs a sampler "
            "for every parameter, written with jax.random."
        ) from error
    for name, shape in model.shapes.items():
        if (
            not isinstance(params, Mapping)
            or name not in params
            or jnp.shape(params[name]) != shape
        ):
            raise InputError(
                f"The prior's sample function must return a dict in which {name!r} has "
                f"shape {shape}."
            )
    return params
