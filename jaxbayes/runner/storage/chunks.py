"""A Parquet file that holds consecutive replications of one method in one cell."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from jaxbayes.core import disk
from jaxbayes.core.errors import InputError
from jaxbayes.runner import columns
from jaxbayes.runner.measures.tally import Window

NAME = re.compile(r"cell-(\d+)-method-(\d+)-(\d+)-(\d+)\.parquet")
_NOTES = "jaxbayes"
_MAX_PROBLEMS = 20


@dataclass(frozen=True)
class Chunk:
    """``cell`` and ``method`` are positions in the lists of ``run.json``."""

    path: Path
    cell: int
    method: int
    first: int
    end: int
    labels: pa.Schema
    """The factors, ``replication`` and ``method``."""
    schema: pa.Schema
    """The other columns."""
    notes: dict[str, Any]
    """The ``seconds``, the counts ``failed`` and ``redone``, and the ``problems``."""

    @classmethod
    def write(
        cls,
        folder: Path,
        place: tuple[int, int, int],
        labels: dict[str, Any],
        table: pa.Table,
        seconds: float,
    ) -> Chunk:
        """Store rows, where ``place`` is the cell, the method and the first replication."""
        cell, method, first = place
        end = first + len(table)
        path = folder / f"cell-{cell:06}-method-{method:03}-{first:010}-{end - 1:010}.parquet"
        notes = {"seconds": seconds, **_problems(table, first)}
        fields = label_schema(labels)
        zeros = pa.array(np.zeros(len(table), np.int8))
        leading = {
            name: pa.DictionaryArray.from_arrays(zeros, [labels[name]], safe=False)
            if name in labels
            else pa.array(np.arange(first, end))
            for name in fields.names
        }
        whole = pa.table([*leading.values(), *table.columns], [*leading, *table.column_names])
        options = {
            # Random numbers do not compress.
            "compression": "none",
            "use_dictionary": [*labels, columns.FAILURE],
            "column_encoding": {"replication": "DELTA_BINARY_PACKED"},
            "write_statistics": False,
            # Without Arrow's own schema, labels are read as plain values and not as categories.
            "store_schema": False,
        }
        with disk.drafting(path) as draft, pq.ParquetWriter(draft, whole.schema, **options) as file:
            file.write_table(whole)
            file.add_key_value_metadata({_NOTES: json.dumps(notes | {"labels": len(fields)})})
        return cls(path, cell, method, first, end, fields, _shared(table.schema), notes)

    @classmethod
    def open(cls, path: Path) -> Chunk | None:
        """None for a file that is damaged, as by a copy that was cut short."""
        match = NAME.fullmatch(path.name)
        assert match is not None
        cell, method, first, last = map(int, match.groups())
        try:
            footer = pq.read_metadata(path)
        except pa.ArrowInvalid:
            return None
        notes = json.loads(footer.metadata[_NOTES.encode()])
        fields, split = list(footer.schema.to_arrow_schema()), notes.pop("labels")
        labels, schema = (_shared(pa.schema(part)) for part in (fields[:split], fields[split:]))
        return cls(path, cell, method, first, last + 1, labels, schema, notes)

    def read(self, names: list[str]) -> pa.Table:
        """Some of the columns."""
        try:
            with pq.ParquetFile(self.path) as file:
                return file.read(names, use_threads=False)
        except (pa.ArrowInvalid, OSError) as error:
            raise InputError(
                f"Cannot read {self.path}: {error}. Delete it, and run the study to redo it."
            ) from error

    def moved(self, folder: Path) -> Chunk:
        """Move the file to another folder."""
        folder.mkdir(exist_ok=True)
        return replace(self, path=self.path.replace(folder / self.path.name))


@dataclass(frozen=True)
class Stored:
    """The first ``count`` replications of one method in one cell, as far as they are stored."""

    chunks: list[Chunk]
    count: int
    schema: pa.Schema
    in_memory: Mapping[Path, pa.Table]
    """The rows of chunks that were just written, which need not be read back."""

    def windows(self, names: list[str], size: int) -> Iterator[Window]:
        """These columns as floats, in windows that ignore where the chunks begin."""
        waiting, held = self.chunks[::-1], None
        for first in range(0, self.count, size):
            end = min(first + size, self.count)
            values = np.full((len(names), end - first), np.nan)
            absent = np.ones(values.shape, bool)
            stored = np.zeros(end - first, bool)
            while waiting and (chunk := waiting[-1]).first < end:
                held = self._floats(chunk, names) if held is None else held
                low, high = max(first, chunk.first), min(end, chunk.end)
                stored[low - first : high - first] = True
                for row, column in held.items():
                    part = column.slice(low - chunk.first, high - low)
                    values[row, low - first : high - first] = part.to_numpy()
                    absent[row, low - first : high - first] = part.null_count and part.is_null()
                if chunk.end > end:
                    break
                waiting.pop()
                held = None
            yield Window(
                dict(zip(names, values, strict=True)), stored, dict(zip(names, absent, strict=True))
            )

    def _floats(self, chunk: Chunk, names: list[str]) -> dict[int, pa.ChunkedArray]:
        own = set(chunk.schema.names)
        table = self.in_memory.get(chunk.path)
        if table is None:
            table = chunk.read([name for name in names if name in own])
        rows = {row: table[name] for row, name in enumerate(names) if name in own}
        return {row: _as_floats(column) for row, column in rows.items()}


def label_schema(labels: dict[str, Any]) -> pa.Schema:
    """The columns that identify a row: the factors, ``replication``, and any ``method``."""
    types = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
    factors = {name: types[type(level)] for name, level in labels.items() if name != "method"}
    method = {"method": pa.string()} if "method" in labels else {}
    return _shared(pa.schema(factors | {"replication": pa.int64()} | method))


@lru_cache(maxsize=1024)
def _shared(schema: pa.Schema) -> pa.Schema:
    """One object for equal schemas, of which a long run has thousands."""
    return schema


def _as_floats(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)


def _is_nan(column: pa.ChunkedArray) -> np.ndarray | bool:
    if not pa.types.is_floating(column.type):
        return False
    return np.isnan((column.fill_null(0) if column.null_count else column).to_numpy())


def _problems(table: pa.Table, first: int) -> dict[str, Any]:
    """A replication has failed if it raised an error, or if an output is NaN throughout."""
    groups = columns.grouped(table.column_names)
    failed = np.zeros(len(table), bool)
    problems: dict[str, list[int]] = {}

    def note(problem: str, rows: np.ndarray) -> None:
        problem = problem if len(problems) < _MAX_PROBLEMS else "Other errors"
        problems.setdefault(problem, [0, first + int(rows[0])])[0] += len(rows)
        failed[rows] = True

    if columns.FAILURE in groups:
        texts = table[columns.FAILURE].to_pandas()
        for text, rows in texts.groupby(texts, sort=False).indices.items():
            note(text, rows)
    for name in filter(columns.is_output, groups):
        absent = ~failed
        for column in map(table.column, groups[name]):
            if absent.any():
                absent &= _is_nan(column)
        if absent.any():
            note(f"The output {name} is NaN", np.flatnonzero(absent))
    redone = table[columns.ROBUST].fill_null(False).to_numpy() if columns.ROBUST in groups else []
    return {"failed": int(failed.sum()), "redone": int(np.sum(redone)), "problems": problems}
