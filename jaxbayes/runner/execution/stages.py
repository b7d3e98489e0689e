"""A traced study function at fixed static factors, compiled for blocks of one width."""

import math
import threading
import time
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core import jaxprs
from jaxbayes.core.devices import block_width, jit_block, map_lanes, power_of_two, run_block
from jaxbayes.runner import columns, fingerprints, keys
from jaxbayes.runner.config import Factors, describe
from jaxbayes.runner.execution import plain
from jaxbayes.runner.files import blaming
from jaxbayes.runner.study import Function, as_simulated

# On a CPU, a block need only be wide enough to fill the vector units, and for its average operation
# to have enough elements to hide the cost of starting it. A wider one falls out of the cache.
_ENOUGH_LANES = 32
_ENOUGH_ELEMENTS = 2**14
# One call runs a span of blocks, so that threads seldom wait for Python's lock. These are the most
# replications in a span, values that it returns, and elements that it computes. A larger result
# would be given fresh pages by the system on every call.
_SPAN_LIMITS = (2**15, 2**19, 2**26)


class Source(NamedTuple):
    """The shapes of one simulated data set and its truth, and how many come at a time."""

    structure: Any
    leaves: tuple[jax.ShapeDtypeStruct, ...]
    span: int

    def shapes(self, *leading: int) -> Any:
        """The shapes and types, behind some leading axes."""
        leaves = [jax.ShapeDtypeStruct((*leading, *x.shape), x.dtype) for x in self.leaves]
        return jax.tree.unflatten(self.structure, leaves)


class Rows(NamedTuple):
    """A stage's results for one span. Those that were not run, or that failed, are zeros."""

    first: int
    values: Any
    failures: dict[int, str]
    """The error of each replication that raised one."""
    seconds: float
    """For each replication."""

    def taken(self, wanted: range) -> Any:
        """Some replications, as NumPy arrays."""
        return plain.rows(self.values, slice(wanted.start - self.first, wanted.stop - self.first))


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
        self._programs: dict[Any, Any] = {}
        self._compiling: dict[Any, threading.Lock] = {}
        key = jax.eval_shape(keys.replication_key, keys.stream(0, {}), 0)
        example = np.uint32(0), as_traced(dict.fromkeys(self._traced, 0.0))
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
        self.width, self.span = self._sizes(robust)

    @cached_property
    def as_source(self) -> Source:
        """What the methods receive from this simulation."""
        leaves, structure = jax.tree.flatten(self.result)
        shapes = tuple(jax.ShapeDtypeStruct(x.shape, x.dtype) for x in leaves)
        return Source(structure, shapes, self.span)

    def compile(self, singly: bool = False) -> Any:
        """The program for a span, or for one replication, on the calling thread's device."""
        key, programs = (singly, jax.default_device.value), self._programs
        with self._compiling.setdefault(key, threading.Lock()):
            if key not in programs:
                program = jit_block(self._span_fn(*(1, 1) if singly else (self.width, self.span)))
                levels = dict.fromkeys(self._traced, 0.0)
                example = self._arguments(keys.stream(0, {}), levels, range(1))
                data = [self._source.shapes(self._source.span)] if self._source else []
                program.lower(*example, *data).compile()
                programs[key] = program
            return programs[key]

    def release(self) -> None:
        """Free the compiled code. It is compiled again if it is needed."""
        self._programs = {}

    def run(self, stream: np.ndarray, factors: Factors, wanted: range, *simulated: Any) -> Rows:
        """Run the blocks that hold these replications, which lie in one span."""
        program, blocks = self.compile(), widened(wanted, self.width)
        failures: dict[int, str] = {}
        start = time.perf_counter()
        try:
            arguments = self._arguments(stream, factors, blocks)
            values = run_block(program, self._footprint, *arguments, *simulated)
        except Exception as error:
            if not _came_from_python(error):
                raise
            values, failures = self._one_by_one(stream, factors, blocks, *simulated)
        seconds = (time.perf_counter() - start) / len(blocks)
        return Rows(widened(wanted, self.span).start, values, failures, seconds)

    def _one_by_one(
        self, stream: Any, factors: Factors, block: range, *simulated: Any
    ) -> tuple[Any, dict[int, str]]:
        """A callback raised an error. Find the replications that it came from."""
        program, lanes, failures = self.compile(singly=True), [], {}
        for number in block:
            try:
                arguments = self._arguments(stream, factors, range(number, number + 1))
                lanes.append(jax.device_get(program(*arguments, *simulated)))
            except Exception as error:
                if not _came_from_python(error):
                    raise
                failures[number] = str(error).strip().splitlines()[-1]
                lanes.append(jax.tree.map(lambda x: np.zeros((1, *x.shape), x.dtype), self.result))
        return jax.tree.map(lambda *parts: np.concatenate(parts), *lanes), failures

    def _arguments(self, stream: Any, factors: Factors, blocks: range) -> tuple[Any, ...]:
        bounds = np.array([blocks.start, blocks.stop], np.uint32)
        return stream, bounds, as_traced({name: factors[name] for name in self._traced})

    def _span_fn(self, width: int, span: int) -> Callable[..., Any]:
        source = self._source

        def block(stream: Array, bounds: Array, traced: Factors, *simulated: Any) -> Any:
            def one(replication: Array, *data: Any) -> Any:
                key = keys.replication_key(stream, replication)
                return self._lane(key, replication, traced, *data)

            def lanes(first: Array) -> Any:
                data = source and jax.tree.map(
                    lambda x: lax.dynamic_slice_in_dim(x, first % source.span, width), simulated
                )
                return map_lanes(one, first + jnp.arange(width, dtype=first.dtype), *data or ())

            def fill(number: Array, rows: Any) -> Any:
                put = partial(lax.dynamic_update_slice_in_dim, start_index=number * width % span)
                return jax.tree.map(partial(put, axis=0), rows, lanes(number * width))

            if span == width:
                return lanes(bounds[0])
            empty = jax.tree.map(lambda x: jnp.zeros((span, *x.shape), x.dtype), self.result)
            return lax.fori_loop(bounds[0] // width, bounds[1] // width, fill, empty)

        return block

    def _sizes(self, robust: bool) -> tuple[int, int]:
        """The width and the span: powers of two, so that each lies inside one simulated span."""
        lane, most = self._footprint, self._source.span if self._source else math.inf
        width = min(block_width(lane), most)
        if jax.default_backend() != "cpu":
            return int(width), int(width)
        # Flagged replications are scattered, and a robust sampler's steps vary in length.
        enough = 1 if robust else max(_ENOUGH_LANES, _ENOUGH_ELEMENTS * lane.steps // lane.work)
        width = power_of_two(min(width, enough))
        size = max(1, sum(leaf.size for leaf in jax.tree.leaves(self.result)))
        rows, values, work = _SPAN_LIMITS
        span = min(most, rows, values // size, work // lane.work)
        # Whether a callback's error reaches a replication must not depend on how work was cut.
        return width, width if robust or self.calls_python else power_of_two(max(width, span))


def as_traced(factors: Factors) -> Factors:
    """The levels, with each float as the array that a traced function gets."""
    dtype = jax.dtypes.canonicalize_dtype(float)
    return {k: np.asarray(x, dtype) if isinstance(x, float) else x for k, x in factors.items()}


def widened(wanted: range, size: int) -> range:
    """The whole blocks of this size that hold a range."""
    return range(wanted.start - wanted.start % size, wanted.stop + -wanted.stop % size)


def split(wanted: range, size: int) -> list[range]:
    """The part of a range that lies in each block of this size."""
    firsts = widened(wanted, size)[::size]
    return [range(max(x, wanted.start), min(x + size, wanted.stop)) for x in firsts]


def _came_from_python(error: Exception) -> bool:
    return "error calling callback" in str(error)


def _strongly_typed(value: Any) -> Array:
    """A Python number would otherwise compile each method twice."""
    array = jnp.asarray(value)
    return lax.convert_element_type(array, array.dtype) if array.weak_type else array
