"""How often does each prior's upper 95 % bound cover? (Frontiers 7.3)

There are ten rows of three correlated normals.
"""

import jax
import jax.numpy as jnp
import numpy as np

from jaxbayes.methods import objective

PSI = np.array([[1.0, 0, 0], [-0.8, 2.0, 0], [0.5, 1.5, 0.7]])
# With this many draws, the 950th is an exact 95 % bound wherever the posterior's is.
NUM_DRAWS, RANK = 999, 950


def simulate(key):
    return 3 + jax.random.normal(key, (10, 3)) @ np.linalg.inv(PSI).T


def analyse(key, x, *, prior):
    draws, variances = objective.pure.normal_draws(key, x, prior, NUM_DRAWS), np.diag(PSI) ** -2

    def covers(name, truth):
        return (draws[name] < jnp.asarray(truth)[None]).sum(axis=0) < RANK

    return {
        "d": covers("variance", variances),
        "determinant": covers("log_determinant", np.cumsum(np.log(variances)))[-1],
        "psi": covers("psi", PSI)[np.tril_indices(3)],
        "slope": covers("slopes", -PSI / np.diag(PSI)[:, None])[np.tril_indices(3, -1)],
    }
