"""Birnbaum-Saunders regression for 46 fatigue tests (EBEB 22.3, Tables 22.1 to 22.3).

The book's Bayesian fits read 21.9 for the work of test 23, which is 31.9. Both versions are run.
It does not say which rows it censored, so here each replication censors rows at random times.
"""

import numpy as np
import numpyro.distributions as dist
import pandas as pd
from scipy import optimize

from jaxbayes.methods import regression

FAMILY = regression.FAMILIES["birnbaum-saunders"]
PRIORS = {"gamma": dist.Gamma(0.001, 0.001), "uniform": dist.Uniform(0.0, 10.0)}


def simulate(key):
    return 0.0


def analyse(seed, data, *, fatigue, version, fitted_by, censored):
    table = pd.read_csv(fatigue)
    if version == "mistyped":
        table.loc[22, "work"] = 21.9
    if fitted_by not in PRIORS:
        return classical(table, fitted_by)
    table = with_censoring(table, censored / 100, np.random.default_rng(seed))
    prior = {"coefficients": dist.Normal(0.0, 10.0), "alpha": PRIORS[fitted_by]}
    fit = regression.fit("Surv(cycles, ended) ~ log(work)", table, FAMILY, prior=prior, seed=seed)
    draws = dict(zip(("beta0", "beta1", "alpha"), fit.draws.values(), strict=True))
    criteria, ended = fit.criteria(), table["ended"]
    # The book's deviance is of log T, lacks the normal's constant, and adds 20 for each row.
    shift = 20 * len(table) - (np.log(2 * np.pi) + 2 * np.log(table["cycles"][ended])).sum()
    outputs = {name: values.mean() for name, values in draws.items()}
    outputs |= {f"sd_{name}": values.std() for name, values in draws.items()}
    outputs |= {"p_d": criteria["p_d"].value, "dic": criteria["dic"].value + shift}
    return outputs | {"reliable": fit.reliable}


def with_censoring(table, share, rng):
    """Exponential times of censoring, at the rate that censors this share on average."""
    lives = table["cycles"].to_numpy(float)
    if not share:
        return table.assign(ended=True)
    rate = optimize.brentq(lambda rate: -np.expm1(-rate * lives).mean() - share, 0, 1)
    limits = rng.exponential(1 / rate, len(lives))
    return table.assign(cycles=np.minimum(lives, limits), ended=lives <= limits)


def classical(table, method):
    x, y = np.log(table["work"].to_numpy()), np.log(table["cycles"].to_numpy())
    beta1, beta0 = np.polyfit(x, y, 1)
    if method == "least-squares":
        return {"beta0": beta0, "beta1": beta1}

    def loss(point):
        values = FAMILY.prepared({"alpha": point[2]})
        return -float(FAMILY.log_curves(y, point[0] + point[1] * x, values)[0].sum())

    found = optimize.minimize(loss, [beta0, beta1, 0.5], method="Nelder-Mead", tol=1e-8).x
    return dict(zip(("beta0", "beta1", "alpha"), found, strict=True))
