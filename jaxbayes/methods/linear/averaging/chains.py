"""Markov chains over models. Each sampler is only a rule for which term to flip.

All of them average each term's conditional probability, not its flag, which lowers the variance.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.linear.averaging import sweeps
from jaxbayes.methods.linear.averaging.sums import MOST_DISAGREEMENT, Sums, disagreement
from jaxbayes.methods.linear.averaging.sweeps import Space, State
from jaxbayes_kernels import random

ROUND = 256
"""The steps between fresh starts of the swept matrix, which stop rounding from building up."""
# In a score, over a round.
_MOST_DRIFT = 0.02
_MOST_CROWDED = 1e-4
# On average, tempering gives the terms this much more attention than their probabilities do.
_EXPLORATION = 5.0
_LEAST_PROPOSAL = 0.05
_RUN = 32


class View(NamedTuple):
    """What a rule may use."""

    mask: Array
    gains: Array
    time: Array
    uniforms: Array
    guide: Any


Move = tuple[Array, Array, Array]
"""The term, whether it flips, and the weight of the model before it does."""


def pick(weights: Array, uniform: Array) -> Array:
    """An index, in proportion to its weight. Runs of them keep the cumulative sums short."""
    if len(weights) > 4 * _RUN:
        runs = jnp.pad(weights, (0, -len(weights) % _RUN)).reshape(-1, _RUN)
        totals = runs.sum(axis=1)
        run = pick(totals, uniform)
        before = jnp.where(jnp.arange(len(runs)) < run, totals, 0).sum()
        return run * _RUN + pick(runs[run], (uniform * totals.sum() - before) / totals[run])
    before = weights @ np.triu(np.ones((len(weights),) * 2, weights.dtype), 1)
    reached = before <= jnp.maximum(uniform, 0) * (before[-1] + weights[-1])
    return jnp.where(reached & (weights > 0), jnp.arange(len(weights)), 0).max()


def _tempered(view: View) -> Move:
    """Weighted tempered Gibbs (Zanella and Roberts 2019), which flips a term at every step."""
    top = lax.optimization_barrier(jnp.maximum(view.gains.max(), 0))
    stay, go = jnp.exp(-top), jnp.exp(view.gains - top)
    rates = jnp.where(view.mask, stay, go) + min(_EXPLORATION / len(go), 1) * (stay + go)
    rates = lax.optimization_barrier(jnp.where(view.gains > -jnp.inf, rates, 0))
    total = rates.sum()
    return pick(rates, view.uniforms[0]), total > 0, jnp.where(total > 0, stay / total, 1)


def _gibbs(view: View) -> Move:
    term = view.time % len(view.mask)
    return term, view.uniforms[0] < jax.nn.sigmoid(view.gains[term]), jnp.ones(())


def _mc3(view: View) -> Move:
    term = (view.uniforms[0] * len(view.mask)).astype(int)
    return term, jnp.log(view.uniforms[1]) < view.gains[term], jnp.ones(())


def _nott_kohn(view: View) -> Move:
    """Propose each flag from its linear regression on the others (Frontiers 14.2.7)."""
    term, (mean, slopes) = view.time % len(view.mask), view.guide
    inside = mean[term] + slopes[term] @ (view.mask - mean)
    inside = jnp.clip(inside, _LEAST_PROPOSAL, 1 - _LEAST_PROPOSAL)
    away = jnp.where(view.mask[term], 1 - inside, inside)
    chance = jnp.minimum(away, jnp.exp(view.gains[term]) * (1 - away))
    return term, view.uniforms[0] < chance, jnp.ones(())


RULES: dict[str, Callable[[View], Move]] = {
    "tempered": _tempered,
    "gibbs": _gibbs,
    "nott-kohn": _nott_kohn,
    "mc3": _mc3,
}


class Chain(NamedTuple):
    """All that passes from one round to the next."""

    mask: Any
    score: Any
    time: Any
    history: Any
    """For Nott-Kohn: the cross-products of the flags and a constant, over past steps."""


class Trace(NamedTuple):
    """A round's models."""

    masks: Array
    scores: Array
    weights: Array


class Tally(NamedTuple):
    """What a chain adds up."""

    sums: Sums
    visits: Any
    """For each term, the weight of the models that had it."""
    crowded: Any


def start(uniforms: Any, room: Any, method: str) -> Chain:
    """Models of random size, so that chains come at the posterior from both sides.

    ``uniforms`` has a row for each chain, and one more column than there are terms.
    """
    count, width = uniforms.shape
    masks = uniforms[:, 1:] < uniforms[:, :1] * room
    history = np.zeros((count, width, width)) if method == "nott-kohn" else None
    return Chain(masks, np.full(count, np.nan), np.zeros(count, int), history)


def _guide(history: Array) -> tuple[Array, Array]:
    """The flags' means and regression slopes, drawn towards independence by a few steps' worth."""
    size = len(history) - 1
    steps = history[-1, -1] + 4 * size
    mean = (history[-1, :-1] + 2 * size) / steps
    pretended = size * (1 + jnp.eye(size))
    covariance = (history[:-1, :-1] + pretended) / steps - jnp.outer(mean, mean)
    swept = sweeps.sweep_all(covariance)
    return lax.optimization_barrier((mean, jnp.eye(size) - swept / jnp.diagonal(swept)[:, None]))


def _sums(space: Space, state: State, near: sweeps.Neighbours, weight: Array) -> Sums:
    shrinkage = lax.optimization_barrier(space.scoring.shrinkage(near.size, state.residual))
    inside = state.mask if space.wide is None else state.mask[space.term_of]
    fitted, variance = state.response[:-1], -state.diagonal[:-1]
    return Sums(
        weight,
        weight / (1 + jnp.exp(jnp.where(state.mask, near.gains, -near.gains))),
        jnp.where(inside, weight * shrinkage.mean * fitted, 0),
        jnp.where(inside, weight * (shrinkage.square * fitted**2 + shrinkage.noise * variance), 0),
        None,
    )


def run_round(
    key: Array, space: Space, empty: State, chain: Chain, method: str
) -> tuple[Chain, Tally, Trace, Array]:
    """One round. The last value is how far rounding had moved the score in the round before."""
    guide = None if chain.history is None else _guide(chain.history)

    def step(carry: tuple[State, Sums], given: tuple[Array, Array]) -> tuple[Any, Any]:
        state, total = carry
        near = sweeps.neighbours(space, state)
        term, act, weight = RULES[method](View(state.mask, near.gains, *given, guide))
        total = jax.tree.map(jnp.add, total, _sums(space, state, near, weight))
        seen = Trace(state.mask, near.score, weight), near.num_optional, near.crowded
        return (sweeps.flip(space, state, term, act), total), seen

    state = sweeps.build(space, empty, chain.mask)
    given = chain.time + jnp.arange(ROUND), random.uniform(key, (ROUND, 2))
    zero = _nothing(space).sums._replace(counts=None)
    (state, sums), (trace, count, crowded) = lax.scan(step, (state, zero), given)
    counts = jnp.zeros(len(space.widths) + 1).at[count].add(trace.weights)
    tally = Tally(
        sums._replace(counts=counts), trace.weights @ trace.masks, trace.weights @ crowded
    )
    history = chain.history
    if history is not None:
        flags = jnp.pad(trace.masks, ((0, 0), (0, 1)), constant_values=True).astype(history.dtype)
        history += flags.T @ flags
    after = Chain(state.mask, sweeps.score(space, state), chain.time + ROUND, history)
    return after, tally, trace, jnp.nan_to_num(jnp.abs(trace.scores[0] - chain.score))


def _nothing(space: Space) -> Tally:
    terms, columns = len(space.widths), len(space.term_of)
    sums = Sums(*map(jnp.zeros, ((), terms, columns, columns, terms + 1)))
    return Tally(sums, sums.inclusion, sums.weight)


def is_crowded(tally: Tally) -> Any:
    """Whether chains, along a first axis, spent more than a trifle at the limit of their room."""
    return tally.crowded.sum() > _MOST_CROWDED * tally.sums.weight.sum()


def verdict(tally: Tally, drift: Any) -> Any:
    """The status of chains along a first axis."""
    agree = len(tally.crowded) == 1 or disagreement(tally.sums).max() <= MOST_DISAGREEMENT
    return first_failure(
        (drift <= _MOST_DRIFT, Status.ROUNDING_DRIFT),
        (~is_crowded(tally), Status.CROWDED),
        (agree, Status.CHAINS_DISAGREE),
    )


class Stretch(NamedTuple):
    """Some rounds of one chain."""

    chain: Chain
    tally: Tally
    drift: Any
    draws: Any
    """Models drawn from those rounds, in proportion to their weights."""
    best: Any
    best_score: Any


def advance(
    key: Array, chain: Chain, space: Space, rounds: Array | int, *, method: str, num_draws: int = 0
) -> Stretch:
    """Run a chain on."""
    key, empty = random.cheap_key(key), sweeps.empty(space)

    def add_round(number: Array, past: Stretch) -> Stretch:
        moving, drawing = jax.random.split(jax.random.fold_in(key, number))
        chain, tally, trace, drift = run_round(moving, space, empty, past.chain, method)
        # A draw moves to this round with the chance of the round's share of all the weight.
        total = jax.tree.map(jnp.add, past.tally, tally)
        place = random.uniform(drawing, (num_draws,)) * total.sums.weight / tally.sums.weight
        steps = jax.vmap(functools.partial(pick, trace.weights))(place)
        draws = jnp.where(place[:, None] < 1, trace.masks[steps], past.draws)
        top = jnp.argmax(trace.scores)
        best = jnp.where(trace.scores[top] > past.best_score, trace.masks[top], past.best)
        best_score = jnp.maximum(trace.scores[top], past.best_score)
        return Stretch(chain, total, jnp.maximum(past.drift, drift), draws, best, best_score)

    draws = jnp.zeros((num_draws, len(chain.mask)), bool)
    begun = Stretch(
        chain, _nothing(space), jnp.zeros(()), draws, chain.mask, jnp.full((), -jnp.inf)
    )
    return lax.fori_loop(0, rounds, add_round, begun)
