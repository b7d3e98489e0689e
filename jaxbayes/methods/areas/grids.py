"""Quadrature over the log of a variance, and the mixtures that result, in NumPy or JAX."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxbayes.core.either import namespace, repeat
from jaxbayes.inference import quadrature

_NODES, _REACH = 161, 50.0
_BISECTIONS = 40


class Summary(NamedTuple):
    """For each target: its posterior mean, sd and equal-tailed limits."""

    mean: Any
    sd: Any
    lower: Any
    upper: Any


def peak(log_fn: Callable[[Any], Any], low: Any, high: Any) -> Any:
    """Where a function of a vector of points is largest in this range."""
    return quadrature.highest(log_fn, low[None], high[None])[0]


def around(centre: Any, count: int) -> quadrature.Rule:
    """For a posterior from this many areas, whose tails may fall only as ``exp(-t / 2)``."""
    return quadrature.spread(centre, min(4 / count**0.5, 2.0), _REACH, _REACH, _NODES)


def normalised(log_weights: Any) -> Any:
    """Along the first axis."""
    weights = namespace(log_weights).exp(log_weights - log_weights.max(axis=0))
    return weights / weights.sum(axis=0)


def summarise(
    weights: Any,
    means: Any,
    scales: Any,
    level: float,
    cdf_fn: Callable[[Any], Any],
    variance: float,
) -> Summary:
    """Of mixtures along the first axis. ``cdf_fn`` and ``variance`` are a standard component's."""
    xp, tails = namespace(weights, means), np.array([[1 - level], [1 + level]]) / 2
    mean = (weights * means).sum(axis=0)
    sd = (weights * (variance * scales**2 + (means - mean) ** 2)).sum(axis=0) ** 0.5
    # Markov's inequality brackets the limits, even where a variance is infinite.
    reach = (weights * (variance**0.5 * scales + abs(means - mean))).sum(axis=0) / tails[0]

    def halve(step: Any, limits: Any) -> Any:
        below = (weights[:, None] * cdf_fn((limits - means[:, None]) / scales[:, None])).sum(axis=0)
        return limits + xp.where(below < tails, reach, -reach) / 2.0 ** (step + 1)

    return Summary(mean, sd, *repeat(_BISECTIONS, halve, xp.stack([mean, mean])))
