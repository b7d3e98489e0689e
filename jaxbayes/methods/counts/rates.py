"""Smoothing rates toward each other under a beta-binomial model (*Frontiers* 12.1.2, 12.1.3).

The rates are beta with the mean ``eta`` and the precision ``K``, which are integrated out.
"""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from scipy.optimize import elementwise

from jaxbayes.core.errors import InputError, check_choice, check_level
from jaxbayes.inference import quadrature
from jaxbayes.methods import checks
from jaxbayes.methods.counts.flattening import (
    check_log_cauchy,
    log_cauchy,
    weight_at,
    weight_range,
)
from jaxbayes.methods.discrete import log_rising_ratio
from jaxbayes.methods.figures import Figures, in_parts, over_rows

_INNER_NODES, _OUTER_NODES, _ELEMENTS_AT_ONCE = 49, 32, 2**18
# Sizes of Fibonacci lattices, and the most rates for which the finer is used.
_FINE, _COARSE, _FEW_RATES = (10946, 6765), (233, 144), 40


class _Model(NamedTuple):
    tallies: tuple[tuple[np.ndarray, np.ndarray], ...]
    """The distinct values of the successes, the failures and the trials, and their frequencies."""
    mean_prior: np.ndarray
    prior: str
    median: float
    scale: float

    def log_posterior(self, log_k: np.ndarray, logit: np.ndarray) -> np.ndarray:
        """For ``log_k`` of shape ``(m, 1)``, and logits of ``eta`` of shape ``(m, nodes)``."""
        k, found = weight_at(log_k), self._log_prior(log_k)
        for sign, tally, shape in zip((1, -1), self.tallies, self.mean_prior, strict=False):
            log_rate = special.log_expit(sign * logit)
            found = found + (shape + tally[0] @ tally[1]) * log_rate
            found = found + _rising_total(k * np.exp(log_rate.clip(-200)), *tally)
        return found - _rising_total(k, *self.tallies[2])

    def peaks(self, log_k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best logit of ``eta`` and its sd, given each ``log_k``."""
        totals = self.mean_prior + [values @ repeats for values, repeats in self.tallies[:2]]
        start = np.full(log_k.shape, np.log(totals[0] / totals[1]))
        log_fn, width = partial(self.log_posterior, log_k), np.ones(log_k.shape)
        for _ in range(30):
            last, (start, width) = start, quadrature.polish(log_fn, start, width.clip(0.01, 1), 1)
            if (abs(start - last) < 1e-3 * width).all():
                break
        return start, width

    def profile(self, log_k: np.ndarray) -> np.ndarray:
        """The log posterior at the best ``eta``, for a vector of ``log_k``."""
        return self.log_posterior(log_k[:, None], self.peaks(log_k[:, None])[0])[:, 0]

    def _log_prior(self, log_k: np.ndarray) -> np.ndarray:
        if self.prior == "cauchy":
            return log_cauchy(log_k, self.median, self.scale)
        z = (log_k - np.log(self.median)) / self.scale
        return special.log_expit(z) + special.log_expit(-z)


class _Grid(NamedTuple):
    rule: quadrature.Rule
    k_shares: np.ndarray
    logits: np.ndarray
    shares: np.ndarray
    """Of the logits, given each ``K``."""


@dataclass(frozen=True, repr=False, eq=False)
class Rates(Figures):
    """Each rate before and after smoothing. ``K`` has no posterior mean.

    Attributes
    ----------
    mean, sd, shrinkage
        Posterior figures. ``shrinkage`` is the expected share of the way to ``eta``.
    plug_in, residual
        The smoothed rate, and the standardised predictive residual, at the mode.
    eta, precision
        That joint mode, on the logit and log scales.
    """

    observed: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    shrinkage: np.ndarray
    plug_in: np.ndarray
    residual: np.ndarray
    _: KW_ONLY
    eta: float
    precision: float
    counts: tuple[np.ndarray, ...]
    _grid: _Grid

    @property
    def precision_median(self) -> float:
        """The posterior median of ``K``."""
        half = quadrature.quantiles(self._grid.rule.nodes, self._grid.k_shares, np.array([0.5]))
        return float(weight_at(half[0]))

    @property
    def precision_mode(self) -> float:
        """Where the marginal posterior density of ``log K`` is highest."""
        from scipy.interpolate import CubicSpline

        rule, kept = self._grid.rule, self._grid.k_shares > 0
        log_density = np.log(self._grid.k_shares[kept]) - rule.log_weights[kept]
        spline = CubicSpline(rule.nodes[kept], log_density)
        best = rule.nodes[kept][np.argmax(log_density), None]
        return float(weight_at(quadrature.polish(spline, best, np.ones(1), 3)[0][0]))

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """Equal-tailed limits. Their probabilities err by up to 0.002, or 0.005 past 40 rates."""
        check_level(level)
        eta, k = self._points
        k = np.minimum(k, 1e11)

        def beyond(logit: np.ndarray, y: np.ndarray, n: np.ndarray, tail: float) -> np.ndarray:
            y, n, rate = y[..., None], n[..., None], special.expit(logit)[..., None]
            return special.betainc(y + k * eta, n - y + k * (1 - eta), rate).mean(axis=-1) - tail

        def limits(y: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, ...]:
            options, tails = {"xatol": 1e-6}, np.array([1 - level, 1 + level]) / 2
            found = elementwise.find_root(
                beyond, (-700, 36), args=(y, n, tails), tolerances=options
            )
            return tuple(np.where(found.success, special.expit(found.x), found.f_bracket[0] < 0).T)

        return over_rows(limits, *self.counts, width=_ELEMENTS_AT_ONCE // len(k))

    def outlier_log_bf(self, factor: float = 0.5) -> np.ndarray:
        """For each rate, the evidence that its own precision is ``factor`` times the others'."""
        factor, (eta, k) = checks.number("factor", factor, 0, 1), self._points

        def log_bf(y: np.ndarray, n: np.ndarray) -> np.ndarray:
            def log_likelihood(k: np.ndarray) -> np.ndarray:
                parts = log_rising_ratio(k * eta, y) + log_rising_ratio(k * (1 - eta), n - y)
                return parts - log_rising_ratio(k, n)

            log_ratios = log_likelihood(factor * k) - log_likelihood(k)
            return quadrature.normalised(log_ratios)[1] - np.log(len(k))

        return over_rows(log_bf, *self.counts, width=_ELEMENTS_AT_ONCE // len(k))

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        """Equally weighted ``eta`` and ``K``: a lattice, through the posterior's quantiles."""
        grid, (count, stride) = self._grid, _FINE if self.mean.size <= _FEW_RATES else _COARSE
        first, second = ((np.arange(count) * step % count + 0.5) / count for step in (1, stride))
        rows = np.searchsorted(np.cumsum(grid.k_shares), first)
        logits = quadrature.quantiles(grid.logits[rows], grid.shares[rows], second[:, None])
        return special.expit(logits[:, 0].clip(-200, 36)), weight_at(grid.rule.nodes[rows])


def smooth_rates(
    successes: Any,
    trials: Any,
    *,
    prior: str = "cauchy",
    median: float = 1.0,
    scale: float = 1.0,
    mean_prior: tuple[float, float] = (0.5, 0.5),
) -> Rates:
    """Smooth one rate, the two of a 2 x 2 table, or many.

    Parameters
    ----------
    prior, median, scale
        ``log K`` is ``cauchy`` or ``logistic``, about the log of ``median``.
    mean_prior
        The shapes of the beta prior of ``eta``.
    """
    check_choice("prior", prior, ("cauchy", "logistic"))
    given = {"successes": successes, "trials": trials}
    y, n = checks.together(**{name: checks.tallies(name, x) for name, x in given.items()})
    checks.out_of("successes", y, "trials", n)
    shapes = checks.numbers("mean_prior", mean_prior, 0.2, 1e9)
    if shapes.shape != (2,) or y.ndim > 1:
        raise InputError("The counts must be numbers or vectors, and mean_prior two numbers.")
    tallies = tuple(np.unique(x, return_counts=True) for x in (y, n - y, n))
    model = _Model(tallies, shapes, prior, *check_log_cauchy(median, scale))
    ends = weight_range(-np.log(y.size) - 8, np.log1p(n.max() * y.size) + 12, median, scale)
    low, high = quadrature.occupied(model.profile, *ends)
    # Tails matter only where the posterior has not died away.
    folds = {} if low == ends[0] or high == ends[1] else {"folds": 0}
    rule = quadrature.wide(low, high, min(scale / 3, 0.3, (high - low) / _OUTER_NODES), **folds)
    log_k = rule.nodes[:, None]
    centre, width = model.peaks(log_k)
    reach = 8 * width + 16 * width**2
    logits, log_weights = quadrature.spread(centre, 2 * width, reach, reach, _INNER_NODES)
    shares, log_marginal = quadrature.normalised(model.log_posterior(log_k, logits) + log_weights)
    grid = _Grid(rule, quadrature.normalised(log_marginal + rule.log_weights)[0], logits, shares)

    best = log_k[np.argmax(model.log_posterior(log_k, centre))]
    best = quadrature.polish(model.profile, best, np.ones(1), 3)[0]
    eta, k = float(special.expit(model.peaks(best[:, None])[0][0, 0])), float(weight_at(best[0]))
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = y / n
        residual = (observed - eta) / np.sqrt(eta * (1 - eta) * (n + k) / (n * (k + 1)))
    note = f"At the mode the rates have a mean of {eta:.4g} and a precision of {k:.4g}."
    after = *over_rows(partial(_moments, grid), y, n), (y + k * eta) / (n + k), residual
    return Rates(observed, *after, eta=eta, precision=k, counts=(y, n), _grid=grid, notes=(note,))


def _moments(grid: _Grid, y: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, ...]:
    k, etas = weight_at(grid.rule.nodes), special.expit(grid.logits)
    eta = (grid.shares * etas).sum(axis=1)
    eta_variance = (grid.shares * (etas - eta[:, None]) ** 2).sum(axis=1)
    pull, means = k / (n + k), (y + k * eta) / (n + k)
    mean, moved = means @ grid.k_shares, pull**2 * eta_variance
    variances = (means * (1 - means) - moved) / (n + k + 1) + moved + (means - mean[:, None]) ** 2
    return mean, np.sqrt(variances @ grid.k_shares), pull @ grid.k_shares


def _rising_total(base: np.ndarray, values: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    def total(part: np.ndarray) -> np.ndarray:
        return log_rising_ratio(part[:, None], values) @ repeats

    return in_parts(total, base.ravel(), max(1, _ELEMENTS_AT_ONCE // len(values))).reshape(
        base.shape
    )
