"""The source for a NumPyro model."""

import math
import operator
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax import Array
from numpyro import distributions, handlers
from numpyro.infer import util
from numpyro.primitives import Messenger

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference import transforms
from jaxbayes.inference.numpyro_priors import layers, masks, prior_problem
from jaxbayes.inference.sources import IMPROPER, Description, Params, Terms

_HANDLERS = threading.RLock()


@contextmanager
def _in_turn() -> Iterator[None]:
    """NumPyro has one stack of handlers for all threads, which would see each other's sites."""
    with _HANDLERS:
        yield


@dataclass(frozen=True, eq=False)
class NumPyroSource:
    """``fn(*args, **kwargs, **data)``, whose unobserved sample sites are the parameters."""

    fn: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @_in_turn()
    def describe(self, data: Any) -> Description:
        if data is not None and not isinstance(data, Mapping):
            raise InputError("data must be a dict of the NumPyro model's keyword arguments.")
        found = []

        # The origin is an argument, so that an observation that depends on a parameter shows.
        def inspect(data: Any, origin: Array) -> list[tuple[Array, Any]]:
            at_origin = partial(_at_origin, origin)
            model = handlers.substitute(handlers.seed(self._model, 0), substitute_fn=at_origin)
            trace = handlers.trace(model).get_trace(*self.args, **self._all(data))
            sites = [site for site in trace.values() if site["type"] == "sample"]
            observed = [site for site in sites if site["is_observed"] and not _is_factor(site)]
            found.append((_describe(sites), bool(observed)))
            return [(site["value"], _counted(site["fn"])) for site in observed]

        observations = Program.trace(inspect, data, np.zeros((), jnp.result_type(float)))
        description, any_observed = found[0]
        return description._replace(observations=observations if any_observed else None)

    @_in_turn()
    def log_density(self, free: Params, data: Any) -> Array:
        return -util.potential_energy(self._model, self.args, self._all(data), free)

    @_in_turn()
    def constrain(self, free: Params, data: Any) -> Params:
        kwargs = self._all(data)
        return util.constrain_fn(self._model, self.args, kwargs, free, return_deterministic=True)

    @_in_turn()
    def unconstrain(self, params: Params, data: Any) -> Params:
        maps = util.get_transforms(self._model, self.args, self._all(data), params)
        return {name: transforms.invert(maps[name], value) for name, value in params.items()}

    @property
    def has_prior(self) -> bool:
        return True

    @_in_turn()
    def sample_prior(self, key: Array, data: Any) -> Params:
        seeded = handlers.seed(self._model, key)
        sites = handlers.trace(seeded).get_trace(*self.args, **self._all(data)).values()
        latent = (site for site in sites if site["type"] == "sample" and not site["is_observed"])
        return {site["name"]: site["value"] for site in latent}

    @_in_turn()
    def sample_joint(self, key: Array, data: Any) -> tuple[Params, Params]:
        """Parameters from the prior, and a value for each observed site given them."""
        model = handlers.seed(handlers.substitute(self._model, substitute_fn=_redrawn), key)
        trace = handlers.trace(model).get_trace(*self.args, **self._all(data))
        sites = [site for site in trace.values() if site["type"] == "sample"]
        latent = [site for site in sites if not site["is_observed"]]
        observed = [site for site in sites if site["is_observed"] and not _is_factor(site)]
        return _values(latent), _values(observed)

    def observing(self, data: Any) -> Callable[..., Any]:
        """The model as a function of its observed sites' values, with all arguments fixed."""

        def model(observations: Params) -> Any:
            return handlers.substitute(self._model, observations)(*self.args, **self._all(data))

        return model

    @_in_turn()
    def log_likelihood(self, params: Params, data: Any) -> Array:
        terms, sites = util.compute_log_probs(self._model, self.args, self._all(data), params)
        return sum((terms[name] for name in terms if sites[name]["is_observed"]), jnp.zeros(()))

    @_in_turn()
    def log_prior(self, free: Params, data: Any) -> Array:
        # NumPyro adds each Jacobian as an observed site of this name.
        jacobians = {f"_{name}_log_det" for name in free}

        def observed(site: dict[str, Any]) -> bool:
            is_observed = site["type"] == "sample" and site["is_observed"]
            return is_observed and site["name"] not in jacobians

        latent_only = handlers.block(self._model, observed)
        return -util.potential_energy(latent_only, self.args, self._all(data), free)

    @_in_turn()
    def pointwise(self, params: Params, data: Any) -> list[Terms]:
        terms, sites = util.compute_log_probs(
            self._model, self.args, self._all(data), params, sum_log_prob=False
        )
        found = []
        for name, site in sites.items():
            if site["type"] == "sample" and site["is_observed"]:
                counted = jnp.broadcast_to(_counted(site["fn"]), site["fn"].shape())
                counted = counted.any(axis=range(-site["fn"].event_dim, 0))
                found.append(Terms(name, terms[name], counted | _is_factor(site), _is_factor(site)))
        return found

    @_in_turn()
    def explain_start(self, free: Params, data: Any) -> str:
        def site_terms(free: Params, data: Any) -> Params:
            params = self.constrain(free, data)
            return util.compute_log_probs(self._model, self.args, self._all(data), params)[0]

        terms = jax.jit(site_terms)(free, data)
        names = ", ".join(repr(name) for name, term in terms.items() if not math.isfinite(term))
        return (f"The site {names} is the cause. " if names else "") + (
            "Check that observed values lie in their distribution's support and that its "
            "parameters are valid, or give a start with model.with_init(...)."
        )

    def fixed_arguments(self) -> dict[str, Any]:
        return {f"argument {i + 1}": value for i, value in enumerate(self.args)} | self.kwargs

    def _model(self, *args: Any, **kwargs: Any) -> Any:
        with _JaxObservations():
            return self.fn(*args, **kwargs)

    def _all(self, data: Any) -> dict[str, Any]:
        return self.kwargs | dict(data or {})


class _JaxObservations(Messenger):
    """NumPyro checks a NumPy observation with NumPy, which fails if its bounds are traced."""

    def process_message(self, msg: dict[str, Any]) -> None:
        if msg["type"] == "sample" and isinstance(msg["value"], np.ndarray | np.generic | float):
            msg["value"] = jnp.asarray(msg["value"])


def _at_origin(origin: Array, site: dict[str, Any]) -> Array | None:
    """The value of a latent site at zero on the unconstrained scale."""
    if site["type"] != "sample" or site["is_observed"]:
        return None
    support = site["fn"].support
    if support.is_discrete:
        raise InputError(
            f"The site {site['name']!r} is discrete and has no obs=. Pass its observed values, "
            "or sum it out, for example with numpyro.distributions.MixtureSameFamily."
        )
    with util.helpful_support_errors(site):
        transform = distributions.biject_to(support)
    shape = site["fn"].shape(site["kwargs"].get("sample_shape", ()))
    return transform(jnp.full(transform.inverse_shape(shape), origin))


def _redrawn(site: dict[str, Any]) -> Array | None:
    """A new value for an observed site. Masked elements keep the old one."""
    if site["type"] != "sample" or not site["is_observed"] or _is_factor(site):
        return None
    fn, old = site["fn"], site["value"]
    shape = jnp.broadcast_shapes(jnp.shape(old), fn.shape())
    new = fn.expand(shape[: len(shape) - fn.event_dim]).sample(numpyro.prng_key())
    return jnp.where(_counted(fn), new, old)


def _values(sites: list[dict[str, Any]]) -> Params:
    return {site["name"]: site["value"] for site in sites}


def _describe(sites: list[dict[str, Any]]) -> Description:
    shapes, start, improper = {}, {}, []
    for site in sites:
        name, shape = site["name"], np.shape(site["value"])
        if site["is_observed"]:
            _check_broadcast(name, shape, site["fn"].shape())
            continue
        problem = prior_problem(site)
        if name.endswith("_unobserved") and problem == IMPROPER:
            raise InputError(
                f"obs_mask leaves {name!r} with no prior at the observed positions. To skip "
                "missing values, observe the site inside numpyro.handlers.mask instead."
            )
        shapes[name] = shape
        start[name] = np.zeros(distributions.biject_to(site["fn"].support).inverse_shape(shape))
        if problem:
            improper.append((name, problem))
    if not shapes:
        raise InputError("The NumPyro model has no unobserved sample site, so nothing to infer.")
    return Description(shapes, start, tuple(improper))


def _check_broadcast(name: str, observed: tuple[int, ...], expected: tuple[int, ...]) -> None:
    """Refuse a column against a row, which would silently count each observation many times."""
    try:
        size = math.prod(np.broadcast_shapes(observed, expected))
    except ValueError:
        size = None
    if size is None or (observed and size > math.prod(observed)):
        raise InputError(
            f"The site {name!r} observes shape {observed}, but its distribution has shape "
            f"{expected}. Give both the same rows, and flatten a column with .ravel()."
        )


def _is_factor(site: dict[str, Any]) -> bool:
    return any(isinstance(layer, distributions.Unit) for layer in layers(site["fn"]))


def _counted(distribution: Any) -> Any:
    """Whether each element of an observed value is free of every mask."""
    return reduce(operator.and_, masks(distribution), True)
