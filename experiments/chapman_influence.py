"""Which men move a logistic regression for heart disease? (Frontiers 7.1.3, Table 7.1)

The data are fixed, so the replications differ only in their random numbers. A g of 10⁸ stands for
the flat prior.
"""

import pandas as pd

from jaxbayes.methods import regression

G = {"flat": 1e8, "kappa-10": 10, "kappa-100": 100}
CASES = (5, 19, 21, 41, 48, 86, 111, 113, 126, 129, 151, 159, 192)


def simulate(key):
    return 0.0


def analyse(seed, data, *, chapman, prior):
    table = pd.read_csv(chapman).rename(index=lambda row: row + 1)
    fit = regression.fit("y ~ .", table, prior="g", g=G[prior], num_draws=10_000, seed=seed)
    found = fit.influence()
    outputs = {"reliable": found.reliable}
    for case, row in found.table.loc[list(CASES)].iterrows():
        outputs[f"half_step_{case}"], outputs[f"step_{case}"] = row.one_step / 2, row.one_step
        outputs[f"kl_{case}"], outputs[f"cook_{case}"] = row.kl, row.cook
    return outputs
