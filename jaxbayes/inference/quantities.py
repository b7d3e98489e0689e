"""The scalar functions of parameters and data that a calibration ranks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import InputError, first_line
from jaxbayes.core.program import Program
from jaxbayes.core.text import element_names
from jaxbayes.inference import pointwise, prior
from jaxbayes.inference.joint import Joint
from jaxbayes.inference.sources import DensitySource, Params

LOG_LIKELIHOOD = "log_likelihood"
# A longer deterministic site is usually a value for each row, and would only dilute the test.
_MAX_DERIVED_SIZE = 100


class Quantities(NamedTuple):
    """What is ranked. The log-likelihood comes last."""

    program: Program
    """From a position to a vector of values."""
    names: list[str]
    notes: list[str]


def trace(process: Joint, extra_fn: Callable[..., Any] | None) -> Quantities:
    """The parameters, short deterministic sites, the user's quantities and the log-likelihood."""
    model = process.model
    names: list[str] = []
    notes: list[str] = []
    log_likelihood_fn = _log_likelihood(process, notes)

    def values(data: Any, position: Array) -> Array:
        params, derived = model.posterior.constrain.with_data(data).bind()(position)
        found = {name: params[name] for name in model.shapes}
        found |= {name: x for name, x in derived.items() if jnp.size(x) <= _MAX_DERIVED_SIZE}
        if long := [name for name in derived if name not in found]:
            notes.append(f"Not ranked, being long: {', '.join(long)}. Pick parts in quantities=.")
        if extra_fn is not None:
            found |= _extra(extra_fn, params | derived, process.view(data), found)
        pairs = [*found.items(), (LOG_LIKELIHOOD, log_likelihood_fn(data, position, params))]
        if LOG_LIKELIHOOD in found:
            pairs[-1] = (f"total {LOG_LIKELIHOOD}", pairs[-1][1])
        names.extend(x for name, value in pairs for x in element_names(name, jnp.shape(value)))
        return jnp.concatenate([jnp.ravel(value).astype(float) for _, value in pairs])

    return Quantities(Program.trace(values, model.data, model.posterior.start), names, notes)


def _extra(fn: Callable[..., Any], params: Params, data: Any, taken: Params) -> Params:
    try:
        result = fn(params, data)
        found = {name: jnp.asarray(value) for name, value in result.items()}
    except Exception as error:
        raise InputError(
            f"quantities failed ({first_line(error)}). It takes (params, data), and returns a "
            "dict of arrays computed with jax.numpy."
        ) from error
    for name in found:
        if not isinstance(name, str) or name in taken:
            raise InputError(f"quantities must give each value a new name, not {name!r}.")
    return found


def _log_likelihood(process: Joint, notes: list[str]) -> Callable[[Any, Array, Params], Array]:
    """A plain model's ``pointwise`` is preferred, since it need not share the density's fault."""
    model, source = process.model, process.model.source
    if isinstance(source, DensitySource):
        if source.pointwise_fn is not None:
            terms = pointwise.trace(model, ()).program
            return lambda data, _, params: terms.with_data(data).bind()(params)[0].sum()
        difference = prior.densities(model)[1]
        return lambda data, position, _: difference.with_data(data).bind()(position)

    def total(data: Any, _: Array, params: Params) -> Array:
        sites = source.pointwise(params, data)
        factors = [site.name for site in sites if site.is_factor]
        if factors and process.from_sites:
            notes.append(f"In the density, but not in the model's draws: {', '.join(factors)}.")
        return sum((jnp.sum(site.values) for site in sites), jnp.zeros(()))

    return total
