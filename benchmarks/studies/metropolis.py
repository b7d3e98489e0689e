"""A random-walk sampler: many steps, each on a few numbers."""

import jax
import jax.numpy as jnp


def simulate(key, *, n, effect):
    return effect + jax.random.normal(key, (n,))


def analyse(key, data):
    def log_density(mu):
        return -2 * jnp.log1p((data - mu) ** 2 / 3).sum()

    def step(state, key):
        move_key, accept_key = jax.random.split(key)
        mu = state[0] + jax.random.normal(move_key)
        proposed = mu, log_density(mu)
        accept = jnp.log(jax.random.uniform(accept_key)) < proposed[1] - state[1]
        state = jax.tree.map(lambda new, old: jnp.where(accept, new, old), proposed, state)
        return state, state[0]

    start = data.mean()
    draws = jax.lax.scan(step, (start, log_density(start)), jax.random.split(key, 1000))[1]
    return {"mean": draws.mean()}
