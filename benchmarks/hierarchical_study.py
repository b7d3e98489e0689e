"""H1: the Bayesian part of the hierarchical study, against loops over NumPyro fits.

Times are for one replication: both models, with 4 chains of 1,000 draws. Ours includes the robust
redos, the Bayes factor and the intervals; the peers only sample. The first row sets the study's
whole wall time, compilation included, against a fresh `MCMC` for each fit. The others leave out
compilation on both sides, and set one of our workers against NumPyro on the larger data sets.
Their quality is the random-intercept model's smallest bulk ESS, averaged over data sets.

The loops keep NumPyro's progress bar. Without it, NumPyro 0.22 compiles again for every chain of
every fit, even with ``jit_model_args``, and is several times slower.
"""

import io
import runpy
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import jax
import numpy as np
import yaml
from numpyro.infer import MCMC, NUTS

import jaxbayes as jb
from benchmarks.harness import Case, Row, Timing, measure, peak_megabytes

ROOT = Path(__file__).parents[1]
STUDY = ROOT / "experiments/hierarchical_coverage.py"
CONFIG = yaml.safe_load((ROOT / "configs/hierarchical-coverage.yaml").read_text(encoding="utf-8"))
GROUPS = max(CONFIG["grid"]["groups"])
CELLS = list(product(CONFIG["grid"]["tau"], CONFIG["grid"]["prior_median"]))
NUM_CHAINS, NUM_DRAWS = 4, 1000
# The usual warm-up, and one that is ample for these models.
USUAL_WARMUP, SHORT_WARMUP = 1000, 200

FitFn = Callable[[Any, dict[str, Any]], dict[str, Any]]


def run_ours() -> tuple[Timing, Timing]:
    """The wall time with compilation, and one worker's time without."""
    config = {name: CONFIG[name] for name in ("seed", "replications", "grid", "common")}
    config["methods"] = {name: CONFIG["methods"][name] for name in ("bayes", "pooled")}
    config |= {"study": str(STUDY), "measures": {"ess": {"kind": "mean", "of": "ess"}}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.yaml")
        path.write_text(yaml.safe_dump(config), encoding="utf-8")
        start = time.perf_counter()
        result = jb.run_study(path, Path(folder, "out"))
        seconds = time.perf_counter() - start
    count = len(CELLS) * CONFIG["replications"]
    wall = seconds / (count * len(CONFIG["grid"]["groups"]))
    counts, ess = (table[table["groups"] == GROUPS] for table in (result.counts, result.summary))
    whole = Timing(wall, wall, peak_megabytes(), ess["value"].mean())
    return whole, whole._replace(warm_seconds=counts["seconds"].sum() / count)


def sampler(model: Any, num_warmup: int, **options: Any) -> FitFn:
    sizes = {"num_warmup": num_warmup, "num_samples": NUM_DRAWS, "num_chains": NUM_CHAINS}
    mcmc = MCMC(NUTS(model), chain_method="sequential", **sizes | options)

    def fit(key: Any, data: dict[str, Any]) -> dict[str, Any]:
        with redirect_stderr(io.StringIO()):
            mcmc.run(key, **data)
        return mcmc.get_samples(group_by_chain=True)

    return fit


def fresh(model: Any) -> FitFn:
    return lambda key, data: sampler(model, USUAL_WARMUP)(key, data)


def reused(model: Any) -> FitFn:
    return sampler(model, SHORT_WARMUP, jit_model_args=True)


def jitted(model: Any) -> FitFn:
    """The whole of ``MCMC.run`` under ``jit``, with a ``vmap`` over chains."""

    def chain(key: Any, data: dict[str, Any]) -> dict[str, Any]:
        draws = sampler(model, SHORT_WARMUP, num_chains=1, progress_bar=False)(key, data)
        return jax.tree.map(lambda leaf: leaf[0], draws)

    chains = jax.vmap(chain, (0, None))
    return jax.jit(lambda key, data: chains(jax.random.split(key, NUM_CHAINS), data))


def build_peer(make_fn: Callable[[Any], FitFn]) -> Case:
    """Successive repeats go through the study's cells."""
    study = runpy.run_path(str(STUDY))
    pooled, full = make_fn(study["pooled_model"]), make_fn(study["random_intercept_model"])
    datasets = [
        study["simulate"](jax.random.key(number), groups=GROUPS, tau=tau).data
        for number, (tau, _) in enumerate(CELLS)
    ]

    def run(repeat: int) -> dict[str, Any]:
        number, key = repeat % len(CELLS), jax.random.key(len(CELLS) + repeat)
        jax.block_until_ready(pooled(key, datasets[number]))
        return full(key, datasets[number] | {"prior_median": CELLS[number][1]})

    return run, effective_draws


def effective_draws(results: list[Any]) -> float:
    import arviz

    return float(np.mean([min(map(arviz.ess, fit.values())) for fit in jax.device_get(results)]))


def rows() -> Iterator[Row]:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        whole, warm = pool.submit(run_ours).result()
    usual = {"A fresh NumPyro MCMC for each fit": measure(2, build_peer, fresh)}
    yield Row("H1", "A replication, with our compilation", 30, whole, usual, "rate")
    for name, make_fn in [("One MCMC, jit_model_args", reused), ("MCMC.run under jit", jitted)]:
        peer = measure(len(CELLS) - 1, build_peer, make_fn)
        job = f"Effective draws a second ({warm.quality:,.0f} a fit, against {peer.quality:,.0f})"
        yield Row("H1", job, 3, warm, {name: peer})
