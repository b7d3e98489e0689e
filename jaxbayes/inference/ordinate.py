"""The marginal density of a few coordinates at one point, from draws and the joint density."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.base import halves
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.means import Mean, mean_of
from jaxbayes.inference.status import Status, first_failure

_NUM_RADII = 32
_MAX_PARETO_K = 0.5
# Draws beyond this many median absolute deviations count for less in the frame.
_OUTLIER = 10
_NUM_SORTED = 512


class _Frame(NamedTuple):
    """Coordinates in which the pinned ones are standard and uncorrelated with the rest."""

    marginal: Gaussian
    axes: Array
    """The change in the whole position for a unit step in each standard coordinate."""


@jax.jit
def log_ordinate(density: Program, positions: Array, pinned: Array, point: Array) -> Mean:
    """The marginal density of the coordinates ``pinned`` at ``point``.

    This is Chen's (1994) importance-weighted estimator, whose weight here is the exact
    conditional density along a line. Write the ``k`` pinned coordinates, once standardised, as
    ``r u`` for a unit vector ``u``, and let ``e`` be the residual of the others after
    regression on them. With ``q`` the joint density and ``S`` the area of the unit sphere,
    each draw gives the term ``q(point, e) / (S / 2 * integral of |r|^(k - 1) q(r u, e) dr)``.

    For ``k = 1`` that is the conditional density itself, and for a normal it is constant. The
    integral is a sum over a lattice in ``log |r|`` that passes through the draw, which keeps the
    mean unbiased however coarse the lattice is.

    Parameters
    ----------
    positions
        Draws from ``density``, of shape ``(chain, draw, dimension)``. Half fit the frame.
    """
    fitting, positions = halves(positions)
    bound, k, dtype = density.bind(), len(pinned), positions.dtype
    frame = _fit_frame(lax.collapse(fitting, 0, 2), pinned)
    standard = frame.marginal.whiten(positions[..., pinned])
    residuals = positions - standard @ frame.axes
    standard = jnp.where(standard == 0, jnp.finfo(dtype).eps, standard)
    radius = jnp.linalg.norm(standard, axis=-1)

    # The lattice covers every draw, with room to spare at each end.
    log_radius = jnp.log(radius)
    lowest, highest = log_radius.min() - 3 / k, log_radius.max() + 1 / math.sqrt(k)
    spacing = (highest - lowest) / _NUM_RADII
    steps = np.tile(np.arange(_NUM_RADII, dtype=dtype), 2)[:, None, None]
    log_radii = lowest + (log_radius - lowest) % spacing + spacing * steps
    signs = np.repeat([1, -1], _NUM_RADII).astype(dtype)[:, None, None]
    on_line = (signs * jnp.exp(log_radii) / radius)[..., None] * standard
    at_point = jnp.broadcast_to(frame.marginal.whiten(point), standard.shape)
    nodes = jnp.concatenate([jnp.stack([at_point, standard]), on_line])
    values = lax.map(lambda node: bound.map_draws(residuals + node @ frame.axes), nodes)
    valid, values = values < jnp.inf, jnp.where(values < jnp.inf, values, -jnp.inf)

    log_line = jax.nn.logsumexp(values[2:] + k * log_radii, axis=0) + jnp.log(spacing)
    log_half_sphere = k / 2 * math.log(math.pi) - math.lgamma(k / 2)
    log_terms = values[0] - log_line - log_half_sphere - frame.marginal.log_determinant
    mean = mean_of(log_terms, _MAX_PARETO_K)
    few_effective = mean.status == Status.FEW_EFFECTIVE_DRAWS.value
    status = first_failure(
        (jnp.isfinite(values[1]).all(), Status.DRAWS_OUTSIDE_SUPPORT),
        (valid.all(), Status.NAN_DENSITY),
        (~few_effective, Status.FEW_EFFECTIVE_DRAWS),
        (mean.status == Status.OK.value, Status.FAR_FROM_NULL),
    )
    # About one draw's worth of mass may lie beyond the lattice, which no spread of terms shows.
    variance = mean.relative_variance + 1 / log_terms.size**2
    return mean._replace(relative_variance=variance, status=status)


def _fit_frame(positions: Array, pinned: Array) -> _Frame:
    """Weighted moments, which exist even for a Cauchy prior."""
    few = positions[:: -(-len(positions) // _NUM_SORTED)]
    middle = jnp.median(few, axis=0)
    spread = jnp.median(jnp.abs(few - middle), axis=0)
    distance = jnp.max(jnp.abs(positions - middle) / spread, axis=1)
    weights = jnp.minimum(1, _OUTLIER / distance) ** 2
    weights /= weights.sum()
    mean = middle + weights @ (positions - middle)
    root = jnp.sqrt(weights)[:, None] * (positions - mean)
    marginal = Gaussian.from_root(mean[pinned], root[:, pinned])
    standard = marginal._replace(mean=jnp.zeros_like(marginal.mean)).whiten(root[:, pinned])
    return _Frame(marginal, (standard.T @ root).at[:, pinned].set(marginal.factor.T))
