"""Posterior sampling as a pure function: one sampler, then the common diagnostics."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, check_choice, check_count
from jaxbayes.core.program import Program
from jaxbayes.inference import laplace
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.diagnostics import MAX_RHAT, diagnose
from jaxbayes.inference.model import Model, Posterior, check_model
from jaxbayes.inference.proposals import adapted
from jaxbayes.inference.samplers import gibbs, hmc, independent, numpyro_kernel, nuts
from jaxbayes.inference.samplers.base import Chains, Settings, choose_frame
from jaxbayes.inference.sources import Params
from jaxbayes.inference.status import Status, first_failure, inherit

__all__ = ["Job", "Method", "PureFit", "plan", "sample"]

Method = str | Callable[..., Any] | tuple[Any, ...]

TARGET_ACCEPT = 0.85
_WARMUP = {"hmc": 100, "independent": 25, "adaptive": 25, "nuts": 1000, "gibbs": 500}
_MAX_STORED_VALUES = 2**31


class PureFit(NamedTuple):
    """Posterior draws and their diagnostics, as JAX arrays."""

    draws: Params
    """Parameters and derived quantities, on the constrained scale: ``(chain, draw, ...)``."""
    positions: Array
    """The same draws as flat unconstrained vectors."""
    rhat: Params
    ess_bulk: Params
    ess_tail: Params
    diverging: Array
    status: Array

    @property
    def divergences(self) -> Array:
        """The number of divergent transitions after warm-up."""
        return self.diverging.sum(axis=(-2, -1))

    @property
    def reliable(self) -> Array:
        """Whether every diagnostic passed."""
        return self.status == Status.OK.value


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Job:
    """A sampler set up for a posterior."""

    posterior: Posterior
    sweep: Program | None
    target_accept: Any
    settings: Settings = field(metadata={"static": True})
    fit: laplace.Laplace | None = None
    """The Laplace fit, if the caller has made it already."""
    drawn: adapted.Weighed | None = None
    """Likewise the proposals of the ``adaptive`` sampler."""

    def with_data(self, data: Any) -> Job:
        """The same job on other data of the same shapes and types."""
        sweep = self.sweep and self.sweep.with_data(data)
        return Job(self.posterior.with_data(data), sweep, self.target_accept, self.settings)

    def run(self, key: Array) -> PureFit:
        """Sample, and diagnose the draws."""
        density, start = self.posterior.density, self.posterior.start
        # Fitted apart from the sampler, so that all samplers and estimators share its compilation.
        fit, needed = self.fit, self.settings.method in ("hmc", "independent", "adaptive")
        if fit is None and (needed or laplace.applies(self.posterior)):
            fit = laplace.fit(density, start, thorough=self.settings.method == "adaptive")
        drawn = self.drawn
        if self.settings.method == "adaptive" and drawn is None:
            assert fit is not None
            key, first, second = jax.random.split(key, 3)
            mixture = adapted.adapt(first, density, fit)
            count = independent.num_proposals(self.settings)
            drawn = adapted.weigh(second, density, fit, mixture, count)
        return replace(self, fit=None, drawn=None)._run(key, fit, drawn)

    @jax.jit
    def _run(
        self, key: Array, fit: laplace.Laplace | None, drawn: adapted.Weighed | None
    ) -> PureFit:
        density, settings = self.posterior.density.bind(), self.settings
        if settings.method == "hmc":
            assert fit is not None
            chains = hmc.run(key, density, fit, settings, self.target_accept)
            return _diagnosed(chains, self.posterior.constrain)
        if settings.method == "independent":
            assert fit is not None
            return _diagnosed(
                independent.run(key, density, fit, settings), self.posterior.constrain
            )
        if drawn is not None:
            assert fit is not None
            chains = independent.run_adapted(key, drawn, fit, settings)
            return _diagnosed(chains, self.posterior.constrain)
        frame_key, key = jax.random.split(key)
        frame = choose_frame(frame_key, density, self.posterior.start, fit, settings.num_chains)
        if self.sweep is not None:
            chains = gibbs.run(key, frame, settings, self.sweep)
        elif settings.method == "nuts":
            chains = nuts.run(key, density, frame, settings, self.target_accept)
        else:
            chains = numpyro_kernel.run(key, density, frame, settings)
        return _diagnosed(chains, self.posterior.constrain)


def sample(
    key: Array,
    model: Model,
    *,
    method: Method = "auto",
    num_chains: int = 4,
    num_draws: int = 1000,
    num_warmup: int | None = None,
    target_accept: float = TARGET_ACCEPT,
) -> PureFit:
    """The pure twin of `jaxbayes.sample`, with the same options.

    ``"auto"`` is the fast path alone. Redo the data sets that it flags with ``"nuts"``.
    """
    return plan(model, method, num_chains, num_draws, num_warmup, target_accept).run(key)


def plan(
    model: Model,
    method: Method,
    num_chains: int,
    num_draws: int,
    num_warmup: int | None,
    target_accept: float,
) -> Job:
    """Check a sampler's options, and fill in those left to us."""
    check_model(model)
    if isinstance(method, str):
        check_choice("sampling method", method, ["auto", *_WARMUP])
    elif not callable(method):
        raise InputError(
            f"method must be a name or a NumPyro kernel class, not a {type(method).__name__} "
            "object. Pass numpyro.infer.NUTS, or functools.partial(NUTS, dense_mass=True)."
        )
    if method == "auto":
        method = "hmc" if laplace.applies(model.posterior) else "nuts"
    if method in ("hmc", "nuts") and (problem := derivative_problem(model.posterior.density, 1)):
        raise InputError(
            f"JAX cannot differentiate the log density ({problem}). Rewrite that step, or use a "
            "sampler that needs no gradient, such as method=numpyro.infer.SA."
        )
    if num_warmup is None:
        num_warmup = _WARMUP[method if isinstance(method, str) else "nuts"]
    check_count("num_chains", num_chains)
    check_count("num_draws", num_draws, least=8)
    check_count("num_warmup", num_warmup, least=0 if method == "gibbs" else 1)
    if num_chains * (num_draws + num_warmup) * model.dimension > _MAX_STORED_VALUES:
        raise InputError(
            f"{num_chains} chains of {num_draws + num_warmup} steps in {model.dimension} "
            f"dimensions pass the limit of {_MAX_STORED_VALUES} values. Ask for fewer."
        )
    if not isinstance(target_accept, jax.core.Tracer) and not 0 < target_accept < 1:
        raise InputError(f"target_accept must lie between 0 and 1, not {target_accept!r}.")
    sweep = gibbs.trace_sweep(model) if method == "gibbs" else None
    settings = Settings(method, num_chains, num_draws, num_warmup)
    return Job(model.posterior, sweep, target_accept, settings)


def _diagnosed(chains: Chains, constrain: Program) -> PureFit:
    positions = chains.positions
    params, derived = constrain.bind().map_draws(positions)
    columns = [value.reshape(*positions.shape[:2], -1) for value in params.values()]
    flat = diagnose(jnp.concatenate(columns, axis=2))

    def by_name(values: Array) -> Params:
        parts = jnp.split(values, np.cumsum([column.shape[2] for column in columns])[:-1])
        pairs = zip(params.items(), parts, strict=True)
        return {name: part.reshape(value.shape[2:]) for (name, value), part in pairs}

    # Constant quantities are skipped below, so a chain that never moves needs its own check.
    moves = jnp.all(jnp.any(positions != positions[:, :1], axis=1))
    least_ess = min(400, 100 * len(positions))
    status = first_failure(
        inherit(chains.status),
        (jnp.isfinite(positions).all(), Status.NAN_DENSITY),
        (~chains.diverging.any(), Status.DIVERGENCES),
        (moves & (jnp.nanmax(flat.rhat) <= MAX_RHAT), Status.CHAINS_DISAGREE),
        (jnp.nanmin(jnp.stack(flat[1:])) >= least_ess, Status.FEW_EFFECTIVE_DRAWS),
    )
    rhat, ess_bulk, ess_tail = map(by_name, flat)
    return PureFit(params | derived, positions, rhat, ess_bulk, ess_tail, chains.diverging, status)
