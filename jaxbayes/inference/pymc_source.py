"""The source for a PyMC model."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from jax import Array
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pymc.pytensorf import reseed_rngs
from pytensor.graph.replace import graph_replace
from pytensor.tensor.random.type import RandomType

from jaxbayes.core.errors import InputError, first_line
from jaxbayes.core.program import Program
from jaxbayes.inference.pymc_graphs import Graph, without_compiler
from jaxbayes.inference.pymc_priors import repair
from jaxbayes.inference.sources import Description, Params, Terms


class PyMCSource:
    """A PyMC model as it is now, whose free variables are the parameters.

    With ``observing``, the observed values are left open, and ``data`` gives them by name.
    """

    has_prior = False

    def __init__(self, model: Any, *, observing: bool = False) -> None:
        _check(model)
        self.pymc_model, self._observing = model, observing
        try:
            with without_compiler():
                self._read(model)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"PyMC could not give this model's density ({first_line(error)}). "
                "Check it with pymc_model.debug()."
            ) from error

    def _read(self, model: Any) -> None:
        free, observed, potentials = model.free_RVs, model.observed_RVs, model.potentials
        values = dict(model.rvs_to_values)
        point = model.initial_point(random_seed=0)
        # An ordered variable with no initval starts with ties, which are infinitely far out.
        start = [np.nan_to_num(point[values[x].name], posinf=0, neginf=0) for x in free]
        shapes = _shapes(model, start)
        repairs = {x: repair(model, x, shapes[x]) for x in free}
        maps = dict(model.rvs_to_transforms) | {x: repairs[x].transform for x in free}

        self._names = [x.name for x in free]
        self._derived = [x.name for x in model.deterministics]
        self._sites = [(x.name, x in potentials) for x in (*observed, *potentials)]
        self._description = Description(
            {x.name: shapes[x] for x in free},
            dict(zip(self._names, start, strict=True)),
            tuple((x.name, repairs[x].problem) for x in free if repairs[x].problem),
            _observations([values[x].eval() for x in observed]),
        )

        opened = observed if self._observing else []
        self.observations = {x.name: values[x].eval() for x in opened}
        values |= {x: x.type(name=x.name) for x in opened}
        open_inputs = {values[x]: self.observations[x.name].shape for x in opened}

        inputs = {values[x]: value.shape for x, value in zip(free, start, strict=True)}
        inputs |= open_inputs
        factors = [pt.as_tensor(each.log_factor, dtype="float64") for each in repairs.values()]
        self._terms = Graph(inputs, _log_terms(model.basic_RVs, potentials + factors, values, maps))
        self._constrain = Graph(inputs, _at(free + model.deterministics, values, maps))

        given = values | {x: x.type(name=x.name) for x in free}
        inputs = {given[x]: shapes[x] for x in free} | open_inputs
        forward = [maps[x].forward(x, *x.owner.inputs) if maps[x] else x for x in free]
        self._unconstrain = Graph(inputs, _at(forward, given, {}))
        self._pointwise = Graph(inputs, _log_terms(observed, potentials, given, {}))

    def describe(self, data: Any) -> Description:
        return self._description

    def log_density(self, free: Params, data: Any) -> Array:
        return sum(map(jnp.sum, self._terms(*self._ordered(free, data))), jnp.zeros(()))

    def constrain(self, free: Params, data: Any) -> Params:
        values = map(jnp.asarray, self._constrain(*self._ordered(free, data)))
        return dict(zip(self._names + self._derived, values, strict=True))

    def unconstrain(self, params: Params, data: Any) -> Params:
        return dict(zip(self._names, self._unconstrain(*self._ordered(params, data)), strict=True))

    def pointwise(self, params: Params, data: Any) -> list[Terms]:
        pairs = zip(self._sites, self._pointwise(*self._ordered(params, data)), strict=True)
        return [Terms(name, terms, is_factor=is_factor) for (name, is_factor), terms in pairs]

    def joint_sampler(self) -> Callable[[int], tuple[Any, Any]]:
        """From a seed to one draw of the parameters and of the observations, by PyMC's samplers."""
        model, count = self.pymc_model, len(self._names)
        variables = _sorting_ordered(model, model.free_RVs + model.observed_RVs)
        with without_compiler():
            draw = pm.compile([], variables, random_seed=0)
        streams = [x for x in draw.get_shared() if isinstance(x.type, RandomType)]

        def sample(seed: int) -> tuple[Any, Any]:
            reseed_rngs(streams, seed)
            values = draw()
            params = dict(zip(self._names, values[:count], strict=True))
            return params, dict(zip(self.observations, values[count:], strict=True))

        return sample

    def sample_prior(self, key: Array, data: Any) -> Params:
        raise NotImplementedError

    def log_likelihood(self, params: Params, data: Any) -> Array:
        raise NotImplementedError

    def log_prior(self, free: Params, data: Any) -> Array:
        raise NotImplementedError

    def explain_start(self, free: Params, data: Any) -> str:
        return "Find the cause with pymc_model.debug(), or give a start with model.with_init(...)."

    def fixed_arguments(self) -> dict[str, Any]:
        return {"start": self._description.start}

    def _ordered(self, values: Params, data: Any) -> list[Array]:
        return [values[name] for name in self._names] + [data[name] for name in self.observations]


def _check(model: Any) -> None:
    if not isinstance(model, pm.Model):
        raise InputError(f"from_pymc needs a pymc.Model, not {type(model).__name__}.")
    if not model.free_RVs:
        raise InputError("The PyMC model has no free variable, so nothing to infer.")
    for variable in model.free_RVs:
        if not variable.dtype.startswith("float"):
            raise InputError(
                f"The variable {variable.name!r} is discrete and not observed. Pass its "
                "observed values, or sum it out, for example with pm.Mixture."
            )
    if pytensor.config.floatX != "float64":
        raise InputError("The PyMC model is in float32. Build it with PyTensor's floatX=float64.")


def _sorting_ordered(model: Any, variables: list[Any]) -> list[Any]:
    """The variables, with each ordered one sorted: PyMC's draws take no notice of a transform."""
    for index, variable in enumerate(model.free_RVs):
        transform = model.rvs_to_transforms[variable]
        steps = getattr(transform, "transform_list", [transform] if transform else [])
        for step in (step for step in steps if step.name == "ordered"):
            rising = pt.sort(variables[index])
            in_order = rising if getattr(step, "ascending", True) else rising[..., ::-1]
            variables = graph_replace(variables, {variables[index]: in_order})
    return variables


def _at(graphs: list[Any], values: dict[Any, Any], maps: dict[Any, Any]) -> list[Any]:
    """Graphs over random variables, as graphs over their values."""
    return replace_rvs_by_values(graphs, rvs_to_values=values, rvs_to_transforms=maps)


def _log_terms(
    variables: list[Any], extras: list[Any], values: dict[Any, Any], maps: dict[Any, Any]
) -> list[Any]:
    """The variables' log densities, Jacobians included, and then the extra terms."""
    terms = variables and transformed_conditional_logp(
        variables, rvs_to_values=values, rvs_to_transforms=maps
    )
    return [*terms, *_at(extras, values, maps)]


def _shapes(model: Any, start: list[np.ndarray]) -> dict[Any, tuple[int, ...]]:
    """Each free variable's shape on the constrained scale."""
    constrained = model.replace_rvs_by_values(model.free_RVs)
    inputs = [model.rvs_to_values[x] for x in model.free_RVs]
    evaluate = pytensor.function(inputs, [x.shape for x in constrained], on_unused_input="ignore")
    pairs = zip(model.free_RVs, evaluate(*start), strict=True)
    return {variable: tuple(shape.tolist()) for variable, shape in pairs}


def _observations(values: list[np.ndarray]) -> Program | None:
    return Program.trace(lambda data: [(x, True) for x in values], None) if values else None
