"""Spreading fixed-width blocks of work over the local devices."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.core.jaxprs import MATRIX_WORK_LIMIT, Footprint

# The most lanes in a block, elements in its largest array, and elements that it computes. The
# last keeps a block to about a second, so that progress shows and all devices stay busy.
_CPU_LIMITS = (2**12, 2**20, 2**32)
_ACCELERATOR_LIMITS = (2**16, 2**27, 2**40)
_MAX_CPU_WORKERS = 1024
_SPLITTING_TURN = threading.Lock()


def block_width(lane: Footprint) -> int:
    """The ``vmap`` width for lanes of this size: a power of two, fixed by shapes and platform."""
    on_cpu = jax.default_backend() == "cpu"
    lanes, largest, work = _CPU_LIMITS if on_cpu else _ACCELERATOR_LIMITS
    width = min(lanes, largest // lane.largest, work // lane.work)
    width = max(1, min(width, MATRIX_WORK_LIMIT // lane.matrix_work))
    return power_of_two(width)


def power_of_two(limit: float) -> int:
    """The largest one that is at most ``limit``."""
    return 1 << (int(limit).bit_length() - 1)


def jit_block(fn: Callable[..., Any]) -> Any:
    """``jit`` for a function that several workers call at once."""
    options: dict[str, Any] = {
        # Threaded FFTs block XLA's pool in the way that `MATRIX_WORK_LIMIT` describes.
        "xla_cpu_multi_thread_eigen": False,
        # Every core already has a block, so splitting a loop between them only adds waiting.
        "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
        # The default order keeps operations independent, so that XLA hands some to its own threads.
        "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
        "xla_cpu_prefer_vector_width": 512,
    }
    return jax.jit(fn, compiler_options=options)


def run_block(fn: Callable[..., Any], lane: Footprint, *arguments: Any) -> Any:
    """Call ``fn``, one worker at a time if even a single lane passes `MATRIX_WORK_LIMIT`."""
    with _SPLITTING_TURN if lane.splits else nullcontext():
        return jax.block_until_ready(fn(*arguments))


def map_lanes(fn: Callable[..., Any], *arguments: Any) -> Any:
    """``vmap(fn)(*arguments)``, except that a single lane keeps its loops and branches plain."""
    if len(jax.tree.leaves(arguments)[0]) > 1:
        return jax.vmap(fn)(*arguments)
    result = fn(*jax.tree.map(lambda leaf: leaf[0], arguments))
    return jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], result)


class Workers:
    """A thread for each local accelerator, or for each CPU core.

    Parameters
    ----------
    count
        How many accelerators or CPU threads to use. The default is all.
    """

    def __init__(self, count: int | None = None) -> None:
        self.devices = worker_devices(count)
        self._pool = ThreadPoolExecutor(len(self.devices))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        # An interrupt does not wait for compiled code, which may run for minutes.
        self._pool.shutdown(wait=isinstance(error, Exception | None), cancel_futures=True)

    def submit(self, slot: int, fn: Callable[..., Any], *args: Any) -> Future[Any]:
        """Run ``fn`` to completion. Tasks with the same ``slot`` use the same device."""

        def task() -> Any:
            with jax.default_device(self.device(slot)):
                return jax.block_until_ready(fn(*args))

        return self._pool.submit(task)

    def device(self, slot: int) -> Any:
        """The device for a slot."""
        return self.devices[slot % len(self.devices)]


def take(datasets: Any, numbers: Any) -> Any:
    """One data set, or a stack of some."""
    return jax.tree.map(lambda leaf: leaf[numbers], datasets)


def in_blocks(
    workers: Workers, fn: Callable[[np.ndarray], Any], numbers: np.ndarray, width: int
) -> Any:
    """Apply ``fn`` to blocks of ``width`` numbers, the last one padded, and join the results."""
    padded = np.pad(numbers, (0, -len(numbers) % width), mode="edge")

    def on_host(block: np.ndarray) -> Any:
        return jax.device_get(fn(block))

    tasks = enumerate(padded.reshape(-1, width))
    futures = [workers.submit(slot, on_host, block) for slot, block in tasks]
    blocks = [future.result() for future in futures]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(numbers)], *blocks)


def worker_devices(count: int | None) -> list[Any]:
    """A device for each worker."""
    devices = jax.local_devices()
    if count is not None:
        check_count("devices", count, most=_MAX_CPU_WORKERS)
    if jax.default_backend() == "cpu":
        # Threads share the first CPU device, and so share each compilation too.
        return devices[:1] * (count or num_cores())
    if count is not None and count > len(devices):
        raise InputError(f"devices is {count}, but this machine has {len(devices)}.")
    return devices[:count]


def num_cores() -> int:
    """How many CPU cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
