"""The books' worked examples on counts (Frontiers 2.1 and 12.1; EBEB 2, 4, 13 and 16).

Nothing here is random. Each config takes some of these functions as its methods.
"""

import re

import numpy as np

from jaxbayes.methods import counts, objective, trials

VISITS = [14, 25, 16, 11, 22, 12, 6]
# The book prints the last row as 10, 2, 12, which its total of 72 and Table 12.4 both rule out.
RATINGS = [[17, 4, 8], [5, 12, 0], [10, 3, 13]]


def simulate(key):
    return 0.0


def numbers(text):
    return [int(x) for x in re.findall(r"\d+", text)]


def good(seed, data, *, example):
    if example == "visits":
        found = counts.good_test(VISITS)
        logs = {"log10_bf": found.log_bf, "log10_max_bf": found.max_log_bf}
        logs["minus_log10_p"] = -np.log(found.p_value)
        plain = {x: getattr(found, x) for x in ("chi_square", "p_value", "k_max", "k_mode")}
        return plain | {name: value / np.log(10) for name, value in logs.items()}
    if example == "ratings":
        found = counts.smooth_table(RATINGS)
        return {"alpha": found.alpha, "cell": found.smoothed.ravel()}
    if example == "add two":
        found = counts.smooth_rates(0, 10, median=4, mean_prior=(40, 40))
        lower, upper = found.interval(0.9)
        return {
            "K": found.precision,
            "K_median": found.precision_median,
            "lower": lower,
            "upper": upper,
        }
    found = counts.smooth_rates(numbers(example.removesuffix(" of 20")), 20)
    return {"eta": found.eta, "K": found.precision}


def equilibrium(seed, data, *, genotypes, prior):
    first, mixed, second = numbers(genotypes)
    return {"d": counts.hardy_weinberg(n_AA=first, n_Aa=mixed, n_aa=second, prior=prior).d}


def survey(seed, data, *, n, theta, p, prior):
    return {"coverage": objective.randomised_response_coverage(n, theta, p, prior=prior)}


def phase_two(seed, data, *, cutoff):
    own, strict = (trials.single_arm(35, x, 0.15, 0.35) for x in (cutoff, 10))
    gain = strict.false_negative / own.false_negative
    return {"false_positive": own.false_positive, "power": own.power, "fewer_misses": gain}


def election(seed, data, *, sample):
    found = counts.finite_population(numbers(sample), 100)
    if len(found.counts) > 2:
        return {"runoff": found.runoff.finite, "runoff_if_infinite": found.runoff.infinite}
    at_most, e_value = found.at_most(50), found.e_value(50)
    gap = abs(at_most.finite - at_most.infinite)
    return {"gap": gap, "e_value": e_value.finite, "e_value_if_infinite": e_value.infinite}


def two_rates(seed, data, *, tallies):
    """For one table, its indices. For two sizes, how far apart the indices get over all tables."""
    if len(given := numbers(tallies)) == 4:
        return counts.homogeneity(*given).summary().iloc[0].to_dict()
    found = counts.all_tables(*given)
    pairs = {
        "p_to_likelihood_ratio": found.p_value - found.likelihood_ratio_p,
        "p_to_pearson": found.p_value - found.pearson_p,
        "e_to_asymptotic": found.e_value - found.asymptotic_e,
    }
    return {f"largest_gap_{name}": abs(gaps).max() for name, gaps in pairs.items()}
