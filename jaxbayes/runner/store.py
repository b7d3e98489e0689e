"""A run's output folder."""

import json
import platform
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from jaxbayes.core.errors import InputError
from jaxbayes.core.text import element_names
from jaxbayes.runner.config import Config
from jaxbayes.runner.plan import Cell, method_stages

FORMAT_VERSION = 1
_PART_PATTERN = "cell-[0-9]*.parquet"


class Store:
    """Holds ``replications/``, ``summary.csv`` and ``run.json``. Each file appears whole."""

    def __init__(self, folder: Path, *, overwrite: bool) -> None:
        self.folder = folder
        self._parts = folder / "replications"
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give a folder for the output.")
        if self._own_files() and not overwrite:
            raise InputError(
                f"{folder} already holds results. Choose another --out, or pass --overwrite."
            )

    def begin(self, config: Config, cells: list[Cell], num_workers: int) -> None:
        """Replace any earlier results with the record of a run that is not yet complete."""
        self._schema = _schema(config, cells)
        self._record = _record(config, cells, num_workers)
        try:
            self._parts.mkdir(parents=True, exist_ok=True)
            for path in self._own_files():
                path.unlink()
            self._write_record(complete=False)
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.folder}: {error.strerror}. Choose another --out."
            ) from error

    def add(self, cell: Cell, outputs: Mapping[str, Mapping[str, np.ndarray]]) -> None:
        """Write one cell's replications, for every method."""
        tables = [self._table(cell, method, values) for method, values in outputs.items()]
        path = self._parts / f"cell-{cell.number:06}.parquet"
        _replace(path, lambda draft: pq.write_table(pa.concat_tables(tables), draft))

    def finish(self, summary: pd.DataFrame) -> None:
        """Write the summary, and mark the run complete."""
        safe = summary.map(_as_text).rename(columns=_as_text)
        _replace(self.folder / "summary.csv", lambda draft: safe.to_csv(draft, index=False))
        self._write_record(complete=True)

    def _own_files(self) -> list[Path]:
        named = [self.folder / "run.json", self.folder / "summary.csv"]
        return [path for path in named if path.exists()] + list(self._parts.glob(_PART_PATTERN))

    def _write_record(self, *, complete: bool) -> None:
        text = json.dumps(self._record | {"complete": complete}, indent=2)
        _replace(self.folder / "run.json", lambda draft: draft.write_text(text + "\n"))

    def _table(self, cell: Cell, method: str, outputs: Mapping[str, np.ndarray]) -> pa.Table:
        count = len(next(iter(outputs.values())))
        columns = {name: pa.repeat(level, count) for name, level in cell.factors.items()}
        columns |= {"replication": np.arange(count)}
        if "method" in self._schema.names:
            columns["method"] = pa.repeat(method, count)
        for name, values in outputs.items():
            names = element_names(name, values.shape[1:])
            columns |= dict(zip(names, values.reshape(count, -1).T, strict=True))
        arrays = [
            pa.array(columns[field.name]).cast(field.type, safe=False)
            if field.name in columns
            else pa.nulls(count, field.type)
            for field in self._schema
        ]
        return pa.Table.from_arrays(arrays, schema=self._schema)


def _schema(config: Config, cells: list[Cell]) -> pa.Schema:
    """The columns of all cells and methods together, so that the parts read as one table."""
    labels = {name: pa.scalar(levels[0]).type for name, levels in config.levels.items()}
    labels["replication"] = pa.int64()
    dtypes: dict[str, np.dtype] = {}
    for stage in method_stages(cells):
        for name, leaf in stage.result.items():
            if name in (*labels, "method"):
                raise InputError(f"The output {name!r} has the name of a column. Rename it.")
            for column in element_names(name, leaf.shape):
                dtypes[column] = np.promote_types(dtypes.get(column, leaf.dtype), leaf.dtype)
    return pa.schema(labels | {name: pa.from_numpy_dtype(dtype) for name, dtype in dtypes.items()})


def _record(config: Config, cells: list[Cell], num_workers: int) -> dict[str, Any]:
    packages = ("jaxbayes", "jax", "jaxlib", "blackjax", "numpyro", "numpy")
    versions = {name: metadata.version(name) for name in packages}
    return {
        "format_version": FORMAT_VERSION,
        "config": config.model_dump(),
        "versions": versions | {"python": platform.python_version()},
        "hardware": {
            "platform": jax.default_backend(),
            "device": jax.local_devices()[0].device_kind,
            "machine": platform.machine(),
            "workers": num_workers,
            "precision": str(jax.numpy.result_type(float)),
        },
        "cells": [
            {
                "factors": cell.factors,
                "simulate_width": cell.simulate.stage.width,
                "method_widths": {name: task.stage.width for name, task in cell.methods.items()},
            }
            for cell in cells
        ],
    }


def _replace(path: Path, write_fn: Callable[[Path], object]) -> None:
    # Parquet readers skip names that begin with a dot.
    draft = path.with_name(f".{path.name}.partial")
    write_fn(draft)
    draft.replace(path)


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a label as a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
