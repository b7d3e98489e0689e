"""The folder itself: who may write to it, and which of its files are ours."""

from collections.abc import Iterator
from pathlib import Path

import filelock

from jaxbayes.core import disk
from jaxbayes.core.errors import InputError
from jaxbayes.runner.storage import chunks
from jaxbayes.runner.storage.record import Record

SUMMARIES = ("summary.csv", "summary.parquet", "counts.csv", "failures.csv", "report.html")


class BusyError(InputError):
    """Another run holds the folder."""


class Folder:
    """Holds ``run.json``, ``replications/`` and the `SUMMARIES`."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give a folder for the output.")
        self.path = path
        self.record_file = path / "run.json"
        self.live = path / "replications"
        # Parquet readers skip a name with an underscore, and take the columns from the first file.
        self.spare = self.live / "_set_aside"
        self.columns_file = self.live / "all-columns.parquet"
        # The system frees this lock however the process ends.
        self._lock = filelock.FileLock(path / ".lock", blocking=False, thread_local=False)

    @property
    def is_locked(self) -> bool:
        """Whether we hold the folder."""
        return self._lock.is_locked

    def lock(self) -> None:
        """Create the folder if need be, and keep other runs out of it."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout as error:
            raise BusyError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --out."
            ) from error
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.path}: {error.strerror}. Choose another --out."
            ) from error

    def unlock(self) -> None:
        """Let other runs in."""
        self._lock.release(force=True)

    def record(self) -> Record | None:
        """The record, or None if a run may start here without replacing anything."""
        if self.record_file.exists():
            return Record.read(self.record_file)
        for path in self._results():
            raise InputError(
                f"{self.path} holds {path.name} but no run.json. Choose another --out, or pass "
                "--overwrite to replace it."
            )
        return None

    def chunk_files(self, folder: Path) -> list[Path]:
        """The chunks in `live` or in `spare`."""
        return sorted(x for x in folder.glob("cell-*") if chunks.NAME.fullmatch(x.name))

    def remove_summaries(self) -> None:
        """They are about to be out of date."""
        for name in SUMMARIES:
            (self.path / name).unlink(missing_ok=True)

    def remove_drafts(self) -> None:
        """Those that a killed run left."""
        patterns = [(self.path, name) for name in (*SUMMARIES, self.record_file.name)]
        for folder, name in [*patterns, (self.live, "*.parquet")]:
            for draft in folder.glob(disk.DRAFTS.replace("*", name)):
                draft.unlink()

    def clear(self) -> None:
        """Remove our files and no others. The record goes last, so that no chunk outlives it."""
        for path in [*self._results(), self.record_file]:
            path.unlink(missing_ok=True)

    def _results(self) -> Iterator[Path]:
        named = [*(self.path / name for name in SUMMARIES), self.columns_file]
        yield from filter(Path.exists, named)
        yield from self.chunk_files(self.live) + self.chunk_files(self.spare)
