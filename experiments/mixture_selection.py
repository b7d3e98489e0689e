"""Six criteria for the number of normal components (Frontiers 4.1, Tables 4.2 and 4.3).

To try a criterion of your own, copy this study with `jaxbayes new`, write a method like `bic`, and
add it to the config. The next run computes that method alone.
"""

import jax
import jax.numpy as jnp
from jax.scipy.stats import norm

import jaxbayes as jb
from jaxbayes.methods.mixtures import pure

LARGEST = 400
# Table 4.1: n, and the weight, mean and sd of the component that joins a standard normal.
EXPERIMENTS = {
    1: (400, 0.0, 0.0, 1.0),
    2: (300, 0.0, 0.0, 1.0),
    3: (200, 0.0, 0.0, 1.0),
    4: (150, 0.0, 0.0, 1.0),
    5: (100, 0.0, 0.0, 1.0),
    6: (400, 0.25, 1.0, 0.5),
    7: (300, 0.25, 2.0, 2.0),
    8: (200, 0.25, 3.0, 1.0),
    9: (150, 0.25, 4.0, 2.5),
    # This row is lost from our copy of the table, and is assumed.
    10: (100, 0.25, 10.0, 4.0),
}


def simulate(key, *, experiment):
    """Every sample has the largest size, of which `n` rows count, so all share a compilation."""
    n, weight, mean, sd = EXPERIMENTS[experiment]
    noise_key, label_key = jax.random.split(key)
    z = jax.random.normal(noise_key, (LARGEST,))
    y = jnp.where(jax.random.bernoulli(label_key, weight, z.shape), mean + sd * z, z)
    truth = {
        "weight": jnp.array([1 - weight, weight]),
        "mean": jnp.array([0.0, mean]),
        "sd": jnp.array([1.0, sd]),
    }
    return jb.Simulated({"y": y, "n": n}, truth)


def fit(key, data, search=False):
    """Plain EM from the quantiles, as in the authors' mclust; or else the default search."""
    # mclust stops at a relative gain of 1e-5, and a row's log-likelihood is about -1.4 or less.
    plain = {"num_starts": 1, "accelerated": False, "tolerance": 1.4e-5 * data["n"]}
    effort = {} if search else plain
    return pure.fit(key, data["y"], count=data["n"], **effort)


def bic(key, data, *, truth, search=False):
    fits = fit(key, data, search)
    return judged(pure.bic(fits), fits, truth)


def aic(key, data, *, truth, search=False):
    fits = fit(key, data, search)
    return judged(pure.aic(fits), fits, truth)


def icl(key, data, *, truth):
    fits = fit(key, data)
    return judged(pure.icl(fits), fits, truth)


def stephens(key, data, *, truth):
    fits = fit(key, data)
    found = pure.evidence(key, fits, data["y"])
    return judged(-2 * found.log_z, fits, truth, found.status)


def uip(key, data, *, truth):
    fits = fit(key, data)
    found = pure.unit_information(key, fits, data["y"])
    return judged(-2 * found.log_z, fits, truth, found.status)


def dic(key, data, *, truth):
    fits = fit(key, data)
    found = pure.unit_information(key, fits, data["y"])
    return judged(found.dic, fits, truth, found.status)


def judged(scores, fits, truth, status=0):
    """The outputs for the fit with the lowest score, on the scales of the printed tables."""
    best = jnp.argmin(scores)
    chosen = jax.tree.map(lambda x: x[best], fits.mixtures)
    # The error of the density is a signed mixture, so its integrals have closed forms.
    weight = jnp.append(chosen.weights, -truth["weight"])
    mean = jnp.append(chosen.location, truth["mean"])
    variance = jnp.append(chosen.scale, truth["sd"]) ** 2
    total = variance + variance[:, None]
    pairs = weight * weight[:, None] * norm.pdf(mean, mean[:, None], total**0.5)
    centre = (mean * variance[:, None] + mean[:, None] * variance) / total
    spread = (variance * variance[:, None] / total)[..., None] + truth["sd"] ** 2
    density = norm.pdf(centre[..., None], truth["mean"], spread**0.5) @ truth["weight"]
    return {
        "components": best + 1,
        "correct_of_50": 50 * (best + 1 == jnp.count_nonzero(truth["weight"])),
        "weighted_mise": 1000 * (pairs * density).sum(),
        "plain_mise": 1000 * pairs.sum(),
        "reliable": jnp.all(status == 0) & jnp.isfinite(scores).all(),
    }
