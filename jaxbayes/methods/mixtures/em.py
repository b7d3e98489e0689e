"""EM with momentum, which climbs from one start to the nearest maximum without spikes.

The likelihood has no upper bound: a component can shrink onto one value. So a component that is
narrow in a column, and holds few distinct values there, has *collapsed*. From then on it keeps at
least an ordinary spread in that column. That spread depends on the data alone, so that no fit can
gain by making it smaller.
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

# A component that holds this many distinct values may be as narrow as they are.
_ENOUGH_VALUES = 5
# It is then stopped only by rounding: its variance in standard units, and the share of it that the
# other columns leave unexplained, must exceed these powers of the machine epsilon.
_LEAST_VARIANCE_POWER, _LEAST_SHARE_POWER = 1.6, 0.8


class Limits(NamedTuple):
    """When a component has collapsed, and when to stop."""

    least_sd: Array
    """``(d,)``: for a component of few values, given the other columns."""
    wide_sd: Array
    """``(d,)``: for a collapsed component, likewise."""
    tolerance: Array | float
    """Stop once a step gains less log-likelihood than this."""
    max_steps: Array | int
    accelerated: Array | bool = True

    @classmethod
    def of(
        cls, sample: Sample, family: Family, tolerance: Array | float, max_steps: Array | int
    ) -> Limits:
        """The limits for a sample. None of them touches a fit of one component."""
        covariance = sample.covariance * conjugate.outer(family, jnp.ones((1, len(sample.gap))))[0]
        whole = jnp.sqrt(_conditional_variances(covariance))
        # Summed over a grid, a normal density exceeds 1 by 2 exp(-2 (pi sd / gap)^2). At this sd,
        # all the rows together gain less than a half from that.
        on_grid = sample.gap * jnp.sqrt(jnp.log(4 * sample.num_rows) / 2) / jnp.pi
        # The gaps add up to three to six sds of a normal sample, wherever its outliers lie.
        ordinary = sample.gap * sample.num_distinct / 6
        least_sd = jnp.minimum(jnp.maximum(on_grid, ordinary / 8), 0.9 * whole)
        return cls(
            least_sd, jnp.minimum(jnp.maximum(on_grid, ordinary), whole), tolerance, max_steps
        )


class Climb(NamedTuple):
    """Where EM stopped."""

    mixture: Mixture
    objective: Array
    """The log-likelihood there, plus any log prior."""
    collapsed: Array
    """``(K, d)``: where a component is held wider than its rows."""
    converged: Array
    steps: Array

    @classmethod
    def at(cls, mixture: Mixture, collapsed: Array | None = None) -> Climb:
        """A start, which has not been evaluated."""
        collapsed = jnp.zeros(mixture.location.shape, bool) if collapsed is None else collapsed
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
        steady = (held <= best.collapsed).all()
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

    start = Climb.at(mixture, collapsed)
    return lax.while_loop(unfinished, step, _State(start, mixture, mixture, jnp.zeros(()))).best


def maximise(
    family: Family,
    seen: Moments,
    variety: Array | float,
    old: Mixture,
    collapsed: Array | bool,
    limits: Limits,
    prior: Conjugate | None = None,
) -> tuple[Mixture, Array]:
    """The mixture with these moments, and which of its components have collapsed.

    ``variety (K, d)`` is the effective number of distinct values that each holds.
    """
    used, precision = old.weights != 0, jnp.finfo(seen.num_rows.dtype)
    divisor, location, scatter = conjugate.most_likely(family, seen, prior, used)
    covariance = scatter / jnp.maximum(divisor, precision.tiny)[:, None, None]
    rounding = precision.eps**_LEAST_SHARE_POWER * linear.diagonal(covariance)
    rounding += precision.eps**_LEAST_VARIANCE_POWER
    identity = jnp.eye(location.shape[1])
    variances = _conditional_variances(covariance + rounding[:, :, None] * identity)
    # Each further column takes rows to estimate its regression on the others.
    held = jnp.minimum(variety, seen.num_rows[:, None] - 2 * (len(identity) - 1))
    # A shared covariance is as small as it is for want of values in any component.
    held = held.max(axis=0) if family.covariance == "tied" else held
    least = jnp.maximum(4 * rounding, jnp.where(held < _ENOUGH_VALUES, limits.least_sd**2, 0))
    is_narrow, wide = variances < least, jnp.maximum(limits.wide_sd**2, least)
    if family.covariance == "spherical":
        is_narrow, wide = is_narrow.all(axis=1, keepdims=True), wide.max(axis=1, keepdims=True)
    collapsed = (collapsed | is_narrow) & (variances < wide) & used[:, None]
    added = jnp.where(collapsed, wide - variances, 0)
    scale = linear.cholesky(covariance + added[:, :, None] * identity)
    scale = jnp.where(used[:, None, None], scale, old.scale)
    weights = jnp.where(used, jnp.maximum(seen.num_rows / seen.num_rows.sum(), precision.eps), 0)
    return Mixture(weights, location, scale), collapsed


def _conditional_variances(covariance: Array) -> Array:
    """Each column's variance given the others, or zero if the matrix is singular."""
    if covariance.shape[-1] == 1:
        return jnp.maximum(covariance[..., 0], 0)
    precisions = linear.total(linear.invert_lower(linear.cholesky(covariance)) ** 2, axis=-2)
    return jnp.where(precisions > 0, 1 / precisions, 0)
