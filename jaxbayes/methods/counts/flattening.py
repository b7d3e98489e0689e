"""Good's test of equal probabilities, with the smoothing that it implies (*Frontiers* 12.1.1).

The alternative is a symmetric Dirichlet prior of weight ``k``, and ``log k`` has a Cauchy prior.
"""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import jax
import numpy as np
from scipy import special

from jaxbayes.core.errors import InputError
from jaxbayes.inference import quadrature
from jaxbayes.methods import checks
from jaxbayes.methods.discrete import log_rising_ratio
from jaxbayes.methods.figures import Figures, in_parts

# Likelihoods have levelled off long before these logs of a weight.
LOG_WEIGHT_LIMIT = 200.0
_ELEMENTS_AT_ONCE = 2**21


@dataclass(frozen=True, repr=False, eq=False)
class GoodTest(Figures):
    """The evidence against equal probabilities. ``k`` has no posterior mean.

    Attributes
    ----------
    log_bf, max_log_bf
        Natural logs: averaged over the prior, and at ``k_max``, which may be 0 or infinite.
    k_mode
        Where the posterior density of ``log k`` is highest.
    probabilities
        The posterior mean of each category's probability.
    """

    log_bf: Any
    max_log_bf: Any
    k_max: Any
    k_mode: Any
    k_median: Any
    chi_square: Any
    p_value: Any
    _: KW_ONLY
    probabilities: np.ndarray
    counts: np.ndarray

    def log_bf_at(self, k: Any) -> np.ndarray:
        """The log Bayes factor for each of some fixed weights, along a new last axis."""
        return _log_bf(self.counts, np.log(checks.numbers("k", k, 0)).ravel())


def good_test(counts: Any, *, median: float = 1.0, scale: float = 1.0) -> GoodTest:
    """Test whether the categories along the last axis are equally likely.

    Parameters
    ----------
    median, scale
        The prior median of ``k``, and the distance from it to each quartile on the log scale.
    """
    counts = checks.tallies("counts", counts)
    median, scale = check_log_cauchy(median, scale)
    if counts.ndim == 0 or counts.shape[-1] < 2:
        raise InputError("counts needs two or more categories along its last axis.")
    cells, total = counts.shape[-1], counts.sum(axis=-1, keepdims=True)
    low, high = weight_range(-np.log(cells) - 6, np.log1p(total.max()) + 8, median, scale)
    rule = quadrature.wide(low, high, min(scale / 4, 0.6 / cells**0.5))
    width = max(1, _ELEMENTS_AT_ONCE // (cells * len(rule.nodes)))
    found = in_parts(partial(_figures, rule, median, scale), counts.reshape(-1, cells), width)
    *figures, pull = jax.tree.map(lambda x: x.reshape(counts.shape[:-1])[()], found)
    chi_square = ((counts - total / cells) ** 2 * cells / np.maximum(total, 1)).sum(axis=-1)
    pull = np.asarray(pull)[..., None]
    figures += [chi_square, special.chdtrc(cells - 1, chi_square)]
    return GoodTest(
        *figures,
        probabilities=pull / cells + (1 - pull) * counts / np.maximum(total, 1),
        counts=counts,
        notes=("A positive log_bf favours unequal probabilities.",),
    )


def repeat_rate_prior(lower: float, upper: float, categories: int) -> dict[str, float]:
    """``median`` and ``scale``, from quartiles of the chance that two draws share a category."""
    least = 1 / checks.count("categories", categories, 2)
    lower = checks.number("lower", lower, least, 1)
    rates = np.array([lower, checks.number("upper", upper, lower, 1)])
    high, low = np.log((1 - rates) / (categories * rates - 1))
    return {"median": float(np.exp((low + high) / 2)), "scale": float((high - low) / 2)}


def check_log_cauchy(median: Any, scale: Any) -> tuple[float, float]:
    """The prior of a weight, within the range that the quadrature resolves."""
    return checks.number("median", median, 1e-12, 1e12), checks.number("scale", scale, 0.01, 20)


def weight_range(low: float, high: float, median: float, scale: float) -> tuple[float, float]:
    """The logs of a weight over which the likelihood varies, widened to hold the prior's peak."""
    return min(low, np.log(median) - 4 * scale), max(high, np.log(median) + 4 * scale)


def log_cauchy(x: Any, median: float, scale: float) -> Any:
    """The log prior density of the log of a weight."""
    return -np.log(np.pi * scale) - np.log1p(((x - np.log(median)) / scale) ** 2)


def weight_at(x: np.ndarray) -> np.ndarray:
    """``exp(x)``, kept finite and positive."""
    return np.exp(np.clip(x, -LOG_WEIGHT_LIMIT, LOG_WEIGHT_LIMIT))


def _log_bf(counts: np.ndarray, log_k: np.ndarray) -> np.ndarray:
    k, total = weight_at(log_k), counts.sum(axis=-1)
    if k.ndim > 1:
        each = log_rising_ratio(k[:, None], counts[..., None])
        return each.sum(axis=1) - log_rising_ratio(counts.shape[-1] * k, total[:, None])

    def by_value(base: np.ndarray, values: np.ndarray) -> np.ndarray:
        distinct, places = np.unique(values, return_inverse=True)
        return log_rising_ratio(base, distinct[:, None])[places.reshape(values.shape)]

    return by_value(k, counts).sum(axis=-2) - by_value(counts.shape[-1] * k, total)


def _figures(
    rule: quadrature.Rule, median: float, scale: float, counts: np.ndarray
) -> tuple[np.ndarray, ...]:
    cells, total, curve = counts.shape[1], counts.sum(axis=1), _log_bf(counts, rule.nodes)
    log_posterior = curve + log_cauchy(rule.nodes, median, scale)
    shares, log_bf = quadrature.normalised(log_posterior + rule.log_weights)
    weight = cells * weight_at(rule.nodes)
    pull = (shares * weight / (total[:, None] + weight)).sum(axis=1)

    def peak(values: np.ndarray, log_fn: quadrature.LogFn) -> np.ndarray:
        start = rule.nodes[values.argmax(axis=1), None].clip(-40, 60)
        return quadrature.polish(log_fn, start, np.full(start.shape, 0.3), 2)[0]

    mode = peak(log_posterior, lambda x: _log_bf(counts, x) + log_cauchy(x, median, scale))
    best = peak(curve, partial(_log_bf, counts))
    # The curve has one peak. It is at infinity unless the counts vary more than chance expects.
    is_even = cells * (counts * (counts - 1)).sum(axis=1) <= total * (total - 1)
    is_lone = counts.max(axis=1) == total
    limits = [is_even, is_lone]
    k_max = np.select(limits, [np.inf, 0], weight_at(best[:, 0]))
    top = np.select(limits, [0, (total - 1) * np.log(cells)], _log_bf(counts, best)[:, 0].clip(0))
    with np.errstate(over="ignore"):
        k_median = np.exp(quadrature.quantiles(rule.nodes, shares, np.array([0.5]))[:, 0])
    return log_bf, top, k_max, weight_at(mode[:, 0]), k_median, pull
