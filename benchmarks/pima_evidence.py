"""S2: the evidence of the Pima probit. Quality is one over the mean squared error."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import jaxbayes as jb
from benchmarks.harness import Case, Row, measure, measure_in_r, precision
from jaxbayes.data import load
from jaxbayes.methods.regression import probit_model

# By Gauss-Hermite quadrature, which the tests repeat.
EXACT = -201.3729625314
REPEATS = 40


def build(rebuild: bool) -> Case:
    pima = load("pima_te")
    X, y = pima[["glu", "bp", "ped"]].to_numpy(), pima["type"].to_numpy()
    model = probit_model(X, y)
    evidence = jb.evidence
    return (
        lambda seed: evidence(probit_model(X, y) if rebuild else model, seed=seed).log_z,
        partial(precision, EXACT),
    )


def rows() -> Iterator[Row]:
    script = Path(__file__).with_suffix(".R")
    peers = {
        f"R, {kind}": measure_in_r(EXACT, script, kind, REPEATS) for kind in ("normal", "warp3")
    }
    yield Row("S2", "`jb.evidence(model)`", 100, measure(REPEATS, build, False), peers)
    yield Row("S2", "the same, building the model too", 100, measure(REPEATS, build, True), peers)
