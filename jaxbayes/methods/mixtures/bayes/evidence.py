"""The evidence for each number of components, and DIC."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.mixtures import em
from jaxbayes.methods.mixtures.bayes import rows, smc
from jaxbayes.methods.mixtures.families import Family, Mixture
from jaxbayes.methods.mixtures.laws.streams import cheap_key
from jaxbayes.methods.mixtures.priors import Prior, UnitInformation
from jaxbayes.methods.mixtures.sample import Sample

NUM_PARTICLES = 1024
MAX_SE = 0.35
_FINAL_SWEEPS = 4


class Integrated(NamedTuple):
    log_z: Array
    se: Array
    status: Array
    untied: Array


class UnitIntegrated(NamedTuple):
    log_z: Array
    se: Array
    status: Array
    untied: Array
    dic: Array
    dic_se: Array
    effective_parameters: Array


@partial(jax.jit, static_argnames=("max_components", "num_particles"))
def integrate(
    key: Array,
    sample: Sample,
    family: Family,
    prior: Prior,
    max_components: int,
    *,
    num_particles: int = NUM_PARTICLES,
) -> Integrated:
    @sequential_vmap
    def one_data_set(key: Array, sample: Sample) -> Integrated:
        law = prior.law(sample, family, max_components)
        points, untied = rows.untie(sample, law.narrowest(sample.ties))
        points = rows.representative(points, max_components)

        def one(last: Array) -> smc.Run:
            used = jnp.arange(max_components) <= last
            return smc.run(
                jax.random.fold_in(cheap_key(key), last), law, points, used, num_particles
            )

        runs = lax.map(one, jnp.arange(max_components))
        return Integrated(runs.log_z + sample.log_jacobian, runs.se, _status(runs), untied)

    return one_data_set(key, sample)


@partial(jax.jit, static_argnames="num_particles")
def unit_information(
    key: Array, sample: Sample, family: Family, fits: Mixture, *, num_particles: int = NUM_PARTICLES
) -> UnitIntegrated:
    slots = fits.weights.shape[-1]

    @sequential_vmap
    def one_data_set(key: Array, sample: Sample, fits: Mixture) -> UnitIntegrated:
        def narrowest(fit: Mixture) -> Array:
            return UnitInformation(fit).law(sample, family, slots).narrowest(sample.ties)

        points, untied = rows.untie(sample, jnp.nanmin(jax.vmap(narrowest)(fits), axis=0))
        points = rows.representative(points, slots)
        limits = em.Limits(0 * sample.gap, 0 * sample.ties, 1e-6, 1000)

        def one(both: tuple[Array, Mixture]) -> tuple[smc.Run, Array]:
            key, fit = both
            prior = UnitInformation(fit)
            law = prior.law(sample, family, slots)
            run = smc.run(key, law, points, fit.weights > 0, num_particles, _FINAL_SWEEPS)
            mode = em.climb(family, points, fit, limits, prior.conjugate(family)).mixture
            return run, em.expect(family, points, mode)[0]

        runs, at_mode = lax.map(one, (jax.random.split(cheap_key(key), len(fits.weights)), fits))
        parameters = 2 * (at_mode - runs.mean_log_likelihood)
        dic = -2 * (at_mode + sample.log_jacobian) + 2 * parameters
        log_z = runs.log_z + sample.log_jacobian
        dic_se = 4 * runs.mean_log_likelihood_se
        return UnitIntegrated(log_z, runs.se, _status(runs), untied, dic, dic_se, parameters)

    return one_data_set(key, sample, fits)


def _status(runs: smc.Run) -> Array:
    return first_failure(
        (jnp.isfinite(runs.log_z), Status.NOT_FINITE), (runs.se < MAX_SE, Status.HEAVY_WEIGHTS)
    )
