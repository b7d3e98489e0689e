"""L1: regression under the horseshoe prior, with one core for each side.

Quality is the least bulk effective sample size among the coefficients, sigma and tau. Our time is
that of the whole default call, diagnostics included. The peer is NUTS on the usual non-centred
model, compiled once, with its divergences ignored.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS

from benchmarks.harness import Case, Row, measure, on_cores
from jaxbayes.data.bundled import load
from jaxbayes.inference.diagnostics import diagnose
from jaxbayes.methods import linear

NUTS_WARMUP, NUTS_DRAWS = 500, 1000


def standardised(x: np.ndarray) -> np.ndarray:
    x = x - x.mean(axis=0)
    return x / np.linalg.norm(x, axis=0)


def diabetes() -> tuple[np.ndarray, np.ndarray]:
    """The ten predictors with their products and squares. The second is binary."""
    table = standardised(load("diabetes").to_numpy(float))
    pairs = [pair for pair in combinations_with_replacement(range(10), 2) if pair != (1, 1)]
    products = [table[:, i] * table[:, j] for i, j in pairs]
    return standardised(np.column_stack([table[:, :10], *products])), table[:, 10]


def wide() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 300))
    return standardised(x), standardised(x[:, :10] @ np.linspace(0.2, 2, 10) + rng.normal(size=100))


PROBLEMS = {"diabetes, 442 x 64": diabetes, "sparse, 100 x 300": wide}


def effective_draws(results: list[dict]) -> float:
    def least(draws: dict) -> float:
        series = np.dstack([draws[name] for name in ("coefficients", "sigma", "tau")])
        return float(diagnose(series).ess_bulk.min())

    return float(np.mean([least(draws) for draws in results]))


def ours(name: str) -> Case:
    x, y = PROBLEMS[name]()
    return lambda seed: linear.shrink(x, y, seed=seed).draws, effective_draws


def model(x: jax.Array, y: jax.Array) -> None:
    flat = dist.ImproperUniform(dist.constraints.real, (), ())
    sigma = numpyro.deterministic("sigma", jnp.exp(numpyro.sample("log_sigma", flat)))
    tau = numpyro.sample("tau", dist.HalfCauchy(1.0))
    with numpyro.plate("columns", x.shape[1]):
        scaled = numpyro.sample("local", dist.HalfCauchy(1.0)) * numpyro.sample("z", dist.Normal())
    coefficients = numpyro.deterministic("coefficients", sigma * tau * scaled)
    numpyro.sample("y", dist.Normal(numpyro.sample("level", flat) + x @ coefficients, sigma), obs=y)


def peer(name: str) -> Case:
    x, y = PROBLEMS[name]()

    @jax.jit
    def run(key: jax.Array) -> dict:
        mcmc = MCMC(NUTS(model), num_warmup=NUTS_WARMUP, num_samples=NUTS_DRAWS, progress_bar=False)
        mcmc.run(key, x, y)
        return mcmc.get_samples(group_by_chain=True)

    return lambda seed: run(jax.random.key(seed)), effective_draws


def rows() -> Iterator[Row]:
    for name in PROBLEMS:
        with on_cores(1):
            timing, theirs = measure(3, ours, name), measure(1, peer, name)
        yield Row("L1", f"Horseshoe regression, {name}", 3, timing, {"NumPyro NUTS": theirs})
