"""`sample` and `sample_many`: checked input, the fast path first, and NUTS where it fails."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxbayes.core import jaxprs
from jaxbayes.core.devices import Workers, block_width, jit_block, map_lanes, run_block
from jaxbayes.core.errors import InputError, ReliabilityWarning
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays, starts
from jaxbayes.inference.fit import Fit, Fits
from jaxbayes.inference.model import Model, check_model
from jaxbayes.inference.samplers import TARGET_ACCEPT, Job, Method, PureFit, plan
from jaxbayes.inference.status import Status

_CAUTIOUS_TARGET_ACCEPT = 0.99

# Given a job and the numbers of some data sets, returns their fits along a leading axis.
RunFn = Callable[[Job, np.ndarray], PureFit]


def sample(
    model: Model,
    *,
    seed: int = 0,
    method: Method = "auto",
    num_chains: int = 4,
    num_draws: int = 1000,
    num_warmup: int | None = None,
    target_accept: float = TARGET_ACCEPT,
) -> Fit:
    """Draw from a model's posterior.

    Parameters
    ----------
    method
        ``"auto"`` runs ``"hmc"``, then ``"nuts"`` if a diagnostic fails, then NUTS with smaller
        steps if that diverges. ``"gibbs"`` needs the model's conditionals. A NumPyro kernel
        class, or a ``functools.partial`` of one, runs that kernel.
    num_chains, num_draws
        ``num_draws`` counts those kept from each chain.
    num_warmup
        By default 100 steps for HMC, 500 for Gibbs and 1,000 otherwise.
    target_accept
        The acceptance rate that HMC and NUTS tune their step size to.
    """
    arrays.refuse_tracing("sample", "sample", model, seed)
    key = arrays.seed_key(seed)
    jobs = ladder(model, method, num_chains, num_draws, num_warmup, target_accept)
    starts.check_start(model)
    fit = sample_one(key, model, jobs)
    if not fit.reliable:
        warnings.warn(f"Unreliable draws. {fit.status.message}", ReliabilityWarning, stacklevel=2)
    return fit


def sample_many(
    model: Model,
    datasets: Any,
    *,
    seed: int = 0,
    method: Method = "auto",
    num_chains: int = 4,
    num_draws: int = 1000,
    num_warmup: int | None = None,
    target_accept: float = TARGET_ACCEPT,
    devices: int | None = None,
) -> Fits:
    """Draw from the posterior for each of many data sets, on all local devices.

    ``datasets`` is ``model.data`` with a leading axis on every array. ``devices`` limits the
    number of accelerators or CPU threads. The other options are those of `sample`, and the
    default falls back to NUTS for just the data sets that need it.
    """
    arrays.refuse_tracing("sample_many", "sample", model, datasets, seed)
    check_model(model)
    key = arrays.seed_key(seed)
    datasets = jax.device_get(arrays.as_data(datasets, "datasets"))
    count = _count(datasets, model)
    model = model.with_data(_take(datasets, 0))
    jobs = ladder(model, method, num_chains, num_draws, num_warmup, target_accept)
    with Workers(devices) as workers:
        _check_starts(model, datasets, count, workers)

        def run(job: Job, numbers: np.ndarray) -> PureFit:
            lane = jaxprs.footprint(jax.make_jaxpr(Job.run)(job, key).jaxpr)

            def block(numbers: np.ndarray) -> PureFit:
                return run_block(_sample_block, lane, job, key, numbers, _take(datasets, numbers))

            return _in_blocks(workers, block, numbers, _width(job, lane, count))

        fits = _escalate(model, jobs, run, count)
    failed = np.flatnonzero(~fits.reliable).tolist()
    if failed:
        warnings.warn(
            f"Unreliable draws for {len(failed)} of {count} data sets; see .summary(). "
            f"The first is number {failed[0]}. {fits[failed[0]].status.message}",
            ReliabilityWarning,
            stacklevel=2,
        )
    return fits


def ladder(
    model: Model,
    method: Method = "auto",
    num_chains: int = 4,
    num_draws: int = 1000,
    num_warmup: int | None = None,
    target_accept: float = TARGET_ACCEPT,
) -> list[Job]:
    """The samplers to try, in order."""
    first = plan(model, method, num_chains, num_draws, num_warmup, target_accept)
    if method != "auto":
        return [first]
    nuts = plan(model, "nuts", num_chains, num_draws, num_warmup, target_accept)
    jobs = [first, nuts] if first.settings.method == "hmc" else [nuts]
    if target_accept < _CAUTIOUS_TARGET_ACCEPT:
        jobs.append(replace(nuts, target_accept=_CAUTIOUS_TARGET_ACCEPT))
    return jobs


def sample_one(key: Array, model: Model, jobs: list[Job]) -> Fit:
    """Climb the ladder for the model's own data, without checks or warnings."""

    def run(job: Job, _: np.ndarray) -> PureFit:
        return jax.tree.map(lambda leaf: np.array(leaf)[None], job.run(key))

    return _escalate(model, jobs, run, 1)[0]


def _escalate(model: Model, jobs: list[Job], run_fn: RunFn, count: int) -> Fits:
    result = run_fn(jobs[0], np.arange(count))
    methods = np.full(count, _name(jobs[0]), dtype=object)
    notes: list[tuple[str, ...]] = [()] * count
    for previous, job in pairwise(jobs):
        # Smaller steps are a remedy for divergences, and for nothing else.
        same_sampler = job.settings == previous.settings
        failed = result.status == Status.DIVERGENCES if same_sampler else result.status != Status.OK
        numbers = np.flatnonzero(failed)
        if not len(numbers):
            break
        for number in numbers:
            change = (
                f"smaller steps (target_accept={job.target_accept})" if same_sampler else "nuts"
            )
            cause = Status(int(result.status[number])).cause
            notes[number] += (f"Went from {_name(previous)} to {change}. {cause}",)
        redone = jax.tree.leaves(run_fn(job, numbers))
        for whole, part in zip(jax.tree.leaves(result), redone, strict=True):
            whole[numbers] = part
        methods[numbers] = _name(job)

    def in_model_order(value: Any) -> Any:
        return dict.fromkeys(model.shapes) | value if isinstance(value, dict) else value

    fields = {name: in_model_order(value) for name, value in result._asdict().items()}
    return Fits(**fields, method=methods, notes=notes)


def _name(job: Job) -> str:
    method = job.settings.method
    if isinstance(method, str):
        return method
    return f"numpyro {getattr(getattr(method, 'func', method), '__name__', 'kernel')}"


def _take(datasets: Any, numbers: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[numbers], datasets)


def _count(datasets: Any, model: Model) -> int:
    """The number of data sets, having checked that they are stacked alike."""
    if model.data is None:
        raise InputError("sample_many needs a model that was built with data=...")
    leaves, own = jax.tree.leaves(datasets), jax.tree.leaves(model.data)
    stacked = arrays.same_structure(datasets, model.data) and all(
        leaf.ndim == one.ndim + 1 and len(leaf) == len(leaves[0]) > 0
        for leaf, one in zip(leaves, own, strict=True)
    )
    if not stacked:
        raise InputError(
            "datasets must be the model's data with one more leading axis, of the same length "
            f"on every array. The model has {', '.join(arrays.describe_shapes(model.data, 'data'))}"
            f", but got {', '.join(arrays.describe_shapes(datasets, 'datasets')[:8])}."
        )
    return len(leaves[0])


def _check_starts(model: Model, datasets: Any, count: int, workers: Workers) -> None:
    density, start = model.posterior.density, model.posterior.start

    def block(numbers: np.ndarray) -> starts.Probe:
        return _probe_block(density, start, _take(datasets, numbers))

    usable = _in_blocks(workers, block, np.arange(count), 32).passes(model)
    for number in np.flatnonzero(~usable)[:1]:
        what = f"The log density of data set {number}"
        starts.check_start(model.with_data(_take(datasets, number)), what)


def _width(job: Job, lane: jaxprs.Footprint, count: int) -> int:
    """Lanes in a block. On a CPU, samplers whose steps vary in length run one at a time."""
    if jax.default_backend() == "cpu" and job.settings.method not in ("hmc", "gibbs"):
        return 1
    return min(block_width(lane), 1 << (count - 1).bit_length())


def _in_blocks(
    workers: Workers, fn: Callable[[np.ndarray], Any], numbers: np.ndarray, width: int
) -> Any:
    """Apply ``fn`` to blocks of ``width`` numbers, the last one padded, and join the results."""
    padded = np.pad(numbers, (0, -len(numbers) % width), mode="edge")

    def on_host(block: np.ndarray) -> Any:
        return jax.device_get(fn(block))

    tasks = enumerate(padded.reshape(-1, width))
    futures = [workers.submit(slot, on_host, block) for slot, block in tasks]
    blocks = [future.result() for future in futures]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(numbers)], *blocks)


@jit_block
def _sample_block(job: Job, key: Array, numbers: Array, datasets: Any) -> PureFit:
    def one(number: Array, data: Any) -> PureFit:
        return job.with_data(data).run(jax.random.fold_in(key, number))

    return map_lanes(one, numbers, datasets)


@jax.jit
def _probe_block(density: Program, start: Array, datasets: Any) -> starts.Probe:
    return jax.lax.map(lambda data: starts.probe(density.with_data(data), start), datasets)
