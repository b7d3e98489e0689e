"""S9: the risk of a shrinkage rule at 50 values of theta. Quality is 1 / mean squared error.

An exact curve has no error to match, so it is credited only with a root mean square error of
p / 10,000, and is checked to be far within that.
"""

from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import stats

from benchmarks.harness import Case, Row, measure, precision
from jaxbayes.methods import shrinkage

NORMS = np.linspace(0, 3, 50)
NUM_DRAWS = 2**15
CHUNK_ELEMENTS = 2**15
CREDITED_ERROR = 1e-4


def james_stein(x: Any, xp: Any = jnp) -> Any:
    return (1 - (x.shape[-1] - 2) / xp.einsum("...i,...i", x, x))[..., None] * x


def soft_threshold(x: Any, xp: Any = jnp) -> Any:
    return x - xp.clip(x, -1, 1)


def hard_threshold(x: Any, xp: Any = jnp) -> Any:
    return x * (xp.abs(x) > 2)


def james_stein_risk(thetas: np.ndarray) -> np.ndarray:
    p, k = thetas.shape[1], np.arange(2000)
    weights = stats.poisson.pmf(k, np.sum(thetas**2, axis=1)[:, None] / 2)
    return p - (p - 2) ** 2 * weights @ (1 / (p - 2 + 2 * k))


def soft_threshold_risk(thetas: np.ndarray) -> np.ndarray:
    inside = stats.norm.cdf(1 - thetas) - stats.norm.cdf(-1 - thetas)
    edges = (1 - thetas) * stats.norm.pdf(1 + thetas) + (1 + thetas) * stats.norm.pdf(1 - thetas)
    return (2 + (thetas**2 - 2) * inside - edges).sum(axis=1)


def hard_threshold_risk(thetas: np.ndarray) -> np.ndarray:
    inside = stats.norm.cdf(2 - thetas) - stats.norm.cdf(-2 - thetas)
    edges = sum(gap * stats.norm.pdf(gap) for gap in (2 - thetas, 2 + thetas))
    return (1 + (thetas**2 - 1) * inside + edges).sum(axis=1)


JOBS = {
    "James-Stein, exact": (james_stein, james_stein_risk, 100),
    "James-Stein as a plain function": (james_stein, james_stein_risk, 5),
    "Soft thresholding": (soft_threshold, soft_threshold_risk, 5),
    "Hard thresholding": (hard_threshold, hard_threshold_risk, 5),
}


def with_numpy(rule: Any, thetas: np.ndarray, seed: int) -> np.ndarray:
    """Every theta shares the noise, which comes in chunks that fit the cache."""
    rng, p = np.random.default_rng(seed), thetas.shape[1]
    rows = 2 ** int(np.log2(CHUNK_ELEMENTS / p))
    totals = np.zeros(len(thetas))
    for _ in range(NUM_DRAWS // rows):
        noise = rng.standard_normal((rows, p))
        for index, theta in enumerate(thetas):
            errors = rule(theta + noise, np)
            errors -= theta
            totals[index] += np.einsum("ij,ij", errors, errors)
    return totals / NUM_DRAWS


def build(side: str, job: str, p: int) -> Case:
    rule, risk_fn, goal = JOBS[job]
    thetas = NORMS[:, None] * np.linspace(-1, 2, p)
    exact, is_exact = risk_fn(thetas), side == "ours" and goal == 100

    def run(seed: int) -> np.ndarray:
        if side == "NumPy":
            return with_numpy(rule, thetas, seed)
        chosen = shrinkage.james_stein if is_exact else rule
        return shrinkage.risk(chosen, thetas, num_draws=NUM_DRAWS, seed=seed).value

    def quality(results: list[Any]) -> float:
        if not is_exact:
            return precision(exact, results)
        assert np.abs(results[0] - exact).max() < 1e-8
        return (CREDITED_ERROR * p) ** -2

    return run, quality


def rows() -> Iterator[Row]:
    for p, repeats in ((10, 24), (100, 6)):
        peers: dict[Any, Any] = {}
        for job, (rule, _, goal) in JOBS.items():
            if rule not in peers:
                peers[rule] = {"NumPy": measure(repeats, build, "NumPy", job, p)}
            yield Row(
                "S9", f"{job}, p = {p}", goal, measure(repeats, build, "ours", job, p), peers[rule]
            )
