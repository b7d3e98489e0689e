"""Error rates of the rule for reporting subgroups (Frontiers 8.3).

The trial's data are not public. Here 55 controls and 57 treated patients have two covariates, each
by a fair coin.
"""

import jax
import numpy as np

from jaxbayes.methods import trials

TREATED = np.arange(112) < 57


def simulate(key):
    return jax.random.bernoulli(key, shape=(2, len(TREATED)))


def analyse(seed, covariates, *, cutoffs):
    design = trials.SubgroupDesign(TREATED, {"first": covariates[0], "second": covariates[1]})
    if cutoffs == "calibrated":
        found = design.calibrate(0.05, 0.13, num_trials=5000, seed=seed)
    else:
        t0, t1 = (x / (1 - x) for x in map(float, cutoffs.split(" and ")))
        found = design.error_rates(t0, t1, num_trials=5000, seed=seed)
    return {name: getattr(found, name) for name in ("t0", "t1", "type_one", "false_subgroup")}
