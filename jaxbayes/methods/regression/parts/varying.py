"""Intercepts and slopes that vary by group.

A group's effects are ``L v``, where ``v`` is standard normal and ``L L'`` is their covariance.
Neither they nor ``v`` can be sampled well for all data: the first make a funnel where the groups
say little, and the second where they say much. So the sampler moves ``v``'s distance from its
conditional posterior, under a quadratic approximation to the likelihood that `pilot` supplies.
That is only a change of coordinates, and the posterior is exact whatever the approximation.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array

from jaxbayes.core.either import namespace
from jaxbayes.core.errors import InputError
from jaxbayes.data.formulas import Frame, Group
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression.families.base import Parameter
from jaxbayes.methods.regression.parts.base import Built, Own, Part
from jaxbayes.methods.regression.parts.scalars import Scalars, scalars
from jaxbayes_kernels import linear, priors, random

MAX_COLUMNS = 10
_LKJ = 2.0


@dataclass(frozen=True)
class Varying(Part):
    """The term at ``index`` among a frame's groups.

    In ``own``, a row's log-likelihood is about ``pull * eta - weight * eta² / 2`` if the parameter
    ``noise`` has the value ``own["noise"]``. ``information`` adds up the weights by group.
    """

    index: int
    name: str
    sds: Scalars
    correlated: bool
    noise: str | None

    @property
    def correlation(self) -> str:
        """The name of the parameter that is the correlations' Cholesky factor."""
        return f"cor{self.name}"

    def constraints(self) -> dict[str, Any]:
        factor = {self.correlation: dist.constraints.corr_cholesky} if self.correlated else {}
        return self.sds.constraints() | factor

    def _factor(self, params: Params) -> Any:
        xp = namespace(params)
        sds = xp.stack(list(self.sds.values(params).values()), axis=-1)
        factor = params[self.correlation] if self.correlated else np.eye(sds.shape[-1])
        return sds[..., None] * factor

    def _lkj(self) -> Any:
        return dist.LKJCholesky(len(self.sds.bounds), _LKJ)

    def log_prior(self, params: Params, own: Own) -> Array:
        total = self.sds.log_prior(params, own) + priors.normal_log_density(params[self.name]).sum()
        return total + (self._lkj().log_prob(params[self.correlation]) if self.correlated else 0)

    def sample_prior(self, key: Array, params: Params, own: Own) -> Params:
        first, second, third = jax.random.split(key, 3)
        found = self.sds.sample_prior(first, params, own)
        found[self.name] = random.normal(second, own["information"].shape[:2])
        return found | ({self.correlation: self._lkj().sample(third)} if self.correlated else {})

    def moved(self, params: Params, own: Own, eta: Array, *, back: bool) -> tuple[Params, Any]:
        gain = (own["noise"] / params[self.noise]) ** 2 if self.noise else 1.0
        factor, (count, width) = self._factor(params), own["information"].shape[:2]
        rest = (own["pull"] - own["weight"] * eta)[:, None] * own["x"]
        scores = linear.multiply(gain * jax.ops.segment_sum(rest, own["codes"], count), factor)
        curvature = linear.multiply(
            factor.T[None], linear.multiply(own["information"], factor[None])
        )
        root = linear.cholesky(gain * curvature + np.eye(width)[None])
        inverse = linear.invert_lower(root)
        shift, given = linear.multiply(scores[:, None], inverse.mT), params[self.name][:, None]
        found = (
            linear.multiply(given, root) - shift
            if back
            else linear.multiply(given + shift, inverse)
        )
        return {self.name: found[:, 0]}, -jnp.log(linear.diagonal(root)).sum()

    def predictor(self, params: Params, own: Own) -> Array:
        effects = linear.multiply(params[self.name], self._factor(params).T)
        return linear.total(effects[own["codes"]] * own["x"], axis=1)

    def for_rows(self, frame: Frame, own: Own) -> Own:
        group = frame.groups[self.index]
        return {"codes": group.codes, "x": group.x - own["centre"]}

    def predict(self, key: Array, params: Params, own: Own) -> Array:
        codes, known = own["codes"], params[self.name]
        keys = jax.vmap(jax.random.fold_in, (None, 0))(key, codes)
        fresh = jax.vmap(lambda key: random.normal(key, known.shape[1:]))(keys)
        rows = jnp.where((codes < len(known))[:, None], known[codes], fresh)
        return self.predictor(params | {self.name: rows}, own | {"codes": np.arange(len(codes))})

    def report(self, draws: Params, own: Own) -> list[Any]:
        xp, width = namespace(draws), len(self.sds.bounds)
        # An intercept is reported where the predictors are zero, as the fixed one is.
        factor = (np.eye(width) - np.eye(width)[:, :1] * own["centre"]) @ self._factor(draws)
        sds = xp.linalg.norm(factor, axis=-1)
        unit = factor / sds[..., None]
        pairs = itertools.combinations(range(width * self.correlated), 2)
        correlations = [(unit[..., i, :] * unit[..., j, :]).sum(axis=-1) for i, j in pairs]
        effects = draws[self.name] @ xp.swapaxes(factor, -1, -2)
        return [*(sds[..., i] for i in range(width)), *correlations, effects]


def label(group: Group) -> str:
    """The name under which a term's effects are reported."""
    return f"({' + '.join(group.columns)} | {group.name})"


def build(
    groups: Sequence[Group], spread: float, noise: str | None, given: Mapping[str, Any]
) -> list[Built]:
    """A part for each term, those with fewer levels first. ``spread`` is an sd's prior mean."""
    order = sorted(range(len(groups)), key=lambda index: len(groups[index].levels))
    return [_one(index, groups[index], spread, noise, given) for index in order]


def _one(
    index: int, group: Group, spread: float, noise: str | None, given: Mapping[str, Any]
) -> Built:
    (rows, width), count, name = group.x.shape, len(group.levels), label(group)
    if count < 2 or not 0 < width <= MAX_COLUMNS:
        raise InputError(
            f"{name} has {count} level{'s' * (count != 1)} and {width} columns. It needs two or "
            f"more levels, and from 1 to {MAX_COLUMNS} columns."
        )
    has_intercept = group.columns[0] == "Intercept"
    sds = [f"sd({column} | {group.name})" for column in group.columns]
    sds[0] = f"sd({group.name})" if has_intercept else sds[0]
    correlated = group.correlated and width > 1
    # Centring would change the meaning of a user's prior, or the model if there is no correlation.
    is_centred = correlated and has_intercept and sds[0] not in given
    centre = np.append(0, group.x[:, 1:].mean(axis=0)) * is_centred
    x = group.x - centre
    sizes = np.sqrt((x**2).mean(axis=0))
    if (flat := sizes <= 1e-13 * abs(centre)).any():
        raise InputError(f"{group.columns[flat.argmax()]!r} is constant, so remove it from {name}.")
    pairs = zip(sds, (spread / sizes).tolist(), strict=True)
    defaults = {sd: Parameter(dist.Exponential(1 / mean), mean / 2) for sd, mean in pairs}
    built = scalars(defaults, {sd: given[sd] for sd in sds if sd in given})
    assert isinstance(built.part, Scalars)
    part = Varying(index, name, built.part, correlated, noise)
    own = built.own | {"codes": group.codes, "x": x, "centre": centre, "noise": np.ones(())}
    own |= {"pull": np.zeros(rows), "weight": np.zeros(rows)}
    own["information"] = np.zeros((count, width, width))
    start = built.start | {name: np.zeros((count, width))}
    words, correlations = list(built.priors), []
    words[0] += " at the predictors' means" * is_centred
    if correlated:
        start[part.correlation] = np.eye(width)
        words.append(f"their correlations ~ LKJ({_LKJ:g})")
        columns = itertools.combinations(group.columns, 2)
        correlations = [f"cor({a}, {b} | {group.name})" for a, b in columns]
    return Built(part, own, start, (*sds, *correlations, name), tuple(words))
