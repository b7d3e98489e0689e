"""`mamis` and `pmc`: weighted draws and the evidence, from a population of normal proposals."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.typing import ArrayLike

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice
from jaxbayes.core.text import with_error
from jaxbayes.inference import arrays, host, starts
from jaxbayes.inference.estimators import population, weighted
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model, check_model
from jaxbayes.inference.status import Status

_REMEDIES = {
    Status.HEAVY_WEIGHTS: "Raise scales, or pass a wider proposal.",
    Status.POOR_OVERLAP: "Raise num_iterations, or pass a proposal nearer the posterior.",
    Status.NO_MODE: "Pass a proposal that covers the posterior.",
    Status.SEVERAL_MODES: "Pass a proposal that covers them all.",
}


@dataclass(frozen=True, repr=False, eq=False)
class WeightedDraws:
    """An importance sample of one posterior.

    Attributes
    ----------
    draws
        Each parameter, constrained: ``(iteration, member, ...)``. These follow the posterior
        only once they are weighted.
    log_weights
        ``(iteration, member)``. The weights are not normalised: their mean estimates Z.
    final_means
        The last population, as unconstrained positions: ``(member, dimension)``.
    log_z, se
        The log evidence and its Monte Carlo standard error; NaN under an improper prior.
    ess
        The effective sample size, ``sum(w)^2 / sum(w^2)``.
    pareto_k
        The weights' tail index. Above 0.5 their variance looks infinite.
    num_nan
        How many densities were NaN or +inf. Those points have no weight.
    notes
        Which priors leave the evidence undefined, if any do.
    """

    draws: dict[str, np.ndarray]
    log_weights: np.ndarray
    final_means: np.ndarray
    log_z: float
    se: float
    ess: float
    pareto_k: float
    num_nan: int
    status: Status
    method: str
    notes: tuple[str, ...] = ()

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed."""
        return self.status is Status.OK

    @property
    def warnings(self) -> tuple[str, ...]:
        """The cause and the remedy, if the result is unreliable."""
        if self.status in _REMEDIES:
            return (f"{self.status.cause} {_REMEDIES[self.status]}",)
        return () if self.reliable else (self.status.message,)

    def expectation(self, values: Any, *, pooled: bool = True) -> weighted.Expectation:
        """A posterior mean, as ``(value, se)``.

        Parameters
        ----------
        values
            A parameter's name, or any array ``(iteration, member, ...)`` made from `draws`.
        pooled
            Whether to normalise all the weights together. Otherwise each iteration that has
            any weight gives its own mean, and these are averaged. That has a bias of order
            ``1 / size``, which the standard error leaves out and more iterations do not remove.
        """
        if isinstance(values, str):
            check_choice("parameter", values, self.draws)
            values = self.draws[values]
        try:
            array = np.asarray(values, self.log_weights.dtype)
        except (TypeError, ValueError) as error:
            raise InputError(
                "values must be a parameter's name, or an array computed from .draws."
            ) from error
        result = jax.device_get(weighted.expectation(self.log_weights, array, pooled=pooled))
        return jax.tree.map(lambda leaf: leaf[()], result)

    def __repr__(self) -> str:
        verdict = "reliable" if self.reliable else "UNRELIABLE"
        lines = [
            f"log Z = {with_error(self.log_z, self.se)} by {self.method}: {verdict}",
            f"{self.log_weights.size} weighted draws, {self.ess:.0f} effective, "
            f"Pareto k {self.pareto_k:.2f}, {self.num_nan} NaN",
        ]
        return "\n".join([*lines, *self.notes, *self.warnings])


def mamis(
    model: Model,
    *,
    seed: int = 0,
    size: int | None = None,
    num_iterations: int = population.NUM_ITERATIONS,
    epoch_length: int = population.EPOCH_LENGTH,
    start: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    move_scale: float = population.MOVE_SCALE,
    proposal: Gaussian | None = None,
) -> WeightedDraws:
    """Markov adaptive multiple importance sampling.

    Each iteration draws a point from every member of a population of normals, and weighs it
    against the mixture of them all. Between epochs, Sample Metropolis-Hastings moves the
    members' means towards the posterior. See Martino, Elvira, Luengo and Corander, in
    *Interdisciplinary Bayesian Statistics* (2015), equations 8.5, 8.8 and 8.11.

    Parameters
    ----------
    size
        The number of members: 100, or as many as ``start`` has. The cost has a term in its square.
    epoch_length
        The iterations in an epoch, and the moves between two epochs. At ``num_iterations``
        nothing moves, which is static multiple importance sampling.
    start
        The first means, as unconstrained positions. The default is draws from the proposal.
    scales
        Each member's spread, as a multiple of the proposal's: one number, or one for each.
        The default runs geometrically from 0.5 to 4.
    move_scale
        New means are offered by the proposal, with its spread multiplied by this.
    proposal
        The normal that sets the centre and the units. The default is the Laplace fit.
    """
    options = {"size": size, "num_iterations": num_iterations, "start": start, "scales": scales}
    moves = {"epoch_length": epoch_length, "move_scale": move_scale}
    return _run(population.mamis, model, seed, proposal=proposal, **options, **moves)


def pmc(
    model: Model,
    *,
    seed: int = 0,
    size: int | None = None,
    num_iterations: int = population.NUM_ITERATIONS,
    start: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    proposal: Gaussian | None = None,
) -> WeightedDraws:
    """Population Monte Carlo.

    Each iteration takes a normal step from every member, weighs each point against the density
    of its own step, and resamples the points to make the next population.

    Parameters
    ----------
    size, start, proposal
        As for `mamis`, though the cost is about linear in ``size``.
    scales
        Each step's standard deviation, as a multiple of the proposal's. The default is
        ``2 + 3 / dimension``.
    """
    options = {"size": size, "num_iterations": num_iterations, "start": start, "scales": scales}
    return _run(population.pmc, model, seed, proposal=proposal, **options)


def _run(pure_fn: Callable[..., Any], model: Model, seed: int, **options: Any) -> WeightedDraws:
    method = pure_fn.__name__
    arrays.refuse_tracing(method, method, model, seed, options)
    check_model(model)
    key = arrays.seed_key(seed)
    with host.clear_failures():
        fields = jax.device_get(pure_fn(key, starts.check_start(model), **options))._asdict()
    fields |= {name: fields[name].item() for name in ("log_z", "se", "ess", "pareto_k", "num_nan")}
    fields |= {"status": Status(int(fields["status"])), "method": method}
    notes = (f"There is no log Z. {model.prior_problem}",) if model.improper else ()
    result = WeightedDraws(**fields, notes=notes)
    if not result.reliable:
        message = " ".join(["Unreliable weighted draws.", *result.warnings])
        warnings.warn(message, ReliabilityWarning, stacklevel=3)
    return result
