"""The best fit for each number of components."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures import conjugate, em, starts
from jaxbayes.methods.mixtures.em import Climb, Limits
from jaxbayes.methods.mixtures.families import Family, Mixture, Points
from jaxbayes.methods.mixtures.sample import Sample, thinned

# Longer data are searched through this many weighted rows, and only the winner sees them all.
_SEARCHED_ROWS = 4096


@jax.tree_util.register_static
@dataclass(frozen=True)
class Search:
    """How hard EM looks."""

    num_starts: int = 4
    trial_steps: int = 8
    """The steps that every start gets. Only the best goes on."""
    tolerance: float = 1e-5
    """Stop once a step gains less log-likelihood than this, for each row."""
    max_steps: int = 1000
    regularised: bool = False


def fit_sample(
    key: Array, sample: Sample, family: Family, max_components: int, search: Search
) -> Climb:
    """The fits of 1 to ``K`` components, in standard units, stacked on a leading axis."""
    slots, size = jnp.arange(max_components), len(sample.centre)
    limits = Limits.of(sample, search.tolerance * sample.count, search.max_steps)
    is_long = len(sample.points.weights) > 2 * _SEARCHED_ROWS
    points = thinned(sample, _SEARCHED_ROWS) if is_long else sample.points
    coarse = limits.for_fewer(points, sample.count) if is_long else limits
    identity = jnp.broadcast_to(jnp.eye(size), (max_components, size, size))
    blank = Mixture((slots == 0) * 1.0, jnp.zeros((max_components, size)), identity)

    def add_component(smaller: Mixture, count: Array) -> tuple[Mixture, Climb]:
        prior = None
        if search.regularised:
            prior = conjugate.regularising(family, sample.covariance, count, max_components)
        climb = partial(em.climb, family, prior=prior, num_used=count)

        def start(shares: Array) -> tuple[Mixture, Array]:
            seen = conjugate.moments(family, shares, points.values, smaller.location)
            old = blank._replace(weights=(slots < count) * 1.0)
            return em.maximise(family, seen, old, slots < 0, coarse, prior)

        def try_out(mixture: Mixture, collapsed: Array) -> Climb:
            brief = coarse._replace(max_steps=search.trial_steps)
            return climb(points, mixture, brief, collapsed=collapsed)

        own_key = jax.random.fold_in(key, count)
        shares = starts.partitions(own_key, family, points, smaller, count, search.num_starts)
        mixtures, collapsed = jax.vmap(start)(shares)
        winner = 0
        if search.num_starts > 1:
            mixtures, objectives, collapsed, *_ = jax.vmap(try_out)(mixtures, collapsed)
            winner = jnp.argmax(jnp.nan_to_num(objectives, nan=-jnp.inf))
        mixture, collapsed = jax.tree.map(lambda x: x[winner], (mixtures, collapsed))
        best = climb(points, mixture, coarse, collapsed=collapsed)
        if is_long:
            best = climb(sample.points, best.mixture, limits)
        return best.mixture, best

    return lax.scan(add_component, blank, slots + 1)[1]
