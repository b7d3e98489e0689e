"""`influence`: what deleting each case would do, from the draws of the whole posterior."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program, check_untraced
from jaxbayes.core.text import printable
from jaxbayes.inference import arrays, host, pareto, pointwise, predictive
from jaxbayes.inference.perturbation.base import Influence, Sampled, sampled, stretch_means
from jaxbayes.inference.quantiles import chain_error

# In posterior sds, for a central difference; and the share of a stretch's shift, for its effect.
_STEP, _NUDGE = 0.01, 0.1
_MAX_SET_ELEMENTS = 2**28


@host.clear_failures()
def influence(
    model: Any,
    draws: Any = None,
    *,
    sets: Any = None,
    labels: Any = None,
    sites: str | Sequence[str] | None = None,
    parameters: str | Sequence[str] | None = None,
    seed: int = 0,
) -> Influence:
    """How far the posterior would move without each observation.

    The table has ``log_cpo``, the log density of the case given the others; ``kl``, the divergence
    of the posterior without the case from the whole one, and its ``calibration``, the bias of a
    coin that diverges as much from a fair one; ``cook``, the squared move of the posterior mean in
    posterior sds; ``one_step``, its estimate from the case's score; and ``pareto_k``.

    Parameters
    ----------
    model, draws, sites, seed
        As in `criteria`, for a `Model`.
    sets
        A label for each observation. Those that share one are deleted together.
    labels
        A name for each observation. The default is its position.
    parameters
        Those in which Cook's distance is measured, on the unconstrained scale. The default is all.
    """
    check_untraced("jb.influence", "Call it on the draws afterwards.", model, draws, seed)
    found = sampled(model, draws, parameters, seed)
    traced = pointwise.trace(found.model, arrays.as_names(sites, "sites", "observed sites"))
    table = pointwise.of_model(traced, found.values)
    given = next((x for x in (sets, labels) if x is not None), np.arange(len(table.counted)))
    if np.shape(given) != table.counted.shape or pd.isna(given).any():
        raise InputError(f"sets and labels need a value for each of {len(table.counted):,} cases.")
    counted, names = table.counted, np.asarray(given)[table.counted]
    codes = np.arange(len(names))
    if sets is not None:
        codes, names = pd.factorize(names)
        table = _added_up(table, codes, len(names))

    def by_case(terms: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(codes, row[counted], len(names)) for row in terms])

    means, parts = stretch_means(len(found.white)), []
    for terms, wanted in pointwise.chunks(table):
        parts.append(np.asarray(_deleted(terms, found.white, means))[wanted])
    log_cpo, log_cpo_se, kl, kl_se, cook, cook_se, k = np.concatenate(parts).T
    columns = {"log_cpo": log_cpo, "log_cpo_se": log_cpo_se, "kl": kl.clip(0), "kl_se": kl_se}
    columns["calibration"] = (1 + np.sqrt(-np.expm1(-2 * kl.clip(0)))) / 2
    if len(found.axes):
        columns |= {"cook": cook, "cook_se": cook_se}
        columns |= _one_step(found, traced.program, means, by_case)
    result = pd.DataFrame(columns | {"pareto_k": k}, names)
    problems = *found.warnings, *_heavy(names, k, table.num_draws)
    return Influence(result, problems, (*table.notes, *found.notes)).warned()


def _added_up(table: pointwise.Table, codes: np.ndarray, count: int) -> pointwise.Table:
    if count * table.num_draws > _MAX_SET_ELEMENTS:
        raise InputError(f"{count:,} sets are too many for {table.num_draws:,} draws. Thin them.")
    totals, done = np.zeros((count, table.num_draws)), 0
    for terms, wanted in pointwise.chunks(table):
        np.add.at(totals, codes[done : done + wanted.sum()], terms.reshape(len(terms), -1)[wanted])
        done += wanted.sum()
    return pointwise.of_array(totals.T[None])._replace(notes=table.notes)


@jax.jit
def _deleted(terms: Array, white: Array, means: Array) -> Array:
    """Each series below moves, to first order, as its estimate does."""

    def error(series: Array) -> Array:
        return jnp.std(series @ means, ddof=1) / means.shape[1] ** 0.5

    def one(terms: Array) -> Array:
        log_smoothed, k = pareto.smooth(-terms, jnp.ones(()))
        weights, log_weight = predictive.relative(log_smoothed)
        weighted, log_weighted = predictive.relative(log_smoothed + terms)
        log_cpo, moves = log_weighted - log_weight, weighted - weights
        shift = weights @ white / len(terms)
        cook, along = shift @ shift, white @ shift
        cook_se = error(2 * weights * (along - cook) - 2 * along - along**2)
        kl = terms.mean() - log_cpo
        return jnp.stack([log_cpo, error(moves), kl, error(terms - moves), cook, cook_se, k])

    return jax.vmap(one)(terms.reshape(len(terms), -1))


def _one_step(
    found: Sampled, program: Program, means: np.ndarray, by_case: Callable[[Any], np.ndarray]
) -> dict[str, np.ndarray]:
    """The score's square in the posterior's metric, and again nudged towards each stretch."""
    centre, steps = found.positions.mean(axis=0), _STEP * np.vstack([found.axes, -found.axes])

    def scores_at(point: np.ndarray) -> np.ndarray:
        terms = _terms_at(program, found.model.posterior.constrain, point + steps)
        up, down = np.split(by_case(np.asarray(terms)), 2)
        return (up - down) / (2 * _STEP)

    value, moves = (scores_at(centre) ** 2).sum(axis=0), []
    for shares in means.T:
        scores = scores_at(centre + _NUDGE * (shares @ found.positions - centre))
        metric = (1 - _NUDGE) * np.eye(len(scores)) + _NUDGE * found.white.T * shares @ found.white
        moves.append((scores * (metric @ scores)).sum(axis=0) / _NUDGE)
    return {"one_step": value, "one_step_se": chain_error(np.transpose(moves))}


@jax.jit
def _terms_at(program: Program, constrain: Program, positions: Array) -> Array:
    return program.bind().map(constrain.bind().map(positions)[0])[0]


def _heavy(names: np.ndarray, k: np.ndarray, num_draws: int) -> tuple[str, ...]:
    limit = predictive.max_pareto_k(num_draws)
    heavy = [printable(name) for name in names[~(k <= limit)]]
    more = f" and {len(heavy) - 5} more" * (len(heavy) > 5)
    message = (
        f"Pareto k is above {limit:.2g} for {', '.join(heavy[:5])}{more}: too influential to "
        "measure from these draws, which understate it. Fit again without each."
    )
    return (message,) if heavy else ()
