"""What the estimators share: their result and their options."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.means import Mean
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status, first_failure, inherit


class Estimate(NamedTuple):
    """A log evidence and its standard error, as JAX arrays."""

    log_z: Array
    se: Array
    status: Array
    pareto_k: Array
    """The tail index of the averaged terms. Above 0.5 their variance looks infinite."""
    bias: Array | float = 0.0
    """The part of ``se`` that averaging several runs would not reduce."""

    @property
    def reliable(self) -> Array:
        """Whether every diagnostic passed."""
        return self.status == Status.OK.value

    def requiring(self, *checks: tuple[Array | bool, Status | Array]) -> Estimate:
        """The same estimate, with these checks ahead of its own."""
        return self._replace(status=first_failure(*checks, inherit(self.status)))


class Options(NamedTuple):
    """A checked choice of estimator. None leaves a setting to the estimator."""

    method: str
    num_draws: int | None = None
    num_stages: int | None = None
    proposal: Gaussian | None = None
    truncate: bool | None = None


class Estimator(NamedTuple):
    """One value of ``method=``."""

    run: Callable[[Array, Model, Options, Any], Estimate]
    """A pure function of a key, the model, the options and any posterior positions."""
    reads: tuple[str, ...] = ()
    """Its options, and ``"draws"`` if it needs the positions."""
    check: Callable[[Model, Options], object] | None = None
    """Refuses a model that it cannot handle, before any draws are made."""


def estimate_from(log_z: Array, *means: Mean) -> Estimate:
    """An estimate whose error comes from these independent means."""
    variance = jnp.log1p(sum(mean.relative_variance for mean in means))
    # An exact estimator still has the rounding of the log density.
    rounding = 4 * jnp.finfo(log_z.dtype).eps * (1 + jnp.abs(log_z))
    status = first_failure(*(inherit(mean.status) for mean in means))
    k = jnp.max(jnp.stack([mean.pareto_k for mean in means]))
    return Estimate(log_z, jnp.sqrt(variance + rounding**2), status, k, rounding)


def halves(positions: Array) -> tuple[Array, Array]:
    """The first half of each chain, to fit a proposal, and the second, to evaluate it.

    Using the same draws for both biases the estimate by an amount that no error bar shows.
    """
    middle = positions.shape[1] // 2
    return positions[:, :middle], positions[:, middle:]
