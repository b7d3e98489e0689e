"""The checks that come before any work."""

from pathlib import Path

import pyarrow as pa

from jaxbayes.core.errors import InputError
from jaxbayes.runner import columns, keys
from jaxbayes.runner.config import Factors, describe
from jaxbayes.runner.execution.local import Executor
from jaxbayes.runner.execution.plans import CellPlan, Job
from jaxbayes.runner.measures import checks
from jaxbayes.runner.measures.summary import Summariser
from jaxbayes.runner.storage.record import CellRecord, Record, conflict
from jaxbayes.runner.storage.store import Store

# A plain method that raises an error this often, in each cell that is tried, has a bug.
_TRIED_REPLICATIONS = 20
_TRIED_CELLS = 50


def plan(executor: Executor, cells: list[Factors]) -> list[CellPlan]:
    """Trace the cells on a worker, whose devices decide the widths."""
    return executor.result(executor.submit("plan", cells))


def check_stored(executor: Executor, store: Store, new: Record) -> None:
    """Refuse to add to results that the study would no longer give."""
    old, stored = store.record, store.stored_keys()
    problem = conflict(old, new, [], [])
    if not problem:
        planned = {cell.id: cell for cell in new.cells}
        has_rows = {cell for cell, _ in stored}
        before = [cell for cell in old.cells if cell.id in has_rows]
        # With no cell in common, one old cell still shows whether this is the same study.
        before = [cell for cell in before if cell.id in planned] or before[:1]
        # A level that was 0 and is now 0.0 changes the program, though not the cell.
        same = {x.id for x in before if x.id in planned and _types(x) == _types(planned[x.id])}
        again = plan(executor, [cell.factors for cell in before if cell.id not in same])
        cells = [*(planned[cell] for cell in same), *(CellRecord.of(x, 0) for x in again)]
        problem = conflict(old, new, cells, stored)
    if problem:
        rename = "give the method a new name, " if problem.startswith("the method") else ""
        raise InputError(
            f"Cannot add to the results in {store.folder.path}, because {problem}. Undo that, "
            f"{rename}choose another --out, or pass --overwrite to start again."
        )


class Trials:
    """Learns the outputs of plain methods, by running them."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._schemas: dict[str, pa.Schema] = {}
        self._errors: dict[str, str] = {}

    def check_measures(
        self,
        summariser: Summariser,
        plans: list[CellPlan],
        store: Store | None,
        path: Path,
        needed: str | None,
    ) -> None:
        """Check the measures, trying no more cells than it takes to find their outputs."""
        untried: dict[str, list[CellPlan]] = {}
        for cell in plans:
            for method, step in cell.methods.items():
                chunks = store.chunks((keys.cell_id(cell.factors), method)) if store else []
                if step.schema is None and chunks:
                    self._learn(step.program, columns.unified({x.schema: 0 for x in chunks}))
                elif step.schema is None:
                    untried.setdefault(method, []).append(cell)
        for method, cells in untried.items():
            cells[:] = _spread(cells)
            while cells and not any(x.methods[method].program in self._schemas for x in plans):
                self._try(cells.pop(0), method)
            if not any(x.methods[method].program in self._schemas for x in plans):
                raise InputError(
                    f"The method {method} raised an error in every replication that was tried. "
                    + self._errors[method]
                )
        while True:
            try:
                return checks.check(summariser, [self._layout(cell) for cell in plans], needed)
            except InputError as error:
                remaining = [
                    (cell, method)
                    for method, cells in untried.items()
                    for cell in cells
                    if cell.methods[method].program not in self._schemas
                ]
                if not remaining:
                    raise InputError(f"{path}: {error}") from error
                cell, method = remaining[0]
                untried[method].remove(cell)
                self._try(cell, method)

    def _layout(self, cell: CellPlan) -> checks.Layout:
        known = {k: x.schema or self._schemas.get(x.program) for k, x in cell.methods.items()}
        return cell.factors, {name: schema for name, schema in known.items() if schema}

    def _try(self, cell: CellPlan, method: str) -> None:
        for first, end in [(0, 1), (1, _TRIED_REPLICATIONS)]:
            future = self._executor.submit("run", Job(cell, (method,), first, end))
            table = self._executor.result(future).tables[method]
            if self._learn(cell.methods[method].program, table.schema):
                return
            place = describe(cell.factors | {"replication": first})
            self._errors.setdefault(method, f"With {place}: {table[columns.FAILURE][0].as_py()}")

    def _learn(self, program: str, schema: pa.Schema) -> bool:
        if found := any(map(columns.is_output, schema.names)):
            self._schemas.setdefault(program, schema)
        return found


def _spread(cells: list[CellPlan]) -> list[CellPlan]:
    """Some cells from across the design, the first and the last leading."""
    ordered = [cells[0], *cells[:0:-1]]
    return ordered[:2] + ordered[2 :: len(cells) // _TRIED_CELLS + 1]


def _types(cell: CellRecord) -> dict[str, type]:
    return {name: type(level) for name, level in cell.factors.items()}
