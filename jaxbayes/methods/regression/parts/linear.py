"""The coefficients. They are sampled as ``effects``, in which the default prior is N(0, I)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.either import namespace
from jaxbayes.core.errors import InputError
from jaxbayes.core.program import is_traced
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression import distributions
from jaxbayes.methods.regression.families.base import Scale
from jaxbayes.methods.regression.parts.base import Built, Own, Part
from jaxbayes_kernels import priors, random


class Columns(NamedTuple):
    """A model matrix of full rank, with no column for the intercept."""

    x: Any
    names: tuple[str, ...]
    intercept: bool
    kept: Any
    """Their positions in the user's matrix."""


@dataclass(frozen=True)
class Linear(Part):
    """``named`` has the positions of the coefficients that each of the user's priors covers.

    Those priors are on ``mixing @ effects + shift``, whose other entries are the effects.
    """

    intercept: bool
    named: tuple[tuple[int, ...], ...]
    noise: str | None

    def _sd(self, params: Params, own: Own) -> Array:
        sd = own["stretch"] * jnp.ones(len(own["null"]))
        if self.noise:
            sd = sd.at[int(self.intercept) :].multiply(params[self.noise] / own["spread"])
        return sd

    def _mixing(self, own: Own) -> tuple[Array, Array]:
        is_named = np.isin(np.arange(len(own["null"])), sum(self.named, ()))
        mixing = jnp.where(is_named[:, None], own["to_user"], np.eye(len(is_named)))
        return mixing, jnp.where(is_named, own["user_null"], 0)

    def log_prior(self, params: Params, own: Own) -> Array:
        terms = priors.normal_log_density(params["effects"], 0, self._sd(params, own))
        if not self.named:
            return terms.sum()
        (mixing, shift), stretch = self._mixing(own), own["stretch"]
        values = mixing @ params["effects"] + shift
        for places, prior in zip(map(np.array, self.named), own["priors"], strict=True):
            centre = getattr(prior, "loc", 0.0)
            found = prior.log_prob(centre + (values[places] - centre) / stretch) - jnp.log(stretch)
            terms = terms.at[places].set(found)
        return terms.sum() + jnp.log(abs(jnp.diagonal(mixing))).sum()

    def sample_prior(self, key: Array, params: Params, own: Own) -> Params:
        key, *keys = jax.random.split(key, 1 + len(self.named))
        values = self._sd(params, own) * random.normal(key, own["null"].shape)
        for key, places, prior in zip(keys, map(np.array, self.named), own["priors"], strict=True):
            centre = getattr(prior, "loc", 0.0)
            drawn = centre + own["stretch"] * (prior.sample(key, places.shape) - centre)
            values = values.at[places].set(drawn)
        mixing, shift = self._mixing(own)
        return {"effects": jnp.linalg.solve(mixing, values - shift) if self.named else values}

    def predictor(self, params: Params, own: Own) -> Array:
        return own["base"] + own["z"] @ params["effects"]

    def for_rows(self, frame: Any, own: Own) -> Own:
        design = _design(frame.x[:, np.asarray(own["kept"])] - own["centre"], self.intercept)
        return own | {"z": design @ own["basis"], "base": design @ own["null"]}

    def report(self, draws: Params, own: Own) -> list[Any]:
        values = draws["effects"] @ own["to_user"].T + own["user_null"]
        return [values[..., j] for j in range(values.shape[-1])]


def linear(
    columns: Columns,
    weights: Any,
    scale: Scale,
    given: Mapping[str, Any],
    stretch: float,
    noise: str | None,
) -> Built:
    """Coefficients around the fit with no predictors, with covariance ``spread² n (X'X)⁻¹``.

    That prior is ``reach`` times as wide along the constant, and is multiplied by ``stretch``, and
    by the parameter ``noise`` in place of ``spread`` if one is named. No linear change of the
    columns alters it. ``given`` holds the user's priors, by name or as ``coefficients``.
    """
    xp, shares = namespace(columns.x, weights, scale), weights / weights.sum()
    names, first = ("Intercept",) * columns.intercept + columns.names, int(columns.intercept)
    named = _named(names, given)
    centre = shares @ columns.x * first
    design = _design(columns.x - centre, columns.intercept)
    is_alone = np.isin(
        np.arange(len(names)), [j for js in named.values() for j in js if j >= first]
    )
    basis = _whitening(design, shares, is_alone)
    # The constant, or as much of it as the columns span.
    constant = xp.where(is_alone, 0, shares @ design @ basis)
    extra = scale.reach**2 - 1
    wider = extra / (1 + xp.sqrt(1 + extra * constant @ constant)) * xp.outer(constant, constant)
    null, basis = basis @ constant * scale.centre, scale.spread * (basis + basis @ wider)
    uncentre = xp.eye(len(names))
    if columns.intercept:
        uncentre = xp.vstack([xp.append(1, -centre), uncentre[1:]])
    own = {"z": design @ basis, "base": design @ null, "basis": basis, "null": null}
    own |= {"to_user": uncentre @ basis, "user_null": uncentre @ null, "centre": centre}
    own |= {"kept": columns.kept, "stretch": stretch, "spread": scale.spread}
    own["priors"] = tuple(given[name] for name in named)
    part = Linear(columns.intercept, tuple(named.values()), noise)
    words = () if is_traced(own) else _in_words(part, names, named, own, scale)
    return Built(part, own, {"effects": np.zeros(len(names))}, names, words)


def _design(x: Any, intercept: bool) -> Any:
    return namespace(x).column_stack([np.ones((len(x), int(intercept))), x])


def _named(names: Sequence[str], given: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    keys = [name if name in given else "coefficients" for name in names]
    named = {key: tuple(j for j, x in enumerate(keys) if x == key) for key in given if key in keys}
    for key in named:
        if np.isfinite(distributions.bounds(given[key])).any():
            raise InputError(
                f"The prior for {key!r} must allow any real number, as normal(0, 1) does. "
                "To bound a coefficient, write the model with mean=."
            )
    return named


def _whitening(design: Any, shares: Any, is_alone: np.ndarray) -> Any:
    """A basis of orthonormal columns, except that those which stand alone are only scaled."""
    xp = namespace(design, shares)
    size = abs(design).max(axis=0)
    weighted = design / size * xp.sqrt(shares)[:, None]
    basis = xp.diag(is_alone / xp.linalg.norm(weighted, axis=0))
    if not is_alone.all():
        factor = xp.linalg.qr(weighted[:, ~is_alone], mode="r")
        inverse = xp.linalg.inv(factor * xp.sign(xp.diagonal(factor))[:, None])
        places = np.eye(len(is_alone))[:, ~is_alone]
        basis = basis + places @ inverse @ places.T
    return basis / size[:, None]


def _in_words(
    part: Linear, names: Sequence[str], named: Mapping[str, Sequence[int]], own: Own, scale: Scale
) -> tuple[str, ...]:
    stretched = "" if own["stretch"] == 1 else f", {own['stretch']:g} times as wide"
    pairs = zip(named, own["priors"], strict=True)
    words = [f"{name} ~ {distributions.describe(prior)}{stretched}" for name, prior in pairs]
    rest = np.setdiff1d(np.arange(len(names)), sum(part.named, ()))
    size = own["stretch"] * scale.spread
    if part.intercept and 0 in rest:
        spread = f"{scale.centre:.4g}, {size * scale.reach:.4g}"
        words.append(f"the intercept at the predictors' means ~ normal({spread})")
    if (rest >= part.intercept).any():
        sd = f"{own['stretch']:.4g} {part.noise}" if part.noise else f"{size:.4g}"
        what = "slopes" if part.intercept else "coefficients"
        mean = "0" if part.intercept or not scale.centre else f"the fit to {scale.centre:.4g}"
        words.append(f"{'other ' * bool(named)}{what} ~ normal({mean}, ({sd})² n (X'X)⁻¹)")
    return tuple(words)
