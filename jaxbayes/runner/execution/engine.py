"""A loaded study, which describes its cells and runs jobs. Each worker process has one."""

import platform
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from importlib import metadata
from typing import Any

import jax
import pyarrow as pa

from jaxbayes.core.errors import InputError
from jaxbayes.runner import columns, dependencies, fingerprints
from jaxbayes.runner.config import Factors
from jaxbayes.runner.execution import plain
from jaxbayes.runner.execution.collectors import Collector, PlainCollector, TracedCollector, joined
from jaxbayes.runner.execution.plans import CellPlan, Job, Outcome, Provenance, Step
from jaxbayes.runner.execution.stages import Rows, Source, Stage, split, widened
from jaxbayes.runner.study import Function, Study

MAX_PROGRAMS = 20_000
KEPT_COMPILED = 128
"""A process has room for only some thousands of compiled programs, so older ones are freed."""
_PACKAGES = ("jaxbayes", "jax", "jaxlib", "blackjax", "numpyro", "numpy", "scipy")


class Engine:
    """Safe to call from several threads.

    Parameters
    ----------
    answer_fn
        Runs a plain method.
    device_fn
        Gives a context in which the calling thread has a device to itself.
    """

    def __init__(
        self,
        study: Study,
        answer_fn: Callable[[plain.Call], plain.Answers],
        device_fn: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        self.study, self._answer, self._device = study, answer_fn, device_fn
        functions = [study.simulate, *study.methods.values()]
        self._sources = {x: dependencies.of_function(study.modules, x) for x in functions}
        self._source_digests = {x: dependencies.combined(x, self._sources[x]) for x in functions}
        self._stages: dict[Any, Stage] = {}
        self._schemas: dict[Any, pa.Schema] = {}
        self._digests: set[str] = set()
        self._recent: OrderedDict[Stage, None] = OrderedDict()
        self._recent_lock = threading.Lock()
        self.python_lock = threading.RLock()
        """Held while the user's Python runs, which need not be safe for threads."""

    def provenance(self) -> Provenance:
        """The versions, hardware and code in this process."""
        versions = {name: metadata.version(name) for name in _PACKAGES}
        hardware = {
            "platform": jax.default_backend(),
            "device": jax.local_devices()[0].device_kind,
            "machine": platform.machine(),
            "precision": str(jax.numpy.result_type(float)),
        }
        return Provenance(
            versions | {"python": platform.python_version()},
            hardware,
            {name: item.digest for name, item in self.study.modules.files.inputs.items()},
            self._sources[self.study.simulate],
            {name: self._sources[function] for name, function in self.study.methods.items()},
        )

    def plan(self, cells: list[Factors], methods: tuple[str, ...] | None = None) -> list[CellPlan]:
        """Trace every distinct cell, so that its mistakes show before any work."""
        functions = [fn for fn in (self.study.simulate, *self.study.methods.values()) if fn.traced]
        count = len({(fn, _static(fn, factors)) for fn in functions for factors in cells})
        if count > MAX_PROGRAMS:
            raise InputError(
                f"The design needs {count} compilations, past the limit of {MAX_PROGRAMS}. Write "
                "the levels of a factor that sets no shape as floats, so that they share one."
            )
        return [self._plan(factors, methods) for factors in cells]

    def compile(self, factors: Factors, method: str | None) -> None:
        """Compile one cell's simulation, or one of its traced methods."""
        with self._device():
            self._used(self.stage(factors, method)).compile()

    def run(self, job: Job) -> Outcome:
        """Simulate the job's data, and analyse them with each of its methods."""
        factors = job.cell.factors
        self._check_plan(job)
        for item in self.study.modules.files.inputs.values():
            item.check_unchanged()
        collectors = {name: self._collector(factors, name) for name in job.methods}
        traced = [name for name in job.methods if self.study.methods[name].traced]
        simulate, stream = self._used(self.stage(factors)), self.study.stream(factors)
        # Every lane of a method's block gets real data, though some only pad it.
        width = max((x.width for name in traced for x in self._stages_of(factors, name)), default=1)
        truths, times = [], []
        for wanted in split(range(job.first, job.end), simulate.span):
            with self._device():
                simulated = simulate.run(stream, factors, widened(wanted, width))
                for name in traced:
                    collectors[name].analyse(simulated, wanted)
            for name in collectors.keys() - traced:
                collectors[name].analyse(simulated, wanted)
            truth = columns.stored_truth(simulated.values.truth, leading=1)
            truths.append(simulated._replace(values=truth).taken(wanted))
            times.append(simulated.seconds)
        truth_columns = columns.flattened(joined(truths))
        tables = {name: x.table(truth_columns, job) for name, x in collectors.items()}
        return Outcome(tables, {name: x.seconds for name, x in collectors.items()}, min(times))

    def simulate(self, factors: Factors, count: int) -> Iterator[tuple[range, Rows]]:
        """A cell's first ``count`` data sets, a span at a time."""
        stage, stream = self._used(self.stage(factors)), self.study.stream(factors)
        return ((x, stage.run(stream, factors, x)) for x in split(range(count), stage.span))

    def stage(self, factors: Factors, method: str | None = None, robust: bool = False) -> Stage:
        """The program for a cell's simulation or traced method, traced on first use."""
        function = self.study.simulate if method is None else self.study.methods[method]
        source = None if method is None else self.stage(factors).as_source
        key = function, _static(function, factors), source, robust
        if key not in self._stages:
            _check_truth(function, source)
            with self.python_lock, self.study.keeping_generators(function):
                if key not in self._stages:
                    static, reserved = dict(key[1]), tuple(factors)
                    self._stages[key] = Stage(function, static, source, reserved, robust)
        return self._stages[key]

    def _check_plan(self, job: Job) -> None:
        """On a cluster, another worker may have planned the cell."""
        given = job.cell._replace(methods={name: job.cell.methods[name] for name in job.methods})
        digests = {step.digest for step in (given.simulate, *given.methods.values())}
        if not digests <= self._digests and self._plan(given.factors, job.methods) != given:
            raise InputError(
                "Two workers trace the study differently. Give all of them the same kind of "
                "device, the same versions, and the same copy of anything that the study imports."
            )

    def _stages_of(self, factors: Factors, method: str | None) -> list[Stage]:
        """The fast path, and then the robust one if there is one."""
        has_robust = method is not None and "robust" in self.study.methods[method].supplied
        return [self.stage(factors, method, robust) for robust in (False, True)[: 1 + has_robust]]

    def _plan(self, factors: Factors, methods: tuple[str, ...] | None) -> CellPlan:
        names = self.study.methods if methods is None else methods
        steps = {name: self._step(factors, name) for name in names}
        simulate = self._step(factors, None)
        self._digests.update(step.digest for step in (simulate, *steps.values()))
        return CellPlan(factors, simulate, steps)

    def _step(self, factors: Factors, method: str | None) -> Step:
        function = self.study.simulate if method is None else self.study.methods[method]
        static, stream = _static(function, factors), self.study.stream(factors, method).tolist()
        code: list[Any] = [self._source_digests[function]]
        source = self.stage(factors).as_source
        program = fingerprints.digest(method, static, method and (source.leaves, source.span))
        if not function.traced:
            _check_truth(function, source)
            return Step(program, fingerprints.digest(code, stream), 1, None)
        stages = self._stages_of(factors, method)
        code = code if any(stage.calls_python for stage in stages) else []
        digest = fingerprints.digest(code, stream, [(x.digest, x.width, x.span) for x in stages])
        if (key := (stages[0], source)) not in self._schemas:
            self._schemas[key] = _schema(function, stages, source, is_method=method is not None)
        return Step(program, digest, stages[0].width, self._schemas[key])

    def _used(self, stage: Stage) -> Stage:
        with self._recent_lock:
            self._recent[stage] = None
            self._recent.move_to_end(stage)
            if len(self._recent) > KEPT_COMPILED:
                self._recent.popitem(last=False)[0].release()
        return stage

    def _collector(self, factors: Factors, method: str) -> Collector:
        function = self.study.methods[method]
        if not function.traced:
            return PlainCollector(method, factors, self._sources[function], self._answer)
        stages = [*map(self._used, self._stages_of(factors, method))]
        return TracedCollector(stages, self.study.stream(factors, method), factors)


def _static(function: Function, factors: Factors) -> tuple[tuple[str, Any], ...]:
    """A float level is an argument of the program, and any other is built into it."""
    levels = ((name, factors[name]) for name in function.factors)
    return tuple(pair for pair in levels if not isinstance(pair[1], float))


def _check_truth(function: Function, source: Source | None) -> None:
    if source and "truth" in function.supplied and source.shapes().truth is None:
        raise InputError(
            f"{function.name} names `truth`, so simulate must return jb.Simulated(data, truth)."
        )


def _schema(function: Function, stages: list[Stage], source: Source, is_method: bool) -> pa.Schema:
    truth = columns.stored_truth(source.shapes().truth)
    if not is_method:
        return columns.schema_of(truth)
    fast, *robust = ({name: x.shape for name, x in stage.result.items()} for stage in stages)
    if robust and ("reliable" not in fast or robust[0] != fast):
        raise InputError(
            f"{function.name} names `robust`, so it must return `reliable`, and the same outputs "
            "whether robust is true or false."
        )
    return columns.schema_of(dict(stages[0].result) | truth)
