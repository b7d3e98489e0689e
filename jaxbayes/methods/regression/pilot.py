"""The quadratic approximation to the likelihood that sets the coordinates of varying effects."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression.density import Data, Density
from jaxbayes.methods.regression.parts.varying import Varying

_STEPS = 150
# How far the log of a family's parameter may move. With a row for each group it would never stop.
_REACH = 7.0


def aligned(model: Model, density: Density) -> Model:
    """The model, expanded about its mode with the groups' sds held at their starting values."""
    if density.family.coupled:
        return model
    params = jax.device_get(model.constrain(_mode(model, density)))
    slopes, weights, shares = jax.device_get(_expansion(density, params, model.data))
    if not (np.isfinite(slopes).all() and np.isfinite(weights).all()):
        return model
    owns, eta = list(jax.device_get(model.data["parts"])), np.asarray(model.data["offset"])
    for place, (part, own) in enumerate(zip(density.parts, owns, strict=True)):
        eta = eta + shares[place]
        # A later term that is nested in this one takes up most of what the rows would say of it.
        if not isinstance(part, Varying) or any(_is_within(x, own) for x in owns[place + 1 :]):
            continue
        information = np.zeros_like(own["information"])
        np.add.at(information, own["codes"], np.einsum("n,ni,nj->nij", weights, own["x"], own["x"]))
        owns[place] = own | {"weight": weights, "pull": weights * eta + slopes}
        owns[place] |= {"information": information, "noise": params.get(part.noise, own["noise"])}
        params[part.name] = np.zeros_like(params[part.name])
    return model.with_data(model.data | {"parts": tuple(owns)}).with_init(params)


def _is_within(inner: Any, outer: Any) -> bool:
    count = len(inner["information"])
    pairs = np.unique(outer["codes"] * count + inner["codes"])
    return len(pairs) == count > len(outer["information"])


def _mode(model: Model, density: Density) -> Any:
    from scipy import optimize

    start = np.asarray(model.posterior.start, float)
    reach = np.full(len(start), np.inf)
    places = model.unflatten(np.arange(len(start)))
    for part in density.parts:
        for name in part.constraints():
            reach[places[name]] = 0 if isinstance(part, Varying) else _REACH

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = _value_and_slope(model.posterior.density, position)
        return -float(np.nan_to_num(value, nan=-np.inf)), -np.asarray(slope, float)

    bounds = optimize.Bounds(start - reach, start + reach)
    return optimize.minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": _STEPS}).x


@jax.jit
def _value_and_slope(density: Program, position: Array) -> tuple[Array, Array]:
    return jax.value_and_grad(density.bind())(position)


@partial(jax.jit, static_argnums=0)
def _expansion(density: Density, params: Params, data: Data) -> tuple[Array, Array, list[Any]]:
    """Each row's slope and curvature in ``eta``, and each part's share of it."""
    shares = [x.predictor(params, own) for x, own in zip(density.parts, data["parts"], strict=True)]
    eta = sum(shares, data["offset"])
    slope_fn = jax.grad(lambda eta: density.terms(eta, params, data).sum())
    slopes, bends = jax.jvp(slope_fn, (eta,), (jnp.ones_like(eta),))
    return slopes, jnp.maximum(-bends, 0), shares
