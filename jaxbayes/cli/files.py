"""What the commands that analyse a user's file have in common."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import jax
import platformdirs
import typer

from jaxbayes.core.errors import InputError, check_choice

DataFile = Annotated[Path, typer.Argument(help="A CSV, TSV, Excel or Parquet file.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of an Excel file.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, if it is ambiguous: . or ,")]
Plot = Annotated[Path | None, typer.Option(help="Draw to this PNG, PDF or SVG file.")]
Seed = Annotated[int, typer.Option(help="The random seed.")]

_CACHE_BYTES = 2**29


@contextmanager
def reading() -> Iterator[None]:
    """Report a fault in the file as bad input."""
    from jaxbayes.data import TableError

    try:
        yield
    except TableError as error:
        raise InputError(str(error)) from error


@contextmanager
def about(path: Path | None) -> Iterator[None]:
    """Say which of a command's files is at fault."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def check_outputs(plot: Path | None, outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse, before any work, a file that could not be written or that would replace another."""
    if plot:
        check_choice("plot format", plot.suffix.lower(), (".png", ".pdf", ".svg"))
    taken = [path for path in inputs if path]
    for path in filter(None, [plot, *outputs]):
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"Cannot write {path}: name a file in a folder that exists.")
        for other in taken:
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise InputError(f"Writing {path} would replace {other}. Choose another name.")
        taken.append(path)


@contextmanager
def drawing(path: Path, size: tuple[float, float]) -> Iterator[Any]:
    """A figure, which is saved when it has been drawn."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, dpi=150, layout="constrained")
    yield figure
    figure.savefig(path)


def keep_compilations() -> None:
    """Store compiled programs on disk, so that a command starts quickly when it is run again."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("jaxbayes"))
        jax.config.update("jax_compilation_cache_max_size", _CACHE_BYTES)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
