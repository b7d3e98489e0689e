"""Arithmetic on counts that may be zero or in the billions, in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

_STIRLING_FROM = 1e3


def log_rising_ratio(base: Any, count: Any) -> np.ndarray:
    """``log(Gamma(base + count) / (Gamma(base) base^count))``, which tends to 0 for a huge base."""
    base, count = np.broadcast_arrays(base, count)
    found, is_huge = np.empty(base.shape), base > _STIRLING_FROM
    x, n = base[is_huge], count[is_huge]
    found[is_huge] = (x + n - 0.5) * np.log1p(n / x) - n - n / x / (12 * (x + n))
    x, n = base[~is_huge], count[~is_huge]
    found[~is_huge] = special.gammaln(x + n) - special.gammaln(x) - n * np.log(x)
    return found


def log_rising(base: Any, count: Any) -> np.ndarray:
    """``log(Gamma(base + count) / Gamma(base))``, with rounding in proportion to ``count``."""
    return log_rising_ratio(base, count) + count * np.log(base)


def first(holds_fn: Callable[[np.ndarray], np.ndarray], low: Any, high: Any) -> np.ndarray:
    """The least whole number from ``low`` at which a condition has come to hold, or else ``high``.

    The condition's value at ``high`` is not read.
    """
    low, high = np.broadcast_arrays(low, high)
    while (is_open := low < high).any():
        middle = (low + high) // 2
        holds = holds_fn(middle) | ~is_open
        low, high = np.where(holds, low, middle + 1), np.where(holds, middle, high)
    return low


def compositions(total: int, parts: int) -> np.ndarray:
    """Every way to split a count, as rows."""
    rows = np.array([[total]])
    for _ in range(parts - 1):
        owner, taken = ragged_ranges(rows[:, -1] + 1)
        rows = np.column_stack([rows[owner, :-1], taken, rows[owner, -1] - taken])
    return rows


def ragged_ranges(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ranges from zero of these lengths, end to end: each entry's range, and its value."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]


def at_least(count: Any, trials: Any, rate: Any) -> np.ndarray:
    """A binomial's upper tail, which includes ``count``."""
    tail = special.betainc(np.maximum(count, 1), np.maximum(trials + 1 - count, 1), rate)
    return np.select([count <= 0, count > trials], [1, 0], tail)[()]
