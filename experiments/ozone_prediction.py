"""Held-out error of six methods on the ozone data (Frontiers 14.2.3.3, Figure 14.8).

The ten predictors are standardised before their squares and products are formed. The book does not
say whether its own were, and its 100 splits are not published.
"""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from jaxbayes.methods.linear import pure

NUM_TRAINING = 134
PRIORS = {"prior": "g", "model_prior": "uniform"}


def simulate(key, *, ozone):
    table = pd.read_csv(ozone)
    y = table.pop("ozone").to_numpy(float)
    x = ((table - table.mean()) / table.std()).to_numpy(float)
    first, second = np.triu_indices(x.shape[1])
    rows = jax.random.permutation(key, np.column_stack([x, x[:, first] * x[:, second], y]))
    return {"training": rows[:NUM_TRAINING], "test": rows[NUM_TRAINING:]}


def sample(key, data, *, sampler):
    found = pure.average(
        key, *training(data), method=sampler, num_chains=4, num_steps=2**15, **PRIORS
    )
    return judged(found, data, found.inclusion.sum())


def without_replacement(key, data):
    models = pure.search(key, *training(data), method="without-replacement", **PRIORS)
    found = pure.combine(models, *training(data), places=32, **PRIORS)
    return judged(found, data, found.inclusion.sum())


def shrink(key, data, *, prior):
    found = pure.shrink(key, *training(data), prior=prior, num_chains=1, thin=1)
    return judged(found, data, len(found.coefficients))


def lasso(key, data):
    found = pure.lasso(key, *training(data))
    return judged(found, data, jnp.count_nonzero(found.coefficients))


def training(data):
    return data["training"][:, :-1], data["training"][:, -1]


def judged(found, data, size):
    x, y = data["test"][:, :-1], data["test"][:, -1]
    return {"error": ((y - found.intercept - x @ found.coefficients) ** 2).sum(), "size": size}
