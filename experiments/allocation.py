"""Balance against predictability in allocating 277 patients (EBEB 14.5).

The trial's data are not public. Here its four factors are independent, with equally likely levels.
"""

import jax
import numpy as np

from jaxbayes.methods import trials

LEVELS = {"age": 3, "history": 3, "severity": 9, "gender": 2}


def simulate(key):
    return jax.random.randint(key, (277, len(LEVELS)), 0, np.array([list(LEVELS.values())]))


def analyse(seed, codes, *, eps):
    patients = dict(zip(LEVELS, codes.T, strict=True))
    found = trials.allocation_study(patients, eps, num_orders=2, seed=seed).summary().iloc[0]
    return found.drop(["imbalance_se", "yule_se"]).dropna().to_dict()
