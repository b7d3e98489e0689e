"""The user's predictors and response, checked and named, before any standardising."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError, suggestion
from jaxbayes.core.program import is_traced
from jaxbayes.methods.tables import as_input_errors

MIN_ROWS = 3
MAX_COLUMNS = 100_000
MAX_CELLS = 200_000_000


class Source(NamedTuple):
    """A model matrix in the user's units. ``members`` holds each term's columns."""

    x: np.ndarray
    y: np.ndarray
    response: str
    columns: tuple[str, ...]
    terms: tuple[str, ...]
    members: tuple[tuple[int, ...], ...]
    parents: tuple[tuple[int, ...], ...]
    notes: tuple[str, ...] = ()
    encoding: Any = None


def gather(X: Any, y: Any, groups: Mapping[str, Sequence[Any]] | None) -> Source:
    """Read a matrix or DataFrame and a vector, or a formula and a table."""
    if isinstance(X, str):
        if groups is not None:
            raise InputError("groups is for a matrix. In a formula, a factor is one term already.")
        source = _from_formula(X, y)
    elif isinstance(y, str):
        raise InputError(f"y must be a vector, not {y!r}. A formula comes first: ('y ~ .', data).")
    else:
        _check_order(X, y)
        is_named = hasattr(X, "iloc") and (X.ndim == 2 or isinstance(X.name, str))
        source = _from_frame(X, y) if is_named else _from_matrix(X, y)
    if len(source.y) < MIN_ROWS:
        raise InputError(f"A regression needs at least {MIN_ROWS} rows, not {len(source.y)}.")
    return _grouped(source, groups) if groups is not None else source


def is_table(data: Any) -> bool:
    """Whether this is a DataFrame or a `Table`, told without importing either."""
    return hasattr(data, "numeric_names") or (hasattr(data, "iloc") and data.ndim == 2)


def as_numbers(value: Any, name: str, *, missing: bool = False) -> np.ndarray:
    """An array of finite float64. With ``missing``, NaN is let through."""
    if is_traced(value):
        raise InputError(f"{name} is traced. Under jit or vmap, use the functions of linear.pure.")
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values. Drop or fill those rows first.")
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be a rectangular array of real numbers ({error}). "
            "For categories, give a DataFrame."
        ) from None
    if (bad := np.isinf(array) if missing else ~np.isfinite(array)).any():
        where = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"{name} contains {'NaN' if np.isnan(array[where]) else 'infinity'} at index "
            f"{list(map(int, where))} ({bad.sum():,} in all). Drop or fill those rows first."
        )
    return array


def position(wanted: Any, names: Sequence[str], what: str) -> int:
    """The place of a name among ``names``, or a checked position."""
    if isinstance(wanted, Integral) and not isinstance(wanted, bool):
        if not 0 <= int(wanted) < len(names):
            raise InputError(f"A {what}'s position is from 0 to {len(names) - 1}, not {wanted}.")
        return int(wanted)
    if isinstance(wanted, str):
        from jaxbayes.data.names import match_name

        with as_input_errors():
            if (name := match_name(wanted, names)) is not None:
                return names.index(name)
    hint = suggestion(wanted, names)
    raise InputError(
        f"Unknown {what} {wanted!r}. {hint if len(hint) < 400 else hint[:400] + '...'}"
    )


def _as_response(y: Any, num_rows: int, *, missing: bool = False) -> np.ndarray:
    values = as_numbers(y, "y", missing=missing)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"y must be a vector, not of shape {values.shape}. The order is X, y.")
    if len(values) != num_rows:
        raise InputError(
            f"X has {num_rows:,} rows and y has {len(values):,} values. "
            "Give one row of X for each value of y."
        )
    return values


def _response_name(y: Any) -> str:
    name = y.columns[0] if hasattr(y, "columns") and y.ndim == 2 else getattr(y, "name", None)
    return name if isinstance(name, str) and name.strip() and "`" not in name else "y"


def _check_order(X: Any, y: Any) -> None:
    """Refuse pandas rows that would pair one way by position and another by label."""
    if not (hasattr(X, "iloc") and hasattr(y, "iloc")) or X.index.equals(y.index):
        return
    if len(X) == len(y) and X.index.isin(y.index).all() and y.index.isin(X.index).all():
        raise InputError(
            "X and y have the same index in different orders. Pass y.loc[X.index] to pair the "
            "rows by label, or y.to_numpy() to pair them by position."
        )


def _from_formula(formula: str, data: Any) -> Source:
    from jaxbayes.data import model_matrix

    with as_input_errors():
        found = model_matrix(formula, data)
    if not found.intercept:
        raise InputError("These models always have an intercept. Remove 0 or - 1 from the formula.")
    if not found.terms:
        raise InputError(" ".join(["There is no predictor. Give at least one.", *found.notes]))
    return Source(*(getattr(found, name) for name in Source._fields))


def _from_frame(X: Any, y: Any) -> Source:
    """What ``y ~ .`` gives."""
    frame = X if X.ndim == 2 else X.to_frame()
    values, name = _as_response(y, len(frame), missing=True), _response_name(y)
    if name in frame.columns and np.array_equal(frame[name], values):
        raise InputError(f"X holds the response {name!r}. Pass X.drop(columns={name!r}).")
    while name in frame.columns:
        name += "_"
    frame = frame.copy(deep=False)
    with warnings.catch_warnings(action="ignore"):  # pandas may call a wide frame fragmented.
        frame[name] = values
    return _from_formula(f"`{name}` ~ .", frame)


def _from_matrix(X: Any, y: Any) -> Source:
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2 and (shape[1] > MAX_COLUMNS or shape[0] * shape[1] > MAX_CELLS):
        raise InputError(
            f"X has {shape[0]:,} rows and {shape[1]:,} columns, and the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Give fewer."
        )
    if is_table(X):
        raise InputError("A table from read_table needs a formula, as in ('y ~ .', table).")
    x = as_numbers(X, "X")
    if x.ndim == 1:
        x = x[:, None]
    if x.ndim != 2 or not x.shape[1]:
        raise InputError(f"X must be a matrix with a column for each predictor, not {x.shape}.")
    names = tuple(f"x{j}" for j in range(x.shape[1]))
    members = tuple((j,) for j in range(len(names)))
    values = _as_response(y, len(x))
    return Source(x, values, _response_name(y), names, names, members, ((),) * len(names))


def _grouped(source: Source, groups: Mapping[str, Sequence[Any]]) -> Source:
    """Join the terms of each group into one, which stands where the first of them did."""
    if not isinstance(groups, Mapping):
        raise InputError("groups must map names to columns, such as {'site': [0, 1, 2]}.")
    group_of: dict[int, str] = {}
    for name, wanted in groups.items():
        if np.ndim(wanted) != 1 or not len(wanted):
            raise InputError(f"The group {name!r} must be a list of columns, not {wanted!r}.")
        for term in (position(each, source.terms, "column") for each in wanted):
            if group_of.setdefault(term, str(name)) != str(name):
                raise InputError(f"{source.terms[term]!r} is in two groups. Keep it in one.")
    joined: dict[tuple[str, bool], list[int]] = {}
    for term, columns in enumerate(source.members):
        key = group_of.get(term, source.terms[term]), term in group_of
        joined.setdefault(key, []).extend(columns)
    terms = tuple(name for name, _ in joined)
    name, count = Counter(terms).most_common(1)[0]
    if count > 1:
        raise InputError(f"The group {name!r} has the name of a column outside it. Rename it.")
    members = tuple(map(tuple, joined.values()))
    return source._replace(terms=terms, members=members, parents=((),) * len(terms))
