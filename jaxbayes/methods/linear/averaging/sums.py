"""What every way of averaging adds up, and the estimates that follow."""

from typing import Any, NamedTuple


class Sums(NamedTuple):
    """Weighted sums over models, on the scale of unit columns."""

    weight: Any
    inclusion: Any
    """For each term."""
    first: Any
    """Of each column's coefficient."""
    second: Any
    """Of its square."""
    counts: Any
    """The weight of the models with 0, 1, ... optional terms."""


class Estimates(NamedTuple):
    """Posterior means, with their Monte Carlo errors."""

    inclusion: Any
    inclusion_se: Any
    mean: Any
    mean_se: Any
    sd: Any
    counts: Any


def pool(sums: Sums) -> Estimates:
    """From independent chains along a first axis. A single one is taken to be exact."""
    total, chains = sums.weight.sum(), len(sums.weight)

    def ratio(values: Any) -> tuple[Any, Any]:
        mean = values.sum(axis=0) / total
        squares = ((values - sums.weight[:, None] * mean) ** 2).sum(axis=0)
        return mean, (squares * (chains / (chains - 1) if chains > 1 else 0)) ** 0.5 / total

    inclusion, inclusion_se = ratio(sums.inclusion)
    mean, mean_se = ratio(sums.first)
    sd = (ratio(sums.second)[0] - mean**2).clip(0) ** 0.5
    return Estimates(inclusion.clip(0, 1), inclusion_se, mean, mean_se, sd, ratio(sums.counts)[0])


def disagreement(sums: Sums) -> Any:
    """For each term, the variance between the chains' estimates, over its posterior variance.

    This is R-hat² - 1, and one over a chain's effective size. The floor on the divisor keeps a
    term that is nearly always in, or out, from failing the check on a trifling difference.
    """
    means = sums.inclusion / sums.weight[:, None]
    overall = means.mean(axis=0)
    return means.var(axis=0, ddof=1) / (overall * (1 - overall) + 0.01)


MOST_DISAGREEMENT = 0.02
"""An R-hat of 1.01."""
