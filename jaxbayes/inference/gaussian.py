"""The multivariate normal that serves as a proposal and as a preconditioner."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import solve_triangular
from jax.typing import ArrayLike

from jaxbayes_kernels import priors, random


class Gaussian(NamedTuple):
    """A normal distribution over a model's flat unconstrained vector."""

    mean: Array
    factor: Array
    """The lower Cholesky factor of the covariance."""

    @classmethod
    def from_covariance(cls, mean: ArrayLike, covariance: ArrayLike) -> Gaussian:
        """The factor is NaN unless the covariance is positive definite."""
        return cls(jnp.asarray(mean, float), jnp.linalg.cholesky(jnp.asarray(covariance, float)))

    @classmethod
    def from_root(cls, mean: Array, root: Array) -> Gaussian:
        """The covariance is ``root' root``, which is never formed."""
        upper = jnp.linalg.qr(root, mode="r")
        return cls(mean, upper.T * jnp.sign(jnp.diagonal(upper)))

    @classmethod
    def from_draws(cls, positions: Array) -> Gaussian:
        """Match the mean and covariance of draws of shape ``(..., dimension)``."""
        flat = positions.reshape(-1, positions.shape[-1])
        mean = flat.mean(axis=0)
        return cls.from_root(mean, (flat - mean) / (len(flat) - 1) ** 0.5)

    @property
    def log_determinant(self) -> Array:
        """Of the factor."""
        return jnp.sum(jnp.log(jnp.diagonal(self.factor)))

    def colour(self, standard: Array) -> Array:
        """Map standard normal coordinates, on the last axis, to positions."""
        return self.mean + standard @ self.factor.T

    def whiten(self, positions: Array) -> Array:
        """The inverse of `colour`."""
        # A solve with many right-hand sides wakes BLAS threads that then compete with ours.
        identity = jnp.eye(len(self.mean), dtype=self.mean.dtype)
        return (positions - self.mean) @ solve_triangular(self.factor, identity, lower=True).T

    def push(self, standard: Array) -> tuple[Array, Array]:
        """`colour`, with the log density at each position."""
        return self.colour(standard), self._log_density_of(standard)

    def pull(self, positions: Array) -> tuple[Array, Array]:
        """`whiten`, with the log density at each position."""
        standard = self.whiten(positions)
        return standard, self._log_density_of(standard)

    def sample(self, key: Array, num_draws: int) -> tuple[Array, Array]:
        """Draws, and the log density at each."""
        return self.push(random.normal(key, (num_draws, len(self.mean)), self.mean.dtype))

    def log_density(self, positions: Array) -> Array:
        """The log density, over the last axis."""
        return self.pull(positions)[1]

    def _log_density_of(self, standard: Array) -> Array:
        return priors.normal_log_density(standard).sum(axis=-1) - self.log_determinant
