"""Scalars with a prior each: a family's own, and those of a user's mean function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import is_traced
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression import distributions
from jaxbayes.methods.regression.families.base import Parameter
from jaxbayes.methods.regression.parts.base import Built, Own, Part


@dataclass(frozen=True)
class Scalars(Part):
    """``bounds`` has each one's name and range."""

    bounds: tuple[tuple[str, tuple[float, float]], ...]

    def values(self, params: Params) -> Params:
        """Its own among all the parameters."""
        return {name: params[name] for name, _ in self.bounds}

    def constraints(self) -> dict[str, Any]:
        return {name: distributions.constraint(*ends) for name, ends in self.bounds}

    def log_prior(self, params: Params, own: Own) -> Array:
        terms = (own["priors"][name].log_prob(x) for name, x in self.values(params).items())
        return sum(terms, jnp.zeros(()))

    def sample_prior(self, key: Array, params: Params, own: Own) -> Params:
        pairs = enumerate(own["priors"].items())
        return {name: prior.sample(jax.random.fold_in(key, i)) for i, (name, prior) in pairs}

    def report(self, draws: Params, own: Own) -> list[Any]:
        return list(self.values(draws).values())


@dataclass(frozen=True)
class Curve(Scalars):
    """The predictor is ``mean_fn(*columns, **parameters)``."""

    mean_fn: Callable[..., Array]

    def predictor(self, params: Params, own: Own) -> Array:
        found = jnp.asarray(self.mean_fn(*own["x"].T, **self.values(params)))
        if found.shape not in ((), own["x"].shape[:1]):
            raise InputError(f"mean must return a value for each row, not the shape {found.shape}.")
        return found

    def for_rows(self, frame: Any, own: Own) -> Own:
        return own | {"x": frame.x}


def scalars(defaults: Mapping[str, Parameter], given: Mapping[str, Any]) -> Built:
    """A family's parameters. ``given`` replaces priors."""
    priors = {name: given.get(name, each.prior) for name, each in defaults.items()}
    bounds = {name: distributions.bounds(prior) for name, prior in priors.items()}
    start = {name: each.start for name, each in defaults.items()}
    for name in given:
        (low, high), (least, most) = bounds[name], distributions.bounds(defaults[name].prior)
        if low < least or high > most:
            raise InputError(
                f"{name} lies between {least:g} and {most:g}, so its prior can't be "
                f"{distributions.describe(given[name])}. Give one that keeps to that range."
            )
        if (low, high) != (least, most):
            start[name] = distributions.inside(low, high)
    return Built(Scalars(tuple(bounds.items())), {"priors": priors}, start, *_described(priors))


def curve(mean_fn: Callable[..., Array], x: Any, priors: Mapping[str, Any]) -> Built:
    """A mean function's parameters. The search for a mode starts from draws of these priors."""
    bounds = {name: distributions.bounds(prior) for name, prior in priors.items()}
    start = {name: distributions.typical(prior) for name, prior in priors.items()}
    own = {"priors": dict(priors), "x": x}
    return Built(Curve(tuple(bounds.items()), mean_fn), own, start, *_described(priors))


def _described(priors: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    shown = {} if is_traced(dict(priors)) else priors
    return tuple(priors), tuple(
        f"{name} ~ {distributions.describe(x)}" for name, x in shown.items()
    )
