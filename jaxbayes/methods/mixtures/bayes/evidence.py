"""The evidence for each number of components, and DIC."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.mixtures import em
from jaxbayes.methods.mixtures.bayes import guide, rows, smc
from jaxbayes.methods.mixtures.families import Family, Mixture
from jaxbayes.methods.mixtures.laws.wishart import Wishart
from jaxbayes.methods.mixtures.priors import Prior, UnitInformation
from jaxbayes.methods.mixtures.sample import Sample
from jaxbayes_kernels.random import cheap_key

NUM_PARTICLES = 2048
# The error is about one over the root of the lines of descent that survive. With fewer than about
# eight, it is itself unreliable, and it never exceeds one however wrong the estimate is.
MAX_SE = 0.35
# With fewer columns the particles find the clusters alone, in less time and with less error.
_GUIDED_COLUMNS = 3
_FINAL_SWEEPS = 4
_MODE_TOLERANCE, _MODE_STEPS = 1e-6, 1000


class Integrated(NamedTuple):
    """``log p(y | G)`` in the data's units, for each ``G``. The errors are independent."""

    log_z: Array
    se: Array
    status: Array
    untied: Array
    """One flag for all: whether equal values were spread over their rounding interval."""


class UnitIntegrated(NamedTuple):
    """The fields of `Integrated`, and DIC, of which less is better."""

    log_z: Array
    se: Array
    status: Array
    untied: Array
    dic: Array
    dic_se: Array
    effective_parameters: Array


def default_particles(dimension: int) -> int:
    """Fewer where there are several columns, since each particle then costs far more."""
    return NUM_PARTICLES >> sum(dimension > limit for limit in (1, 2, 5))


@partial(jax.jit, static_argnames=("max_components", "num_particles"))
def integrate(
    key: Array,
    sample: Sample,
    family: Family,
    prior: Prior,
    max_components: int,
    *,
    fits: Mixture | None = None,
    num_particles: int | None = None,
) -> Integrated:
    """The evidence of 1 to ``max_components`` components, over all their labellings.

    Parameters
    ----------
    fits
        The best fit of each size, stacked, in the sample's standard units. Under a conjugate prior
        they give a lower bound that each estimate must pass. From three columns on they also guide
        the particles, which seldom find well-separated clusters alone.
    """
    dimension = len(sample.centre)
    num_particles = num_particles or default_particles(dimension)

    # Data sets take different numbers of steps, and one population already fills the cache.
    @sequential_vmap
    def one_data_set(key: Array, sample: Sample, fits: Mixture | None) -> Integrated:
        slots, law = jnp.arange(max_components), prior.law(sample, family, max_components)
        points, untied = rows.untie(sample, law.narrowest(sample.ties))
        points = rows.representative(points, max_components)
        guides, bounds = None, jnp.full((max_components, 1), -jnp.inf)
        if fits is not None and isinstance(law, Wishart):
            guides, bounds = guide.candidates(law, points, fits)

        def one(last: Array) -> smc.Run:
            path: smc.Path = law
            if guides is not None and dimension >= _GUIDED_COLUMNS:
                assert isinstance(law, Wishart)
                path = guide.Guide(law, jax.tree.map(lambda x: x[bounds[last].argmax()], guides))
            own_key = jax.random.fold_in(cheap_key(key), last)
            return smc.run(own_key, path, points, slots <= last, num_particles)

        runs = lax.map(one, slots)
        # Every allocation to fewer components is also one to these, with some left empty.
        factors = guide.log_normalisers(law.concentration, sample.num_rows, max_components)
        smaller = jnp.where(runs.se < MAX_SE, runs.log_z - 4 * runs.se - factors, -jnp.inf)
        least = jnp.maximum(lax.cummax(smaller) + factors, bounds.max(axis=1))
        return Integrated(runs.log_z + sample.log_jacobian, runs.se, _status(runs, least), untied)

    return one_data_set(key, sample, fits)


@partial(jax.jit, static_argnames="num_particles")
def unit_information(
    key: Array, sample: Sample, family: Family, fits: Mixture, *, num_particles: int | None = None
) -> UnitIntegrated:
    """The evidence and DIC, under the unit-information prior of each of the stacked ``fits``.

    DIC is ``-2 log p(y | mode) + 2 p_D``, with ``p_D = 2 (log p(y | mode) - E log p(y | theta))``.
    The mode is that of the density of the weights, means and covariances, as EM reaches it from
    the fit. The fits are in the sample's standard units.
    """
    slots = fits.weights.shape[-1]
    num_particles = num_particles or min(512, default_particles(len(sample.centre)))

    @sequential_vmap
    def one_data_set(key: Array, sample: Sample, fits: Mixture) -> UnitIntegrated:
        def narrowest(fit: Mixture) -> Array:
            return UnitInformation(fit).law(sample, family, slots).narrowest(sample.ties)

        points, untied = rows.untie(sample, jnp.nanmin(jax.vmap(narrowest)(fits), axis=0))
        points = rows.representative(points, slots)
        # The prior keeps every component from collapsing.
        limits = em.Limits(0 * sample.gap, 0 * sample.ties, _MODE_TOLERANCE, _MODE_STEPS)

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
        log_z, dic_se = runs.log_z + sample.log_jacobian, 4 * runs.mean_log_likelihood_se
        status = _status(runs, -jnp.inf)
        return UnitIntegrated(log_z, runs.se, status, untied, dic, dic_se, parameters)

    return one_data_set(key, sample, fits)


def pool[Result: (Integrated, UnitIntegrated)](results: Sequence[Result]) -> Result:
    """Combine runs that differ only in their keys, as if they were one of all their particles.

    Evidences are averaged, and not their logs, so one run that finds a mode outweighs many that
    miss it, and the error then shows that few did.
    """
    runs = jax.tree.map(lambda *x: jnp.stack(x), *results)
    shares = jax.nn.softmax(runs.log_z, axis=0)
    log_z = jax.nn.logsumexp(runs.log_z, axis=0) - jnp.log(len(results))
    between = len(results) * ((shares - 1 / len(results)) ** 2).sum(0) / max(len(results) - 1, 1)
    se = jnp.sqrt(jnp.maximum(((shares * runs.se) ** 2).sum(axis=0), between))
    status = first_failure(
        (jnp.isfinite(log_z), Status.NOT_FINITE),
        (se < MAX_SE, Status.FEW_LINEAGES),
        # A run that is down to one line of descent cannot tell how far it is out.
        ((shares * runs.se).sum(axis=0) < 2 * MAX_SE, Status.FEW_LINEAGES),
        ((shares * (runs.status == Status.BELOW_BOUND.value)).sum(0) < 0.5, Status.BELOW_BOUND),
    )
    pooled = results[0]._replace(log_z=log_z, se=se, status=status)
    if isinstance(pooled, UnitIntegrated):
        return pooled._replace(
            dic=(shares * runs.dic).sum(axis=0),
            dic_se=jnp.linalg.norm(shares * runs.dic_se, axis=0),
            effective_parameters=(shares * runs.effective_parameters).sum(axis=0),
        )
    return pooled


def _status(runs: smc.Run, least: Array | float) -> Array:
    """``least`` is a lower bound on each log evidence, which rounding alone may pass."""
    slack = 4 * runs.se + 1e-3 + 64 * jnp.finfo(runs.se.dtype).eps * jnp.abs(runs.log_z)
    return first_failure(
        (jnp.isfinite(runs.log_z), Status.NOT_FINITE),
        (runs.se < MAX_SE, Status.FEW_LINEAGES),
        (~(runs.log_z + slack < least), Status.BELOW_BOUND),
    )
