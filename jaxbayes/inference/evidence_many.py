"""`evidence_many`: the fast path in blocks, then the whole default where it falls short."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import jax
import numpy as np
from jax import Array
lazy import pandas as pd

from jaxbayes.core import jaxprs
from jaxbayes.core.devices import (
    Workers,
    block_width,
    in_blocks,
    jit_block,
    map_lanes,
    run_block,
    take,
)
from jaxbayes.core.errors import InputError
from jaxbayes.inference import arrays, automatic, estimators, host, stacks, starts
from jaxbayes.inference.automatic.ladder import DOUBTFUL_QMC_SE
from jaxbayes.inference.estimators.base import Estimate, Options
from jaxbayes.inference.evidence import MAX_RUNS, Evidence, check_request
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status


@dataclass(frozen=True, repr=False, eq=False)
class Evidences:
    """Evidence for many data sets. Each field of `Evidence` gains a leading axis; index for one."""

    log_z: np.ndarray
    se: np.ndarray
    status: np.ndarray
    method: np.ndarray
    pareto_k: np.ndarray
    notes: list[tuple[str, ...]]

    @property
    def reliable(self) -> np.ndarray:
        """Whether each data set passed every diagnostic."""
        return self.status == Status.OK

    @property
    def warnings(self) -> list[tuple[str, ...]]:
        """The warnings for each data set."""
        return [result.warnings for result in self]

    def summary(self) -> pd.DataFrame:
        """A row for each data set."""
        table = {name: getattr(self, name) for name in ("log_z", "se", "method", "reliable")}
        table["status"] = [Status(code).name for code in self.status]
        return pd.DataFrame(table).rename_axis("data set")

    def __len__(self) -> int:
        return len(self.status)

    def __iter__(self) -> Iterator[Evidence]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Evidence:
        values = (field[index] for field in (self.log_z, self.se, self.status, self.pareto_k))
        return Evidence.of(Estimate(*values), self.method[index], self.notes[index])

    def __repr__(self) -> str:
        heading = f"{len(self)} data sets, {self.reliable.sum()} reliable"
        formats = {"log_z": "{:.4f}".format, "se": "{:.2g}".format}
        return f"{heading}\n{self.summary().to_string(max_rows=20, formatters=formats)}"


def evidence_many(
    model: Model,
    datasets: Any,
    *,
    seed: int = 0,
    method: str = "auto",
    target_se: float | None = None,
    max_runs: int = MAX_RUNS,
    num_draws: int | None = None,
    num_stages: int | None = None,
    devices: int | None = None,
) -> Evidences:
    """Estimate the evidence of each of many data sets, on all local devices.

    ``datasets`` is ``model.data`` with a leading axis on every array. ``devices`` limits the
    number of accelerators or CPU threads. The other options are those of `evidence`. A data set
    that the model cannot have produced gets a status and a NaN, and stops no other.
    """
    arrays.refuse_tracing("evidence_many", "evidence", model, datasets, seed)
    key = arrays.seed_key(seed)
    model, datasets, count = stacks.checked(model, datasets)
    options = Options(method, num_draws, num_stages)
    check_request(model, options, None, target_se, max_runs)
    fast = estimators.choose(model, options)

    def redo(number: int) -> Evidence:
        try:
            own = starts.check_start(model.with_data(take(datasets, number)))
        except InputError as error:
            return Evidence(np.nan, np.nan, Status.NOT_FINITE, method, np.nan, (), (str(error),))
        own_key = jax.random.fold_in(jax.random.fold_in(key, number), 1)
        return Evidence.of(*automatic.find(own_key, own, options, None, target_se, max_runs)[:3])

    with host.clear_failures(), Workers(devices) as workers:
        probe = stacks.probe(model, datasets, workers)
        stacks.checked_starts(model, datasets, ~probe.indexes_in_bounds)
        first: Any = Estimate(*np.full((4, count), np.nan))
        if method != "auto" or fast.method == "qmc":
            first = _in_blocks(workers, key, model, fast, datasets, count)
        status = np.nan_to_num(first.status).astype(int)
        methods = np.full(count, fast.method, object)
        results = Evidences(first.log_z, first.se, status, methods, first.pareto_k, [()] * count)
        # A draw from the prior may yet give a start to a data set that has none.
        stranded = ~probe.finite_anywhere & ~first.reliable
        pending = np.flatnonzero(_falls_short(first, options, target_se) | stranded).tolist()
        for number, future in [(n, workers.submit(n, redo, n)) for n in pending]:
            redone = future.result()
            for field in fields(results):
                getattr(results, field.name)[number] = getattr(redone, field.name)
    stacks.warn_of_failures("evidence", results.status)
    return results


def _falls_short(estimate: Estimate, options: Options, target_se: float | None) -> np.ndarray:
    limit = target_se or np.inf
    if options.method == "auto":
        return np.asarray(~estimate.reliable | (estimate.se > min(limit, DOUBTFUL_QMC_SE)))
    # The pure sampler has no fallback, which the outer one has.
    return np.asarray((estimate.se > limit) | (estimate.status == Status.UNRELIABLE_DRAWS))


def _in_blocks(
    workers: Workers, key: Array, model: Model, options: Options, datasets: Any, count: int
) -> Estimate:
    lane = jaxprs.footprint(jax.make_jaxpr(_one, static_argnums=2)(key, model, options).jaxpr)

    def block(numbers: np.ndarray) -> Estimate:
        return run_block(
            _block, lane, model, _Static(options), key, numbers, take(datasets, numbers)
        )

    width = min(block_width(lane), 1 << (count - 1).bit_length())
    return in_blocks(workers, block, np.arange(count), width)


def _one(key: Array, model: Model, options: Options) -> Estimate:
    return estimators.evidence(key, model, **options._asdict())


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Static:
    options: Options


@jit_block
def _block(model: Model, static: _Static, key: Array, numbers: Array, datasets: Any) -> Estimate:
    def one(number: Array, data: Any) -> Estimate:
        return _one(jax.random.fold_in(key, number), model.with_data(data), static.options)

    return map_lanes(one, numbers, datasets)
