"""Running a study's blocks on all workers, with few of them in memory at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxbayes.core.devices import Workers
from jaxbayes.runner.plan import Cell, PlainStage, Task, method_stages

Outputs = dict[str, np.ndarray]
ProgressFn = Callable[[str, int, int], None]
"""Called with the phase, the work done and the work in all."""


class _Block(NamedTuple):
    cell: Cell
    method: str
    size: int
    future: Future[Outputs]


def try_plain_methods(cells: list[Cell], workers: Workers, progress: ProgressFn) -> None:
    """Run one replication of each method that is not traced, to learn its outputs."""

    def trial(cell: Cell, task: Task) -> None:
        task.run(0, cell.simulate.run(0))

    firsts = {task.stage: (cell, task) for cell in cells[::-1] for task in cell.methods.values()}
    plain = [pair for stage, pair in firsts.items() if isinstance(stage, PlainStage)]
    for done, future in enumerate([workers.submit(0, trial, *pair) for pair in plain[::-1]]):
        progress("Checking", done, len(plain))
        future.result()


def compile_stages(cells: list[Cell], workers: Workers, progress: ProgressFn) -> None:
    """Compile every distinct stage, several at a time."""
    stages = [*dict.fromkeys(cell.simulate.stage for cell in cells), *method_stages(cells)]
    progress("Compiling", 0, len(stages))
    for done, future in enumerate([workers.submit(0, stage.compile) for stage in stages], 1):
        future.result()
        progress("Compiling", done, len(stages))


def run_cells(
    cells: list[Cell], replications: int, workers: Workers, progress: ProgressFn
) -> Iterator[tuple[Cell, dict[str, Outputs]]]:
    """Yield each cell, in order, with every method's outputs for all replications."""
    per_cell = replications * len(cells[0].methods)
    done = 0
    parts: dict[str, list[Outputs]] = {}
    progress("Running", 0, per_cell * len(cells))
    for block in _ahead(_analyses(cells, replications, workers), 4 * len(workers.devices)):
        parts.setdefault(block.method, []).append(block.future.result())
        done += block.size
        progress("Running", done, per_cell * len(cells))
        if done % per_cell == 0:
            joined = {method: _joined(blocks, replications) for method, blocks in parts.items()}
            yield block.cell, joined
            parts = {}


def _analyses(cells: list[Cell], replications: int, workers: Workers) -> Iterator[_Block]:
    """Submit each method's blocks, behind the simulation that they read.

    The pool takes tasks in order, so an analysis never waits for one that has not started.
    """
    starts = ((c, first) for c in cells for first in range(0, replications, c.simulate.stage.width))
    simulations = (
        (slot, cell, first, workers.submit(slot, cell.simulate.run, first))
        for slot, (cell, first) in enumerate(starts)
    )
    for slot, cell, first, data in _ahead(simulations, len(workers.devices)):
        end = min(first + cell.simulate.stage.width, replications)
        for method, task in cell.methods.items():
            for own_slot, start in enumerate(range(first, end, task.stage.width), slot):
                moved = workers.device(own_slot) != workers.device(slot)
                future = workers.submit(own_slot, _analyse, task, start, data, moved)
                yield _Block(cell, method, min(task.stage.width, end - start), future)


def _analyse(task: Task, first: int, data: Future[Any], moved: bool) -> Outputs:
    arrays = jax.device_get(data.result()) if moved else data.result()
    return jax.device_get(task.run(first, arrays))


def _ahead(items: Iterator[Any], count: int) -> Iterator[Any]:
    """The same items, each drawn ``count`` places before it is yielded."""
    waiting: deque[Any] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def _joined(blocks: list[Outputs], replications: int) -> Outputs:
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:replications], *blocks)
