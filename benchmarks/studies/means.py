"""About the cheapest study there is, so that storing and summarising weigh the most."""

import jax


def simulate(key, *, n, effect):
    return effect + jax.random.normal(key, (n,))


def analyse(key, data):
    return {"mean": data.mean()}
