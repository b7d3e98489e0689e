"""`export_data`: the simulated data sets as tables, for methods in other languages."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from jaxbayes.core import disk
from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.runner import columns, config_reader, keys, reports
from jaxbayes.runner.config import Factors, lies_in
from jaxbayes.runner.execution import plain
from jaxbayes.runner.execution.engine import Engine
from jaxbayes.runner.execution.schedule import ProgressFn, no_progress
from jaxbayes.runner.fields import listed
from jaxbayes.runner.storage.record import CellRecord, conflict
from jaxbayes.runner.stored import StoredRun
from jaxbayes.runner.study import Simulated, Study

_WRITERS = {"csv": csv.CSVWriter, "parquet": parquet.ParquetWriter}
_INDEX = "cells.csv"


def export_data(
    folder: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    where: Mapping[str, Any] | None = None,
    format: str = "csv",
    config: str | PathLike[str] | None = None,
    overwrite: bool = False,
    progress: ProgressFn = no_progress,
) -> pd.DataFrame:
    """Simulate a run's data sets again, exactly, and write them to ``out``.

    Returns the index, which is also written as ``cells.csv``: each cell's factors, and the files
    that hold its ``data`` and ``truth``. Cells that share their data share those files.

    Parameters
    ----------
    out
        The default is ``data`` inside the run's folder.
    where
        A level, or a list of them, for any factors. The default is every cell.
    format
        ``"csv"`` or ``"parquet"``.
    config
        Where the config file is, if it has moved.
    """
    check_choice("format", format, _WRITERS)
    run = StoredRun(folder, config)
    target = run.folder.path / "data" if out is None else Path(out)
    selection = {name: listed(levels) for name, levels in (where or {}).items()}
    config_reader.check_where(run.config, selection, "where")
    cells = [cell for cell in run.config.cells() if lies_in(cell, selection)]
    with run.modules(run.config) as modules:
        study = Study(run.config, modules)
        engine = Engine(study, partial(plain.answer, study))
        _check_unchanged(run, engine, cells)
        sharing: dict[str, list[Factors]] = {}
        for cell in cells:
            own = {name: cell[name] for name in study.simulate.factors}
            sharing.setdefault(keys.cell_id(own), []).append(cell)
        files = [
            {name: f"{name}-{number}.{format}" for name in next(_tables(engine, group[0], 1))}
            for number, group in enumerate(sharing.values(), 1)
        ]
        _prepare(target, [_INDEX, *(name for own in files for name in own.values())], overwrite)
        rows, digests = [], {cell.id: cell.simulate_digest for cell in run.record.cells}
        for done, (group, own) in enumerate(zip(sharing.values(), files, strict=True), 1):
            count = max(run.goals[keys.cell_id(cell)] for cell in group)
            paths = {name: target / file for name, file in own.items()}
            _write(_tables(engine, group[0], count), paths, _WRITERS[format])
            rows += [cell | own | {"digest": digests[keys.cell_id(cell)]} for cell in group]
            progress("Writing", done, len(files))
    index = pd.DataFrame(rows)
    disk.write_text(target / _INDEX, reports.spreadsheet_safe(index).to_csv(index=False))
    return index


def _check_unchanged(run: StoredRun, engine: Engine, cells: list[Factors]) -> None:
    now = run.record.model_copy(update=engine.provenance()._asdict())
    planned = [CellRecord.of(plan, 0) for plan in engine.plan(cells, methods=())]
    method = next(iter(run.config.analyses))
    if problem := conflict(run.record, now, planned, [(cell.id, method) for cell in planned]):
        raise InputError(f"Cannot export {run.folder.path}, because {problem}. Undo that first.")


def _prepare(target: Path, names: list[str], overwrite: bool) -> None:
    for name in names:
        if (target / name).exists() and not overwrite:
            raise InputError(f"{target / name} exists. Choose another --out, or pass --overwrite.")
    try:
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror}.") from error
    # It is written last, so that it never describes an export that was cut short.
    (target / _INDEX).unlink(missing_ok=True)


def _write(blocks: Iterator[dict[str, pa.Table]], paths: dict[str, Path], writer_fn: Any) -> None:
    with ExitStack() as cleanup:
        writers: dict[str, Any] = {}
        for tables in blocks:
            for name, table in tables.items():
                if name not in writers:
                    draft = cleanup.enter_context(disk.drafting(paths[name]))
                    writers[name] = cleanup.enter_context(writer_fn(str(draft), table.schema))
                writers[name].write_table(table)


def _tables(engine: Engine, factors: Factors, count: int) -> Iterator[dict[str, pa.Table]]:
    for wanted, rows in engine.simulate(factors, count):
        numbers = np.setdiff1d(wanted, list(rows.failures))
        yield _as_tables(plain.rows(rows.values, numbers - rows.first), numbers)


def _as_tables(simulated: Simulated, numbers: np.ndarray) -> dict[str, pa.Table]:
    """Arrays of one length share a table, with a row for each element of their first axis."""
    by_length: dict[int, dict[str, np.ndarray]] = {}
    for path, array in columns.named_leaves(simulated.data, "data").items():
        short = path.removeprefix("data.")
        name = short if short.isidentifier() and short not in ("replication", "row") else path
        by_length.setdefault(array.shape[1] if array.ndim > 1 else 0, {})[name] = array
    scalars = by_length.pop(0, {})
    tables = {}
    for place, length in enumerate(sorted(by_length, reverse=True) or [1]):
        arrays = {
            name: x.reshape(len(numbers) * length, *x.shape[2:])
            for name, x in by_length.get(length, {}).items()
        }
        if not place:
            arrays |= {name: x.repeat(length) for name, x in scalars.items()}
        index = {"replication": numbers.repeat(length), "row": np.tile(range(length), len(numbers))}
        tables[f"data{place + 1 if place else ''}"] = pa.table(index | columns.flattened(arrays))
    if truth := columns.stored_truth(simulated.truth, leading=1):
        tables["truth"] = pa.table({"replication": numbers} | columns.flattened(truth))
    return tables
