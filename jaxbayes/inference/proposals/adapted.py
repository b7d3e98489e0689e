"""A mixture that is fitted to a posterior by importance sampling, with no chain and no gradient.

It suits a skewed or curved posterior of one or two modes and a few dozen dimensions. Each round
draws from the mixture, and refits it to the weighted draws by EM (Cappé et al. 2008). All of this
is in the coordinates that make the Laplace fit a standard normal.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.program import Program, is_traced
from jaxbayes.inference.laplace import NEGLIGIBLE_MASS, Laplace
from jaxbayes.inference.means import relative_terms
from jaxbayes.inference.proposals import student
from jaxbayes.inference.status import Status
from jaxbayes_kernels import linear, random, special

MAX_DIMENSION = 40

_HEAVY_SHARE = 0.1
# A second mode with less of the mass than this gets no component of its own.
_FAINT = 1e-5
_WIDE_SHARE, _FLATTENING = 0.35, 0.7
_MOST_ROUNDS, _EM_STEPS = 10, 5
# The mean square of the relative weights that ends the adaptation. The wide bank keeps it near 1.4.
_EVEN_WEIGHTS = 1.6
# Four blocks hold the default draws and their warm-up.
_BLOCK = 2080


class Adapted(NamedTuple):
    """Normals, each with a share of Student's t, as ``(bank, component, ...)``.

    The first bank is fitted to the posterior. The second is fitted to a power of it below one, and
    so covers its tails, even where they curve.
    """

    weights: Any
    means: Any
    factors: Any


class Weighed(NamedTuple):
    """Independent draws of an `Adapted`."""

    standard: Array
    log_weights: Array
    """Of the posterior over the proposal, less the log density at the mode."""
    log_far: Array
    """The posterior at `student.far_points`, on that scale."""
    log_target: Array
    """And at the draws."""


def status(fit: Laplace) -> Array:
    """The fit's own, except that a second mode is no obstacle."""
    has_two = (fit.status == Status.SEVERAL_MODES.value) & (fit.third_mass < NEGLIGIBLE_MASS)
    return fit.status * ~has_two


@jax.jit
def _start(fit: Laplace) -> Adapted:
    dimension, dtype = len(fit.origin), fit.origin.dtype
    # Each component must be estimated from its share of a round.
    size = 6 if dimension <= 10 else 3 if dimension <= 20 else 2
    shifts = np.random.default_rng(0).normal(size=(size, dimension)) * (2 / dimension) ** 0.5
    shifts, widths = np.array([shifts, -1.5 * shifts]), np.array([1, 1.5]) * (1 + 1 / dimension)
    at_rival = (np.arange(size) % 2 == 1) & (fit.rival_mass > _FAINT)
    centre = fit.gaussian.whiten(fit.rival.mean)
    rival = linear.invert_lower(fit.gaussian.factor) @ fit.rival.factor
    factors = jnp.where(at_rival[:, None, None], rival, np.eye(dimension))
    means = at_rival[:, None] * centre + (factors @ shifts[..., None])[..., 0]
    parts = np.full((2, size), 1 / size), means, widths[:, None, None, None] * factors[None]
    return Adapted(*(jnp.asarray(part, dtype) for part in parts))


def adapt(key: Array, density: Program, fit: Laplace) -> Adapted:
    """The mixture, once the weights of a round are nearly even."""

    def one_round(state: tuple[Any, Adapted, Any]) -> tuple[Any, Adapted, Any]:
        number, mixture, _ = state
        return number + 1, *_refit(mixture, _weigh(key, number, density, fit, mixture))

    def is_unfinished(state: tuple[Any, Adapted, Any]) -> Any:
        return (state[0] < 2) | ((state[0] < _MOST_ROUNDS) & (state[2] > _EVEN_WEIGHTS))

    state = 0, _start(fit), np.zeros((), fit.origin.dtype)
    if is_traced((key, density, fit)):
        return lax.while_loop(is_unfinished, one_round, state)[1]
    while is_unfinished(state):
        state = jax.device_get(one_round(state))
    return state[1]


def weigh(key: Array, density: Program, fit: Laplace, mixture: Adapted, count: int) -> Weighed:
    """Draw from the mixture, and evaluate the posterior there.

    Outside ``jit`` the blocks are separate calls, so that all uses share one compilation.
    """

    def block(number: Any) -> Weighed:
        return _weigh(key, number, density, fit, mixture)

    numbers = range(-(-count // _BLOCK))
    if is_traced((key, density, fit, mixture)):
        found = lax.map(block, np.array(numbers))
    else:
        found = jax.tree.map(lambda *parts: np.stack(parts), *map(block, numbers))
    standard, log_weights = found.standard.reshape(-1, len(fit.origin)), found.log_weights.ravel()
    return Weighed(
        standard[:count], log_weights[:count], found.log_far[0], found.log_target.ravel()[:count]
    )


@jax.jit
def _weigh(key: Array, number: int, density: Program, fit: Laplace, mixture: Adapted) -> Weighed:
    shares = mixture.weights * np.array([[1 - _WIDE_SHARE], [_WIDE_SHARE]], mixture.weights.dtype)
    mixture = Adapted(shares.ravel(), *(lax.collapse(x, 0, 2) for x in mixture[1:]))
    (size, dimension), dtype = mixture.means.shape, mixture.means.dtype
    label_key, key = jax.random.split(jax.random.fold_in(key, number))
    passed = random.uniform(label_key, (1, _BLOCK), dtype) > jnp.cumsum(mixture.weights)[:-1, None]
    chosen = passed.sum(axis=0)[None] == np.arange(size)[:, None]
    noise = student.thickened(key, (_BLOCK, dimension), _HEAVY_SHARE, dtype)
    each = mixture.means[:, None] + noise @ mixture.factors.mT
    standard = linear.total(jnp.where(chosen[..., None], each, 0), axis=0)
    log_scales, squares = _distances(mixture, standard)
    log_terms = log_scales + student.thickened_log_density(squares, dimension, _HEAVY_SHARE)
    far = student.far_points(dimension, dtype)
    points = fit.gaussian.colour(jnp.concatenate([far, standard]))
    log_target = density.bind().map(points) - fit.log_peak
    log_weights = log_target[len(far) :] - special.softmax_with_log_total(log_terms)[1]
    return Weighed(standard, log_weights, log_target[: len(far)], log_target[len(far) :])


@jax.jit
def _refit(mixture: Adapted, drawn: Weighed) -> tuple[Adapted, Array]:
    """The new mixture, and the mean squared weight of the old one's draws."""

    def one_bank(bank: Adapted, flattening: Array) -> Adapted:
        weights = relative_terms(drawn.log_weights - flattening * drawn.log_target)[0]
        # A bound on the weights keeps one draw from taking a component for itself.
        weights = jnp.minimum(weights, _BLOCK**0.5 / 2)
        weights *= weights.sum() / (weights @ weights)
        return lax.fori_loop(0, _EM_STEPS, lambda _, x: _em_step(x, drawn.standard, weights), bank)

    flattening = min(_FLATTENING, 3 * _FLATTENING / drawn.standard.shape[1] ** 0.5)
    banks = mixture, np.array([0, flattening], mixture.means.dtype)
    unevenness = jnp.mean(relative_terms(drawn.log_weights)[0] ** 2)
    return lax.map(lambda x: one_bank(*x), banks), unevenness


def _distances(mixture: Adapted, points: Array) -> tuple[Array, Array]:
    """For each component: its log weight over its volume, and each point's squared distance."""
    centred = points.T[None] - mixture.means[..., None]
    squares = linear.total((linear.invert_lower(mixture.factors) @ centred) ** 2, axis=1)
    log_volumes = jnp.log(linear.diagonal(mixture.factors)).sum(axis=1)
    return (jnp.log(mixture.weights) - log_volumes)[:, None], squares


def _em_step(mixture: Adapted, points: Array, weights: Array) -> Adapted:
    """One step of EM. ``weights`` add up to the effective number of points."""
    log_scales, squares = _distances(mixture, points)
    shares = special.softmax_with_log_total(log_scales - squares / 2)[0] * weights[None]
    # A few imaginary points from the component itself keep it from collapsing.
    held = points.shape[1] + 2
    totals = shares.sum(axis=1) + held
    means = (shares @ points + held * mixture.means) / totals[:, None]
    centred = points.T[None] - means[..., None]
    scatter = (centred * shares[:, None]) @ centred.mT + held * mixture.factors @ mixture.factors.mT
    return Adapted(totals / totals.sum(), means, linear.cholesky(scatter / totals[:, None, None]))
