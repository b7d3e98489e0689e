"""Three searches where the answer is known (Frontiers 14.2.3.1, Tables 14.2 and 14.3).

Each of 50 observations has a coefficient of its own, the noise variance is 1, and each model is
equally likely. Equation (14.2.11) gives a signal the variance 2, but the tables were made with 4.
"""

import jax
import jax.numpy as jnp
from jax.scipy.stats import norm

from jaxbayes.methods.linear import pure

COUNT = 50
SWEEPS, WARM_UP_SWEEPS = 5000, 500
NUM_SIGNALS = {"low": 5, "medium": 10, "high": 25}
# Table 14.3, in order of size.
PRINTED = """
    5.98 4.94 4.30 3.80 3.38 3.10 2.75 -2.71 -2.14 -1.87 1.67 -1.63 -1.60 1.57 -1.55 1.44 1.42
    -1.29 1.28 1.26 1.23 -1.23 1.13 1.03 -0.85 0.74 0.71 -0.69 -0.66 0.65 0.61 0.59 0.58 0.57
    -0.55 0.50 -0.50 -0.46 0.42 -0.36 -0.33 0.26 0.22 -0.21 0.19 -0.18 -0.14 -0.07 0.02 -0.01
"""


def simulate(key, *, signals):
    """Only the medium set is printed. Its values are rounded, so each is moved within that."""
    if signals == "medium":
        rounding = jax.random.uniform(key, (COUNT,), minval=-0.005, maxval=0.005)
        return jnp.array([float(value) for value in PRINTED.split()]) + rounding
    place, count = jnp.arange(1, COUNT + 1), NUM_SIGNALS[signals]
    return jnp.where(place <= count, 5 * place / count, 0) + jax.random.normal(key, (COUNT,))


def exact(key, y, *, variance):
    return judged(truth(y, variance), y, variance)


def sample(key, y, *, variance, sampler):
    """One chain, and the plain share of its models that had each term (14.2.5)."""
    length = {"num_steps": SWEEPS * COUNT, "num_warmup": WARM_UP_SWEEPS * COUNT}
    found = pure.average(key, y=y, method=sampler, num_chains=1, **length, **model(variance))
    averaged = jnp.abs(found.inclusion - truth(y, variance)).sum()
    return judged(found.frequency, y, variance) | {"conditional_error": averaged}


def fincs(key, y, *, variance):
    found = pure.search(key, y=y, method="fincs", num_steps=SWEEPS * COUNT, **model(variance))
    return judged(found.inclusion, y, variance)


def model(variance):
    priors = {"prior": "g", "g": variance - 1, "model_prior": "uniform"}
    return {"x": jnp.eye(COUNT), "intercept": False, "noise_sd": 1.0} | priors


def truth(y, variance):
    return jax.nn.sigmoid(norm.logpdf(y, scale=variance**0.5) - norm.logpdf(y))


def judged(inclusion, y, variance):
    return {"w": inclusion, "error": jnp.abs(inclusion - truth(y, variance)).sum()}
