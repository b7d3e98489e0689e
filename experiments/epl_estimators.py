"""Posterior means against maximum likelihood for EPL lifetimes (EBEB 21.3, Table 21.1).

The book's lambda is the rate, and its theta the mean number of causes.
"""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from scipy import optimize

import jaxbayes as jb
from jaxbayes.methods import regression

FAMILY = regression.FAMILIES["exponential-poisson-logarithmic"]
RATE, CAUSES = 1.0, 2.0
BOUNDS = {"phi": (1e-6, 1 - 1e-6), "rate": (1e-3, 100), "causes": (1e-6, 100)}


def simulate(key, *, n, phi):
    eta = jnp.full(n, -np.log(RATE))
    return FAMILY.draw(key, eta, {}, {"phi": phi, "causes": CAUSES})


def bayes(key, y, *, phi, robust):
    vague = dist.HalfNormal(10.0)
    prior = {"rate": vague, "causes": vague, "phi": dist.TruncatedNormal(0.0, 10.0, low=0, high=1)}
    posed = regression.pure.model(np.zeros((len(y), 0)), y, FAMILY, prior=prior, mean=log_scale)
    model = posed.model.with_init({"rate": 1 / y.mean()})
    options = {"method": "nuts", "target_accept": 0.95} if robust else {"method": "adaptive"}
    fit = jb.pure.sample(key, model, num_draws=500, **options)
    variances = {f"variance_{name}": fit.draws[name].var() for name in BOUNDS}
    means = {name: fit.draws[name].mean() for name in BOUNDS}
    return judged(means, phi) | variances | {"reliable": fit.reliable}


def log_scale(*, rate):
    return -jnp.log(rate)


def likeliest(seed, y, *, phi):
    """From the truth, by the density (21.1)."""

    def loss(point):
        phi, rate, causes = point
        left = causes * np.exp(-rate * y)
        below = -np.log1p(-phi) * (phi * np.expm1(-left) - np.expm1(-causes))
        return -(np.log(phi * rate * causes / below) - rate * y - left).sum()

    found = optimize.minimize(loss, [phi, RATE, CAUSES], bounds=list(BOUNDS.values())).x
    on_boundary = not (1e-4 < found[0] < 1 - 1e-4 and found[2] > 1e-4)
    return judged(dict(zip(BOUNDS, found, strict=True)), phi) | {"on_boundary": on_boundary}


def judged(estimates, phi):
    truth = {"phi": phi, "rate": RATE, "causes": CAUSES}
    errors = {f"mse_{name}": (estimates[name] - truth[name]) ** 2 for name in truth}
    return {"phi_hat" if name == "phi" else name: x for name, x in estimates.items()} | errors
