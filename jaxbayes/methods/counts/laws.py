"""Distributions with one peak, their tails, and the e-value of a sharp hypothesis.

The e-value is the posterior mass that is no more probable than the best point of the hypothesis.
The same sum under a sampling distribution is a two-sided exact p-value.

A law's fields are columns ``(rows, 1)``, so that one law is a batch.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from scipy import special

from jaxbayes.inference.quadrature import gauss
from jaxbayes.methods.discrete import first, log_rising

_EDGE, _NEAREST, _HALVINGS = 60.0, 1e-12, 22
_ANGLES = 24
_TERMS_AT_ONCE = 2**16


class Law(Protocol):
    """What `e_value` needs."""

    @property
    def mode(self) -> np.ndarray:
        """The peak."""

    def log_density(self, x: Any) -> np.ndarray:
        """At points along the last axis."""

    def mass_under(self, level: np.ndarray) -> np.ndarray:
        """The probability that the log density is at most ``level``."""


def e_value(law: Law, best: np.ndarray, other: Beta | None = None) -> np.ndarray:
    """For a hypothesis whose most probable point is ``best``.

    With ``other``, two independent rates have these laws, and both are ``best`` at that point.
    """
    level = law.log_density(best)
    if other is None:
        return np.minimum(law.mass_under(level), 1)
    level = level + other.log_density(best)
    outer_level = level - law.log_density(law.mode)
    left, right = (special.expit(x) for x in other.interval(outer_level))
    # The cosine removes the square roots at both ends.
    nodes, weights = gauss(_ANGLES)
    half, angles = (right - left) / 2, (nodes + 1) * np.pi / 2
    log_densities = other.log_density(left + half * (1 - np.cos(angles)))
    terms = np.exp(log_densities) * law.mass_under(level - log_densities) * np.sin(angles)
    inside = half * np.pi / 2 * (terms @ weights)[:, None]
    return np.minimum(other.mass_under(outer_level) + inside, 1)


@dataclass(frozen=True)
class Beta:
    """At least one of the shapes is 1 or more."""

    a: np.ndarray
    b: np.ndarray

    @cached_property
    def mode(self) -> np.ndarray:
        """The peak, which may be 0 or 1."""
        a, b = np.maximum(self.a - 1, 0), np.maximum(self.b - 1, 0)
        return a / np.maximum(a + b, 1e-300)

    def log_density(self, x: Any) -> np.ndarray:
        """At rates from 0 to 1."""
        return special.xlogy(self.a - 1, x) + special.xlog1py(self.b - 1, -x) - self._log_beta

    def mass_under(self, level: np.ndarray) -> np.ndarray:
        """The probability that the log density is at most ``level``."""
        left, right = self.interval(level)
        below = special.betainc(self.a, self.b, special.expit(left))
        return below + special.betainc(self.b, self.a, special.expit(-right))

    def interval(self, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logits between which the log density is above ``level``."""
        peak, target = np.clip(special.logit(self.mode), -_EDGE, _EDGE), level + self._log_beta

        def end(sign: int) -> np.ndarray:
            def excess(log_distance: np.ndarray) -> np.ndarray:
                x = peak + sign * np.exp(log_distance)
                total = (self.a + self.b - 2) * np.log1p(np.exp(-np.abs(x)))
                return np.where(x > 0, 1 - self.b, self.a - 1) * x - total - target

            near, gap = np.full(target.shape, np.log(_NEAREST)), np.log(3 * _EDGE / _NEAREST)
            for _ in range(_HALVINGS):
                gap /= 2
                near += gap * (excess(near + gap) > 0)
            inside, outside = excess(near), excess(near + gap)
            with np.errstate(invalid="ignore", divide="ignore"):
                share = np.nan_to_num(np.clip(inside / (inside - outside), 0, 1))
            return peak + sign * np.exp(near + gap * share)

        return end(-1), end(1)

    @cached_property
    def _log_beta(self) -> np.ndarray:
        return special.betaln(self.a, self.b)


@dataclass(frozen=True)
class Discrete:
    """A law on 0 to ``last``. A tail costs a few operations for each term that matters."""

    last: np.ndarray

    def log_density(self, x: Any) -> np.ndarray:
        """At whole numbers in range."""
        raise NotImplementedError

    def ratio(self, x: np.ndarray) -> np.ndarray:
        """The probability of ``x + 1`` over that of ``x``."""
        raise NotImplementedError

    @property
    def tie(self) -> np.ndarray:
        """A gap between log probabilities that rounding could explain."""
        raise NotImplementedError

    @cached_property
    def mode(self) -> np.ndarray:
        """The peak."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return first(lambda x: self.ratio(x) < 1, 0, self.last)

    def split(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities of at most ``x``, and of more."""
        is_low = x < self.mode
        tail = self._tail(np.where(is_low, x, x + 1), np.where(is_low, -1, 1))
        return np.where(is_low, tail, 1 - tail), np.where(is_low, 1 - tail, tail)

    def mass_under(self, level: np.ndarray) -> np.ndarray:
        """The probability that the log probability is at most ``level``, ties included."""

        def is_under(x: np.ndarray) -> np.ndarray:
            return self.log_density(np.minimum(x, self.last)) <= level + self.tie

        left = first(lambda x: ~is_under(x), 0, self.mode) - 1
        right = first(is_under, self.mode, self.last + 1)
        return np.where(right > self.mode, self._tail(left, -1) + self._tail(right, 1), 1)

    def _tail(self, start: np.ndarray, step: Any) -> np.ndarray:
        """From ``start`` to the end that ``step`` points to, which is away from the peak."""
        step, x = np.broadcast_to(step, start.shape), np.clip(start, 0, self.last)
        head = np.exp(self.log_density(x)) * (x == start)
        left = np.where(step > 0, self.last - x, x) * (head > 0)
        total, term = np.ones(x.shape), np.ones(x.shape)
        x, width = x - (step < 0), 16
        while len(rows := np.flatnonzero(left * term > 1e-15 * total)):
            steps = np.arange(width)
            with np.errstate(all="ignore"):
                ratios = self._rows(rows).ratio(x[rows] + step[rows] * steps)
                ratios = np.where(step[rows] > 0, ratios, 1 / ratios)
            terms = term[rows] * np.cumprod(np.where(steps < left[rows], ratios, 0), axis=1)
            total[rows] += terms.sum(axis=1, keepdims=True)
            term[rows], x, left = terms[:, -1:], x + step * width, left - width
            width = min(2 * width, max(_TERMS_AT_ONCE // len(rows), 32))
        return head * total

    def _rows(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, name)[rows] for name in self.__dataclass_fields__))


@dataclass(frozen=True)
class BetaBinomial(Discrete):
    """The successes in ``last`` trials, at a rate that is `Beta`."""

    a: np.ndarray
    b: np.ndarray

    def log_density(self, x: Any) -> np.ndarray:
        """At whole numbers in range."""
        ways = log_rising(x + 1, self.a - 1) + log_rising(self.last - x + 1, self.b - 1)
        return ways - self._log_total

    def ratio(self, x: np.ndarray) -> np.ndarray:
        """The probability of ``x + 1`` over that of ``x``."""
        return (self.last - x) * (x + self.a) / ((x + 1) * (self.last - 1 + self.b - x))

    @property
    def tie(self) -> np.ndarray:
        """A gap between log probabilities that rounding could explain."""
        return 1e-10 + 1e-13 * (self.a + self.b)

    @cached_property
    def _log_total(self) -> np.ndarray:
        return log_rising(self.last + 1, self.a + self.b - 1) + special.betaln(self.a, self.b)


@dataclass(frozen=True)
class RareHomozygotes(Discrete):
    """How many of ``size`` individuals carry two of the ``rare`` copies, under random mating."""

    size: np.ndarray
    rare: np.ndarray

    def log_density(self, x: Any) -> np.ndarray:
        """At whole numbers in range."""
        mixed, common = self.rare - 2 * x, self.size - self.rare + x
        ways = sum(special.gammaln(count + 1) for count in (x, mixed, common))
        return mixed * np.log(2) - ways + self._log_constant

    def ratio(self, x: np.ndarray) -> np.ndarray:
        """The probability of ``x + 1`` over that of ``x``."""
        mixed = self.rare - 2 * x
        return mixed * (mixed - 1) / (4 * (x + 1) * (self.size - self.rare + 1 + x))

    @property
    def tie(self) -> np.ndarray:
        """A gap between log probabilities that rounding could explain."""
        return 1e-10 + 2e-14 * self.size

    @cached_property
    def _log_constant(self) -> np.ndarray:
        counts = self.size, self.rare, 2 * self.size - self.rare
        return sum(special.gammaln(x + 1) for x in counts) - special.gammaln(2 * self.size + 1)
