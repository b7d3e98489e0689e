"""A mixture of normals, for draws that lie in several modes."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.inference.gaussian import Gaussian
from jaxbayes_kernels import random, special

_MAX_COMPONENTS = 16
_DRAWS_PER_PARAMETER = 4
_EM_STEPS = 25


class Mixture(NamedTuple):
    """The components are stacked on a leading axis."""

    log_weights: Array
    components: Gaussian

    def log_terms(self, positions: Array) -> Array:
        """Each component's weighted log density, along a new first axis."""
        return lax.map(lambda part: part[0] + part[1].log_density(positions), self)

    def log_density(self, positions: Array) -> Array:
        """The log density, over the last axis."""
        return jax.nn.logsumexp(self.log_terms(positions), axis=0)

    def sample(self, key: Array, num_draws: int) -> Array:
        """Independent draws."""
        means = self.components.mean
        uniforms = random.uniform(key, (num_draws, means.shape[1] + 1), means.dtype)
        labels = jnp.sum(uniforms[:, :1] > jnp.cumsum(jnp.exp(self.log_weights))[:-1], axis=1)
        standard = special.ndtri(uniforms[:, 1:])

        def fill(draws: Array, part: tuple[Array, Gaussian]) -> tuple[Array, None]:
            return jnp.where(labels[:, None] == part[0], part[1].colour(standard), draws), None

        return lax.scan(fill, standard, (jnp.arange(len(means)), self.components))[0]


@jax.jit
def fit(positions: Array) -> Mixture:
    """EM from centres that are as far apart as the draws allow.

    A mode may take several components, which only helps to follow its shape.
    """
    dimension = positions.shape[-1]
    points = positions.reshape(-1, dimension)
    affordable = len(points) // (_DRAWS_PER_PARAMETER * dimension * (dimension + 3) // 2)
    size = min(_MAX_COMPONENTS, max(4, affordable))
    scaled = points / points.std(axis=0)

    def add_centre(nearest: Array, _: None) -> tuple[Array, Array]:
        distances = jnp.sum((scaled - scaled[jnp.argmax(nearest)]) ** 2, axis=1)
        return jnp.minimum(nearest, distances), distances

    _, distances = lax.scan(add_centre, jnp.full(len(points), jnp.inf, points.dtype), length=size)
    members = (distances == distances.min(axis=0)).astype(points.dtype)

    def maximise(shares: Array) -> Mixture:
        totals = shares.sum(axis=1) + 1e-9
        means = shares @ points / totals[:, None]
        # A few imaginary draws of the pooled spread keep a small component from collapsing.
        pooled = jnp.mean((points - shares.T @ means) ** 2, axis=0)

        def component(part: tuple[Array, Array, Array]) -> Gaussian:
            share, total, mean = part
            scatter = (points - mean).T * share @ (points - mean) + jnp.diag(dimension * pooled)
            return Gaussian(mean, jnp.linalg.cholesky(scatter / (total + dimension)))

        return Mixture(jnp.log(totals / totals.sum()), lax.map(component, (shares, totals, means)))

    def step(shares: Array, _: None) -> tuple[Array, Mixture]:
        mixture = maximise(shares)
        return jax.nn.softmax(mixture.log_terms(points), axis=0), mixture

    return jax.tree.map(lambda leaf: leaf[-1], lax.scan(step, members, length=_EM_STEPS)[1])
