"""Processes for plain methods, which Python's lock would otherwise keep to one core."""

import os
import signal
import threading
import time
from functools import cache
from typing import Any

import loky

from jaxbayes.runner.config import Config
from jaxbayes.runner.execution import plain
from jaxbayes.runner.files import Files, Modules
from jaxbayes.runner.study import Study

CRASHED = "The process died: it crashed, or ran out of memory."
# Each process has one core, and the accelerators belong to the parent.
_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_ENVIRONMENT = {f"{name}_NUM_THREADS": "1" for name in _LIBRARIES} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
}


class Processes:
    """A process for each thread that calls, so that a crash is known to belong to its call."""

    def __init__(self, config: Config, files: Files) -> None:
        self._study = config, files
        self._pools: dict[int, Any] = {}
        self._lock = threading.Lock()
        self._closed = False

    def answer(self, call: plain.Call) -> plain.Answers:
        """Run a call. A replication that brings down its process twice has failed."""
        if answers := self._try(call):
            return answers
        parts = [self._try(single) or plain.Answers([CRASHED], 0.0) for single in call.singly()]
        return plain.Answers([part.results[0] for part in parts], sum(x.seconds for x in parts))

    def close(self) -> None:
        """End the processes now."""
        with self._lock:
            self._closed = True
        for pool in list(self._pools.values()):
            pool.shutdown(kill_workers=True)

    def _try(self, call: plain.Call) -> plain.Answers | None:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise RuntimeError("The run has ended.")
            if is_new := thread not in self._pools:
                self._pools[thread] = loky.ProcessPoolExecutor(
                    1, initializer=_start, initargs=(os.getpid(),), env=_ENVIRONMENT
                )
            pool = self._pools[thread]
        if is_new:
            pool.submit(_load, *self._study).result()
        try:
            return pool.submit(_answer, call).result()
        except loky.process_executor.TerminatedWorkerError:
            self._pools.pop(thread).shutdown(kill_workers=True)
            return None


@cache
def _studies() -> list[Study]:
    """Holds the one study of a child process."""
    return []


def _load(config: Config, files: Files) -> None:
    _studies().append(Study(config, Modules(files)))


def _answer(call: plain.Call) -> plain.Answers:
    return plain.answer(_studies()[0], call)


def _start(parent: int) -> None:
    # The parent handles Ctrl-C, and its standard output may be one JSON document.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=exit_with_parent, daemon=True).start()
