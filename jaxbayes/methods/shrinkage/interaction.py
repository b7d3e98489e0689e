"""Gene-environment interaction from a case-control table (Frontiers 3.3.2).

The log interaction is the log odds ratio of gene and exposure among the cases, less that among the
controls (3.3.2). The case-only estimate takes the second to be zero.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_count, check_level
from jaxbayes.inference import arrays, tables
from jaxbayes.methods.shrinkage import checks, problems
from jaxbayes.methods.shrinkage.compromise_formulas import blend, compromise_estimate
from jaxbayes_kernels import special

_MAX_COUNT = 1e12
_FEW = 5


class Estimate(NamedTuple):
    """A log interaction, with its standard error and interval."""

    estimate: Array
    se: Array
    lower: Array
    upper: Array


class Interaction(NamedTuple):
    """The first two have Woolf's errors and Wald intervals, and the compromise the bootstrap's."""

    case_control: Estimate
    case_only: Estimate
    compromise: Estimate
    weight: Array
    """The case-only estimate's weight in the compromise."""
    rho: Array
    worst_risk: Array
    interval_se: Array
    """The Monte Carlo error of the less precise end of the bootstrap interval."""


@jax.jit(static_argnames=("num_resamples", "scale"))
def estimate_interaction(
    key: Array,
    counts: Array,
    *,
    level: ArrayLike = 0.95,
    num_resamples: int = 4000,
    scale: str = "robust",
) -> Interaction:
    """The three estimates from ``counts[disease, gene, exposure]``. Pure."""
    groups = jnp.asarray(counts, float).reshape(2, 4)
    (control, case), (saved, efficient) = _log_odds_ratios(groups)
    robust, variance = case - control, saved + efficient
    found = compromise_estimate(robust, variance, case, var_efficient=efficient, scale=scale)

    # Cases and controls are resampled apart, since the design fixes how many there are of each.
    shares = _filled(groups) / _filled(groups).sum(1, keepdims=True)
    resamples = jax.random.multinomial(key, groups.sum(1), shares, shape=(num_resamples, 2))
    # Resampled, a cell that is nearly empty stays so, and its log varies far too little.
    is_sparse = groups.min(axis=1) < _FEW
    woolf = jnp.array([saved, efficient])
    noise = jax.random.normal(jax.random.fold_in(key, 1), (num_resamples, 2))
    logs, variances = _log_odds_ratios(resamples)
    logs = jnp.where(is_sparse, jnp.array([control, case]) + jnp.sqrt(woolf) * noise, logs)
    variances = jnp.where(is_sparse, woolf, variances)
    setting = variances.sum(1) if scale == "robust" else variances[:, 0]
    again = blend(logs[:, 1] - logs[:, 0], logs[:, 1], setting)[0]
    tails = (1 + jnp.array([-1, 1]) * level) / 2
    # A sample quantile's rank has a binomial error.
    wobble = jnp.sqrt(tails * (1 - tails) / num_resamples) * jnp.array([[-2], [0], [2]])
    below, ends, above = jnp.quantile(again, jnp.clip(tails + wobble, 0, 1).ravel()).reshape(3, 2)

    def wald(estimate: Array, variance: Array) -> Estimate:
        se = jnp.sqrt(variance)
        return Estimate(estimate, se, *(estimate + se * special.ndtri(tails)))

    return Interaction(
        wald(robust, variance),
        wald(case, efficient),
        Estimate(found.estimate, again.std(ddof=1), *ends),
        found.weight,
        jnp.sqrt(saved / variance),
        found.worst_risk,
        (above - below).max() / 4,
    )


@dataclass(frozen=True, repr=False, eq=False)
class GeneEnvironment(tables.Tabular):
    """The fields of `Interaction` as NumPy scalars, with ``notes`` on sparse cells."""

    case_control: Estimate
    case_only: Estimate
    compromise: Estimate
    weight: float
    rho: float
    worst_risk: float
    interval_se: float
    level: float
    notes: tuple[str, ...]

    def summary(self) -> pd.DataFrame:
        """A row for each estimate of the log interaction."""
        worst = {"case_control": 1.0, "case_only": np.inf, "compromise": self.worst_risk}
        return tables.from_rows(
            {name: getattr(self, name)._asdict() | {"worst_risk": x} for name, x in worst.items()}
        )

    def _remarks(self) -> tuple[str, ...]:
        return (
            f"The compromise gives the case-only estimate a weight of {self.weight:.2f}. "
            "`worst_risk` is the mean squared error at the worst dependence of gene and exposure "
            "among controls, over the case-control estimate's.",
            f"The intervals are for {100 * self.level:g} %. The compromise's is a bootstrap "
            f"interval, whose ends have a Monte Carlo error of {self.interval_se:.1g}. It covers "
            "too seldom when that dependence is a few standard errors from zero.",
            *self.notes,
        )


def gene_environment_interaction(
    counts: Any,
    *,
    level: float = 0.95,
    num_resamples: int = 4000,
    scale: str = "robust",
    seed: int = 0,
) -> GeneEnvironment:
    """The case-control, case-only and compromise estimates of the log interaction.

    Parameters
    ----------
    counts
        ``counts[disease, gene, exposure]``, where 1 means present. If the cases or the controls
        have an empty cell, a half is added to each of their four.
    scale
        As for `compromise_estimate`.
    """
    problems.refuse_tracing(
        "gene_environment_interaction", "shrinkage.pure.estimate_interaction", counts
    )
    table = checks.array("counts", counts)
    if table.shape != (2, 2, 2):
        raise InputError(
            f"counts must have shape (2, 2, 2), as [disease, gene, exposure], not {table.shape}."
        )
    wrong = np.argwhere((table < 0) | (table > _MAX_COUNT) | (table != table.round()))
    if len(wrong):
        raise InputError(
            f"counts must be whole numbers from 0 to {_MAX_COUNT:.0e}, but "
            f"counts{wrong[0].tolist()} is {table[tuple(wrong[0])]:g}."
        )
    check_level(level)
    check_count("num_resamples", num_resamples, least=100, most=10**7)
    notes = []
    for name, group in zip(("controls", "cases"), table, strict=True):
        if not group.any():
            raise InputError(f"counts has no {name}. Its first axis is controls, then cases.")
        if group.min() == 0:
            notes.append(f"The {name} have an empty cell, so a half was added to all four.")
    if table.min() < _FEW:
        notes.append(f"A count is below {_FEW}, so the errors and the worst risk are rough.")
    found = estimate_interaction(
        arrays.seed_key(seed), table, level=level, num_resamples=num_resamples, scale=scale
    )
    scalars = jax.tree.map(np.float64, found)
    return GeneEnvironment(**scalars._asdict(), level=level, notes=tuple(notes))


def _filled(groups: Array) -> Array:
    return groups + 0.5 * (groups == 0).any(-1, keepdims=True)


def _log_odds_ratios(groups: Array) -> tuple[Array, Array]:
    """Those of two-by-two tables flattened on the last axis, and Woolf's variances."""
    a, b, c, d = jnp.unstack(_filled(groups), axis=-1)
    return jnp.log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d
