"""A model whose prior is made wider or narrower in some parameters."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro import distributions
from numpyro.primitives import Messenger

from jaxbayes.core.errors import InputError
from jaxbayes.inference import prior
from jaxbayes.inference.model import Model
from jaxbayes.inference.numpyro_priors import layers
from jaxbayes.inference.numpyro_source import NumPyroSource
from jaxbayes.inference.sources import Params, Prior

# In standard errors of the share of prior draws that lie above the centre.
_MOST_IMBALANCE = 5.0


def stretched(model: Model, names: list[str], factor: float, centres: Mapping[str, Any]) -> Model:
    """A real parameter is stretched about its prior's centre, and a positive one about zero."""
    prior.check_prior(model)
    # As an array, the factor is no part of the program, so that all factors share a compilation.
    held = np.array([factor])
    positive = {name: _is_positive(model, name) for name in names}
    if not isinstance(source := model.source, NumPyroSource):
        return _as_a_whole(model, positive, held, centres)

    def wider(*args: Any, **kwargs: Any) -> Any:
        with _Stretch(positive, jnp.asarray(held)[0], centres):
            return source.fn(*args, **kwargs)

    made = Model.from_numpyro(wider, *source.args, data=model.data, **source.kwargs)
    return made.with_init(model.constrain(model.posterior.start))


def _is_positive(model: Model, name: str) -> bool:
    probe = jnp.linspace(-0.7, -0.2, model.dimension)
    free, value = model.unflatten(probe)[name], model.constrain(probe)[name]
    for is_positive, expected in ((False, free), (True, jnp.exp(free))):
        if value.shape == free.shape and np.allclose(value, expected):
            return is_positive
    raise InputError(f"{name!r} is neither free nor just positive, so its prior has no scale.")


class _Stretch(Messenger):
    """Replaces the named sites' distributions. The sites that depend on them follow."""

    def __init__(
        self, positive: dict[str, bool], factor: Array, centres: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self._positive, self._factor, self._centres = positive, factor, centres

    def process_message(self, msg: dict[str, Any]) -> None:
        if msg["type"] != "sample" or msg["name"] not in self._positive:
            return
        name, fn, positive = msg["name"], msg["fn"], self._positive[msg["name"]]
        centre = 0.0 if positive else self._centres.get(name, _location(fn))
        if centre is None:
            raise InputError(f"The prior of {name!r} has no location. Give it in centres=.")
        domain = distributions.constraints.positive if positive else distributions.constraints.real
        shift = 0.0 if positive else centre * (1 - self._factor)
        change = distributions.transforms.AffineTransform(shift, self._factor, domain=domain)
        msg["fn"] = distributions.TransformedDistribution(fn, change)


def _location(fn: Any) -> Any:
    for layer in layers(fn):
        if isinstance(layer, distributions.TransformedDistribution):
            return None
        if hasattr(layer, "loc"):
            return layer.loc
    return None


def _as_a_whole(
    model: Model, positive: dict[str, bool], held: np.ndarray, centres: Mapping[str, Any]
) -> Model:
    """Where only the joint prior is known, the named parameters move and the others do not."""
    parts, places = prior.split(model), model.unflatten(np.arange(model.dimension))
    is_real, is_positive = np.zeros((2, model.dimension), bool)
    centre = np.zeros(model.dimension)
    for name in positive:
        (is_positive if positive[name] else is_real)[places[name]] = True
        centre[places[name]] = 0 if positive[name] else centres.get(name, 0)
    _check_stretchable(parts, {name: places[name] for name in positive}, centre, is_real)

    def scaled(position: Array, factor: Array) -> Array:
        moved = jnp.where(is_real, centre + factor * (position - centre), position)
        return moved + is_positive * jnp.log(factor)

    def log_prior(params: Params) -> Array:
        factor = jnp.asarray(held)[0]
        log_density = parts.log_prior.bind()(scaled(params["position"], 1 / factor))
        return log_density - is_real.sum() * jnp.log(factor)

    def draw(key: Array) -> Params:
        return {"position": scaled(parts.draw.bind()(key), jnp.asarray(held)[0])}

    def log_joint(params: Params) -> Array:
        return log_prior(params) + parts.log_likelihood.bind()(params["position"])

    return Model(log_joint, {"position": model.posterior.start}, prior=Prior(draw, log_prior))


def _check_stretchable(
    parts: prior.Split, places: Mapping[str, Any], centre: np.ndarray, is_real: np.ndarray
) -> None:
    draws = np.asarray(prior.draws(jax.random.key(0), parts.draw))
    imbalance = abs(np.sign(draws - centre).sum(axis=0)) / len(draws) ** 0.5 * is_real
    for name, own in places.items():
        if imbalance[own].max() > _MOST_IMBALANCE:
            raise InputError(f"The prior of {name!r} is not centred as assumed. Give centres=.")
    moved = draws[0] + 0.5 * np.isin(
        np.arange(len(centre)), np.concatenate(list(places.values()), None)
    )
    first, second = np.asarray(parts.log_likelihood.bind().map(np.stack([draws[0], moved])))
    if abs(first - second) <= 1e-12 * abs(first):
        raise InputError(
            f"The likelihood does not read {', '.join(places)}. Name too the parameters whose "
            "prior it scales, so that they are stretched with it."
        )
