"""The standardised model matrix that every method of the family reads, and the way back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.methods.linear import redundancy, sources
from jaxbayes.methods.screening import standardise


class NewRows(NamedTuple):
    """The complete rows of new data.

    Attributes
    ----------
    x
        ``(m, p)``, on the scale of the design's ``x``.
    y
        ``(m,)`` in the user's units, if it was asked for.
    labels
        Each row's number in its file, its index in a DataFrame, or its position in a matrix.
    """

    x: np.ndarray
    y: np.ndarray | None
    labels: np.ndarray
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """Predictors and response, centred and of unit length, without constants or copies.

    Attributes
    ----------
    x, y
        The ``(n, p)`` kept columns, each term's adjacent, and the ``(n,)`` response.
    y_centre, y_scale, response
        The user's response is ``y_centre + y_scale * y``, under this name.
    term_of
        The kept term of each kept column.
    parents
        For each kept term, the kept terms that heredity makes it need.
    terms, columns
        The names of what is kept.
    all_terms, all_columns
        The names of all that the user gave, in the user's order.
    notes
        Sentences on what was left out, merged or found.
    collinear
        Sets of kept columns, of which one is nearly or wholly a combination of the others.
    """

    x: np.ndarray
    y: np.ndarray
    y_centre: float
    y_scale: float
    response: str
    term_of: np.ndarray
    parents: tuple[tuple[int, ...], ...]
    terms: tuple[str, ...]
    columns: tuple[str, ...]
    all_terms: tuple[str, ...]
    all_columns: tuple[str, ...]
    notes: tuple[str, ...]
    collinear: list[np.ndarray]
    kept: redundancy.Kept
    centre: np.ndarray
    scale: np.ndarray
    encoding: Any

    def __repr__(self) -> str:
        return f"<Design for {self.response}: {len(self.y):,} rows, {len(self.terms):,} terms>"

    def find(self, name_or_position: str | int | np.integer) -> int:
        """The kept term that stands for one of ``all_terms``."""
        given = sources.position(name_or_position, self.all_terms, "term")
        if self.kept.term[given] < 0:
            raise InputError(
                f"{self.all_terms[given]!r} is left out of every model, because it is constant "
                "or adds nothing to its main effects. Choose another term."
            )
        return int(self.kept.term[given])

    def rows(self, new: Any) -> np.ndarray:
        """Every row of a new matrix, DataFrame or table, as ``(m, p)`` on the scale of ``x``."""
        return (new if isinstance(new, NewRows) else self.rows_with_labels(new, drop=False)).x

    def responses(self, new: Any) -> np.ndarray:
        """The response of every row of a new DataFrame or table, in the user's units."""
        return np.asarray(self.rows_with_labels(new, response=True, drop=False).y)

    def rows_with_labels(self, new: Any, *, response: bool = False, drop: bool = True) -> NewRows:
        """New rows and which they are. With ``drop``, a missing value leaves its row out."""
        found = self._unscaled(new, response, drop)
        x = (found.x - self.centre) / self.scale
        if len(self.kept.columns) < np.count_nonzero(self.kept.share):
            # Copies may part ways in new rows, where each still has its share of the coefficient.
            merged = np.zeros((len(self.columns), len(x)))
            np.add.at(merged, self.kept.column, (x * self.kept.share).T)
            return found._replace(x=merged.T)
        return found._replace(x=x[:, self.kept.columns])

    def _unscaled(self, new: Any, response: bool, drop: bool) -> NewRows:
        is_table = sources.is_table(new)
        if response and not (is_table and self.encoding):
            raise InputError("The response can be read only by name. Give it as a vector instead.")
        if hasattr(new, "iloc") and not is_table and self.encoding:
            # A Series is one named column, or one row with the columns' names as its index.
            is_column = new.name in self.all_terms
            new, is_table = new.to_frame() if is_column else new.to_frame().T.infer_objects(), True
        if is_table and (self.encoding or not hasattr(new, "iloc")):
            with sources.as_input_errors():
                if self.encoding:
                    return NewRows(*self.encoding.encode(new, response=response, drop=drop))
                new = new.select(self.all_columns).frame
        if self.encoding and not self.encoding.is_plain:
            raise InputError(
                "The model has factors or transforms, so give new rows as a DataFrame."
            )
        if is_table and set(self.all_columns) <= set(new.columns):
            new = new[list(self.all_columns)]
        x, width = sources.as_numbers(new, "The new data"), len(self.all_columns)
        if x.ndim < 2:
            x = x.reshape(-1, 1) if width == 1 else x.reshape(1, -1)
        if x.shape[1:] != (width,):
            raise InputError(f"New rows need {width:,} columns, but their shape is {x.shape}.")
        return NewRows(x, None, new.index.to_numpy() if is_table else np.arange(len(x)), ())

    def per_term(self, values: Any) -> np.ndarray:
        """``(..., T)`` to ``(..., all_terms)``: a constant gets 0, and each copy the value."""
        values = np.asarray(values)
        return np.where(self.kept.term < 0, values.dtype.type(0), values[..., self.kept.term])

    def to_user(self, coefficients: Any) -> np.ndarray:
        """``(..., p)`` to ``(..., all_columns)`` in the user's units. Copies split evenly."""
        values = np.asarray(coefficients)[..., self.kept.column] * self.kept.share
        return np.where(self.kept.column < 0, 0.0, values * self.y_scale / self.scale)

    def intercept(self, level: Any, coefficients: Any) -> np.ndarray:
        """The user's intercept, from the standardised level and ``(..., p)`` coefficients."""
        used = self.kept.column >= 0
        offsets = np.bincount(
            self.kept.column[used], (self.kept.share * self.centre / self.scale)[used]
        )
        return self.y_centre + self.y_scale * (
            np.asarray(level) - np.asarray(coefficients) @ offsets
        )


def read(X: Any, y: Any, *, groups: Mapping[str, Sequence[Any]] | None = None) -> Design:
    """Check and standardise the input of any method of the family.

    Parameters
    ----------
    X, y
        A matrix or DataFrame and a vector, or a formula and a DataFrame or `jaxbayes.data.Table`.
        The columns of a matrix are named ``x0``, ``x1``, ...
    groups
        Names for lists of columns, by name or position, that enter a model together.

    Examples
    --------
    >>> design = read([[1, 5, 2], [2, 5, 4], [4, 5, 8]], [1.0, 3.0, 2.0])
    >>> design.terms, design.per_term([0.5]).tolist()
    (('x0',), [0.5, 0.0, 0.5])
    """
    source = sources.gather(X, y, groups)
    target = standardise(source.y[:, None])
    if target.constant[0]:
        raise InputError(
            f"The response {source.response!r} is {source.y[0]:g} in every row, so there is "
            "nothing to explain. Check that it is the right column."
        )
    columns = standardise(source.x)
    kept, notes = redundancy.reduce(source, columns)
    is_whole = np.array_equal(kept.columns, np.arange(len(source.columns)))
    x, values = columns.values if is_whole else columns.values[:, kept.columns], target.values[:, 0]
    names = tuple(source.columns[j] for j in kept.columns)
    collinear, remarks = redundancy.describe_fit(x, values, names)
    return Design(
        x=x,
        y=values,
        y_centre=float(target.centre[0]),
        y_scale=float(target.scale[0]),
        response=source.response,
        term_of=kept.term_of,
        parents=kept.parents,
        terms=tuple(source.terms[t] for t in kept.terms),
        columns=names,
        all_terms=source.terms,
        all_columns=source.columns,
        notes=(*source.notes, *notes, *remarks),
        collinear=collinear,
        kept=kept,
        centre=columns.centre,
        scale=columns.scale,
        encoding=source.encoding,
    )
