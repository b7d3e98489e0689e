"""A small normalising flow, for funnels, curved ridges, skewness and heavy tails.

From a standard normal it applies, in turn: a radial map, which can give Student-t tails; a
correlation; Johnson's sinh map on each coordinate, for skewness; a shift and a scale that depend
on a few *driver* coordinates, autoregressively among those; and a fixed linear frame.

The log scale is linear in the drivers plus a small network, and the network's shift is measured
in units of that scale. So a funnel that is learnt in its mouth stays right down its neck, where
no draw has been.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from jax.scipy.linalg import solve_triangular

from jaxbayes.core.program import Bound, Program
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.proposals import normal
from jaxbayes.inference.starts import evaluate
from jaxbayes_kernels import priors, random

_MAX_DRIVERS = 6
_HIDDEN_UNITS = 24
_STEPS = 600
_BATCH = 128
_LEARNING_RATE = 0.02
_PENALTY = 0.002
_SPREAD_WEIGHT = 4
# The driver that each probe pushes out, and the farthest that it goes in standard deviations.
_PROBED_DRIVERS = np.resize([0, 0, 1, 0, 2, 0, 1, 3], (32, 1))
_PROBE_RANGE = 4
# Beyond this many standard deviations the network's inputs stand still.
_REACH = 16.0


class Weights(NamedTuple):
    """What is trained. The last axis of all but the first three runs over the coordinates."""

    radial: Array
    hidden: Array
    hidden_bias: Array
    linear: Array
    shift: Array
    log_scale: Array
    marginal: Array
    """Four rows: location, log scale, log tail weight and skewness."""


class Linear(NamedTuple):
    """An invertible matrix that acts on rows."""

    matrix: Array
    inverse: Array
    log_determinant: Array


class Flow(NamedTuple):
    """A distribution over positions, as the image of a standard normal."""

    centre: Array
    spread: Array
    order: Array
    """The coordinates, with the drivers first."""
    correlation: Linear
    weights: Weights

    def push(self, standard: Array, held: np.ndarray | None = None) -> tuple[Array, Array]:
        """Map standard normal points to positions, and give the log density at each.

        No gradient passes through the drivers that are marked in ``held``.
        """
        weights, size = self.weights, len(self.weights.linear)
        squared = jnp.mean(standard**2, axis=-1) + jnp.finfo(standard.dtype).tiny
        rate = jnp.exp(weights.radial)
        stretched = jnp.expm1(rate * squared) / jnp.expm1(rate)
        inner = standard * jnp.sqrt(stretched / squared)[..., None] @ self.correlation.matrix
        tail, skew = jnp.exp(weights.marginal[2]), weights.marginal[3]
        angle = tail * inner + skew
        skewed = (jnp.sinh(angle) - jnp.sinh(skew)) / (tail * jnp.cosh(skew))

        def place(drivers: Array, count: int) -> tuple[Array, Array]:
            shift, log_scale = _conditional(weights, drivers, count)
            values = shift + jnp.exp(log_scale) * skewed[..., :count]
            if held is not None:
                values = jnp.where(held[:, :count], lax.stop_gradient(values), values)
            return values, log_scale

        # Each pass settles one more driver.
        drivers = jnp.zeros_like(skewed[..., :size])
        drivers = lax.fori_loop(0, size, lambda _, drivers: place(drivers, size)[0], drivers)
        ordered, log_scale = place(drivers, len(self.centre))
        places = jnp.zeros_like(self.order).at[self.order].set(jnp.arange(len(self.order)))
        positions = self.centre + self.spread * ordered[..., places]
        return positions, self._log_density(squared, stretched, angle, log_scale)

    def pull(self, positions: Array) -> tuple[Array, Array]:
        """The inverse of `push`, with the log density at each position."""
        weights, size = self.weights, len(self.weights.linear)
        framed = ((positions - self.centre) / self.spread)[..., self.order]
        shift, log_scale = _conditional(weights, framed[..., :size], len(self.centre))
        tail, skew = jnp.exp(weights.marginal[2]), weights.marginal[3]
        skewed = (framed - shift) * jnp.exp(-log_scale)
        angle = jnp.arcsinh(skewed * tail * jnp.cosh(skew) + jnp.sinh(skew))
        outer = (angle - skew) / tail @ self.correlation.inverse
        stretched = jnp.mean(outer**2, axis=-1) + jnp.finfo(outer.dtype).tiny
        rate = jnp.exp(weights.radial)
        squared = jnp.log1p(stretched * jnp.expm1(rate)) / rate
        standard = outer * jnp.sqrt(squared / stretched)[..., None]
        return standard, self._log_density(squared, stretched, angle, log_scale)

    def _log_density(
        self, squared: Array, stretched: Array, angle: Array, log_scale: Array
    ) -> Array:
        """From the mean squares before and after the radial map, and the later steps' slopes."""
        dimension, rate = len(self.centre), jnp.exp(self.weights.radial)
        radial = (dimension / 2 - 1) * jnp.log(stretched / squared)
        radial += rate * squared + jnp.log(rate / jnp.expm1(rate))
        slopes = jnp.log(jnp.cosh(angle) / jnp.cosh(self.weights.marginal[3])) + log_scale
        linear = jnp.log(self.spread).sum() + self.correlation.log_determinant
        log_normal = dimension * priors.normal_log_density(jnp.sqrt(squared))
        return log_normal - radial - slopes.sum(axis=-1) - linear


def _conditional(weights: Weights, drivers: Array, count: int) -> tuple[Array, Array]:
    """The shift and log scale of the first ``count`` coordinates, from the drivers before each."""
    size, dimension = weights.linear.shape
    own = np.arange(1, size + 1)
    # A feature of degree k reads the first k drivers.
    degrees = 1 + np.arange(_HIDDEN_UNITS) % max(1, min(size, dimension - 1))
    visible = np.concatenate([own, degrees, own])[:, None] <= np.arange(count)
    inputs = jnp.clip(drivers, -_REACH, _REACH)
    hidden = inputs @ (weights.hidden * (own[:, None] <= degrees)) + weights.hidden_bias
    # A smooth hinge, whose slope far out is that of its last stretch.
    hinges = (hidden + jnp.sqrt(1 + hidden**2) - 1) / 4
    features = jnp.concatenate([inputs, hinges, inputs**2 - 1], axis=-1)
    log_scale = features[..., :-size] @ (weights.log_scale[:, :count] * visible[:-size])
    log_scale = jnp.clip(log_scale, -15, 15)
    shift = jnp.exp(log_scale) * (features @ (weights.shift[:, :count] * visible))
    shift += drivers @ (weights.linear[:, :count] * visible[:size])
    return shift + weights.marginal[0, :count], log_scale + weights.marginal[1, :count]


def fit(
    key: Array, density: Program, positions: Array, flow: Flow | None = None, *, probe: bool = False
) -> Flow:
    """Fit a flow to draws of shape ``(chain, draw, dimension)``, or go on training one.

    With ``probe``, which needs the density's gradient, it also learns from points of its own that
    lie farther out than the draws.
    """
    if flow is None:
        gaussian = normal.best_fit(density, positions)
        flow = _initial(gaussian, positions, _non_normality(density, gaussian, positions))
    flow = _train(key, flow, positions, evaluate(density, positions), density if probe else None)
    return _decorrelated(flow, positions)


@jax.jit
def _non_normality(density: Program, gaussian: Gaussian, positions: Array) -> Array:
    """How far the others depend on each coordinate, and how far from normal it is given them.

    These are the second and third differences of the log density over one marginal deviation.
    """
    points = positions.reshape(-1, positions.shape[-1])
    points = points[:: -(-len(points) // 16)]
    steps = jnp.diag(jnp.linalg.norm(gaussian.factor, axis=1))
    offsets = np.array([-1.5, -0.5, 0.5, 1.5], points.dtype)[:, None, None]
    bound = density.bind()
    values = lax.map(lambda step: bound.map_draws(points + offsets * step), steps)

    def size(order: int) -> Array:
        differences = jnp.nan_to_num(jnp.abs(jnp.diff(values, order, axis=1)), nan=9, posinf=9)
        return jnp.log1p(differences).mean(axis=(1, 2))

    return size(2) + 2 * size(3)


@jax.jit
def _initial(gaussian: Gaussian, positions: Array, non_normality: Array) -> Flow:
    """A flow that is close to the normal, with the least normal coordinates as its drivers."""
    dimension, dtype = len(gaussian.mean), gaussian.mean.dtype
    size = min(dimension, _MAX_DRIVERS)
    order = jnp.argsort(-non_normality)
    # Heavy tails inflate a variance, so the coordinates are placed by their quartiles.
    points = positions.reshape(-1, dimension)
    levels = np.array([0.25, 0.5, 0.75], dtype)
    low, centre, high = jnp.quantile(points[:: -(-len(points) // 512)], levels, axis=0)
    sd = jnp.linalg.norm(gaussian.factor, axis=1)
    spread = jnp.maximum((high - low) / 1.349, 1e-6 * sd)

    # The normal's correlations, as a regression on the drivers and what that leaves.
    upper = Gaussian.from_root(centre, (gaussian.factor / sd[:, None])[order].T).factor.T
    whitening = _triangular(upper[:size, :size]).inverse
    linear = whitening @ jnp.triu(upper[:size], 1)
    residual = jnp.where(np.arange(dimension)[:, None] < size, jnp.diag(jnp.diagonal(upper)), upper)
    scales = jnp.linalg.norm(residual, axis=0)

    rng = np.random.default_rng(0)
    hidden = rng.normal(0, 1, (size, _HIDDEN_UNITS)) / np.arange(1, size + 1)[:, None] ** 2
    outputs = jnp.zeros((2 * size + _HIDDEN_UNITS, dimension), dtype)
    zeros = outputs[0]
    weights = Weights(
        radial=jnp.array(-3.0, dtype),
        hidden=jnp.asarray(hidden, dtype),
        hidden_bias=jnp.asarray(rng.normal(0, 1, _HIDDEN_UNITS), dtype),
        linear=linear,
        shift=outputs,
        log_scale=outputs[:-size],
        marginal=jnp.stack([zeros, jnp.log(scales), zeros - 1.5, zeros]),
    )
    return Flow(centre, spread, order, _triangular(residual / scales), weights)


@jax.jit
def _train(
    key: Array, flow: Flow, positions: Array, log_densities: Array, probed: Program | None
) -> Flow:
    """Minimise minus the log-likelihood plus the spread of the log ratio to the posterior.

    The second term is zero at a perfect fit whichever draws are used, so it has little noise.
    """
    points, targets = positions.reshape(-1, len(flow.centre)), log_densities.ravel()
    schedule = optax.warmup_cosine_decay_schedule(0, _LEARNING_RATE, _STEPS // 10, _STEPS)
    optimiser = optax.flatten(optax.chain(optax.clip_by_global_norm(10), optax.adam(schedule)))

    bound = probed.bind() if probed else None

    def loss(weights: Weights, rows: Array, noise: Array | None) -> Array:
        current = flow._replace(weights=weights)
        ratios = targets[rows] - current.pull(points[rows])[1]
        spread = optax.huber_loss(ratios - ratios.mean()).mean()
        if bound and noise is not None:
            gaps = _probe(current, bound, noise) - lax.stop_gradient(ratios.mean())
            spread += jnp.log1p(gaps**2).mean() / 2
        # Few dependencies are real, and those that are not would spoil the tails.
        links = (weights.hidden, weights.linear, weights.shift, weights.log_scale)
        size = sum(jnp.abs(link).sum() for link in links)
        return ratios.mean() + _SPREAD_WEIGHT * spread + _PENALTY * size

    def step(state: tuple[Weights, optax.OptState], inputs: tuple) -> tuple[tuple, None]:
        weights, moments = state
        gradient = jax.tree.map(jnp.nan_to_num, jax.grad(loss)(weights, *inputs))
        updates, moments = optimiser.update(gradient, moments)
        return (optax.apply_updates(weights, updates), moments), None

    rows_key, key = jax.random.split(key)
    batches = jax.random.bits(rows_key, (_STEPS, _BATCH), jnp.uint32) % len(points)
    shape = (_STEPS, len(_PROBED_DRIVERS), points.shape[1])
    inputs = batches, random.normal(key, shape, points.dtype) if bound else None
    (weights, _), _ = lax.scan(step, (flow.weights, optimiser.init(flow.weights)), inputs)
    return flow._replace(weights=weights)


def _probe(flow: Flow, density: Bound, noise: Array) -> Array:
    """The log ratio at points of the flow that each have one driver pushed far out.

    That driver is held still, or the flow would learn to keep away from the corner that it misfits.
    """
    columns, chosen = np.arange(noise.shape[1]), _PROBED_DRIVERS % noise.shape[1]
    far = np.linspace(-_PROBE_RANGE, _PROBE_RANGE, len(noise), dtype=noise.dtype)[:, None]
    points, _ = flow.push(jnp.where(columns == chosen, far + noise / 4, noise), columns <= chosen)
    return density.map(points) - flow.pull(points)[1]


@jax.jit
def _decorrelated(flow: Flow, positions: Array) -> Flow:
    """Take up any correlation that is left, which training would find only slowly."""
    factor = normal.fit(flow.pull(positions)[0]).factor
    extra = _triangular(factor.T / jnp.linalg.norm(factor, axis=1))
    old = flow.correlation
    product = extra.matrix @ old.matrix, old.inverse @ extra.inverse
    return flow._replace(correlation=Linear(*product, extra.log_determinant + old.log_determinant))


def _triangular(upper: Array) -> Linear:
    inverse = solve_triangular(upper, jnp.eye(len(upper), dtype=upper.dtype))
    return Linear(upper, inverse, jnp.log(jnp.diagonal(upper)).sum())
