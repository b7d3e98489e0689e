"""Which covariates set the cure rate in a melanoma trial? (EBEB 26.4, Tables 26.1 and 26.2)

The priors of the cells and of the Weibull are the book's. Its prior on the number of cells does not
define one on the partitions, so that is our default.
"""

import numpy as np
import numpyro.distributions as dist
import pandas as pd

from jaxbayes.methods import regression

FORMULA = "Surv(time, death) ~ treatment + age + nodule + sex + performance + thickness"


def simulate(key):
    return 0.0


def analyse(seed, data, *, melanoma, family):
    # A uniform theta is a logistic eta. The book's lambda is -shape * log(scale), and is nearly
    # flat, which multiplies the shape's Gamma(0.1, 0.1) by the shape.
    log_gamma = dist.TransformedDistribution(
        dist.Gamma(0.1, 0.1), dist.transforms.ExpTransform().inv
    )
    prior = {"eta": log_gamma if family == "cure-poisson" else dist.Logistic(0.0, 1.0)}
    prior |= {"shape": dist.Gamma(1.1, 0.1), "scale": dist.LogNormal(0.0, 10.0)}
    table = pd.read_csv(melanoma)
    found = regression.cure_partition(FORMULA, table, family, prior=prior, seed=seed)
    alpha = found.draws["shape"]
    lambda_ = -alpha * np.log(found.draws["scale"])
    outputs = found.summary()["probability"].to_dict()
    outputs["fourth_alone"] = found.groupings("nodule")["probability"].get("cut above 3", 0.0)
    outputs |= {"alpha": alpha.mean(), "sd_alpha": alpha.std()}
    outputs |= {"lambda": lambda_.mean(), "sd_lambda": lambda_.std()}
    return outputs | {"lpml": found.criteria().lpml.value, "reliable": found.reliable}
