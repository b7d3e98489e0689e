"""One study, open on its workers and its folder: checking it, and filling in what is missing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jaxbayes.core.errors import InputError
from jaxbayes.runner import keys, outcome, preflight
from jaxbayes.runner.config import Config
from jaxbayes.runner.execution.local import Executor, Local
from jaxbayes.runner.execution.plans import Job
from jaxbayes.runner.execution.schedule import ProgressFn, Scheduler, size
from jaxbayes.runner.files import Files, Modules
from jaxbayes.runner.measures import stopping
from jaxbayes.runner.measures.summary import Summariser
from jaxbayes.runner.result import StudyResult
from jaxbayes.runner.shards import Shard
from jaxbayes.runner.storage.folder import Folder
from jaxbayes.runner.storage.record import CellRecord, Record, relative_path
from jaxbayes.runner.storage.store import Store, uncovered


class Session:
    """Call `check`, then `run`. Both may be repeated with a config that has other cells."""

    def __init__(
        self,
        path: Path,
        modules: Modules,
        folder: Folder,
        executor: Executor,
        progress: ProgressFn,
        overwrite: bool,
    ) -> None:
        self.path, self.folder, self.executor, self.progress = path, folder, executor, progress
        self.scheduler = Scheduler(executor, progress)
        self.store: Store | None = None
        self._modules, self._overwrite = modules, overwrite
        self._trials = preflight.Trials(executor)

    def check(self, config: Config, needed: str | None = None) -> None:
        """Find every mistake that shows before running, such as lacking a ``needed`` measure."""
        self.progress("Checking", 0, 1)
        self.config, self._summariser = config, Summariser(config, lambda: self._modules)
        self.plans = preflight.plan(self.executor, config.cells())
        self._record = self._new_record()
        self._open_store()
        try:
            self._trials.check_measures(self._summariser, self.plans, self.store, needed)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error
        self.progress("Checking", 1, 1)

    def work(self, shares: dict[str, range]) -> list[Job]:
        """What is not stored of these replications of each cell."""
        jobs = []
        for plan in self.plans:
            cell = keys.cell_id(plan.factors)
            methods: dict[range, list[str]] = {}
            for method in plan.methods if cell in shares else ():
                chunks = self.store.chunks((cell, method)) if self.store else []
                for gap in uncovered(shares[cell], chunks):
                    methods.setdefault(gap, []).append(method)
            jobs += [Job(plan, tuple(names), x.start, x.stop) for x, names in methods.items()]
        return jobs

    def shares(self, shard: Shard) -> dict[str, range]:
        """The most that a shard will run of each cell."""
        count = self.config.replications
        cells = enumerate(keys.cell_id(plan.factors) for plan in self.plans)
        if stopping.applies(self.config):
            return {cell: range(count) for number, cell in cells if shard.owns(number)}
        return {cell: shard.share(count, number) for number, cell in cells}

    def run(self, shard: Shard) -> StudyResult:
        """Run what is missing, and summarise the folder."""
        goals = {keys.cell_id(plan.factors): self.config.replications for plan in self.plans}
        store = self._begin(goals)
        if stopping.applies(self.config):
            rows = self._run_to_target(store, self.shares(shard), goals)
            for cell in store.record.cells:
                cell.requested = goals.get(cell.id, cell.requested)
            store.arrange(outcome.wanted(self.config, goals))
        else:
            rows = self._fill(store, self.shares(shard), goals)
            store.list_columns()
        table = outcome.summarise(store, self._summariser, goals, self.progress, rows)
        return outcome.assemble(store, self.config, goals, table)

    def publish(self, result: StudyResult) -> StudyResult:
        """Write the summaries of what `run` returned."""
        assert self.store is not None
        outcome.publish(self.store, result)
        return result

    def _new_record(self) -> Record:
        provenance = self.executor.result(self.executor.submit("provenance"))
        return Record(
            config_path=relative_path(self.path, self.folder.path),
            config=self.config.written(),
            cells=[CellRecord.of(plan, self.config.replications) for plan in self.plans],
            **provenance._asdict(),
        )

    def _open_store(self) -> None:
        if self.store is None and not self._overwrite and (old := self.folder.record()):
            store = Store(self.folder, old)
            self.store = store if store.stored_keys() else None
        if self.store:
            preflight.check_stored(self.executor, self.store, self._record)

    def _begin(self, goals: outcome.Goals) -> Store:
        if not self.folder.is_locked:
            # The folder was absent when we checked. Another run may have been and gone.
            self.folder.lock()
            self._open_store()
        if self.store is None:
            self.folder.clear()
            self.store = Store(self.folder, self._record)
        self.folder.remove_summaries()
        record = self._record.after(self.store.record)
        record.hardware["workers"] = self.executor.slots
        self.store.save(record)
        self.store.arrange(outcome.wanted(self.config, goals))
        return self.store

    def _fill(self, store: Store, shares: dict[str, range], goals: outcome.Goals) -> outcome.Rows:
        """Run what is missing. Summarise each cell as it ends, while the workers go on."""
        work = self.work(shares)
        rows: outcome.Rows = {}
        remaining: Counter[str] = Counter()
        for job in work:
            remaining[keys.cell_id(job.cell.factors)] += size(job)
        try:
            for arrival in self.scheduler.run(work):
                if arrival:
                    job, result = arrival
                    cell = keys.cell_id(job.cell.factors)
                    for method, table in result.tables.items():
                        store.add((cell, method), job.first, table, result.seconds[method])
                    remaining[cell] -= size(job)
                    if not remaining[cell]:
                        rows |= outcome.finish(store, self._summariser, job.cell.factors, goals)
                store.flush_if_due()
        finally:
            store.flush()
        return rows

    def _run_to_target(
        self, store: Store, shares: dict[str, range], goals: dict[str, int]
    ) -> outcome.Rows:
        """Raise each cell's goal until it is precise enough."""
        active = {keys.cell_id(x): x for x in self.config.cells() if keys.cell_id(x) in shares}
        goals |= dict.fromkeys(active, min(stopping.FIRST_LOOK, self.config.replications))
        final: outcome.Rows = {}
        while active:
            known = self._fill(store, {cell: range(goals[cell]) for cell in active}, goals)
            for cell, factors in list(active.items()):
                rows = known.get(cell) or outcome.cell_rows(store, self._summariser, factors, goals)
                reached = goals[cell]
                goals[cell] = stopping.next_goal(self.config, rows, reached)
                if goals[cell] == reached:
                    del active[cell]
                    final |= {cell: rows} if cell in known else {}
        return final


@contextmanager
def opened(
    config: Config,
    path: Path,
    out: Path,
    devices: int | None,
    cluster: str | None,
    overwrite: bool,
    progress: ProgressFn,
    *,
    writes: bool = True,
) -> Iterator[Session]:
    """A session for the config that was read from ``path``."""
    with ExitStack() as cleanup:
        folder = Folder(out)
        cleanup.callback(folder.unlock)
        if writes and out.exists():
            folder.lock()
        modules = Modules(Files.read(config, path.parent))
        cleanup.callback(modules.close)
        executor = _executor(config, modules, devices, cluster)
        cleanup.callback(executor.close)
        study = Session(path, modules, folder, executor, progress, overwrite)
        try:
            yield study
        except BaseException as error:
            if writes and study.store and not isinstance(error, InputError):
                again = "without --overwrite " if overwrite else ""
                error.add_note(f"What is stored in {out} is kept: run again {again}to resume.")
            raise


def _executor(
    config: Config, modules: Modules, devices: int | None, cluster: str | None
) -> Executor:
    if cluster is None:
        return Local(config, modules, devices)
    if devices is not None:
        raise InputError("Give --devices or --cluster, not both: a cluster uses all its workers.")
    try:
        from jaxbayes.runner.execution.cluster import Cluster
    except ModuleNotFoundError as error:
        raise InputError(
            "A cluster needs Dask: install the `cluster` extra of jaxbayes."
        ) from error
    return Cluster(config, modules.files, cluster)
