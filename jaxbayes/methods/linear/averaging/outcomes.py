"""What each way of averaging leaves for the result to report."""

from typing import NamedTuple, Protocol

import numpy as np

from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.averaging.sums import Sums

DRAWS = (16, 256)
"""The independent sets of draws behind an interval, and the draws in each."""


class Ranking(NamedTuple):
    """The most probable models, best first."""

    masks: np.ndarray
    scores: np.ndarray
    probability: np.ndarray
    se: np.ndarray


class Outcome(Protocol):
    """A posterior over models."""

    sums: Sums
    status: Status
    account: str
    """A phrase on how it was computed."""

    def top(self, count: int) -> Ranking:
        """The most probable models."""

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Models from the posterior, as ``(chain, draw, term)``."""


def spaced_uniforms(rng: np.random.Generator) -> np.ndarray:
    """Independent sets of evenly spaced points, for drawing with less noise."""
    return (np.arange(DRAWS[1]) + rng.random((DRAWS[0], 1))) / DRAWS[1]


def invert(log_weights: np.ndarray, uniforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index that each uniform falls on, and how far through its share it lies."""
    (live,) = np.nonzero(log_weights > log_weights.max() - 50)
    weights = np.exp(log_weights[live] - log_weights.max())
    ends = np.cumsum(weights)
    found = np.minimum(np.searchsorted(ends, uniforms * ends[-1]), len(live) - 1)
    return live[found], np.clip(1 - (ends[found] - uniforms * ends[-1]) / weights[found], 0, 1)
