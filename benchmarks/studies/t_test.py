"""A t test with four outputs."""

import jax


def simulate(key, *, n, effect):
    return effect + jax.random.normal(key, (n,))


def analyse(key, data):
    mean, se = data.mean(), data.std(ddof=1) / len(data) ** 0.5
    return {"mean": mean, "se": se, "t": mean / se, "reject": abs(mean) > 2 * se}
