"""Checking a config's measures against the methods' outputs, before any work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from jaxbayes.core.errors import InputError, check_choice, suggestion
from jaxbayes.runner import columns
from jaxbayes.runner.config import Factors
from jaxbayes.runner.measures.spec import Measure
from jaxbayes.runner.measures.summary import NAME, Summariser, bind
from jaxbayes.runner.measures.tally import Window, not_a_flag

Layout = tuple[Factors, dict[str, pa.Schema]]
"""A cell, and the columns of each method in it."""


@dataclass(frozen=True)
class _Ones:
    """Two made-up replications, on which a measure shows any fault of shape."""

    schema: pa.Schema

    def windows(self, names: list[str], size: int) -> Iterator[Window]:
        yield Window(dict.fromkeys(names, np.ones(2)), np.ones(2, bool), {})


def check(summariser: Summariser, layouts: list[Layout], needed: str | None = None) -> None:
    """Each measure must apply somewhere, and each published value be of some measure."""
    config = summariser.config
    distinct = {tuple(map(id, schemas.values())): (cell, schemas) for cell, schemas in layouts}
    layouts = list(distinct.values())
    rows = [
        row
        for factors, schemas in layouts
        for row in summariser.cell(factors, {name: _Ones(x) for name, x in schemas.items()})
    ]
    for name, measure in config.measures.items():
        if not any(row[NAME] == name for row in rows):
            raise InputError(f"measures.{name}{_why_unused(measure, layouts)}")
        for factors, schemas in layouts:
            # A plain method's flag may be NaN, so only its values can show that it is none.
            for method in (method for method in schemas if config.analyses[method].traced):
                _check_flags(name, measure, schemas[method], factors)
    labels = dict.fromkeys(row["measure"] for row in rows)
    if needed is not None:
        check_choice("measure", needed, labels)
    wanted: dict[str, list[Any]] = {
        f"published.{i}.measure": [x.measure] for i, x in enumerate(config.published)
    }
    wanted |= {f"table.{i}.where": x.where.get("measure", []) for i, x in enumerate(config.table)}
    for key, names in wanted.items():
        for label in names:
            # An override may leave out the only cells that have a measure, but not its name.
            if label not in labels and label not in config.measures:
                raise InputError(f"{key}: unknown name {label!r}. {suggestion(label, labels)}")


def _why_unused(measure: Measure, layouts: list[Layout]) -> str:
    schemas = [schema for _, by_method in layouts for schema in by_method.values()]
    numeric = [name for name, level in layouts[0][0].items() if not isinstance(level, str)]
    known = [*dict.fromkeys(name for x in schemas for name in columns.grouped(x.names)), *numeric]
    for key, reference in measure.references.items():
        is_element = any(reference in schema.names for schema in schemas)
        if isinstance(reference, str) and reference not in known and not is_element:
            is_truth = reference.partition(".")[0] == "truth"
            what = "simulate returns no" if is_truth else "no method returns"
            return f".{key}: {what} {reference!r}. {suggestion(reference, known)}"
    who = f"{measure.versus} and another method" if measure.versus else "one method"
    return f": {who} must return all of the outputs that it names."


def _check_flags(name: str, measure: Measure, schema: pa.Schema, factors: Factors) -> None:
    binding = bind(measure, schema, factors) or {}
    for key in measure.flags:
        source = binding.get(key)
        if isinstance(source, list) and pa.types.is_floating(schema.field(source[0]).type):
            raise InputError(f"measures.{name}: {not_a_flag(key)}")
