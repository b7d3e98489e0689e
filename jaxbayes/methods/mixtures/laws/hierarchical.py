"""Normal components of one column, under the prior of Richardson and Green (1997)."""

import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Points
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.allocation import StepFn, log_dirichlet
from jaxbayes.methods.mixtures.laws.gammas import log_gammas
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes.methods.mixtures.laws.normal import Normal, Tally
from jaxbayes_kernels import linear, random, special


@dataclass(frozen=True)
class Hierarchical(Normal):
    """The `Law` in which means are ``N(xi, 1 / kappa)`` and precisions ``Gamma(alpha, beta)``.

    ``beta`` is ``Gamma(g, h)``. It is drawn afresh in each update, and so is no part of the state.
    """

    xi: Array
    kappa: Array
    alpha: Array
    g: Array
    h: Array

    def narrowest(self, ties: Array) -> Array:
        # A few ties can make the posterior improper, because beta follows a variance down to zero.
        return jnp.zeros_like(ties)

    def update(self, key: Array, components: Components, seen: Tally, used: Array) -> Components:
        gamma_key, mean_key = jax.random.split(key)
        precision = components.root[0] ** 2
        centre, variance = self._mean_given(precision, seen)
        location = centre + jnp.sqrt(variance) * random.normal(mean_key, centre.shape)
        count = lanes.pool(self.family, seen.num_rows[None])
        squares = lanes.pool(
            self.family, seen.scatter + seen.num_rows * (seen.mean - location) ** 2
        )
        # Empty components are integrated out of beta's update, which they would only slow.
        filled = count[0] > 0
        of_weights, of_beta, of_precisions = log_gammas(
            gamma_key,
            seen.num_rows + self.concentration,
            self.g + self.alpha * linear.total(filled.astype(count.dtype), axis=0),
            self.alpha + count / 2,
        )
        rate = self.h + linear.total(jnp.where(filled, precision[0, 0], 0), axis=0)
        root = jnp.exp(of_precisions / 2) * lax.rsqrt(jnp.exp(of_beta) / rate + squares / 2)
        return Components(log_dirichlet(of_weights, used), location, root)

    def predictor(self, components: Components, seen: Tally, points: Points) -> tuple[StepFn, Any]:
        precision = components.root[0] ** 2
        within = 1 / precision

        def predict(seen: Tally, state: None, row: Array) -> tuple[Array, Any]:
            centre, variance = self._mean_given(precision, seen)
            variance += within
            deviance = special.log_positive(2 * math.pi * variance) + (row - centre) ** 2 / variance
            return -deviance[0, 0] / 2, lambda chosen: state

        return self.imputing(components, points, predict), None

    def _mean_given(self, precision: Array, seen: Tally) -> tuple[Array, Array]:
        """The posterior mean and variance of each component's mean."""
        variance = 1 / (self.kappa + seen.num_rows * precision)
        return seen.mean + self.kappa * variance * (self.xi - seen.mean), variance
