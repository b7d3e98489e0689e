"""Which of 67 predictors explain growth in 88 countries? (Frontiers 14.2.3.2, Table 14.4)

The book states neither g nor the model prior nor the run lengths. These are the choices of its
other examples: g = n, equally likely models, and one chain of 5,000 sweeps. The data are fixed, so
the replications differ only in their random numbers.
"""

import pandas as pd

from jaxbayes.methods.linear import pure

PRIORS = {"prior": "g", "model_prior": "uniform"}
SWEEPS, WARM_UP_SWEEPS = 5000, 500


def simulate(key):
    return 0.0


def converged(key, data, *, growth):
    """Many chains, which must agree."""
    names, x, y = read(growth)
    found = pure.average(key, x, y, num_chains=8, num_steps=2**16, **PRIORS)
    return dict(zip(names, found.inclusion, strict=True)) | {"reliable": found.reliable}


def sample(key, data, *, growth, sampler):
    names, x, y = read(growth)
    length = {"num_steps": SWEEPS * len(names), "num_warmup": WARM_UP_SWEEPS * len(names)}
    found = pure.average(key, x, y, method=sampler, num_chains=1, **length, **PRIORS)
    return dict(zip(names, found.frequency, strict=True))


def search(key, data, *, growth, searcher, steps):
    """Probabilities shared among the 10,000 best models found (14.2.6)."""
    names, x, y = read(growth)
    found = pure.search(key, x, y, method=searcher, num_steps=steps, keep=10_000, **PRIORS)
    return dict(zip(names, found.inclusion, strict=True))


def read(path):
    table = pd.read_csv(path)
    y = table.pop("y")
    return list(table), table.to_numpy(float), y.to_numpy(float)
