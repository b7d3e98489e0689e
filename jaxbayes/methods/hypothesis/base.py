"""What the models of a point null share. A Bayes factor is the alternative's over the null's."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxbayes.inference.status import Status, first_failure

# A standard error can be trusted only if this many effective terms carry the mean, and this many
# the mean of the squares. The second catches a heavy tail that has scarcely been sampled.
_LEAST_EFFECTIVE_TERMS = 100
_LEAST_EFFECTIVE_SQUARES = 30


class Summary(NamedTuple):
    """A sample of ``n`` observations, given by its mean."""

    mean: ArrayLike
    n: ArrayLike


class Sample(NamedTuple):
    """Observations along the first axis, each of which counts ``weight`` times."""

    values: Array
    weight: ArrayLike

    @classmethod
    def of(cls, data: ArrayLike | Summary) -> Sample:
        """A summary is one observation that counts ``n`` times."""
        if isinstance(data, Summary):
            return cls(jnp.asarray(data.mean, float)[None], jnp.asarray(data.n, float))
        return cls(jnp.asarray(data, float), 1.0)

    @property
    def n(self) -> Array:
        """The number of observations."""
        return len(self.values) * jnp.asarray(self.weight, float)


class Estimate(NamedTuple):
    """A value, its Monte Carlo standard error (zero if it is exact) and a `Status`."""

    value: Array
    se: Array
    status: Array

    @classmethod
    def exact(cls, value: Array, accurate: Array | bool = True) -> Estimate:
        """A value that involves no simulation."""
        passed = accurate & ~jnp.isnan(value).any()
        return cls(value, jnp.zeros_like(value), first_failure((passed, Status.APPROXIMATION)))

    @property
    def reliable(self) -> Array:
        """Whether every diagnostic passed."""
        return self.status == Status.OK.value


def log_mean(log_terms: Array, accurate: Array | bool, used: Array | bool = True) -> Estimate:
    """The log of the mean of the ``used`` terms, which are independent along the first axis."""
    used = jnp.broadcast_to(used, log_terms.shape)
    log_terms = jnp.where(used, log_terms, -jnp.inf)
    largest, count = log_terms.max(axis=0), used.sum(axis=0)
    terms = jnp.exp(log_terms - largest)
    mean = terms.sum(axis=0) / count
    se = jnp.std(terms, axis=0, ddof=1, where=used) / (mean * jnp.sqrt(count))
    spread = (_effective(terms) >= _LEAST_EFFECTIVE_TERMS) & (
        _effective(terms**2) >= _LEAST_EFFECTIVE_SQUARES
    )
    status = first_failure((accurate, Status.APPROXIMATION), (spread.all(), Status.HEAVY_WEIGHTS))
    return Estimate(largest + jnp.log(mean), se, status)


def _effective(terms: Array) -> Array:
    return terms.sum(axis=0) ** 2 / (terms**2).sum(axis=0)
