"""The evidence of a random-intercept model, and simulated studies of it (*Frontiers* 8.2).

The noise has the variance ``sigma²``, and a subject's intercept ``ratio`` times that. Given the
ratio, the rest is normal-inverse-gamma. Rows are the predictors with the response last.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.either import namespace, special_for
from jaxbayes.inference import quadrature
from jaxbayes_kernels import random


class InterceptPrior(NamedTuple):
    """Weights on a grid of ratios, and for each, the sums of squares of imaginary rows."""

    ratios: Any
    log_weights: Any
    squares: Any
    degrees: Any
    whitener: Any
    """Upper triangular. Rows are multiplied by it, so that their squares lose no digits."""


class Sums(NamedTuple):
    """Sums of squares about the subjects' means, and of those means for each number of visits."""

    within: Any
    between: Any
    subjects: Any
    visits: Any

    def squares(self, ratios: Any) -> tuple[Any, Any]:
        """The sums of squares at each ratio, and the log determinant of the rows' correlation."""
        xp, inflation = namespace(self), 1 + ratios[:, None] * self.visits
        between = xp.einsum("gv,...vjk->...gjk", self.visits / inflation, self.between)
        return self.within[..., None, :, :] + between, self.subjects @ xp.log(inflation).T


class Missers(NamedTuple):
    """A mixture of independent betas, for the share who may miss and their chance at a visit."""

    weights: Any
    shapes: Any
    """``(component, 2, 2)``."""


class Plan(NamedTuple):
    """The kinds of subject in a new study."""

    designs: tuple[Any, ...]
    """For each hypothesis, the predictors ``(kind, visit, p)``."""
    attended: Any
    """``(kind, visit)``: the visits that are planned."""
    strata: Any
    """``(stratum, kind)``: each kind's chance, given its stratum."""
    concentrations: Any
    """Of the Dirichlet law of the strata's shares."""
    missers: Missers
    members: Any
    """``(size, subject)``: who is in the study at each size."""


def log_pivots(squares: Any) -> tuple[Any, Any]:
    """The log determinant of the predictors' block, and the log of the residual sum of squares."""
    xp, total = namespace(squares), 0.0
    while squares.shape[-1] > 1:
        pivot, column = squares[..., :1, :1], squares[..., 1:, :1]
        total = total + xp.log(pivot[..., 0, 0])
        squares = squares[..., 1:, 1:] - column / pivot * squares[..., :1, 1:]
    return total, xp.log(squares[..., 0, 0])


def log_evidence(prior: InterceptPrior, sums: Sums) -> Any:
    """For rows that were multiplied by the prior's whitener."""
    xp, gammaln = namespace(prior, sums), special_for(prior, sums).gammaln
    squares, log_determinant = sums.squares(prior.ratios)
    rows, old, new = (
        sums.subjects @ sums.visits,
        *map(log_pivots, (prior.squares, prior.squares + squares)),
    )
    degrees = prior.degrees + rows
    terms = old[0] - new[0] - log_determinant + prior.degrees * old[1] - degrees[..., None] * new[1]
    constant = rows * (xp.log(abs(prior.whitener[-1, -1])) - np.log(np.pi) / 2)
    constant = constant + gammaln(degrees / 2) - gammaln(prior.degrees / 2)
    return quadrature.normalised(prior.log_weights + terms / 2)[1] + constant


def simulate(key: Array, priors: tuple[InterceptPrior, ...], plan: Plan) -> Array:
    """log B01 as ``(truth, size)``. Both truths and all sizes share their subjects and visits."""
    keys, (count, visits) = (
        jax.random.split(key, 7),
        (plan.members.shape[1], plan.attended.shape[1]),
    )
    kinds = _pick(keys[0], random.dirichlet(keys[1], plan.concentrations) @ plan.strata, (count,))
    shapes = plan.missers.shapes[_pick(keys[2], plan.missers.weights, ())]
    share, chance = random.dirichlet(keys[3], shapes)[:, 0]
    coins = random.uniform(keys[4], (count, 1 + visits))
    seen = plan.attended[kinds] * ~((coins[:, :1] < share) & (coins[:, 1:] < chance))
    designs, noise = [x[kinds] for x in plan.designs], random.normal(keys[5], coins.shape)
    y = jnp.stack([_respond(keys[6], *each, noise) for each in zip(priors, designs, strict=True)])
    numbers = seen.sum(axis=1)
    groups = plan.members[:, None] * (numbers == np.arange(1, visits + 1)[:, None])

    def evidence(prior: InterceptPrior, x: Array, y: Array) -> Array:
        rows = jnp.dstack([x, y]) @ prior.whitener * seen[..., None]
        means = rows.sum(axis=1) / jnp.maximum(numbers, 1)[:, None]
        gaps = rows - means[:, None] * seen[..., None]
        within = jnp.tensordot(plan.members, gaps.mT @ gaps, 1)
        between = jnp.tensordot(groups, means[:, None] * means[..., None], 1)
        return log_evidence(
            prior, Sums(within, between, groups.sum(axis=2), np.arange(1.0, visits + 1))
        )

    null, other = (
        jax.vmap(evidence, (None, None, 0))(*x, y) for x in zip(priors, designs, strict=True)
    )
    return null - other


def _pick(key: Array, chances: Array, shape: tuple[int, ...]) -> Array:
    return (random.uniform(key, shape)[..., None] > jnp.cumsum(chances)[:-1]).sum(axis=-1)


def _respond(key: Array, prior: InterceptPrior, x: Array, noise: Array) -> Array:
    """Responses ``(subject, visit)``, for parameters drawn from the prior."""
    keys, size = jax.random.split(key, 3), x.shape[-1]
    node = _pick(keys[0], jnp.exp(prior.log_weights), ())
    root = jnp.linalg.cholesky(prior.squares[node]).T
    sd = root[-1, -1] / jnp.sqrt(2 * random.gamma(keys[1], prior.degrees / 2))
    effects = root[:size, -1] + sd * random.normal(keys[2], (size,))
    slopes = jax.scipy.linalg.solve_triangular(root[:size, :size], effects)
    means = x @ (prior.whitener[:size, :size] @ slopes - prior.whitener[:size, -1])
    errors = sd * (jnp.sqrt(prior.ratios[node]) * noise[:, :1] + noise[:, 1:])
    return (means + errors) / prior.whitener[-1, -1]
