"""Running the pure functions over data sets, on every local device."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from jaxbayes.core import devices, jaxprs
from jaxbayes.methods.mixtures import pure
from jaxbayes.methods.mixtures.checks import Data
from jaxbayes.methods.mixtures.fits import Fits

# The most data sets in a block, and the most values: on a CPU, and elsewhere.
_BLOCK_LIMITS = ((4, 2**10), (2**12, 2**20))
_SHORTEST, _CHEAP_TO_DOUBLE = 128, 8192


class Batch(NamedTuple):
    """Data sets padded to one length. Each field has a leading axis."""

    y: np.ndarray
    censored: np.ndarray | None
    lengths: np.ndarray
    fits: Fits | None = None

    @classmethod
    def of(cls, datasets: list[Data]) -> Batch:
        """A lone data set is padded further, so that others of about its size need no compiling."""
        counts = np.array([len(data.values) for data in datasets])
        longest = int(counts.max())
        step = 16
        if len(datasets) == 1:
            octave = 2 * devices.power_of_two(longest - 1)
            step = max(_SHORTEST, octave if octave <= _CHEAP_TO_DOUBLE else octave // 16)
        length = longest + -longest % step
        y = np.ones((len(datasets), length, len(datasets[0].names)))
        censored = None if datasets[0].censored is None else np.zeros(y.shape[:2])
        for number, data in enumerate(datasets):
            y[number, : len(data.values)] = data.values
            if censored is not None:
                censored[number, : len(data.values)] = data.censored
        return cls(y, censored, counts.astype(float))


@jax.tree_util.register_static
@dataclass(frozen=True)
class Task:
    """A function of a key and one data set of a `Batch`, with its options."""

    fn: Callable[..., Any]
    options: tuple[tuple[str, Any], ...]


def run(
    workers: devices.Workers, fn: Callable[..., Any], keys: np.ndarray, batch: Batch, **options: Any
) -> Any:
    """``fn`` of each data set with its key, as NumPy arrays with a leading axis."""
    task, count = Task(fn, tuple(options.items())), len(batch.lengths)
    on_cpu = jax.default_backend() == "cpu"
    lanes, values = _BLOCK_LIMITS[not on_cpu]
    width = devices.power_of_two(max(1, min(lanes, values // batch.y[0].size, count)))
    # The samplers fill a core with their own particles and chains.
    width = 1 if on_cpu and fn is not fit else width
    inputs = keys, batch
    # On a worker's device, so that its call reuses this trace.
    with jax.default_device(workers.device(0)):
        traced = _block.trace(task, *devices.take(inputs, slice(width)))
    size = jaxprs.footprint(traced.jaxpr.jaxpr)

    def block(numbers: np.ndarray) -> Any:
        return devices.run_block(_block, size, task, *devices.take(inputs, numbers))

    return devices.in_blocks(workers, block, np.arange(count), width)


def keys_for(seed: int, purpose: int, numbers: Any) -> Any:
    """The data of a key for each number."""
    states = [np.random.SeedSequence([seed, purpose, x]).generate_state(2) for x in numbers]
    return np.array(states, np.uint32)


def fit(key: Array, one: Batch, **options: Any) -> Any:
    """`pure.fit`."""
    return pure.fit(key, one.y, censored=one.censored, count=one.lengths, **options)


def evidence(key: Array, one: Batch, **options: Any) -> Any:
    """`pure.evidence`."""
    assert one.fits is not None
    return pure.evidence(key, one.fits, one.y, censored=one.censored, **options)


def unit_information(key: Array, one: Batch, **options: Any) -> Any:
    """`pure.unit_information`."""
    assert one.fits is not None
    return pure.unit_information(key, one.fits, one.y, **options)


def draw(key: Array, one: Batch, **options: Any) -> Any:
    """`pure.draw`."""
    assert one.fits is not None
    return pure.draw(key, one.fits, one.y, censored=one.censored, **options)


@devices.jit_block
def _block(task: Task, keys: Array, batch: Batch) -> Any:
    def one(key: Array, data: Batch) -> Any:
        key = jax.random.wrap_key_data(key, impl="threefry2x32")
        return task.fn(key, data, **dict(task.options))

    return devices.map_lanes(one, keys, batch)
