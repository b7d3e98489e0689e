"""What commands print."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

lazy import pandas as pd

from jaxbayes.core.text import with_nulls

if TYPE_CHECKING:
    from jaxbayes.runner.result import StudyResult


@contextmanager
def working() -> Iterator[Callable[[str, int, int], None]]:
    """Show progress, and keep whatever a study prints out of the table or the JSON."""
    from jaxbayes.cli.progress import progress_display

    # Programs that it starts write to the descriptor, and not to `sys.stdout`.
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr), progress_display() as progress:
            yield progress
    finally:
        os.dup2(original, 1)
        os.close(original)


def say(message: str) -> None:
    """A remark that is not part of the result."""
    print(message, file=sys.stderr)


def print_json(document: dict[str, Any]) -> None:
    """One document, on standard output."""
    print(json.dumps(document, indent=2, allow_nan=False))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows, with null for any number that is not finite."""
    return [with_nulls(row) for row in table.to_dict("records")]


def cells(result: StudyResult) -> list[dict[str, Any]]:
    """The summary, as JSON."""
    from jaxbayes.runner import reports

    return reports.as_json(result.config, result.summary)


def show(result: StudyResult, as_json: bool) -> None:
    """A study's tables, or all that is known of it as JSON."""
    if not as_json:
        print(result)
        return
    document = {"out": str(result.folder), "complete": result.complete, "cells": cells(result)}
    tables = {"counts": result.counts, "failures": result.failures, "missing": result.missing}
    print_json(document | {name: records(table) for name, table in tables.items()})
