"""A traced study function at fixed static factors, compiled for blocks of one width."""

import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core import jaxprs
from jaxbayes.core.devices import block_width, jit_block, map_lanes, run_block
from jaxbayes.runner import columns, fingerprints, keys
from jaxbayes.runner.config import Factors, describe
from jaxbayes.runner.files import blaming
from jaxbayes.runner.study import Function, as_simulated

# On a CPU, a block need only be wide enough to fill the vector units, and for its average operation
# to have enough elements to hide the cost of starting it. A wider one falls out of the cache.
_ENOUGH_LANES = 32
_ENOUGH_ELEMENTS = 2**15


class Source(NamedTuple):
    """The shapes of one simulated data set and its truth, and the width of their blocks."""

    structure: Any
    leaves: tuple[jax.ShapeDtypeStruct, ...]
    width: int

    def shapes(self, *leading: int) -> Any:
        """The shapes and types, behind some leading axes."""
        leaves = [jax.ShapeDtypeStruct((*leading, *x.shape), x.dtype) for x in self.leaves]
        return jax.tree.unflatten(self.structure, leaves)


class Block(NamedTuple):
    """A stage's results for consecutive replications."""

    values: Any
    failures: dict[int, str]
    """The error of each replication that raised one. Its values are zeros."""
    seconds: float


class Stage:
    """The simulation if there is no ``source``, and otherwise a method.

    Each is a separate program, so that no method's numbers depend on which others are present.
    """

    def __init__(
        self,
        function: Function,
        static: Factors,
        source: Source | None,
        reserved: tuple[str, ...],
        robust: bool = False,
    ) -> None:
        @jax.jit
        def lane(key: Array, replication: Array, traced: Factors, *simulated: Any) -> Any:
            known: dict[str, Any] = {
                "factors": static | traced,
                "replication": replication.astype(int),
            }
            if not simulated:
                return jax.tree.map(_strongly_typed, as_simulated(function(key, **known)))
            data, truth = simulated[0]
            result = function(key, data, truth=truth, robust=robust, **known)
            return columns.checked_outputs(result, reserved, jnp)

        self._lane, self._source = lane, source
        self._traced = [name for name in function.factors if name not in static]
        self._programs: dict[int, Any] = {}
        self._compiling = threading.Lock()
        key = jax.eval_shape(keys.replication_key, keys.stream(0, {}), 0)
        example = self._arguments(None, dict.fromkeys(self._traced, 0.0), 0)[1:]
        levels = describe(static | ({"robust": True} if robust else {}))
        with blaming(function.path, f"in {function.name}{levels and ' with '}{levels}"):
            trace = lane.trace(key, *example, *([source.shapes()] if source else []))
        self.result = trace.out_info
        jaxpr = trace.jaxpr.jaxpr
        self._footprint = jaxprs.footprint(jaxpr)
        steps = {equation.primitive.name for equation in jaxprs.all_equations(jaxpr)}
        self.calls_python = not steps.isdisjoint({"pure_callback", "io_callback"})
        names = list(columns.named_leaves(self.result, ""))
        self.digest = fingerprints.digest(fingerprints.of_program(trace.jaxpr), names)
        self.width = _width(self._footprint, robust)
        if source:
            # Widths are powers of two, so each of these blocks is a slice of a simulated one.
            self.width = min(self.width, source.width)

    @cached_property
    def as_source(self) -> Source:
        """What the methods receive from this simulation."""
        leaves, structure = jax.tree.flatten(self.result)
        return Source(
            structure, tuple(jax.ShapeDtypeStruct(x.shape, x.dtype) for x in leaves), self.width
        )

    def compile(self, width: int | None = None) -> Any:
        """The program for a block, compiled once however many threads ask."""
        width = width or self.width
        with self._compiling:
            if width not in self._programs:
                program = jit_block(self._block_fn(width))
                example = self._arguments(keys.stream(0, {}), dict.fromkeys(self._traced, 0.0), 0)
                data = [self._source.shapes(self._source.width)] if self._source else []
                program.lower(*example, *data).compile()
                self._programs[width] = program
            return self._programs[width]

    def release(self) -> None:
        """Free the compiled code. It is compiled again if it is needed."""
        with self._compiling:
            self._programs = {}

    def run(self, stream: np.ndarray, factors: Factors, first: int, *simulated: Any) -> Block:
        """The block that begins at replication ``first``, a multiple of the width."""
        program = self.compile()
        start = time.perf_counter()
        try:
            arguments = self._arguments(stream, factors, first)
            values = run_block(program, self._footprint, *arguments, *simulated)
            return Block(values, {}, time.perf_counter() - start)
        except Exception as error:
            if not _came_from_python(error):
                raise
        return self._one_by_one(stream, factors, first, *simulated)

    def _one_by_one(self, stream: Any, factors: Factors, first: int, *simulated: Any) -> Block:
        """A callback raised an error. Find the replications that it came from."""
        program, lanes, failures = self.compile(1), [], {}
        start = time.perf_counter()
        for replication in range(first, first + self.width):
            try:
                arguments = self._arguments(stream, factors, replication)
                lanes.append(jax.device_get(program(*arguments, *simulated)))
            except Exception as error:
                if not _came_from_python(error):
                    raise
                failures[replication] = str(error).strip().splitlines()[-1]
                lanes.append(jax.tree.map(lambda x: np.zeros((1, *x.shape), x.dtype), self.result))
        values = jax.tree.map(lambda *parts: np.concatenate(parts), *lanes)
        return Block(values, failures, time.perf_counter() - start)

    def _arguments(self, stream: Any, factors: Factors, first: int) -> tuple[Any, ...]:
        dtype = jax.dtypes.canonicalize_dtype(float)
        return stream, np.uint32(first), {x: np.asarray(factors[x], dtype) for x in self._traced}

    def _block_fn(self, width: int) -> Callable[..., Any]:
        def block(stream: Array, first: Array, traced: Factors, *data: Any) -> Any:
            def one(replication: Array, *data: Any) -> Any:
                key = keys.replication_key(stream, replication)
                return self._lane(key, replication, traced, *data)

            if self._source and width < self._source.width:
                offset = first % self._source.width
                data = jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, offset, width), data)
            return map_lanes(one, first + jnp.arange(width, dtype=first.dtype), *data)

        return block


def _width(lane: jaxprs.Footprint, robust: bool) -> int:
    if jax.default_backend() != "cpu":
        return block_width(lane)
    # Flagged replications are scattered, and a robust sampler's steps vary in length.
    enough = 1 if robust else max(_ENOUGH_LANES, _ENOUGH_ELEMENTS * lane.steps // lane.work)
    return min(block_width(lane), 1 << (enough.bit_length() - 1))


def _came_from_python(error: Exception) -> bool:
    return "error calling callback" in str(error)


def _strongly_typed(value: Any) -> Array:
    """A Python number would otherwise compile each method twice."""
    array = jnp.asarray(value)
    return lax.convert_element_type(array, array.dtype) if array.weak_type else array
