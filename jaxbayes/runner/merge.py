"""`merge_shards`: joining the folders that slices of one study wrote."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from jaxbayes.core.errors import InputError
from jaxbayes.runner import outcome
from jaxbayes.runner.measures import stopping
from jaxbayes.runner.result import StudyResult
from jaxbayes.runner.storage.folder import Folder
from jaxbayes.runner.storage.record import conflict, relative_path
from jaxbayes.runner.storage.store import Store
from jaxbayes.runner.stored import StoredRun


def merge_shards(
    folders: Iterable[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    config: str | PathLike[str] | None = None,
    overwrite: bool = False,
) -> StudyResult:
    """Check that the folders hold slices of one study, and copy their rows into ``out``.

    The result's ``missing`` lists what no folder has. Merge more into the same ``out`` later, or
    run the study there to fill it in. The shards' folders are not changed.

    Parameters
    ----------
    config
        Where the config file is, if it has moved and a measure needs a loss function.
    """
    if isinstance(folders, str | PathLike) or not (runs := [StoredRun(x, config) for x in folders]):
        raise InputError("Give a list of the shards' folders.")
    first, target = runs[0], Folder(Path(out))
    for run in runs:
        _check_design(first, run)
        if overwrite and run.folder.path.resolve() == target.path.resolve():
            raise InputError(f"--overwrite would remove the shard {out}. Choose another --out.")
    sources = [Store(run.folder, run.record) for run in runs]
    for source in sources:
        _check_joinable(source, first)
    # Only the shard that ran a cell knows where `target_se` stopped it.
    first.goals = {cell: min(run.goals[cell] for run in runs) for cell in first.goals}
    target.lock()
    try:
        store = _open_target(target, runs, overwrite)
        store.arrange(outcome.wanted(first.config, first.goals))
        for source in sources:
            for key in source.stored_keys():
                for chunk in source.chunks(key):
                    store.copy(key, chunk)
        store.list_columns()
        result = first.summarised(store, first.config)
        outcome.publish(store, result)
    finally:
        target.unlock()
    return result


def _open_target(target: Folder, runs: list[StoredRun], overwrite: bool) -> Store:
    first = runs[0]
    if overwrite:
        target.clear()
    if target.record():
        earlier = StoredRun(target.path, None)
        _check_joinable(Store(target, earlier.record), first)
        if _design(earlier) == _design(first):
            first.goals = {cell: min(x, earlier.goals[cell]) for cell, x in first.goals.items()}
    record = first.record.for_only(first.goals, first.config.analyses)
    record.earlier = [x for run in runs for x in (*run.record.earlier, run.record.settings())]
    record.config_path = relative_path(first.config_path, target.path)
    store = Store(target, target.record() or record)
    target.remove_summaries()
    store.save(record.after(store.record))
    return store


def _design(run: StoredRun) -> dict[str, Any]:
    config = run.config
    return {
        "cells": set(run.goals),
        "methods": set(config.analyses),
        "replications": config.replications,
        "target_se and measures": stopping.applies(config) and (config.target_se, config.measures),
    }


def _check_design(first: StoredRun, other: StoredRun) -> None:
    expected, found = _design(first), _design(other)
    for name in (name for name in expected if found[name] != expected[name]):
        raise InputError(
            f"{first.folder.path} and {other.folder.path} differ in their {name}. Run every shard "
            "with the same config; each reuses what it has."
        )


def _check_joinable(source: Store, first: StoredRun) -> None:
    new = first.record.for_only(first.goals, first.config.analyses)
    if problem := conflict(source.record, new, new.cells, source.stored_keys()):
        raise InputError(
            f"{source.folder.path} and {first.folder.path} are not one study: from the first to "
            f"the second, {problem}. Run one of them again, with --overwrite."
        )
