"""A model's prior and likelihood apart, for the estimators that start from the prior."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference.model import Model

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
    """Trace the prior and the likelihood."""
    check_prior(model)
    source, start = model.source, model.posterior.start

    def log_prior(data: Any, position: Array) -> Array:
        return jnp.asarray(source.log_prior(model.unflatten(position), data), start.dtype)

    def log_likelihood(data: Any, position: Array) -> Array:
        values = source.constrain(model.unflatten(position), data)
        params = {name: values[name] for name in model.shapes}
        return jnp.asarray(source.log_likelihood(params, data), start.dtype)

    densities = (Program.trace(fn, model.data, start) for fn in (log_prior, log_likelihood))
    return Split(_trace_draw(model), *densities)


def starting_points(model: Model) -> Program | None:
    """The prior's `Split.draw`, for a search that can do without it."""
    if not model.source.has_prior or model.improper:
        return None
    try:
        return _trace_draw(model)
    except NotImplementedError:
        # A NumPyro distribution need not have a sampler.
        return None


@jax.jit
def draws(key: Array, draw: Program) -> Array:
    """A batch of positions from the prior."""
    return draw.bind().map(jax.random.split(key, _BATCH))


def _trace_draw(model: Model) -> Program:
    def draw(data: Any, key: Array) -> Array:
        return model.flatten(model.source.unconstrain(model.source.sample_prior(key, data), data))

    return Program.trace(draw, model.data, jax.eval_shape(jax.random.key, 0))
