"""Processes for plain methods, which Python's lock would otherwise keep to one core."""

import os
import signal
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import loky
from loky.process_executor import TerminatedWorkerError

from jaxbayes.core.errors import InputError
from jaxbayes.runner import dependencies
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
# loky would take compiled programs for a leak at 300 MB, and restart the process without them.
_LEAK_SIZE = "LOKY_MAX_MEMORY_LEAK_SIZE"


class _Process(NamedTuple):
    pool: Any
    loading: Future[None]


class Processes:
    """Each call has a process to itself, so that a crash is known to belong to that call."""

    def __init__(self, config: Config, files: Files) -> None:
        self._study = config, files
        self._started: list[_Process] = []
        self._idle: list[_Process] = []
        self._lock = threading.Lock()
        self._closed = False

    def prepare(self) -> None:
        """Start a process now, to load the study while the caller traces it."""
        self._idle.append(self._take())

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
        self._idle.clear()
        while self._started:
            self._started.pop().pool.shutdown(kill_workers=True)

    def _take(self) -> _Process:
        with self._lock:
            if self._closed:
                raise RuntimeError("The run has ended.")
            if self._idle:
                return self._idle.pop()
            environment = _ENVIRONMENT | {_LEAK_SIZE: os.environ.get(_LEAK_SIZE, "4e9")}
            pool = loky.ProcessPoolExecutor(
                1, initializer=_start, initargs=(os.getpid(), *self._study), env=environment
            )
            self._started.append(_Process(pool, pool.submit(_load, *self._study)))
            return self._started[-1]

    def _try(self, call: plain.Call) -> plain.Answers | None:
        process = self._take()
        try:
            process.loading.result()
        except TerminatedWorkerError as error:
            raise ChildProcessError(
                "A process died while loading the study. If memory ran out, lower --devices."
            ) from error
        try:
            answers: plain.Answers = process.pool.submit(_answer, call).result()
        except TerminatedWorkerError:
            process.pool.shutdown(kill_workers=True)
            return None
        self._idle.append(process)
        return answers


@cache
def _loaded() -> dict[str, tuple[Study, dependencies.Dependencies]]:
    """In a child process: the study, and what each method depends on there."""
    return {}


def _load(config: Config, files: Files) -> None:
    if not _loaded():
        study = Study(config, Modules(files))
        own = [(study, dependencies.of_function(study.modules, f)) for f in study.methods.values()]
        _loaded().update(zip(study.methods, own, strict=True))


def _answer(call: plain.Call) -> plain.Answers:
    study, own = _loaded()[call.method]
    if differing := [name for name in own if own[name] != call.sources.get(name)]:
        raise InputError(
            f"{differing[0]} has another value each time that the file is loaded, so the method "
            f"{call.method} would not see the study's. If it is random, give it a fixed seed."
        )
    return plain.answer(study, call)


def _start(parent: int, config: Config, files: Files) -> None:
    # The parent handles Ctrl-C, and its standard output may be one JSON document.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=exit_with_parent, daemon=True).start()
    # loky replaces a process whose memory has grown, and the new one needs the study's classes to
    # read its first call. An error here would be lost, so the pool's first task raises it again.
    with suppress(Exception):
        _load(config, files)
