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
from jaxbayes.core.devices import (
    Workers,
    block_width,
    in_blocks,
    jit_block,
    map_lanes,
    run_block,
    take,
)
from jaxbayes.core.errors import ReliabilityWarning
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays, host, stacks, starts
from jaxbayes.inference.fit import Fit, Fits
from jaxbayes.inference.model import Model
from jaxbayes.inference.samplers import TARGET_ACCEPT, Job, Method, PureFit, plan
from jaxbayes.inference.status import Status

_CAUTIOUS_TARGET_ACCEPT = 0.99
_FIXED_LENGTH = ("hmc", "independent", "adaptive", "gibbs")
# For an estimator: half of these fit its proposal, and half feed it.
_DRAWS_PER_CHAIN = 2500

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
        class, or a ``functools.partial`` of one, runs that kernel. A tuple of methods is
        tried in order.
    num_chains, num_draws
        ``num_draws`` counts those kept from each chain.
    num_warmup
        By default 100 steps for HMC, 25 for ``independent`` and ``adaptive``,
        500 for Gibbs and 1,000 otherwise.
    target_accept
        The acceptance rate that HMC and NUTS tune their step size to.
    """
    arrays.refuse_tracing("sample", "sample", model, seed)
    key = arrays.seed_key(seed)
    jobs = ladder(model, method, num_chains, num_draws, num_warmup, target_accept)
    with host.clear_failures():
        model = starts.check_start(model)
        fit = sample_one(key, model, [replace(job, posterior=model.posterior) for job in jobs])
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
    key = arrays.seed_key(seed)
    model, datasets, count = stacks.checked(model, datasets)
    jobs = ladder(model, method, num_chains, num_draws, num_warmup, target_accept)
    with host.clear_failures(), Workers(devices) as workers:
        suspect = ~stacks.probe(model, datasets, workers).passes(model)
        inputs = datasets, stacks.checked_starts(model, datasets, suspect)

        def run(job: Job, numbers: np.ndarray) -> PureFit:
            lane = jaxprs.footprint(jax.make_jaxpr(Job.run)(job, key).jaxpr)

            def block(numbers: np.ndarray) -> PureFit:
                return run_block(_sample_block, lane, job, key, numbers, *take(inputs, numbers))

            return in_blocks(workers, block, numbers, _width(job, lane, count))

        fits = _escalate(model, jobs, run, count)
    stacks.warn_of_failures("draws", fits.status)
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
    if isinstance(method, tuple) and method:
        options = num_chains, num_draws, num_warmup, target_accept
        return [job for each in method for job in ladder(model, each, *options)]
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


def posterior_draws(key: Array, model: Model) -> Fit:
    """Enough draws for an estimator, from the default sampler."""
    num_draws = max(_DRAWS_PER_CHAIN, 10 * min(model.dimension, 1000))

    # A deterministic site as long as the data would take gigabytes over this many draws.
    def parameters_only(constrain: Program, position: Array) -> tuple[Any, Any]:
        return constrain.bind()(position)[0], {}

    posterior = model.posterior
    lean = posterior._replace(
        constrain=Program.trace(parameters_only, posterior.constrain, posterior.start)
    )
    jobs = [replace(job, posterior=lean) for job in ladder(model, num_draws=num_draws)]
    return sample_one(key, model, jobs)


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
                f"smaller steps (target_accept={job.target_accept})" if same_sampler else _name(job)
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


def _width(job: Job, lane: jaxprs.Footprint, count: int) -> int:
    """Lanes in a block. On a CPU, samplers whose steps vary in length run one at a time."""
    if jax.default_backend() == "cpu" and job.settings.method not in _FIXED_LENGTH:
        return 1
    return min(block_width(lane), 1 << (count - 1).bit_length())


@jit_block
def _sample_block(job: Job, key: Array, numbers: Array, datasets: Any, points: Array) -> PureFit:
    def one(number: Array, data: Any, start: Array) -> PureFit:
        own = replace(job, posterior=job.posterior._replace(start=start))
        return own.with_data(data).run(jax.random.fold_in(key, number))

    return map_lanes(one, numbers, datasets, points)
