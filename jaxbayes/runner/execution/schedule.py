"""Cutting work into jobs of a good length, and keeping every worker supplied.

A block's numbers depend on its width and place alone, so the cuts change no result.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from jaxbayes.runner.execution.engine import KEPT_COMPILED
from jaxbayes.runner.execution.local import Executor
from jaxbayes.runner.execution.plans import Job, Outcome, Step

ProgressFn = Callable[[str, int, int], None]
"""Called with the phase, the work done and the work in all."""

_MAX_JOB_VALUES = 2**18
# Jobs that split a simulated block each simulate it again, so they last this many times as long.
_SIMULATIONS_A_JOB = 10
# One quick job is weak evidence that the next will be as quick.
_MAX_SPEEDUP = 8


def no_progress(phase: str, done: int, total: int) -> None:
    """The `ProgressFn` that shows nothing."""


class Scheduler:
    """Runs work on an executor, and learns how long each program takes."""

    def __init__(self, executor: Executor, progress: ProgressFn) -> None:
        self._executor, self._progress = executor, progress
        self._seconds: dict[str, float] = {}

    def run(self, work: list[Job]) -> Iterator[tuple[Job, Outcome] | None]:
        """Yield each job's outcome as it arrives, and None at least once a second."""
        done, total = 0, sum(map(size, work))
        for batch in _batches(work):
            self.compile(batch)
            self._progress("Running", done, total)
            jobs = (job for whole in batch for job in self.cut(whole))
            for arrival in self.completed(jobs):
                yield arrival
                done += size(arrival[0]) if arrival else 0
                self._progress("Running", done, total)

    def compile(self, work: list[Job]) -> None:
        """Compile what has not yet run, several programs at a time."""
        needed = {
            step.program: (job.cell.factors, method)
            for job in work
            for method, step in traced_steps(job).items()
            if self._executor.shares_programs and step.program not in self._seconds
        }
        futures = [self._executor.submit("compile", *place) for place in needed.values()]
        for done, future in enumerate(futures):
            self._progress("Compiling", done, len(futures))
            self._executor.result(future)
        if futures:
            self._progress("Compiling", len(futures), len(futures))

    def completed(self, jobs: Iterator[Job]) -> Iterator[tuple[Job, Outcome] | None]:
        """Run jobs, drawing each only when a worker is nearly ready for it."""
        running: dict[Future[Any], Job] = {}
        while True:
            while len(running) < 2 * self._executor.slots and (job := next(jobs, None)):
                running[self._executor.submit("run", job)] = job
            if not running:
                return
            finished = wait(running, timeout=1, return_when=FIRST_COMPLETED).done
            # What succeeded is handed on before any error is raised.
            for future in sorted(finished, key=lambda x: x.cancelled() or bool(x.exception())):
                job, outcome = running.pop(future), self._executor.result(future)
                self._learn(job, outcome)
                yield job, outcome
            if not finished:
                yield None

    def _learn(self, job: Job, outcome: Outcome) -> None:
        each = {job.cell.simulate.program: outcome.simulate_seconds}
        for method, seconds in outcome.seconds.items():
            each[job.cell.methods[method].program] = seconds / (job.end - job.first)
        for program, seconds in each.items():
            least = self._seconds.get(program, 0) / _MAX_SPEEDUP
            self._seconds[program] = max(seconds, least, 1e-10)

    def cut(self, whole: Job) -> Iterator[Job]:
        """The widest blocks, for all methods, or where those are too slow, parts of one."""
        cell, first = whole.cell, whole.first
        width = max(cell.simulate.width, *(cell.methods[name].width for name in whole.methods))
        values = sum(len(cell.methods[name].schema or [None]) for name in whole.methods)
        while first < whole.end:
            simulating = width * self._seconds.get(cell.simulate.program, 0)
            budget = max(self._executor.job_seconds, _SIMULATIONS_A_JOB * simulating)
            costs = {name: width * self._cost(cell.methods[name]) for name in whole.methods}
            blocks = min(
                self._executor.job_seconds / (simulating + sum(costs.values())),
                _MAX_JOB_VALUES / (values * width),
            )
            end = min(whole.end, _after(first, width, blocks))
            if quick := tuple(name for name in costs if costs[name] <= budget):
                yield Job(cell, quick, first, end)
            for name in (name for name in costs if name not in quick):
                step, start = cell.methods[name], first
                while start < end:
                    blocks = budget / (step.width * self._cost(step))
                    stop = min(end, _after(start, step.width, blocks))
                    yield Job(cell, (name,), start, stop)
                    start = stop
            first = end

    def _cost(self, step: Step) -> float:
        return self._seconds.get(step.program, math.inf)


def size(job: Job) -> int:
    """The number of analyses in a job."""
    return (job.end - job.first) * len(job.methods)


def _after(first: int, width: int, blocks: float) -> int:
    """Where this many blocks end, counting the one that holds ``first``, and at least that."""
    return first - first % width + width * max(1, int(blocks))


def traced_steps(job: Job) -> dict[str | None, Step]:
    """The steps that need compiling, by method. None is the simulation."""
    steps = {name: job.cell.methods[name] for name in job.methods}
    return {None: job.cell.simulate} | {k: x for k, x in steps.items() if x.schema is not None}


def _batches(work: Iterable[Job]) -> Iterator[list[Job]]:
    """Runs of work whose programs can all stay compiled together."""
    batch: list[Job] = []
    programs: set[str] = set()
    for job in work:
        if len(programs) > KEPT_COMPILED // 3:
            yield batch
            batch, programs = [], set()
        batch.append(job)
        programs.update(step.program for step in traced_steps(job).values())
    if batch:
        yield batch
