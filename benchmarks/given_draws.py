"""S3: the evidence from given draws, of a skewed density in 100 dimensions."""

import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import jax.numpy as jnp
import numpy as np

import jaxbayes as jb
from benchmarks.harness import Case, Row, measure, measure_in_r, precision

DIMENSION = 100
SHAPE = 20
NUM_DRAWS = 4000
REPEATS = 150


def log_density(params: dict[str, jnp.ndarray]) -> jnp.ndarray:
    return jnp.sum(SHAPE * params["x"] - jnp.exp(params["x"]) - math.lgamma(SHAPE))


def build(files: list[Path]) -> Case:
    model = jb.Model(log_density, {"x": np.zeros(DIMENSION)})

    def run(repeat: int) -> float:
        draws = np.fromfile(files[repeat]).reshape(NUM_DRAWS, DIMENSION)
        return jb.evidence(model, draws={"x": draws}, seed=repeat).log_z

    return run, partial(precision, 0.0)


def rows() -> Iterator[Row]:
    rng, script = np.random.default_rng(0), Path(__file__).with_suffix(".R")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{repeat:04}") for repeat in range(REPEATS + 1)]
        for file in files:
            np.log(rng.gamma(SHAPE, size=(NUM_DRAWS, DIMENSION))).tofile(file)
        peers = {
            f"R, {method}": measure_in_r(0.0, script, method, folder, DIMENSION, SHAPE)
            for method in ("normal", "warp3")
        }
        ours = measure(REPEATS, build, files)
    yield Row("S3", "100 dimensions, 4,000 draws: squared error", 10, ours, peers, "quality")
    yield Row("S3", "the same: time", 1, ours, peers, "rate")
