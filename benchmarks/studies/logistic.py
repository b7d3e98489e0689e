"""Logistic regression by Newton's method."""

import jax
import jax.numpy as jnp


def simulate(key, *, n, effect):
    keys = jax.random.split(key)
    X = jax.random.normal(keys[0], (n, 3))
    return X, jax.random.bernoulli(keys[1], jax.nn.sigmoid(effect * X[:, 0]))


def analyse(key, data):
    X, y = data

    def step(_, beta):
        p = jax.nn.sigmoid(X @ beta)
        information = (X.T * (p * (1 - p))) @ X + jnp.eye(3)
        return beta + jnp.linalg.solve(information, X.T @ (y - p) - beta)

    return {"beta": jax.lax.fori_loop(0, 8, step, jnp.zeros(3))}
