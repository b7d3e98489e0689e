"""A study's config: its keys, their checks, and overrides."""

import itertools
import math
import re
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from jaxbayes.core.errors import InputError, suggestion
from jaxbayes.runner import yaml_reader

MAX_CELLS = 100_000
RESERVED_NAMES = (
    *("key", "data", "replication", "method", "reliable"),
    *("measure", "value", "se", "used", "unreliable", "failed"),
    *("row", "column", "table", "published", "verdict", "note"),
)


def _level(value: Any) -> Any:
    if not isinstance(value, bool | int | float | str) or value != value:
        raise ValueError("must be a number, a word, or true or false")
    return value


def _levels(levels: list[Any]) -> list[Any]:
    """One type for all: floats if there is a float among numbers."""
    kinds = {type(level) for level in levels}
    for level in levels:
        if isinstance(level, str) and re.fullmatch(r"[-+\d.]+([,;\s]+[-+\d.]+)+", level):
            raise ValueError(
                f"{level!r} is text; put several levels in square brackets, such as [0.5, 20], "
                "and write decimals with a point"
            )
    if len(kinds) > 1 and kinds != {int, float}:
        raise ValueError(f"{levels} mixes numbers, words or booleans; use one kind")
    if len(set(levels)) < len(levels):
        raise ValueError(f"{levels} repeats a level; list each once")
    return [float(level) for level in levels] if float in kinds else levels


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _printed(value: Any) -> str:
    try:
        if isinstance(value, str) and Decimal(value).is_finite():
            return value
    except InvalidOperation:
        pass
    raise ValueError('must be a number in quotes, such as "0.940", which keeps its rounding')


Level = Annotated[bool | int | float | str, PlainValidator(_level)]
Levels = Annotated[
    list[Level],
    Field(min_length=1),
    BeforeValidator(_listed),
    AfterValidator(_levels),
]
Count = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_whole)]
Printed = Annotated[str, PlainValidator(_printed)]
StandardError = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Section(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggestion(key, cls.model_fields)}")
        return values


class Method(_Section):
    """One analysis of each simulated data set."""

    function: str = "analyse"
    options: dict[str, Level] = {}
    traced: bool = True


class Measure(_Section):
    """A summary of one output over the replications."""

    kind: Literal["mean", "sd", "median"]
    of: str
    among: str | None = None


class Table(_Section):
    """Which of the factors, ``method`` and ``measure`` label the rows and the columns."""

    rows: list[str]
    columns: list[str]
    title: str = ""
    where: dict[str, Levels] = {}


class Erratum(_Section):
    """Why a published value is wrong, and the right one, computed independently."""

    reason: str
    value: Printed
    se: StandardError = 0.0


class Published(_Section):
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


class Config(_Section):
    """A whole study."""

    study: str
    title: str = ""
    seed: Annotated[int, Field(ge=0)] = 0
    replications: Count
    quick_replications: Count | None = None
    grid: dict[str, Levels] = {}
    only: list[dict[str, Levels]] = []
    common: list[str] = []
    methods: dict[str, Method] = {}
    measures: dict[str, Measure] = {}
    table: Annotated[list[Table], BeforeValidator(_listed)] = []
    published: list[Published] = []

    @property
    def labels(self) -> list[str]:
        """The columns that, with ``measure``, identify a row of the summary."""
        return [*self.grid, *(["method"] if self.methods else [])]

    @property
    def levels(self) -> dict[str, list[Any]]:
        """The values that each of `labels` takes."""
        return self.grid | ({"method": list(self.methods)} if self.methods else {})

    def cells(self) -> list[dict[str, Any]]:
        """The combinations of factor levels to run, in the grid's order."""
        crossed = itertools.product(*self.grid.values())
        every = (dict(zip(self.grid, levels, strict=True)) for levels in crossed)
        return [cell for cell in every if any(lies_in(cell, part) for part in self.only or [{}])]

    def parts(self, where: Mapping[str, list[Any]]) -> list[dict[str, list[Any]]]:
        """The levels of each entry of ``only`` that overlaps ``where``, cut down to it."""
        parts = [
            {
                name: [x for x in levels if lies_in({name: x}, part) and lies_in({name: x}, where)]
                for name, levels in self.levels.items()
            }
            for part in self.only or [{}]
        ]
        return [part for part in parts if all(part.values())]

    def _varying(self, where: Mapping[str, list[Any]]) -> list[str]:
        parts = self.parts(where)
        return [name for name in self.labels if len({x for part in parts for x in part[name]}) > 1]

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for name in self.grid:
            if name in RESERVED_NAMES:
                raise ValueError(f"grid: the name {name!r} is reserved; rename that factor")
        num_cells = math.prod(map(len, self.grid.values()))
        if num_cells > MAX_CELLS:
            raise ValueError(f"grid: {num_cells} cells pass the limit of {MAX_CELLS}; split it")
        _check_names("common", self.common, list(self.grid))
        for number, part in enumerate(self.only):
            _check_names(f"only.{number}", list(part), list(self.grid))
        if not self.parts({}):
            raise ValueError("only: no cell of the grid is left; list levels that the grid has")
        for table in self.table:
            used = table.rows + table.columns
            _check_names("table", [*used, *table.where], [*self.labels, "measure"])
            one_measure = len(table.where.get("measure", [])) == 1
            for name in [*used, *self._varying(table.where), *([] if one_measure else ["measure"])]:
                if used.count(name) != 1:
                    raise ValueError(f"table: put {name!r} once, in either rows or columns")
        for number, entry in enumerate(self.published):
            _check_names(f"published.{number}.where", list(entry.where), self.labels)
            for name in self._varying(entry.place):
                raise ValueError(f"published.{number}.where: say which {name!r} it is for")
        return self


def lies_in(cell: Mapping[str, Any], where: Mapping[str, list[Any]]) -> bool:
    """Whether each name that both have takes one of the listed levels."""
    return all(cell[name] in levels for name, levels in where.items() if name in cell)


def load(path: Path, overrides: Mapping[str, Any]) -> Config:
    """Read and check a config. Each override maps a dotted key to its new value."""
    values = yaml_reader.read_file(path)
    if not isinstance(values, dict):
        raise InputError(f"{path} must be a YAML config, with keys such as study and replications.")
    selects = values.get("published") or values.get("only") or not overrides
    written = _validated(values, path) if selects else None
    for dotted, value in overrides.items():
        *parents, last = dotted.split(".")
        section = values
        for parent in parents:
            section = section.setdefault(parent, {})
            if not isinstance(section, dict):
                raise InputError(f"Cannot set {dotted}: {parent} has no keys.")
        section[last] = value
    if written:
        _check_levels(written, path)
    return _validated(values, path)


def _validated(values: dict[str, Any], path: Path) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            problem = "this key is missing; add it"
        if first["type"] == "int_type":
            problem = "must be an integer, without quotes or commas"
        if first["type"] in ("model_type", "dict_type"):
            problem = "must hold keys and values, such as {name: value}"
        message = ": ".join(part for part in (str(path), where, problem) if part)
        raise InputError(message if message.endswith((".", "?")) else f"{message}.") from None


def _check_levels(config: Config, path: Path) -> None:
    """As written, whatever selects cells must find some. An override may then leave them out."""
    places = {f"only.{i}": part for i, part in enumerate(config.only)}
    places |= {f"table.{i}.where": table.where for i, table in enumerate(config.table)}
    places |= {f"published.{i}.where": entry.place for i, entry in enumerate(config.published)}
    known = config.levels
    for key, where in places.items():
        for name, levels in where.items():
            for level in levels if name in known else ():
                if level not in known[name]:
                    raise InputError(
                        f"{path}: {key}: {name} has no level {level!r}. "
                        f"{suggestion(level, map(str, known[name]))}"
                    )
        if not config.parts(where):
            raise InputError(f"{path}: {key}: no entry of `only` has that cell. Add it there.")


def _check_names(where: str, names: list[str], available: list[str]) -> None:
    for name in names:
        if name not in available:
            raise ValueError(f"{where}: unknown name {name!r}. {suggestion(name, available)}")
