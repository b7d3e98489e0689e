"""The pure functions: one routine that tunes any solver on held-out rows, then fits all rows."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.errors import check_choice
from jaxbayes.inference.status import Status, first_failure, inherit
from jaxbayes.methods.linear.sparse import grids
from jaxbayes.methods.linear.sparse.problem import (
    Effort,
    Problem,
    Solution,
    from_products,
    from_rows,
)
from jaxbayes.methods.linear.sparse.solvers import ALGORITHMS, SOLVERS, Solver, projections

MAX_STEPS = 200_000
RULES = ("minimum", "one_se")
# Held-out errors need less accuracy than the fit that is reported.
_TUNING_TOLERANCE, _FINAL_TOLERANCE = 1e-4, 1e-14
_NOISE_TOLERANCE, _MAX_NOISE_STEPS = 1e-4, 200
# As a share of the response's variance, an error this small is a perfect fit.
PERFECT = 1e-10


class Trials(NamedTuple):
    """Each point of the grid, with its held-out mean squared error and mean number of columns."""

    noise: Array
    penalty: Array
    error: Array
    error_se: Array
    size: Array


class Sparse(NamedTuple):
    """A fit in the units of x and y.

    ``ratios`` are the prior variances over ``noise``, for standardised columns. The lasso has no
    ``noise``. ``chosen`` is the row of ``trials``, which is None if nothing was tuned, and
    ``at_end`` says that it has the lowest threshold of an automatic grid.
    """

    coefficients: Array
    intercept: Array
    status: Array
    noise: Array
    penalty: Array
    ratios: Array
    chosen: Array
    at_end: Array
    trials: Trials | None


def lasso(key: Array, x: Array, y: Array, *, folds: int = 10, **options: Any) -> Sparse:
    """The cross-validated lasso: ``RSS / (2 n) + penalty * sum |b|``, for standardised columns.

    The options are those of `fit`.
    """
    return fit(x, y, _deal(key, len(y), folds), solver="lasso", **options)


def demi_lasso(
    key: Array,
    x: Array,
    y: Array,
    *,
    folds: int = 10,
    algorithm: str = "coordinate",
    **options: Any,
) -> Sparse:
    """The cross-validated demi-Bayesian lasso. The options are those of `fit`."""
    check_choice("algorithm", algorithm, ALGORITHMS)
    return fit(x, y, _deal(key, len(y), folds), solver=algorithm, **options)


def sparse_bayes(key: Array, x: Array, y: Array, **options: Any) -> Sparse:
    """Sparse Bayesian learning: `demi_lasso` with no penalty."""
    return demi_lasso(key, x, y, penalty=0.0, **options)


def _deal(key: Array, count: int, folds: int) -> Array:
    folds = min(folds, count)
    order = jnp.pad(jax.random.permutation(key, count), (0, -count % folds), constant_values=count)
    return order.reshape(-1, folds).T


@partial(jax.jit, static_argnames=("solver", "rule", "standardise", "capacity", "estimate_noise"))
def fit(
    x: Array,
    y: Array,
    folds: Array | None,
    *,
    solver: str,
    noise: Any = None,
    penalty: Any = None,
    validation: tuple[Array, Array] | None = None,
    rule: str = "minimum",
    estimate_noise: bool = False,
    standardise: bool = True,
    reach: float = 1.0,
    capacity: int | None = None,
    max_steps: int = MAX_STEPS,
) -> Sparse:
    """Tune a solver, and fit it.

    Parameters
    ----------
    folds
        The row numbers of each fold, padded with n.
    noise, penalty
        A value, a vector to choose from, or None for a grid scaled to the data.
    validation
        Held-out x and y, in place of the folds.
    estimate_noise
        Maximise the marginal posterior over the noise too, at a fixed penalty.
    standardise
        False only centres y, as the book's simulations do.
    reach, capacity
        How many times its usual depth the grid goes, and the most columns that may be selected.
        ``Status.NARROW_SEARCH`` says that one of them fell short.
    """
    check_choice("rule", rule, RULES)
    (n, p), solve_fn = x.shape, SOLVERS[solver]
    effort = Effort(capacity or full_capacity(solver, n, p), max_steps, _FINAL_TOLERANCE)
    table = jnp.column_stack([x, y]).astype(float)
    centre, scale = _units(table, standardise)
    table, y_scale = (table - centre) / scale, scale[-1]
    penalty_unit = y_scale if solver == "lasso" else y_scale**-2
    fixed = is_fixed(solver, noise, penalty, estimate_noise)
    if folds is None or fixed or validation is not None:
        folds = jnp.arange(n)[None]
    blocks, present = jnp.take(table, folds, axis=0, fill_value=0), folds < n
    problem_fn = _trainer(blocks, present, n, standardise)
    whole = problem_fn(jnp.ones(len(folds)))
    grid = grids.build(
        whole,
        n,
        solver == "lasso",
        _scaled(noise, y_scale**2),
        _scaled(penalty, penalty_unit),
        reach,
    )

    chosen, status, trials = jnp.int32(0), jnp.int32(Status.OK.value), None
    if not fixed:
        weights = 1 - jnp.eye(len(folds))
        if validation is not None:
            blocks = ((jnp.column_stack(validation) - centre) / scale)[None]
            weights, present = jnp.ones((1, 1)), jnp.ones(blocks.shape[:2], bool)
        loose = effort._replace(tolerance=_TUNING_TOLERANCE)

        def try_fold(fold: tuple[Array, Array, Array]) -> tuple[Array, ...]:
            return _held_out(solve_fn, problem_fn(fold[0]), grid, loose, *fold[1:])

        totals, squares, sizes, statuses = lax.map(try_fold, (weights, blocks, present))
        count = present.sum()
        crowded = (statuses == Status.NARROW_SEARCH.value).any(0)
        error = jnp.where(crowded, jnp.nan, totals.sum(0) / count)
        se = jnp.sqrt(jnp.maximum(squares.sum(0) / count - error**2, 0) / (count - 1))
        chosen, bracketed = grids.choose(grid, error, se, rule, PERFECT * (whole.y**2).sum() / n)
        status = first_failure(
            (bracketed, Status.NARROW_SEARCH), inherit(statuses[:, chosen].max())
        )
        in_units = (grid.noise * y_scale**2, grid.penalty * penalty_unit)
        trials = Trials(*in_units, error * y_scale**2, se * y_scale**2, sizes.mean(0))

    def solve(noise: Array) -> Solution:
        found = solve_fn(whole, noise[None], grid.penalty[chosen][None], effort)
        return Solution(*(leaf[0] for leaf in found))

    noise = grid.noise[chosen]
    noise, found = _with_noise(solve, whole) if estimate_noise else (noise, solve(noise))
    slopes = found.coefficients / whole.scale
    level = whole.centre[-1] - slopes @ whole.centre[:-1]
    slopes *= y_scale / scale[:-1]
    intercept = centre[-1] + y_scale * level - slopes @ centre[:-1]
    status = first_failure(
        inherit(status), inherit(found.status), (jnp.isfinite(intercept), Status.NOT_FINITE)
    )
    values = (noise * y_scale**2, grid.penalty[chosen] * penalty_unit)
    at_end = (chosen >= len(grid.noise) - grid.lines) & (not fixed)
    return Sparse(slopes, intercept, status, *values, found.ratios, chosen, at_end, trials)


def is_fixed(solver: str, noise: Any, penalty: Any, estimate_noise: bool) -> bool:
    """Whether the settings leave nothing to choose on held-out rows."""
    needed = [penalty] if solver == "lasso" or estimate_noise else [noise, penalty]
    return all(sum(map(np.size, jax.tree.leaves(value))) == 1 for value in needed)


def full_capacity(solver: str, n: int, p: int) -> int:
    """Only the elastic net ends with more columns than rows, but a search may pass that briefly."""
    return p if solver == "elastic_net" else min(p, n + 8)


def _units(table: Array, standardise: bool) -> tuple[Array, Array]:
    """Centres and scales that keep the cross-products accurate. Each fold then finds its own."""
    if not standardise:
        return jnp.zeros_like(table[0]), jnp.ones_like(table[0])
    # Measuring from the first row leaves a constant column exactly zero.
    even = jnp.full(len(table), 1 / len(table))
    centre = table[0] + even @ (table - table[0])
    sd = jnp.sqrt(even @ (table - centre) ** 2)
    return centre, jnp.where(sd > 0, sd, 1)


def _scaled(values: Any, unit: Array) -> Array | None:
    return None if values is None else jnp.ravel(jnp.asarray(values, float)) / unit


def _trainer(blocks: Array, present: Array, n: int, standardise: bool) -> Any:
    """A function from a weight of 0 or 1 on each fold to the problem of those rows."""
    width = blocks.shape[-1]
    if n <= width:
        # Grouped folds may be mostly padding.
        rows = jnp.nonzero(present.ravel(), size=n)[0]
        table = blocks.reshape(-1, width)[rows]
        return lambda weights: from_rows(table, weights[rows // present.shape[1]], standardise)
    moments = (jnp.einsum("kri,krj->kij", blocks, blocks), blocks.sum(1), present.sum(1))

    def problem_fn(weights: Array) -> Problem:
        products, sums, count = (jnp.tensordot(weights, part, 1) for part in moments)
        return from_products(products, sums, count, standardise)

    return problem_fn


def _held_out(
    solve_fn: Solver,
    problem: Problem,
    grid: grids.Grid,
    effort: Effort,
    rows: Array,
    present: Array,
) -> tuple[Array, ...]:
    """For each point: the sums of squared and of fourth-power errors, the size and the status."""
    found = solve_fn(problem, grid.noise, grid.penalty, effort)
    contrasts = jnp.pad(found.coefficients / problem.scale, ((0, 0), (0, 1)), constant_values=-1)
    squares = present * (contrasts @ rows.T - (contrasts @ problem.centre)[:, None]) ** 2
    return squares.sum(1), (squares**2).sum(1), (found.ratios > 0).sum(1) * 1.0, found.status


def _with_noise(solve_fn: Any, problem: Problem) -> tuple[Array, Solution]:
    """Alternate fits with ``noise = RSS / (n - 1 - degrees of freedom)``, its stationary point."""
    State = tuple[Array, Array, Solution, Array]
    variance = problem.y @ problem.y / problem.count

    def step(state: State) -> State:
        _, noise, _, steps = state
        found = solve_fn(noise)
        residuals = problem.y - found.coefficients @ problem.columns
        left = problem.count - 1 - found.ratios @ projections(problem, found.ratios)[0]
        return (
            noise,
            jnp.maximum(residuals @ residuals / left, PERFECT * variance),
            found,
            steps + 1,
        )

    def settled(state: State) -> Array:
        return abs(state[1] / state[0] - 1) < _NOISE_TOLERANCE

    zeros = jnp.zeros_like(problem.scale)
    first = (2 * variance, variance, Solution(zeros, zeros, jnp.int32(0)), jnp.int32(0))
    last = lax.while_loop(
        lambda state: ~settled(state) & (state[3] < _MAX_NOISE_STEPS), step, first
    )
    status = first_failure(inherit(last[2].status), (settled(last), Status.OUT_OF_STEPS))
    return last[0], last[2]._replace(status=status)
