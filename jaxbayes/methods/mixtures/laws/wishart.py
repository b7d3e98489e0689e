"""Normal components under the conjugate prior, whose allocations have a closed-form evidence."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.conjugate import Conjugate
from jaxbayes.methods.mixtures.families import Family, Points
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.allocation import Span, log_dirichlet
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes.methods.mixtures.laws.normal import Normal, Tally
from jaxbayes.methods.mixtures.laws.streams import log_gammas
from jaxbayes_kernels import linear, random, special


class _Student(NamedTuple):
    """What a predictive density needs beyond the tally."""

    root: Array
    """A square root of the inverse of the posterior's scatter."""
    log_determinant: Array


@dataclass(frozen=True)
class Wishart(Normal):
    """The `Law` of a `Conjugate` prior, whose slots share ``kappa`` and ``dof``."""

    mean: Array
    kappa: Array
    dof: Array
    scatter: Array
    exchangeable: bool

    @classmethod
    def of(cls, family: Family, prior: Conjugate, concentration: Array, exchangeable: bool) -> Self:
        mean = lanes.vectors(family, prior.mean.T[..., None])
        scatter = lanes.matrices(family, prior.scatter[None])
        return cls(family, concentration, mean, prior.kappa[0], prior.dof[0], scatter, exchangeable)

    def narrowest(self, ties: Array) -> Array:
        variances = (self.scatter * lanes.identity(self.scatter)).sum(axis=0).min(axis=(2, 3))
        return jnp.sqrt(variances.ravel() / (self.dof + ties))

    def update(self, key: Array, components: Components, seen: Tally, used: Array) -> Components:
        del components
        swap_key, gamma_key, bartlett_key, mean_key = jax.random.split(key, 4)
        if not self.exchangeable:
            seen = self._swap(swap_key, seen, used)
        root = lanes.whiten(self._scatter(seen))
        size = len(root)
        order = jnp.arange(size).reshape(-1, 1, 1, 1)
        dof = jnp.broadcast_to(self._dof(seen) - (size - 1 - order), root.shape[1:])
        of_weights, of_roots = log_gammas(gamma_key, seen.count + self.concentration, dof / 2)
        # Bartlett's decomposition, in the order that leaves the product lower triangular.
        factor = jnp.exp((of_roots + math.log(2)) / 2)[None]
        if size > 1:
            below = jnp.where(order[:, None] > order, random.normal(bartlett_key, root.shape), 0)
            factor = below + factor * lanes.identity(root)
        root = linear.total(factor[:, :, None] * root[None], axis=1)
        noise = random.normal(mean_key, seen.mean.shape) * lax.rsqrt(self.kappa + seen.count)
        location = self._centre(seen) + lanes.solve(root, noise)
        return Components(log_dirichlet(of_weights, used), location, root)

    def extend(
        self, key: Array, components: Components, seen: Tally, points: Points, span: Span
    ) -> tuple[Array, Tally]:
        root = lanes.whiten(self._scatter(seen))
        start = _Student(root, lanes.log_determinant(root))
        used = components.log_weights[:, :1] > -jnp.inf
        size, blocks = seen.mean.shape[:2]
        each = blocks // root.shape[2]
        # The gamma functions depend on a slot's count alone, so they are looked up.
        dof = self.dof + each * jnp.arange(points.values.shape[1])
        table = special.gammaln((dof + each) / 2) - special.gammaln((dof + 1 - size) / 2)

        def predict(seen: Tally, state: _Student, row: Array) -> tuple[Array, Any]:
            shrink = (self.kappa + seen.count) / (self.kappa + seen.count + 1)
            z = lanes.apply(state.root, row - self._centre(seen))
            distance = linear.total(z * z, axis=0)
            distance = lanes.pool(self.family, distance) if each > 1 else distance
            growth = 1 + shrink * distance
            log_growth = special.log_positive(growth)
            count = self._count(seen)
            log_density = (
                table.at[count.astype(jnp.int32)].get(mode="promise_in_bounds")
                + size * each / 2 * special.log_positive(shrink / math.pi)
                + each * state.log_determinant
                - (self.dof + each * (count + 1)) / 2 * log_growth
            )

            def advance(chosen: Array) -> _Student:
                if size == 1:
                    change = state.root * (1 - lax.rsqrt(growth))
                else:
                    back = linear.total(z[:, None] * state.root, axis=0)
                    change = lanes.outer(z * (shrink / (growth + jnp.sqrt(growth))), back)
                changes = (self._shared(jnp.where(chosen, x, 0)) for x in (change, log_growth / 2))
                return _Student(*map(jnp.subtract, state, changes))

            return linear.total(log_density, axis=0), advance

        return self.impute(key, seen, used, points, span, predict, start)

    def _shared(self, values: Array) -> Array:
        """The sum over the slots, if they share a covariance."""
        return lanes.pool(self.family, values) if self.family.covariance == "tied" else values

    def _count(self, seen: Tally) -> Array:
        return self._shared(seen.count)

    def _dof(self, seen: Tally) -> Array:
        return self.dof + lanes.pool(self.family, jnp.broadcast_to(seen.count, seen.mean.shape[1:]))

    def _centre(self, seen: Tally) -> Array:
        return self.mean + seen.count / (self.kappa + seen.count) * (seen.mean - self.mean)

    def _scatter(self, seen: Tally) -> Array:
        shift = seen.mean - self.mean
        between = self.kappa * seen.count / (self.kappa + seen.count) * lanes.outer(shift, shift)
        return self.scatter + lanes.pool(self.family, seen.scatter + between)

    def _swap(self, key: Array, seen: Tally, used: Array) -> Tally:
        """Let random pairs of slots exchange their rows, and so their priors, by Metropolis."""
        pair_key, accept_key = jax.random.split(key)
        slots, num_used = jnp.arange(len(used)), used.sum()
        shift, only = jax.random.randint(pair_key, (2,), 0, num_used)
        partner = jnp.where(used[:, 0], (shift - slots) % num_used, slots)
        if self.family.covariance == "tied":
            # A shared covariance links the pairs, so they cannot be judged side by side.
            partner = jnp.where((slots == only) | (partner == only), partner, slots)
        swapped = jax.tree.map(lambda x: x[..., partner, :], seen)
        log_dets = [lanes.log_determinant(lanes.whiten(self._scatter(x))) for x in (swapped, seen)]
        # The other factors of the evidence are the same in every slot, and cancel in each pair.
        gain = linear.total(self._dof(swapped) * log_dets[0] - self._dof(seen) * log_dets[1], 0)
        log_uniform = jnp.log(random.uniform(accept_key, gain.shape))
        if self.family.covariance != "tied":
            gain, log_uniform = gain + gain[partner], log_uniform[jnp.minimum(slots, partner)]
        return jax.tree.map(lambda new, old: jnp.where(log_uniform < gain, new, old), swapped, seen)
