"""Two solvers that change one column at a time, by rank-one updates of one shared state.

The selected columns A sit in a fixed number of slots. With a ridge on each, let
H = (X_A' X_A + diag(ridge))^-1 and P = I - X_A H X_A'.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.linear.sparse.problem import Effort, Problem, Solution

# A column with less than this share of its square outside the selected ones is collinear.
_COLLINEAR = 1e-10


class _Active(NamedTuple):
    members: Array  # each slot's column, or p if it is free
    ridge: Array
    inverse: Array  # H
    mean: Array  # H X_A' y
    spare: Array  # x' P x for every column
    overlap: Array  # x' P y for every column


class _Change(NamedTuple):
    """H gained ``weight`` times the square of ``direction``, and ``image`` is X' X_A direction."""

    weight: Array
    direction: Array
    image: Array


def _empty(problem: Problem, capacity: int) -> _Active:
    columns, zeros = problem.columns, jnp.zeros(capacity, problem.y.dtype)
    members = jnp.full(capacity, len(columns), jnp.int32)
    spare = (columns**2).sum(1)
    return _Active(members, zeros, jnp.outer(zeros, zeros), zeros, spare, columns @ problem.y)


def _slot(active: _Active, column: Array) -> Array:
    """A mask of the column's slot, or else of the first free one. It is empty if there is none."""
    rank = 2 * (active.members == column) + (active.members == len(active.spare))
    return (jnp.arange(len(rank)) == rank.argmax()) & (rank > 0)


def _spread(active: _Active, values: Array, others: Array | float = 0.0) -> Array:
    """From a value for each slot to one for each column."""
    base = jnp.broadcast_to(jnp.asarray(others, values.dtype), active.spare.shape)
    return base.at[active.members].set(values, mode="drop")


def _change(
    problem: Problem, active: _Active, column: Array, slot: Array, ridge: Array
) -> tuple[_Active, _Change]:
    """Add a column or change its ridge. An infinite ridge removes it."""
    adding = ~(active.members == column).any()
    members = jnp.where(slot, column, active.members).astype(jnp.int32)
    ridges = jnp.where(slot, ridge, active.ridge)
    chosen = jnp.take(problem.columns, members, axis=0, mode="clip")
    direction = active.inverse @ jnp.where(adding, chosen @ problem.columns[column], slot)
    direction -= adding * slot
    vector = direction @ chosen
    # As a sum of squares the pivot stays positive, however nearly collinear the column is.
    pivot = vector @ vector + ridges @ direction**2
    weight = jnp.where(
        adding, 1 / pivot, -1 / (slot @ direction + 1 / (ridge - slot @ active.ridge))
    )
    image, along = problem.columns @ vector, weight * (vector @ problem.y)
    kept = jnp.isfinite(ridges)
    changed = _Active(
        jnp.where(kept, members, len(image)),
        jnp.where(kept, ridges, 0),
        (active.inverse + weight * jnp.outer(direction, direction)) * jnp.outer(kept, kept),
        kept * (active.mean + along * direction),
        active.spare - weight * image**2,
        active.overlap - along * image,
    )
    return changed, _Change(weight, direction, image)


class _Path(NamedTuple):
    """At penalty t, the coefficients are mean - t drift, and X' residuals is overlap + t slope."""

    active: _Active
    signs: Array  # times the weights
    drift: Array
    slope: Array
    knots: Array  # the penalty at which each column would enter or leave
    steps: Array


def homotopy(
    problem: Problem, weights: Array, ridge: Array, penalties: Array, effort: Effort
) -> Solution:
    """Minimise ``RSS / 2 + sum(t weights |b| + ridge b^2 / 2)`` at each of the falling penalties t.

    The solution is piecewise linear in t, so following its knots is exact, and takes no longer
    when columns are strongly correlated.
    """
    start = _empty(problem, effort.capacity)

    def knots(active: _Active, signs: Array, drift: Array, slope: Array) -> Array:
        room = weights - jnp.sign(active.overlap) * slope
        can_enter = (room > 0) & (active.spare + ridge > _COLLINEAR * start.spare)
        entering = jnp.where(can_enter, abs(active.overlap) / room, 0)
        leaving = jnp.where(signs * active.mean < 0, active.mean / drift, 0)
        return _spread(active, leaving, entering)

    def step(path: _Path) -> _Path:
        column = path.knots.argmax()
        slot, leaving = _slot(path.active, column), (path.active.members == column).any()
        sign = jnp.sign(path.active.overlap[column]) * weights[column]
        signs = jnp.where(slot, jnp.where(leaving, 0, sign), path.signs)
        new_ridge = jnp.where(leaving, jnp.inf, ridge[column])
        active, change = _change(problem, path.active, column, slot, new_ridge)
        along = change.weight * (change.direction @ jnp.where(leaving, path.signs, signs))
        drift = (signs != 0) * (path.drift + along * change.direction)
        slope = path.slope + along * change.image
        return _Path(
            active, signs, drift, slope, knots(active, signs, drift, slope), path.steps + 1
        )

    def has_room(path: _Path) -> Array:
        return _slot(path.active, path.knots.argmax()).any()

    def descend(path: _Path, penalty: Array) -> tuple[_Path, Solution]:
        def unfinished(path: _Path) -> Array:
            return (path.knots.max() > penalty) & has_room(path) & (path.steps < effort.max_steps)

        path = lax.while_loop(unfinished, step, path)
        coefficients = _spread(path.active, path.active.mean - penalty * path.drift)
        arrived = path.knots.max() <= penalty
        status = first_failure(
            (arrived | has_room(path), Status.NARROW_SEARCH), (arrived, Status.OUT_OF_STEPS)
        )
        ratios = abs(coefficients) / jnp.maximum(penalty * weights, 1e-100)
        return path, Solution(coefficients, ratios, status)

    flat = (start.mean, start.mean, jnp.zeros_like(start.spare))
    return lax.scan(descend, _Path(start, *flat, knots(start, *flat), jnp.int32(0)), penalties)[1]


def coordinate(problem: Problem, noise: Array, penalty: Array, effort: Effort) -> Solution:
    """Minimise (10.2.5) from the empty model, always moving the one variance that gains most.

    With the others held, the objective in a ratio r is ``log(1 + r s) - r g / (1 + r s) + r k``,
    where s = x' P x and g = (x' P y)^2 / noise leave the column out of P, and k = noise * penalty.
    Its minimum is a root of a quadratic. At k = 0 this is Tipping and Faul's update.
    """
    start, rate = _empty(problem, effort.capacity), noise * penalty

    def best_move(active: _Active) -> tuple[Array, Array, Array]:
        # For a selected column, s and g come from H: those from P would cancel.
        variance = jnp.diag(active.inverse)
        s = _spread(active, 1 / variance - active.ridge, active.spare)
        g = _spread(active, active.mean / variance, active.overlap) ** 2 / noise
        old = _spread(active, 1 / active.ridge)
        usable = s > _COLLINEAR * start.spare
        s = jnp.where(usable, s, _COLLINEAR * start.spare + 1e-100)
        new = jnp.maximum(2 * g / (s + jnp.sqrt(s**2 + 4 * rate * g)) - 1, 0) / s
        move, before = new - old, 1 + old * s
        gain = move * (g / (before * (1 + new * s)) - rate) - jnp.log1p(move * s / before)
        gain = jnp.where(usable | (old > 0), gain, 0)
        column = gain.argmax()
        # A large k magnifies every gain, without making the fit any more sensitive.
        return column, 1 / new[column], gain[column] / (1 + rate / problem.num_rows)

    State = tuple[_Active, tuple[Array, Array, Array], Array]

    def unfinished(state: State) -> Array:
        active, (column, _, gain), steps = state
        return (gain > effort.tolerance) & _slot(active, column).any() & (steps < effort.max_steps)

    def step(state: State) -> State:
        active, (column, ridge, _), steps = state
        active, _ = _change(problem, active, column, _slot(active, column), ridge)
        return active, best_move(active), steps + 1

    first = (start, best_move(start), jnp.int32(0))
    active, (column, _, gain), _ = lax.while_loop(unfinished, step, first)
    settled = gain <= effort.tolerance
    status = first_failure(
        (settled | _slot(active, column).any(), Status.NARROW_SEARCH),
        (settled, Status.OUT_OF_STEPS),
    )
    return Solution(_spread(active, active.mean), _spread(active, 1 / active.ridge), status)
