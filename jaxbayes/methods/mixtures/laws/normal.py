"""What normal components have in common, whatever their prior."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxbayes.methods.mixtures.families import Family, Points
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.allocation import StepFn, choose
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes_kernels import linear, special


class Tally(NamedTuple):
    """Each slot's rows: their number, their mean, and their scatter about it."""

    num_rows: Array
    mean: Array
    scatter: Array


# From a tally, some state and a row: each slot's log predictive density, and a function from the
# chosen slots to the next state.
PredictFn = Callable[[Tally, Any, Array], tuple[Array, Callable[[Array], Any]]]


@dataclass(frozen=True)
class Normal:
    """The likelihood's half of a `Law`."""

    family: Family
    concentration: Array

    def log_peak(self, components: Components) -> Array:
        size, blocks = components.location.shape[:2]
        each = lanes.log_determinant(components.root) - size * math.log(2 * math.pi) / 2
        return linear.total(each, axis=0) * (blocks // len(each))

    def log_density(self, components: Components, log_peak: Array, row: Points) -> Array:
        z = lanes.apply(components.root, row.values - components.location)
        return log_peak - linear.total(linear.total(z * z, axis=0), axis=0) / 2

    def terms(self, components: Components, row: Points, chosen: Array) -> tuple[Array, ...]:
        # Sums about each component's own mean lose no digits where it is narrow and far from zero.
        centred = jnp.where(chosen, row.values - components.location, 0)
        return chosen.astype(centred.dtype), centred, lanes.outer(centred, centred)

    def summarise(self, components: Components, sums: tuple[Array, ...]) -> Tally:
        count, first, second = sums
        shift = first / jnp.maximum(count, 1)
        mean = jnp.where(count > 0, components.location + shift, 0)
        return Tally(count, mean, second - lanes.outer(first, shift))

    def imputing(self, components: Components, points: Points, predict_fn: PredictFn) -> StepFn:
        """Allocate a row with the weights integrated out (Kong, Liu and Wong 1994)."""
        used = components.log_weights[:, :1] > -jnp.inf
        prior_count = self.concentration * used.sum()

        def step(key: Array, index: Array, seen: Tally, state: Any) -> tuple[Array, Tally, Any]:
            row = lanes.vectors(self.family, points.values[:, index, None, None])
            log_predictive, next_fn = predict_fn(seen, state, row)
            share = (seen.num_rows + self.concentration) * (1 / (index + prior_count))
            log_joint = jnp.where(used, special.log_positive(share) + log_predictive, -jnp.inf)
            chosen, log_total = choose(key, log_joint)
            return log_total, _with_row(seen, row, chosen), next_fn(chosen)

        return step


def _with_row(seen: Tally, row: Array, chosen: Array) -> Tally:
    """Welford's update."""
    centred = jnp.where(chosen, row - seen.mean, 0)
    shift = centred / (seen.num_rows + 1)
    scatter = seen.scatter + seen.num_rows * lanes.outer(centred, shift)
    return Tally(seen.num_rows + chosen, seen.mean + shift, scatter)
