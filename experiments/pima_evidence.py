"""Estimators of one Bayes factor: Marin and Robert, *Frontiers* section 14.1.

Does the pedigree function belong in a probit model of diabetes? The data are fixed, so a
replication is one Monte Carlo run. `simulate` makes its Gibbs draws, which the methods share.
"""

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import ndtr

import jaxbayes as jb
from jaxbayes.data import load
from jaxbayes.methods.regression import probit_model

PIMA = load("pima_te")
MODELS = [probit_model(PIMA[x], PIMA["type"]) for x in (["glu", "bp"], ["glu", "bp", "ped"])]
# The book runs one chain. Several shorter ones batch better, and each forgets its start in a
# few sweeps.
NUM_CHAINS = 16
NUM_WARMUP = 50


def asymptotic_normal(X, y):
    """The maximum likelihood estimate and its covariance, by Fisher scoring as in R's glm."""
    beta = np.zeros(X.shape[1])
    for _ in range(25):
        probability = ndtr(X @ beta)
        density = np.exp(-0.5 * (X @ beta) ** 2) / np.sqrt(2 * np.pi)
        ratio = density / (probability * (1 - probability))
        covariance = np.linalg.inv(X.T * (ratio * density) @ X)
        beta = beta + covariance @ X.T @ (ratio * (y - probability))
    return jb.Gaussian.from_covariance(beta, covariance)


NORMALS = [asymptotic_normal(**jax.device_get(model.data)) for model in MODELS]


def simulate(key, *, num_draws):
    options = {
        "method": "gibbs",
        "num_chains": NUM_CHAINS,
        "num_draws": num_draws // NUM_CHAINS,
        "num_warmup": NUM_WARMUP,
    }
    keys = jax.random.split(key)
    return [jb.pure.sample(keys[i], MODELS[i], **options).draws for i in (0, 1)]


def bayes_factor(key, options):
    """B01 from each model's evidence, where `options(i)` sets up the estimator for model i."""
    keys = jax.random.split(key)
    small, large = (jb.pure.evidence(keys[i], MODELS[i], **options(i)) for i in (0, 1))
    return outputs(small.log_z - large.log_z, jnp.hypot(small.se, large.se), small, large)


def outputs(log_bf, se, *results):
    reliable = jnp.stack([result.reliable for result in results]).all()
    return {"b01": jnp.exp(log_bf), "b01_se": jnp.exp(log_bf) * se, "reliable": reliable}


def prior(key, draws, *, num_draws):
    return bayes_factor(key, lambda i: {"method": "prior", "num_draws": num_draws})


def importance(key, draws, *, num_draws):
    shared = {"method": "importance", "num_draws": num_draws}
    return bayes_factor(key, lambda i: shared | {"proposal": NORMALS[i]})


def embedded_bridge(key, draws):
    result = jb.pure.embedded_bridge(key, *MODELS, draws=draws, approximations=NORMALS)
    return outputs(result.log_bf, result.se, result)


def gelfand_dey(key, draws):
    shared = {"method": "gelfand_dey", "truncate": False}
    return bayes_factor(key, lambda i: shared | {"draws": draws[i], "proposal": NORMALS[i]})


def chib(key, draws):
    return bayes_factor(key, lambda i: {"method": "chib", "draws": draws[i]})


def optimal_bridge(key, draws):
    return bayes_factor(key, lambda i: {"method": "bridge_normal", "draws": draws[i]})


def default(key, draws):
    return bayes_factor(key, lambda i: {})
