"""The lasso, sparse Bayesian learning and the demi-Bayesian lasso, for a user's data.

Each column is penalised on its own, after scaling to a variance of one.
"""

import warnings
from typing import Any

import jax
import numpy as np

from jaxbayes.core.errors import (
    InputError,
    ReliabilityWarning,
    check_choice,
    check_count,
    check_seed,
)
from jaxbayes.core.program import check_untraced
from jaxbayes.inference.arrays import widened
from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.design import Design, read
from jaxbayes.methods.linear.sparse import tuning
from jaxbayes.methods.linear.sparse.results import SparseFit
from jaxbayes.methods.linear.sparse.solvers import ALGORITHMS

# A step costs the square of the capacity, and most fits are far sparser than p.
_FIRST_CAPACITY = 128
_MAX_REACH = 4.0


def demi_lasso(
    X: Any,
    y: Any,
    *,
    noise: Any = None,
    penalty: Any = None,
    algorithm: str = "coordinate",
    folds: Any = 10,
    validation: Any = None,
    rule: str = "minimum",
    max_steps: int = tuning.MAX_STEPS,
    seed: int = 0,
) -> SparseFit:
    """Give each coefficient a normal prior, whose variance maximises its own marginal posterior.

    The variances minimise (10.2.5) of *Frontiers*, and many of them are exactly zero.

    Parameters
    ----------
    X, y
        A matrix or DataFrame and a vector, or a formula and a table.
    noise
        The noise variance, in the square of y's units: a value, several to choose from, None for a
        grid, or ``"estimate"`` to maximise over it too at a fixed penalty.
    penalty
        Twice the rate of each variance's exponential prior, in the inverse of those units: a value,
        several or None.
    algorithm
        ``"coordinate"``, or the book's ``"em"``, ``"l1"`` or ``"elastic_net"``.
    folds
        How many random folds, or each row's fold.
    validation
        Held-out data to use instead: ``(X, y)``, or a table if the model is a formula.
    rule
        ``"minimum"``, or ``"one_se"`` for the strongest penalty within a standard error of it.
    """
    check_choice("algorithm", algorithm, ALGORITHMS)
    return _fit(X, y, algorithm, noise, penalty, folds, validation, rule, max_steps, seed)


def sparse_bayes(X: Any, y: Any, **options: Any) -> SparseFit:
    """Sparse Bayesian learning: `demi_lasso`, with its options, at a penalty of zero."""
    if "penalty" in options:
        raise InputError("Sparse Bayesian learning has no penalty. Use demi_lasso for one.")
    return demi_lasso(X, y, penalty=0.0, **options)


def lasso(
    X: Any,
    y: Any,
    *,
    penalty: Any = None,
    folds: Any = 10,
    validation: Any = None,
    rule: str = "minimum",
    max_steps: int = tuning.MAX_STEPS,
    seed: int = 0,
) -> SparseFit:
    """Minimise ``RSS / (2 n) + penalty * sum |b|``, with the penalty in y's units.

    The other arguments are those of `demi_lasso`.
    """
    return _fit(X, y, "lasso", None, penalty, folds, validation, rule, max_steps, seed)


def _fit(
    X: Any,
    y: Any,
    solver: str,
    noise: Any,
    penalty: Any,
    folds: Any,
    validation: Any,
    rule: str,
    max_steps: int,
    seed: int,
) -> SparseFit:
    name = "lasso" if solver == "lasso" else "demi_lasso"
    check_untraced(f"linear.{name}", f"Use linear.pure.{name} there.", X, y, noise, penalty)
    check_choice("rule", rule, tuning.RULES)
    check_count("max_steps", max_steps)
    check_seed(seed)
    design = read(X, y)
    n = len(design.y)
    if n < 4:
        raise InputError(f"A sparse fit needs at least 4 rows, not {n}.")
    estimate = isinstance(noise, str) and noise == "estimate"
    noise, penalty = _values("noise", None if estimate else noise), _values("penalty", penalty)
    is_fixed = tuning.is_fixed(solver, noise, penalty, estimate)
    options = {
        "solver": solver,
        "noise": noise,
        "penalty": penalty,
        "validation": _held_out(design, validation),
        "rule": rule,
        "estimate_noise": estimate,
        "max_steps": max_steps,
    }
    dealt = None if is_fixed or validation is not None else _deal(folds, n, seed)
    found = _widen_until_enough(design.x, design.y_scale * design.y, dealt, options)
    texts = () if found.status == Status.OK.value else (_explain(Status(int(found.status))),)
    for text in texts:
        warnings.warn(text, ReliabilityWarning, stacklevel=3)
    if is_fixed:
        how = "by maximising the marginal posterior" if estimate else ""
    else:
        how = "on the validation set" if dealt is None else f"by {len(dealt)}-fold cross-validation"
        how += ", with the one-standard-error rule" if rule == "one_se" else ""
    given = {"noise": noise, "penalty": penalty}
    return SparseFit(design, found, solver, how, texts, (*design.notes, *_notes(found, given)))


def _widen_until_enough(x: Any, y: Any, folds: Any, options: dict[str, Any]) -> tuning.Sparse:
    """Allow more columns if a fit ran out of them, and otherwise deepen the grid."""
    capacity, reach = _FIRST_CAPACITY, 1.0
    most = tuning.full_capacity(options["solver"], *x.shape)
    while True:
        capacity = min(capacity, most)
        found: tuning.Sparse = jax.device_get(
            tuning.fit(x, y, folds, capacity=capacity, reach=reach, **options)
        )
        if found.status != Status.NARROW_SEARCH.value or reach == _MAX_REACH:
            return found
        crowded = found.trials is None or np.isnan(found.trials.error).any()
        if capacity < most and (crowded or np.count_nonzero(found.ratios) == capacity):
            capacity *= 3
        else:
            reach *= 2


def _explain(status: Status) -> str:
    if status == Status.NOT_FINITE:
        return "The fit is not finite. Check the units of noise and penalty, or leave them out."
    return status.message


def _notes(found: tuning.Sparse, given: dict[str, Any]) -> list[str]:
    notes = [] if found.ratios.any() else ["No predictor is selected, so the fit is the mean."]
    if found.at_end and found.status == Status.OK.value:
        notes.append("The choice is at the grid's weak end, where the error has levelled off.")
    for name, values in given.items():
        if values is not None and values.size > 1:
            chosen, ends = getattr(found, name), [values.min(), values.max()]
            if chosen > 0 and np.isclose(chosen, ends, atol=0).any():
                notes.append(f"The chosen {name} is at an end of those given. Try some beyond it.")
    return notes


def _values(name: str, values: Any) -> np.ndarray | None:
    if values is None:
        return None
    array = np.atleast_1d(np.asarray(widened(values, name), float))
    allowed = array > 0 if name == "noise" else array >= 0
    if array.ndim > 1 or not array.size or not (allowed & np.isfinite(array)).all():
        kind = "positive" if name == "noise" else "not negative"
        raise InputError(f"{name} must be one or more numbers, finite and {kind}, not {values!r}.")
    return np.unique(array)


def _held_out(design: Design, validation: Any) -> tuple[np.ndarray, np.ndarray] | None:
    if validation is None:
        return None
    if isinstance(validation, tuple | list) and len(validation) == 2:
        x, y = design.rows(validation[0]), np.asarray(widened(validation[1], "validation's y"))
    else:
        x, y = design.rows(validation), design.responses(validation)
    if y.shape != (len(x),) or len(x) < 2 or not np.isfinite(y).all():
        raise InputError(
            f"validation needs 2 rows or more, each with a finite y, but has {len(x)} rows and a y "
            f"of shape {y.shape}."
        )
    return x, y - design.y_centre


def _deal(folds: Any, n: int, seed: int) -> np.ndarray:
    """The row numbers of each fold, padded with n."""
    if np.ndim(folds) == 0:
        check_count("folds", folds, least=2)
        folds = np.random.default_rng(seed).permutation(n) % folds
    if np.shape(folds) != (n,):
        raise InputError(
            f"folds must be a count, or a label for each of the {n} complete rows, not an array of "
            f"shape {np.shape(folds)}."
        )
    labels = np.asarray(folds)
    labels = labels.astype(str) if labels.dtype == object else labels
    _, fold_of, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if n - sizes.max() < 2:
        raise InputError("Each fold must leave at least 2 rows to train on. Use more labels.")
    dealt = np.full((len(sizes), sizes.max()), n)
    dealt[np.arange(sizes.max()) < sizes[:, None]] = np.argsort(fold_of, kind="stable")
    return dealt
