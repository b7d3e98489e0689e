"""EM with momentum, which climbs from one start to the nearest maximum without spikes.

The likelihood has no upper bound: a component can shrink onto one value. So a narrow component
that holds few distinct values has *collapsed*. It is given an ordinary spread, and keeps it. That
spread depends on the data alone, so that no fit can gain by making it smaller.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures import conjugate
from jaxbayes.methods.mixtures.conjugate import Conjugate, Moments
from jaxbayes.methods.mixtures.expectation import expect
from jaxbayes.methods.mixtures.families import Family, Mixture, Points
from jaxbayes.methods.mixtures.sample import Sample
from jaxbayes_kernels import linear

# A component with this many distinct values in a column, and rows for each column, may
# be as narrow as they are.
_ENOUGH_VALUES = 5
# It is then stopped only by rounding: its sd in standard units, and given the other columns, its
# sd over its marginal one, must exceed these powers of the machine epsilon.
_LEAST_SD_POWER, _LEAST_SHARE_POWER = 0.75, 0.375


class Limits(NamedTuple):
    """When a component has collapsed, and when to stop."""

    least_sd: Array
    """``(d,)``: for a component of few values, given the other columns."""
    wide_sd: Array
    """``(d,)``: what is added to a collapsed component."""
    tolerance: Array | float
    """Stop once a step gains less log-likelihood than this."""
    max_steps: Array | int
    accelerated: Array | bool = True

    @classmethod
    def of(cls, sample: Sample, tolerance: Array | float, max_steps: Array | int) -> "Limits":
        """The limits for a sample. None of them touches a fit of one component."""
        factor = linear.cholesky(sample.covariance)
        whole = jnp.nan_to_num(_conditional_sds(factor), nan=jnp.inf)
        # The gaps add up to three to six sds of a normal sample, wherever its outliers lie.
        wide_sd = sample.gap * jnp.maximum(sample.rarity.sum(axis=1) / 6, 1)
        least_sd = jnp.minimum(jnp.maximum(sample.gap / 2, wide_sd / 8), whole / 2)
        return cls(least_sd, wide_sd, tolerance, max_steps)


class Climb(NamedTuple):
    """Where EM stopped."""

    mixture: Mixture
    objective: Array
    """The log-likelihood there, plus any log prior."""
    collapsed: Array
    """``(K,)``: the components whose covariance is held fixed."""
    converged: Array
    steps: Array

    @classmethod
    def at(cls, mixture: Mixture, collapsed: Array) -> "Climb":
        """A start, which has not been evaluated."""
        nothing = jnp.full((), -jnp.inf, mixture.weights.dtype)
        return cls(mixture, nothing, collapsed, jnp.asarray(False), jnp.zeros((), int))


class _State(NamedTuple):
    best: Climb
    trial: Mixture
    """The point to evaluate next."""
    image: Mixture
    """One plain step on from the best point."""
    run: Array
    """The steps since the momentum was last reset."""


def climb(
    family: Family,
    points: Points,
    mixture: Mixture,
    limits: Limits,
    prior: Conjugate | None = None,
    collapsed: Array | None = None,
    num_used: Array | None = None,
) -> Climb:
    """Climb to a maximum of the likelihood, or with a prior, to a mode of the posterior.

    Each step is one pass over the data. It carries on in the direction of the last, by Nesterov's
    rule, and a step that loses likelihood is replaced by a plain one. ``num_used`` is as in
    `expectation.expect`.
    """
    used = mixture.weights > 0

    def step(state: _State) -> _State:
        best, trial, image, run = state
        objective, seen, variety = expect(family, points, trial, num_used)
        if prior is not None:
            objective += conjugate.log_prior(family, prior, trial)
        new, held = maximise(family, seen, variety, trial, best.collapsed, limits, prior)
        gain = objective - best.objective
        accepted = (gain >= 0) | (run == 0)
        steady = (held == best.collapsed).all()
        converged = steady & ~(gain >= limits.tolerance) & accepted
        # A collapse loses likelihood, so the next point is compared with nothing.
        found = Climb(trial, jnp.where(steady, objective, -jnp.inf), held, converged, best.steps)
        run = jnp.where(accepted & steady & limits.accelerated, run + 1, 0)
        push = jnp.maximum(run - 1, 0) / (run + 2)
        ahead = jax.tree.map(lambda x, last: x + push * (x - last), new, image)
        kept = jax.tree.map(partial(jnp.where, accepted), (found, ahead, new), (best, image, image))
        return _State(kept[0]._replace(steps=best.steps + 1), kept[1], kept[2], run)

    def unfinished(state: _State) -> Array:
        is_due = (state.best.steps < limits.max_steps) | (state.best.objective == -jnp.inf)
        return ~state.best.converged & is_due & (state.best.steps < limits.max_steps + len(used))

    start = Climb.at(mixture, jnp.zeros_like(used) if collapsed is None else collapsed)
    return lax.while_loop(unfinished, step, _State(start, mixture, mixture, jnp.zeros(()))).best


def maximise(
    family: Family,
    seen: Moments,
    variety: Array | float,
    old: Mixture,
    collapsed: Array,
    limits: Limits,
    prior: Conjugate | None = None,
) -> tuple[Mixture, Array]:
    """The mixture with these moments, and which of its components have collapsed.

    ``variety (K, d)`` is the number of distinct values that each holds.
    """
    used, precision = old.weights != 0, jnp.finfo(seen.count.dtype)
    divisor, location, scatter = conjugate.most_likely(family, seen, prior, used)
    covariance = scatter / jnp.maximum(divisor, precision.tiny)[:, None, None]
    scale, marginal = linear.cholesky(covariance), jnp.sqrt(linear.diagonal(covariance))
    least = jnp.maximum(
        precision.eps**_LEAST_SD_POWER, precision.eps**_LEAST_SHARE_POWER * marginal
    )
    held = jnp.minimum(variety, seen.count[:, None] / location.shape[1])
    # A shared covariance is as small as it is for want of values in any component.
    held = held.max(axis=0) if family.covariance == "tied" else held
    least = jnp.maximum(least, jnp.where(held < _ENOUGH_VALUES, limits.least_sd, 0))
    healthy = (_conditional_sds(scale) >= least).all(axis=-1)
    added = jnp.max(limits.wide_sd) if family.covariance == "spherical" else limits.wide_sd
    wide = linear.cholesky(covariance + added**2 * jnp.eye(location.shape[1]))
    scale = jnp.where(healthy[:, None, None], scale, wide)
    scale = jnp.where((collapsed | ~used)[:, None, None], old.scale, scale)
    weights = jnp.where(used, jnp.maximum(seen.count / seen.count.sum(), precision.eps), 0)
    return Mixture(weights, location, scale), collapsed | (used & ~healthy)


def _conditional_sds(scale: Array) -> Array:
    """Each column's sd given the others."""
    return lax.rsqrt(linear.total(linear.invert_lower(scale) ** 2, axis=-2))
