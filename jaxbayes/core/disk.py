"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFTS = ".*.partial"


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Give a file to write, and put it in place of ``path`` once it is safely on the disk."""
    # Parquet readers skip names that begin with a dot.
    draft = path.with_name(DRAFTS.replace("*", path.name))
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else str(error)
        raise OSError(f"Cannot write {path}: {reason}.") from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, whole."""
    with drafting(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def sync_folder(folder: Path) -> None:
    """Make a replacement in this folder outlast a loss of power. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
