"""The Laplace approximation, with a look for other modes from dispersed starts."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference import newton, starts
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model, Posterior, check_model
from jaxbayes.inference.status import Status, first_failure

# Past this, a dense Hessian costs more than it saves.
_MAX_DIMENSION = 500

NEGLIGIBLE_MASS = 1e-3
"""A second mode with less than this share of the mass is left to the standard error."""
SAME_MODE = 0.25
"""The squared distance, in standard deviations, within which two searches ended together."""


class Survey(NamedTuple):
    """Where the searches from several starts ended."""

    ends: newton.Maximum
    origin: Array
    """The first starting point of finite density."""
    finite: Array
    """Whether there is one."""


class Laplace(NamedTuple):
    """A normal approximation at the mode that holds the most mass."""

    gaussian: Gaussian
    log_peak: Array
    """The log density at the mode."""
    rival: Gaussian
    """The same at the next largest mode found."""
    rival_mass: Array
    """Its mass relative to the first; zero if there is none."""
    third_mass: Array
    origin: Array
    """The first starting point of finite density."""
    status: Array


def laplace(model: Model) -> Laplace:
    """Fit a normal at the posterior mode, on the unconstrained scale."""
    check_model(model)
    return fit(model.posterior.density, model.posterior.start)


def applies(posterior: Posterior) -> bool:
    """Whether a Laplace fit can be tried."""
    return not _obstacle(posterior.density, len(posterior.start))


def _obstacle(density: Program, dimension: int) -> str:
    if dimension > _MAX_DIMENSION:
        return f"that allows {_MAX_DIMENSION} parameters and the model has {dimension}"
    problem = derivative_problem(density, 2)
    return problem and f"JAX has no second derivative of the log density ({problem})"


def fit(density: Program, start: Array, *, thorough: bool = True) -> Laplace:
    """Run Newton's method from several starts, and keep the best mode."""
    return summarise(survey(density, start, thorough=thorough))


def survey(
    density: Program,
    start: Array,
    *,
    thorough: bool = True,
    other: ArrayLike | None = None,
    most: int | None = None,
) -> Survey:
    """Climb from the start, from points around it and from any ``other`` point.

    A thorough survey adds points that lie far out, in the coordinates' own units and in the
    standard deviations of the best mode so far. No point depends on a seed. ``most`` limits their
    number, for a density that is known to have one mode.
    """
    if reason := _obstacle(density, len(start)):
        raise InputError(
            f"This method needs a Laplace fit, but {reason}. "
            "Use method='nuts' for draws, or the default method for evidence."
        )
    num_near = 8 if len(start) <= 50 else 3
    probe = starts.probe(density, start)
    points, relative = _layout(probe.points, start if other is None else other, num_near)
    count = len(points) - (other is None) if thorough else num_near
    count = min(count, most or count)
    return Survey(climb(density, points, relative, count), probe.points[0], probe.finite_anywhere)


@partial(jax.jit, static_argnames="num_near")
def _layout(near: Array, other: ArrayLike, num_near: int) -> tuple[Array, Array]:
    dimension = near.shape[1]
    rng = np.random.default_rng(1)
    # Modes of many coordinates often differ in all of them at once, as a random point does not.
    far = [6 * np.ones(dimension)]
    whitened = []
    if dimension <= 150:
        far += [30 * np.ones(dimension)]
    if dimension <= 50:
        far += [radius * rng.uniform(-1, 1, dimension) for radius in (20, 200)]
        whitened += [radius * rng.normal(size=dimension) for radius in (4, 10, 30, 100)]
    pairs = np.array([sign * x for x in far + whitened for sign in (1, -1)], near.dtype)
    relative = np.arange(len(pairs)) >= 2 * len(far)
    points = jnp.vstack([near[:num_near], pairs + ~relative[:, None] * near[0], other])
    return points, jnp.asarray(np.pad(relative, (num_near, 1)))


@jax.jit
def climb(density: Program, points: Array, relative: Array, count: int) -> newton.Maximum:
    """Where Newton's method ends from each of the first ``count`` points.

    A relative point is an offset from the best mode so far, in its standard deviations.
    """
    bound, (capacity, dimension) = density.bind(), points.shape

    def add(index: Array, ends: newton.Maximum) -> newton.Maximum:
        best = jnp.argmax(ends.log_mass)
        offset = ends.position[best] + points[index] @ ends.root[best]
        origin = jnp.where(relative[index], offset, points[index])
        end = newton.maximise(bound, origin, density.code.size)
        return jax.tree.map(lambda whole, part: whole.at[index].set(part), ends, end)

    never = jnp.full(capacity, -jnp.inf, points.dtype)
    roots = jnp.zeros((capacity, dimension, dimension), points.dtype)
    empty = newton.Maximum(points.at[:].set(points[0]), never, roots, never, never > 0)
    return lax.fori_loop(0, count, add, empty)


@jax.jit
def summarise(found: Survey) -> Laplace:
    """The normal at the best mode of a survey, and whether it stands alone."""
    ends, log_mass = found.ends, found.ends.log_mass
    index = jnp.argmax(log_mass)
    best = jax.tree.map(lambda leaf: leaf[index], ends)
    gaussian = Gaussian.from_root(best.position, best.root)

    elsewhere = jnp.sum(gaussian.whiten(ends.position) ** 2, axis=-1) > SAME_MODE
    masses = jnp.where(elsewhere & ends.converged, jnp.exp(log_mass - log_mass[index]), 0)
    # A search that rose above the mode without settling is climbing the neck of a funnel.
    outclimbed = jnp.any(~ends.converged & (ends.value > best.value + 1) & (ends.value < jnp.inf))
    status = first_failure(
        (found.finite, Status.NOT_FINITE),
        (best.converged & ~outclimbed, Status.NO_MODE),
        (masses.max() < NEGLIGIBLE_MASS, Status.SEVERAL_MODES),
    )
    second = jnp.where(masses.max() > 0, jnp.argmax(masses), index)
    rival = Gaussian.from_root(ends.position[second], ends.root[second])
    third = jnp.where(jnp.sum(rival.whiten(ends.position) ** 2, axis=-1) > SAME_MODE, masses, 0)
    return Laplace(gaussian, best.value, rival, masses.max(), third.max(), found.origin, status)
