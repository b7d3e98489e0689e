"""A family, some columns and their priors, put together as a `Model`."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.either import namespace
from jaxbayes.core.errors import InputError, check_choice, check_number
from jaxbayes.core.program import is_traced
from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import Params, Prior
from jaxbayes.methods.regression import distributions, pilot
from jaxbayes.methods.regression.density import Data, Density, rows_of
from jaxbayes.methods.regression.families.base import Family, Rows, Scale
from jaxbayes.methods.regression.parts import linear, scalars, varying
from jaxbayes.methods.regression.parts.base import Built

# Tracing a model takes longer than fitting this many rows, so a few such models are kept.
_FEW_ROWS = 20_000
_MOST_KEPT = 16
_kept: OrderedDict[Any, Model] = OrderedDict()
_lock = threading.Lock()


class Priors(NamedTuple):
    """The options of `regression.fit` that set its priors."""

    prior: str | Mapping[str, Any] = "default"
    g: float | None = None
    prior_scale: float = 1.0
    shared: bool = False
    """Whether ``prior`` is for several models, and so may name what this one lacks."""


@dataclass(frozen=True, eq=False)
class Regression:
    """A regression, ready for any function that takes a `Model`.

    Attributes
    ----------
    model
        Its parameters are standardised. `report` puts draws of them in the user's units.
    priors
        Each prior, in words.
    """

    model: Model
    density: Density
    names: tuple[str, ...]
    priors: tuple[str, ...]

    @property
    def has_groups(self) -> bool:
        """Whether any effect varies by group."""
        return isinstance(self.density.parts[-1], varying.Varying)

    def resolved(self, draws: dict[str, Any]) -> dict[str, Any]:
        """Draws of ``model``, of shape ``(chain, draw, ...)``, as the parts read them."""
        if not self.has_groups:
            return draws
        flat = {name: values.reshape(-1, *values.shape[2:]) for name, values in draws.items()}
        found = jax.device_get(_resolved(self.density, flat, self.model.data))
        return {name: found[name].reshape(values.shape) for name, values in draws.items()}

    def report(self, draws: dict[str, Any]) -> dict[str, Any]:
        """Draws of ``model`` as the coefficients, by column, and then the other parameters."""
        owns, draws = self.model.data["parts"], self.resolved(draws)
        owns = owns if namespace(draws) is jnp else jax.device_get(owns)
        first, *rest = (
            x.report(draws, own) for x, own in zip(self.density.parts, owns, strict=True)
        )
        return dict(zip(self.names, [*(x for part in rest for x in part), *first], strict=True))

    def simulate(self, key: Array, params: Params, data: Data) -> Rows:
        """New responses at the same predictors: ``jb.sbc(r.model, simulate=r.simulate)``."""
        return self.density.simulate(key, params, data)


@partial(jax.jit, static_argnums=0)
def _resolved(density: Density, draws: Params, data: Data) -> Params:
    return jax.lax.map(lambda params: density.walk(params, data)[0], draws)


def pose(
    family: Family,
    columns: linear.Columns,
    data: Data,
    priors: Priors,
    mean_fn: Callable[..., Array] | None = None,
    groups: Sequence[Any] = (),
) -> Regression:
    """``data`` has the completed rows and the ``offset``, and may have ``original`` responses."""
    rows, given = rows_of(data), _given(priors)
    scale = family.scale(rows, data["offset"])
    defaults = family.parameters(scale)
    taken = () if mean_fn else columns.names
    labels = {f"{name} ({family.name})" if name in taken else name: name for name in defaults}
    own = {name: given.pop(label) for label, name in labels.items() if label in given}
    built = [scalars.scalars(defaults, own)._replace(names=tuple(labels))]
    if mean_fn:
        built.append(scalars.curve(mean_fn, columns.x, given))
    elif columns.names or columns.intercept:
        built.append(_coefficients(family, columns, rows, scale, priors, given))
    if groups:
        built += varying.build(
            groups, float(scale.spread) * priors.prior_scale, family.noise, given
        )
    shown = [*built[1:], built[0]]
    names = tuple(name for each in shown for name in each.names)
    for name in () if priors.shared else given:
        check_choice("parameter in prior", name, ["coefficients", *names])
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(
            f"Two parameters would be named {twice!r}. Remove a term, or rename a column."
        )
    words = tuple(text for each in shown for text in each.priors)
    density = Density(family, tuple(each.part for each in built))
    start = {name: value for each in built for name, value in each.start.items()}
    if not start:
        raise InputError("The model has no parameter. Give it an intercept or a predictor.")
    model = _model(density, data | {"parts": tuple(each.own for each in built)}, start)
    return Regression(pilot.aligned(model, density) if groups else model, density, names, words)


def _given(priors: Priors) -> dict[str, Any]:
    check_number("prior_scale", priors.prior_scale, 1e-6, 1e6)
    check_number("g", priors.g, 0, 1e20)
    if priors.g is not None and priors.prior != "g":
        raise InputError("g belongs to the prior 'g'. To widen any prior, use prior_scale.")
    if isinstance(priors.prior, Mapping):
        return {name: distributions.read(name, prior) for name, prior in priors.prior.items()}
    check_choice("prior", priors.prior, ("default", "g"))
    return {}


def _coefficients(
    family: Family,
    columns: linear.Columns,
    rows: Rows,
    scale: Scale,
    priors: Priors,
    given: Mapping[str, Any],
) -> Built:
    weights = np.ones(len(rows["y"])) * rows.get("weights", 1) * rows.get("trials", 1)
    stretch, noise = priors.prior_scale, None
    if priors.prior == "g":
        stretch, noise = (
            stretch * ((priors.g or weights.sum()) / weights.sum()) ** 0.5,
            family.noise,
        )
        # A response that has units keeps its centre, or the prior would depend on them.
        scale = scale if family.has_units else Scale(0.0, 1.0, 1.0)
    return linear.linear(columns, weights, scale, given, stretch, noise)


def _model(density: Density, data: Data, start: Params) -> Model:
    def traced() -> Model:
        return Model(
            density.log_joint,
            start,
            data=data,
            constraints={k: x for part in density.parts for k, x in part.constraints().items()},
            prior=Prior(density.sample_prior, density.log_prior),
            observed="original" if "original" in data else "y",
            pointwise=density.pointwise,
        )

    # A user's function may read variables that have changed since it was last traced.
    is_ours = type(density.family).__module__.startswith("jaxbayes.")
    is_ours &= not any(isinstance(part, scalars.Curve) for part in density.parts)
    if is_traced((data, start, jnp.zeros(()))) or len(data["y"]) > _FEW_ROWS or not is_ours:
        return traced()
    leaves, tree = jax.tree.flatten((data, start))
    key = density, tree, tuple(map(jnp.shape, leaves))
    with _lock:
        model = _kept.pop(key, None)
    model = model.with_data(data).with_init(start) if model else traced()
    with _lock:
        _kept[key] = model
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return model
