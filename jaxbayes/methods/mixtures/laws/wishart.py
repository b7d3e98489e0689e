"""Normal components under the conjugate prior, whose allocations have a closed-form evidence."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.methods.mixtures.conjugate import Conjugate
from jaxbayes.methods.mixtures.families import Family, Points
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.allocation import StepFn, log_dirichlet
from jaxbayes.methods.mixtures.laws.gammas import log_gammas
from jaxbayes.methods.mixtures.laws.lanes import Components
from jaxbayes.methods.mixtures.laws.normal import Normal, Tally
from jaxbayes_kernels import linear, random, special


class _Student(NamedTuple):
    """What a predictive density needs beyond the tally."""

    root: Array
    """A square root of the inverse of the posterior's scatter."""
    log_determinant: Array


@dataclass(frozen=True)
class Wishart(Normal):
    """The `Law` of a `Conjugate` prior. Its arrays have one lane, and may differ by slot."""

    mean: Array
    kappa: Array
    dof: Array
    scatter: Array
    num_swaps: Array | None
    """The rounds of label swaps in each update. A prior that is the same in every slot has None."""

    @classmethod
    def of(cls, family: Family, prior: Conjugate, concentration: Array) -> Self:
        mean = lanes.vectors(family, prior.mean.T[..., None])
        scatter = lanes.matrices(family, prior.scatter[None])
        dof = prior.dof[: scatter.shape[-2], None]
        return cls(family, concentration, mean, prior.kappa[:, None], dof, scatter, None)

    def given(self, seen: Tally) -> Self:
        """The posterior of the means and covariances, as a prior."""
        mean, scatter, kappa = self._centre(seen), self._scatter(seen), self.kappa + seen.num_rows
        return replace(self, mean=mean, kappa=kappa, dof=self._dof(seen), scatter=scatter)

    def log_marginal(self, seen: Tally) -> Array:
        """The log evidence of the rows, given their allocations."""
        nothing = jax.tree.map(lambda x: jnp.zeros_like(x[..., :1]), seen)
        both = jax.tree.map(lambda *x: jnp.concatenate(x, axis=-1), nothing, seen)
        total = self._log_normaliser(both).sum(axis=0)
        return total[1:] - total[0]

    def _log_normaliser(self, seen: Tally) -> Array:
        """That of each slot's posterior, or of them all if the covariance is tied."""
        size, blocks = seen.mean.shape[:2]
        dof, root = self._dof(seen), lanes.whiten(self._scatter(seen))
        of_dof = special.gammaln((dof - jnp.arange(size).reshape(-1, 1, 1)) / 2).sum(axis=0)
        of_means = jnp.log(self.kappa + seen.num_rows) + seen.num_rows * math.log(math.pi)
        of_covariances = dof * lanes.log_determinant(root).sum(axis=0) + root.shape[2] * of_dof
        return of_covariances - size * blocks / 2 * self._shared(of_means)

    def narrowest(self, ties: Array) -> Array:
        variances = (self.scatter * lanes.identity(self.scatter)).sum(axis=0).min(axis=(2, 3))
        return jnp.sqrt(variances.ravel() / (self.dof.min() + ties))

    def update(self, key: Array, components: Components, seen: Tally, used: Array) -> Components:
        del components
        swap_key, gamma_key, bartlett_key, mean_key = jax.random.split(key, 4)
        if self.num_swaps is not None:
            seen = self._swap(swap_key, seen, used, self.num_swaps)
        root = lanes.whiten(self._scatter(seen))
        size = len(root)
        order = jnp.arange(size).reshape(-1, 1, 1, 1)
        dof = jnp.broadcast_to(self._dof(seen) - (size - 1 - order), root.shape[1:])
        of_weights, of_roots = log_gammas(gamma_key, seen.num_rows + self.concentration, dof / 2)
        # Bartlett's decomposition, in the order that leaves the product lower triangular.
        factor = jnp.exp((of_roots + math.log(2)) / 2)[None]
        if size > 1:
            below = jnp.where(order[:, None] > order, random.normal(bartlett_key, root.shape), 0)
            factor = below + factor * lanes.identity(root)
        root = lanes.apply(factor[:, :, None], root)
        noise = random.normal(mean_key, seen.mean.shape) * lax.rsqrt(self.kappa + seen.num_rows)
        location = self._centre(seen) + lanes.solve(root, noise)
        return Components(log_dirichlet(of_weights, used), location, root)

    def predictor(self, components: Components, seen: Tally, points: Points) -> tuple[StepFn, Any]:
        root = lanes.whiten(self._scatter(seen))
        start = _Student(root, lanes.log_determinant(root))
        size, each = len(root), self._each
        # The gamma functions depend on a slot's count alone, so they are looked up.
        dof = self.dof + each * jnp.arange(points.values.shape[1])
        table = special.gammaln((dof + each) / 2) - special.gammaln((dof + 1 - size) / 2)

        def predict(seen: Tally, state: _Student, row: Array) -> tuple[Array, Any]:
            shrink = (self.kappa + seen.num_rows) / (self.kappa + seen.num_rows + 1)
            z = lanes.apply(state.root, row - self._centre(seen))
            distance = linear.total(z * z, axis=0)
            distance = lanes.pool(self.family, distance) if each > 1 else distance
            growth = 1 + shrink * distance
            log_growth = special.log_positive(growth)
            count = self._shared(seen.num_rows)
            log_density = (
                jnp.take_along_axis(table, count.astype(jnp.int32), 1, mode="promise_in_bounds")
                + size * each / 2 * special.log_positive(shrink / math.pi)
                + each * state.log_determinant
                - (self.dof + each * (count + 1)) / 2 * log_growth
            )

            def advance(chosen: Array) -> _Student:
                if size == 1:
                    change = state.root * (1 - lax.rsqrt(growth))
                else:
                    back = lanes.sum_of(size, lambda j: z[j] * state.root[j])
                    change = lanes.outer(z * (shrink / (growth + jnp.sqrt(growth))), back)
                changes = (self._shared(jnp.where(chosen, x, 0)) for x in (change, log_growth / 2))
                return _Student(*map(jnp.subtract, state, changes, strict=True))

            return linear.total(log_density, axis=0), advance

        return self.imputing(components, points, predict), start

    def _shared(self, values: Array) -> Array:
        """The sum over the slots, if they share a covariance."""
        return lanes.pool(self.family, values) if self.family.covariance == "tied" else values

    @property
    def _each(self) -> int:
        """The degrees of freedom that a row adds to a covariance."""
        return self.mean.shape[1] // self.scatter.shape[2]

    def _dof(self, seen: Tally) -> Array:
        return self.dof + self._each * self._shared(seen.num_rows)

    def _centre(self, seen: Tally) -> Array:
        return self.mean + seen.num_rows / (self.kappa + seen.num_rows) * (seen.mean - self.mean)

    def _scatter(self, seen: Tally) -> Array:
        shift = seen.mean - self.mean
        between = (
            self.kappa * seen.num_rows / (self.kappa + seen.num_rows) * lanes.outer(shift, shift)
        )
        return self.scatter + lanes.pool(self.family, seen.scatter + between)

    def _swap(self, key: Array, seen: Tally, used: Array, rounds: Array) -> Tally:
        """Let pairs of slots exchange their rows, and so their priors, by Metropolis."""
        slots, num_used = jnp.arange(len(used)), used.sum()
        offset_key, key = jax.random.split(key)
        offset = (random.uniform(offset_key) * num_used).astype(int)
        is_tied = self.family.covariance == "tied"

        def attempt(turn: Array, state: tuple[Tally, Array]) -> tuple[Tally, Array]:
            seen, score = state
            uniform = random.uniform(jax.random.fold_in(key, turn), (len(used) + 1, score.shape[1]))
            # The first turn pairs each slot with itself, which finds the score.
            is_paired = used[:, 0] & (turn > 0)
            partner = jnp.where(is_paired, (offset + turn - slots) % num_used, slots)
            if is_tied:
                # A shared covariance links the pairs, so they cannot be judged side by side.
                only = (uniform[-1, 0] * num_used).astype(int)
                partner = jnp.where((slots == only) | (partner == only), partner, slots)
            swapped = jax.tree.map(lambda x: x[..., partner, :], seen)
            new = self._log_normaliser(swapped)
            gain = new - score if is_tied else new - score + (new - score)[partner]
            level = uniform[:1] if is_tied else uniform[jnp.minimum(slots, partner)]
            return jax.tree.map(partial(jnp.where, level < jnp.exp(gain)), (swapped, new), state)

        unknown = jnp.full_like(self._shared(seen.num_rows), -jnp.inf)
        turns = jnp.where(rounds > 0, rounds + 1, 0)
        return lax.fori_loop(0, turns, attempt, (seen, unknown))[0]
