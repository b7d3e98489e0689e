"""Does averaging by BIC predict better than one model? (Frontiers 4.4, Tables 4.4 to 4.7)

There are two samples of 100 rows. The models and their weights always come from the first.
Forwards, they are fitted to the first and predict the second; backwards, the reverse. As in the
book, no model has an intercept.
"""

import jax
import jax.numpy as jnp

from jaxbayes.methods.linear import pure

ROWS, BLOCKS, IN_BLOCK = 100, 4, 5
EFFECTS = jnp.repeat(jnp.array([0.1, 0.2, 0.3, 0.0]), IN_BLOCK)
NUM_TRUE = 15
WINDOWS = (5, 10, 15, 20, 25)
MODEL = {"prior": "bic", "model_prior": "uniform", "intercept": False}


def simulate(key, *, design, r):
    shared, own, noise = jax.random.split(key, 3)
    x = r**0.5 * jax.random.normal(shared, (2, ROWS, BLOCKS, 1))
    x = x + (1 - r) ** 0.5 * jax.random.normal(own, (2, ROWS, BLOCKS, IN_BLOCK))
    x = jax.nn.standardize(x.reshape(2, ROWS, -1), axis=1, epsilon=0)
    if design == "fixed":
        x = x.at[1].set(x[0])
    signal = x @ EFFECTS
    # The true coefficients then explain half the variance of the first sample.
    signal = signal / jnp.sqrt(jnp.mean(signal[0] ** 2))
    return x, signal + jax.random.normal(noise, (2, ROWS))


def analyse(key, data):
    x, y = data
    models = pure.search(key, x[0], y[0], method="mc3", num_steps=20_000, keep=8192, **MODEL)
    forwards, backwards = errors(models, x, y), errors(models, x[::-1], y[::-1])
    widest, found = f"window_{WINDOWS[-1]}", {}
    for name in ("top", "full", "true"):
        found[name] = forwards[name] / forwards[widest]
        found[f"reused_{name}"] = backwards[name] / backwards[widest]
    for name, label in [(widest, "average"), ("top", "top"), ("full", "full"), ("true", "true")]:
        found[f"optimism_{label}"] = forwards[name] / backwards[name]
    for window in WINDOWS:
        found[f"models_{window}"] = (models.scores >= models.scores[0] - window / 2).sum()
        found[f"top_{window}"] = forwards["top"] / forwards[f"window_{window}"]
        found[f"full_{window}"] = forwards["full"] / forwards[f"window_{window}"]
    # Averaging over all 2^20 models shows whether the search matters.
    every = pure.average(key, x[0], y[0], **MODEL).coefficients
    found["enumerated"] = error(every, x, y) / forwards[widest]
    return found | {"error_full": forwards["full"], "error_true": forwards["true"]}


def errors(models, x, y):
    """Each rule's squared error (4.4.1) on the second sample, when fitted to the first."""
    averages = pure.combine(models, x[0], y[0], window=jnp.array([0, *WINDOWS]), **MODEL)
    fitted = dict(
        zip(["top", *(f"window_{w}" for w in WINDOWS)], averages.coefficients, strict=True)
    )
    for name, count in {"full": len(EFFECTS), "true": NUM_TRUE}.items():
        fitted[name] = (
            jnp.zeros_like(EFFECTS).at[:count].set(jnp.linalg.lstsq(x[0, :, :count], y[0])[0])
        )
    return {name: error(coefficients, x, y) for name, coefficients in fitted.items()}


def error(coefficients, x, y):
    return ((y[1] - x[1] @ coefficients) ** 2).sum()
