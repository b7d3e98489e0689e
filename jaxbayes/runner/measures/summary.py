"""Every measure of every method in a cell."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from jaxbayes.core.errors import InputError
from jaxbayes.runner import columns
from jaxbayes.runner.config import Config, Factors
from jaxbayes.runner.files import Modules, blaming
from jaxbayes.runner.measures.spec import Measure
from jaxbayes.runner.measures.tally import Binding, LossFn, Tally, Window

COLUMNS = ["measure", "value", "se", "used", "unreliable", "failed"]
NAME = "measure name"
"""Where a row holds its measure's name, without the element."""
_WINDOW_VALUES = 2**15
_LEAST_WINDOW = 64


class Rows(Protocol):
    """One method's replications in one cell."""

    @property
    def schema(self) -> pa.Schema:
        """Their columns."""

    def windows(self, names: list[str], size: int) -> Iterator[Window]:
        """These columns, for each ``size`` replications from the first."""


class Summariser:
    """``modules_fn`` is called only if a measure has a loss function of the user's."""

    def __init__(self, config: Config, modules_fn: Callable[[], Modules]) -> None:
        self.config = config
        self._losses = {
            name: _loss_fn(modules_fn(), measure.loss)
            for name, measure in config.measures.items()
            if measure.loss
        }

    def cell(self, factors: Factors, stored: Mapping[str, Rows]) -> list[dict[str, Any]]:
        """A row for each method, measure and element."""
        with np.errstate(all="ignore"):
            return [row for method in stored for row in self._method(factors, method, stored)]

    def measures(self, schema: pa.Schema) -> dict[str, Measure]:
        """Those in the config, or else each output's mean."""
        outputs = filter(columns.is_output, columns.grouped(schema.names))
        return self.config.measures or {name: Measure(kind="mean", of=name) for name in outputs}

    def _method(
        self, factors: Factors, method: str, stored: Mapping[str, Rows]
    ) -> Iterator[dict[str, Any]]:
        # Measures that read the same methods share a pass over them.
        passes: dict[tuple[str, ...], dict[str, list[Binding]]] = {}
        measures = self.measures(stored[method].schema)
        for name, measure in measures.items():
            sides = (method,) if measure.versus is None else (method, measure.versus)
            found = [bind(measure, stored[x].schema, factors) for x in sides if x in stored]
            if len(bindings := [x for x in found if x]) == len(sides) == len(set(sides)):
                passes.setdefault(sides, {})[name] = bindings
        rows: dict[str, list[dict[str, Any]]] = {}
        for methods, bound in passes.items():
            rows |= self._pass(measures, bound, {name: stored[name] for name in methods})
        labels = self.config.label(factors, method)
        return (labels | row for name in measures for row in rows.get(name, ()))

    def _pass(
        self, measures: dict[str, Measure], bound: dict[str, list[Binding]], sides: dict[str, Rows]
    ) -> dict[str, list[dict[str, Any]]]:
        # Fixed by the outputs alone, so that no sum depends on how the rows were stored.
        longest = max(map(len, columns.grouped(next(iter(sides.values())).schema.names).values()))
        size = max(_WINDOW_VALUES // longest, _LEAST_WINDOW)

        def windows() -> Iterator[list[Window]]:
            streams = [
                side.windows(_columns([x[i] for x in bound.values()]), size)
                for i, side in enumerate(sides.values())
            ]
            return map(list, zip(*streams, strict=True))

        ragged = not all(self.config.analyses[name].traced for name in sides)
        tallies = {
            name: Tally(measures[name], bound[name], self._losses.get(name), ragged)
            for name in bound
        }
        for window in windows():
            for name, tally in tallies.items():
                try:
                    tally.add(window)
                except InputError as error:
                    raise InputError(f"measures.{name}: {error}") from error
        return {name: _rows(name, bound[name], x, windows) for name, x in tallies.items()}


def bind(measure: Measure, schema: pa.Schema, factors: Factors) -> Binding | None:
    """What the measure reads of a method with these columns, or None if it lacks something."""
    groups = columns.grouped(schema.names)
    binding: Binding = {}
    for key, reference in measure.references.items():
        if reference in groups:
            binding[key] = groups[reference]
        elif reference in schema.names:
            binding[key] = [reference]
        elif isinstance(number := factors.get(reference, reference), int | float):
            binding[key] = number
        else:
            return None
    return binding


def _columns(bindings: list[Binding]) -> list[str]:
    sources = (x for binding in bindings for x in binding.values() if isinstance(x, list))
    return list(dict.fromkeys(["reliable", *(name for names in sources for name in names)]))


def _rows(name: str, bindings: list[Binding], tally: Tally, windows: Any) -> list[dict[str, Any]]:
    values, errors = tally.estimate(windows)
    vectors = [
        source
        for binding in bindings
        for source in tally.vectors(binding).values()
        if len(source) == len(values) and not tally.measure.pool
    ]
    suffixes = [x[x.rindex("[") :] for x in vectors[0]] if vectors else [""]
    fields = [
        [name + x for x in suffixes],
        values,
        errors,
        tally.used,
        tally.unreliable,
        tally.failed,
    ]
    rows = zip(*(np.asarray(field).tolist() for field in fields), strict=True)
    return [dict(zip(COLUMNS, row, strict=True)) | {NAME: name} for row in rows]


def _loss_fn(modules: Modules, reference: str) -> LossFn:
    fn, name, path = modules.find(reference, "estimate, truth")

    def loss(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
        estimate, truth = np.broadcast_arrays(estimate, truth)
        # The user sees a row for each replication, and no second axis for scalars.
        arguments = [np.array(x.T if len(x) > 1 else x[0]) for x in (estimate, truth)]
        with blaming(path, f"in {name}"):
            result = np.asarray(fn(*arguments), float)
            if result.shape not in (arguments[0].shape, arguments[0].shape[:1]):
                raise InputError(
                    "a loss gets NumPy arrays with a row for each replication, and must return "
                    "a value for each row or for each element. Sum with axis=-1."
                )
        result = np.atleast_2d(result.T)
        # A loss such as `estimate != truth` would score a failed replication.
        absent = np.isnan(estimate) | np.isnan(truth)
        return np.where(absent if len(result) > 1 else absent.any(axis=0), np.nan, result)

    return loss
