"""A normal mean with known variance, where everything has a closed form (Frontiers 4.2.2)."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import erf, erfc
from jax.scipy.stats import norm
from jax.typing import ArrayLike

from jaxbayes.inference.quadrature import Integral
from jaxbayes.methods.hypothesis.base import Estimate, Sample


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NormalMean:
    """Normal observations of known ``sd``, whose mean is ``null`` under the null hypothesis.

    The reference prior is flat, and the intrinsic prior for a training size M is
    ``N(null, 2 sd^2 / M)``.
    """

    null: float = 0.0
    sd: float = 1.0

    def reference_log_bf(self, sample: Sample) -> Integral:
        """The log Bayes factor under the improper prior, up to that prior's constant."""
        value = (self._z(sample) ** 2 + jnp.log(2 * jnp.pi / sample.n)) / 2
        return Integral(value, jnp.array(True), jnp.zeros(()))

    def log_prior(self, theta: Array, size: ArrayLike) -> Array:
        """The log intrinsic density, (4.2.3)."""
        return norm.logpdf(theta, self.null, self.sd * jnp.sqrt(2 / size))

    def log_bf(self, sample: Sample, size: ArrayLike) -> Estimate:
        """The log intrinsic Bayes factor, (4.2.5)."""
        ratio = 2 * sample.n / size
        return Estimate.exact((self._z(sample) ** 2 * ratio / (1 + ratio) - jnp.log1p(ratio)) / 2)

    def errors(self, n: ArrayLike, size: ArrayLike, log_threshold: ArrayLike) -> Array:
        """The Type I and Type II errors, which are tails of a chi-squared law."""
        ratio = 2 * n / size
        half_cut = jnp.maximum(jnp.log1p(ratio) / 2 + log_threshold, 0) / ratio
        return jnp.stack([erfc(jnp.sqrt(half_cut * (1 + ratio))), erf(jnp.sqrt(half_cut))])

    def forecasts(self, sample: Sample, size: ArrayLike, updated: bool) -> tuple[Array, ...]:
        """For a new mean: the alternative's forecast less the null's, and each one's variance."""
        noise, spread = self.sd**2 / sample.n, 2 * self.sd**2 / size
        if not updated:
            return jnp.zeros(()), noise, noise + spread
        gain = spread / (spread + noise)
        return (sample.values.mean() - self.null) * gain, noise, noise * (1 + gain)

    def _z(self, sample: Sample) -> Array:
        return (sample.values - self.null).mean() * jnp.sqrt(sample.n) / self.sd
