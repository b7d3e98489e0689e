"""How large should the training sample be? (Frontiers 4.2, Figures 4.7-4.16)

``part`` picks what a cell computes, and ``curve`` which line of a figure it belongs to. Only the
parts that compare the rules are simulated: the others are exact.
"""

import jax
import jax.numpy as jnp

from jaxbayes.kernels import random
from jaxbayes.methods.hypothesis import ExponentialRate, NormalMean, Summary, pure

NORMAL, EXPONENTIAL = NormalMean(null=0.0, sd=1.0), ExponentialRate(null=2.0)
# The text does not give the data behind Figures 4.14 and 4.15, so each curve is one z statistic.
STATISTICS = {"z 1": 1.0, "z 2": 2.0, "z 3": 3.0}
# Every rule also meets this one alternative: a shift in the mean, or in the log of the rate.
EFFECT = 0.2


def simulate(key, *, part, n):
    """The noise in the mean of a sample, which all the rules share."""
    if part == "exponential rules":
        return random.gamma(key, n) / n
    return random.normal(key) / jnp.sqrt(n)


def analyse(key, noise, *, part, curve, n, M, rate):
    if part == "prior":
        return {"density": jnp.exp(pure.intrinsic_log_prior(key, EXPONENTIAL, rate, M).value)}
    if part == "exponential":
        return {"exponential_type_1": pure.error_rates(key, EXPONENTIAL, n, M).value[0]}
    if part == "errors":
        type_1, type_2 = pure.error_rates(key, NORMAL, n, M).value
        if curve == "type I":
            return {"type_1": type_1, "error": type_1}
        return {"type_2": type_2, "error": type_2}
    if part == "small sizes":
        return {"small_type_2": pure.error_rates(key, NORMAL, n, M).value[1]}
    if part == "power":
        return {"exponent": jnp.log(pure.training_size(n, "five_percent")) / jnp.log(n)}
    if part == "variance":
        return {"variance": variance(key, curve, n, M)}
    if part == "prediction":
        return prediction(key, Summary(STATISTICS[curve] / jnp.sqrt(n), n), M)
    if part == "sizes":
        return {"size": pure.training_size(n, curve)}
    compare = normal_rule if part == "normal rules" else exponential_rule
    return compare(key, noise, n, pure.training_size(n, curve))


def variance(key, curve, n, M):
    """Twice the log Bayes factor is linear in a chi-squared variable, whose variance is 2."""
    sd = jnp.sqrt(1 / n + (2 / M if curve == "under H1" else 0))
    slope = 2 * (log_bf(key, NORMAL, sd, n, M) - log_bf(key, NORMAL, 0.0, n, M))
    return 2 * slope**2


def prediction(key, data, M):
    risk, minimal = (pure.prediction_risk(NORMAL, data, size) for size in (M, 1.0))
    null = jax.nn.sigmoid(-pure.intrinsic_log_bf(key, NORMAL, data, M).value)
    return {"relative_risk": risk / minimal, "null_probability": null}


def normal_rule(key, noise, n, M):
    from_prior = jnp.sqrt(2 / M) * random.normal(key)
    rejected = log_bf(key, NORMAL, noise + jnp.array([0.0, from_prior, EFFECT]), n, M) >= 0
    return {
        "normal_rejects": rejected[0],
        "normal_misses": ~rejected[1],
        "normal_misses_effect": ~rejected[2],
        "normal_risk": n * pure.prediction_risk(NORMAL, Summary(noise, n), M),
    }


def exponential_rule(key, noise, n, M):
    first, second = random.log_gamma(key, M, (2,))
    rates = EXPONENTIAL.null * jnp.exp(jnp.array([0.0, first - second]))
    rejected = log_bf(key, EXPONENTIAL, noise / rates, n, M) >= 0
    return {"exponential_rejects": rejected[0], "exponential_misses": ~rejected[1]}


def log_bf(key, model, means, n, M):
    return jnp.vectorize(lambda x: pure.intrinsic_log_bf(key, model, Summary(x, n), M).value)(means)
