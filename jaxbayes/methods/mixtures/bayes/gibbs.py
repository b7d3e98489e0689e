"""Posterior draws for a fixed number of components."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.inference.diagnostics import MAX_RHAT, diagnose
from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.mixtures.bayes import rows
from jaxbayes.methods.mixtures.families import Family, Mixture
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.allocation import sweep
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes.methods.mixtures.priors import Prior
from jaxbayes.methods.mixtures.sample import Sample
from jaxbayes_kernels.random import cheap_key

MIN_ESS = 400
# A step of a sweep takes about this many rows over all chains, which fills the cache.
_LANES = 512


class Draws(NamedTuple):
    """Posterior draws in the data's units. Labels may switch within and between chains."""

    mixtures: Mixture
    """With leading axes ``(chain, draw)``."""
    log_likelihood: Array
    """``(chain, draw)``"""
    rhat: Array
    """The worst over some quantities that no relabelling changes."""
    ess: Array
    """The least over the same quantities."""
    status: Array
    untied: Array
    """Whether equal values were spread over their rounding interval."""


@partial(jax.jit, static_argnames=("num_chains", "num_draws", "num_warmup", "thin"))
def draw(
    key: Array,
    sample: Sample,
    family: Family,
    prior: Prior,
    start: Mixture,
    *,
    num_chains: int = 8,
    num_draws: int = 500,
    num_warmup: int = 100,
    thin: int = 10,
) -> Draws:
    """Gibbs sampling, with Metropolis steps for the parameters of Weibull components.

    Parameters
    ----------
    start
        Where every chain begins, in the sample's standard units. Its used slots, which must come
        first, set the number of components.
    num_draws, num_warmup
        How many draws of each chain to keep, and to drop before those.
    thin
        The sweeps for each draw.
    """
    key, used = cheap_key(key), start.weights[:, None] > 0
    law = prior.law(sample, family, len(used))
    points, untied = rows.untie(sample, law.narrowest(sample.ties))
    size, count = len(points.weights), sample.num_rows.astype(int)
    num_blocks = -(-size * num_chains // _LANES)
    width = min(size, 8 * -(-size // (8 * num_blocks))) if num_chains < _LANES // 4 else 1
    padding = (0, -size % width)
    points = jax.tree.map(lambda x: jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [padding]), points)

    def step(index: Array, state: tuple[Components, Components, Array]) -> tuple:
        sweep_key, update_key = jax.random.split(jax.random.fold_in(key, index))
        log_likelihood, seen = sweep(sweep_key, law, state[0], points, count, width)
        return law.update(update_key, state[0], seen, used), state[0], log_likelihood

    def record(components: Components, first: Array) -> tuple[Components, tuple]:
        state = (components, components, jnp.zeros(num_chains))
        components, *last = lax.fori_loop(0, thin, lambda i, x: step(first + i, x), state)
        return components, (lanes.to_mixture(last[0]), last[1])

    components = lanes.from_mixture(family, _tidied(start), num_chains)
    _, trace = lax.scan(record, components, thin * jnp.arange(num_warmup + num_draws))
    mixtures, log_likelihood = jax.tree.map(lambda x: x[num_warmup:].swapaxes(0, 1), trace)
    found = diagnose(_invariants(mixtures, log_likelihood))
    rhat, ess = jnp.nanmax(found.rhat), jnp.nanmin(found.ess_bulk)
    status = first_failure(
        (jnp.isfinite(log_likelihood).all(), Status.NOT_FINITE),
        (rhat < MAX_RHAT, Status.CHAINS_DISAGREE),
        (ess >= MIN_ESS, Status.FEW_EFFECTIVE_DRAWS),
    )
    log_likelihood += sample.log_jacobian
    return Draws(sample.in_units(mixtures), log_likelihood, rhat, ess, status, untied)


def _tidied(mixture: Mixture) -> Mixture:
    """Give the unused slots the first one's parameters, so that all are finite."""
    source = jnp.where(mixture.weights > 0, jnp.arange(len(mixture.weights)), 0)
    return Mixture(mixture.weights, mixture.location[source], mixture.scale[source])


def _invariants(mixtures: Mixture, log_likelihood: Array) -> Array:
    """The likelihood, and how even the weights and how large the components are."""
    weights = mixtures.weights
    log_volume = jnp.log(jnp.diagonal(mixtures.scale, axis1=-2, axis2=-1)).sum(axis=-1)
    return jnp.stack([log_likelihood, (weights**2).sum(-1), (weights * log_volume).sum(-1)], -1)
