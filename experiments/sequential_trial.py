"""The lung cancer trial of Frontiers 8.1: its conventional plan, and the Bayesian design.

A replication searches for the boundaries afresh, and then runs 2,000 new trials for each truth.
"""

from functools import cache

import numpy as np

from jaxbayes.methods import trials

MEDIANS, ACCRUAL, EVENTS = (4, 8), 2, (25, 50, 75, 87, 100, 112, 122)
# Our copy of the book lacks the first four times. These give all three of its printed fits.
TIMES = [0.5, 1.5, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 18]
SURVIVAL = [0.975, 0.95, 0.7, 0.6, 0.5, 0.43, 0.375, 0.3, 0.25, 0.2, 0.175, 0.1, 0.05]


def simulate(key):
    return 0.0


def plan(seed, data, *, part):
    bounds = trials.spending_bounds([1, 2, 3])
    if part == "cut-offs":
        return {"z": bounds.efficacy}
    if not part.endswith("a month"):
        fit = trials.fit_survival_points(TIMES, SURVIVAL, part)
        return {
            "shape": fit.shape,
            "scale": fit.scale,
            "log_scale": np.log(fit.scale),
            "D": fit.squared_error,
        }
    found = trials.accrual_range(bounds.events(2), float(part.split()[0]), MEDIANS)
    times, patients = (
        (found.least_time, found.most_time),
        (found.least_patients, found.most_patients),
    )
    return {"months": np.linspace(*times, 3), "patients": np.linspace(*patients, 3)}


@cache
def designed(replication):
    return trials.sequential_design(MEDIANS, ACCRUAL, EVENTS, seed=replication).rule


@cache
def simulated(replication, hazard, medians):
    truth = trials.fit_survival_points(TIMES, SURVIVAL, hazard).hazard
    return designed(replication).simulate(truth, medians, num_trials=2000, seed=replication)


def compare(seed, data, *, replication, hazard, design):
    null, other = (simulated(replication, hazard, x)[design] for x in ((4, 4), MEDIANS))
    found = {"size": np.mean(null.verdict != 0), "power": np.mean(other.verdict > 0)}
    for name, own in [("null", null), ("effect", other)]:
        found[f"n_{name}"] = own.patients.mean()
        found[f"quantiles_{name}"] = np.quantile(own.patients, [0.025, 0.25, 0.5, 0.75, 0.975])
    return found
