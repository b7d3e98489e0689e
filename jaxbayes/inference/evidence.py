"""`evidence`: checked input, the cheapest estimator first, and the bridge where it fails."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxbayes.core.errors import ReliabilityWarning
from jaxbayes.core.program import Program
from jaxbayes.core.text import with_error
from jaxbayes.inference import arrays, estimators, sampling, starts
from jaxbayes.inference.estimators.draws import as_positions, check_interior
from jaxbayes.inference.fit import Fit
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status

# Half of these fit the proposal, and half feed the estimate.
_DRAWS_PER_CHAIN = 2500


@dataclass(frozen=True, repr=False)
class Evidence:
    """A model's log marginal likelihood.

    Attributes
    ----------
    log_z, se
        The estimate and its Monte Carlo standard error.
    method
        The estimator that gave it.
    pareto_k
        The tail index of the terms that were averaged.
    warnings
        The cause and the remedy, if the estimate is unreliable.
    notes
        Why the default passed over any faster method.
    """

    log_z: float
    se: float
    status: Status
    method: str
    pareto_k: float
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    observed: Any = None

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed."""
        return self.status is Status.OK

    def __repr__(self) -> str:
        verdict = "reliable" if self.reliable else "UNRELIABLE"
        heading = f"log Z = {with_error(self.log_z, self.se)} by {self.method}: {verdict}"
        return "\n".join([heading, *self.notes, *self.warnings])


def evidence(
    model: Model,
    *,
    seed: int = 0,
    method: str = "auto",
    draws: Any = None,
    num_draws: int | None = None,
    num_stages: int | None = None,
    proposal: Gaussian | None = None,
    truncate: bool | None = None,
) -> Evidence:
    """Estimate a model's log marginal likelihood, with a standard error.

    Parameters
    ----------
    method
        ``"auto"`` runs ``"qmc"``, and if a diagnostic fails, samples and runs ``"bridge"``;
        given draws, it runs the bridge on them. The others are ``"prior"``, ``"importance"``,
        ``"gelfand_dey"`` and ``"chib"``.
    draws
        A `Fit`, or a dict of constrained draws of shape ``(chain, draw, ...)`` or
        ``(draw, ...)``. A method that needs draws and has none calls the default sampler.
    num_draws
        How many points to draw from the proposal or the prior.
    proposal
        A normal to use in place of the Laplace fit, or of the fit to half of the draws.
    truncate
        Whether Gelfand-Dey cuts its normal to an ellipsoid, which keeps its variance finite.
    """
    arrays.refuse_tracing("evidence", "evidence", model, draws, seed)
    key = arrays.seed_key(seed)
    options = estimators.choose(
        model, estimators.Options(method, num_draws, num_stages, proposal, truncate), draws
    )
    starts.check_start(model)
    result = _run(key, model, options, draws)
    if method == "auto" and options.method == "qmc" and not result.reliable:
        note = f"Went from qmc to bridge. {result.status.cause}"
        result = _run(key, model, options._replace(method="bridge"), None, note)
    if not result.reliable:
        message = " ".join(["Unreliable evidence.", *result.warnings])
        warnings.warn(message, ReliabilityWarning, stacklevel=2)
    return result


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
    jobs = [replace(job, posterior=lean) for job in sampling.ladder(model, num_draws=num_draws)]
    return sampling.sample_one(key, model, jobs)


def _run(
    key: Array, model: Model, options: estimators.Options, draws: Any, *notes: str
) -> Evidence:
    positions: Any = None
    if estimators.needs_draws(options):
        sample_key, key = jax.random.split(key)
        if draws is None:
            draws = posterior_draws(sample_key, model)
            positions, notes = draws.positions, notes + draws.notes
        else:
            positions = as_positions(model, draws)
            check_interior(model, positions)
    result = jax.device_get(estimators.estimate(key, model, options, positions))
    status = Status(int(result.status))
    messages: tuple[str, ...] = () if status is Status.OK else (status.message,)
    if not np.all(getattr(draws, "reliable", True)):
        status = Status.UNRELIABLE_DRAWS
        messages = (f"{status.cause} {Status(int(draws.status)).message}", *messages)
    log_z, se, k = float(result.log_z), float(result.se), float(result.pareto_k)
    return Evidence(log_z, se, status, options.method, k, messages, notes)
