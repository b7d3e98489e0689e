"""Logistic growth whose rate and capacity depend on temperature (EBEB 18.2.4, Table 18.1).

The chapter omits its design. This is the one in the authors' script, whose priors for the two
heights are far tighter than the printed ones. The prior of the rate's height is cut at zero.
"""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist

import jaxbayes as jb
from jaxbayes.methods import regression

TRUTH = {"a_K": 30.0, "a_r": 23.0, "b_K": 10.0, "b_r": 15.0, "c_K": 700.0, "c_r": 0.4}
SIGMA = 10**0.5
X = np.array([(day, heat) for heat in range(22, 41, 2) for day in range(1, 36)], float)
GROWTH = regression.thermal_growth(10)


def simulate(key):
    return GROWTH(*X.T, **TRUTH) + SIGMA * jax.random.normal(key, (len(X),))


def analyse(key, y, *, priors, robust):
    centre, width, is_tight = dist.Normal(25.0, 10.0), dist.Gamma(4.0, 0.2), priors == "script"
    prior = {"a_K": centre, "a_r": centre, "b_K": width, "b_r": width}
    prior["c_K"] = dist.Gamma(70.0, 0.1) if is_tight else dist.Gamma(1.0, 0.001)
    prior["c_r"] = dist.TruncatedNormal(0.5, 0.2 if is_tight else 2.0, low=0.0)
    prior["sigma"] = dist.Gamma(0.1, 0.1)
    first, second = jax.random.split(key)
    posed = regression.pure.model(X, y, prior=prior, mean=GROWTH)
    model = regression.pure.started_from_prior(first, posed.model)
    nuts = {"method": "nuts", "num_chains": 2, "num_draws": 2500, "target_accept": 0.99}
    options = nuts if robust else {"method": "adaptive"}
    fit = jb.pure.sample(second, model, **options)
    outputs = {"reliable": fit.reliable}
    for name, truth in (TRUTH | {"sigma": SIGMA}).items():
        draws = fit.draws[name]
        outputs[name], outputs[f"mse_{name}"] = draws.mean(), (draws.mean() - truth) ** 2
        outputs[f"cover_{name}"] = jnp.abs((draws < truth).mean() - 0.5) < 0.475
    return outputs
