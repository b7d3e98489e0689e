"""S12: S1, S4, S5 and S7 on one accelerator, against two CPU cores and against stock JAX there.

Quality is the amount of work, so each side gets a size that keeps its hardware busy.
"""

from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from benchmarks import many_regressions, mixture_em, model_averaging, probit_kernel, stock
from benchmarks.harness import Case, Row, Unavailable, measure, on_cpu
from jaxbayes.methods import mixtures

SAMPLE_SIZE = 300


def probit(side: str) -> Case:
    size = (2_000, 10, 20_000 if side == "cpu" else 500_000)
    return probit_kernel.build("JAX" if side == "stock" else "ours", size, False)


def regressions(side: str) -> Case:
    job = ("logit", 64 if side == "cpu" else 4096, 200, 5)
    return many_regressions.build(job, many_regressions.PEERS[1] if side == "stock" else None)


def em(side: str) -> Case:
    rng = np.random.default_rng(0)
    shape = (256 if side == "cpu" else 16_384, SAMPLE_SIZE)
    ys = rng.normal(size=shape) + 3 * (rng.random(shape) < 0.25)
    tolerance = mixture_em.MCLUST_TOLERANCE * SAMPLE_SIZE

    def run(_: int) -> Any:
        if side == "stock":
            return stock.mixtures(ys, tolerance)
        return mixtures.select_many(ys, criteria=["bic"], num_starts=1, tolerance=tolerance)

    return run, lambda _: len(ys)


def enumeration(side: str) -> Case:
    p = {"cpu": 26, "stock": 22, "ours": 32}[side]
    data = model_averaging.table("growth_fls", p)

    def run(_: int) -> Any:
        if side == "stock":
            return stock.inclusion(data.iloc[:, 1:].to_numpy(float), data["y"].to_numpy(float))
        return model_averaging.inclusion(data, method="exact")

    return run, lambda _: 2**p


JOBS = {
    "Probit terms": probit,
    "Effective draws of logit regressions": regressions,
    "Mixture EM at mclust's stopping rule": em,
    "Linear models enumerated": enumeration,
}


def rows() -> Iterator[Row]:
    if jax.default_backend() == "cpu":
        raise Unavailable("It needs a GPU or a TPU.")
    for name, job in JOBS.items():
        repeats = 25 if job is probit else 3
        ours = measure(repeats, job, "ours")
        with on_cpu(2):
            two_cores = measure(repeats, job, "cpu")
        yield Row("S12", name, 50, ours, {"Ours on two cores": two_cores})
        yield Row("S12", name, 2, ours, {"Stock JAX": measure(repeats, job, "stock")})
