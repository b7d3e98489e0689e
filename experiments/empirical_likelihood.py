"""95 % intervals for a mean from its empirical likelihood, under three priors (Frontiers 2.3)."""

import jax
import jax.numpy as jnp

import jaxbayes as jb
from jaxbayes.methods import objective


def simulate(key, *, law, n):
    if law == "bernoulli":
        return jb.Simulated(1.0 * jax.random.bernoulli(key, 0.3, (n,)), {"mean": 0.3})
    return jb.Simulated(getattr(jax.random, law)(key, (n,)), {"mean": float(law == "exponential")})


def analyse(key, y, *, prior):
    grid = objective.pure.empirical_marginal(objective.mean, y, y.mean(keepdims=True), prior)
    lower, upper = grid.quantiles(0, jnp.array([0.025, 0.975]))
    return {"lower": lower, "upper": upper, "length": upper - lower}
