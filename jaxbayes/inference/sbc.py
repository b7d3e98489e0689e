"""Simulation-based calibration (Talts et al. 2018; Modrak et al. 2023)."""

import copy
import math
import warnings
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

from jaxbayes.core.devices import Workers, take
from jaxbayes.core.errors import InputError, ReliabilityWarning, check_count
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays, host, joint, stacks, starts
from jaxbayes.inference.calibration import Calibration
from jaxbayes.inference.fit import Fits
from jaxbayes.inference.model import Model, Posterior, check_model
from jaxbayes.inference.quantities import Quantities, trace
from jaxbayes.inference.samplers import TARGET_ACCEPT, Method
from jaxbayes.inference.sampling import ladder, sample_many
from jaxbayes.inference.status import Status
from jaxbayes.inference.uniformity import NUM_RANKS

__all__ = ["Calibration", "sbc"]

_NUM_KEPT = NUM_RANKS - 1
# The draws and data held at once.
_BATCH_ELEMENTS = 2**23


def sbc(
    model: Model,
    replications: int = 200,
    *,
    seed: int = 0,
    simulate: Callable[..., Any] | None = None,
    quantities: Callable[..., Mapping[str, Any]] | None = None,
    alpha: float = 0.01,
    method: Method = "auto",
    num_chains: int = 4,
    num_draws: int = 1000,
    num_warmup: int | None = None,
    target_accept: float = TARGET_ACCEPT,
    devices: int | None = None,
) -> Calibration:
    """Check a model and its sampler on data simulated from the model's own prior.

    Each replication draws parameters and data, samples the posterior, and ranks the true value
    of each quantity among 99 evenly spaced draws. If all is right, the ranks are uniform. The
    quantities are the parameters, short deterministic sites and the log-likelihood.

    Parameters
    ----------
    simulate
        ``simulate(key, params, data)``: new data given the parameters, or a dict of just the
        keys that change. A plain model needs it, and its ``prior=``.
    quantities
        ``quantities(params, data)``: a dict of more arrays to rank, written with ``jax.numpy``.
        Without ``simulate``, ``data`` holds the simulated value of each observed site.
    alpha
        The test's false-alarm rate, over all quantities together.

    The other options are those of `sample_many`.
    """
    check_model(model)
    arrays.refuse_tracing("sbc", "sample", model, seed)
    # With one stream for all, an unlucky seed would raise the same false alarm for every model.
    key = jax.random.fold_in(arrays.seed_key(seed), np.uint32(zlib.crc32(repr(model).encode())))
    check_count("replications", replications, least=2, most=10**7)
    if not isinstance(alpha, float) or not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    ladder(model, method, num_chains, num_draws, num_warmup, target_accept)
    check_count("num_chains * num_draws", num_chains * num_draws, least=_NUM_KEPT)
    process = joint.of(model, simulate)
    fit_fn = partial(
        sample_many,
        method=method,
        num_chains=num_chains,
        num_draws=num_draws,
        num_warmup=num_warmup,
        target_accept=target_accept,
        devices=devices,
    )
    size = num_chains * num_draws * model.dimension
    size += sum(leaf.size for leaf in jax.tree.leaves(process.model.data))
    num_batches = math.ceil(replications / max(8, _BATCH_ELEMENTS // size))
    with host.clear_failures():
        ranked = trace(process, quantities)
        run = _Run(process._replace(model=_lean(process.model)), ranked, fit_fn, devices)
        parts = np.array_split(np.arange(replications), num_batches)
        batches = [run.batch(key, numbers) for numbers in parts]
    result = _joined([batch for batch in batches if batch], ranked, replications, alpha)
    for message in result.warnings:
        warnings.warn(message, ReliabilityWarning, stacklevel=2)
    return result


class _Batch(NamedTuple):
    """The outcome of the replications in one batch that could be fitted."""

    ranks: pd.DataFrame
    fits: pd.DataFrame
    varies: np.ndarray
    """Whether each quantity took several values within some replication."""
    reads_data: bool


@dataclass(frozen=True)
class _Run:
    """What all batches share."""

    process: joint.Joint
    ranked: Quantities
    fit_fn: Callable[..., Fits]
    devices: int | None

    def batch(self, key: Array, numbers: np.ndarray) -> _Batch | None:
        """Simulate, fit and rank these replications."""
        keys = jax.vmap(lambda number: jax.random.split(jax.random.fold_in(key, number)))(numbers)
        rng = np.random.default_rng(np.asarray(jax.random.key_data(keys[0, 1])))
        model, (params, datasets) = self.process.model, self.process.draw(keys[:, 0])
        truths = np.asarray(_positions(model.posterior, params, datasets))
        usable = np.flatnonzero(self._usable(truths, datasets))
        if not len(usable):
            return None
        numbers, truths, datasets = take((numbers, truths, datasets), usable)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ReliabilityWarning)
            fits = self.fit_fn(model, datasets, seed=int(rng.integers(2**32)))

        draws = fits.positions.reshape(len(fits), -1, model.dimension)
        kept = draws[:, np.linspace(0, draws.shape[1] - 1, _NUM_KEPT).round().astype(int)]
        # Another replication's truth shows whether the likelihood reads the parameters at all.
        points = np.concatenate([np.stack([np.roll(truths, 1, axis=0), truths], 1), kept], axis=1)
        evaluated = np.asarray(_evaluate(self.ranked.program, datasets, points))
        values = evaluated[:, 1:]
        failed = np.isnan(values).any(axis=(1, 2)) | ~np.isfinite(kept).all(axis=(1, 2))
        tied = _close(values[:, 1:], values[:, :1])
        below = np.sum((values[:, 1:] < values[:, :1]) & ~tied, axis=1)
        ranks = below + rng.integers(tied.sum(axis=1) + 1)
        likelihoods = evaluated[..., -1]
        return _Batch(
            pd.DataFrame(ranks, numbers, self.ranked.names)[~failed],
            fits.summary().set_axis(numbers).assign(failed=failed),
            ~tied[~failed].all(axis=(0, 1)),
            not np.allclose(likelihoods, likelihoods[:, :1], rtol=1e-9, atol=1e-9),
        )

    def _usable(self, truths: np.ndarray, datasets: Any) -> np.ndarray:
        """Whether each replication's numbers are finite, and its sampler has somewhere to start."""
        model = self.process.model
        with Workers(self.devices) as workers:
            found = stacks.probe(model, datasets, workers)
        nans = [np.isnan(x).reshape(len(x), -1).any(axis=1) for x in jax.tree.leaves(datasets)]
        usable = np.isfinite(truths).all(axis=1) & ~np.any(nans, axis=0)
        for number in np.flatnonzero(usable & ~found.passes(model)):
            try:
                starts.check_start(model.with_data(take(datasets, number)))
            except InputError:
                if not found.indexes_in_bounds[number]:
                    raise
                usable[number] = False
        return usable


def _lean(model: Model) -> Model:
    """The model without its deterministic sites, which could fill the memory over all draws."""

    def parameters_only(data: Any, position: Array) -> tuple[Any, Any]:
        return model.posterior.constrain.with_data(data).bind()(position)[0], {}

    lean = copy.copy(model)
    constrain = Program.trace(parameters_only, model.data, model.posterior.start)
    lean.posterior = model.posterior._replace(constrain=constrain)
    return lean


@jax.jit
def _positions(posterior: Posterior, params: Any, datasets: Any) -> Array:
    def one(params: Any, data: Any) -> Array:
        values = jax.tree.map(lambda leaf: jnp.asarray(leaf, float), params)
        return posterior.unconstrain.with_data(data).bind()(values)

    return jax.vmap(one)(params, datasets)


@jax.jit
def _evaluate(program: Program, datasets: Any, points: Array) -> Array:
    return jax.lax.map(lambda x: program.with_data(x[0]).bind().map(x[1]), (datasets, points))


def _close(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Equal up to rounding, as are the elements on a correlation matrix's diagonal."""
    return np.isclose(first, second, rtol=16 * np.finfo(first.dtype).eps, atol=0)


def _joined(batches: list[_Batch], ranked: Quantities, count: int, alpha: float) -> Calibration:
    if not any(len(batch.ranks) for batch in batches):
        raise InputError(
            f"All {count} replications failed: a draw, the starting density or a quantity was not "
            "finite. Check that the prior's draws meet the constraints, and that the simulated "
            "data lie in the likelihood's support at the model's start."
        )
    ranks = pd.concat([batch.ranks for batch in batches]).rename_axis("replication")
    fits = pd.concat([batch.fits for batch in batches])
    blank = {"method": "", "reliable": False, "status": Status.NOT_FINITE.name, "divergences": 0}
    missing = pd.DataFrame(blank | {"failed": True}, pd.RangeIndex(count).difference(fits.index))
    fits = pd.concat([fits, missing]).sort_index().rename_axis("replication")
    varies = np.any([batch.varies for batch in batches], axis=0)
    # The log-likelihood stays whatever it does, so that its flatness can be seen.
    varies[-1] = True
    notes = list(ranked.notes)
    if constant := list(ranks.columns[~varies]):
        more = f" and {len(constant) - 6} more" if len(constant) > 6 else ""
        notes.append(f"Not ranked, being constant: {', '.join(constant[:6])}{more}.")
    ignores_data = not any(batch.reads_data for batch in batches)
    return Calibration(ranks.loc[:, varies], fits, alpha, ignores_data, tuple(notes))
