"""The fits of one data set in its own units, which are what a criterion reads."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures import expectation
from jaxbayes.methods.mixtures.em import Climb
from jaxbayes.methods.mixtures.families import Family, Mixture, Points, normalise
from jaxbayes.methods.mixtures.sample import Sample


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Fits:
    """The best fit for each number of components ``G``, which is entry ``G - 1`` of a field."""

    log_likelihood: Any
    classified_log_likelihood: Any
    """That of the data together with each row's most probable component."""
    num_parameters: Any
    mixtures: Mixture
    """``weights`` is ``(K, K)``. Components are in order of location, and unused slots last."""
    collapsed: Any
    """``(K, K)``: the components that shrank onto a few values, and were held wider."""
    converged: Any
    num_rows: Any
    """One number."""
    family: Family

    @classmethod
    def of(cls, sample: Sample, family: Family, climbs: Climb) -> Fits:
        """Score and order what `fitting.fit_sample` found."""
        slots = len(climbs.objective)

        def finish(both: tuple[Mixture, Array]) -> tuple[Array, tuple[Mixture, Array]]:
            mixture = both[0]
            totals = expectation.total(partial(_totals, family, mixture), sample.points, slots)
            order = jnp.argsort(jnp.where(mixture.weights > 0, mixture.location[:, 0], jnp.inf))
            return totals + sample.log_jacobian, jax.tree.map(lambda x: x[order], both)

        totals, (mixtures, collapsed) = lax.map(finish, (climbs.mixture, climbs.collapsed.any(-1)))
        return cls(
            totals[:, 0],
            totals[:, 1],
            family.num_parameters(jnp.arange(slots) + 1, len(sample.centre)),
            sample.in_units(mixtures),
            collapsed,
            climbs.converged & jnp.isfinite(totals[:, 0]),
            sample.num_rows,
            family,
        )

    def log_density(self, x: Any) -> Array:
        """``(K, m)``: each fit's log density at ``m`` points."""
        return _log_densities(self.family, self.mixtures, jnp.asarray(x))


def _totals(family: Family, mixture: Mixture, points: Points) -> Array:
    log_joint = family.log_joint(mixture, points)
    return jnp.stack([normalise(log_joint)[1], log_joint.max(axis=0)]) @ points.weights


@jax.jit
def _log_densities(family: Family, mixtures: Mixture, x: Array) -> Array:
    return jax.vmap(lambda mixture: family.predict(mixture, x)[1])(mixtures)
