"""The totals of a finite population, from a random sample of it (*EBEB* 16)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.inference import quadrature
from jaxbayes.inference.tables import Tabular
from jaxbayes.methods import checks
from jaxbayes.methods.counts.laws import Beta, BetaBinomial, e_value
from jaxbayes.methods.discrete import compositions, log_rising
from jaxbayes.methods.figures import over_rows

LARGEST_SIZE = 2 * 10**9
_MOST_LISTED = 10**7
_ROWS_SHOWN = 30

PriorFn = Callable[[np.ndarray], Any]


class Answer(NamedTuple):
    """For the population's total, and for the rate of an infinite population."""

    finite: Any
    infinite: Any


@dataclass(frozen=True, repr=False, eq=False)
class Population(Tabular):
    """The posterior of each category's total, when the rates are Dirichlet."""

    counts: np.ndarray
    size: np.ndarray
    weights: np.ndarray

    def at_most(self, total: Any, category: int = 0) -> Answer:
        """The probability that a category has at most this total."""
        return self._for_total(_at_most, total, category)

    def e_value(self, total: Any, category: int = 0) -> Answer:
        """The e-value of the hypothesis that a category has exactly this total."""
        return self._for_total(_e_value, total, category)

    @cached_property
    def majority(self) -> Answer:
        """For each category, the probability that it has more than half. A tie is no majority."""
        categories = range(self.counts.shape[-1])
        each = [self._for_total(_majority, self.size // 2, k) for k in categories]
        return Answer(*(np.stack(part, axis=-1) for part in zip(*each, strict=True)))

    @property
    def runoff(self) -> Answer:
        """The probability that no category has a majority."""
        return Answer(*(np.clip(1 - part.sum(axis=-1), 0, 1) for part in self.majority))

    @property
    def mean(self) -> np.ndarray:
        """The expected totals."""
        shapes, unseen = self.counts + self.weights, self.size - self.counts.sum(axis=-1)
        return self.counts + unseen[..., None] * shapes / shapes.sum(axis=-1, keepdims=True)

    def pmf(self, category: int = 0) -> np.ndarray:
        """The probability of each total from 0 to the size, for one population."""
        if self.size.ndim or self.size > _MOST_LISTED:
            raise InputError(f"pmf takes one population, of at most {_MOST_LISTED:,}.")
        seen, unseen, a, b = self._margin(category)
        found = np.exp(BetaBinomial(unseen, a, b).log_density(np.arange(unseen + 1)))
        return np.pad(found, (int(seen), int(self.size - seen - unseen)))

    def summary(self) -> pd.DataFrame:
        """A row for each category of each population."""
        columns = {"seen": self.counts.astype(int), "expected_total": self.mean}
        columns |= {"majority": self.majority.finite, "if_infinite": self.majority.infinite}
        return pd.DataFrame({name: x.ravel() for name, x in columns.items()})

    def _shown(self) -> pd.DataFrame:
        return self.summary().head(_ROWS_SHOWN)

    def _remarks(self) -> tuple[str, ...]:
        lone = [] if self.size.ndim else [f"No majority: probability {self.runoff.finite:.4g}."]
        return (*lone, "This assumes a random sample, which early returns are not.")

    def _margin(self, category: int) -> tuple[np.ndarray, ...]:
        check_count("category", category, 0, self.counts.shape[-1] - 1)
        shapes, unseen = self.counts + self.weights, self.size - self.counts.sum(axis=-1)
        others = np.delete(shapes, category, axis=-1).sum(axis=-1)
        return self.counts[..., category], unseen, shapes[..., category], others

    def _for_total(self, fn: Callable[..., Answer], total: Any, category: int) -> Answer:
        total, size = checks.together(total=checks.tallies("total", total), size=self.size)
        checks.out_of("total", total, "size", size)
        return over_rows(fn, *np.broadcast_arrays(total, size, *self._margin(category)), width=4096)


@dataclass(frozen=True, repr=False, eq=False)
class Enumerated(Population):
    """The same under any prior on the totals. It has no answers for an infinite population."""

    totals: np.ndarray
    probabilities: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        """The expected totals."""
        return self.probabilities @ self.totals

    def pmf(self, category: int = 0) -> np.ndarray:
        """The probability of each total from 0 to the size."""
        check_count("category", category, 0, len(self.counts) - 1)
        return np.bincount(self.totals[:, category], self.probabilities, int(self.size) + 1)

    def _for_total(self, fn: Callable[..., Answer], total: Any, category: int) -> Answer:
        pmf, place = self.pmf(category), checks.count("total", total, 0, int(self.size))
        is_milder = pmf <= pmf[place] * (1 + 1e-9)
        chosen = {_at_most: pmf[: place + 1], _majority: pmf[place + 1 :], _e_value: pmf[is_milder]}
        return Answer(chosen[fn].sum(), np.float64(np.nan))


def finite_population(counts: Any, size: Any, *, prior: Any = 1.0) -> Population:
    """The posterior of a population's totals.

    Parameters
    ----------
    counts
        The sample's count in each category, along the last axis. Other axes are many populations.
    prior
        Dirichlet weights for the rates; 1 makes all totals equally likely. Or a function from
        possible totals ``(m, categories)`` to their prior weights.
    """
    counts, size = checks.tallies("counts", counts), checks.tallies("size", size)
    if counts.ndim == 0 or counts.shape[-1] < 2:
        raise InputError("counts needs two or more categories, such as [successes, failures].")
    sampled, size = checks.together(counts=counts.sum(axis=-1), size=size)
    checks.refuse(sampled < 1, "The sample's size must be at least 1", sampled)
    checks.refuse(size < sampled, "size must be at least the sum of the counts", size)
    checks.refuse(size > LARGEST_SIZE, f"size can be at most {LARGEST_SIZE:,}", size)
    counts = np.broadcast_to(counts, (*size.shape, counts.shape[-1]))
    if callable(prior):
        return _enumerated(counts, size, prior)
    weights = checks.numbers("prior", prior, 0)
    if weights.shape not in ((), counts.shape[-1:]):
        raise InputError(f"prior must be one weight, or one for each of the {counts.shape[-1]}.")
    return Population(counts, size, weights)


def floor_prior(a: float = 1.0, b: float = 1.0) -> PriorFn:
    """The book's prior for two categories: the size times a beta rate, rounded down."""
    a, b = checks.number("a", a, 0), checks.number("b", b, 0)

    def weights(totals: np.ndarray) -> np.ndarray:
        edges = np.minimum((totals[:, :1] + np.arange(2)) / totals[0].sum(), 1)
        lower, upper = np.diff(special.betainc(a, b, edges)), np.diff(special.betaincc(a, b, edges))
        return np.where(edges[:, 0] < a / (a + b), lower[:, 0], -upper[:, 0])

    return weights


def _enumerated(counts: np.ndarray, size: np.ndarray, prior_fn: PriorFn) -> Enumerated:
    if size.ndim:
        raise InputError("A prior that is a function takes one population at a time.")
    unseen = int(size - counts.sum())
    if math.comb(unseen + len(counts) - 1, unseen) > _MOST_LISTED:
        raise InputError(f"There are over {_MOST_LISTED:,} possible totals. Use Dirichlet weights.")
    rest = compositions(unseen, len(counts))
    totals = rest + counts.astype(int)
    weights = checks.numbers("The prior's weights", prior_fn(totals))
    if weights.shape != (len(totals),) or weights.min() < 0 or not weights.any():
        raise InputError(
            "prior must give each row of totals a weight of 0 or more, and allow the sample."
        )
    with np.errstate(divide="ignore"):
        shares, _ = quadrature.normalised(
            np.log(weights) + log_rising(rest + 1, counts).sum(axis=1)
        )
    return Enumerated(counts, size, np.zeros(()), totals, shares)


def _at_most(total: Any, size: Any, seen: Any, unseen: Any, a: Any, b: Any) -> Answer:
    finite = BetaBinomial(unseen, a, b).split(total - seen)[0]
    return Answer(finite, special.betainc(a, b, total / size))


def _majority(total: Any, size: Any, seen: Any, unseen: Any, a: Any, b: Any) -> Answer:
    return Answer(BetaBinomial(unseen, a, b).split(total - seen)[1], special.betainc(b, a, 0.5))


def _e_value(total: Any, size: Any, seen: Any, unseen: Any, a: Any, b: Any) -> Answer:
    rest = np.clip(total - seen, 0, unseen)
    finite = e_value(BetaBinomial(unseen, a, b), rest) * (rest == total - seen)
    return Answer(finite, e_value(Beta(a, b), total / size))
