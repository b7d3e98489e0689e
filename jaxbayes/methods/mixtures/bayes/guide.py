"""Steering the particles to a fitted mixture, under a conjugate prior.

In several dimensions, the posterior jumps to the true clusters as rows arrive, and no particle
follows. So each slot's prior first gains some imaginary rows from one fitted component. Once the
real rows are in, the imaginary ones fade away, and label swaps let in every relabelling of the
mode. The last target is the true posterior, so a poor guide costs precision and nothing else.
"""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import xlogy

from jaxbayes.methods.mixtures import conjugate
from jaxbayes.methods.mixtures.families import Mixture, Points, normalise
from jaxbayes.methods.mixtures.laws import lanes
from jaxbayes.methods.mixtures.laws.normal import Tally
from jaxbayes.methods.mixtures.laws.wishart import Wishart
from jaxbayes_kernels import special

NUM_STEPS = 24
# What each step leaves of the imaginary rows. The last removes the remaining few millionths.
_KEPT = 0.6


@dataclass(frozen=True)
class Guide:
    """A path of priors that ends at ``target``."""

    target: Wishart
    imaginary: Tally

    def law(self, step: Array | int) -> Wishart:
        """The prior after so many steps of fading."""
        share = jnp.where(step < NUM_STEPS, _KEPT ** jnp.maximum(step, 0), 0)
        law = self.target.given(_scaled(self.imaginary, share))
        return replace(law, num_swaps=jnp.where(step >= 0, len(self.imaginary.num_rows), 0))

    def log_ratio(self, step: Array, seen: Tally) -> Array:
        """The log weights for one more step. Given the allocations, they have a closed form."""
        steps = step + jnp.arange(2)
        before, after = jax.lax.map(lambda each: self.law(each).log_marginal(seen), steps)
        return after - before


def candidates(law: Wishart, points: Points, fits: Mixture) -> tuple[Tally, Array]:
    """The imaginary rows of each fit, and a lower bound on the evidence of ``G`` from fit ``t``.

    The bounds are variational, with the fit's memberships, and are indexed ``[G - 1, t - 1]``.
    """
    family, alpha = law.family, law.concentration

    def one(fit: Mixture) -> tuple[Tally, Array]:
        shares = normalise(family.log_joint(fit, points))[0] * points.weights
        count, mean, scatter = conjugate.moments(family, shares, points.values, fit.location)
        scatter = lanes.blocks(family, scatter[None])
        seen = Tally(count[:, None], lanes.vectors(family, mean.T[..., None]), scatter)
        of_weights = (special.gammaln(count + alpha) - special.gammaln(alpha)).sum()
        bound = law.log_marginal(seen)[0] + of_weights - xlogy(shares, shares).sum()
        # Enough to fix a covariance's shape, and no more than the component has. Few rows leave
        # many allocations plausible, which a firm guide would hide until too late.
        enough = 8 + 3 * len(scatter)
        share = jnp.minimum(jnp.minimum(1, count.sum() / (10 * enough)), enough / seen.num_rows)
        is_sound = jnp.isfinite(bound)
        imaginary = jax.tree.map(lambda x: jnp.where(is_sound, x, 0), _scaled(seen, share))
        return imaginary, jnp.where(is_sound, bound, -jnp.inf)

    imaginary, bounds = jax.lax.map(one, fits)
    bounds += log_normalisers(alpha, points.weights.sum(), len(bounds))[:, None]
    return imaginary, jnp.where(jnp.tri(len(bounds), dtype=bool), bounds, -jnp.inf)


def log_normalisers(concentration: Array, count: Array, max_components: int) -> Array:
    """For each ``G``, the only factor of an allocation's probability that empty slots change."""
    total = concentration * jnp.arange(1, max_components + 1)
    return special.gammaln(total) - special.gammaln(total + count)


def _scaled(seen: Tally, share: Array) -> Tally:
    return Tally(share * seen.num_rows, seen.mean, share * seen.scatter)
