"""Errors and coverage of three estimates of gene-environment interaction. (Frontiers 3.3)

The case-only estimate assumes that gene and exposure are independent among the controls. Their log
odds ratio there is ``dependence``.
"""

import jax
import jax.numpy as jnp

import jaxbayes as jb
from jaxbayes.methods.shrinkage import pure

INTERACTION = 0.5
GENE, EXPOSURE = jnp.array([0, 0, 1, 1]), jnp.array([0, 1, 0, 1])
NAMES = ("case_control", "case_only", "compromise")


def simulate(key, *, n, dependence):
    """A table of n controls and n cases."""
    controls = -1.0 * GENE - 0.5 * EXPOSURE + dependence * GENE * EXPOSURE
    cases = controls + 0.2 * GENE + 0.3 * EXPOSURE + INTERACTION * GENE * EXPOSURE
    counts = jax.random.multinomial(key, n, jax.nn.softmax(jnp.stack([controls, cases])))
    return jb.Simulated(counts.reshape(2, 2, 2), {"interaction": INTERACTION})


def analyse(key, counts):
    found = pure.estimate_interaction(key, counts, num_resamples=500)._asdict()
    return {f"{x}_{field}": value for x in NAMES for field, value in found[x]._asdict().items()}
