"""S10: a study through the runner, against the same study as one ``jit(vmap(...))``."""

import os
import runpy
import tempfile
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxbayes as jb
from benchmarks.harness import Case, Row, Timing, measure, on_cores

STUDIES = Path(__file__).with_name("studies")
ROUNDS = 5
# The study, the sample size, the number of cells and the replications in each.
JOBS = [
    ("means", 20, 2, 3_000_000),
    ("t_test", 100, 4, 500_000),
    ("t_test", 100, 200, 10_000),
    ("logistic", 200, 2, 30_000),
    ("metropolis", 5, 2, 10_000),
]
MEASURES = {
    "bias": {"kind": "bias", "of": "mean", "truth": "effect"},
    "median": {"kind": "median", "of": "mean"},
    "cover": {"kind": "coverage", "of": "mean", "se": "se", "truth": "effect"},
}


def run(name: str, n: int, cells: int, replications: int, **more: Any) -> float:
    """The seconds from the end of compilation until every measure is computed."""
    stamps: dict[str, float] = {}

    def progress(phase: str, done: int, total: int) -> None:
        stamps.setdefault(phase, time.perf_counter())
        stamps["end"] = time.perf_counter()

    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "study.yaml")
        config.write_text(f"study: {STUDIES / name}.py\nreplications: {replications}")
        overrides = {"grid": {"n": n, "effect": np.linspace(0, 1, cells).tolist()}} | more
        jb.run_study(config, Path(scratch, "out"), overrides=overrides, progress=progress)
    return stamps["end"] - stamps["Running"]


def ours(*job: Any) -> Case:
    # As the command does.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    return lambda repeat: run(*job), lambda seconds: float(np.median(seconds[1:]))


def summarised(replications: int) -> Case:
    return lambda repeat: run("t_test", 20, 1, replications, measures=MEASURES), len


def by_hand(name: str, n: int, cells: int, replications: int) -> Case:
    study = runpy.run_path(str(STUDIES / f"{name}.py"))

    def one(key: jax.Array, effect: float) -> Any:
        data_key, method_key = jax.random.split(key)
        return study["analyse"](method_key, study["simulate"](data_key, n=n, effect=effect))

    @jax.jit
    def cell(key: jax.Array, effect: float) -> Any:
        outputs = jax.vmap(one, (0, None))(jax.random.split(key, replications), effect)
        return jax.tree.map(lambda x: (x.mean(axis=0), x.std(axis=0)), outputs)

    def whole(repeat: int) -> Any:
        keys = jax.random.split(jax.random.key(repeat), cells)
        return [
            jax.device_get(cell(*pair)) for pair in zip(keys, np.linspace(0, 1, cells), strict=True)
        ]

    return whole, len


def timed(job: tuple[Any, ...], cores: int) -> Timing:
    """Start-up aside, on this many cores."""
    with on_cores(cores):
        timing = measure(1, ours, *job)
    return timing._replace(warm_seconds=timing.quality, quality=1)


def medians(job: tuple[Any, ...]) -> dict[str, Timing]:
    """The sides take turns, because a shared machine's speed drifts."""
    every = len(os.sched_getaffinity(0))
    counts = {every, 1, 2} if jax.default_backend() == "cpu" else {every}
    rounds = [
        {"hand": measure(1, by_hand, *job)} | {str(count): timed(job, count) for count in counts}
        for _ in range(ROUNDS)
    ]
    sides = {name: Timing(*np.median([x[name] for x in rounds], axis=0)) for name in rounds[0]}
    return sides | {"all": sides[str(every)]}


def rows() -> list[Row]:
    found = []
    for job in JOBS:
        label, sides = "`{}`, n = {}, {} cells of {:,}".format(*job), medians(job)
        found.append(Row("S10", label, 0.91, sides["all"], {"`jit(vmap)`": sides["hand"]}, "rate"))
        if "1" in sides and "2" in sides:
            one = {"one core": sides["1"]}
            found.append(Row("S10", "the same, on two cores", 1.7, sides["2"], one, "rate"))
    large, small = (measure(1, summarised, count) for count in (10**7, 10**6))
    return [*found, Row("S10", "memory at 10⁷ replications", 0.67, large, {"10⁶": small}, "thrift")]
