"""S4: draws for many small regressions.

Quality is the sum over data sets of the smallest bulk ESS among the parameters. Both sides
sample the same plain `jax.numpy` density, and ArviZ computes the ESS of both.
"""

from collections.abc import Iterator
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from blackjax.adaptation.base import get_filter_adapt_info_fn
from jax import lax

import jaxbayes as jb
from benchmarks.harness import Case, Row, measure

# Family, data sets, rows and columns.
JOBS = [("logit", 64, 200, 5), ("poisson", 128, 50, 3), ("logit", 8, 1000, 10)]
# The peer's settings: warm-up steps and whether its metric is dense. It keeps one long chain
# of as many draws as ours, so it pays for warm-up once.
PEERS = [(200, False), (500, True)]
NUM_DRAWS = 4000
MOST_ASSESSED = 128


def logit(params: Any, data: Any) -> Any:
    eta = data["X"] @ params["beta"]
    return jnp.sum(data["y"] * eta - jnp.logaddexp(0, eta)) - jnp.sum(params["beta"] ** 2) / 12.5


def poisson(params: Any, data: Any) -> Any:
    eta = data["X"] @ params["beta"]
    return jnp.sum(data["y"] * eta - jnp.exp(eta)) - jnp.sum(params["beta"] ** 2) / 12.5


def simulate(family: str, count: int, num_rows: int, num_columns: int) -> dict[str, np.ndarray]:
    """An intercept, and standardised predictors with correlation 0.3."""
    rng = np.random.default_rng(0)
    X = np.sqrt(0.7) * rng.normal(size=(count, num_rows, num_columns))
    X += np.sqrt(0.3) * rng.normal(size=(count, num_rows, 1))
    X[..., 0] = 1
    eta = np.einsum("dnp,dp->dn", X, rng.normal(size=(count, num_columns)) / np.sqrt(num_columns))
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.logistic(size=eta.shape) < eta
    return {"X": X, "y": y * 1.0}


def effective_draws(results: list[Any]) -> float:
    from arviz_stats.base import array_stats

    draws = np.asarray(results[-1][:MOST_ASSESSED])
    ess = array_stats.ess(draws, chain_axis=1, draw_axis=2, method="bulk")
    return float(ess.min(axis=-1).mean()) * len(results[-1])


def build(job: tuple[str, int, int, int], peer: tuple[int, bool] | None) -> Case:
    family, count, _, num_columns = job
    log_density = {"logit": logit, "poisson": poisson}[family]
    datasets, init = simulate(*job), {"beta": np.zeros(num_columns)}
    if peer is None:
        model = jb.Model(log_density, init, data={name: x[0] for name, x in datasets.items()})
        return lambda seed: jb.sample_many(model, datasets, seed=seed).draws[
            "beta"
        ], effective_draws

    def chain(key: Any, data: Any) -> Any:
        def density(params: Any) -> Any:
            return log_density(params, data)

        warmup_key, draws_key = jax.random.split(key)
        warmup = blackjax.window_adaptation(
            blackjax.nuts,
            density,
            is_mass_matrix_diagonal=not peer[1],
            adaptation_info_fn=get_filter_adapt_info_fn(),
        )
        (state, parameters), _ = warmup.run(warmup_key, init, peer[0])

        def step(state: Any, key: Any) -> Any:
            state, _ = blackjax.nuts(density, **parameters).step(key, state)
            return state, state.position["beta"]

        return lax.scan(step, state, jax.random.split(draws_key, NUM_DRAWS))[1][None]

    chains = jax.jit(jax.vmap(chain))
    return lambda seed: chains(
        jax.random.split(jax.random.key(seed), count), datasets
    ), effective_draws


def rows() -> Iterator[Row]:
    for job in JOBS:
        peers = {
            f"NUTS, {'dense' if dense else 'diagonal'}": measure(3, build, job, (steps, dense))
            for steps, dense in PEERS
        }
        name = "{1} {0} regressions, {2:,} rows, {3} columns".format(*job)
        yield Row("S4", name, 4, measure(3, build, job, None), peers)
