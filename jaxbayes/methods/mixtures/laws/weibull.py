"""Weibull components with right censoring, by Metropolis within Gibbs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Family, Points
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.allocation import StepFn, allocate, log_dirichlet
from jaxbayes.methods.mixtures.laws.gammas import log_gammas
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes_kernels import random

# Keeps sums of exp(z) finite. A row this far above a component has no density in any case.
_MAX_Z = 300.0
# The best step of a random walk in one dimension, in sds of its target.
_STEP = 2.4
# The information that a row holds on the log of a shape.
_SHAPE_INFORMATION = 1.82
_LOCATION_STEPS = 4


class Exposure(NamedTuple):
    """Sums over each slot's rows, which give its likelihood at any location for two shapes."""

    num_rows: Array
    events: Array
    offset: Array
    """Of the uncensored values, less the location."""
    hazard: Array
    trial_hazard: Array


@dataclass(frozen=True)
class Weibull:
    """The `Law` with ``shape ~ Gamma(shape_a, shape_rate)``, and a log-gamma location.

    That is, ``exp(power * (location - origin)) ~ Gamma(location_a, 1)``.
    """

    family: Family
    concentration: Array
    shape_a: Array
    shape_rate: Array
    location_a: Array
    power: Array
    origin: Array

    def narrowest(self, ties: Array) -> Array:
        return self.shape_rate / (self.shape_a + ties)

    def log_peak(self, components: Components) -> Array:
        return jnp.log(components.root[0, 0, 0])

    def log_density(self, components: Components, log_peak: Array, row: Points) -> Array:
        z = _standard(components.root, row.values - components.location)
        return _observed(row) * (z + log_peak) - jnp.exp(z)

    def terms(self, components: Components, row: Points, chosen: Array) -> Exposure:
        assert components.trial is not None
        centred = jnp.where(chosen, row.values - components.location, 0)
        count = chosen.astype(centred.dtype)
        shapes = (components.root, components.trial)
        hazards = (count * jnp.exp(_standard(x, centred)) for x in shapes)
        return Exposure(count, count * _observed(row), centred[0, 0] * _observed(row), *hazards)

    def summarise(self, components: Components, sums: Exposure) -> Exposure:
        return sums

    def predictor(
        self, components: Components, seen: Exposure, points: Points
    ) -> tuple[StepFn, Any]:
        log_peak = self.log_peak(components)

        def step(key: Array, index: Array, seen: Exposure, state: None) -> tuple[Array, Any, None]:
            row = jax.tree.map(lambda x: x[..., index], points)
            log_density, terms = allocate(key, self, components, log_peak, row)
            return log_density, jax.tree.map(jnp.add, seen, terms), state

        return step, None

    def update(self, key: Array, components: Components, seen: Exposure, used: Array) -> Components:
        gamma_key, shape_key, location_key, trial_key = jax.random.split(key, 4)
        shape, hazard = self._move_shape(shape_key, components, seen)
        location = self._move_location(location_key, components.location[0, 0], shape, hazard, seen)
        of_weights, of_shapes, of_locations = log_gammas(
            gamma_key,
            seen.num_rows + self.concentration,
            jnp.full_like(shape, self.shape_a),
            jnp.full_like(location, self.location_a),
        )
        is_filled = lanes.pool(self.family, seen.num_rows[None])[0] > 0
        shape = jnp.where(is_filled, shape, jnp.exp(of_shapes) / self.shape_rate)
        location = jnp.where(seen.num_rows > 0, location, self.origin + of_locations / self.power)
        log_weights = log_dirichlet(of_weights, used)
        # The step may depend on the weights, but not on allocations that the next sweep replaces.
        events = lanes.pool(self.family, jnp.exp(log_weights)[None])[0] * seen.events.sum(axis=0)
        step = _STEP * lax.rsqrt(self.shape_a + _SHAPE_INFORMATION * events)
        trial = shape * jnp.exp(step * random.normal(trial_key, shape.shape))
        return Components(
            log_weights, location[None, None], *(x[None, None, None] for x in (shape, trial))
        )

    def _move_shape(
        self, key: Array, components: Components, seen: Exposure
    ) -> tuple[Array, Array]:
        assert components.trial is not None
        shape, trial = components.root[0, 0, 0], components.trial[0, 0, 0]
        log_ratio, change = jnp.log(trial / shape), trial - shape
        gain = seen.events * log_ratio + seen.offset * change - (seen.trial_hazard - seen.hazard)
        gain = lanes.pool(self.family, gain[None])[0]
        gain += self.shape_a * log_ratio - self.shape_rate * change
        accepted = random.uniform(key, gain.shape) < jnp.exp(gain)
        return jnp.where(accepted, trial, shape), jnp.where(
            accepted, seen.trial_hazard, seen.hazard
        )

    def _move_location(
        self, key: Array, start: Array, shape: Array, hazard: Array, seen: Exposure
    ) -> Array:
        step = _STEP * lax.rsqrt(self.location_a * self.power**2 + seen.events * shape**2)

        def log_target(location: Array) -> Array:
            z = jnp.minimum(shape * (start - location), _MAX_Z)
            prior = self.power * (location - self.origin)
            return seen.events * z - hazard * jnp.exp(z) + self.location_a * prior - jnp.exp(prior)

        def move(index: Array, location: Array) -> Array:
            step_key, accept_key = jax.random.split(jax.random.fold_in(key, index))
            trial = location + step * random.normal(step_key, start.shape)
            ratio = jnp.exp(log_target(trial) - log_target(location))
            return jnp.where(random.uniform(accept_key, start.shape) < ratio, trial, location)

        return lax.fori_loop(0, _LOCATION_STEPS, move, start)


def _standard(shape: Array, centred: Array) -> Array:
    return jnp.minimum(shape[0, 0, 0] * centred[0, 0], _MAX_Z)


def _observed(row: Points) -> Array | float:
    return 1.0 if row.censored is None else 1 - row.censored
