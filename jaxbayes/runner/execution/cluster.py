"""Workers of a Dask cluster. They are sent the study, and send back rows."""

import functools
import tempfile
import threading
import time
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any

import distributed

from jaxbayes.core.errors import InputError
from jaxbayes.runner.config import Config
from jaxbayes.runner.execution import plain
from jaxbayes.runner.execution.engine import Engine
from jaxbayes.runner.files import Files, Modules
from jaxbayes.runner.study import Study

MAX_SENT_BYTES = 2**30
_CONNECT_SECONDS = 15
_COUNT_SECONDS = 2


class Cluster:
    """The scheduler at ``address``. It gives a lost worker's jobs to the others."""

    job_seconds = 1.0
    shares_programs = False

    def __init__(self, config: Config, files: Files, address: str) -> None:
        if sum(item.path.stat().st_size for item in files.inputs.values()) > MAX_SENT_BYTES:
            raise InputError(
                f"The inputs pass {MAX_SENT_BYTES} bytes, the limit for a cluster. Use --shard."
            )
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}: {error}. Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from error
        self._name = f"jaxbayes-{files.token}"
        self._client.register_plugin(_Shipment(config, files), name=self._name)
        self._pool = self._client.get_executor(pure=False)
        self._slots, self._counted = 1, -float("inf")

    @property
    def slots(self) -> int:
        if time.monotonic() > self._counted + _COUNT_SECONDS:
            self._slots = max(1, sum(self._client.nthreads().values()))
            self._counted = time.monotonic()
        return self._slots

    def submit(self, action: str, *arguments: Any) -> Future[Any]:
        # In a partial, because Dask would look inside plain arguments for tasks of its own.
        call = functools.partial(_on_worker, self._name, action, arguments)
        return self._pool.submit(call)

    def result(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except distributed.KilledWorker as error:
            raise ConnectionError(
                "One job brought down several workers in turn: see their logs. Without --cluster, "
                "a plain method's crash counts as a failed replication."
            ) from error
        except CancelledError as error:
            raise ConnectionError("The connection to the Dask scheduler was lost.") from error

    def close(self) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)
        self._client.close()


class _Shipment(distributed.WorkerPlugin):
    """The study's files. Dask gives them to every worker, and to any that joins later."""

    def __init__(self, config: Config, files: Files) -> None:
        self._config, self._files, self._contents = config, files, files.contents()

    def setup(self, worker: Any) -> None:
        self._folder = tempfile.TemporaryDirectory(dir=worker.local_directory)
        self._modules = Modules(self._files.copied_to(Path(self._folder.name), self._contents))
        self._lock = threading.Lock()
        self._engine: Engine | None = None

    def teardown(self, worker: Any) -> None:
        self._modules.close()
        self._folder.cleanup()

    def engine(self) -> Engine:
        with self._lock:
            self._engine = self._engine or Engine(Study(self._config, self._modules), self._answer)
            return self._engine

    def _answer(self, call: plain.Call) -> plain.Answers:
        # A worker may not start processes.
        with self.engine().python_lock:
            return plain.answer(self.engine().study, call)


def _on_worker(name: str, action: str, arguments: tuple[Any, ...]) -> Any:
    return getattr(distributed.get_worker().plugins[name].engine(), action)(*arguments)
