"""Draws and the evidence from one search for the mode, with the general methods to fall back on."""

import copy
import itertools
import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import ReliabilityWarning
from jaxbayes.inference import arrays, laplace, prior, sampling, starts
from jaxbayes.inference.automatic import findings
from jaxbayes.inference.estimators import importance
from jaxbayes.inference.evidence import Evidence, evidence
from jaxbayes.inference.fit import Fit
from jaxbayes.inference.model import Model
from jaxbayes.inference.proposals import adapted
from jaxbayes.inference.samplers import independent
from jaxbayes.inference.status import Status
from jaxbayes.methods.regression.parts.scalars import Curve
from jaxbayes.methods.regression.posing import Regression

# With more rows the posterior is so near the normal that fewer points and starts will do.
_MANY_ROWS = 5000
_FEWER_POINTS = 512
# Runs with larger errors than these have a poor proposal, and are not trusted.
_MOST_QMC_SE, _MOST_ADAPTED_SE = 0.003, 0.012
_MOST_RUNS = 64
# What the default draws take, so that the evidence can use them too.
_NUM_PROPOSALS = 8200
_STARTS_FROM_PRIOR = 64


class Analysis:
    """The work on one model, each piece of it done when it is first wanted.

    Parameters
    ----------
    concave
        Whether the posterior has one mode, and is usually near a normal.
    searches
        Otherwise how many searches for a mode will do, if not a thorough survey.
    scattered
        Whether its modes must be sought from draws of the prior.
    """

    def __init__(
        self,
        model: Model,
        seed: int,
        *,
        rows: int = 0,
        concave: bool = False,
        searches: int | None = None,
        scattered: bool = False,
    ) -> None:
        self.model, self._seed = starts.check_start(model, "The likelihood"), seed
        self._keys = jax.random.split(arrays.seed_key(seed), 6)
        self._is_large, self._concave, self._survey = rows > _MANY_ROWS, concave, None
        self._searches = 1 if concave else 2 if self._is_large else searches
        if scattered:
            self._survey = _survey_from_prior(self._keys[0], self.model)
            self.model = _started(self.model, self._survey)

    @classmethod
    def of(cls, regression: Regression, seed: int) -> Analysis:
        """For a regression."""
        density, rows = regression.density, len(regression.model.data["y"])
        scattered = any(isinstance(part, Curve) for part in density.parts)
        concave = density.family.concave and not scattered and not regression.has_groups
        rows = 0 if regression.has_groups else rows
        searches = 1 if density.family.concave else density.family.searches
        shape: dict[str, Any] = {
            "rows": rows,
            "concave": concave,
            "searches": searches,
            "scattered": scattered,
        }
        return cls(regression.model, seed, **shape)

    @cached_property
    def _laplace(self) -> laplace.Laplace | None:
        posterior = self.model.posterior
        if not laplace.applies(posterior):
            return None
        thorough = not self._is_large and self.model.dimension <= adapted.MAX_DIMENSION
        most = self._searches if thorough else min(self._searches or 3, 3)
        return laplace.summarise(
            self._survey
            or laplace.survey(posterior.density, posterior.start, thorough=thorough, most=most)
        )

    @cached_property
    def methods(self) -> tuple[str, ...]:
        """The samplers to try, quickest first."""
        if (fit := jax.device_get(self._laplace)) is None:
            return ("auto",)
        near_normal = fit.status == Status.OK and (self._concave or self._is_large)
        few = adapted.status(fit) == Status.OK and self.model.dimension <= adapted.MAX_DIMENSION
        return ("independent",) * bool(near_normal) + ("adaptive",) * bool(few) + ("auto",)

    @cached_property
    def _mixture(self) -> adapted.Adapted:
        assert self._laplace is not None
        return adapted.adapt(self._keys[3], self.model.posterior.density, self._laplace)

    def _proposals(self, key: Array, count: int = _NUM_PROPOSALS) -> adapted.Weighed:
        assert self._laplace is not None
        return adapted.weigh(key, self.model.posterior.density, self._laplace, self._mixture, count)

    @cached_property
    def _shared_proposals(self) -> adapted.Weighed:
        return self._proposals(self._keys[5])

    def evidence(self, target_se: float | None = None) -> Evidence:
        """As `jaxbayes.evidence` gives it, but with no warning."""
        given: tuple[Any, Any] = self.model.posterior.density, self._laplace
        if "independent" in self.methods:
            points = (_FEWER_POINTS,) * self._is_large
            found = jax.device_get(importance.quasi_random(self._keys[1], *given, *points))
            if found.reliable and found.se <= min(target_se or np.inf, _MOST_QMC_SE):
                return Evidence.of(found, "qmc", (), self.model.observed())
        if "adaptive" in self.methods:
            others = map(self._proposals, findings.key_series(self._keys[4]))
            drawn = itertools.chain([self._shared_proposals], others)
            runs = (jax.device_get(importance.from_adapted(x, self._laplace)) for x in drawn)
            finding = findings.Finding.first_of(runs, "adaptive")
            most = min(_MOST_ADAPTED_SE, (target_se or np.inf) * _MOST_RUNS**0.5)
            if finding.estimate.se <= most:
                finding = findings.refine(finding, target_se or np.inf, _MOST_RUNS)
                if finding.status is Status.OK:
                    return Evidence.of(*finding[:3], self.model.observed())
        with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
            return evidence(self.model, seed=self._seed, target_se=target_se)

    def sample(self, num_draws: int) -> Fit:
        """By the first of `methods` that passes its checks."""
        jobs = sampling.ladder(self.model, self.methods, num_draws=num_draws)
        jobs = [replace(job, fit=self._laplace) for job in jobs]
        if self.methods[0] == "adaptive":
            count = independent.num_proposals(jobs[0].settings)
            is_usual = count == _NUM_PROPOSALS
            drawn = self._shared_proposals if is_usual else self._proposals(self._keys[5], count)
            jobs[0] = replace(jobs[0], drawn=drawn)
        return sampling.sample_one(self._keys[2], self.model, jobs)


def started_from_prior(key: Array, model: Model) -> Model:
    """The model, started at the best mode that Newton's method reaches from draws of its prior.

    This works under ``jit`` and ``vmap``.
    """
    return _started(model, _survey_from_prior(key, model))


def _survey_from_prior(key: Array, model: Model) -> laplace.Survey:
    density = model.posterior.density
    points = prior.draws(key, prior.starting_points(model))
    values = jnp.nan_to_num(starts.evaluate(density, points[None])[0], nan=-jnp.inf)
    # The best draws may share a basin, so half of the starts are taken as they come.
    half = _STARTS_FROM_PRIOR // 2
    points = jnp.vstack([points[jnp.argsort(-values)[:half]], points[:half]])
    ends = laplace.climb(density, points, np.zeros(len(points), bool), len(points))
    best = jnp.where(ends.converged.any(), ends.position[jnp.argmax(ends.log_mass)], points[0])
    return laplace.Survey(ends, best, jnp.asarray(True))


def _started(model: Model, survey: laplace.Survey) -> Model:
    moved = copy.copy(model)
    moved.posterior = model.posterior._replace(start=survey.origin)
    return moved
