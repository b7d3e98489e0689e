"""Mixtures as pure functions of fixed shapes, for ``jit``, ``vmap`` and studies.

They check no values: bad data give NaN, and a failure is reported in ``converged`` or ``status``.
``y`` is ``(n,)`` or ``(n, d)``. Only its first ``count`` rows are read, so data sets of several
lengths can share a compilation. The other options are those of `mixtures.select`.
"""

from typing import Any

import jax
from jax import Array

from jaxbayes.core.errors import check_count
from jaxbayes.methods.mixtures import bayes, priors
from jaxbayes.methods.mixtures.criteria import aic, bic, bic2, icl
from jaxbayes.methods.mixtures.families import Family
from jaxbayes.methods.mixtures.fits import Fits
from jaxbayes.methods.mixtures.fitting import Search, fit_sample
from jaxbayes.methods.mixtures.sample import prepare

__all__ = ["aic", "bic", "bic2", "draw", "evidence", "fit", "icl", "unit_information"]

MAX_COMPONENTS = 50


def fit(
    key: Array,
    y: Any,
    *,
    max_components: int = 7,
    family: str = "normal",
    covariance: str = "full",
    censored: Any = None,
    count: Any = None,
    regularised: bool = False,
    min_sd: float | None = None,
    num_starts: int | None = None,
    tolerance: float | None = None,
    max_steps: int = Search.max_steps,
    accelerated: bool = True,
) -> Fits:
    """The best fit for each number of components, by EM."""
    check_count("max_components", max_components, most=MAX_COMPONENTS)
    search = Search(num_starts, tolerance, max_steps, regularised, min_sd, accelerated).checked()
    return _fit(key, y, censored, count, Family(family, covariance), search, max_components)


def evidence(
    key: Array,
    fits: Fits,
    y: Any,
    *,
    censored: Any = None,
    prior: priors.Prior | None = None,
    num_particles: int | None = None,
) -> bayes.Integrated:
    """``log_z``, ``se`` and ``status`` for each G. The softmax of ``log_z`` is G's posterior.

    The fits give the model, and guide and check the particles. The answer does not depend on them.
    """
    sample = prepare(y, fits.family, censored, fits.num_rows)
    return bayes.integrate(
        key,
        sample,
        fits.family,
        prior or priors.default(fits.family, len(sample.centre)),
        len(fits.log_likelihood),
        fits=sample.standardised(fits.mixtures),
        num_particles=num_particles,
    )


def unit_information(
    key: Array, fits: Fits, y: Any, *, num_particles: int | None = None
) -> bayes.UnitIntegrated:
    """The evidence and DIC of each fit, under the unit-information prior that it defines."""
    sample = prepare(y, fits.family, None, fits.num_rows)
    mixtures = sample.standardised(fits.mixtures)
    return bayes.unit_information(key, sample, fits.family, mixtures, num_particles=num_particles)


def draw(
    key: Array,
    fits: Fits,
    y: Any,
    num_components: int,
    *,
    censored: Any = None,
    prior: priors.Prior | None = None,
    **lengths: int,
) -> bayes.Draws:
    """Posterior draws, from chains that begin at a fit. Their labels may switch.

    ``lengths`` may give ``num_chains``, ``num_draws``, ``num_warmup`` and ``thin``.
    """
    check_count("num_components", num_components, most=len(fits.log_likelihood))
    sample = prepare(y, fits.family, censored, fits.num_rows)
    start = jax.tree.map(lambda x: x[num_components - 1, :num_components], fits.mixtures)
    prior = prior or priors.default(fits.family, len(sample.centre))
    return bayes.draw(key, sample, fits.family, prior, sample.standardised(start), **lengths)


@jax.jit(static_argnames="max_components")
def _fit(
    key: Array,
    y: Array,
    censored: Array | None,
    count: Any,
    family: Family,
    search: Search,
    max_components: int,
) -> Fits:
    sample = prepare(y, family, censored, count)
    return Fits.of(sample, family, fit_sample(key, sample, family, max_components, search))
