"""S7 and S8: inclusion probabilities by enumeration and by sampling, against R's BMS.

Both sides use g = n and equally likely models, on one core.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Case, Row, Timing, measure, on_cores, precision, run_in_r

PRIORS: dict[str, Any] = {"prior": "g", "model_prior": "uniform"}
BMS_STEPS = 200_000
GIGABYTE = Timing(np.nan, np.nan, 1000, 1)


def table(name: str, p: int) -> pd.DataFrame:
    """The response, and then the first ``p`` predictors."""
    from jaxbayes.data import load

    data = load(name).select_dtypes("number")
    return data[["y", *data.columns.drop("y")[:p]]]


def inclusion(data: pd.DataFrame, **options: Any) -> np.ndarray:
    from jaxbayes.methods import linear

    return linear.average(data.iloc[:, 1:], data["y"], **PRIORS, **options).inclusion


def bms(data: pd.DataFrame, sampler: str, steps: int, repeats: int) -> tuple[Timing, np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        data.to_csv(path := Path(scratch, "data.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        seconds, megabytes, *found = run_in_r(script, path, sampler, steps, repeats)
    return Timing(seconds[0], float(np.median(seconds)), megabytes.max(), 1), np.transpose(found)


def enumerating(name: str, p: int, expected: np.ndarray | None) -> Case:
    data = table(name, p)

    def quality(results: list[Any]) -> float:
        if expected is not None:
            np.testing.assert_allclose(results[-1], expected, atol=1e-8)
        return 1

    return lambda repeat: inclusion(data, method="exact"), quality


def sampling(reference: np.ndarray) -> Case:
    data = table("growth_fls", 41)
    return lambda seed: inclusion(data, seed=seed), lambda found: precision(reference, found)


def enumeration_rows() -> list[Row]:
    found = []
    with on_cores(1):
        for name, p in [("uscrime", 15), ("growth_fls", 20)]:
            peer, expected = bms(table(name, p), "enumerate", 0, 3)
            ours = measure(9, enumerating, name, p, expected[0])
            found.append(Row("S7", f"`{name}`, {p} predictors", 400, ours, {"BMS": peer}))
        ours = measure(1, enumerating, "growth_fls", 30, None)
    scaled = Timing(np.nan, peer.warm_seconds * 2**10, np.nan, 1)
    return [
        *found,
        Row("S7", "`growth_fls`, 30 predictors", 400, ours, {"BMS, scaled up from 20": scaled}),
        Row("S7", "the same: memory", 1, ours, {"1 GB": GIGABYTE}, "thrift"),
    ]


def sampling_rows() -> list[Row]:
    data, peers = table("growth_fls", 41), {}
    reference = inclusion(data, seed=1000, target_se=0.0004, max_steps=10**7)
    with on_cores(1):
        ours = measure(20, sampling, reference)
        for sampler in ("bd", "rev.jump"):
            timing, found = bms(data, sampler, BMS_STEPS, 8)
            # The reference is ours, so the peer's own spread must explain its distance from it.
            assert 1 / precision(reference, found) < 1.5 * found.var(axis=0, ddof=1).mean()
            peers[f"BMS, {sampler}"] = timing._replace(quality=precision(reference, found))
    return [Row("S8", "`growth_fls`, 41 predictors", 50, ours, peers)]
