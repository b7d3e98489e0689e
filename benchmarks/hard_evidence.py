"""The default evidence against PyMC's SMC and dynesty, on three of the calibration targets.

Each peer's model is written here in its own terms. Quality is one over the mean squared error.
"""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

import jaxbayes as jb
from benchmarks.harness import Case, Row, measure, precision
from experiments import evidence_calibration as study

REPEATS = 40
PEER_REPEATS = 5

Function = Callable[[np.ndarray], Any]


class Peers(NamedTuple):
    """One target: its PyMC variables, and for dynesty a map from the unit cube."""

    declare_fn: Callable[[Any], Any]
    dimension: int
    from_cube_fn: Function
    log_likelihood_fn: Function


def log_normal(residuals: np.ndarray, sd: Any) -> np.ndarray:
    return -0.5 * (residuals / sd) ** 2 - np.log(sd) - 0.5 * np.log(2 * np.pi)


def regression() -> Peers:
    X, y = study.regression_data(40, np.ones(10))

    def declare(pm: Any) -> None:
        sd = pm.InverseGamma("variance", 2, 2) ** 0.5
        pm.Normal("y", X @ pm.Normal("beta", 0, sd, shape=10), sd, observed=y)

    def from_cube(u: np.ndarray) -> np.ndarray:
        return np.sqrt(2 / special.gammainccinv(2, u[0])) * np.append(1, special.ndtri(u[1:]))

    return Peers(declare, 11, from_cube, lambda x: log_normal(y - X @ x[1:], x[0]).sum())


def schools() -> Peers:
    y, sd = study.SCHOOLS

    def declare(pm: Any) -> None:
        effects = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=8)
        pm.Normal("y", effects, sd, observed=y)

    def from_cube(u: np.ndarray) -> np.ndarray:
        return np.append(5 * np.tan(np.pi / 2 * u[0]), special.ndtri(u[1:]))

    return Peers(
        declare, 10, from_cube, lambda x: log_normal(y - 5 * x[1] - x[0] * x[2:], sd).sum()
    )


def mixture() -> Peers:
    y = study.THREE_GROUPS

    def declare(pm: Any) -> None:
        shares, means = pm.Dirichlet("shares", np.full(3, 2.0)), pm.Normal("means", 0, 5, shape=3)
        pm.NormalMixture("y", shares, means, sigma=1, observed=y)

    def from_cube(u: np.ndarray) -> np.ndarray:
        return np.append(special.betaincinv(2, [4, 2], u[:2]), 5 * special.ndtri(u[2:]))

    def log_likelihood(x: np.ndarray) -> float:
        shares = np.array([x[0], (1 - x[0]) * x[1], (1 - x[0]) * (1 - x[1])])
        terms = log_normal(y - x[2:, None], 1) + np.log(shares)[:, None]
        return float(np.logaddexp.reduce(terms).sum())

    return Peers(declare, 5, from_cube, log_likelihood)


TARGETS = {"regression-11": regression, "non-centred-10": schools, "label-switching-5": mixture}


def ours(target: str) -> Case:
    model, exact = study.build(target)
    return lambda seed: jb.evidence(model, seed=seed).log_z, partial(precision, exact)


def with_pymc(target: str, draws: int) -> Case:
    import pymc as pm

    logging.getLogger("pymc").setLevel(logging.ERROR)
    with pm.Model() as model:
        TARGETS[target]().declare_fn(pm)

    def run(seed: int) -> float:
        options = {"progressbar": False, "compute_convergence_checks": False}
        trace = pm.sample_smc(
            draws, chains=2, model=model, random_seed=seed, return_inferencedata=False, **options
        )
        ends = [stages[-1] for stages in trace.report.log_marginal_likelihood]
        return float(special.logsumexp(ends, b=0.5))

    return run, partial(precision, study.build(target)[1])


def with_dynesty(target: str, sample: str) -> Case:
    import dynesty

    _, dimension, from_cube, log_likelihood = TARGETS[target]()

    def run(seed: int) -> float:
        sampler = dynesty.NestedSampler(
            log_likelihood, from_cube, dimension, sample=sample, rstate=np.random.default_rng(seed)
        )
        sampler.run_nested(print_progress=False)
        return float(sampler.results.logz[-1])

    return run, partial(precision, study.build(target)[1])


def rows() -> Iterator[Row]:
    for target in TARGETS:
        timing = measure(REPEATS, ours, target)
        smc = {
            f"PyMC SMC, 2 x {draws:,}": measure(PEER_REPEATS, with_pymc, target, draws)
            for draws in (2000, 10_000)
        }
        yield Row("E1", f"`{target}`", 10, timing, smc)
        nested = {
            f"dynesty, {sample}": measure(PEER_REPEATS, with_dynesty, target, sample)
            for sample in ("unif", "rwalk")
        }
        yield Row("E1", f"`{target}`", 10, timing, nested)
