"""Opening a folder of results, and summarising it again without running anything."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.runner import config_reader, keys, outcome
from jaxbayes.runner.config import Config
from jaxbayes.runner.execution.schedule import no_progress
from jaxbayes.runner.files import Files, Modules
from jaxbayes.runner.measures import checks
from jaxbayes.runner.measures.summary import Summariser
from jaxbayes.runner.result import StudyResult
from jaxbayes.runner.storage.folder import BusyError, Folder
from jaxbayes.runner.storage.record import Record
from jaxbayes.runner.storage.store import Store

REPORTING_KEYS = ("title", "measures", "table", "published")
"""The keys of a config that change no replication."""


class StoredRun:
    """A folder of results, with the config that it was last run with.

    Parameters
    ----------
    config
        Where the config file is, if it has moved. The study's code is found beside it.
    """

    def __init__(self, folder: str | PathLike[str], config: str | PathLike[str] | None) -> None:
        self.folder = Folder(Path(folder))
        if not self.folder.record_file.exists():
            raise InputError(f"{folder} has no run.json. Give the --out folder of a run.")
        self.record = Record.read(self.folder.record_file)
        recorded = os.path.normpath(self.folder.path.resolve() / self.record.config_path)
        self.config_path = Path(config or recorded)
        self.config = config_reader.resolve(self.record.config, {}, self.folder.record_file)
        requested = {cell.id: cell.requested for cell in self.record.cells}
        self.goals = {cell: requested[cell] for cell in map(keys.cell_id, self.config.cells())}

    @contextmanager
    def modules(self, config: Config, *, with_inputs: bool = True) -> Iterator[Modules]:
        """The study's code as it is now."""
        if not self.config_path.exists():
            raise InputError(
                f"This needs the study's code, but its config is no longer at {self.config_path}. "
                "Give the config's path with --config."
            )
        modules = Modules(Files.read(config, self.config_path.parent, with_inputs=with_inputs))
        try:
            yield modules
        finally:
            modules.close()

    def summarised(self, store: Store, config: Config) -> StudyResult:
        """Compute the config's measures from the stored rows."""
        with ExitStack() as cleanup:
            modules_fn = cache(
                lambda: cleanup.enter_context(self.modules(config, with_inputs=False))
            )
            summariser = Summariser(config, modules_fn)
            if config != self.config:
                self._check(store, summariser)
            table = outcome.summarise(store, summariser, self.goals, no_progress, {})
        return outcome.assemble(store, config, self.goals, table)

    def _check(self, store: Store, summariser: Summariser) -> None:
        layouts = []
        for factors in self.config.cells():
            stored = outcome.stored_rows(store, self.config, factors, self.config.replications)
            layouts.append((factors, {method: rows.schema for method, rows in stored.items()}))
        checks.check(summariser, layouts)


def load_study(folder: str | PathLike[str]) -> StudyResult:
    """The results in a folder. A run that is unfinished is summarised as far as it has got."""
    run = StoredRun(folder, None)
    store, summary = Store(run.folder, run.record), run.folder.path / "summary.parquet"
    if not summary.exists():
        return run.summarised(store, run.config)
    return outcome.assemble(store, run.config, run.goals, pd.read_parquet(summary))


def report_study(
    folder: str | PathLike[str],
    *,
    config: str | PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> StudyResult:
    """Compute a folder's measures again, and rewrite its summaries. No replication is run.

    While a run is writing to the folder, this summarises what is there and writes nothing.

    Parameters
    ----------
    config
        A config file to take ``title``, ``measures``, ``table`` and ``published`` from. The
        default is to keep those that are stored.
    overrides
        New values for any of those four, by dotted key.
    """
    for dotted in overrides or {}:
        if dotted.partition(".")[0] not in REPORTING_KEYS:
            raise InputError(
                f"A report can change only {', '.join(REPORTING_KEYS)}. To change {dotted}, run "
                "the study again: it reuses what it can."
            )
    held = StoredRun(folder, config).folder
    try:
        if os.access(held.path, os.W_OK):
            with suppress(BusyError):
                held.lock()
        # Read again, now that no run can change it.
        run = StoredRun(folder, config)
        values = run.config.written()
        if config is not None:
            written = config_reader.load(Path(config)).written()
            values |= {key: written[key] for key in REPORTING_KEYS}
        settings = config_reader.resolve(values, overrides or {}, run.config_path)
        store = Store(run.folder, run.record)
        result = run.summarised(store, settings)
        if held.is_locked:
            outcome.publish(store, result)
        return result
    finally:
        held.unlock()
