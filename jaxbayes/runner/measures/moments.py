"""Smooth functions of means, with delta-method errors, in one pass and in fixed memory."""

import itertools
from collections.abc import Callable

import numpy as np

_COMPLEX_STEP = 1e-20


class Moments:
    """The means and covariances of some terms, for each element.

    Sums are taken about each element's first value, so that a large offset costs no digits.
    """

    def __init__(self, num_terms: int, num_elements: int) -> None:
        self.count = np.zeros(num_elements, int)
        self._origin = np.zeros((num_terms, num_elements))
        self._sums = np.zeros((num_terms, num_elements))
        self._products = np.zeros((num_terms, num_terms, num_elements))

    def add(self, terms: list[np.ndarray], used: np.ndarray) -> None:
        """Each term, and ``used``, has shape ``(element, replication)``."""
        if not self.count.all():
            self._origin = np.where(self.count, self._origin, [first_used(x, used) for x in terms])
        centred = [x - origin[:, None] for x, origin in zip(terms, self._origin, strict=True)]
        if not used.all():
            centred = [np.where(used, x, 0.0) for x in centred]
        self.count += counted(used)
        self._sums += [x.sum(axis=1) for x in centred]
        for i, j in itertools.combinations_with_replacement(range(len(terms)), 2):
            self._products[i, j] += (centred[i] * centred[j]).sum(axis=1)
            self._products[j, i] = self._products[i, j]

    def estimate(self, fn: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """``fn`` of the means, and its standard error. ``fn`` must accept complex numbers."""
        count = self.count
        means = (self._origin * count + self._sums) / count
        covariance = (self._products - self._sums * self._sums[:, None] / count) / (count - 1)
        # The derivative along each term, for a step of that term's own standard deviation.
        scales = np.sqrt(np.maximum(np.diagonal(covariance).T, 0))
        nudges = 1j * _COMPLEX_STEP * np.eye(len(means))[..., None] * scales
        slopes = np.array([fn(means + nudge).imag / _COMPLEX_STEP for nudge in nudges])
        slopes = np.where(scales > 0, slopes / scales, 0.0)
        variance = np.einsum("ie,ije,je->e", slopes, covariance, slopes) / count
        value = fn(means)
        return value, np.where(np.isfinite(value), np.sqrt(np.maximum(variance, 0)), np.nan)


def counted(flags: np.ndarray) -> np.ndarray:
    """How many are true for each element. A flat count is many times quicker than a sum."""
    return np.array([np.count_nonzero(row) for row in flags])


def first_used(values: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Each element's first value that is used, or zero."""
    first = np.arange(len(used)), used.argmax(axis=1)
    return np.where(used[first], values[first], 0.0)
