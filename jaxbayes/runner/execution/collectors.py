"""One method's share of a job: analysing simulated blocks, and gathering the rows."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from jaxbayes.runner import columns
from jaxbayes.runner.config import Factors
from jaxbayes.runner.execution import plain
from jaxbayes.runner.execution.plans import Job
from jaxbayes.runner.execution.stages import Rows, Stage, split


class Collector:
    """Gathers consecutive replications."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._failures: dict[int, str] = {}

    def analyse(self, simulated: Rows, wanted: range) -> None:
        """Analyse some replications of a simulated span."""
        self._analyse(simulated, wanted)
        self._failures |= {i: f"In simulate: {text}" for i, text in simulated.failures.items()}

    def table(self, truth: dict[str, pa.Array], job: Job) -> pa.Table:
        """A row for each replication. One that raised an error has that, and no outputs."""
        numbers = range(job.first, job.end)
        failures = {i: text for i, text in self._failures.items() if i in numbers}
        if not failures:
            table = pa.table(self._columns(None) | truth)
        else:
            texts = pa.array([failures.get(number) for number in numbers], pa.string())
            failed = texts.is_valid().to_numpy(zero_copy_only=False)
            table = pa.table(self._columns(failed) | truth | {columns.FAILURE: texts})
        return table.select(columns.unified([table.schema]).names)

    def _analyse(self, simulated: Rows, wanted: range) -> None:
        raise NotImplementedError

    def _columns(self, failed: np.ndarray | None) -> dict[str, pa.Array]:
        raise NotImplementedError


class TracedCollector(Collector):
    """``stages`` holds the fast path, and then the robust one if the method has it."""

    def __init__(self, stages: list[Stage], stream: np.ndarray, factors: Factors) -> None:
        super().__init__()
        self._stages, self._cell = stages, (stream, factors)
        self._parts: list[dict[str, np.ndarray]] = []

    def _analyse(self, simulated: Rows, wanted: range) -> None:
        fast, *robust = self._stages
        for part in split(wanted, fast.span):
            rows = fast.run(*self._cell, part, simulated.values)
            # Lanes that only pad a block are not charged to the method.
            self.seconds += rows.seconds * len(part)
            self._failures |= rows.failures
            outputs = rows.taken(part)
            self._parts.append(
                self._redone(robust[0], outputs, simulated, part) if robust else outputs
            )

    def _redone(
        self, stage: Stage, fast: dict[str, np.ndarray], simulated: Rows, wanted: range
    ) -> dict[str, np.ndarray]:
        outputs = {name: x.copy() for name, x in fast.items()} | {columns.ROBUST: ~fast["reliable"]}
        flagged = wanted.start + np.flatnonzero(outputs[columns.ROBUST])
        for _, group in itertools.groupby(flagged.tolist(), lambda number: number // stage.width):
            numbers = np.array(list(group))
            rows = stage.run(*self._cell, range(numbers[0], numbers[-1] + 1), simulated.values)
            for name, values in plain.rows(rows.values, numbers - rows.first).items():
                outputs[name][numbers - wanted.start] = values
            self.seconds += rows.seconds * stage.width
            for number in numbers.tolist():
                self._failures.pop(number, None)
                if number in rows.failures:
                    self._failures[number] = rows.failures[number]
        return outputs

    def _columns(self, failed: np.ndarray | None) -> dict[str, pa.Array]:
        return columns.flattened(joined(self._parts), failed)


class PlainCollector(Collector):
    """``answer_fn`` runs the method, in this process or another."""

    def __init__(
        self,
        method: str,
        factors: Factors,
        sources: dict[str, str],
        answer_fn: Callable[[plain.Call], plain.Answers],
    ) -> None:
        super().__init__()
        self._analysis, self._answer = (method, factors, sources), answer_fn
        self._results: list[dict[str, np.ndarray] | str] = []

    def _analyse(self, simulated: Rows, wanted: range) -> None:
        numbers = [number for number in wanted if number not in simulated.failures]
        data = plain.rows(simulated.values, np.array(numbers, int) - simulated.first)
        answers = self._answer(plain.Call(*self._analysis, numbers, data))
        results = dict(zip(numbers, answers.results, strict=True))
        self._results += [results.get(number, "") for number in wanted]
        self._failures |= {i: result for i, result in results.items() if isinstance(result, str)}
        self.seconds += answers.seconds

    def _columns(self, failed: np.ndarray | None) -> dict[str, pa.Array]:
        return plain.as_columns(self._results)


def joined(parts: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """The rows of several parts."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
