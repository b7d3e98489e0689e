"""`sensitivity`: how far Bayes factors move when a prior is made narrower and wider."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import (
    InputError,
    ReliabilityWarning,
    check_choice,
    check_number,
    check_seed,
)
from jaxbayes.core.program import check_untraced
from jaxbayes.inference import arrays, tables
from jaxbayes.inference.comparison import Comparison, compare
from jaxbayes.inference.evidence import Evidence, evidence
from jaxbayes.inference.model import Model, check_model
from jaxbayes.inference.perturbation.stretching import stretched


@dataclass(frozen=True, repr=False)
class Sensitivity(tables.Tabular):
    """``comparisons`` holds a `Comparison` for each factor on the prior's scale, 1 among them."""

    comparisons: dict[float, Comparison]

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those of any comparison."""
        return tuple(dict.fromkeys(x for each in self.comparisons.values() for x in each.warnings))

    @property
    def reliable(self) -> bool:
        """Whether every comparison is."""
        return all(each.reliable for each in self.comparisons.values())

    def summary(self) -> pd.DataFrame:
        """For each model, its log Bayes factor at each scale, against the best at the given one."""
        given, rows = self.comparisons[1], {}
        for name in given.evidences:
            row = rows[name] = dict[str, float]()
            for factor, each in self.comparisons.items():
                found = each.bayes_factor(name, given.best)
                row |= {f"log_bf_x{factor:g}": found.log_bf, f"x{factor:g}_se": found.se}
        return tables.from_rows(rows)

    def _remarks(self) -> tuple[str, ...]:
        best, state = self.comparisons[1].best, "reliable" if self.reliable else "UNRELIABLE"
        changes = [f"{x.best} at x{c:g}" for c, x in self.comparisons.items() if x.best != best]
        verdict = (
            f"The best is {' and '.join(changes)}." if changes else "It is best at every scale."
        )
        return f"Bayes factors are against {best}: {state}", verdict, *self.warnings


def sensitivity(
    models: Mapping[str, Model | Evidence],
    parameters: str | Sequence[str],
    *,
    factors: Sequence[float] = (0.5, 2.0),
    centres: Mapping[str, Any] | None = None,
    target_se: float | None = None,
    seed: int = 0,
) -> Sensitivity:
    """Compare the models again with the priors of some parameters scaled by each factor.

    Parameters
    ----------
    models
        By name. One that has none of the parameters may be given as its `Evidence`.
    parameters
        Usually those that the models do not share. Each is scaled in the models that have it: a
        positive one about zero, and a real one about its prior's location.
    centres
        The location for a real parameter, if it is not a NumPyro ``loc``. The default is zero.
    """
    check_untraced("jb.sensitivity", "Call jb.pure.evidence on each model there.", seed)
    check_seed(seed)
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError('Give two or more models by name, as in {"small": m0, "large": m1}.')
    names = arrays.as_names(parameters, "parameters", "parameters")
    unsolved = [each for each in models.values() if not isinstance(each, Evidence)]
    for model in unsolved:
        check_model(model)
    for name in names or [None]:
        check_choice("parameter", name, {x: None for each in unsolved for x in each.shapes})
    for factor in factors:
        check_number("Each factor", factor, 0)
    scales = sorted({1.0, *map(float, factors)})
    seeds = iter(np.random.SeedSequence(seed).generate_state(len(models) * len(scales)).tolist())

    def at_each_scale(model: Model | Evidence) -> list[Evidence]:
        if isinstance(model, Evidence):
            return [model] * len(scales)
        own = [name for name in names if name in model.shapes]
        versions = [stretched(model, own, c, centres or {}) for c in scales] if own else [model]
        found = [evidence(each, seed=next(seeds), target_se=target_se) for each in versions]
        return [replace(x, observed=model.observed()) for x in found] * (len(scales) // len(found))

    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        columns = zip(*map(at_each_scale, models.values()), strict=True)
        comparisons = [compare(dict(zip(models, each, strict=True))) for each in columns]
    result = Sensitivity(dict(zip(scales, comparisons, strict=True)))
    if not result.reliable:
        message = " ".join(["Unreliable sensitivity.", *result.warnings])
        warnings.warn(message, ReliabilityWarning, stacklevel=2)
    return result
