"""A study's config: its keys, and the cells that they describe."""

import itertools
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, WrapValidator, model_validator

from jaxbayes.core.errors import suggestion
from jaxbayes.runner.fields import (
    Count,
    Level,
    Levels,
    Positive,
    Printed,
    Section,
    StandardError,
    listed,
    of_one_type,
)
from jaxbayes.runner.measures.spec import Measure

Factors = dict[str, Any]
"""One cell's level of each factor."""

MAX_CELLS = 100_000
RESERVED_NAMES = (
    *("key", "data", "truth", "robust", "replication", "method", "reliable", "failure"),
    *("measure", "value", "se", "used", "unreliable", "failed"),
    *("row", "column", "table", "published", "verdict", "note"),
    *("requested", "completed", "redone", "seconds", "problem", "count", "first", "last"),
)


class Method(Section):
    """One analysis of each simulated data set."""

    function: str = "analyse"
    """A name in the study file, or file.py:name."""
    options: dict[str, Level] = {}
    """Fixed keyword arguments."""
    traced: bool = True
    """False for plain Python, which gets a seed and NumPy data."""


class Table(Section):
    """Which of the factors, method and measure label the rows and the columns."""

    rows: list[str]
    columns: list[str]
    title: str = ""
    where: dict[str, Levels] = {}


class Erratum(Section):
    """Why a published value is wrong, and the right one, computed independently."""

    reason: str
    value: Printed
    se: StandardError = 0.0


class Published(Section):
    """A value to compare a cell with."""

    where: dict[str, Level] = {}
    measure: str
    value: Printed
    replications: Count | None = None
    se: StandardError | None = None
    erratum: Erratum | None = None
    not_comparable: str | None = None
    note: str = ""

    @property
    def place(self) -> dict[str, list[Any]]:
        """``where``, with each level in a list."""
        return {name: [level] for name, level in self.where.items()}


class Supplied(Section):
    """A data file that the user supplies, in --data-dir or else beside the config."""

    file: str
    source: str
    """Where to get it, for whoever lacks it."""


def _input(value: Any, _: Any) -> str | Supplied:
    # Choosing the form here keeps the union's other member out of an error's message.
    return value if isinstance(value, str) else Supplied.model_validate(value)


Input = Annotated[str | Supplied, WrapValidator(_input)]
Tables = Annotated[list[Table], BeforeValidator(listed, json_schema_input_type=Table | list[Table])]


class Config(Section):
    """A jaxbayes simulation study."""

    study: str
    """The Python file, relative to this one."""
    title: str = ""
    seed: Annotated[int, Field(ge=0)] = 0
    replications: Count
    """For each cell. With target_se, the most to run."""
    quick_replications: Count | None = None
    """The count for `reproduce --quick`."""
    target_se: Positive | None = None
    """Stop a cell once every measure's Monte Carlo error is this small."""
    grid: dict[str, Levels] = {}
    """Each factor's levels, fully crossed."""
    listed_cells: list[dict[str, Level]] = Field([], alias="cells")
    """Combinations of further factors, each crossed with the grid."""
    only: list[dict[str, Levels]] = []
    """Keep the cells that lie in one of these sub-grids."""
    exclude: list[dict[str, Levels]] = []
    """Leave out the cells that lie in one of these sub-grids."""
    common: list[str] = []
    """Factors whose levels share random numbers."""
    inputs: dict[str, Input] = {}
    """Data files. A function that names one as a keyword gets its path."""
    methods: dict[str, Method] = {}
    """Analyses, which all see the same data."""
    measures: dict[str, Measure] = {}
    """Summaries over replications. The default is each output's mean."""
    table: Tables = []
    published: list[Published] = []

    @cached_property
    def factors(self) -> dict[str, list[Any]]:
        """The levels of each factor, whether it is in the listed cells or in the grid."""
        return {name: list(dict.fromkeys(x)) for name, x in self._columns.items()} | self.grid

    @property
    def levels(self) -> dict[str, list[Any]]:
        """The values that each of `labels` takes."""
        return self.factors | ({"method": list(self.methods)} if self.methods else {})

    @property
    def labels(self) -> list[str]:
        """The columns that, with ``measure``, identify a row of the summary."""
        return list(self.levels)

    @property
    def analyses(self) -> dict[str, Method]:
        """The methods, or the function ``analyse`` if none is named."""
        return self.methods or {"analyse": Method()}

    def label(self, factors: Factors, method: str) -> dict[str, Any]:
        """The values of `labels` for one method in one cell."""
        return factors | ({"method": method} if self.methods else {})

    def cells(self) -> list[Factors]:
        """The combinations of factor levels to run, in order."""
        return self._cells

    def places(self, where: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
        """The labels of each cell and method that lies in ``where``."""
        methods = [name for name in self.analyses if lies_in({"method": name}, where)]
        cells = (cell for cell in self._cells if lies_in(cell, where))
        return [self.label(cell, method) for cell in cells for method in methods]

    def written(self) -> dict[str, Any]:
        """Every key and its value, as a config file would give them."""
        return self.model_dump(by_alias=True, exclude_none=True)

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        names = self.listed_cells[0] if self.listed_cells else {}
        for number, cell in enumerate(self.listed_cells):
            _check_names(f"cells.{number}", list(cell), list(names))
            for name in names.keys() - cell.keys():
                raise ValueError(f"cells.{number}: give a level of {name!r}, as the first does")
        return {name: of_one_type([cell[name] for cell in self.listed_cells]) for name in names}

    @cached_property
    def _cells(self) -> list[Factors]:
        rows = list(zip(*self._columns.values(), strict=True)) or [()]
        if len(set(rows)) < len(rows):
            raise ValueError("cells: a cell is listed twice; keep one")
        every = (
            dict(zip(self.factors, (*row, *levels), strict=True))
            for row, *levels in itertools.product(rows, *self.grid.values())
        )
        return [
            cell
            for cell in every
            if any(lies_in(cell, part) for part in self.only or [{}])
            and not any(lies_in(cell, part) for part in self.exclude)
        ]

    def _varying(self, where: Mapping[str, list[Any]]) -> list[str]:
        places = self.places(where)
        return [name for name in self.labels if len({place[name] for place in places}) > 1]

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        size = math.prod(map(len, self.grid.values())) * max(len(self.listed_cells), 1)
        if size > MAX_CELLS:
            raise ValueError(f"grid: {size} cells pass the limit of {MAX_CELLS}; split it")
        names = [*self._columns, *self.grid, *self.inputs]
        for name in names:
            if name in RESERVED_NAMES:
                raise ValueError(f"the name {name!r} is reserved; rename that factor or input")
            if names.count(name) > 1:
                raise ValueError(f"put {name!r} in only one of grid, cells and inputs")
        _check_names("common", self.common, list(self.factors))
        for key, parts in {"only": self.only, "exclude": self.exclude}.items():
            for number, part in enumerate(parts):
                _check_names(f"{key}.{number}", list(part), list(self.factors))
        if not self._cells:
            raise ValueError("no cell of the grid is left; check `only` and `exclude`")
        return self

    @model_validator(mode="after")
    def _check_reporting(self) -> Self:
        for name, measure in self.measures.items():
            if measure.versus is not None:
                _check_names(f"measures.{name}.versus", [measure.versus], list(self.methods))
        for table in self.table:
            used = table.rows + table.columns
            _check_names("table", [*used, *table.where], [*self.labels, "measure"])
            one_measure = len(table.where.get("measure", [])) == 1
            for name in [*used, *self._varying(table.where), *([] if one_measure else ["measure"])]:
                if used.count(name) != 1:
                    raise ValueError(f"table: put {name!r} once, in either rows or columns")
        taken: dict[tuple[Any, ...], int] = {}
        for number, entry in enumerate(self.published):
            _check_names(f"published.{number}.where", list(entry.where), self.labels)
            for name in self._varying(entry.place):
                raise ValueError(f"published.{number}.where: say which {name!r} it is for")
            for place in self.places(entry.place):
                if taken.setdefault((*place.values(), entry.measure), number) != number:
                    raise ValueError(f"published.{number}: that cell already has a value; keep one")
        return self


def lies_in(cell: Mapping[str, Any], where: Mapping[str, list[Any]]) -> bool:
    """Whether each name that both have takes one of the listed levels."""
    return all(cell[name] in levels for name, levels in where.items() if name in cell)


def describe(labels: Mapping[str, Any]) -> str:
    """Such as ``n=20, effect=0.5``."""
    return ", ".join(f"{name}={level}" for name, level in labels.items())


def _check_names(where: str, names: list[str], available: list[str]) -> None:
    for name in names:
        if name not in available:
            raise ValueError(f"{where}: unknown name {name!r}. {suggestion(name, available)}")
