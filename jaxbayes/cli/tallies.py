"""Counts that are typed or in a file, and the tables that result."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer
lazy import pandas as pd

from jaxbayes.cli import files, output
from jaxbayes.core.errors import InputError

if TYPE_CHECKING:
    from jaxbayes.data import Selection
    from jaxbayes.inference.tables import Tabular

# So that a negative count reaches its own message, and is not taken for an option.
SETTINGS = {"ignore_unknown_options": True}
Given = Annotated[list[str], typer.Argument(metavar="COUNTS|FILE", help="The counts, or a file.")]
Columns = Annotated[
    list[str] | None, typer.Option("--column", help="A column of the file. Repeat it, in order.")
]
Label = Annotated[str | None, typer.Option(help="A column of names. Default: the row.")]
Level = Annotated[float, typer.Option(help="The probability of an interval.")]
Out = Annotated[Path | None, typer.Option(help="Write every row to this CSV file.")]


@dataclass(frozen=True)
class Tallies:
    """Numbers ``(row, column)``. Typed ones are a single row, with no labels."""

    values: np.ndarray
    names: Sequence[str] = ()
    rows: Any = None
    labels: list[str] | None = None
    notes: tuple[str, ...] = ()

    @property
    def table(self) -> np.ndarray:
        """The file's rows, or the vector that was typed."""
        return self.values[0] if self.rows is None else self.values

    @contextmanager
    def by_row(self) -> Iterator[None]:
        """Restate a fault at an index as one in a row of the file."""
        from jaxbayes.methods.checks import ElementError

        try:
            yield
        except ElementError as error:
            where = (
                f" in row {self.rows[error.index[0]]}"
                if self.rows is not None and error.index
                else ""
            )
            raise InputError(f"{error.problem}{where}.") from None


def read(
    given: list[str],
    roles: Sequence[str],
    columns: list[str] | None,
    label: str | None,
    out: Path | None,
    sheet: str | None,
    decimal: str | None,
    *,
    is_whole: bool = False,
) -> Tallies:
    """A number for each of ``roles``, which are also the default columns. No roles take any.

    With ``is_whole``, the rows make one table, and none may be left out.
    """
    for option in (x for x in given if x.startswith("--")):
        raise InputError(f"No such option: {option}")
    if len(given) > 1 or not (Path(given[0]).exists() or Path(given[0]).suffix[1:].isalpha()):
        files.check_outputs(None, [out], [])
        values = numbers("The counts", given)
        if roles and len(values) != len(roles):
            raise InputError(f"Give a file, or {len(roles)} counts: {', '.join(roles)}.")
        return Tallies(np.array([values]))
    from jaxbayes.data import read_table

    files.check_outputs(None, [out], [Path(given[0])])
    if roles and len(columns or roles) != len(roles):
        raise InputError(f"Give --column {len(roles)} times, for {', '.join(roles)}.")
    with files.reading():
        table = read_table(Path(given[0]), sheet=sheet, decimal=decimal)
        taken = label and table.resolve(label)
        names = list(columns or roles or (x for x in table.numeric_names() if x != taken))
        chosen = table.select(names, labels=[label] if label else [])
    frame, notes = chosen.frame, list(chosen.notes)
    if chosen.num_dropped and is_whole:
        raise InputError(f"{notes[-1]} A table needs every cell. Write 0 where none was seen.")
    if not (columns or roles):
        _check_all_are_data(frame[names])
        notes.append(
            f"Read the columns {', '.join(map(repr, names))}. Choose others with --column."
        )
    for note in notes:
        output.say(note)
    labels = list(frame[label].astype(str)) if label else [f"row {x}" for x in frame.index]
    return Tallies(frame[names].to_numpy(), names, frame.index, labels, tuple(notes))


def _check_all_are_data(frame: pd.DataFrame) -> None:
    """Refuse a column that numbers the rows or adds up the others."""
    for name, column in frame.items():
        is_numbering = len(frame) > 3 and column.iloc[0] in (0, 1) and (np.diff(column) == 1).all()
        is_total = frame.shape[1] > 2 and len(frame) > 1 and column.any()
        if is_numbering or (is_total and np.allclose(2 * column, frame.sum(axis=1), rtol=1e-12)):
            raise InputError(
                f"{name!r} seems to {'number the rows' if is_numbering else 'be a total'}. "
                "Name the columns to read with --column."
            )


def selected(
    file: Path, sheet: str | None, decimal: str | None, *names: Any, **more: Any
) -> Selection:
    """`Table.select` of a file, with its notes said."""
    from jaxbayes.data import read_table

    with files.reading():
        chosen = read_table(file, sheet=sheet, decimal=decimal).select(*names, **more)
    for note in chosen.notes:
        output.say(note)
    return chosen


def numbers(what: str, texts: Sequence[str]) -> list[float]:
    """Numbers apart by spaces, or all in one text with commas."""
    try:
        return [float(x) for x in (texts[0].split(",") if len(texts) == 1 else texts)]
    except ValueError:
        raise InputError(
            f"{what} must be numbers with no thousands separator, not {' '.join(texts)!r}."
        ) from None


def show(found: Tabular, as_json: bool, out: Path | None = None, **more: Any) -> None:
    """A result's table, with ``more`` in its JSON."""
    rows = found.summary().reset_index(names="label")
    if out:
        from jaxbayes.runner.reports import spreadsheet_safe

        spreadsheet_safe(rows).to_csv(out, index=False)
    if as_json:
        output.print_json({"rows": output.records(rows), "notes": found._remarks()} | more)
    else:
        print(found)
