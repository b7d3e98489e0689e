"""What to report from the probabilities of subgroup models, whatever gave them (8.3.1, 8.3.2)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.inference.tables import Tabular, from_rows
from jaxbayes.methods import checks
from jaxbayes.methods.trials.factors import Levels

_ROWS_SHOWN = 20


class Report(NamedTuple):
    """``kind`` is ``none``, ``overall`` or ``subgroups``, which gives covariates a pattern."""

    kind: str
    subgroups: dict[str, Any]


@dataclass(frozen=True, repr=False, eq=False)
class Subgroups(Tabular):
    """The probabilities of no effect, of one effect, and of each pattern of each covariate.

    Only one covariate can be active in these models, so the probabilities compete.
    """

    null: float
    overall: float
    patterns: Mapping[str, Mapping[Any, float]]
    levels: Levels | None = None
    effects: tuple[np.ndarray, ...] = ()
    """Each level's posterior mean effect, for each row of the summary."""

    def __post_init__(self) -> None:
        if not self.patterns or not all(self.patterns.values()):
            raise InputError("patterns needs one or more covariates, each with a pattern.")
        total = checks.probabilities("Each probability", self._probabilities()).sum()
        if abs(total - 1) > 0.01:
            raise InputError(f"The probabilities must add up to 1, not to {total:.4g}.")

    def report(self, t0: float, t1: float) -> Report:
        """By thresholds on odds: ``t0`` for one effect on none, ``t1`` for a subgroup on one."""
        logs, best = np.log([checks.number("t0", t0, 0), checks.number("t1", t1, 0)]), self._best()
        shares = np.log(np.maximum([self.null, self.overall, *best.values()], 1e-320))
        is_overall, is_reported = rule(shares[1] - shares[0], shares[2:] - shares[0], *logs)
        if is_reported.any():
            return self._naming([name for name, x in zip(best, is_reported, strict=True) if x])
        return Report("overall" if is_overall.all() else "none", {})

    def best_report(self, u0: float, u1: float, u2: float) -> Report:
        """By the greatest expected utility, where each subgroup after the first costs 1.

        The arguments reward a right report of no effect, of one effect and of a subgroup.
        """
        (u0, u1, u2), best = checks.numbers("The utilities", [u0, u1, u2], 0), self._best()
        names = [name for name in best if u2 * best[name] > 1] or [max(best, key=best.__getitem__)]
        gains = [u0 * self.null, u1 * self.overall, 1 + sum(u2 * best[x] - 1 for x in names)]
        return [Report("none", {}), Report("overall", {}), self._naming(names)][np.argmax(gains)]

    def describe(self, name: str, pattern: Any) -> str:
        """A pattern in words."""
        if self.levels is None:
            return f"{name}: {pattern}"
        own = list(zip(self.levels[name], pattern, strict=True))
        sets = [" or ".join(x for x, k in own if k == effect) for effect in range(max(pattern) + 1)]
        kind = "an effect for" if len(sets) == 2 else "separate effects for"
        return f"{name}: {kind} {' and '.join(sets[1:])}{' only' * bool(sets[0])}"

    def summary(self) -> pd.DataFrame:
        """A row for each model, with the effects in the order of its covariate's levels."""
        names = [self.describe(name, x) for name, own in self.patterns.items() for x in own]
        pairs = zip(["no effect", "one effect", *names], self._probabilities(), strict=True)
        table = from_rows({name: {"probability": float(x)} for name, x in pairs})
        texts = [", ".join(f"{x:.4g}" for x in row) for row in self.effects]
        return table.assign(effects=texts) if texts else table

    def _shown(self) -> pd.DataFrame:
        return self.summary().sort_values("probability", ascending=False).head(_ROWS_SHOWN)

    def _remarks(self) -> tuple[str, ...]:
        return (f"{len(self._probabilities()):,} models, of which only one can be true.",)

    def _probabilities(self) -> list[float]:
        return [
            self.null,
            self.overall,
            *(x for own in self.patterns.values() for x in own.values()),
        ]

    def _best(self) -> dict[str, float]:
        return {name: max(own.values()) for name, own in self.patterns.items()}

    def _naming(self, names: list[str]) -> Report:
        found = {x: max(self.patterns[x], key=self.patterns[x].__getitem__) for x in names}
        return Report("subgroups", found)


def rule(overall: Any, subgroup: Any, log_t0: float, log_t1: float) -> tuple[Any, Any]:
    """Whether to report one effect, and whether a subgroup, from their log odds on no effect."""
    is_ahead = subgroup - overall > log_t1
    return (overall > log_t0) & ~is_ahead, (subgroup > log_t0 + log_t1) & is_ahead
