"""What a model is made from, and the source for a plain log density."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.core.program import is_traced
from jaxbayes.inference import arrays

Params = dict[str, Array]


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
    improper: tuple[str, ...] = ()
    """The parameters that are known to have an improper prior."""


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

    def explain_start(self, free: Params, data: Any) -> str:
        """What to do about a density that is not finite at ``free``."""

    def fixed_arguments(self) -> dict[str, Any]:
        """What the model reads besides its data, for error messages."""


@dataclass(frozen=True, eq=False)
class DensitySource:
    """A normalised log joint density of constrained parameters."""

    log_joint: Callable[..., Array]
    init: Params
    transforms: dict[str, Any]
    prior: Prior | None
    gibbs: Gibbs | None

    @classmethod
    def checked(
        cls,
        log_joint: Callable[..., Array],
        init: Mapping[str, Any],
        constraints: Mapping[str, Any],
        prior: Prior | None,
        gibbs: Gibbs | None,
    ) -> "DensitySource":
        """Build a source from a user's arguments."""
        if not callable(log_joint):
            raise InputError(f"log_density must be a function, not {log_joint!r}.")
        if not isinstance(init, Mapping) or not init:
            raise InputError("init must be a dict of starting values, such as {'mu': 0.0}.")
        values = {name: _as_parameter(name, value) for name, value in init.items()}
        transforms = {}
        for name, constraint in constraints.items():
            check_choice("parameter in constraints", name, values)
            transforms[name] = _transform(name, constraint, values[name])
        return cls(log_joint, values, transforms, prior, gibbs)

    def describe(self, data: Any) -> Description:
        shapes = {name: value.shape for name, value in self.init.items()}
        start = self.unconstrain(self.init, data)
        for name in self.transforms:
            if not arrays.all_finite(start[name]):
                raise InputError(
                    f"init[{name!r}] lies on the boundary of its constraint. Start it inside."
                )
        return Description(shapes, start)

    def log_density(self, free: Params, data: Any) -> Array:
        params = self.constrain(free, data)
        value = call(self.log_joint, params, data=data)
        if value is None or jnp.shape(value) != ():
            found = "None" if value is None else f"shape {jnp.shape(value)}"
            raise InputError(f"log_density must return a scalar, not {found}. Sum its terms.")
        return self._with_jacobian(value, free, params)

    def constrain(self, free: Params, data: Any) -> Params:
        return free | {name: transform(free[name]) for name, transform in self.transforms.items()}

    def unconstrain(self, params: Params, data: Any) -> Params:
        free = {name: transform.inv(params[name]) for name, transform in self.transforms.items()}
        return params | free

    @property
    def has_prior(self) -> bool:
        return self.prior is not None

    def sample_prior(self, key: Array, data: Any) -> Params:
        assert self.prior is not None
        return call(self.prior.sample, key, data=data)

    def log_likelihood(self, params: Params, data: Any) -> Array:
        assert self.prior is not None
        log_prior = call(self.prior.log_density, params, data=data)
        return call(self.log_joint, params, data=data) - log_prior

    def log_prior(self, free: Params, data: Any) -> Array:
        assert self.prior is not None
        params = self.constrain(free, data)
        return self._with_jacobian(call(self.prior.log_density, params, data=data), free, params)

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


def call(fn: Callable[..., Any], *arguments: Any, data: Any) -> Any:
    """Call a user's function, passing ``data`` last if the model has any."""
    return fn(*arguments) if data is None else fn(*arguments, data)


def _as_parameter(name: str, value: Any) -> Any:
    if not isinstance(name, str):
        raise InputError(f"The keys of init must be strings, not {name!r}.")
    return arrays.widened(value, f"init[{name!r}]").astype(jnp.result_type(float))


def _transform(name: str, constraint: Any, value: Array) -> Any:
    from numpyro.distributions import biject_to

    try:
        transform = biject_to(constraint)
    except NotImplementedError as error:
        raise InputError(
            f"constraints[{name!r}] must be a continuous constraint that NumPyro can map to "
            f"real numbers, such as numpyro.distributions.constraints.positive, not {constraint!r}."
        ) from error
    if value.ndim < constraint.event_dim:
        raise InputError(
            f"init[{name!r}] has shape {value.shape}, but {constraint} needs "
            f"{constraint.event_dim} or more axes."
        )
    inside = constraint(value)
    if not is_traced(inside) and not np.all(inside):
        raise InputError(f"init[{name!r}] breaks its constraint, {constraint}. Start it inside.")
    return transform
