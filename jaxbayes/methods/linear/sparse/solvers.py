"""Every solver behind one interface, and the book's algorithms (Frontiers 10.2.2).

The objective (10.2.5) is ``log |C| + y' C^-1 y + penalty * sum(variances)``, with
``C = noise I + X diag(variances) X'``. It is minus twice the log posterior under exponential priors
of rate ``penalty / 2``; the book's remark that the rate is twice this is a slip.
"""

from collections.abc import Callable
from functools import partial

import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.linalg import solve_triangular

from jaxbayes.inference.status import Status, first_failure, inherit
from jaxbayes.methods.linear.sparse.active import coordinate, homotopy
from jaxbayes.methods.linear.sparse.problem import Effort, Problem, Solution

L1_SHARE = 0.7
# EM nears zero only as 1 / steps. It jumps there once the data carry less than this share of a
# coefficient's precision, if zero is then the minimum; and jumps back if that ceases to hold.
_FADED = 0.01

# From a noise and a penalty for each point of a grid, to a solution for each.
Solver = Callable[[Problem, Array, Array, Effort], Solution]


def projections(problem: Problem, ratios: Array) -> tuple[Array, Array]:
    """``x' C^-1 x`` and ``x' C^-1 y`` for every column, times the noise variance."""
    columns = problem.columns
    factor = jnp.linalg.cholesky(jnp.eye(len(problem.y)) + (columns.T * ratios) @ columns)
    white = solve_triangular(factor, jnp.vstack([columns, problem.y]).T, lower=True)
    return (white[:, :-1] ** 2).sum(0), white[:, -1] @ white[:, :-1]


def _iterate(
    problem: Problem,
    update_fn: Callable[[Array, Array, Array], tuple[Array, Array]],
    ratios: Array,
    spare: Array,
    overlap: Array,
    effort: Effort,
) -> Solution:
    """Update the ratios from their projections, until none moves by much of its own precision."""
    State = tuple[Array, Array, Array, Array, Array, Array]

    def step(state: State) -> State:
        ratios, spare, overlap, _, _, steps = state
        new, status = update_fn(ratios, spare, overlap)
        spare, overlap = projections(problem, new)
        change = jnp.where(steps > 0, (((new - ratios) * spare) ** 2).max(), jnp.inf)
        return new, spare, overlap, change, status, steps + 1

    def unfinished(state: State) -> Array:
        *_, change, status, steps = state
        return (
            (change > effort.tolerance) & (status == Status.OK.value) & (steps < effort.max_steps)
        )

    first = (ratios, spare, overlap, jnp.asarray(jnp.inf), jnp.int32(0), jnp.int32(0))
    ratios, _, overlap, change, status, _ = lax.while_loop(unfinished, step, first)
    status = first_failure(inherit(status), (change <= effort.tolerance, Status.OUT_OF_STEPS))
    return Solution(ratios * overlap, ratios, status)


def em(problem: Problem, noise: Array, penalty: Array, effort: Effort) -> Solution:
    """EM from variances of one."""
    rate = noise * penalty

    def update(ratios: Array, spare: Array, overlap: Array) -> tuple[Array, Array]:
        share, signal = ratios * spare, overlap**2 / noise
        second = ratios**2 * signal + ratios * jnp.maximum(1 - share, 0)
        new = 2 * second / (1 + jnp.sqrt(1 + 4 * rate * second))
        wanted = signal > (1 - share) * (spare + (1 - share) * rate)
        revived = jnp.minimum(signal / (spare + rate) - 1, _FADED) / spare
        new = jnp.where(ratios == 0, revived, new)
        return jnp.where(wanted | (share > _FADED), new, 0), jnp.int32(Status.OK.value)

    ratios = jnp.full_like(problem.scale, 1 / noise)
    return _iterate(problem, update, ratios, *projections(problem, ratios), effort)


def reweighted(
    problem: Problem, noise: Array, penalty: Array, effort: Effort, *, l1_share: float
) -> Solution:
    """A weighted lasso at each step, from z = 1.

    With ``l1_share`` below one, that share of each weight goes on ``|b|`` and the rest on ``b^2``.
    This heuristic minimises no stated objective.
    """
    inner = effort._replace(max_steps=50 * effort.capacity)

    def update(ratios: Array, spare: Array, overlap: Array) -> tuple[Array, Array]:
        weights = jnp.sqrt(noise * (spare + noise * penalty)) + 1e-100
        ridge = 2 * (1 - l1_share) * weights
        found = homotopy(problem, weights, ridge, jnp.full(1, l1_share), inner)
        return abs(found.coefficients[0]) / weights, found.status[0]

    zeros = jnp.zeros_like(problem.scale)
    return _iterate(problem, update, zeros, zeros + noise, zeros, effort)


def _lasso(problem: Problem, noise: Array, penalty: Array, effort: Effort) -> Solution:
    ones = jnp.ones_like(problem.scale)
    return homotopy(problem, ones, 0 * ones, problem.num_rows * penalty, effort)


def _at_each_point(solve_fn: Callable[..., Solution]) -> Solver:
    """Start afresh at each point. The objective is not convex, so warm starts would alter fits."""

    def solve(problem: Problem, noise: Array, penalty: Array, effort: Effort) -> Solution:
        return lax.map(lambda at: solve_fn(problem, at[0], at[1], effort), (noise, penalty))

    return solve


ALGORITHMS: dict[str, Solver] = {
    "coordinate": _at_each_point(coordinate),
    "em": _at_each_point(em),
    "l1": _at_each_point(partial(reweighted, l1_share=1.0)),
    "elastic_net": _at_each_point(partial(reweighted, l1_share=L1_SHARE)),
}
SOLVERS: dict[str, Solver] = {"lasso": _lasso, **ALGORITHMS}
