"""Does each matching prior do what it was derived for? (Frontiers 7.2)

There are 15 areas with a common mean, and a variance of 1 between them.
"""

import jax
import numpy as np

from jaxbayes.methods import areas

VARIANCES = np.repeat([4, 0.6, 0.5, 0.4, 0.1], 3)
AREAS = {"noisy": slice(0, 3), "precise": slice(12, 15)}


def simulate(key):
    truth, noise = jax.random.normal(key, (2, len(VARIANCES)))
    return truth, truth + VARIANCES**0.5 * noise


def analyse(key, data, *, prior):
    truth, y = data
    found = areas.pure.fay_herriot(y, VARIANCES, np.ones((len(y), 1)), prior=prior, level=0.9)
    figures = {"variance": found.sd**2, "eblup_mse": (found.eblup - truth) ** 2}
    figures["below_upper"] = truth <= found.upper
    return {f"{x}_{name}": figures[x][some].mean() for name, some in AREAS.items() for x in figures}
