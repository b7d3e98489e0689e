"""Tracing every distinct cell of a study, so that its mistakes show before any work."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core import jaxprs
from jaxbayes.core.devices import block_width, jit_block, map_lanes, run_block
from jaxbayes.core.errors import InputError
from jaxbayes.runner import keys
from jaxbayes.runner.config import Config
from jaxbayes.runner.study import Function, Study, blaming

_MAX_OUTPUT_COLUMNS = 10_000


class Stage:
    """A study function at fixed static factors, compiled for blocks of one width.

    The simulation and each method are separate programs, so that no method's numbers can
    depend on which others are in the study.
    """

    def __init__(
        self, function: Function, static: dict[str, Any], traced: list[str], source: "Stage | None"
    ) -> None:
        @jax.jit
        def lane(stream: Array, replication: Array, factors: dict[str, Array], *data: Any) -> Any:
            key = keys.replication_key(stream, replication)
            result = function.fn(key, *data, **static, **factors, **function.options)
            return _checked_outputs(result) if source else result

        def block(stream: Array, first: Array, factors: dict[str, Array], *data: Any) -> Any:
            def one(replication: Array, *data: Any) -> Any:
                return lane(stream, replication, factors, *data)

            if source:
                offset = first % source.width
                data = jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, offset, self.width), data)
            return map_lanes(one, first + jnp.arange(self.width, dtype=first.dtype), *data)

        self._example = (keys.stream(0, {}), np.uint32(0), dict.fromkeys(traced, _as_traced(0.0)))
        self._source = source
        levels = "".join(f" {name}={level!r}" for name, level in static.items())
        with blaming(function.path, f"in {function.name}{levels and ' with'}{levels}"):
            traced_lane = lane.trace(*self._example, *([source.shapes()] if source else []))
        self.result = traced_lane.out_info
        self.footprint = jaxprs.footprint(traced_lane.jaxpr.jaxpr)
        self.width: int = block_width(self.footprint)
        if source:
            # Widths are powers of two, so each of these blocks is a slice of a simulated one.
            self.width = min(self.width, source.width)
        self.run = jit_block(block)

    def shapes(self, *leading: int) -> Any:
        """The shapes and types of the result, behind some leading axes."""
        return jax.tree.map(
            lambda leaf: jax.ShapeDtypeStruct((*leading, *leaf.shape), leaf.dtype), self.result
        )

    def compile(self) -> None:
        """Compile now, so that the threads that call `run` do not each do so."""
        data = [self._source.shapes(self._source.width)] if self._source else []
        self.run.lower(*self._example, *data).compile()

    def __call__(self, *arguments: Any) -> Any:
        return run_block(self.run, self.footprint, *arguments)


class PlainStage:
    """A method that is not traced: it gets a seed and NumPy data, one replication at a time."""

    width = 1

    def __init__(self, function: Function, static: dict[str, Any], source: Stage) -> None:
        self._function, self._static, self._source = function, static, source
        self.result: dict[str, Any] = {}

    def compile(self) -> None:
        """There is nothing to compile."""

    def __call__(self, stream: Any, first: Any, factors: dict[str, Any], block: Any) -> Any:
        function = self._function
        data = jax.tree.map(lambda leaf: np.array(leaf)[first % self._source.width], block)
        levels = self._static | {name: float(level) for name, level in factors.items()}
        seed = int(np.random.SeedSequence([*stream, first]).generate_state(1)[0])
        with blaming(function.path, f"in replication {first} of {function.name} with {levels}"):
            outputs = _checked_outputs(function.fn(seed, data, **levels, **function.options))
            # An output that is a whole number in one replication need not be in the next.
            arrays = {
                name: np.asarray(value, bool if value.dtype == bool else float)
                for name, value in outputs.items()
            }
            result = {name: jax.ShapeDtypeStruct(x.shape, x.dtype) for name, x in arrays.items()}
            self.result = self.result or result
            if result != self.result:
                raise InputError("every replication must return the same names, shapes and types.")
        return {name: value[None] for name, value in arrays.items()}


@dataclass(frozen=True)
class Task:
    """A stage, with one cell's key stream and traced factors."""

    stage: Stage | PlainStage
    stream: np.ndarray
    factors: dict[str, np.ndarray]

    def run(self, first: int, *data: Any) -> Any:
        """The block of replications that begins at ``first``."""
        return self.stage(self.stream, np.uint32(first), self.factors, *data)


@dataclass(frozen=True)
class Cell:
    """One combination of factor levels."""

    number: int
    factors: dict[str, Any]
    simulate: Task
    methods: dict[str, Task]


def make_cells(config: Config, study: Study) -> list[Cell]:
    """Every cell of the grid, in order. Cells that differ only in float factors share stages."""
    is_traced = {name: isinstance(levels[0], float) for name, levels in config.grid.items()}

    @cache
    def stage(function: Function, static: tuple[Any, ...], source: Any) -> Stage | PlainStage:
        if not function.traced:
            return PlainStage(function, dict(static), source)
        traced = [name for name in function.factors if is_traced[name]]
        return Stage(function, dict(static), traced, source)

    def task(function: Function, factors: dict[str, Any], stream: Any, source: Any = None) -> Task:
        static = tuple((name, factors[name]) for name in function.factors if not is_traced[name])
        traced = {name: _as_traced(factors[name]) for name in function.factors if is_traced[name]}
        return Task(stage(function, static, source), stream, traced)

    keyed_names = [name for name in study.simulate.factors if name not in config.common]
    cells = []
    for number, factors in enumerate(config.cells()):
        keyed = {name: factors[name] for name in keyed_names}
        simulate = task(study.simulate, factors, keys.stream(config.seed, keyed))
        methods = {
            name: task(function, factors, keys.stream(config.seed, keyed, name), simulate.stage)
            for name, function in study.methods.items()
        }
        cells.append(Cell(number, factors, simulate, methods))
    return cells


def method_stages(cells: list[Cell]) -> list[Stage | PlainStage]:
    """The distinct stages that analyse data."""
    return list(dict.fromkeys(task.stage for cell in cells for task in cell.methods.values()))


def _as_traced(level: float) -> np.ndarray:
    return np.asarray(level, jnp.result_type(float))


def _checked_outputs(result: Any) -> dict[str, Array]:
    if not isinstance(result, Mapping) or not result or not all(isinstance(k, str) for k in result):
        raise InputError("a method must return a dict of named outputs, such as {'mean': x}.")
    outputs = {}
    for name, value in result.items():
        if value is None or isinstance(value, str | Mapping):
            raise InputError(f"the output {name!r} must be a number or a vector of numbers.")
        outputs[name] = array = jnp.asarray(value)
        if array.ndim > 1 or not 0 < array.size <= _MAX_OUTPUT_COLUMNS or jnp.iscomplexobj(array):
            raise InputError(
                f"the output {name!r} must be a real scalar or a vector of 1 to "
                f"{_MAX_OUTPUT_COLUMNS} values, not {array.dtype} of shape {array.shape}."
            )
        if name == "reliable" and (array.ndim or array.dtype != bool):
            raise InputError("the output 'reliable' is reserved for one true or false value.")
    return outputs
