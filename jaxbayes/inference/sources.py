"""What a model is made from, and the source for a plain log density."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.core.program import Program, is_traced
from jaxbayes.inference import arrays, host, transforms

Params = dict[str, Array]

IMPROPER = "is improper, so the evidence is not defined. Give it a proper prior."


class Prior(NamedTuple):
    """A plain model's prior, which the estimators that start from it need.

    Like the log density, each function takes ``data`` last if the model has data.
    """

    sample: Callable[..., Params]
    """``sample(key, data)``: one draw, on the constrained scale."""
    log_density: Callable[..., Array]
    """``log_density(params, data)``."""


class Gibbs(NamedTuple):
    """A data-augmentation sampler, which ``method="gibbs"`` and ``method="chib"`` need.

    Like the log density, each function takes ``data`` last if the model has data.
    """

    sample_latent: Callable[..., Any]
    """``sample_latent(key, params, data)``: the latent variables, or a sufficient summary."""
    sample_params: Callable[..., Params]
    """``sample_params(key, latent, data)``."""
    log_conditional: Callable[..., Array]
    """``log_conditional(params, latent, data)``: the normalised density of `sample_params`."""


class Description(NamedTuple):
    """A model's parameters, for data of given shapes."""

    shapes: dict[str, tuple[int, ...]]
    """Each parameter's shape on the constrained scale."""
    start: dict[str, Any]
    """The starting point, on the unconstrained scale."""
    improper: tuple[tuple[str, str], ...] = ()
    """Each parameter whose prior is known not to have mass one, with the cause and the fix."""
    observations: Program | None = None
    """From the data, pairs of observed values and whether each counts. None if unknown."""


class Terms(NamedTuple):
    """One site's part of the log-likelihood, with a term for each observation."""

    name: str
    values: Array
    counted: Any = True
    """False where an observation is masked."""
    is_factor: bool = False
    """Whether this is a free-form term, which may as well belong to the prior."""


class Source(Protocol):
    """The functions behind a model. ``free`` holds unconstrained values, by name."""

    def describe(self, data: Any) -> Description:
        """Find the parameters, refusing a model that cannot be handled."""

    def log_density(self, free: Params, data: Any) -> Array:
        """The log joint density on the unconstrained scale, Jacobian included."""

    def constrain(self, free: Params, data: Any) -> Params:
        """The parameters, and any quantities derived from them."""

    def unconstrain(self, params: Params, data: Any) -> Params:
        """The inverse of `constrain`."""

    @property
    def has_prior(self) -> bool:
        """Whether the prior is known apart from the joint density, and can be drawn from."""

    def sample_prior(self, key: Array, data: Any) -> Params:
        """One draw of the parameters from the prior, on the constrained scale."""

    def log_likelihood(self, params: Params, data: Any) -> Array:
        """The log-likelihood at constrained parameters."""

    def log_prior(self, free: Params, data: Any) -> Array:
        """The log prior density on the unconstrained scale, Jacobian included."""

    def pointwise(self, params: Params, data: Any) -> list[Terms]:
        """The log-likelihood at constrained parameters, term by term."""

    def explain_start(self, free: Params, data: Any) -> str:
        """What to do about a density that is not finite at ``free``."""

    def fixed_arguments(self) -> dict[str, Any]:
        """What the model reads besides its data, for error messages."""


@dataclass(frozen=True, eq=False)
class DensitySource:
    """A normalised log joint density of constrained parameters.

    ``untraceable`` holds the error from tracing ``log_joint``, if it must run as plain Python.
    """

    log_joint: Callable[..., Array]
    init: Params
    transforms: dict[str, Any]
    prior: Prior | None
    gibbs: Gibbs | None
    observed: tuple[str, ...] = ()
    pointwise_fn: Callable[..., Array] | None = None
    untraceable: str = ""

    @classmethod
    def checked(
        cls,
        log_joint: Callable[..., Array],
        init: Mapping[str, Any],
        constraints: Mapping[str, Any],
        prior: Prior | None,
        gibbs: Gibbs | None,
        observed: str | Sequence[str] | None,
        pointwise: Callable[..., Array] | None,
    ) -> DensitySource:
        """Build a source from a user's arguments."""
        if not callable(log_joint):
            raise InputError(f"log_density must be a function, not {log_joint!r}.")
        if pointwise is not None and not callable(pointwise):
            raise InputError(f"pointwise must be a function, not {pointwise!r}.")
        if not isinstance(init, Mapping) or not init:
            raise InputError("init must be a dict of starting values, such as {'mu': 0.0}.")
        values = {name: _as_parameter(name, value) for name, value in init.items()}
        maps = {}
        for name, constraint in constraints.items():
            check_choice("parameter in constraints", name, values)
            maps[name] = transforms.for_constraint(name, constraint, values[name])
        keys = arrays.as_names(observed, "observed", "keys of data")
        return cls(log_joint, values, maps, prior, gibbs, keys, pointwise)

    def describe(self, data: Any) -> Description:
        shapes = {name: value.shape for name, value in self.init.items()}
        start = self.unconstrain(self.init, data)
        for name in self.transforms:
            if not arrays.all_finite(start[name]):
                raise InputError(
                    f"init[{name!r}] lies on the boundary of its constraint. Start it inside."
                )
        if self.untraceable and not is_traced((self.init, data)):
            _check_scalar(host.call_now(self.log_joint, _arguments(self.init, data)))
        return Description(shapes, start, observations=self._observations(data))

    def _observations(self, data: Any) -> Program | None:
        for key in self.observed:
            check_choice("key of data in observed", key, data if isinstance(data, Mapping) else ())

        def select(data: Any) -> list[tuple[Array, bool]]:
            return [(leaf, True) for key in self.observed for leaf in jax.tree.leaves(data[key])]

        return Program.trace(select, data) if self.observed else None

    def log_density(self, free: Params, data: Any) -> Array:
        params = self.constrain(free, data)
        return self._with_jacobian(self._log_joint(params, data), free, params)

    def _log_joint(self, params: Params, data: Any) -> Array:
        if self.untraceable:
            return host.call(self.log_joint, _arguments(params, data), (), self.untraceable)
        return _check_scalar(call(self.log_joint, params, data=data))

    def constrain(self, free: Params, data: Any) -> Params:
        return free | {name: transform(free[name]) for name, transform in self.transforms.items()}

    def unconstrain(self, params: Params, data: Any) -> Params:
        pairs = self.transforms.items()
        return params | {name: transforms.invert(each, params[name]) for name, each in pairs}

    @property
    def has_prior(self) -> bool:
        return self.prior is not None

    def sample_prior(self, key: Array, data: Any) -> Params:
        assert self.prior is not None
        return call(self.prior.sample, key, data=data)

    def log_likelihood(self, params: Params, data: Any) -> Array:
        assert self.prior is not None
        log_prior = call(self.prior.log_density, params, data=data)
        return self._log_joint(params, data) - log_prior

    def log_prior(self, free: Params, data: Any) -> Array:
        assert self.prior is not None
        params = self.constrain(free, data)
        log_prior = call(self.prior.log_density, params, data=data)
        return self._with_jacobian(log_prior, free, params)

    def pointwise(self, params: Params, data: Any) -> list[Terms]:
        if self.pointwise_fn is None:
            raise InputError(
                "This needs the log-likelihood of each observation. Build the model with "
                "pointwise=, a function like log_density that returns them as an array."
            )
        values = call(self.pointwise_fn, params, data=data)
        if values is None or not jnp.ndim(values):
            raise InputError("pointwise must return an array with a term for each observation.")
        return [Terms("pointwise", values)]

    def with_plain_pointwise(self, data: Any) -> DensitySource:
        """The same source, for a ``pointwise`` function that JAX cannot trace."""
        fn = self.pointwise_fn
        assert fn is not None
        shape = np.shape(host.call_now(fn, _arguments(self.init, data)))
        return replace(self, pointwise_fn=lambda *given: host.call(fn, given, shape, "an error"))

    def _with_jacobian(self, value: Array, free: Params, params: Params) -> Array:
        for name, transform in self.transforms.items():
            value += jnp.sum(transform.log_abs_det_jacobian(free[name], params[name]))
        return value

    def explain_start(self, free: Params, data: Any) -> str:
        return (
            "Give an init inside the support, declare bounded parameters in constraints=, "
            "and check that the data lie in the likelihood's range and hold no NaN."
        )

    def fixed_arguments(self) -> dict[str, Any]:
        return {"init": self.init}

    def named_arrays(self) -> list[np.ndarray]:
        """The NumPy arrays that the density reads from variables outside it."""
        if not inspect.isfunction(self.log_joint):
            return []
        variables = inspect.getclosurevars(self.log_joint)
        values = [*variables.nonlocals.values(), *variables.globals.values()]
        return [x for x in values if isinstance(x, np.ndarray) and x.dtype.kind in "biuf"]


def call(fn: Callable[..., Any], *arguments: Any, data: Any) -> Any:
    """Call a user's function, passing ``data`` last if the model has any."""
    return fn(*arguments) if data is None else fn(*arguments, data)


def _arguments(params: Params, data: Any) -> tuple[Any, ...]:
    return (params,) if data is None else (params, data)


def _check_scalar(value: Any) -> Any:
    if value is None or jnp.shape(value) != ():
        found = "None" if value is None else f"shape {jnp.shape(value)}"
        raise InputError(f"log_density must return a scalar, not {found}. Sum its terms.")
    if isinstance(value, np.ndarray) and value.dtype.kind not in "iuf":
        raise InputError(f"log_density must return a scalar number, not {value.item()!r}.")
    return value


def _as_parameter(name: str, value: Any) -> Any:
    if not isinstance(name, str):
        raise InputError(f"The keys of init must be strings, not {name!r}.")
    return arrays.widened(value, f"init[{name!r}]").astype(jnp.result_type(float))
