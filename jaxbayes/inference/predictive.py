"""Predictive criteria as pure functions of a pointwise log-likelihood.

Every criterion is on the deviance scale, where smaller is better. Monte Carlo errors come from
the delta method: each draw's influence on a total is summed over the observations before its
variance is taken, because all observations share the draws.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.inference import pareto
from jaxbayes.inference.diagnostics import ess_of_mean
from jaxbayes.inference.status import Status, first_failure

CRITERIA = ("loo", "waic", "cpo", "dic", "dic_variance", "eaic", "ebic")

_MIN_EFFECTIVE_DRAWS = 100


class Figure(NamedTuple):
    """A number with its two errors."""

    value: Any
    mcse: Any
    """The Monte Carlo standard error, which more draws would reduce."""
    se: Any
    """The sampling standard error over observations, or NaN where none is usual."""


class Pointwise(NamedTuple):
    """One value for each observation."""

    log_density: Any
    """The log posterior predictive density."""
    elpd_loo: Any
    log_cpo: Any
    """The log conditional predictive ordinate: ``elpd_loo`` with no smoothing."""
    p_waic: Any
    pareto_k: Any
    r_eff: Any
    """The effective sample size of the likelihood, over the number of draws."""

    def deviances(self) -> dict[str, Any]:
        """The terms of each criterion that is a sum over observations."""
        waic = self.log_density - self.p_waic
        return {"loo": -2 * self.elpd_loo, "waic": -2 * waic, "cpo": -2 * self.log_cpo}


class Influence(NamedTuple):
    """Series of shape ``(chain, draw)`` whose means move, to first order, as these totals do."""

    log_density: Array
    elpd_loo: Array
    log_cpo: Array
    p_waic: Array
    log_likelihood: Array


class PlugIn(NamedTuple):
    """The log-likelihood at the posterior mean."""

    log_likelihood: Array
    influence: Array | float = 0.0


class PureCriteria(NamedTuple):
    """The criteria and their parts by name, as JAX arrays."""

    figures: dict[str, Figure]
    pointwise: Pointwise
    status: Array

    @property
    def reliable(self) -> Array:
        """Whether every diagnostic passed."""
        return self.status == Status.OK.value


def criteria(
    log_likelihood: Array, *, plug_in: Array | None = None, num_parameters: int | None = None
) -> PureCriteria:
    """The pure twin of `jaxbayes.criteria`, for an array of shape ``(chain, draw, observation)``.

    ``"dic"`` needs ``plug_in``, the total log-likelihood at the posterior mean, which is taken as
    exact. ``"eaic"`` and ``"ebic"`` need ``num_parameters``.
    """
    check_shape(jnp.shape(log_likelihood))
    terms = jnp.moveaxis(jnp.asarray(log_likelihood, float), 2, 0)
    at_mean = None if plug_in is None else PlugIn(plug_in)
    return assemble(*by_observation(terms, jnp.ones(len(terms), bool)), at_mean, num_parameters)


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse an array that cannot be a pointwise log-likelihood."""
    if len(shape) != 3 or shape[1] < 8 or shape[0] * shape[1] < 25 or not shape[2]:
        raise InputError(
            f"The log-likelihood must have shape (chain, draw, observation), not {shape}, with "
            "8 or more draws in each chain and 25 in all; a few thousand is usual."
        )


def max_pareto_k(num_draws: int) -> float:
    """The largest shape at which this many smoothed ratios can be trusted."""
    return min(1 - 1 / math.log10(num_draws), 0.7)


@jax.jit
def by_observation(terms: Array, counted: Array) -> tuple[Pointwise, Influence]:
    """Summarise terms of shape ``(observation, chain, draw)``, adding up those that count."""
    pointwise, influence = jax.vmap(_one_observation)(terms)
    return pointwise, jax.tree.map(lambda x: x.sum(0, where=counted[:, None, None]), influence)


@jax.jit
def assemble(
    pointwise: Pointwise, influence: Influence, plug_in: PlugIn | None, num_parameters: Any
) -> PureCriteria:
    """The totals over all observations, with their errors."""
    count = len(pointwise.elpd_loo)
    deviance = -2 * influence.log_likelihood
    mean = deviance.mean()
    spread = (deviance - mean) ** 2 / 2
    p_v = jnp.var(deviance, ddof=1) / 2
    terms = pointwise.deviances()
    terms |= {"p_loo": pointwise.log_density - pointwise.elpd_loo, "p_waic": pointwise.p_waic}
    series = {
        "loo": -2 * influence.elpd_loo,
        "waic": -2 * (influence.log_density - influence.p_waic),
        "cpo": -2 * influence.log_cpo,
        "p_loo": influence.log_density - influence.elpd_loo,
        "p_waic": influence.p_waic,
    }
    totals = {name: (terms[name].sum(), series[name]) for name in terms}
    totals["mean_deviance"] = mean, deviance
    totals["p_v"] = p_v, spread
    totals["dic_variance"] = mean + p_v, deviance + spread
    if plug_in is not None:
        p_d, moves = mean + 2 * plug_in.log_likelihood, deviance + 2 * plug_in.influence
        totals["p_d"] = p_d, moves
        totals["dic"] = mean + p_d, deviance + moves
    if num_parameters is not None:
        totals["eaic"] = mean + 2 * num_parameters, deviance
        totals["ebic"] = mean + math.log(count) * num_parameters, deviance

    stacked = jnp.stack([moves for _, moves in totals.values()], axis=-1)
    ess = dict(zip(totals, _effective_size(stacked), strict=True))
    figures = {
        name: Figure(value, moves.std(ddof=1) / jnp.sqrt(ess[name]), sampling_se(terms.get(name)))
        for name, (value, moves) in totals.items()
    }
    status = first_failure(
        (mean > -jnp.inf, Status.NAN_DENSITY),
        (mean < jnp.inf, Status.DRAWS_OUTSIDE_SUPPORT),
        (jnp.all(pointwise.pareto_k <= max_pareto_k(deviance.size)), Status.INFLUENTIAL_POINTS),
        (ess["mean_deviance"] >= _MIN_EFFECTIVE_DRAWS, Status.FEW_EFFECTIVE_DRAWS),
    )
    return PureCriteria(figures, pointwise, status)


def sampling_se(terms: Any) -> Any:
    """The standard error of a sum of independent terms."""
    if terms is None or len(terms) < 2:
        return math.nan
    return (len(terms) * terms.var(ddof=1)) ** 0.5


def _one_observation(terms: Array) -> tuple[Pointwise, Influence]:
    likelihood, log_density = relative(terms)
    ratios, log_mean_ratio = relative(-terms)
    r_eff = _effective_size(likelihood) / terms.size
    log_smoothed, k = pareto.smooth(-terms.ravel(), r_eff)
    log_smoothed = log_smoothed.reshape(terms.shape)
    weights, log_mean_weight = relative(log_smoothed)
    weighted, log_mean_weighted = relative(log_smoothed + terms)
    squares = (terms - terms.mean()) ** 2
    p_waic = squares.sum() / (terms.size - 1)
    elpd_loo = log_mean_weighted - log_mean_weight
    return (
        Pointwise(log_density, elpd_loo, -log_mean_ratio, p_waic, k, r_eff),
        Influence(likelihood, weighted - weights, -ratios, squares, terms),
    )


def relative(log_terms: Array) -> tuple[Array, Array]:
    """The terms over their mean, and the log of that mean. A NaN spreads to both."""
    terms = jnp.exp(log_terms - log_terms.max())
    return terms / terms.mean(), log_terms.max() + jnp.log(terms.mean())


def _effective_size(series: Array) -> Array:
    """The ESS of each series, taking a constant one as independent draws."""
    varies = series.max(axis=(0, 1)) > series.min(axis=(0, 1))
    ess = ess_of_mean(series)
    return jnp.where(varies & (ess > 0), ess, series.shape[0] * series.shape[1])
