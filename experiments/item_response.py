"""Three treatments in a cross-over trial, as items (Frontiers 12.2.1, Tables 12.6 and 12.7).

The book's IG(a, b) is read as the shape b and the scale a, since the other way the posterior is
improper. A shape of 10⁻⁶ stands for 0, and an sd of 100 for the flat prior on the treatments.
"""

import numpyro.distributions as dist
import pandas as pd

from jaxbayes.methods import regression

# Relief under A, B and C, and the number of women.
ANSWERS = pd.DataFrame(
    {
        "A": [1, 0, 1, 0, 1, 0, 1, 0],
        "B": [1, 1, 1, 1, 0, 0, 0, 0],
        "C": [1, 1, 0, 0, 1, 1, 0, 0],
        "women": [8, 45, 4, 4, 7, 9, 3, 6],
    }
)


def simulate(key):
    return 0.0


def analyse(seed, data, *, a, b):
    variance = dist.InverseGamma(max(float(b), 1e-6), float(a))
    sd = dist.TransformedDistribution(variance, dist.transforms.PowerTransform(0.5))
    prior = {"easiness": dist.Normal(0.0, 100.0), "sd": sd}
    fit = regression.item_response(ANSWERS, weights="women", prior=prior, seed=seed)
    outputs = {"reliable": fit.reliable}
    for first, second in ("BA", "CA", "CB"):
        gap = fit.draws[first] - fit.draws[second]
        outputs |= {f"{first}_less_{second}": gap.mean(), f"sd_{first}_less_{second}": gap.std()}
    return outputs
