"""The best fit for each number of components."""

import math
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.core.program import is_traced
from jaxbayes.methods.mixtures import conjugate, em, starts
from jaxbayes.methods.mixtures.em import Climb, Limits
from jaxbayes.methods.mixtures.families import Family, Mixture
from jaxbayes.methods.mixtures.sample import Sample, thinned

# Longer data are searched through this many weighted rows, and only the winner sees them all.
_SEARCHED_ROWS = 4096
# The steps that every start gets. Only the best goes on.
_TRIAL_STEPS = 25


@dataclass(frozen=True)
class Search:
    """How hard EM looks. The numbers that set no shape may be traced."""

    num_starts: int | None = None
    """The default is 5 for one column, and 12 for more."""
    tolerance: Any = None
    """Stop once a step gains less log-likelihood than this. The default is ``2e-5 sqrt(n)``."""
    max_steps: Any = 1000
    regularised: bool = False
    min_sd: Any = None
    """In the data's units: the sd below which a component of few values has collapsed."""
    accelerated: Any = True

    def checked(self) -> Search:
        """The same, or an error."""
        if not is_traced(self.max_steps):
            check_count("max_steps", self.max_steps)
        if self.num_starts is not None:
            check_count("num_starts", self.num_starts, most=1000)
        for name, value in {"tolerance": self.tolerance, "min_sd": self.min_sd}.items():
            is_number = isinstance(value, Real) and 0 < float(value) < math.inf
            if not (value is None or is_number or isinstance(value, Array)):
                raise InputError(f"{name} must be a positive number, not {value!r}.")
        return self


jax.tree_util.register_dataclass(
    Search, ["tolerance", "max_steps", "min_sd", "accelerated"], ["num_starts", "regularised"]
)


def fit_sample(
    key: Array, sample: Sample, family: Family, max_components: int, search: Search
) -> Climb:
    """The fits of 1 to ``K`` components, in standard units, stacked on a leading axis."""
    if search.regularised and family.name != "normal":
        raise InputError("regularised=True is for the normal family.")
    slots, size = jnp.arange(max_components), len(sample.centre)
    tolerance = 2e-5 * sample.num_rows**0.5 if search.tolerance is None else search.tolerance
    limits = Limits.of(sample, family, tolerance, search.max_steps)
    limits = limits._replace(accelerated=search.accelerated)
    if search.min_sd is not None:
        limits = limits._replace(least_sd=search.min_sd / sample.spread)
    is_long = len(sample.points.weights) > 2 * _SEARCHED_ROWS
    whole = sample.points._replace(copies=sample.copies)
    points = thinned(sample, _SEARCHED_ROWS) if is_long else whole
    num_starts = search.num_starts or (5 if size == 1 else 12)
    identity = jnp.broadcast_to(jnp.eye(size), (max_components, size, size))
    blank = Mixture((slots == 0) * 1.0, jnp.zeros((max_components, size)), identity)

    def add_component(smaller: Climb, count: Array) -> tuple[Climb, Climb]:
        prior = None
        if search.regularised:
            prior = conjugate.regularising(family, sample.covariance, count, max_components)
        climb = partial(em.climb, family, prior=prior, num_used=count)

        def start(shares: Array) -> Climb:
            seen = conjugate.moments(family, shares, points.values, smaller.mixture.location)
            old = blank._replace(weights=(slots < count) * 1.0)
            return Climb.at(*em.maximise(family, seen, jnp.inf, old, False, limits, prior))

        own_key = jax.random.fold_in(key, count)
        shares = starts.partitions(own_key, family, points, smaller.mixture, count, num_starts)
        searches = (count > 1) & (num_starts > 1)

        # The winner's run is the last turn of the same loop, so that EM is compiled once.
        def take_turn(turn: Array, best: Climb) -> Climb:
            is_last = turn == num_starts
            begin = _either(is_last & searches, best, start(shares[turn % num_starts]))
            brief = limits._replace(max_steps=jnp.where(is_last, search.max_steps, _TRIAL_STEPS))
            found = climb(points, begin.mixture, brief, collapsed=begin.collapsed)
            return _either(is_last | (found.objective > best.objective), found, best)

        first = jnp.where(searches, 0, num_starts)
        best = lax.fori_loop(first, num_starts + 1, take_turn, Climb.at(blank))
        if is_long:
            best = climb(whole, best.mixture, limits)
        if prior is None:
            is_worse = (count > 1) & ~(best.objective >= smaller.objective)
            best = _either(is_worse, _with_twin(smaller, count), best)
        return best, best

    return lax.scan(add_component, Climb.at(blank), slots + 1)[1]


def _with_twin(smaller: Climb, count: Array) -> Climb:
    """The same density with one more component, so that no fit is worse than a smaller one."""
    slots, heaviest = jnp.arange(len(smaller.collapsed)), jnp.argmax(smaller.mixture.weights)
    source = jnp.where(slots == count - 1, heaviest, slots)
    mixture, collapsed = jax.tree.map(lambda x: x[source], (smaller.mixture, smaller.collapsed))
    weights = jnp.where(source == heaviest, mixture.weights / 2, mixture.weights)
    return smaller._replace(mixture=mixture._replace(weights=weights), collapsed=collapsed)


def _either(condition: Array, first: Climb, second: Climb) -> Climb:
    return jax.tree.map(partial(jnp.where, condition), first, second)
