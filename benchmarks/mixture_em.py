"""S5: mixture EM for G = 1 to 7, against mclust and scikit-learn."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Case, Row, Timing, measure, run_in_r
from jaxbayes.methods import mixtures
from jaxbayes.runner import bundled

EACH = 100
# mclust stops once a step gains 1e-5 of the log-likelihood, which here is at least 1.4 a row.
MCLUST_TOLERANCE = 1.4e-5


def designs(name: str) -> list[np.ndarray]:
    """Stacks of samples: those of Table 4.1, or one of a million."""
    rng = np.random.default_rng(2010)
    study = bundled.config_path("mixture-selection").parents[1] / "experiments/mixture_selection.py"
    table = runpy.run_path(str(study))["EXPERIMENTS"].values()
    shapes = [((EACH, n), *rest) for n, *rest in table]
    stacks = []
    for shape, weight, mean, sd in shapes if name == "table" else [((1, 10**6), 0.25, 3.0, 1.0)]:
        z = rng.normal(size=shape)
        stacks.append(np.where(rng.random(shape) < weight, mean + sd * z, z))
    return stacks


def ours(name: str, like_mclust: bool, peer: np.ndarray) -> Case:
    stacks = designs(name)

    def fit(ys: np.ndarray) -> np.ndarray:
        effort = {"num_starts": 1, "tolerance": MCLUST_TOLERANCE * ys.shape[1]}
        found = mixtures.select_many(ys, criteria=["bic"], **(effort if like_mclust else {}))
        return found.log_likelihood

    def share_as_good(results: list[Any]) -> float:
        fitted = np.isfinite(peer)
        return float(np.mean(results[-1][fitted] >= peer[fitted] - 1e-6))

    return lambda repeat: np.concatenate([fit(ys) for ys in stacks]), share_as_good


def scikit_learn() -> Case:
    from sklearn.mixture import GaussianMixture

    y = designs("million")[0].T

    def fit(repeat: int) -> list[float]:
        return [GaussianMixture(G, random_state=repeat).fit(y).bic(y) for G in range(1, 8)]

    return fit, len


def mclust(name: str, repeats: int) -> tuple[Timing, np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch, "data"), Path(scratch, "out")
        np.concatenate([np.append(len(y), y) for ys in designs(name) for y in ys]).tofile(data)
        seconds, megabytes = run_in_r(Path(__file__).with_suffix(".R"), data, out, repeats)
        timing = Timing(seconds[0], float(np.median(seconds[1:])), megabytes.max(), 1)
        return timing, np.loadtxt(out, ndmin=2)


def rows() -> list[Row]:
    found = []
    peer, log_likelihood = mclust("table", 3)
    for label, goal, like_mclust in [("at its stopping rule", 5, True), ("by default", 2, False)]:
        timing = measure(3, ours, "table", like_mclust, log_likelihood)
        job = f"{10 * EACH:,} samples, {label}: as good in {100 * timing.quality:.1f} % of fits"
        found.append(Row("S5", job, goal, timing, {"mclust": peer}, "rate"))
    peer, log_likelihood = mclust("million", 1)
    timing = measure(3, ours, "million", False, log_likelihood)
    job = f"A million points, by default: as good in {100 * timing.quality:.0f} % of fits"
    peers = {"mclust": peer, "scikit-learn": measure(1, scikit_learn)}
    return [*found, *(Row("S5", job, 1, timing, {k: x}, "rate") for k, x in peers.items())]
