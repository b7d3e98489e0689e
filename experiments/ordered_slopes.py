"""Does toothbrush A leave more plaque than toothbrush B? (EBEB chapter 9, Tables 9.2-9.4)

Nothing is simulated: every value is a quadrature on the 16 children of Table 9.1.
"""

import jax
import jax.numpy as jnp

from jaxbayes.methods.hypothesis.priors import Normal
from jaxbayes.methods.linear import pure

BEFORE = [0.62, 0.7, 0.9, 0.95, 1.2, 0.1, 0.57, 1.35, 0.45, 1.15, 1.27, 0.87, 0.82, 0.97, 0.5, 0.73]
AFTER = [0.57, 0.64, 0.8, 0.92, 1.17, 0.1, 0.55, 1.32, 0.4, 0.65, 1.22, 0.8, 0.77, 0.95, 0.47, 0.35]
IS_A = [True] * 8 + [False] * 8
# Every prior on the noise precision has one over this as its mean.
VARIANCE = 0.0169
SDS = (337.933**-0.5, 349.484**-0.5)
PRIORS = {
    "uniform": {},
    "Table 9.2": {"prior": (Normal(0.114, SDS[0]), Normal(0.116, SDS[1]))},
    "Table 9.2, recentred": {"prior": (Normal(0.9548, SDS[0]), Normal(0.8292, SDS[1]))},
    "Table 9.4": {
        "prior": (Normal(0.9548, 0.0517), Normal(0.8292, 0.0512)),
        "null_prior": Normal(0.8915, 0.0387),
    },
}


def simulate(key):
    return jnp.zeros(())


def analyse(key, data, *, part, shape):
    def compare(bounds):
        options = {"bounds": bounds, "precision_prior": (shape, VARIANCE * shape)}
        return pure.ordered_slopes(BEFORE, AFTER, IS_A, **options, **PRIORS.get(part, {}))

    if part == "Table 9.3":
        slope, se, _, _ = compare((0, 1)).estimates
        names = ["common", "a", "b", "common_se", "a_se", "b_se"]
        return dict(zip(names, [*slope, *se], strict=True))
    # "Unrestricted" drops the order, and the bounds too where the priors allow it.
    free = (0, 1) if part == "uniform" else (-jnp.inf, jnp.inf)
    found = jax.lax.map(compare, jnp.array([(0, 1), free], float))
    return {
        "restricted": jnp.exp(found.log_bf[0]),
        "unrestricted": jnp.exp(found.log_bf_unordered[1]),
        "reliable": found.reliable.all(),
    }
