"""Sample sizes for a follow-up to a study of children's tolerance of pain (Frontiers 8.2).

The pilot's data are not public. This has its layout and missed visits, with invented effects.
"""

import itertools
from functools import cache

import numpy as np
import pandas as pd

from jaxbayes.methods import trials

SIZES = [20, 30, 37, 38, 39, 40, 50]
MISSED = [3, 2, 2, 2, 1, 1] + [0] * 58
# On the log of the seconds, for each coping style under each advice.
EFFECTS = {
    ("attends", "attend"): 0.1,
    ("distracts", "attend"): -0.25,
    ("distracts", "distract"): 0.4,
}
STYLES = ("attends", "distracts")


def simulate(key):
    return 0.0


def layout(children, before, after):
    rows = [
        (number, style, advice if visit >= before else "(none yet)")
        for number, (style, advice) in enumerate(children)
        for visit in range(before + after)
    ]
    return pd.DataFrame(rows, columns=["child", "style", "advice"])


def pilot():
    kinds = itertools.cycle(itertools.product(STYLES, ("attend", "distract", "neither")))
    table, rng = layout(itertools.islice(kinds, 64), 3, 1), np.random.default_rng(0)
    effects = [EFFECTS.get(pair, 0) for pair in zip(table["style"], table["advice"], strict=True)]
    noise = rng.normal(0, 0.6, 64)[table["child"]] + rng.normal(0, 0.4, len(table))
    table["y"] = 3.1 + 0.4 * (table["style"] == "distracts") + effects + noise
    return table[table.groupby("child").cumcount() < 4 - np.array(MISSED)[table["child"]]]


@cache
def simulated(replication, design):
    plan = layout(itertools.product(STYLES, ("attend", "distract")), *map(int, design.split("-")))
    formulas = "y ~ style + (1 | child)", "y ~ style + style:advice + (1 | child)"
    options = {"observed": "style", "num_trials": 1000, "seed": replication}
    return trials.longitudinal_design(*formulas, pilot(), plan, SIZES, **options).summary()


def analyse(seed, data, *, replication, design, n):
    if design == "as printed":
        shares, runs = (
            np.array([67, 71, 81, 78, 79, 88, 88]) / 100,
            [100, 100, 100, 1200, 800, 100, 100],
        )
        return {"null_3": trials.logistic_smooth(SIZES, shares, runs)[SIZES.index(n)]}
    if design == "missed visits":
        return trials.missingness(MISSED, 4).summary().iloc[0].to_dict()
    return (
        simulated(replication, design)
        .drop(columns=["cutoff_se", "power_se", "se"])
        .loc[n]
        .to_dict()
    )
