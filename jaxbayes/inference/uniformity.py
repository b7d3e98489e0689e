"""An exact test that ranks are uniform, by a simultaneous band around their ECDF.

The statistic is the smallest two-sided binomial p-value of the ECDF at any rank (Sailynoja,
Burkner and Vehtari 2022). Its distribution comes from a recursion, with no simulation.
"""

from functools import lru_cache

import numpy as np
from scipy import stats

NUM_RANKS = 100
"""A rank is a whole number below this."""

_SHARES = np.arange(1, NUM_RANKS + 1) / NUM_RANKS
# Below this the recursion's answer is lost in rounding, and the union bound takes its place.
_TINY = 1e-11


def counts_up_to(ranks: np.ndarray) -> np.ndarray:
    """How many of the ranks are at most 0, at most 1, and so on."""
    return np.cumsum(np.bincount(ranks, minlength=NUM_RANKS))


def p_value(ranks: np.ndarray) -> float:
    """The probability that independent uniform ranks stray at least as far as these."""
    smallest = float(_pointwise(counts_up_to(ranks), len(ranks), _SHARES).min())
    return _escape_probability(len(ranks), smallest)


def band(count: int, alpha: float) -> np.ndarray:
    """The least and greatest `counts_up_to` that leave the `p_value` above ``alpha``."""
    low, high = alpha / NUM_RANKS, 1.0
    for _ in range(40):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if _escape_probability(count, middle) <= alpha else (low, middle)
    return _limits(count, low)


def histogram_band(count: int, num_bins: int, alpha: float) -> tuple[float, float]:
    """Counts that all bins stay between, with probability at least ``1 - alpha``."""
    return stats.binom.interval(1 - alpha / num_bins, count, 1 / num_bins)


def _pointwise(counts: np.ndarray, count: int, shares: np.ndarray) -> np.ndarray:
    tails = stats.binom.cdf(counts, count, shares), stats.binom.sf(counts - 1, count, shares)
    return 2 * np.minimum(*tails)


def _limits(count: int, level: float) -> np.ndarray:
    """The range of counts, at each rank, whose pointwise p-value is above ``level``."""
    # The margin puts a count that attains the level outside, whatever the rounding.
    tail = level / 2 * (1 + 1e-9)
    return np.array(
        [stats.binom.ppf(tail, count, _SHARES), count - stats.binom.ppf(tail, count, 1 - _SHARES)],
        dtype=int,
    )


@lru_cache(maxsize=4096)
def _escape_probability(count: int, level: float) -> float:
    """The probability that some pointwise p-value is at most ``level``.

    The counts of the ranks are independent Poisson variables, conditioned on their total.
    """
    if level < _TINY or level >= 1:
        return min(1.0, NUM_RANKS * level)
    lower, upper = _limits(count, level)
    steps = stats.poisson.pmf(
        np.arange(np.max(upper - np.append(0, lower[:-1])) + 1), count / NUM_RANKS
    )
    inside, offset = np.ones(1), 0
    for least, most in zip(lower, upper, strict=True):
        inside, offset = np.convolve(inside, steps)[least - offset : most - offset + 1], least
    return float(np.clip(1 - inside[0] / stats.poisson.pmf(count, count), level / 2, 1))
