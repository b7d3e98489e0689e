"""Can the evidence, DIC or held-out rows tell five links apart? (Frontiers 12.3.4)

This stands in for Tables 12.9 and 12.10, whose prostate data are not public. The data come from the
book's fitted left-skewed link, with as many rows, and the priors are the book's.
"""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pandas as pd

from jaxbayes.methods import regression

LINKS = ("logit", "cloglog", "t-link", "left-skewed-t-link", "right-skewed-t-link")
BETA = np.array([-1.190, 0.500, 0.584, 0.341, 0.265])
SHAPE = {"skew": 0.623, "extra_df": 0.362}
TRAINING, HELD_OUT = 866, 371


def simulate(key):
    first, second, third = jax.random.split(key, 3)
    rows = TRAINING + HELD_OUT
    x = [jax.random.normal(first, (rows, 3)), jax.random.bernoulli(second, 0.4, (rows, 1))]
    x = jax.nn.standardize(jnp.hstack(x), axis=0)
    y = regression.FAMILIES["left-skewed-t-link"].draw(third, BETA[0] + x @ BETA[1:], {}, SHAPE)
    return jnp.column_stack([y, x])


def analyse(seed, data):
    table = pd.DataFrame(data, columns=list("yabcd"))
    y, prior = table["y"][TRAINING:], {"coefficients": dist.Normal(0.0, 10**0.5)}
    losses, reliable = {}, True
    for link in LINKS:
        fit = regression.fit("y ~ .", table[:TRAINING], link, prior=prior, seed=seed)
        misses = abs(y - fit.predict(table[TRAINING:])["mean"])
        losses[link] = {"evidence": -2 * fit.evidence.log_z, "dic": fit.criteria()["dic"].value}
        losses[link] |= {"pmse": misses.sum(), "log_score": -2 * np.log1p(-misses).sum()}
        reliable &= fit.reliable and fit.evidence.reliable
    outputs = {"reliable": reliable}
    for criterion, row in pd.DataFrame(losses).iterrows():
        outputs[f"{criterion}_picks"] = (row == row.min()).to_numpy()
        outputs[f"{criterion}_gain"] = (row["logit"] - row).to_numpy()
    return outputs
