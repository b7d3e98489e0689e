"""Shrunk predictive densities and the risk that they save. (Frontiers 3.2, Figures 3.1-3.4)

Only multiple shrinkage is simulated. All else is exact, and the same in every replication.
"""

import jax.numpy as jnp

from jaxbayes.methods import shrinkage
from jaxbayes.methods.shrinkage import pure

VARIANCES = {"variance": 1.0, "future_variance": 0.2}
PRIORS = {
    "uniform": shrinkage.uniform,
    "harmonic": shrinkage.harmonic,
    "strawderman": shrinkage.Strawderman(a=0.5, prior_variance=1.0),
    "multiple": shrinkage.MultipleShrinkage(
        [shrinkage.Recentred(shrinkage.harmonic, centre) for centre in (2.0, -2.0)]
    ),
}


def simulate(key):
    """There are no data: the risks average over them."""
    return jnp.zeros(())


def analyse(key, data, *, figure, prior, p, c, x1):
    log_m = PRIORS[prior]
    if figure == "3.1":
        axis = jnp.eye(p)[0]
        log_density = pure.predictive_log_density(log_m, x1 * axis, c * axis, **VARIANCES)
        return {"density": jnp.exp(log_density)}
    theta = jnp.full(p, c)
    if figure == "3.4":
        risk = pure.simulated_predictive_risk(key, log_m, theta, num_draws=100, **VARIANCES)
    else:
        risk = pure.predictive_risk(log_m, theta, **VARIANCES)
    return {f"gain_{prior}": risk.gain}
