"""Progress on standard error: a bar on a terminal, and plain lines elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TaskID, TimeElapsedColumn


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function to call with the phase, the work done and the work in all."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _line_printer()
        return
    tasks: dict[str, TaskID] = {}
    with Progress(*Progress.get_default_columns(), TimeElapsedColumn(), console=console) as bars:

        def update(phase: str, done: int, total: int) -> None:
            if phase not in tasks:
                tasks[phase] = bars.add_task(phase, total=total)
            bars.update(tasks[phase], completed=done)

        yield update


def _line_printer() -> Callable[[str, int, int], None]:
    printed = set()

    def update(phase: str, done: int, total: int) -> None:
        tenths = 10 * done // total
        if tenths and (phase, tenths) not in printed:
            printed.add((phase, tenths))
            print(f"{phase:<9} [{'#' * tenths:<10}] {done / total:4.0%}", file=sys.stderr)

    return update
