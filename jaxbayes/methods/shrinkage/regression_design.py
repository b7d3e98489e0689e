"""Two designs, and the coordinates in which each subset of coefficients is shrunk.

With ``X = QR``, the coefficients ``gamma = R beta / sigma`` have estimates of unit covariance. All
else is orthogonal, so neither the columns' units nor ``X'X`` enters.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.linalg import solve_triangular
from jax.typing import ArrayLike

from jaxbayes.core.errors import check_choice

METRICS = ("minimax", "observed")
# A direction whose variance falls by less than this share of the greatest fall is not informed.
_RANK_TOLERANCE = 1e-11


class Subset(NamedTuple):
    """The canonical form (3.2.14) of one subset, padded to ``p`` directions."""

    loadings: Array
    """Orthonormal rows, each a combination of ``gamma`` that involves only the subset."""
    variance: Array
    """Each direction's variance once the new rows are seen. It is 1 before."""
    spread: Array
    """Each direction's relative prior variance, or 0 where the prior is flat."""


class Design(NamedTuple):
    """``X = basis @ factor``, and ``X_new = left @ diag(singular) @ right @ factor``."""

    basis: Array
    factor: Array
    left: Array
    singular: Array
    right: Array
    subsets: Subset
    """Stacked on a leading axis."""
    log_weights: Array


@jax.jit(static_argnames="metric")
def regression_design(
    X: Array,
    X_new: Array,
    *,
    subsets: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    metric: str = "minimax",
) -> Design:
    """Factorise the designs. ``subsets`` is a boolean ``(subset, p)``, by default one full row."""
    check_choice("metric", metric, METRICS)
    p = X.shape[1]
    members = jnp.ones((1, p)) if subsets is None else jnp.asarray(subsets, float)
    basis, factor = jnp.linalg.qr(X)
    coefficients = solve_triangular(factor, jnp.eye(p), trans="T")
    whitened = solve_triangular(factor, X_new.T, trans="T").T
    left, singular, right = jnp.linalg.svd(whitened, full_matrices=False)
    fall = singular**2 / (1 + singular**2)

    def canonical(member: Array) -> Subset:
        # The lower block keeps the columns outside the subset apart from those inside it.
        outside = jnp.diag(1 - member)
        span = jnp.linalg.qr(jnp.vstack([coefficients * member, outside]))[0][:p] * member
        seen = right @ span
        relative, turn = jnp.linalg.eigh(seen.T * (fall / fall.max()) @ seen - outside)
        loadings = (span @ turn).T
        seen = loadings @ right.T
        # Summed from its parts, since 1 less the fall would cancel when there are many new rows.
        variance = ((loadings - seen @ right) ** 2).sum(1) + seen**2 @ (1 / (1 + singular**2))
        shrunk = relative > (_RANK_TOLERANCE if metric == "minimax" else -0.5)
        spread = jnp.where(shrunk, relative if metric == "minimax" else 1.0, 0.0)
        return Subset(
            loadings, jnp.where(shrunk, variance, 1.0), spread / spread.mean(where=shrunk)
        )

    log_weights = jnp.zeros(len(members)) if weights is None else jnp.log(jnp.asarray(weights))
    return Design(basis, factor, left, singular, right, lax.map(canonical, members), log_weights)


def forecast(design: Design, gamma: Array) -> Array:
    """The mean of the new responses over ``sigma``, for ``gamma`` of shape ``(..., p)``."""
    return (gamma @ design.right.T * design.singular) @ design.left.T
