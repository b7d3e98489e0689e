"""Searches that keep the best models they meet, and share the probability among those alone."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.methods.linear.averaging import chains, sweeps
from jaxbayes.methods.linear.averaging.sweeps import Space, State
from jaxbayes_kernels import random
from jaxbayes_kernels.batching import map_in_chunks

_LANES = 128
# FINCS takes this many local moves between restarts, of which this share are global.
_LOCAL_MOVES = 8
_GLOBAL_SHARE = 0.25
# Keeps the probabilities that guide a search away from 0 and 1.
_MARGIN = 0.025
_SHOTGUN_LANES = 4
_SHOTGUN_KEPT = 64
_MC3_ROUNDS = 4
# The rounds of the chains whose best models start a search.
_SCOUTING = 16


class Models(NamedTuple):
    """Distinct models, best first. An empty place has the score ``-inf``."""

    masks: Any
    scores: Any

    @property
    def inclusion(self) -> Array:
        """Each term's share of these models' probability (Frontiers 14.2.6)."""
        return jax.nn.softmax(self.scores) @ self.masks


def _remember(kept: Models, masks: Array, scores: Array) -> Models:
    """The best of both, once each. Models are told apart by two sums of random numbers."""
    masks = jnp.concatenate([kept.masks, masks.reshape(-1, masks.shape[-1])])
    scores = jnp.concatenate([kept.scores, scores.ravel()])
    codes = np.random.default_rng(0).integers(2**32, size=(2, masks.shape[1]), dtype=np.uint32)
    high, low = ((masks * code).sum(axis=1, dtype=jnp.uint32) for code in codes)
    high, low, losses, order = lax.sort((high, low, -scores, jnp.arange(len(scores))), num_keys=3)
    is_new = jnp.append(True, (high[1:] != high[:-1]) | (low[1:] != low[:-1]))
    scores, places = lax.top_k(jnp.where(is_new, -losses, -jnp.inf), len(kept.scores))
    return Models(masks[order[places]], scores)


# A round takes a key, the space, the empty model, the kept models and its own memory.
# It returns the models that it met, their scores and the memory.
Found = tuple[Array, Array, Any]


def _mc3(key: Array, space: Space, empty: State, kept: Models, chain: chains.Chain) -> Found:
    """One chain that adds or drops a term at random (Madigan and York 1995)."""

    def one(chain: chains.Chain, key: Array) -> tuple[chains.Chain, chains.Trace]:
        chain, _, trace, _ = chains.run_round(key, space, empty, chain, "mc3")
        return chain, trace

    chain, trace = lax.scan(one, chain, jax.random.split(key, _MC3_ROUNDS))
    return trace.masks, trace.scores, chain


def _fincs(key: Array, space: Space, empty: State, kept: Models, memory: Any) -> Found:
    """Feature-inclusion stochastic search (Berger and Molina 2005; Scott and Carvalho 2008)."""
    weights, inclusion = jax.nn.softmax(kept.scores), kept.inclusion
    odds = (inclusion + _MARGIN) / (1 - inclusion + _MARGIN)

    def move(state: State, uniforms: Array) -> tuple[State, tuple[Array, Array]]:
        near = sweeps.neighbours(space, state)
        chances = jnp.where(state.mask, 1 / odds, odds) * (near.gains > -jnp.inf)
        chances *= state.mask == (uniforms[0] < 0.5)
        term = chains.pick(chances, uniforms[1])
        return sweeps.flip(space, state, term, chances.sum() > 0), (state.mask, near.score)

    def lane(uniforms: Array) -> tuple[Array, Array]:
        restart, moves, flags = jnp.split(uniforms, [2, 2 + 2 * (_LOCAL_MOVES + 1)])
        resampled = kept.masks[chains.pick(weights, restart[0])]
        mask = jnp.where(restart[1] < _GLOBAL_SHARE, flags < odds / (1 + odds), resampled)
        return lax.scan(move, sweeps.build(space, empty, mask), moves.reshape(-1, 2))[1]

    uniforms = random.uniform(key, (_LANES, 2 * _LOCAL_MOVES + 4 + len(odds)))
    return *map_in_chunks(lane, uniforms, _together(space)), memory


def _shotgun(key: Array, space: Space, empty: State, kept: Models, masks: Array) -> Found:
    """Score every addition, deletion and swap, and move to one (Hans, Dobra and West 2007)."""
    terms = jnp.arange(masks.shape[1])

    def lane(given: tuple[Array, Array]) -> tuple[Array, Array, Array]:
        mask, uniforms = given
        state = sweeps.build(space, empty, mask)
        near, mask = sweeps.neighbours(space, state), state.mask
        leaving = jnp.argsort(~mask)[: space.places]

        def swaps(term: Array) -> Array:
            can_leave = mask[term] & (near.gains[term] > -jnp.inf)
            other = sweeps.neighbours(space, sweeps.flip(space, state, term, can_leave))
            return jnp.where(can_leave & ~mask, other.score + other.gains, -jnp.inf)

        scores = jnp.append(
            near.score + near.gains, map_in_chunks(swaps, leaving, _together(space))
        )

        def masks_at(places: Array) -> Array:
            left = jnp.append(-1, leaving)[places // len(terms)]
            return mask ^ (terms == left[:, None]) ^ (terms == places[:, None] % len(terms))

        # A kind of move competes through one model of its own, or swaps would swamp the rest.
        kind = jnp.pad(mask.astype(int), (0, len(scores) - len(mask)), constant_values=2)
        by_kind = jnp.where(kind == jnp.arange(3)[:, None], scores, -jnp.inf)
        picks = jax.vmap(_pick_by_score)(by_kind, uniforms[:3])
        move = picks[_pick_by_score(by_kind[jnp.arange(3), picks], uniforms[3])]
        best, places = lax.top_k(scores, min(_SHOTGUN_KEPT, len(scores)))
        return masks_at(places), best, masks_at(move[None])[0]

    return lax.map(lane, (masks, random.uniform(key, (len(masks), 4))))


def _pick_by_score(scores: Array, uniform: Array) -> Array:
    return chains.pick(jnp.where(scores > -jnp.inf, jnp.exp(scores - scores.max()), 0), uniform)


def _without_replacement(
    key: Array, space: Space, empty: State, kept: Models, memory: Any
) -> Found:
    """Distinct models, with terms drawn at their running probabilities (Clyde et al. 2011)."""
    spare = jnp.minimum(_MARGIN, 2 / len(space.widths))
    chance = jnp.where(space.forced, 1, jnp.clip(kept.inclusion, spare, 1 - _MARGIN))
    wanted = draw_distinct(key, chance, len(kept.scores))

    def scored(mask: Array) -> tuple[Array, Array]:
        state = sweeps.build(space, empty, mask)
        return state.mask, sweeps.score(space, state)

    return *map_in_chunks(scored, wanted, _together(space)), memory


def draw_distinct(key: Array, chance: Array, count: int) -> Array:
    """Sample without replacement from independent flags, by stochastic beam search.

    A beam keeps the prefixes whose best completion has the largest Gumbel-perturbed log
    probability (Kool, van Hoof and Welling 2019). Rows past the number of possible models repeat.
    """

    def extend(beam: tuple[Array, Array], given: tuple[Array, Array]) -> tuple[Any, Array]:
        (log_mass, bound), (key, chance) = beam, given
        children = log_mass + jnp.log(jnp.stack([1 - chance, chance]))[:, None]
        noisy = children - jnp.log(-jnp.log(random.uniform(key, children.shape)))
        gap = jnp.log(-jnp.expm1(noisy - noisy.max(axis=0))) - noisy
        noisy = jnp.where(children > -jnp.inf, -jnp.logaddexp(-bound, gap), -jnp.inf)
        bound, places = lax.top_k(noisy.ravel(), count)
        return (children.ravel()[places], bound), places

    def trace_back(rows: Array, places: Array) -> tuple[Array, Array]:
        return places[rows] % count, places[rows] >= count

    root = jnp.full(count, -jnp.inf, chance.dtype).at[0].set(0)
    _, choices = lax.scan(extend, (root, root), (jax.random.split(key, len(chance)), chance))
    return lax.scan(trace_back, jnp.arange(count, dtype=choices.dtype), choices, reverse=True)[1].T


def _together(space: Space) -> int:
    return min(32, 2**22 // space.cost)


ROUNDS: dict[str, Callable[..., Found]] = {
    "fincs": _fincs,
    "shotgun": _shotgun,
    "without-replacement": _without_replacement,
    "mc3": _mc3,
}


def steps_in_round(method: str, keep: int) -> int:
    """A step is one model, except that the shotgun's is one neighbourhood."""
    return {
        "fincs": _LANES * (_LOCAL_MOVES + 1),
        "shotgun": _SHOTGUN_LANES,
        "without-replacement": keep,
        "mc3": _MC3_ROUNDS * chains.ROUND,
    }[method]


def usual_effort(method: str, num_terms: int) -> tuple[int, int]:
    """The steps to take and the models to keep, both fewer where there are very many terms."""
    keep = min(4096 if method == "without-replacement" else 8192, 2**23 // num_terms, 2**num_terms)
    steps = {"shotgun": 400, "without-replacement": 6 * keep}.get(method, 50_000)
    return steps, keep


@functools.partial(jax.jit, static_argnames=("method", "keep"))
def explore(key: Array, space: Space, rounds: Array | int, *, method: str, keep: int) -> Models:
    """The best ``keep`` models that a search meets."""
    key, starting, scouting = jax.random.split(key, 3)
    key = random.cheap_key(key)
    empty, terms = sweeps.empty(space), len(space.widths)
    lanes = 1 if method == "mc3" else max(_together(space) // 2, _SHOTGUN_LANES)
    memory: Any = chains.start(random.uniform(starting, (lanes, terms + 1)), space.room, method)
    kept = Models(jnp.zeros((keep, terms), bool), jnp.full(keep, -jnp.inf))
    if method == "mc3":
        memory = jax.tree.map(lambda leaf: leaf[0], memory)
    else:
        # From a random start, a greedy search settles on the first mode that it meets.
        scout = functools.partial(chains.advance, space=space, rounds=_SCOUTING, method="tempered")
        found = jax.vmap(scout)(jax.random.split(scouting, lanes), memory)
        kept = _remember(kept, found.best, found.best_score)
        memory = found.best[jnp.argsort(-found.best_score)[:_SHOTGUN_LANES]]

    def add_round(number: Array, carry: tuple[Models, Any]) -> tuple[Models, Any]:
        *found, memory = ROUNDS[method](jax.random.fold_in(key, number), space, empty, *carry)
        return _remember(carry[0], *found), memory

    return lax.fori_loop(0, rounds, add_round, (kept, memory))[0]
