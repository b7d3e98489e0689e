"""Five lifetime distributions for the Stanford heart transplants (EBEB 21.4, Table 21.2).

The book drops the 71 censored patients, which shortens the lifetimes, so both fits are run. Every
prior is N(0, 10²) cut to the parameter's range, which the book states only for the EPL model.
"""

import jax.numpy as jnp
import numpyro.distributions as dist

from jaxbayes.data import load
from jaxbayes.methods import regression

VAGUE, SHARE = dist.HalfNormal(10.0), dist.TruncatedNormal(0.0, 10.0, low=0.0, high=1.0)
MODELS = {
    "EPL": ("exponential-poisson-logarithmic", {"rate": VAGUE, "causes": VAGUE, "phi": SHARE}),
    "EP": ("exponential-poisson-max", {"rate": VAGUE, "causes": VAGUE}),
    "Exp": ("exponential", {"rate": VAGUE}),
    "WG": ("weibull-geometric", {"rate": VAGUE, "shape": VAGUE, "p": SHARE}),
    "EW": ("exponentiated-weibull", {"scale": VAGUE, "shape": VAGUE, "power": VAGUE}),
}


def simulate(key):
    return 0.0


def log_scale(*, rate=None, scale=None):
    return jnp.log(scale) if rate is None else -jnp.log(rate)


def fitted(model, patients, seed):
    table, (family, prior) = load("stanford_heart"), MODELS[model]
    table = table if patients == "all" else table[table["status"] == 1]
    options = {"prior": prior, "mean": log_scale, "seed": seed}
    return regression.fit("Surv(time, status) ~ 1", table, family, **options)


def analyse(seed, data, *, model, patients):
    fit, reference = fitted(model, patients, seed), fitted("EPL", patients, seed)
    criteria = fit.criteria()
    outputs = {name: draws.mean() for name, draws in fit.draws.items()}
    outputs |= {f"sd_{name}": draws.std() for name, draws in fit.draws.items()}
    outputs |= {name: criteria[name].value for name in ("eaic", "ebic", "dic")}
    outputs["bayes_factor"] = float(jnp.exp(fit.evidence.log_z - reference.evidence.log_z))
    return outputs | {"reliable": fit.reliable and fit.evidence.reliable}
