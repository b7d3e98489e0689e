"""A Markov chain over groupings of each covariate, whose cells have a cure rate each.

A cell's ``eta`` is summed out on a grid, so the chain moves only the groupings and the Weibull's
two parameters. A covariate has up to `MAX_BINS` bins, and a row of ``marks``. If it is ordered,
these flag a cut below each bin. If not, they label each bin's group. Every proposal is symmetric.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.inference import newton
from jaxbayes.methods.regression.families.base import Rows
from jaxbayes.methods.regression.families.cure import Cure
from jaxbayes_kernels import random, special

MAX_BINS, MAX_CELLS = 12, 32
_SWEEPS_TO_A_DRAW, _WARM_UP = 2, 100


class Problem(NamedTuple):
    """The data and the priors."""

    rows: Rows
    bins: Any
    """``(covariate, row)``."""
    sizes: Any
    is_ordered: Any
    log_prior: Any
    """Of one row of marks, by the covariate and its number of groups."""
    nodes: Any
    log_weights: Any
    priors: dict[str, Any]
    """Of ``shape`` and ``scale``."""
    start: Any
    """Their logs."""


class Draw(NamedTuple):
    """``groups`` is ``(covariate, bin)``, and ``etas`` has a value for each cell."""

    groups: Any
    etas: Any
    point: Any


class _State(NamedTuple):
    marks: Array
    point: Array
    terms: Array
    score: Array


def cells_of(groups: Any, bins: Any) -> Any:
    """Each row's cell."""
    counts = groups.max(axis=1) + 1
    return (jnp.cumprod(counts) // counts) @ jnp.take_along_axis(groups, bins, axis=1)


def _groups(problem: Problem, marks: Array) -> Array:
    """Numbered from zero without gaps."""
    is_real = np.arange(MAX_BINS)[None] < problem.sizes[:, None]
    is_used = ((marks[..., None] == np.arange(MAX_BINS)[None, None]) & is_real[..., None]).any(
        axis=1
    )
    ranks = jnp.take_along_axis(jnp.cumsum(is_used, axis=1) - 1, marks, axis=1)
    return is_real * jnp.where(problem.is_ordered[:, None], jnp.cumsum(marks, axis=1), ranks)


def _terms(family: Cure, problem: Problem, point: Array) -> Array:
    """The log-likelihood, as ``(row, node)``."""
    values = family.prepared({"shape": jnp.exp(point[0]), "scale": jnp.exp(point[1])})
    rows = jax.tree.map(lambda x: x[:, None], family.summarised(problem.rows))
    return family.log_terms(problem.nodes[None], rows, values)


def _by_cell(problem: Problem, groups: Array, terms: Array) -> Array:
    totals = jax.ops.segment_sum(terms, cells_of(groups, problem.bins), MAX_CELLS)
    return totals + problem.log_weights[None]


def _scored(problem: Problem, marks: Array, point: Array, terms: Array) -> _State:
    groups, pairs = _groups(problem, marks), zip(("shape", "scale"), point, strict=True)
    counts, joint = groups.max(axis=1) + 1, _by_cell(problem, groups, terms)
    peaks = lax.stop_gradient(joint.max(axis=1, keepdims=True))
    score = jnp.log(special.exp_nonpositive(joint - peaks).sum(axis=1)).sum() + peaks.sum()
    score += sum(problem.priors[name].log_prob(jnp.exp(x)) + x for name, x in pairs)
    score += jnp.take_along_axis(problem.log_prior, counts[:, None], axis=1).sum()
    return _State(
        marks, point, terms, jnp.where(jnp.prod(1.0 * counts) > MAX_CELLS, -jnp.inf, score)
    )


def _regroup(problem: Problem, state: _State, uniforms: Array) -> tuple[_State, None]:
    """Flip a cut or swap two, or else move one level to any group."""
    which, first, second, kind, accepting = uniforms
    j = (which * len(problem.sizes)).astype(int)
    row, size = state.marks[j], problem.sizes[j]
    a, b = (1 + (x * (size - 1)).astype(int) for x in (first, second))
    recut = jnp.where(
        kind < 0.5, row.at[a].set(1 - row[a]), row.at[a].set(row[b]).at[b].set(row[a])
    )
    relabelled = row.at[(first * size).astype(int)].set((second * size).astype(int))
    marks = state.marks.at[j].set(jnp.where(problem.is_ordered[j], recut, relabelled))
    score = _scored(problem, marks, state.point, state.terms).score
    moves = jnp.log(accepting) < score - state.score
    marks, score = jnp.where(moves, marks, state.marks), jnp.where(moves, score, state.score)
    return state._replace(marks=marks, score=score), None


def _between_nodes(key: Array, nodes: Array, log_weights: Array) -> Array:
    """A draw for each cell, spread off the grid in a way that keeps its mean and variance."""
    (first, second), shares = jax.random.split(key), jax.nn.softmax(log_weights, axis=1)
    mean, spacing = shares @ nodes, nodes[1] - nodes[0]
    kept = jnp.maximum(1 - spacing**2 / 12 / abs(shares @ nodes**2 - mean**2), 0) ** 0.5
    chosen = nodes[jax.random.categorical(first, log_weights)]
    return mean + kept * (chosen - mean) + spacing * (random.uniform(second, mean.shape) - 0.5)


@partial(jax.jit, static_argnames=("family", "num_draws"))
def chains(keys: Array, family: Cure, problem: Problem, num_draws: int) -> Draw:
    """A chain for each key, from the model with one cell."""
    whole = jnp.zeros((len(problem.sizes), MAX_BINS), int)

    def at(marks: Array, point: Array) -> _State:
        return _scored(problem, marks, point, _terms(family, problem, point))

    size = problem.bins.shape[1] * len(problem.nodes)
    mode = newton.maximise(lambda point: at(whole, point).score, problem.start, size)
    root = jnp.where(mode.converged, 1.7 * mode.root, 0.2 * np.eye(2))

    def sweep(state: _State, key: Array) -> tuple[_State, None]:
        first, second, third = jax.random.split(key, 3)
        proposed = at(state.marks, state.point + random.normal(first, (2,)) @ root)
        moves = jnp.log(random.uniform(second)) < proposed.score - state.score
        state = jax.tree.map(partial(jnp.where, moves), proposed, state)
        return lax.scan(
            partial(_regroup, problem), state, random.uniform(third, (3 * len(whole), 5))
        )[0], None

    def draw(state: _State, key: Array) -> tuple[_State, Draw]:
        keys = jax.random.split(key, _SWEEPS_TO_A_DRAW + 1)
        state = lax.scan(sweep, state, keys[1:])[0]
        groups = _groups(problem, state.marks)
        etas = _between_nodes(keys[0], problem.nodes, _by_cell(problem, groups, state.terms))
        return state, Draw(groups, etas, state.point)

    def chain(key: Array) -> Draw:
        start = at(whole, jnp.where(mode.converged, mode.position, problem.start))
        found = lax.scan(draw, start, jax.random.split(key, _WARM_UP + num_draws))[1]
        return jax.tree.map(lambda leaf: leaf[_WARM_UP:], found)

    return lax.map(chain, keys)
