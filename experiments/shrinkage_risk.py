"""How much does shrinkage save? (Frontiers 3.1)

`signal` is |theta|^2 / p, so that every dimension shares one axis. The risks are exact, so there
are no data to simulate, and the replications are all alike.
"""

import jax.numpy as jnp

from jaxbayes.methods import shrinkage

RULES = {
    "james_stein": shrinkage.james_stein,
    "positive_part": shrinkage.positive_part,
    "harmonic": shrinkage.harmonic,
    "strawderman": shrinkage.Strawderman(a=0.5),
}


def simulate(key):
    return jnp.zeros(())


def exact(key, data, *, rule, p, signal):
    found = shrinkage.pure.risk(key, RULES[rule], jnp.full(p, jnp.sqrt(signal)))
    return {"risk": found.value, "relative_risk": found.value / p, "reliable": found.reliable}
