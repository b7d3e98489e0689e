"""Drawing parameters from a model's prior, and data given them, for each kind of model."""

import copy
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, first_line
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays, starts
from jaxbayes.inference.model import Model
from jaxbayes.inference.numpyro_source import NumPyroSource
from jaxbayes.inference.sources import DensitySource

_SIMULATE = "simulate=, a function of (key, params, data) that returns new data"

DrawFn = Callable[[Array], tuple[Any, Any]]


class Joint(NamedTuple):
    """A model, and the process that its density claims to describe."""

    model: Model
    """Its data are what changes from one replication to the next."""
    draw: DrawFn
    """From a batch of keys to parameters and data sets, as NumPy arrays on a leading axis."""
    view: Callable[[Any], Any]
    """From one of those data sets to the data that a user's function gets."""
    from_sites: bool = True
    """Whether the model's own distributions draw the data, taking no notice of any factor."""


def of(model: Model, simulate: Callable[..., Any] | None) -> Joint:
    """The joint distribution of a model, or the reason that it has none."""
    if model.improper:
        raise InputError(
            f"Calibration draws from the prior, and that of {', '.join(map(repr, model.improper))} "
            "is improper or not normalised. Give it a proper prior."
        )
    if isinstance(model.source, DensitySource) or simulate is not None:
        return _given(model, simulate)
    if model.observed() is None:
        raise InputError(
            "The model has no observed variable to simulate, or one whose value depends on a "
            f"parameter. Observe the data through their distribution, or pass {_SIMULATE}."
        )
    if isinstance(model.source, NumPyroSource):
        return _of_numpyro(model, model.source)
    return _of_pymc(model)


def _given(model: Model, simulate: Any) -> Joint:
    if not isinstance(model.source, DensitySource | NumPyroSource):
        raise InputError("A PyMC model simulates its own observed variables. Leave out simulate=.")
    needs = {
        "its observations in data=": model.data is not None,
        "prior=jb.Prior(sample, log_density)": model.source.has_prior,
    }
    fixes = [f"build the model with {what}" for what, present in needs.items() if not present]
    fixes += [] if callable(simulate) else [f"pass jb.sbc {_SIMULATE}"]
    if fixes:
        raise InputError(f"To calibrate this model, {', and '.join(fixes)}.")
    model.check_unchanged()

    def sample_prior(key: Array, data: Any) -> Any:
        params = model.source.sample_prior(key, data)
        for name, shape in model.shapes.items():
            if not isinstance(params, Mapping) or np.shape(params.get(name, [])) != shape:
                raise InputError(
                    f"The prior's sample function must return a dict in which {name!r} has "
                    f"shape {shape}."
                )
        return {name: params[name] for name in model.shapes}

    def sample_data(key: Array, data: Any, params: Any) -> Any:
        return _completed(simulate(key, params, data), data)

    def draw(keys: Array) -> tuple[Any, Any]:
        prior_keys, data_keys = jax.vmap(jax.random.split, out_axes=1)(keys)
        params = _each(sample_prior, "The prior's sample function", model.data, prior_keys)
        datasets = _each(sample_data, "simulate", model.data, data_keys, params)
        return params, jax.tree.map(_promoted, datasets, model.data)

    # Data that happen to be whole numbers may be simulated as floats, which needs a new trace.
    example = draw(jax.random.split(jax.random.key(0), 1))[1]
    typed = jax.tree.map(lambda own, new: own.astype(new.dtype), model.data, example)
    return Joint(model.with_data(typed), draw, lambda data: data, from_sites=False)


def _promoted(new: np.ndarray, own: Array) -> np.ndarray:
    """Simulated values in the widest type that holds both them and the model's own."""
    kinds = {new.dtype.kind, own.dtype.kind}
    return new.astype(jnp.result_type(float if "f" in kinds else bool if kinds == {"b"} else int))


def _completed(new: Any, data: Any) -> Any:
    """What ``simulate`` returned, with any keys of the data that it left out."""
    if isinstance(new, Mapping) and isinstance(data, Mapping):
        new = {**data, **new}
    shapes = [list(map(np.shape, jax.tree.leaves(tree))) for tree in (new, data)]
    if not arrays.same_structure(new, data) or shapes[0] != shapes[1]:
        raise InputError(
            "simulate must return the model's data, or a dict with some of its keys. The model "
            f"has {', '.join(arrays.describe_shapes(data, 'data'))}, but got "
            f"{', '.join(arrays.describe_shapes(new, 'result')) or repr(new)}."
        )
    return new


def _each(fn: Callable[..., Any], what: str, data: Any, keys: Array, *more: Any) -> Any:
    """``fn(key, data, *more)`` for each key: compiled if it can be, and else as plain Python."""

    def lane(index: int) -> Any:
        return jax.tree.map(lambda leaf: leaf[index], more)

    try:
        program = Program.trace(lambda fixed, key: fn(key, *fixed), (data, *lane(0)), keys[0])
    except Exception:
        program = None
    # A function that takes its noise from elsewhere would repeat that noise once compiled.
    if program and program.fixed_outputs() is None:
        return jax.device_get(_mapped(program, keys, more))
    data = jax.device_get(data)
    try:
        return _stacked([fn(key, data, *lane(index)) for index, key in enumerate(keys)])
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{what} failed ({first_line(error)}).") from error


@jax.jit
def _mapped(program: Program, keys: Array, more: tuple[Any, ...]) -> Any:
    def one(key: Array, lane: tuple[Any, ...]) -> Any:
        return program.with_data((program.data[0], *lane)).bind()(key)

    return jax.vmap(one)(keys, more)


def _stacked(results: list[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *results)


def _of_numpyro(model: Model, source: NumPyroSource) -> Joint:
    model.check_unchanged()
    try:
        program = Program.trace(
            lambda data, key: source.sample_joint(key, data), model.data, jax.random.key(0)
        )
    except Exception as error:
        raise InputError(
            f"Drawing from the model failed ({first_line(error)}). Give each distribution a "
            f"sample method, or, for an observed one, pass {_SIMULATE}."
        ) from error

    def draw(keys: Array) -> tuple[Any, Any]:
        params, observations = jax.device_get(starts.mapped(program, keys))
        return params, jax.tree.map(_promoted, {"observations": observations}, refit.data)

    shapes = jax.eval_shape(lambda key: program.bind()(key)[1], jax.random.key(0))
    blank = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
    refit = Model.from_numpyro(source.observing(model.data), data={"observations": blank})
    refit.posterior = refit.posterior._replace(start=model.posterior.start)
    return Joint(refit, draw, lambda data: data["observations"])


def _of_pymc(model: Model) -> Joint:
    from jaxbayes.inference.pymc_source import PyMCSource

    assert isinstance(model.source, PyMCSource)
    source = PyMCSource(model.source.pymc_model, observing=True)
    refit = copy.copy(model)
    refit._trace(source, arrays.as_data(source.observations))
    if refit.shapes != model.shapes or not _same_density(model, refit):
        raise InputError("The PyMC model has changed since from_pymc read it. Build it again.")
    refit.posterior = refit.posterior._replace(start=model.posterior.start)

    def draw(keys: Array) -> tuple[Any, Any]:
        try:
            sample = sampler()
            seeds = jax.vmap(lambda key: jax.random.bits(key, dtype=jnp.uint32))(keys)
            params, datasets = _stacked([sample(seed) for seed in seeds.tolist()])
        except Exception as error:
            raise InputError(
                f"PyMC could not draw from the model ({first_line(error)}). Check it with "
                "pm.sample_prior_predictive, and give any CustomDist a random= function."
            ) from error
        return params, jax.tree.map(_promoted, datasets, refit.data)

    sampler = cache(source.joint_sampler)
    return Joint(refit, draw, lambda data: data)


def _same_density(first: Model, second: Model) -> bool:
    points = starts.probe(first.posterior.density, first.posterior.start).points
    values = [starts.mapped(model.posterior.density, points) for model in (first, second)]
    return np.allclose(values[0], values[1], rtol=1e-6, equal_nan=True)
