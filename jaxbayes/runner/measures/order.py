"""Exact quantiles of more values than fit in memory."""

from collections.abc import Callable, Iterator

import numpy as np

Windows = Callable[[], Iterator[tuple[np.ndarray, np.ndarray]]]
"""Gives all the values, and whether each is used, in arrays of ``(element, replication)``."""

MAX_HELD = 2**20
_DIGIT_BITS = 11
_SIGN = np.uint64(1 << 63)


def quantiles(windows: Windows, count: np.ndarray, q: float) -> tuple[np.ndarray, np.ndarray]:
    """Each element's quantile, interpolated as NumPy does, and its standard error.

    The error is that of the distribution-free 95 % interval between two order statistics.
    """
    step = np.sqrt(q * (1 - q) / np.maximum(count, 1))
    levels = np.clip(q + 1.96 * step * np.array([[-1], [0], [1]]), 0, 1)
    places = levels * np.maximum(count - 1, 0)
    ranks = np.concatenate([np.floor(places), np.ceil(places)]).astype(int)
    select = _by_sorting if count.sum() <= MAX_HELD else _by_digits
    below, above = np.split(select(windows, ranks), 2)
    low, middle, high = np.where(below == above, below, below + (above - below) * (places % 1))
    se = (high - low) / (levels[2] - levels[0]) * step
    return np.where(count > 0, middle, np.nan), np.where(count > 1, se, np.nan)


def _by_sorting(windows: Windows, ranks: np.ndarray) -> np.ndarray:
    kept: list[list[np.ndarray]] = [[] for _ in ranks.T]
    for values, used in windows():
        for parts, row, mask in zip(kept, values, used, strict=True):
            parts.append(row[mask])
    ordered = (np.sort(np.concatenate([*parts, [np.nan]])) for parts in kept)
    return np.transpose([values[own] for values, own in zip(ordered, ranks.T, strict=True)])


def _by_digits(windows: Windows, ranks: np.ndarray) -> np.ndarray:
    """Find each value's bits from the top, counting the next few of them in each pass."""
    ranks, found = ranks.copy(), np.zeros(ranks.shape, np.uint64)
    for known in range(0, 64, _DIGIT_BITS):
        bits = min(_DIGIT_BITS, 64 - known)
        shift = np.uint64(64 - known - bits)
        counts = np.zeros((*ranks.shape, 2**bits), int)
        for values, used in windows():
            for element, (row, mask) in enumerate(zip(values, used, strict=True)):
                leading = _sortable(row[mask]) >> shift
                prefixes = leading >> np.uint64(bits)
                for prefix in np.unique(found[:, element]):
                    digits = (leading[prefixes == prefix] % np.uint64(2**bits)).astype(int)
                    same = found[:, element] == prefix
                    counts[same, element] += np.bincount(digits, minlength=2**bits)
        passed = counts.cumsum(axis=-1) <= ranks[..., None]
        ranks -= (counts * passed).sum(axis=-1)
        found = found << np.uint64(bits) | passed.sum(axis=-1).astype(np.uint64)
    return np.where(found & _SIGN, found ^ _SIGN, ~found).view(float)


def _sortable(values: np.ndarray) -> np.ndarray:
    """Whole numbers in the same order as these floats."""
    bits = values.view(np.uint64)
    return np.where(bits & _SIGN, ~bits, bits | _SIGN)
