"""The checks that come before any work."""

import itertools
import time
from collections.abc import Iterator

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
# How long to go on looking for an output that a measure names, which is most often a misspelling.
_SEARCH_SECONDS = 120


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
        same = {x.id for x in before if x.id in planned and x.types == planned[x.id].types}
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
    """Learns the outputs of plain methods, from stored rows or by running them."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._schemas: dict[str, pa.Schema] = {}
        self._errors: dict[str, str] = {}

    def check_measures(
        self, summariser: Summariser, plans: list[CellPlan], store: Store | None, needed: str | None
    ) -> None:
        """Check the measures, running no more than it takes to find their outputs."""
        methods = [name for name, step in plans[0].methods.items() if step.schema is None]
        trials = {method: _trials(plans, method) for method in methods}
        for method, jobs in trials.items():
            for cell in plans:
                chunks = store.chunks((keys.cell_id(cell.factors), method)) if store else []
                self._learn(cell.methods[method].program, [chunk.schema for chunk in chunks])
            while not any(cell.methods[method].program in self._schemas for cell in plans):
                if not (job := next(jobs, None)):
                    raise InputError(
                        f"the method {method} raised an error in every replication that was "
                        f"tried. {self._errors[method]}"
                    )
                self._try(job)
        further = filter(None, itertools.chain(*itertools.zip_longest(*trials.values())))
        deadline = time.monotonic() + _SEARCH_SECONDS
        while True:
            try:
                return checks.check(summariser, [self._layout(cell) for cell in plans], needed)
            except InputError:
                # An output may appear only in some replications or cells.
                if time.monotonic() > deadline or not (job := next(further, None)):
                    raise
                self._try(job)

    def _layout(self, cell: CellPlan) -> checks.Layout:
        known = {k: x.schema or self._schemas.get(x.program) for k, x in cell.methods.items()}
        return cell.factors, {name: schema for name, schema in known.items() if schema}

    def _try(self, job: Job) -> None:
        (method,) = job.methods
        table = self._executor.result(self._executor.submit("run", job)).tables[method]
        self._learn(job.cell.methods[method].program, [table.schema])
        if columns.FAILURE in table.column_names:
            place = describe(job.cell.factors | {"replication": job.first})
            self._errors.setdefault(method, f"With {place}: {table[columns.FAILURE][0].as_py()}")

    def _learn(self, program: str, schemas: list[pa.Schema]) -> None:
        known = [self._schemas[program]] if program in self._schemas else []
        schema = columns.unified({id(x): x for x in (*known, *schemas)}.values())
        if columns.has_outputs(schema):
            self._schemas[program] = schema


def _trials(cells: list[CellPlan], method: str) -> Iterator[Job]:
    """One replication and then some more, in cells from across the design."""
    ordered = [cells[0], *cells[:0:-1]]
    for cell in ordered[:2] + ordered[2 :: len(cells) // _TRIED_CELLS + 1]:
        yield Job(cell, (method,), 0, 1)
        yield Job(cell, (method,), 1, _TRIED_REPLICATIONS)
