"""Timing one side of a benchmark in a fresh process, so that first calls and memory are its own."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import jax
import numpy as np

# A case builds its inputs, then returns a function from a repeat's number to its result, and
# a function from all the results to their quality. Speed is quality over seconds.
Case = tuple[Callable[[int], Any], Callable[[list[Any]], float]]


class Unavailable(Exception):
    """This machine lacks what a benchmark needs."""


class Timing(NamedTuple):
    first_seconds: float
    warm_seconds: float
    peak_megabytes: float
    quality: float

    @property
    def speed(self) -> float:
        return self.quality * self.rate

    @property
    def rate(self) -> float:
        return 1 / self.warm_seconds

    @property
    def thrift(self) -> float:
        return 1 / self.peak_megabytes


class Row(NamedTuple):
    target: str
    job: str
    goal: float
    ours: Timing
    peers: dict[str, Timing]
    compared: str = "speed"


def precision(exact: Any, estimates: Any) -> float:
    """One over the mean squared error."""
    return float(1 / np.mean((np.asarray(estimates) - exact) ** 2))


def run_in_r(script: Path, *arguments: Any) -> np.ndarray:
    """The columns of numbers that a script prints."""
    if shutil.which("Rscript") is None:
        packages = "r-cran-{mcmcpack,bridgesampling,mclust,bayesm,rjags,bms,glmnet}"
        raise Unavailable(f"It needs R. On Debian: apt install {packages}")
    command = ["Rscript", str(script), *map(str, arguments)]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return np.loadtxt(output.splitlines(), unpack=True)


def measure_in_r(exact: float, script: Path, *arguments: Any) -> Timing:
    """Run a script that prints the seconds, the estimate and the megabytes of each repeat."""
    seconds, estimates, megabytes = run_in_r(script, *arguments)
    warm = float(np.median(seconds[1:]))
    return Timing(seconds[0], warm, megabytes.max(), precision(exact, estimates))


def measure(repeats: int, build_fn: Callable[..., Case], *arguments: Any) -> Timing:
    """The first call, and the median of the warm calls that follow."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_measure, repeats, build_fn, *arguments).result()


def _measure(repeats: int, build_fn: Callable[..., Case], *arguments: Any) -> Timing:
    run_fn, quality_fn = build_fn(*arguments)
    seconds, results = [], []
    for repeat in range(repeats + 1):
        start = time.perf_counter()
        results.append(jax.block_until_ready(run_fn(repeat)))
        seconds.append(time.perf_counter() - start)
    return Timing(seconds[0], statistics.median(seconds[1:]), peak_megabytes(), quality_fn(results))


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Keep the processes that start meanwhile to this many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@contextmanager
def on_cpu(cores: int) -> Iterator[None]:
    """`on_cores`, with any accelerator hidden."""
    with on_cores(cores), mock.patch.dict(os.environ, JAX_PLATFORMS="cpu"):
        yield


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
