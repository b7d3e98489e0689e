"""How many components have the galaxy velocities? (Frontiers 4.1, Figure 4.4)

The data are fixed, so the replications differ only in their random starts and particles.
"""

import jax
import jax.numpy as jnp

from jaxbayes.data import load
from jaxbayes.methods.mixtures import pure

VELOCITY = load("galaxy")["velocity"].to_numpy(float)
# The velocities are in whole km/s, so this lets a component sit on any two of them.
UNGUARDED = {"min_sd": 1.0, "num_starts": 40}


def simulate(key, *, fits):
    """The fits, which every criterion shares."""
    return pure.fit(key, VELOCITY, **(UNGUARDED if fits == "unguarded" else {}))


def information(key, fitted, *, criterion):
    return weighed({"bic": pure.bic, "aic": pure.aic, "icl": pure.icl}[criterion](fitted))


def stephens(key, fitted):
    found = pure.evidence(key, fitted, VELOCITY)
    return weighed(-2 * found.log_z, found.status)


def unit_information(key, fitted, *, criterion):
    found = pure.unit_information(key, fitted, VELOCITY)
    return weighed(found.dic if criterion == "dic" else -2 * found.log_z, found.status)


def weighed(scores, status=0):
    """Element G is the probability of G components, so element 0 is zero."""
    probability = jnp.append(0.0, jax.nn.softmax(-scores / 2))
    return {
        "probability": probability.round(3),
        "selected": jnp.argmax(probability),
        "six_against_three": (probability[6] / (probability[3] + probability[6])).round(3),
        "reliable": jnp.all(status == 0),
    }
