"""Draws and the evidence from one search for the mode, with the general methods to fall back on."""

import copy
import warnings
from dataclasses import replace
from functools import cached_property

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import ReliabilityWarning
from jaxbayes.inference import arrays, laplace, prior, sampling, starts
from jaxbayes.inference.estimators import importance
from jaxbayes.inference.evidence import Evidence, evidence
from jaxbayes.inference.fit import Fit
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status
from jaxbayes.methods.regression.parts.linear import Linear
from jaxbayes.methods.regression.parts.scalars import Curve, Scalars
from jaxbayes.methods.regression.posing import Regression

METHODS = ("independent", "auto")
# With more rows the posterior is so near the normal that fewer points and starts will do.
_MANY_ROWS = 5000
_FEWER_POINTS = 512
# The default evidence keeps a quasi-random run with this error as it is.
_ENOUGH = 0.001
_STARTS_FROM_PRIOR = 24


class Analysis:
    """The work on one regression, each piece of it done when it is first wanted."""

    def __init__(self, regression: Regression, seed: int) -> None:
        self._regression, self._seed = regression, seed
        self._keys = jax.random.split(arrays.seed_key(seed), 3)
        self._kinds = {type(part) for part in regression.density.parts}
        self._is_large = len(regression.model.data["y"]) > _MANY_ROWS

    @cached_property
    def _model(self) -> Model:
        model = starts.check_start(self._regression.model, "The likelihood")
        return started_from_prior(self._keys[0], model) if Curve in self._kinds else model

    @cached_property
    def _laplace(self) -> laplace.Laplace | None:
        """None where the posterior is seldom near a normal, or has turned out not to be."""
        posterior = self._model.posterior
        if not self._kinds <= {Scalars, Linear} or not laplace.applies(posterior):
            return None
        most = 1 if self._regression.density.family.concave else None
        found = laplace.survey(
            posterior.density, posterior.start, thorough=not self._is_large, most=most
        )
        fit = laplace.summarise(found)
        return fit if fit.status == Status.OK else None

    def evidence(self, target_se: float | None = None) -> Evidence:
        """As `jaxbayes.evidence` gives it, but with no warning."""
        if self._laplace is not None:
            points = (_FEWER_POINTS,) * self._is_large
            arguments = self._keys[1], self._model.posterior.density, self._laplace, *points
            found = jax.device_get(importance.quasi_random(*arguments))
            if found.reliable and found.se <= min(target_se or _ENOUGH, _ENOUGH):
                return Evidence.of(found, "qmc", (), self._model.observed())
        with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
            return evidence(self._model, seed=self._seed, target_se=target_se)

    def sample(self, num_draws: int) -> Fit:
        """Independent proposals if they pass their checks, and else the default sampler."""
        methods = METHODS if self._laplace else "auto"
        jobs = sampling.ladder(self._model, methods, num_draws=num_draws)
        jobs = [replace(job, fit=self._laplace) for job in jobs]
        return sampling.sample_one(self._keys[2], self._model, jobs)


def started_from_prior(key: Array, model: Model) -> Model:
    """The model, started at the best mode that Newton's method reaches from draws of its prior.

    This works under ``jit`` and ``vmap``.
    """
    density = model.posterior.density
    points = prior.draws(key, prior.starting_points(model))
    values = jnp.nan_to_num(starts.evaluate(density, points[None])[0], nan=-jnp.inf)
    points = points[jnp.argsort(-values)[:_STARTS_FROM_PRIOR]]
    ends = laplace.climb(density, points, np.zeros(len(points), bool), len(points))
    best = jnp.where(ends.converged.any(), ends.position[jnp.argmax(ends.log_mass)], points[0])
    moved = copy.copy(model)
    moved.posterior = model.posterior._replace(start=best)
    return moved
