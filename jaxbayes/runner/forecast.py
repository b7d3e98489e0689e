"""`dry_run`: every check, and an estimate of the time."""

import itertools
import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from jaxbayes.runner import config_reader, session
from jaxbayes.runner.execution.plans import Job
from jaxbayes.runner.execution.schedule import ProgressFn, no_progress, traced_steps
from jaxbayes.runner.measures import stopping
from jaxbayes.runner.reports.phrases import counted, duration
from jaxbayes.runner.shards import Shard

# Programs are timed until this has passed. The rest are taken to cost what their method did.
_TIMING_SECONDS = 60.0
_SECONDS_A_PROGRAM = 2.0
_JOBS_A_WORKER = 4


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """What a run has left to do.

    Attributes
    ----------
    work
        A row for each cell and method with replications ``remaining``, and the ``seconds`` that
        they should take on one worker, with their share of the simulation.
    seconds
        The whole time on all ``workers``, with compilation.
    is_upper_limit
        Whether ``target_se`` may stop the run sooner.
    """

    work: pd.DataFrame
    seconds: float
    workers: int
    is_upper_limit: bool

    def __repr__(self) -> str:
        remaining = int(self.work["remaining"].sum())
        if not remaining:
            return "The study passes its checks. Every replication is already stored."
        return (
            f"The study passes its checks.\nAnalyses to run: {'at most ' * self.is_upper_limit}"
            f"{remaining:,}\nEstimated time: {duration(self.seconds)} on "
            f"{counted(self.workers, 'worker')}"
        )


def dry_run(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    overrides: Mapping[str, Any] | None = None,
    data_dir: str | PathLike[str] | None = None,
    devices: int | None = None,
    cluster: str | None = None,
    shard: str | None = None,
    overwrite: bool = False,
    progress: ProgressFn = no_progress,
) -> Forecast:
    """Make every check that `run_study` would, and time a sample of the work. Write nothing."""
    path, part = Path(config), Shard.parse(shard)
    settings = config_reader.load(path, overrides, data_dir)
    options = devices, cluster, overwrite, progress
    with session.opened(settings, path, Path(out), *options, writes=False) as study:
        study.check(settings)
        jobs = study.work(study.shares(part))
        timer = _Timer(study)
        timer.sample(jobs)
        workers = study.executor.slots
    rows = [
        [*settings.label(job.cell.factors, method).values(), count, count * timer.each(job, method)]
        for job in jobs
        for count in [job.end - job.first]
        for method in job.methods
    ]
    work = pd.DataFrame(rows, columns=[*settings.labels, "remaining", "seconds"])
    work = (
        work.groupby(settings.labels, sort=False, as_index=False).sum() if settings.labels else work
    )
    seconds = timer.compiling(jobs) + work["seconds"].sum() / workers
    return Forecast(work, float(seconds), workers, stopping.applies(settings))


class _Timer:
    def __init__(self, study: session.Session) -> None:
        self._study = study
        self._seconds: dict[str | None, dict[str, float]] = {}
        """For one replication, by method and then by program. None is the simulation."""
        self._compile_seconds = 0.0

    def sample(self, jobs: list[Job]) -> None:
        distinct = {
            (job.cell.simulate.program, job.cell.methods[name].program): job._replace(
                methods=(name,)
            )
            for job in jobs
            for name in job.methods
        }
        # From both ends of the design, where the cheapest and the costliest cells usually are.
        waiting, deadline = list(distinct.values()), time.monotonic() + _TIMING_SECONDS
        for done in range(len(distinct)):
            job = waiting.pop(-(done % 2))
            if time.monotonic() < deadline or job.methods[0] not in self._seconds:
                self._time(job)
            self._study.progress("Timing", done + 1, len(distinct))

    def each(self, job: Job, method: str) -> float:
        """The seconds for one replication of a method, with its share of the simulation."""
        simulating = self._known(None, job.cell.simulate.program) / len(job.methods)
        return simulating + self._known(method, job.cell.methods[method].program)

    def compiling(self, jobs: list[Job]) -> float:
        """The seconds to compile every program."""
        programs = {step.program for job in jobs for step in traced_steps(job).values()}
        timed = programs & {program for own in self._seconds.values() for program in own}
        return self._compile_seconds * len(programs) / max(len(timed), 1)

    def _known(self, method: str | None, program: str) -> float:
        known = self._seconds[method]
        return known[program] if program in known else statistics.fmean(known.values())

    def _time(self, whole: Job) -> None:
        scheduler, executor, (method,) = self._study.scheduler, self._study.executor, whole.methods
        start = time.monotonic()
        for name in traced_steps(whole):
            executor.result(executor.submit("compile", whole.cell.factors, name))
        self._compile_seconds += time.monotonic() - start
        deadline = time.monotonic() + _SECONDS_A_PROGRAM
        jobs = itertools.islice(scheduler.cut(whole), _JOBS_A_WORKER * executor.slots)
        in_time = itertools.takewhile(lambda _: time.monotonic() < deadline, jobs)
        arrivals = list(filter(None, scheduler.completed(in_time)))
        # The first jobs are short, and pay for starting up.
        later = arrivals[len(arrivals) // 2 :]
        count = sum(job.end - job.first for job, _ in later)
        own = sum(outcome.seconds[method] for _, outcome in later) / count
        simulating = min(x.simulate_seconds for _, x in later)
        self._seconds.setdefault(method, {})[whole.cell.methods[method].program] = own
        self._seconds.setdefault(None, {})[whole.cell.simulate.program] = simulating
