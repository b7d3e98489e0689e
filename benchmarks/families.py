"""``python -m benchmarks.families [NAME ...]``: simulation-based calibration of the families.

Each is calibrated under its default priors and with the samplers that `regression.fit` tries, on 60
rows with two predictors and an offset. The exit status says whether all passed.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
import pandas as pd

import jaxbayes as jb
from jaxbayes.methods import regression
from jaxbayes.methods.regression.analysis import Analysis

ROWS, REPLICATIONS, NUM_DRAWS = 60, 200, 500


def table() -> pd.DataFrame:
    """The responses here only set the priors' scale and the limits of follow-up."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": rng.normal(5, 2, ROWS), "b": rng.integers(2, size=ROWS)})
    data["known"], data["set"] = rng.normal(0, 0.3, ROWS), np.arange(ROWS) // 3
    data["hit"], data["case"] = rng.random(ROWS) < 0.6, np.arange(ROWS) % 3 == 0
    data["count"], data["share"] = rng.integers(7, size=ROWS), rng.beta(2, 3, ROWS)
    data["time"] = rng.exponential(3, ROWS)
    data["entry"] = data["time"] * rng.random(ROWS) * (rng.random(ROWS) < 0.3)
    return data


def formula(family: regression.Family) -> str:
    """The most general form that the family reads."""
    terms = "a + b + offset(known)"
    if "strata" in family.roles:
        return f"case ~ {terms} + strata(set)"
    if "start" in family.roles:
        return f"Surv(entry, time, hit) ~ {terms}"
    if "event" in family.roles:
        return f"Surv(time, hit) ~ {terms}"
    if "trials" in family.roles:
        return f"cbind(hit, 1 - hit + b) ~ {terms}"
    return f"{'count' if family.discrete else 'share'} ~ {terms}"


def representable(posed: regression.Regression) -> Callable[..., Any]:
    """Leave out a data set in which a proportion rounds to 0 or 1, or a time to its start.

    Those are not draws of the model. A rule that reads only the data leaves the ranks uniform.
    """

    def simulate(key: Any, params: Any, data: Any) -> Any:
        rows = posed.simulate(key, params, data)
        y, is_rounded = rows["y"], False
        if posed.density.family.name == "beta":
            is_rounded = jnp.minimum(y, 1 - y) < 1e-14
        elif "start" in data:
            is_rounded = y < data["start"] * (1 + 1e-9)
        return rows | {"y": jnp.where(is_rounded, jnp.nan, y)}

    return simulate


def main() -> None:
    warnings.simplefilter("ignore", jb.ReliabilityWarning)
    print("| Family | p | Unreliable | Failed | |\n|---|---|---|---|---|")
    passed = True
    for name in sys.argv[1:] or regression.FAMILIES:
        posed = regression.model(formula(regression.FAMILIES[name]), table(), name)
        # The test's false-alarm rate is 1 % over all the families together.
        options = {"alpha": 0.01 / len(regression.FAMILIES), "num_draws": NUM_DRAWS}
        options["method"] = Analysis.of(posed, 0).methods
        found = jb.sbc(posed.model, REPLICATIONS, simulate=representable(posed), **options)
        counts = f"{found.p_value:.2g} | {found.num_unreliable} | {found.num_failed}"
        print(f"| {name} | {counts} | {'passed' if found.passed else 'FAILED'} |", flush=True)
        passed &= found.passed
    sys.exit(not passed)


if __name__ == "__main__":
    main()
