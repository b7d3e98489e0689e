"""How many components have the galaxy velocities? (Frontiers 4.1, Figure 4.4)

The data are fixed, so the replications differ only in their random starts and particles.
"""

import jax
import jax.numpy as jnp

from jaxbayes.data import load
from jaxbayes.methods.mixtures import pure

VELOCITY = load("galaxy")["velocity"].to_numpy(float)


def simulate(key):
    return jnp.asarray(VELOCITY)


def information(key, y, *, criterion):
    rule = {"bic": pure.bic, "aic": pure.aic, "icl": pure.icl}[criterion]
    return weighed(rule(pure.fit(key, y)))


def stephens(key, y):
    found = pure.evidence(key, y)
    return weighed(-2 * found.log_z, found.status)


def unit_information(key, y, *, criterion):
    fit_key, particle_key = jax.random.split(key)
    found = pure.unit_information(particle_key, pure.fit(fit_key, y), y)
    return weighed(found.dic if criterion == "dic" else -2 * found.log_z, found.status)


def weighed(scores, status=0):
    """Element G is the probability of G components, so element 0 is zero."""
    probability = jnp.append(0.0, jax.nn.softmax(-scores / 2))
    return {"probability": probability, "reliable": jnp.all(status == 0)}
