"""Recurrent muscle soreness in 400 men (EBEB 29.5, Table 29.3).

Time is in days and age in years, as the book states. Its coefficients are ours negated.
"""

import numpyro.distributions as dist
import pandas as pd

from jaxbayes.methods import regression

FORMULA = "Surv(TIME0, TIME1, CENSOR) ~ TREAT + AGE"


def simulate(key):
    return 0.0


def analyse(seed, data, *, soreness, family):
    prior = {"coefficients": dist.Normal(0.0, 10.0)}
    if family != "exponential":
        prior["causes"] = dist.Gamma(1.0, 0.01)
    fit = regression.fit(FORMULA, pd.read_csv(soreness), family, prior=prior, seed=seed)
    means = {name: draws.mean() for name, draws in fit.draws.items()}
    outputs = {f"gamma{j}": -means[name] for j, name in enumerate(["Intercept", "TREAT", "AGE"])}
    outputs |= {"lambda": means["causes"]} if "causes" in means else {}
    return outputs | {"log_z": fit.evidence.log_z, "reliable": fit.reliable}
