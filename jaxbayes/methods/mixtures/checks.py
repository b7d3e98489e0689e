"""Users' data as checked NumPy arrays."""

from typing import Any, NamedTuple

import jax
import numpy as np

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.inference import arrays
from jaxbayes.methods.mixtures.families import Family
from jaxbayes.methods.mixtures.pure import MAX_COMPONENTS

DEFAULT_COMPONENTS = 7
MAX_COLUMNS = 200
# The least share of a column's variance that the other columns must leave unexplained.
_LEAST_OWN_VARIANCE = 1e-10
# The bulk of a column must span this power of the machine epsilon, times the column's extent.
_LEAST_SPAN_POWER = 0.68
_FEW_VALUES = 15


class Data(NamedTuple):
    """One data set."""

    values: np.ndarray
    """``(n, d)``"""
    censored: np.ndarray | None
    names: tuple[str, ...]
    is_named: bool
    """Whether the names are the user's, so that new data can be matched by them."""
    notes: tuple[str, ...]

    @property
    def as_given(self) -> np.ndarray:
        """``(n,)`` for one column."""
        return self.values[:, 0] if len(self.names) == 1 else self.values


def checked(y: Any, censored: Any, family: Family, what: str = "y") -> Data:
    """Data that a mixture can be fitted to."""
    values = as_rows(y, what)
    count, size = values.shape
    if not 0 < size <= MAX_COLUMNS:
        raise InputError(f"{what} has {size} columns, and a mixture takes 1 to {MAX_COLUMNS}.")
    if count < 2:
        raise InputError(f"{what} has {count} row(s), which is too few to fit.")
    names = _names(y, size, what)
    flags = None if censored is None else _flags(censored, count)
    family.check(size, flags is not None)
    if family.name == "weibull" and values.min() <= 0:
        raise InputError(
            f"The Weibull family needs positive values, but {names[0]} has "
            f"{np.sum(values <= 0)} that are not, such as {values.min():g}."
        )
    seen = values if flags is None else values[~flags]
    if len(seen) < 2:
        raise InputError(
            f"{len(seen)} of the {count} rows are uncensored, which is too few to fit."
        )
    notes = [
        _checked_column(*pair, family, flags is not None)
        for pair in zip(seen.T, names, strict=True)
    ]
    if size > 1 and family.is_dense:
        _check_rank((values - values[0]) / np.ptp(values, axis=0), names)
    is_named = hasattr(y, "columns") or names[0] == getattr(y, "name", None)
    return Data(values, flags, names, is_named, tuple(filter(None, notes)))


def as_rows(y: Any, what: str) -> np.ndarray:
    """Finite floats of shape ``(n, d)``."""
    with jax.enable_x64(True):
        values = np.asarray(arrays.widened(y, what), float)
    if values.ndim not in (1, 2):
        raise InputError(f"{what} must have shape (n,) or (n, d), not {values.shape}.")
    if len(infinite := np.argwhere(np.isinf(values))):
        raise InputError(
            f"{what} has an infinite value at index {infinite[0].tolist()} ({len(infinite)} in "
            "all). Correct or drop those rows first."
        )
    return values if values.ndim == 2 else values[:, None]


def num_components(wanted: int | None, data: Data, family: Family, what: str = "y") -> int:
    """The most components to try: what was asked for, or as many as the rows allow."""
    count = len(data.values) if data.censored is None else int(np.sum(~data.censored))
    each = len(data.names) + 1 if family.covariance == "full" else 2
    if wanted is None:
        wanted = max(2, min(DEFAULT_COMPONENTS, count // each))
    check_count("max_components", wanted, most=MAX_COMPONENTS)
    if count < wanted * each:
        rows = "rows" if data.censored is None else "uncensored rows"
        advice = f"Lower max_components to {count // each}" if count >= each else "Add rows"
        raise InputError(
            f"{what} has {count} {rows}, too few for {wanted} components, which need {each} each. "
            f"{advice}{', or use a simpler covariance' if each > 2 else ''}."
        )
    return wanted


def _checked_column(values: np.ndarray, name: str, family: Family, is_censored: bool) -> str:
    """Refuse a column that the arithmetic cannot resolve, and remark on one that has heaps."""
    levels, counts = np.unique(values, return_counts=True)
    if levels[-1] - levels[0] <= 4 * np.spacing(abs(levels[-1])):
        raise InputError(
            f"{name} is constant: every {'uncensored ' * is_censored}value is {levels[-1]:g}. "
            "A mixture needs values that vary."
        )
    scaled = np.log(levels) if family.name == "weibull" else levels
    steps, extent = np.diff(scaled), scaled[-1] - scaled[0]
    # Steps of a few units in the last place are ties.
    steps = steps[steps > 4 * np.spacing(abs(scaled[1:]))]
    precision = np.finfo(jax.dtypes.canonicalize_dtype(float))
    span = len(steps) * np.median(steps) if len(steps) else 0
    extreme = levels[np.argmax(abs(scaled - np.median(scaled)))]
    if len(levels) > len(values) / 2 and span < precision.eps**_LEAST_SPAN_POWER * extent:
        raise InputError(
            f"{name} has a value of {extreme:g}, too far from the rest to be fitted beside them in "
            f"{precision.dtype}. If it is a code for missing data, drop those rows."
        )
    size = abs(levels).max()
    if precision.bits < 64 and not (1e-30 < size < 1e30 and np.ptp(levels) > 1e-3 * size):
        raise InputError(f"{name} is too large or varies too little for float32. Standardise it.")
    second, most = np.partition(counts, -2)[-2:]
    if most > max(3 * second, 0.05 * len(values), 5):
        return (
            f"{100 * most / len(values):.0f} % of {name} is exactly {levels[counts.argmax()]:g}. "
            "No continuous component describes such a heap well: consider fitting the other rows."
        )
    if len(levels) <= min(_FEW_VALUES, len(values) / 4):
        return f"{name} has only {len(levels)} distinct values, so components may mimic its shape."
    return ""


def _names(y: Any, size: int, what: str) -> tuple[str, ...]:
    if hasattr(y, "columns"):
        return tuple(map(str, y.columns))
    if size == 1:
        return (what if getattr(y, "name", None) is None else str(y.name),)
    return tuple(f"{what}[{column}]" for column in range(size))


def _flags(censored: Any, count: int) -> np.ndarray:
    flags = np.asarray(arrays.widened(censored, "censored"))
    if flags.shape != (count,) or not np.isin(flags, (0, 1)).all():
        raise InputError(f"censored must be true or false for each of the {count} rows.")
    return flags.astype(bool)


def _check_rank(values: np.ndarray, names: tuple[str, ...]) -> None:
    count, size = values.shape
    if count <= size:
        raise InputError(
            f"There are {count} rows and {size} columns, too few rows for a full covariance. "
            "Put one observation in each row, or use covariance='diagonal'."
        )
    sizes, directions = np.linalg.eigh(np.corrcoef(values.T))
    if sizes[0] < _LEAST_OWN_VARIANCE:
        involved = ", ".join(np.array(names)[np.abs(directions[:, 0]) > 1e-3])
        raise InputError(f"These columns are collinear: {involved}. Leave one of them out.")
