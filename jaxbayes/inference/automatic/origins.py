"""Where the ensemble begins, and the normal that it first moves in."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.program import Program
from jaxbayes.inference.automatic.ensemble import NUM_CHAINS
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.starts import evaluate

_NUM_CANDIDATES = 16
_BISECTIONS = 7
# The bisection can go no lower, so a width below this is unknown.
_THINNEST = np.exp(-23)
# A point whose neighbourhood holds this much less mass than the best one's starts no chain.
_LOG_MARGIN = 12.0


def around(
    rng: np.random.Generator, density: Program, gaussian: Gaussian
) -> tuple[np.ndarray, bool]:
    """A position for each chain near the centre of a normal, and whether the normal fits there."""
    mean, factor = jax.device_get(gaussian)
    positions, shortened = _jittered(
        density, mean, rng.normal(size=(NUM_CHAINS, len(mean))) @ factor.T
    )
    return positions, shortened < 0.08


def among(
    rng: np.random.Generator, density: Program, points: np.ndarray
) -> tuple[np.ndarray, Gaussian]:
    """Positions near those of the points that promise the most mass, and a normal at the best.

    This needs no derivative. It passes over the neck of a funnel, which is high but thin.
    """
    points = np.resize(points, (_NUM_CANDIDATES, points.shape[1]))
    values, widths = jax.device_get(_measure(density, points))
    log_mass = np.nan_to_num(values + np.log(widths).sum(axis=1), nan=-np.inf, posinf=-np.inf)
    log_mass[widths.min(axis=1) < _THINNEST] = -np.inf
    best = np.argmax(log_mass)
    chosen = np.resize(np.flatnonzero(log_mass >= log_mass[best] - _LOG_MARGIN), NUM_CHAINS)
    offsets = rng.normal(size=(NUM_CHAINS, points.shape[1])) * widths[chosen]
    gaussian = Gaussian(jnp.asarray(points[best]), jnp.asarray(np.diag(widths[best])))
    return _jittered(density, points[chosen], offsets)[0], gaussian


def _jittered(
    density: Program, anchors: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, float]:
    """Move by the longest of a few fractions of each offset that loses little density.

    Also returns the share of the moves that had to be shortened.
    """
    fractions = np.array([1, 0.5, 0.25, 0.1, 0.01, 0])[:, None, None]
    trials = (anchors + fractions * offsets).astype(anchors.dtype)
    values = np.asarray(evaluate(density, trials))
    good = np.isfinite(values) & (values >= values[-1] - 2 * offsets.shape[1] - 5)
    return trials[np.argmax(good, axis=0), np.arange(NUM_CHAINS)], 1 - good[0].mean()


@jax.jit
def _measure(density: Program, points: Array) -> tuple[Array, Array]:
    """The log density at each point, and how far along each axis it keeps its shape."""
    bound, dimension = density.bind(), points.shape[1]

    def one(point: Array) -> tuple[Array, Array]:
        def halve(number: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
            log_widths = state[1]
            steps = jnp.diag(jnp.exp(log_widths))
            values = bound.map(jnp.vstack([point + steps, point - steps, point]))
            changes = (values[:-1] - values[-1]).reshape(2, dimension)
            # One side is enough, since the other may be beyond a wall.
            narrow = (jnp.abs(changes.sum(axis=0)) < 1) | (jnp.abs(changes) < 0.5).any(axis=0)
            return values[-1], log_widths + jnp.where(narrow, 12, -12) * 0.5**number

        value, log_widths = lax.fori_loop(0, _BISECTIONS, halve, (point[0], jnp.zeros_like(point)))
        return value, jnp.exp(log_widths).astype(point.dtype)

    return lax.map(one, points)
