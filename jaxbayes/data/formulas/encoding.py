"""Turning rows into the columns of a model matrix, the same way for new rows as for the first."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from jaxbayes.data.errors import FormulaError, TableError, name_rows, quote
from jaxbayes.data.formulas.coding import Block
from jaxbayes.data.formulas.expressions import Factor
from jaxbayes.data.formulas.transforms import Evaluator
from jaxbayes.data.formulas.variables import Categories, Variables
from jaxbayes.data.grid import MAX_CELLS, MAX_COLUMNS
from jaxbayes.data.table import describe_missing

Use = tuple[str, bool]
"""A column, and whether it is read as categories."""


class Rows(NamedTuple):
    """Encoded rows, with their numbers in the file or their index in the DataFrame."""

    x: np.ndarray
    y: np.ndarray | None
    labels: np.ndarray
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Encoding:
    """A formula's coding, with the levels, centres and knots of the rows that it first encoded."""

    response: Factor
    blocks: list[list[Block]]
    categorical: frozenset[Factor]
    state: dict[Any, Any] = field(default_factory=dict)

    @property
    def factors(self) -> list[Factor]:
        return list({factor: None for term in self.blocks for block in term for factor in block})

    @property
    def is_plain(self) -> bool:
        """Whether the matrix is just numeric columns of the data."""
        factors = self.factors
        is_sum = all(len(block) == 1 for term in self.blocks for block in term)
        return (
            is_sum and not self.categorical and all(f.column and not f.expansion for f in factors)
        )

    def encode(self, data: Any, *, response: bool = False, drop: bool = True) -> Rows:
        """Encode a new `Table` or DataFrame, whose columns are matched by name.

        Parameters
        ----------
        response
            Whether to read the response too.
        drop
            Whether a row with a missing value is left out with a note, rather than refused.
        """
        variables, uses = Variables(data), self.uses(response=response)
        variables.adopt({name: None for name, _ in uses})
        kept, notes = complete_rows(variables, uses, drop=drop)
        evaluator = Evaluator(variables, kept, self.state)
        y = self.responses(evaluator) if response else None
        return Rows(self.matrix(evaluator)[0], y, evaluator.labels, (*variables.notes, *notes))

    def uses(self, *, response: bool) -> list[Use]:
        """The columns that must have a value."""
        found = []
        for factor in [self.response] * response + self.factors:
            if factor.column:
                found.append((factor.column, factor in self.categorical))
            else:
                found += factor.uses()
        return found

    def responses(self, evaluator: Evaluator) -> np.ndarray:
        """The response. Of two levels, the second is 1."""
        if self.response in self.categorical:
            return evaluator.categories(self.response).codes.astype(float)
        return evaluator.numbers(self.response)

    def matrix(self, evaluator: Evaluator) -> tuple[np.ndarray, list[list[str]]]:
        """The columns, and their names term by term."""
        values = {
            f: evaluator.categories(f) if f in self.categorical else evaluator.numbers(f)
            for f in self.factors
        }
        parts = [
            [[_parts(f, values[f], drops) for f, drops in block.items()] for block in term]
            for term in self.blocks
        ]
        num_rows = len(evaluator.labels)
        width = sum(math.prod(map(len, block)) for term in parts for block in term)
        if width > MAX_COLUMNS or num_rows * width > MAX_CELLS:
            raise FormulaError(
                f"The formula makes {width:,} columns of {num_rows:,} rows, and the limits are "
                f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Use fewer terms or levels."
            )
        x, names = np.ones((width, num_rows)), []
        columns = iter(x)
        with np.errstate(over="ignore", invalid="ignore"):
            for term in parts:
                products = [each for block in term for each in itertools.product(*block)]
                names.append([":".join(part.name for part in each) for each in products])
                for name, product in zip(names[-1], products, strict=True):
                    column = next(columns)
                    for part in product:
                        column *= part.values if part.level is None else part.values == part.level
                    if len(product) > 1 and not np.isfinite(column).all():
                        raise FormulaError(f"{quote(name)} overflows. Rescale its columns.")
        return x.T, names


class _Part(NamedTuple):
    """One column of a factor: its values, or the indicator of a level among codes."""

    name: str
    values: np.ndarray
    level: int | None = None


def _parts(factor: Factor, values: np.ndarray | Categories, drops: bool) -> list[_Part]:
    if isinstance(values, Categories):
        codes, levels = values
        parts = [_Part(f"{factor.name}[{level}]", codes, k) for k, level in enumerate(levels)]
        # A factor of one level keeps its column, and shows as a constant.
        return parts[drops:] or parts
    if values.ndim == 1:
        return [_Part(factor.name, values)]
    return [_Part(f"{factor.name}[{k}]", column) for k, column in enumerate(values.T, 1)]


def complete_rows(
    variables: Variables, uses: Iterable[Use], *, drop: bool = True
) -> tuple[np.ndarray, list[str]]:
    """Which rows have a value in every column that is used, and a note on the others."""
    missing: dict[str, np.ndarray] = {}
    for name, as_categories in dict.fromkeys(uses):
        if (gaps := variables.missing(name, as_categories)).any():
            if not drop:
                raise TableError(
                    f"{quote(name)} is missing in {name_rows(variables.labels[gaps])}. "
                    "Drop or fill those rows first."
                )
            missing[name] = gaps | missing.get(name, False)
    if not missing:
        return np.ones(len(variables.labels), bool), []
    dropped = np.logical_or.reduce(list(missing.values()))
    return ~dropped, [describe_missing(missing, dropped, variables.labels)]
