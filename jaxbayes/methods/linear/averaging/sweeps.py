"""The rank-one update that moves every sampler from a model to its neighbour.

Sweeping the cross-products of ``[X y]`` on a model's columns leaves ``-(X'X)⁻¹``, the regression
coefficients and the residual cross-products (Goodnight 1979). The diagonal and the response's row
then give the fit of every model that differs in one column. With many columns, only the rows of
those in the model are kept, and another is formed when it is needed.
"""

import functools
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.either import namespace
from jaxbayes.methods.linear.averaging.priors import Scoring
from jaxbayes.methods.linear.averaging.terms import Terms

DEPENDENT = 1e-5
"""As in `screening`. Cross-products square this distance, so they can't resolve as small a one."""
_PERFECT = 1e-12
_ALL_ROWS = 96
# The cross-products are stored up to this many columns, or this many for each row of the data.
_SMALL_GRAM = 4096
_COLUMNS_TO_A_ROW = 10


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Space:
    """The candidate models, and all that is needed to score them."""

    places: int = field(metadata={"static": True})
    """How many rows are kept."""
    gram: Any
    data: Any
    """``[X y]`` transposed, in place of ``gram`` where that would be much the larger."""
    scoring: Scoring
    term_of: Any
    first: Any
    """Each term's first column."""
    widths: Any
    forced: Any
    needs: Any
    """The children and the parents, or None."""
    wide: Any
    """The terms of several columns, or None."""
    members: Any
    """Their columns, padded with -1."""

    @property
    def keeps_all(self) -> bool:
        """Whether every column has a row."""
        return self.places >= len(self.term_of)

    @property
    def cost(self) -> int:
        """The elements that a flip updates."""
        return self.places * len(self.term_of)

    @property
    def room(self) -> Array:
        """The largest model, as a share of the columns."""
        return jnp.minimum(self.scoring.largest, self.places) / len(self.term_of)

    def row(self, column: Array | int) -> Array:
        """One column's cross-products."""
        return self.data @ self.data[column] if self.gram is None else self.gram[column]


def usual_places(terms: Terms, largest: int) -> int:
    """How many rows to keep at first."""
    columns = sum(terms.widths)
    room = terms.forced_columns + 2 * max(terms.widths) + 30
    return columns if columns <= _ALL_ROWS else min(room, largest, columns)


def make_space(x: Any, y: Any, terms: Terms, scoring: Scoring, places: int) -> Space:
    """From NumPy's or JAX's arrays."""
    data = namespace(x).vstack([x.T, y])
    columns, widths = x.shape[1], np.array(terms.widths)
    small = columns <= max(_SMALL_GRAM, _COLUMNS_TO_A_ROW * len(y), places)
    first, wide = np.cumsum(widths) - widths, np.flatnonzero(widths > 1)
    offsets = np.arange(widths.max())
    members = np.where(offsets < widths[wide, None], first[wide, None] + offsets, -1)
    return Space(
        places,
        data @ data.T if small else None,
        None if small else data,
        replace(scoring, least=max(_PERFECT, 100 * float(np.finfo(x.dtype).eps))),
        terms.term_of,
        first,
        widths,
        terms.is_forced,
        np.array(terms.needs).T if terms.needs else None,
        *((wide, members) if len(wide) else (None, None)),
    )


class State(NamedTuple):
    """One model, with the parts of its swept matrix."""

    mask: Array
    """A flag for each term."""
    rows: Array
    held: Array
    """The column of each row, or -1."""
    diagonal: Array
    response: Array
    blocks: Any
    """Each wide term's own square."""

    @property
    def residual(self) -> Array:
        """The share of the response that is left."""
        return self.response[-1]


def empty(space: Space) -> State:
    """The model with no columns."""
    columns = len(space.term_of)
    diagonal = (space.data**2).sum(axis=1) if space.gram is None else jnp.diagonal(space.gram)
    rows = space.gram[:-1] if space.keeps_all else jnp.zeros((space.places, columns + 1))
    blocks = None
    if space.wide is not None and space.gram is None:
        blocks = space.data[space.members] @ space.data[space.members].mT
    elif space.wide is not None:
        blocks = space.gram[space.members[:, :, None], space.members[:, None]]
    mask, held = jnp.zeros_like(space.forced), jnp.full(space.places, -1)
    return State(mask, rows, held, diagonal, space.row(columns), blocks)


def _swept(
    pivot: Array,
    inverse: Array,
    signed: Array,
    old: Array,
    i: Any,
    at_i: Array,
    j: Any,
    at_j: Array,
) -> Array:
    """New elements ``(i, j)``, given the pivot's row at ``i`` and ``j`` and its inverse."""
    on_i = jnp.where(j == pivot, -inverse, signed * at_j)
    off_i = jnp.where(j == pivot, signed * at_i, old - (at_i * inverse) * at_j)
    return jnp.where(i == pivot, on_i, off_i)


def sweep_all(matrix: Array) -> Array:
    """Minus the inverse. Unlike a batch of LAPACK calls, this never waits for other threads."""
    index = jnp.arange(len(matrix))

    def sweep(k: Array, matrix: Array) -> Array:
        row, inverse = lax.optimization_barrier((matrix[k], 1 / matrix[k, k]))
        return _swept(k, inverse, inverse, matrix, index[:, None], row[:, None], index, row)

    return lax.fori_loop(0, len(matrix), sweep, matrix)


def _sweep(space: Space, state: State, column: Array, leaves: Array, act: Array) -> State:
    """Take a column in or out, if ``act``."""
    everyone, held, rows = jnp.arange(len(state.diagonal)), state.held, state.rows
    if space.keeps_all:
        labels, row = everyone[:-1], rows[column]
        beside = row[:-1]
    else:
        place = jnp.argmax(held == jnp.where(leaves, column, -1))
        products = space.row(column)
        inside = jnp.zeros(len(everyone) + 1, bool).at[held].set(True)[:-1]
        unit = jnp.arange(space.places) == place
        mixture = jnp.where(leaves, -1.0 * unit, jnp.where(held >= 0, products[held], 0))
        row = jnp.where(leaves | inside, 0, products) - mixture @ rows
        labels = jnp.where(unit & act, column, held)
        beside = jnp.where(labels >= 0, row[labels], 0)
        held = jnp.where(unit & act & leaves, -1, labels)
    inverse = jnp.where(act, 1 / state.diagonal[column], 0)
    signed, pivot = jnp.where(leaves, -inverse, inverse), jnp.where(act, column, -2)
    row, beside, inverse, signed = lax.optimization_barrier((row, beside, inverse, signed))
    swept = functools.partial(_swept, pivot, inverse, signed)
    blocks = state.blocks
    if blocks is not None:
        members, at = space.members, row[space.members]
        blocks = swept(blocks, members[..., None], at[..., None], members[:, None], at[:, None])
    return State(
        state.mask,
        swept(rows, labels[:, None], beside[:, None], everyone, row),
        held,
        swept(state.diagonal, everyone, row, everyone, row),
        swept(state.response, -1, row[-1], everyone, row),
        blocks,
    )


def flip(space: Space, state: State, term: Array, act: Array) -> State:
    """Take a term in or out, if ``act``."""
    leaves = state.mask[term]
    if space.wide is None:
        state = _sweep(space, state, term, leaves, act)
    else:
        start = space.first[term]
        stop = start + act * space.widths[term]
        state = lax.fori_loop(start, stop, lambda j, s: _sweep(space, s, j, leaves, act), state)
    return state._replace(mask=state.mask ^ (act & (jnp.arange(len(state.mask)) == term)))


def _block_changes(space: Space, state: State) -> tuple[Array, Array]:
    """For each wide term, the fall in the residual if it flips, and its smallest pivot."""
    real = space.members >= 0
    blocks = jnp.where(real[..., None] & real[:, None], state.blocks, jnp.eye(real.shape[1]))

    def eliminate(i: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        blocks, response, fall, least = carry
        pivot, row, along = blocks[:, i, i], blocks[:, i], response[:, i]
        slope = row / pivot[:, None]
        blocks = blocks - slope[..., None] * row[:, None]
        response = response - slope * along[:, None]
        return blocks, response, fall + along**2 / pivot, jnp.minimum(least, pivot)

    start = blocks, real * state.response[space.members], jnp.zeros(len(real)), jnp.ones(len(real))
    _, _, fall, least = lax.fori_loop(0, real.shape[1], eliminate, start)
    return fall, least


class Neighbours(NamedTuple):
    """The models that differ from this one in a term."""

    size: Array
    num_optional: Array
    score: Array
    """These three are of this model."""
    gains: Array
    """The change in score if each term flips, or ``-inf`` where it may not."""
    crowded: Array
    """Whether a term is kept out only for want of a place for its row."""


def _moves(space: Space, state: State) -> tuple[Array, Array, Array, Array]:
    """The size; and if each term flips, the size, the residual, and whether that is a model."""
    mask, least, along = state.mask, state.diagonal[:-1], state.response[:-1]
    fall = along**2 / least
    if space.wide is not None:
        both = zip((fall, least), _block_changes(space, state), strict=True)
        fall, least = (one[space.first].at[space.wide].set(many) for one, many in both)
    allowed = mask | (least > max(DEPENDENT**2, 100 * float(jnp.finfo(least.dtype).eps)))
    if space.needs is not None:
        child, parent = space.needs
        allowed = allowed.at[child].min(mask[parent]).at[parent].min(~mask[child])
    size = (mask * space.widths).sum()
    return size, size + jnp.where(mask, -1, 1) * space.widths, state.residual - fall, allowed


def score(space: Space, state: State) -> Array:
    """The model's log posterior, up to a constant."""
    size, count = (state.mask * space.widths).sum(), (state.mask & ~space.forced).sum()
    return space.scoring.score(size, count, state.residual)


def neighbours(space: Space, state: State) -> Neighbours:
    """Score the model, and each that is one flip away."""
    scoring, mask = space.scoring, state.mask
    size, sizes, residuals, allowed = _moves(space, state)
    count = (mask & ~space.forced).sum()
    fewer, more = (scoring.log_prior(size, count + change) for change in (-1, 1))
    own = lax.optimization_barrier(score(space, state))
    scores = jnp.where(mask, fewer, more) + scoring.log_factor(sizes, residuals)
    allowed &= ~space.forced & (sizes <= scoring.largest)
    gains = jnp.where(allowed & (sizes <= space.places), scores - own, -jnp.inf)
    crowded = jnp.asarray(False) if space.keeps_all else (allowed & (sizes > space.places)).any()
    return Neighbours(size, count, own, lax.optimization_barrier(gains), crowded)


def build(space: Space, start: State, wanted: Array) -> State:
    """From the empty model: the forced terms, and as many of the wanted as make a model."""
    most = jnp.minimum(space.scoring.largest, space.places)

    def next_term(state: State) -> tuple[Array, Array]:
        _, sizes, _, allowed = _moves(space, state)
        urgency = (allowed & ~state.mask & (sizes <= most)) * (wanted + 2 * space.forced)
        return jnp.argmax(urgency), urgency.max() > 0

    def add(carry: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
        state = flip(space, *carry)
        return state, *next_term(state)

    return lax.while_loop(lambda carry: carry[2], add, (start, *next_term(start)))[0]
