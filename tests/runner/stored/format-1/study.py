"""The study behind the stored results. Later releases must open those as they are."""

import jax
import numpy as np

import jaxbayes as jb


def simulate(key, *, n, effect):
    return jb.Simulated(effect + jax.random.normal(key, (n,)), {"mu": effect})


def mean(key, y, *, robust):
    return {"estimate": y.mean(), "ends": y[np.array([0, -1])], "reliable": (y[0] < 1) | robust}


def median(seed, y, *, replication):
    if replication == 3:
        raise ValueError("planted")
    return {"estimate": np.median(y)}
