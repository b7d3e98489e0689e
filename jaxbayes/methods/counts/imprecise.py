"""Lower and upper predictions under the imprecise Dirichlet-multinomial model (*EBEB* 2)."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.methods import checks
from jaxbayes.methods.discrete import compositions, log_rising
from jaxbayes.methods.figures import Figures

SYSTEMS = ("idmm", "walley", "haldane", "vacuous")
_MOST_OUTCOMES = 100_000
_MOST_GRID, _GRID_WORK, _STARTS = 20_000, 10**7, 6
_TINY = 1e-200


@dataclass(frozen=True, repr=False, eq=False)
class Bounds(Figures):
    """The least and the greatest expectation over a set of priors."""

    lower: Any
    upper: Any


def predictive_bounds(
    counts: Any,
    gamble: Any = None,
    *,
    n_future: int = 1,
    s: float = 2.0,
    system: str = "idmm",
    ordered: bool = False,
) -> Bounds:
    """Bounds on what a gamble on the next observations is expected to pay.

    Parameters
    ----------
    counts
        The count of each category so far, along the last axis.
    gamble
        A payoff for each category, such as 1 for those in an event; by default, each category's
        probability is bounded. Or a function of the counts among the next ``n_future``, whose
        bounds are the best that a search finds.
    s, system
        The Dirichlet priors' weights add up to less than ``s`` for ``idmm``, and to ``s`` for
        ``walley``. They vanish for ``haldane``. The ``vacuous`` system learns nothing.
    ordered
        Whether the function takes the sequence of categories, in place of their counts.
    """
    check_choice("system", system, SYSTEMS)
    counts, s = checks.tallies("counts", counts), checks.number("s", s, 0)
    n_future = checks.count("n_future", n_future, 1, _MOST_OUTCOMES)
    if counts.ndim == 0 or counts.shape[-1] < 2:
        raise InputError("counts needs two or more categories along its last axis.")
    if callable(gamble):
        if counts.ndim > 1:
            raise InputError("A gamble that is a function takes one vector of counts at a time.")
        outcomes, payoffs = _payoffs(gamble, len(counts), n_future, ordered)
        lower, upper = (_least(counts, outcomes, x * payoffs, s, system) for x in (1, -1))
        return Bounds(lower, -upper)
    if n_future > 1:
        raise InputError("For several future observations, give a function of their counts.")
    total, paid, least, most = counts.sum(axis=-1, keepdims=True), counts, 0.0, 1.0
    if gamble is not None:
        payoffs = checks.numbers("gamble", gamble)
        if payoffs.shape != counts.shape[-1:]:
            raise InputError(f"gamble needs a payoff for each of {counts.shape[-1]} categories.")
        total, paid, least, most = total[..., 0], counts @ payoffs, payoffs.min(), payoffs.max()
    if system == "vacuous":
        total, paid = 0 * total, 0 * paid
    weight = np.where(total > 0, 0, s) if system == "haldane" else s
    return Bounds(*((paid + weight * extreme) / (total + weight) for extreme in (least, most)))


def _payoffs(
    gamble: Callable[[np.ndarray], Any], categories: int, steps: int, ordered: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each possible vector of counts, and its payoff averaged over the orders."""
    if (
        categories**steps if ordered else math.comb(steps + categories - 1, steps)
    ) > _MOST_OUTCOMES:
        raise InputError(
            f"The next {steps:,} observations have over {_MOST_OUTCOMES:,} outcomes. Merge the "
            "categories that the gamble treats alike, which leaves the bounds as they are."
        )
    sequences = itertools.product(range(categories), repeat=steps)
    cases = np.array(list(sequences)) if ordered else compositions(steps, categories)
    payoffs = checks.numbers("gamble's payoffs", [gamble(case.copy()) for case in cases])
    if payoffs.ndim > 1:
        raise InputError("gamble must return one number.")
    if not ordered:
        return cases, payoffs
    tallied = np.array([np.bincount(case, minlength=categories) for case in cases])
    outcomes, kind = np.unique(tallied, axis=0, return_inverse=True)
    return outcomes, np.bincount(kind, payoffs) / np.bincount(kind)


def _least(
    counts: np.ndarray, outcomes: np.ndarray, payoffs: np.ndarray, s: float, system: str
) -> float:
    """The expectation is not convex in the weights, so a grid picks the starts of a descent."""
    categories, steps = len(counts), np.arange(outcomes[0].sum() + 1)
    log_ways = -special.gammaln(outcomes + 1).sum(axis=1)
    floor, unit = payoffs.min(), np.ptp(payoffs) or 1.0

    def expectation(shares: np.ndarray) -> np.ndarray:
        shares = np.maximum(shares[..., :categories, None], _TINY)
        if system == "vacuous":
            factors = steps * np.log(shares)
        else:
            factors = log_rising(counts[:, None] + s * shares, steps)
        log_terms = log_ways + factors[..., np.arange(categories), outcomes].sum(axis=-1)
        return special.softmax(log_terms, axis=-1) @ ((payoffs - floor) / unit)

    if system == "haldane":
        if counts.any():
            return float(floor + unit * expectation(np.zeros(categories)))
        return float(payoffs[outcomes.max(axis=1) == steps[-1]].min())
    parts, fineness = categories + (system == "idmm"), 1
    room = min(_MOST_GRID, _GRID_WORK // outcomes.size)
    while math.comb(fineness + parts, parts - 1) <= room and fineness < 200:
        fineness += 1
    grid = np.vstack([compositions(fineness, parts) / fineness, np.full(parts, 1 / parts)])
    values = expectation(grid)
    adds_to_one = optimize.LinearConstraint(np.ones(parts), 1, 1)
    options: dict[str, Any] = {"bounds": [(0, 1)] * parts, "constraints": adds_to_one, "tol": 1e-13}
    starts = grid[np.argsort(values)[:_STARTS]]
    ends = np.array([optimize.minimize(expectation, x, **options).x for x in starts]).clip(0)
    best = min(values.min(), expectation(ends / ends.sum(axis=1, keepdims=True)).min())
    return float(floor + unit * (best if best > _TINY**0.5 else 0))
