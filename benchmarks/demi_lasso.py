"""L2: the cross-validated lasso and sparse Bayesian learning, against glmnet and scikit-learn.

The lassos share their ten folds, and each tries up to 100 penalties. Sparse Bayesian learning
estimates the noise, as ARDRegression does. Accuracy is the expected squared error of a prediction.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Case, Row, Timing, measure, run_in_r

# Rows, columns and repeats.
SIZES = [(200, 20, 15), (100_000, 100, 2)]
CORRELATION, NOISE_SD = 0.5, 3.0


def truth(p: int) -> tuple[np.ndarray, np.ndarray]:
    """The slopes, a fifth of them not zero, and the columns' covariance."""
    places = np.arange(p)
    return (places % 5 == 0) * np.linspace(2, 0.1, p), CORRELATION ** abs(places[:, None] - places)


def data(n: int, p: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng, (slopes, covariance) = np.random.default_rng(2010), truth(p)
    x = rng.normal(size=(n, p)) @ np.linalg.cholesky(covariance).T
    return x, x @ slopes + NOISE_SD * rng.normal(size=n), np.arange(n) % 10


def accuracy(results: list[Any]) -> float:
    slopes, covariance = truth(len(results[-1]))
    error = results[-1] - slopes
    return float(1 / (NOISE_SD**2 + error @ covariance @ error))


def ours(name: str, n: int, p: int) -> Case:
    from jaxbayes.methods import linear

    x, y, folds = data(n, p)

    def run(repeat: int) -> np.ndarray:
        if name == "Lasso":
            return linear.lasso(x, y, folds=folds).slopes
        return linear.sparse_bayes(x, y, noise="estimate").slopes

    return run, accuracy


def scikit_learn(name: str, n: int, p: int) -> Case:
    from sklearn.linear_model import ARDRegression, LassoCV
    from sklearn.model_selection import PredefinedSplit

    x, y, folds = data(n, p)
    model = LassoCV(cv=PredefinedSplit(folds)) if name == "Lasso" else ARDRegression()
    return lambda repeat: model.fit(x, y).coef_, accuracy


def glmnet(n: int, p: int, repeats: int) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        table, out = Path(scratch, "data"), Path(scratch, "out")
        np.column_stack(data(n, p)).T.tofile(table)
        seconds, megabytes = run_in_r(Path(__file__).with_suffix(".R"), table, n, p, out, repeats)
        quality = accuracy([np.loadtxt(out)])
    return Timing(seconds[0], float(np.median(seconds[1:])), megabytes.max(), quality)


def rows() -> list[Row]:
    found = []
    for name, peer in [("Lasso", "LassoCV"), ("Sparse Bayesian learning", "ARDRegression")]:
        for n, p, repeats in SIZES:
            timing = measure(repeats, ours, name, n, p)
            peers = {peer: measure(repeats, scikit_learn, name, n, p)}
            if name == "Lasso":
                peers["cv.glmnet"] = glmnet(n, p, repeats)
            ratio = max(other.quality for other in peers.values()) / timing.quality
            job = f"{name}, {n:,} x {p}: {ratio:.3f} times the best peer's error"
            found.append(Row("L2", job, 3, timing, peers))
    return found
