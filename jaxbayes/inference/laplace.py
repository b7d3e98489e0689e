"""The Laplace approximation, with a look for other modes from dispersed starts."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program
from jaxbayes.inference import newton, starts
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model, Posterior, check_model
from jaxbayes.inference.status import Status, first_failure

# Past this, a dense Hessian costs more than it saves.
_MAX_DIMENSION = 500

# A second mode with less than this share of the mass is left to the standard error.
_NEGLIGIBLE_MASS = 1e-3


class Laplace(NamedTuple):
    """A normal approximation at the mode that holds the most mass."""

    gaussian: Gaussian
    log_peak: Array
    """The log density at the mode."""
    rival: Array
    """The position of the next largest mode found."""
    rival_mass: Array
    """Its mass relative to the first; zero if there is none."""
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


@jax.jit
def fit(density: Program, start: Array) -> Laplace:
    """Run Newton's method from several starts, and keep the best mode."""
    if reason := _obstacle(density, len(start)):
        raise InputError(
            f"This method needs a Laplace fit, but {reason}. "
            "Use method='nuts' for draws, or 'bridge' for evidence."
        )
    bound = density.bind()
    points, finite, _ = starts.dispersed(bound, start, 8 if len(start) <= 50 else 3)
    ends = lax.map(lambda point: newton.maximise(bound, point, density.code.size), points)
    log_mass = jnp.where(ends.converged, ends.value + ends.log_determinant, -jnp.inf)
    index = jnp.argmax(log_mass)
    best = jax.tree.map(lambda leaf: leaf[index], ends)
    gaussian = Gaussian.from_root(best.position, best.root)

    elsewhere = jnp.sum(gaussian.whiten(ends.position) ** 2, axis=-1) > 0.25
    masses = jnp.where(elsewhere & ends.converged, jnp.exp(log_mass - log_mass[index]), 0)
    # A search that rose above the mode without settling is climbing the neck of a funnel.
    outclimbed = jnp.any(~ends.converged & (ends.value > best.value + 1))
    status = first_failure(
        (finite[0], Status.NOT_FINITE),
        (best.converged & ~outclimbed, Status.NO_MODE),
        (masses.max() < _NEGLIGIBLE_MASS, Status.SEVERAL_MODES),
    )
    rival = ends.position[jnp.argmax(masses)]
    return Laplace(gaussian, best.value, rival, masses.max(), points[0], status)
