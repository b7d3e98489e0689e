"""S6: Gibbs sampling of normal mixtures, with one core for each side.

Quality is the least effective sample size among three quantities that no relabelling changes,
summed over the data sets. Our time includes the diagnostics and each draw's log-likelihood.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from scipy import stats

from benchmarks.harness import Case, Row, Timing, measure, on_cores, run_in_r
from jaxbayes.core.devices import jit_block
from jaxbayes.inference.diagnostics import diagnose
from jaxbayes.methods.mixtures import bayes, priors
from jaxbayes.methods.mixtures.families import Family, Mixture
from jaxbayes.methods.mixtures.sample import prepare

# The second component's mean and sd, in two of the designs of the mixture-selection study.
DESIGNS = ((2.0, 2.0), (3.0, 1.0))
NUM_ROWS, NUM_CHAINS, NUM_WARMUP, NUM_SWEEPS, THIN = 300, 8, 500, 5000, 5
KAPPA, DOF, SCATTER = 0.1, 4.0, 3.0


def datasets() -> np.ndarray:
    rng = np.random.default_rng(0)
    noise, is_second = rng.normal(size=NUM_ROWS), rng.random(NUM_ROWS) < 0.25
    return np.stack([np.where(is_second, mean + sd * noise, noise) for mean, sd in DESIGNS])


def effective_draws(weights: np.ndarray, means: np.ndarray, sds: np.ndarray) -> float:
    """From arrays of shape ``(data set, chain, draw, component)``."""
    density = (weights * stats.norm.pdf(1.5, means, sds)).sum(axis=-1)
    series = np.stack([density, (weights**2).sum(-1), (weights * np.log(sds)).sum(-1)], axis=-1)
    return float(sum(diagnose(each).ess_bulk.min() for each in series))


def build(size: int) -> Case:
    family, data = Family(), datasets()
    prior = priors.NormalInverseWishart(mean=0, kappa=KAPPA, dof=DOF, scatter=SCATTER)
    means = jnp.linspace(-1, 1, size)[:, None]
    start = Mixture(jnp.full(size, 1 / size), means, jnp.ones((size, 1, 1)))
    lengths = {"num_warmup": NUM_WARMUP // THIN, "num_draws": NUM_SWEEPS // THIN, "thin": THIN}

    @jit_block
    def run(key: jax.Array, y: jax.Array) -> bayes.Draws:
        sample = prepare(y, family)
        return bayes.draw(key, sample, family, prior, start, num_chains=NUM_CHAINS, **lengths)

    def quality(results: list) -> float:
        def one(draws: list[bayes.Draws]) -> float:
            weights, means, scale = jax.tree.map(lambda *x: np.stack(x), *draws).mixtures
            return effective_draws(weights, means[..., 0], scale[..., 0, 0])

        return float(np.mean([one(draws) for draws in results]))

    return lambda seed: [jax.block_until_ready(run(jax.random.key(seed), y)) for y in data], quality


def in_r(peer: str, size: int) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        data, draws = Path(folder, "data"), Path(folder, "draws")
        np.savetxt(data, datasets())
        settings = (size, NUM_WARMUP, NUM_SWEEPS, NUM_CHAINS, KAPPA, DOF, SCATTER)
        seconds, megabytes = run_in_r(
            Path(__file__).with_suffix(".R"), peer, data, draws, *settings
        )
        values = np.fromfile(draws).reshape(len(DESIGNS), NUM_CHAINS, NUM_SWEEPS, 3 * size)
    return Timing(seconds, seconds, megabytes, effective_draws(*np.split(values, 3, axis=-1)))


def rows() -> Iterator[Row]:
    for size in (2, 4):
        peers = {f"R, {peer}": in_r(peer, size) for peer in ("bayesm", "JAGS")}
        with on_cores(1):
            ours = measure(3, build, size)
        yield Row("S6", f"Mixture Gibbs sampling, G = {size}", 3, ours, peers)
