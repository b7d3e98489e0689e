"""Users' data as checked NumPy arrays."""

from typing import Any, NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.inference import arrays
from jaxbayes.methods.mixtures.families import Family
from jaxbayes.methods.mixtures.pure import MAX_COMPONENTS

DEFAULT_COMPONENTS = 7
MAX_COLUMNS = 200
# The least share of a column's variance that the other columns must leave unexplained.
_LEAST_OWN_VARIANCE = 1e-10


class Data(NamedTuple):
    """One data set."""

    values: np.ndarray
    """``(n, d)``"""
    censored: np.ndarray | None
    names: tuple[str, ...]
    is_named: bool
    """Whether the names are the user's, so that new data can be matched by them."""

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
    low, high = seen.min(axis=0), seen.max(axis=0)
    for column in np.flatnonzero(high - low <= 4 * np.spacing(np.abs(high))):
        raise InputError(
            f"{names[column]} is constant: every {'' if flags is None else 'uncensored '}value is "
            f"{high[column]:g}. A mixture needs values that vary."
        )
    if size > 1 and family.covariance in ("full", "tied"):
        _check_rank((values - values[0]) / (high - low), names)
    return Data(values, flags, names, hasattr(y, "columns") or names[0] == getattr(y, "name", None))


def as_rows(y: Any, what: str) -> np.ndarray:
    """Finite floats of shape ``(n, d)``."""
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
