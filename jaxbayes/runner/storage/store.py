"""The chunks in a folder: which replications are there, and adding more.

Every step is one atomic write or rename, and the chunks in ``replications/`` never overlap, so
the folder is valid wherever a run is killed.
"""

import bisect
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from jaxbayes.core import disk
from jaxbayes.core.errors import InputError
from jaxbayes.runner import columns
from jaxbayes.runner.storage.chunks import Chunk, Stored, label_schema
from jaxbayes.runner.storage.folder import Folder
from jaxbayes.runner.storage.record import Key, Record

# Rows wait for a tenth of the run so far, within these limits, so that a week makes few files.
WAIT_SECONDS = (0.5, 60.0)
_MAX_WAITING_BYTES = 2**22


class Wanted(NamedTuple):
    """What a config asks of one method in one cell."""

    labels: dict[str, Any]
    replications: int


class _Piece(NamedTuple):
    first: int
    table: pa.Table
    seconds: float


class Store:
    """Reads the folder's chunks as they are now. Writing needs the folder's lock."""

    def __init__(self, folder: Folder, record: Record) -> None:
        self.folder = folder
        self._use(record)
        self._damaged: list[Path] = []
        self.live, self.spare = (self._scan(place) for place in (folder.live, folder.spare))
        self._wanted: Mapping[Key, Wanted] = {}
        self._waiting: dict[Key, list[_Piece]] = defaultdict(list)
        self._waiting_bytes = 0
        self._written: dict[Path, pa.Table] = {}
        self._written_bytes = 0
        self._schemas: set[pa.Schema] = set()
        self._began = self._flushed = time.monotonic()

    def stored_keys(self) -> list[Key]:
        """Each cell and method that has rows."""
        return [key for key in self.live | self.spare if self.chunks(key)]

    def chunks(self, key: Key) -> list[Chunk]:
        """All that is stored, including what is set aside."""
        return self.live.get(key, []) + self.spare.get(key, [])

    def rows(self, key: Key, count: int) -> Stored:
        """The first ``count`` replications."""
        chunks = [chunk for chunk in self.live.get(key, []) if chunk.first < count]
        return Stored(chunks, count, _schema(chunks), self._written)

    def gaps(self, key: Key, wanted: range) -> list[range]:
        """The replications that are not in ``replications/``."""
        return uncovered(wanted, self.live.get(key, []))

    def save(self, record: Record) -> None:
        """Write a record that keeps every stored cell and method in its place."""
        disk.write_text(self.folder.record_file, record.text())
        self._use(record)

    def arrange(self, wanted: Mapping[Key, Wanted]) -> None:
        """Make ``replications/`` hold these rows and no others. The rest are set aside."""
        self._wanted = wanted
        self.folder.live.mkdir(exist_ok=True)
        self.folder.remove_drafts()
        while self._damaged:
            self._damaged.pop().unlink()
        for key, chunks in self.live.items():
            for chunk in [chunk for chunk in chunks if not self._fits(key, chunk)]:
                chunks.remove(chunk)
                others = [x for x in self.spare[key] if x.path.name != chunk.path.name]
                self.spare[key] = [*others, chunk.moved(self.folder.spare)]
        for key, chunks in self.spare.items():
            for chunk in list(chunks):
                if self._fits(key, chunk) and self._gaps_in(key, chunk) == [_span(chunk)]:
                    self._insert(key, chunk.moved(self.folder.live))
                    chunks.remove(chunk)
                    continue
                self.copy(key, chunk)
                if not self._gaps_in(key, chunk):
                    chunk.path.unlink()
                    chunks.remove(chunk)
        self.list_columns()

    def copy(self, key: Key, chunk: Chunk) -> None:
        """Take from any chunk the wanted rows that are not here."""
        count = self._wanted[key].replications if key in self._wanted else 0
        for gap in self.gaps(key, range(chunk.first, min(chunk.end, count))):
            table = chunk.read(chunk.schema.names).slice(gap.start - chunk.first, len(gap))
            seconds = chunk.notes["seconds"] * len(gap) / len(_span(chunk))
            self._write(key, [_Piece(gap.start, _without_empty_columns(table), seconds)])

    def add(self, key: Key, first: int, table: pa.Table, seconds: float) -> None:
        """Take new rows. They wait in memory until they are flushed."""
        self._waiting[key].append(_Piece(first, table, seconds))
        self._waiting_bytes += table.get_total_buffer_size()

    def flush_if_due(self) -> None:
        """Write the waiting rows, if they are many or have waited long."""
        now, (least, most) = time.monotonic(), WAIT_SECONDS
        patience = min(max((now - self._began) / 10, least), most)
        if self._waiting_bytes > _MAX_WAITING_BYTES or now - self._flushed >= patience:
            self.flush()

    def flush(self) -> None:
        """Write the waiting rows."""
        for key in list(self._waiting):
            self.flush_one(key)
        self._flushed = time.monotonic()

    def flush_one(self, key: Key) -> None:
        """Write one cell and method's waiting rows: a chunk for each consecutive run of them."""
        runs: list[list[_Piece]] = []
        # Taken first, so that a flush which is interrupted and repeated writes no row twice.
        for piece in sorted(self._waiting.pop(key, []), key=lambda piece: piece.first):
            if not runs or runs[-1][-1].first + len(runs[-1][-1].table) < piece.first:
                runs.append([])
            runs[-1].append(piece)
            self._waiting_bytes -= piece.table.get_total_buffer_size()
        for run in runs:
            self._write(key, run)

    def list_columns(self, *coming: pa.Schema) -> None:
        """Where chunks differ in their columns, put a file with all of them, and no rows, first."""
        chunks = sorted((x for own in self.live.values() for x in own), key=lambda x: x.path.name)
        schemas = list(dict.fromkeys([*(chunk.schema for chunk in chunks), *coming]))
        self._schemas = set(schemas)
        if len(schemas) > 1:
            labels = label_schema(next(iter(self._wanted.values())).labels)
            empty = pa.schema([*labels, *columns.unified(schemas)]).empty_table()
            with disk.drafting(self.folder.columns_file) as draft:
                pq.write_table(empty, draft)
        else:
            self.folder.columns_file.unlink(missing_ok=True)

    def _use(self, record: Record) -> None:
        self.record = record
        self._cells = {cell.id: number for number, cell in enumerate(record.cells)}
        self._methods = {name: number for number, name in enumerate(record.methods)}

    def _scan(self, place: Path) -> dict[Key, list[Chunk]]:
        cells, methods = list(self._cells), list(self._methods)
        found: dict[Key, list[Chunk]] = defaultdict(list)
        for path in self.folder.chunk_files(place):
            if (chunk := Chunk.open(path)) is None:
                self._damaged.append(path)
                continue
            if chunk.cell >= len(cells) or chunk.method >= len(methods):
                raise _foreign(path)
            own = found[cells[chunk.cell], methods[chunk.method]]
            if place == self.folder.live and own and own[-1].end > chunk.first:
                raise _foreign(path)
            own.append(chunk)
        return found

    def _fits(self, key: Key, chunk: Chunk) -> bool:
        wanted = self._wanted.get(key)
        if wanted is None or chunk.end > wanted.replications:
            return False
        return set(chunk.labels) == set(label_schema(wanted.labels))

    def _gaps_in(self, key: Key, chunk: Chunk) -> list[range]:
        return self.gaps(key, _span(chunk))

    def _insert(self, key: Key, chunk: Chunk) -> None:
        bisect.insort(self.live[key], chunk, key=lambda x: x.first)

    def _write(self, key: Key, run: list[_Piece]) -> None:
        table = columns.stacked([piece.table for piece in run])
        if table.schema not in self._schemas:
            self.list_columns(table.schema)
        place = self._cells[key[0]], self._methods[key[1]], run[0].first
        seconds = sum(piece.seconds for piece in run)
        labels = self._wanted[key].labels
        chunk = Chunk.write(self.folder.live, place, labels, table, seconds)
        self._insert(key, chunk)
        if self._written_bytes > _MAX_WAITING_BYTES:
            self._written, self._written_bytes = {}, 0
        self._written[chunk.path] = table
        self._written_bytes += table.get_total_buffer_size()


def uncovered(wanted: range, chunks: Iterable[Chunk]) -> list[range]:
    """The parts of a range that are in none of the chunks."""
    gaps, reached = [], wanted.start
    for chunk in sorted(chunks, key=lambda x: x.first):
        gaps.append(range(reached, min(chunk.first, wanted.stop)))
        reached = max(reached, chunk.end)
    return [gap for gap in [*gaps, range(reached, wanted.stop)] if gap]


def _span(chunk: Chunk) -> range:
    return range(chunk.first, chunk.end)


def _schema(chunks: list[Chunk]) -> pa.Schema:
    schemas = list({id(chunk.schema): chunk.schema for chunk in chunks}.values())
    return schemas[0] if len(schemas) == 1 else columns.unified(schemas)


def _without_empty_columns(table: pa.Table) -> pa.Table:
    """As if these rows had been run alone."""
    return table.select([x for x in table.column_names if table[x].null_count < len(table)])


def _foreign(path: Path) -> InputError:
    return InputError(
        f"{path} does not belong with the other results there. Move it away; to join runs, use "
        "`jaxbayes merge`."
    )
