"""`evidence`: checked input, the estimate, and its verdict."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_count
from jaxbayes.core.text import with_error
from jaxbayes.inference import arrays, automatic, estimators, host, starts
from jaxbayes.inference.estimators import reciprocal
from jaxbayes.inference.estimators.base import Estimate, Options
from jaxbayes.inference.estimators.draws import as_positions, check_interior, verdict
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status

MAX_RUNS = 200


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
        What was tried, and why this method was kept.
    observed
        A digest of the observed data, by which `compare` tells whether two models share them.
    """

    log_z: float
    se: float
    status: Status
    method: str
    pareto_k: float
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    observed: Any = None

    @classmethod
    def of(
        cls, estimate: Estimate, method: str, notes: tuple[str, ...] = (), observed: Any = None
    ) -> Evidence:
        """The result for an estimate."""
        status = Status(int(estimate.status))
        log_z, se, k = float(estimate.log_z), float(estimate.se), float(estimate.pareto_k)
        messages = () if status is Status.OK else (status.message,)
        return cls(log_z, se, status, method, k, messages, notes, observed)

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
    target_se: float | None = None,
    max_runs: int = MAX_RUNS,
    num_draws: int | None = None,
    num_stages: int | None = None,
    proposal: Gaussian | None = None,
    truncate: bool | None = None,
) -> Evidence:
    """Estimate a model's log marginal likelihood, with a standard error.

    Parameters
    ----------
    method
        ``"auto"`` looks for modes, and gives each the cheapest estimator that passes its checks.
        The manual lists the others.
    draws
        Constrained posterior draws, matched by name: a `Fit`, a NumPyro ``MCMC``, ArviZ data, or
        a dict of arrays of shape ``(chain, draw, ...)`` or ``(draw, ...)``. A method that needs
        draws and has none makes its own.
    target_se, max_runs
        Average independent runs until the standard error is at most ``target_se``. If
        ``max_runs`` are not enough, the result is marked.
    num_draws
        How many points, particles or live points a named method uses.
    num_stages
        How many temperatures or iterations it uses, or may use.
    proposal
        A normal to use in place of the Laplace fit, of the fit to half of the draws, or of the
        prior at the start of a path.
    truncate
        ``False`` keeps Gelfand-Dey from cutting its normal to an ellipsoid.
    """
    arrays.refuse_tracing("evidence", "evidence", model, draws, seed)
    key = arrays.seed_key(seed)
    options = Options(method, num_draws, num_stages, proposal, truncate)
    check_request(model, options, draws, target_se, max_runs)
    with host.clear_failures():
        model = starts.check_start(model)
        given = None if draws is None else (_positions(model, draws), verdict(draws))
        finding = automatic.find(key, model, options, given, target_se, max_runs)
    return _warned(Evidence.of(*finding[:3], model.observed()))


def evidence_from_draws(
    draws: Mapping[str, Any],
    log_density: Any,
    *,
    constraints: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Evidence:
    """Truncated Gelfand-Dey, for when only the draws and their log densities are at hand.

    Parameters
    ----------
    draws
        Every parameter, and nothing else: constrained, of shape ``(chain, draw, ...)`` or
        ``(draw, ...)``.
    log_density
        The normalised log joint density at each draw, on the constrained scale: with every
        constant, and with no Jacobian.
    constraints
        A NumPyro constraint for each parameter that has one.
    """
    values = np.asarray(arrays.widened(log_density, "log_density"), jnp.result_type(float))
    if not isinstance(draws, Mapping) or not draws:
        raise InputError("draws must be a dict with an array of draws for each parameter.")
    for name, value in draws.items():
        if (
            values.ndim not in (1, 2)
            or not values.size
            or np.shape(value)[: values.ndim] != values.shape
        ):
            raise InputError(
                f"log_density must have shape (chain, draw) or (draw,), as the draws begin, but "
                f"it has shape {values.shape} and draws[{name!r}] has {np.shape(value)}."
            )
    first = {name: np.asarray(value)[(0,) * values.ndim] for name, value in draws.items()}
    # The density of this model is the Jacobian of the constraints.
    flat = Model(lambda _: jnp.zeros(()), first, constraints=constraints)
    positions = _positions(flat, draws)
    log_target = np.atleast_2d(values) + starts.evaluate(flat.posterior.density, positions)
    estimate = reciprocal.from_values(arrays.seed_key(seed), positions, log_target)
    return _warned(Evidence.of(jax.device_get(estimate), "gelfand_dey"))


def check_request(
    model: Model, options: Options, draws: Any, target_se: float | None, max_runs: int
) -> None:
    """Refuse a model or options that cannot work, before any long work."""
    if options.method == "auto":
        for name, value in options._asdict().items():
            if name != "method" and value is not None:
                raise InputError(
                    f"The default method chooses its own {name}. Name a method, or ask for more "
                    "precision with target_se=."
                )
    estimators.choose(model, options, draws)
    check_count("max_runs", max_runs)
    if target_se is not None and not (isinstance(target_se, Real) and 0 < target_se < math.inf):
        raise InputError(f"target_se must be a positive number, not {target_se!r}.")


def _positions(model: Model, draws: Any) -> jax.Array:
    positions = as_positions(model, draws)
    check_interior(model, positions)
    return positions


def _warned(result: Evidence) -> Evidence:
    if not result.reliable:
        message = " ".join(["Unreliable evidence.", *result.warnings])
        warnings.warn(message, ReliabilityWarning, stacklevel=3)
    return result
