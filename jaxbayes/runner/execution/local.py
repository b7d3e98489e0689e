"""Workers on this machine."""

import queue
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol

import jax

from jaxbayes.core import devices
from jaxbayes.runner.config import Config
from jaxbayes.runner.execution.engine import Engine
from jaxbayes.runner.execution.processes import Processes
from jaxbayes.runner.files import Modules
from jaxbayes.runner.study import Study

# Short jobs keep every worker busy to the end, but one thread takes in the results of all.
JOBS_A_SECOND = 40


class Executor(Protocol):
    """Somewhere that a study's `Engine` runs."""

    job_seconds: float
    """How long a job should take, to hide the cost of sending it."""
    shares_programs: bool
    """Whether one compilation serves every worker."""

    @property
    def slots(self) -> int:
        """How many jobs can run at once."""

    def submit(self, action: str, *arguments: Any) -> Future[Any]:
        """Call a method of the engine."""

    def result(self, future: Future[Any]) -> Any:
        """Wait for what `submit` began."""

    def close(self) -> None:
        """Abandon any work, without waiting for it."""


class Local:
    """A thread for each accelerator or CPU core, and a process for each that runs plain code."""

    shares_programs = True

    def __init__(self, config: Config, modules: Modules, count: int | None) -> None:
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for device in devices.worker_devices(count):
            self._idle.put(device)
        self.slots = self._idle.qsize()
        is_plain = not all(method.traced for method in config.analyses.values())
        if is_plain and jax.default_backend() != "cpu":
            self.slots = max(self.slots, devices.num_cores())
        self.job_seconds = min(self.slots / JOBS_A_SECOND, 1.0)
        self._processes = Processes(config, modules.files)
        self._engine = Engine(Study(config, modules), self._processes.answer, self._device)
        if is_plain:
            self._processes.prepare()
        self._threads = ThreadPoolExecutor(self.slots)

    def submit(self, action: str, *arguments: Any) -> Future[Any]:
        return self._threads.submit(getattr(self._engine, action), *arguments)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._processes.close()

    @contextmanager
    def _device(self) -> Iterator[None]:
        device = self._idle.get()
        try:
            with jax.default_device(device):
                yield
        finally:
            self._idle.put(device)
