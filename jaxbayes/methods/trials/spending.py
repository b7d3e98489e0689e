"""The conventional group sequential design: O'Brien-Fleming-type spending (*Frontiers* 8.1.1)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from jaxbayes.core.errors import InputError
from jaxbayes.inference.quadrature import gauss
from jaxbayes.methods import checks
from jaxbayes.methods.figures import Figures

_LEAST_GAP, _MOST_LOOKS, _FAR = 0.002, 50, 8.0


@dataclass(frozen=True, repr=False, eq=False)
class Spending(Figures):
    """At each look, stop if ``|Z|`` is at least ``efficacy``, or is below ``futility``.

    Attributes
    ----------
    drift
        The mean of the last ``Z`` that gives the power.
    """

    fraction: np.ndarray
    efficacy: np.ndarray
    futility: np.ndarray
    _: KW_ONLY
    drift: float

    def events(self, hazard_ratio: float) -> float:
        """The events that a log-rank test of two equal arms needs, by Schoenfeld's formula."""
        ratio = checks.number("hazard_ratio", hazard_ratio, 0)
        if ratio == 1:
            raise InputError("No number of events can detect a hazard ratio of 1.")
        return float(4 * (self.drift / np.log(ratio)) ** 2)


@dataclass(frozen=True, repr=False, eq=False)
class Accrual(Figures):
    """The shortest accrual, which enrols just the events, and the longest, with no follow-up."""

    least_time: Any
    most_time: Any
    least_patients: Any
    most_patients: Any


class _Going(NamedTuple):
    """The trials that have not stopped: scores ``Z sqrt(fraction)`` and their probabilities."""

    fraction: float
    scores: np.ndarray
    masses: np.ndarray

    def beyond(self, fraction: float, bound: float, drift: float) -> float:
        gap, edge = fraction - self.fraction, bound * fraction**0.5
        means = self.scores + drift * gap
        return self.masses @ special.ndtr((np.array([means, -means]) - edge) / gap**0.5).sum(axis=0)

    def solve(self, fraction: float, mass: float, drift: float, most: float) -> float:
        """The bound beyond which lies this mass."""
        if self.beyond(fraction, most, drift) >= mass:
            return most
        return optimize.brentq(lambda x: self.beyond(fraction, x, drift) - mass, -1, most)

    def after(self, fraction: float, low: float, high: float, drift: float, count: int) -> _Going:
        (nodes, weights), gap = gauss(count), fraction - self.fraction
        half = max(min(high, _FAR + drift * fraction**0.5) - low, 0) / 2 * fraction**0.5
        scores = np.outer([-1, 1], low * fraction**0.5 + half * (1 + nodes)).ravel()
        moves = (scores[:, None] - self.scores - drift * gap) / gap**0.5
        density = np.exp(-(moves**2) / 2) @ self.masses / np.sqrt(2 * np.pi * gap)
        return _Going(fraction, scores, half * np.tile(weights, 2) * density)


def spending_bounds(
    looks: Any, *, alpha: float = 0.05, power: float = 0.9, futility: bool = False
) -> Spending:
    """Two-sided Lan-DeMets bounds.

    Parameters
    ----------
    looks
        The information at each look, such as the events, in any units.
    futility
        Spend ``1 - power`` in the same way, on bounds that the size does not rely on.
    """
    information = np.ravel(checks.numbers("looks", looks, 0))
    alpha = checks.number("alpha", alpha, 1e-8, 0.5)
    power = checks.number("power", power, alpha, 1 - 1e-8)
    fractions = information / information.max(initial=0)
    gaps = np.diff(fractions, prepend=0)
    if not 0 < len(gaps) <= _MOST_LOOKS or gaps.min() < _LEAST_GAP:
        raise InputError(
            f"looks must be up to {_MOST_LOOKS} rising numbers, at least {_LEAST_GAP:.1%} of the "
            "last apart."
        )
    count, start = int(32 + 12 / gaps.min() ** 0.5), _Going(0.0, np.zeros(1), np.ones(1))
    going, efficacy = start, []
    for fraction, spent in zip(fractions, 2 * _spent(fractions, alpha / 2), strict=True):
        alone = -special.ndtri(spent / 2)
        efficacy.append(alone if alone > _FAR - 1 else going.solve(fraction, spent, 0, _FAR))
        going = going.after(fraction, 0, efficacy[-1], 0, count)

    def under(drift: float) -> tuple[float, list[float]]:
        going, rejected, lows = start, 0.0, []
        spending = _spent(fractions, 1 - power) * futility
        for fraction, high, spent in zip(fractions, efficacy, spending, strict=True):
            rejected += going.beyond(fraction, high, drift)
            rest = going.masses.sum() - spent
            lows.append(max(going.solve(fraction, rest, drift, min(high, 40)), 0) if spent else 0)
            going = going.after(fraction, lows[-1], high, drift, count)
        return rejected, lows

    drift = optimize.brentq(lambda x: under(x)[0] - power, 0, 20, xtol=1e-9)
    lows = np.append(under(drift)[1][:-1], efficacy[-1])
    return Spending(fractions, np.array(efficacy), lows, drift=drift)


def accrual_range(events: float, rate: Any, medians: Any) -> Accrual:
    """For exponential lifetimes with these medians in equal arms, and a steady rate of entry."""
    events, rates = checks.number("events", events, 0), checks.numbers("rate", rate, 0)
    means = checks.numbers("medians", medians, 0) / np.log(2)

    def longest(rate: float) -> float:
        def shortfall(time: float) -> float:
            return rate * (time + np.mean(means * np.expm1(-time / means))) - events

        return optimize.brentq(shortfall, 0, events / rate + 2 * means.max())

    most = np.vectorize(longest)(rates)[()]
    return Accrual(events / rates, most, np.ceil(events) + 0 * rates, rates * most)


def _spent(fractions: np.ndarray, total: float) -> np.ndarray:
    return np.diff(2 * special.ndtr(special.ndtri(total / 2) / np.sqrt(fractions)), prepend=0)
