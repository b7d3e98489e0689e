"""S2: the evidence of the Pima probit. Quality is one over the mean squared error."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import jaxbayes as jb
from benchmarks.harness import Case, Row, Timing, measure
from jaxbayes.data import load
from jaxbayes.methods.regression import probit_model

# By Gauss-Hermite quadrature, which the tests repeat.
EXACT = -201.3729625314
REPEATS = 40


def precision(estimates: Any) -> float:
    return float(1 / np.mean((np.asarray(estimates) - EXACT) ** 2))


def build(rebuild: bool) -> Case:
    pima = load("pima_te")
    X, y = pima[["glu", "bp", "ped"]].to_numpy(), pima["type"].to_numpy()
    model = probit_model(X, y)
    evidence = jb.evidence
    return (
        lambda seed: evidence(probit_model(X, y) if rebuild else model, seed=seed).log_z,
        precision,
    )


def in_r(method: str) -> Timing:
    if shutil.which("Rscript") is None:
        raise SystemExit("S2 needs R. On Debian: apt install r-cran-mcmcpack r-cran-bridgesampling")
    command = ["Rscript", str(Path(__file__).with_suffix(".R")), method, str(REPEATS)]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    seconds, estimates, megabytes = np.loadtxt(output.splitlines(), unpack=True)
    return Timing(seconds[0], float(np.median(seconds[1:])), megabytes.max(), precision(estimates))


def rows() -> Iterator[Row]:
    peers = {f"R, {method}": in_r(method) for method in ("normal", "warp3")}
    yield Row("S2", "`jb.evidence(model)`", 100, measure(REPEATS, build, False), peers)
    yield Row("S2", "the same, building the model too", 100, measure(REPEATS, build, True), peers)
