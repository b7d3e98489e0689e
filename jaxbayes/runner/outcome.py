"""From a folder's chunks to a `StudyResult`, and to the files that summarise it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from jaxbayes.core import disk
from jaxbayes.runner import columns, keys, reports, verdicts
from jaxbayes.runner.config import Config, Factors
from jaxbayes.runner.execution.schedule import ProgressFn
from jaxbayes.runner.measures import summary
from jaxbayes.runner.result import StudyResult
from jaxbayes.runner.storage.chunks import Stored
from jaxbayes.runner.storage.record import Key
from jaxbayes.runner.storage.store import Store, Wanted

Goals = Mapping[str, int]
"""The replications that each cell should have, by its `keys.cell_id`."""
Rows = dict[str, list[dict[str, Any]]]
"""Some cells' rows of the summary, by the same."""

_COUNTS = ["requested", "completed", "failed", "redone", "seconds"]


def wanted(config: Config, goals: Goals) -> dict[Key, Wanted]:
    """What the config asks of each cell and method."""
    return {
        (cell, method): Wanted(config.label(factors, method), goals[cell])
        for factors in config.cells()
        for cell in [keys.cell_id(factors)]
        for method in config.analyses
    }


def stored_rows(store: Store, config: Config, factors: Factors, count: int) -> dict[str, Stored]:
    """The first ``count`` replications of each method that has any in a cell."""
    found = {}
    for method in config.analyses:
        rows = store.rows((keys.cell_id(factors), method), count)
        if rows.chunks and not columns.has_outputs(rows.schema):
            # Every one raised an error. Another cell shows which measures have failed with them.
            others = (x for key, own in store.live.items() if key[1] == method for x in own)
            schema = next((x.schema for x in others if columns.has_outputs(x.schema)), rows.schema)
            rows = replace(rows, schema=schema)
        if rows.chunks:
            found[method] = rows
    return found


def cell_rows(
    store: Store, summariser: summary.Summariser, factors: Factors, goals: Goals
) -> list[dict[str, Any]]:
    """One cell's rows of the summary."""
    count = goals[keys.cell_id(factors)]
    return summariser.cell(factors, stored_rows(store, summariser.config, factors, count))


def finish(store: Store, summariser: summary.Summariser, factors: Factors, goals: Goals) -> Rows:
    """Write a cell's last replications, and summarise it unless that depends on other cells."""
    cell = keys.cell_id(factors)
    own = [(cell, method) for method in summariser.config.analyses]
    for key in own:
        store.flush_one(key)
    if not all(columns.has_outputs(store.rows(key, goals[cell]).schema) for key in own):
        return {}
    return {cell: cell_rows(store, summariser, factors, goals)}


def summarise(
    store: Store, summariser: summary.Summariser, goals: Goals, progress: ProgressFn, known: Rows
) -> pd.DataFrame:
    """Every measure, with its verdict if the config has published values."""
    config, rows = summariser.config, []
    for done, factors in enumerate(config.cells(), 1):
        rows += known.get(keys.cell_id(factors)) or cell_rows(store, summariser, factors, goals)
        progress("Summarising", done, len(config.cells()))
    table = pd.DataFrame(rows, columns=[*config.labels, *summary.COLUMNS])
    return verdicts.judge(config, table) if config.published else table


def assemble(store: Store, config: Config, goals: Goals, table: pd.DataFrame) -> StudyResult:
    """A summary, with what was run, what failed and what is missing."""
    counts, failures, missing = [], [], []
    for key, (labels, count) in wanted(config, goals).items():
        notes = [chunk.notes for chunk in store.rows(key, count).chunks]
        gaps = store.gaps(key, range(count))
        totals = [sum(note[name] for note in notes) for name in _COUNTS[2:]]
        counts.append([*labels.values(), count, count - sum(map(len, gaps)), *totals])
        missing += [[*labels.values(), gap[0], gap[-1]] for gap in gaps]
        problems: dict[str, list[int]] = {}
        for problem, (number, first) in (x for note in notes for x in note["problems"].items()):
            problems.setdefault(problem, [0, first])[0] += number
        in_order = sorted(problems.items(), key=lambda item: item[1][1])
        failures += [[*labels.values(), problem, *numbers] for problem, numbers in in_order]

    def frame(rows: list[list[Any]], *names: str) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=[*config.labels, *names])

    tally = frame(counts, *_COUNTS)
    totals_by_name = {name: int(tally[name].sum()) for name in _COUNTS[:3]}
    state = {"complete": not missing, "counts": totals_by_name, "config": config.written()}
    return StudyResult(
        config,
        table,
        tally,
        frame(failures, "problem", "count", "first"),
        frame(missing, "first", "last"),
        store.record.model_dump() | state,
        store.folder.path,
    )


def publish(store: Store, result: StudyResult) -> None:
    """Write the summaries. The record, which alone says that the run is complete, goes last."""
    folder = store.folder
    folder.remove_summaries()
    record = store.record.model_validate(result.record)
    store.save(record.model_copy(update={"complete": False}))
    disk.write_text(folder.path / "summary.csv", result.to_csv())
    with disk.drafting(folder.path / "summary.parquet") as draft:
        result.summary.to_parquet(draft)
    for name, table in {"counts.csv": result.counts, "failures.csv": result.failures}.items():
        disk.write_text(folder.path / name, reports.spreadsheet_safe(table).to_csv(index=False))
    disk.write_text(folder.path / "report.html", result.to_html())
    store.save(record)
