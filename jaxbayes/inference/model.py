"""A Bayesian model as the samplers and estimators see it: a density over one real vector."""

import copy
import importlib.util
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.core.program import Program, frozen, is_traced
from jaxbayes.inference import arrays
from jaxbayes.inference.observed import Observed
from jaxbayes.inference.sources import DensitySource, Gibbs, Params, Prior, Source
from jaxbayes.inference.tracing import naming_shapes, refuse_float32, with_fallback


class Posterior(NamedTuple):
    """What compiled code needs of a model. A *position* is the flat unconstrained vector."""

    density: Program
    """Position to log density, Jacobian included."""
    constrain: Program
    """Position to ``(parameters, derived quantities)``."""
    unconstrain: Program
    """Parameters to position."""
    start: Array

    def with_data(self, data: Any) -> Posterior:
        """The same posterior on other data of the same shapes and types."""
        density, constrain, unconstrain = (program.with_data(data) for program in self[:3])
        return Posterior(density, constrain, unconstrain, self.start)


@jax.tree_util.register_pytree_node_class
class Model:
    """A Bayesian model, given by its normalised log joint density.

    The density is traced here, so later changes to variables that it reads have no effect. Data
    of new shapes, and the prior and Gibbs methods, trace it again, and refuse such a change.
    A density that JAX cannot trace runs as plain Python, with no derivative: see `traceable`.

    Parameters
    ----------
    log_density
        ``log_density(params)``, or ``log_density(params, data)`` if ``data`` is given: the log
        of prior times likelihood with every constant kept, at constrained parameters.
    init
        A starting value for each parameter, which also fixes its shape.
    data
        A pytree of arrays. Other data of the same shapes reuse every compilation.
    constraints
        A NumPyro constraint for each parameter that has one. The Jacobian is added for you.
    prior, gibbs
        Optional pieces that some methods need: see `Prior` and `Gibbs`.
    observed
        The key or keys of ``data`` that hold the observations, so that `compare` can check them.
    pointwise
        A function like ``log_density`` that returns each observation's log-likelihood, for
        `criteria`.

    Attributes
    ----------
    shapes
        Each parameter's shape, on the constrained scale.
    """

    def __init__(
        self,
        log_density: Callable[..., Array],
        init: Mapping[str, Any],
        *,
        data: Any = None,
        constraints: Mapping[str, Any] | None = None,
        prior: Prior | None = None,
        gibbs: Gibbs | None = None,
        observed: str | Sequence[str] | None = None,
        pointwise: Callable[..., Array] | None = None,
    ) -> None:
        source = DensitySource.checked(
            log_density, init, constraints or {}, prior, gibbs, observed, pointwise
        )
        data = arrays.as_data(data)
        with_fallback(
            lambda: self._trace(source, data),
            lambda reason: self._trace(replace(source, untraceable=reason), data),
            (source.init, data),
        )

    @classmethod
    def from_numpyro(
        cls, model_fn: Callable[..., Any], /, *args: Any, data: Any = None, **kwargs: Any
    ) -> Model:
        """The model ``model_fn(*args, **kwargs, **data)``.

        `with_data` replaces ``data``; the other arguments stay fixed. Pass sizes, such as the
        length of a plate, as fixed arguments.
        """
        from jaxbayes.inference.numpyro_source import NumPyroSource

        if not callable(model_fn):
            raise InputError(f"The NumPyro model must be a function, not {model_fn!r}.")
        source = NumPyroSource(
            model_fn,
            tuple(arrays.as_fixed_argument(arg, f"argument {i + 1}") for i, arg in enumerate(args)),
            {name: arrays.as_fixed_argument(value, name) for name, value in kwargs.items()},
        )
        model = cls.__new__(cls)
        model._trace(source, arrays.as_data(data))
        return model

    @classmethod
    def from_pymc(cls, pymc_model: Any) -> Model:
        """A PyMC model, with its data as they are now. This needs the ``pymc`` extra."""
        if importlib.util.find_spec("pymc") is None:
            raise ImportError("from_pymc needs PyMC: install the `pymc` extra of jaxbayes.")
        from jaxbayes.inference.pymc_source import PyMCSource

        model = cls.__new__(cls)
        model._trace(PyMCSource(pymc_model), None)
        return model

    @property
    def traceable(self) -> bool:
        """Whether JAX could trace the density. If not, it has no derivative."""
        return not (isinstance(self.source, DensitySource) and self.source.untraceable)

    @property
    def improper(self) -> tuple[str, ...]:
        """The parameters whose prior is known to be improper or unnormalised."""
        return tuple(name for name, _ in self._improper)

    @property
    def prior_problem(self) -> str:
        """Why the priors leave the evidence undefined, and the fix; or an empty string."""
        return " ".join(f"The prior on {name!r} {problem}" for name, problem in self._improper)

    def observed(self) -> Observed | None:
        """A small record of the observed values, or None if they are unknown or traced."""
        if self._observations is not None:
            pairs = self._observations.with_data(self.data).fixed_outputs()
            if pairs is None:
                return None
            both = (np.broadcast_arrays(values, counted) for values, counted in pairs)
            return Observed.of(values[counted.astype(bool)] for values, counted in both)
        constants = self.posterior.density.constants
        if not isinstance(self.source, DensitySource) or is_traced((self.data, constants)):
            return None
        others = [*filter(arrays.is_numeric_array, constants), *self.source.named_arrays()]
        return None if self.data is None else Observed.among(self.data, others)

    @property
    def data(self) -> Any:
        """The data, as JAX arrays."""
        return self.posterior.density.data

    @property
    def dimension(self) -> int:
        """The number of unconstrained coordinates."""
        return sum(math.prod(shape) for shape in self._free_shapes.values())

    def with_data(self, data: Any) -> Model:
        """The same model of other data. This works under ``jit`` and ``vmap``."""
        if self.data is None:
            raise InputError("This model has no data to replace. Build it with data=...")
        data = arrays.as_data(data)
        if not arrays.same_structure(data, self.data):
            raise InputError(
                f"The new data hold {', '.join(arrays.describe_shapes(data, 'data'))}, but the "
                f"model reads {', '.join(arrays.describe_shapes(self.data, 'data'))}."
            )
        model = copy.copy(self)
        if _signature(data) == _signature(self.data):
            model.posterior = self.posterior.with_data(data)
            return model
        self.check_unchanged()
        model._trace(self.source, data)
        if model.shapes == self.shapes:
            model.posterior = model.posterior._replace(start=self.posterior.start)
        return model

    def with_init(self, init: Mapping[str, Any]) -> Model:
        """The same model, started at these constrained values for some or all parameters."""
        params = self.constrain(self.posterior.start)
        for name, value in init.items():
            check_choice("parameter", name, self.shapes)
            if np.shape(value) != self.shapes[name]:
                raise InputError(
                    f"init[{name!r}] must have shape {self.shapes[name]}, not {np.shape(value)}."
                )
            params[name] = jnp.asarray(value, float)
        start = self.unconstrain(params)
        for name, free in self.unflatten(start).items():
            if not arrays.all_finite(free):
                raise InputError(f"The start for {name!r} must lie strictly inside its support.")
        model = copy.copy(self)
        model.posterior = self.posterior._replace(start=start)
        return model

    def check_unchanged(self) -> None:
        """Refuse to trace the user's functions again if they no longer mean what they did."""
        density = self.posterior.density
        if not density.same_numbers(self._trace_density(self.data, self.posterior.start)):
            raise InputError(
                "A global or loop variable that the model reads has changed since it was built. "
                "Build the model again, or pass that value as an argument or in data=."
            )

    def log_density(self, position: Array) -> Array:
        """The log joint density at a flat unconstrained vector, Jacobian included."""
        return self.posterior.density.bind()(jnp.asarray(position, float))

    def constrain(self, position: Array) -> Params:
        """The parameters at a flat unconstrained vector."""
        return self.posterior.constrain.bind()(jnp.asarray(position, float))[0]

    def unconstrain(self, params: Mapping[str, Any]) -> Array:
        """The flat unconstrained vector for these parameters, in the order of ``shapes``."""
        values = {name: jnp.asarray(params[name], float) for name in self.shapes}
        return self.posterior.unconstrain.bind()(values)

    def flatten(self, free: Params) -> Array:
        """Join unconstrained values, by name, into one vector."""
        return jnp.concatenate([jnp.ravel(free[name]) for name in self._free_shapes])

    def unflatten(self, position: Any) -> Params:
        """Split a flat vector into unconstrained values, by name."""
        free, offset = {}, 0
        for name, shape in self._free_shapes.items():
            free[name] = position[offset : offset + math.prod(shape)].reshape(shape)
            offset += math.prod(shape)
        return free

    def _trace_density(self, data: Any, start: Array) -> Program:
        def log_density(data: Any, position: Array) -> Array:
            value = self.source.log_density(self.unflatten(position), data)
            return jnp.asarray(value, position.dtype)

        return Program.trace(log_density, data, start)

    def _trace(self, source: Source, data: Any) -> None:
        def unconstrain(data: Any, params: Params) -> Array:
            return self.flatten(source.unconstrain(params, data))

        def constrain(data: Any, position: Array) -> tuple[Params, Params]:
            values = dict(source.constrain(self.unflatten(position), data))
            return {name: values.pop(name) for name in self.shapes}, values

        self.source = source
        with naming_shapes(source, data):
            self.shapes, free, self._improper, observations = source.describe(data)
            self._observations = observations and observations.with_data(None)
            self._free_shapes = {name: np.shape(free[name]) for name in self.shapes}
            if is_traced(free):
                start = self.flatten(free)
            else:
                start = frozen(np.concatenate([np.ravel(free[name]) for name in self.shapes]))
            density = self._trace_density(data, start)
            params = {name: np.empty(shape, start.dtype) for name, shape in self.shapes.items()}
            maps = Program.trace(constrain, data, start), Program.trace(unconstrain, data, params)
            self.posterior = Posterior(density, *maps, start)
        if not self.dimension:
            raise InputError(f"The parameters {self.shapes} leave nothing free to infer.")
        refuse_float32(density)

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name}{list(shape) or ''}" for name, shape in self.shapes.items())
        return f"Model({shapes})"

    def tree_flatten(self) -> tuple[tuple[Posterior, Program | None], Any]:
        shapes = tuple(self.shapes.items()), tuple(self._free_shapes.items())
        return (self.posterior, self._observations), (self.source, *shapes, self._improper)

    @classmethod
    def tree_unflatten(cls, static: Any, children: tuple[Posterior, Program | None]) -> Model:
        model = cls.__new__(cls)
        model.source, shapes, free_shapes, model._improper = static
        model.shapes, model._free_shapes = dict(shapes), dict(free_shapes)
        model.posterior, model._observations = children
        return model


def check_model(model: object) -> None:
    """Refuse anything but a `Model`."""
    if not isinstance(model, Model):
        raise InputError(
            f"Expected a jb.Model, not {type(model).__name__}. Wrap a NumPyro function in "
            "jb.Model.from_numpyro(fn, ...), or a log density in jb.Model(fn, init)."
        )


def _signature(data: Any) -> list[Any]:
    return [(leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(data)]
