"""The pure functions: one routine that tunes any solver on held-out rows, then fits all rows."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.inference.status import Status, first_failure, inherit
from jaxbayes.methods.linear.sparse import grids
from jaxbayes.methods.linear.sparse.problem import (
    Effort,
    Problem,
    Solution,
    Units,
    deal,
    trainer,
)
from jaxbayes.methods.linear.sparse.solvers import ALGORITHMS, SOLVERS, Solver, projections

MAX_STEPS = 200_000
RULES = ("minimum", "one_se")
# Held-out errors need less accuracy than the fit that is reported.
_TUNING_TOLERANCE, _FINAL_TOLERANCE = 1e-4, 1e-14
_NOISE_TOLERANCE, _MAX_NOISE_STEPS = 1e-4, 200
# Without folds, the cross-products are still summed in pieces that suit the cache.
_CHUNK_ROWS, _MAX_CHUNKS = 2048, 64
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
    return fit(x, y, deal(jax.random.permutation(key, len(y)), folds), solver="lasso", **options)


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
    return fit(x, y, deal(jax.random.permutation(key, len(y)), folds), solver=algorithm, **options)


def sparse_bayes(key: Array, x: Array, y: Array, **options: Any) -> Sparse:
    """Sparse Bayesian learning: `demi_lasso` with no penalty."""
    return demi_lasso(key, x, y, penalty=0.0, **options)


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
        Maximise the marginal posterior over the noise too, at a fixed penalty. It needs n > p + 1.
    standardise
        False only centres y, as the book's simulations do.
    reach, capacity
        How many times its usual depth the grid goes, and the most columns that may be selected.
        ``Status.NARROW_SEARCH`` says that one of them fell short.
    """
    check_choice("rule", rule, RULES)
    (n, p), solve_fn = x.shape, SOLVERS[solver]
    effort = Effort(capacity or full_capacity(solver, n, p), max_steps, _FINAL_TOLERANCE)
    if estimate_noise and (n <= p + 1 or not is_fixed(solver, noise, penalty, True)):
        raise InputError(
            "Estimating the noise needs one fixed penalty, and more rows than columns, or it falls "
            "to zero. Choose it by cross-validation instead."
        )
    fixed = is_fixed(solver, noise, penalty, estimate_noise)
    if folds is None or fixed or validation is not None:
        folds = deal(jnp.arange(n), min(1 + n // _CHUNK_ROWS, _MAX_CHUNKS))
    units = Units.of(x, y, standardise)
    problem_fn = trainer(x, y, units, folds, standardise)
    whole = problem_fn(jnp.ones(len(folds)))
    noise_unit = units.y_scale**2
    penalty_unit = units.y_scale if solver == "lasso" else 1 / noise_unit
    given = (_scaled(noise, noise_unit), _scaled(penalty, penalty_unit))
    grid = grids.build(whole, n, solver == "lasso", *given, reach)
    settings = (grid.noise * noise_unit, grid.penalty * penalty_unit)

    chosen, status, trials = jnp.int32(0), jnp.int32(Status.OK.value), None
    if not fixed:
        weights, (held_x, held_y) = 1 - jnp.eye(len(folds)), validation or (x, y)
        if validation is not None:
            weights, folds = jnp.ones((1, len(folds))), jnp.arange(len(held_y))[None]
        loose = effort._replace(tolerance=_TUNING_TOLERANCE)

        def try_fold(fold: tuple[Array, Array]) -> tuple[Array, ...]:
            rows = units.rows(held_x, held_y, fold[1])
            return _held_out(solve_fn, problem_fn(fold[0]), grid, loose, *rows)

        totals, squares, sizes, statuses = lax.map(try_fold, (weights, folds))
        crowded = (statuses == Status.NARROW_SEARCH.value).any(0)
        error = jnp.where(crowded, jnp.nan, totals.sum(0) / len(held_y))
        se = jnp.sqrt(jnp.maximum(squares.sum(0) / len(held_y) - error**2, 0) / (len(held_y) - 1))
        chosen, bracketed = grids.choose(grid, error, se, rule, PERFECT * (whole.y**2).sum() / n)
        worst = statuses[:, chosen].max()
        status = first_failure((bracketed, Status.NARROW_SEARCH), inherit(worst))
        trials = Trials(*settings, error * noise_unit, se * noise_unit, sizes.mean(0))

    def solve(noise: Array) -> Solution:
        found = solve_fn(whole, noise[None], grid.penalty[chosen][None], effort)
        return Solution(*(leaf[0] for leaf in found))

    noise = grid.noise[chosen]
    noise, found = _with_noise(solve, whole) if estimate_noise else (noise, solve(noise))
    slopes = units.y_scale * found.coefficients / whole.scale
    level = units.y_centre + units.y_scale * whole.centre[-1]
    intercept = level - slopes @ (units.x_centre + whole.centre[:-1])
    status = first_failure(
        (jnp.isfinite(intercept), Status.NOT_FINITE), inherit(status), inherit(found.status)
    )
    values = (noise * noise_unit, settings[1][chosen])
    at_end = (chosen >= len(grid.noise) - grid.lines) & (not fixed)
    return Sparse(slopes, intercept, status, *values, found.ratios, chosen, at_end, trials)


def is_fixed(solver: str, noise: Any, penalty: Any, estimate_noise: bool) -> bool:
    """Whether the settings leave nothing to choose on held-out rows."""
    needed = [penalty] if solver == "lasso" or estimate_noise else [noise, penalty]
    return all(sum(map(np.size, jax.tree.leaves(value))) == 1 for value in needed)


def full_capacity(solver: str, n: int, p: int) -> int:
    """Only the elastic net ends with more columns than rows, but a search may pass that briefly."""
    return p if solver == "elastic_net" else min(p, n + 8)


def _scaled(values: Any, unit: Array) -> Array | None:
    return None if values is None else jnp.ravel(jnp.asarray(values, float)) / unit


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


def _with_noise(solve_fn: Callable[[Array], Solution], problem: Problem) -> tuple[Array, Solution]:
    """Alternate fits with ``noise = RSS / (n - 1 - degrees of freedom)``, its stationary point."""
    State = tuple[Array, Array, Solution, Array]
    variance = problem.y @ problem.y / problem.num_rows

    def step(state: State) -> State:
        _, noise, _, steps = state
        found = solve_fn(noise)
        residuals = problem.y - found.coefficients @ problem.columns
        left = problem.num_rows - 1 - found.ratios @ projections(problem, found.ratios)[0]
        return (
            noise,
            jnp.maximum(residuals @ residuals / left, PERFECT * variance),
            found,
            steps + 1,
        )

    def settled(state: State) -> Array:
        return abs(state[1] / state[0] - 1) < _NOISE_TOLERANCE

    zeros = jnp.zeros_like(problem.scale)
    # With more rows than columns, the last row holds the least-squares residual alone.
    start = jnp.maximum(
        problem.y[-1] ** 2 / (problem.num_rows - 1 - len(zeros)), PERFECT * variance
    )
    first = (2 * start, start, Solution(zeros, zeros, jnp.int32(0)), jnp.int32(0))
    last = lax.while_loop(
        lambda state: ~settled(state) & (state[3] < _MAX_NOISE_STEPS), step, first
    )
    status = first_failure(inherit(last[2].status), (settled(last), Status.OUT_OF_STEPS))
    return last[0], last[2]._replace(status=status)
