"""The source for a PyMC model."""

from typing import Any

import jax.numpy as jnp
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from jax import Array
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values

from jaxbayes.core.errors import InputError, first_line
from jaxbayes.core.program import Program
from jaxbayes.inference.pymc_graphs import Graph, without_compiler
from jaxbayes.inference.pymc_priors import repair
from jaxbayes.inference.sources import Description, Params, Terms


class PyMCSource:
    """A PyMC model as it is now, whose free variables are the parameters."""

    has_prior = False

    def __init__(self, model: Any) -> None:
        _check(model)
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

        inputs = {values[x]: value.shape for x, value in zip(free, start, strict=True)}
        factors = [pt.as_tensor(each.log_factor, dtype="float64") for each in repairs.values()]
        self._terms = Graph(inputs, _log_terms(model.basic_RVs, potentials + factors, values, maps))
        self._constrain = Graph(inputs, _at(free + model.deterministics, values, maps))

        given = values | {x: x.type(name=x.name) for x in free}
        inputs = {given[x]: shapes[x] for x in free}
        forward = [maps[x].forward(x, *x.owner.inputs) if maps[x] else x for x in free]
        self._unconstrain = Graph(inputs, _at(forward, given, {}))
        self._pointwise = Graph(inputs, _log_terms(observed, potentials, given, {}))

    def describe(self, data: Any) -> Description:
        return self._description

    def log_density(self, free: Params, data: Any) -> Array:
        return sum((jnp.sum(term) for term in self._terms(*self._ordered(free))), jnp.zeros(()))

    def constrain(self, free: Params, data: Any) -> Params:
        values = map(jnp.asarray, self._constrain(*self._ordered(free)))
        return dict(zip(self._names + self._derived, values, strict=True))

    def unconstrain(self, params: Params, data: Any) -> Params:
        return dict(zip(self._names, self._unconstrain(*self._ordered(params)), strict=True))

    def pointwise(self, params: Params, data: Any) -> list[Terms]:
        pairs = zip(self._sites, self._pointwise(*self._ordered(params)), strict=True)
        return [Terms(name, terms, is_factor=is_factor) for (name, is_factor), terms in pairs]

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

    def _ordered(self, values: Params) -> list[Array]:
        return [values[name] for name in self._names]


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
