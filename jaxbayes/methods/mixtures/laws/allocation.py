"""Allocating rows to components, which is where every sampler here spends its time."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, Protocol

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.families import Family, Points
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes_kernels import linear, random, special

Seen = Any
"""What each slot holds of the rows so far: a pytree whose last axis is the particle."""

StepFn = Callable[[Array, Array, Seen, Any], tuple[Array, Seen, Any]]
"""Allocates one row: from a key, its index, `Seen` and a state, to its log predictive density and
the last two updated."""


class Law(Protocol):
    """A family with a prior, in standard units."""

    @property
    def family(self) -> Family: ...

    @property
    def concentration(self) -> Array: ...

    def log_peak(self, components: Components) -> Array:
        """``(K, P)``: the part of each log density that no row changes."""

    def log_density(self, components: Components, log_peak: Array, row: Points) -> Array:
        """Each slot's log density at a row, whose values broadcast against the locations."""

    def terms(self, components: Components, row: Points, chosen: Array) -> Any:
        """What the rows add to the sums of the slots that they have ``chosen``."""

    def summarise(self, components: Components, sums: Any) -> Seen:
        """The sums of `terms`, in the form that `update` reads."""

    def update(self, key: Array, components: Components, seen: Seen, used: Array) -> Components:
        """Move the parameters given the allocations. With no rows, this draws from the prior."""

    def predictor(self, components: Components, seen: Seen, points: Points) -> tuple[StepFn, Any]:
        """How to take in further rows, and that function's first state."""

    def narrowest(self, ties: Array) -> Array:
        """The sd that the prior allows a component of so many equal values, for each column."""


def choose(key: Array, log_joint: Array) -> tuple[Array, Array]:
    """Draw a slot from ``(K, ...)``. Returns a mask of that shape, and the log of the total."""
    log_joint = _stored(log_joint)
    largest = functools.reduce(jnp.maximum, jnp.unstack(log_joint))
    sums = list(itertools.accumulate(jnp.unstack(special.exp_nonpositive(log_joint - largest))))
    level = random.uniform(key, largest.shape, largest.dtype) * sums[-1]
    index = functools.reduce(jnp.add, [(partial < level).astype(level.dtype) for partial in sums])
    slots = lax.broadcasted_iota(largest.dtype, log_joint.shape, 0)
    return slots == _stored(index), largest + special.log_positive(sums[-1])


def _stored(values: Array) -> Array:
    """Divide by one. XLA stores a quotient, but repeats anything cheaper for each reader."""
    return values / jnp.minimum(1 + jnp.abs(values), 1)


def allocate(
    key: Array, law: Law, components: Components, log_peak: Array, row: Points
) -> tuple[Array, Any]:
    """Allocate a row given the parameters. Returns its log density, and the law's terms."""
    chosen, log_total = choose(
        key, components.log_weights + law.log_density(components, log_peak, row)
    )
    real = row.weights > 0
    return jnp.where(real, log_total, 0), law.terms(components, row, chosen & real)


def sweep(
    key: Array, law: Law, components: Components, points: Points, stop: Array | int, width: int = 1
) -> tuple[Array, Seen]:
    """Allocate the rows before ``stop``. Returns the log-likelihoods, and what each slot holds.

    No allocation is stored. Rows are taken ``width`` at a time on an extra last axis, so a width
    above one needs ``points`` to be padded from ``stop`` to a multiple of it.
    """
    wide, log_peak = jax.tree.map(lambda x: x[..., None], (components, law.log_peak(components)))

    def terms(block: Array) -> tuple[Array, Any]:
        row = jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, block * width, width, -1), points)
        row = row._replace(values=lanes.vectors(law.family, row.values[:, None, None]))
        return allocate(jax.random.fold_in(key, block), law, wide, log_peak, row)

    def add(block: Array, sums: Any) -> Any:
        return jax.tree.map(jnp.add, sums, terms(block))

    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(terms, jnp.asarray(0)))
    sums = lax.fori_loop(0, (stop + width - 1) // width, add, zeros)
    log_likelihood, sums = jax.tree.map(lambda x: linear.total(x, axis=-1), sums)
    return log_likelihood, law.summarise(components, sums)


def log_dirichlet(log_gammas: Array, used: Array) -> Array:
    """Log weights ``(K, P)`` from gamma draws."""
    log_gammas = jnp.where(used, log_gammas, -jnp.inf)
    return log_gammas - special.softmax_with_log_total(log_gammas)[1]
