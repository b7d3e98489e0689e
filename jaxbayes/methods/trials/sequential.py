"""The Bayesian doubly optimal group sequential design (*Frontiers* 8.1)."""

import itertools
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError, ReliabilityWarning
from jaxbayes.inference.tables import Tabular, from_rows
from jaxbayes.methods import checks
from jaxbayes.methods.trials import boundaries
from jaxbayes.methods.trials.hazards import CANDIDATES, LEAST_SHAPE, MOST_SHAPE, Hazard
from jaxbayes.methods.trials.rules import Endings, StoppingRule
from jaxbayes.methods.trials.spending import spending_bounds

_MOST_PATIENTS, _MOST_MODELS = 20_000, 12
_MEMBERS, _GENERATIONS, _JOINT_GENERATIONS = 48, 60, 120


@dataclass(frozen=True, repr=False, eq=False)
class SequentialDesign(Tabular):
    """A rule, and how it did on fresh trials under each model, beside the log-rank designs."""

    rule: StoppingRule
    table: pd.DataFrame
    warnings: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        """Whether the fresh trials bear out the size and the power."""
        return not self.warnings

    def summary(self) -> pd.DataFrame:
        """The size, the power and the mean patients under each hypothesis, with their errors."""
        return self.table

    def _remarks(self) -> tuple[str, ...]:
        looks = ", ".join(map(str, self.rule.events))
        return (
            f"Up to {self.rule.patients:,} patients, with looks at {looks} events.",
            *self.warnings,
        )


def sequential_design(
    medians: Any,
    accrual: float,
    events: Any,
    *,
    patients: int | None = None,
    alpha: float = 0.05,
    power: float = 0.9,
    models: Mapping[str, Hazard] = CANDIDATES,
    joint: bool = True,
    num_trials: int = 4000,
    seed: int = 0,
) -> SequentialDesign:
    """The boundaries that enrol the fewest patients, on average over both hypotheses.

    Parameters
    ----------
    medians, accrual
        The control's median and the one hoped for, and the patients in each unit of that time.
    events, patients
        The events at each look, and the most patients, by default as many as the last.
    joint
        Tune the boundaries together, so that the goals hold while the rule switches between
        models. Without it each model is tuned alone, as in the book.
    """
    plan = _plan(medians, accrual, events, patients, alpha, power, models)
    truths, hypotheses = list(plan.models.values()), (plan.medians[:1] * 2, plan.medians)
    streams = itertools.count(1)

    def simulate() -> list[list[Any]]:
        return [
            [plan.paths(x, y, num_trials, seed, next(streams)) for y in hypotheses] for x in truths
        ]

    def stacked(rows: list[list[boundaries.Seen]]) -> boundaries.Seen:
        return jax.tree.map(lambda *x: np.reshape(x, (-1, 2, *x[0].shape)), *itertools.chain(*rows))

    stored, rng = simulate(), np.random.default_rng(seed)
    fractions, rates = np.array(plan.events) / plan.patients, np.array([plan.alpha, plan.power])
    # A search flatters the trials that it is tuned on, by about a standard error.
    errors = np.sqrt(rates * (1 - rates) / num_trials)
    goals, found = (plan.alpha - errors[0], plan.power + errors[1]), []
    for number, (name, own) in enumerate(zip(plan.models, stored, strict=True)):
        starts = rng.uniform(boundaries.RANGES[:, 0], boundaries.RANGES[:, 1], (_MEMBERS, 1, 6))
        seen = stacked([[plan.seen(x, number) for x in own]])
        points, figures = boundaries.search(seen, fractions, goals, starts, _GENERATIONS, rng)
        _check_met([name], figures, rates, errors)
        found.append(
            points + rng.normal(0, 0.3, points.shape) * (np.arange(_MEMBERS) > 0)[:, None, None]
        )
    points = np.concatenate(found, axis=1).clip(*boundaries.RANGES.T)
    if joint and len(truths) > 1:
        seen = stacked([[plan.seen(x) for x in own] for own in stored])
        points, figures = boundaries.search(seen, fractions, goals, points, _JOINT_GENERATIONS, rng)
        _check_met(list(plan.models), figures, rates, errors)
    parameters = tuple(map(tuple, boundaries.parameters(points[0]).tolist()))
    rule, faults = plan.model_copy(update={"parameters": parameters}), []
    rows: dict[str, dict[str, float]] = {}
    for name, own in zip(plan.models, simulate(), strict=True):
        null, other = map(rule.endings, own)
        rows |= {f"{name}: {kind}": _figures(null[kind], other[kind]) for kind in null}
        size, reached = (rows[f"{name}: bayes"][x] for x in ("size", "power"))
        if (([size, reached] - rates) * [1, -1] > 3.5 * errors).any():
            faults.append(f"Under {name!r} the size is {size:.3f} and the power {reached:.3f}.")
            warnings.warn(f"The goals are missed. {faults[-1]}", ReliabilityWarning, stacklevel=2)
    return SequentialDesign(rule, from_rows(rows), tuple(faults))


def _figures(null: Endings, other: Endings) -> dict[str, float]:
    series = {"size": null.verdict != 0, "power": other.verdict > 0}
    series |= {"n_null": null.patients, "n_effect": other.patients}
    found = {}
    for name, values in series.items():
        found[name] = float(np.mean(values, dtype=float))
        found[f"{name}_se"] = float(np.std(values, dtype=float) / len(values) ** 0.5)
    return found


def _check_met(
    names: list[str], figures: np.ndarray, rates: np.ndarray, errors: np.ndarray
) -> None:
    misses = ((figures[:2].T - rates) * [1, -1] / errors).max(axis=1)
    if misses.max() > 1:
        worst = np.argmax(misses)
        raise InputError(
            f"No boundaries meet these goals. Under the model {names[worst]!r} the nearest have a "
            f"size of {figures[0, worst]:.3f} and a power of {figures[1, worst]:.3f}. Allow more "
            "events, relax a goal, or leave that model out."
        )


def _plan(
    medians: Any, accrual: Any, events: Any, patients: Any, alpha: Any, power: Any, models: Any
) -> StoppingRule:
    medians, events = checks.pair("medians", medians), checks.tallies("events", events).ravel()
    if medians[1] <= medians[0]:
        raise InputError("The second median, the treatment's, must be above the control's.")
    spending_bounds(events, alpha=alpha, power=power)
    last = checks.count("The last look's events", events[-1], 2, _MOST_PATIENTS)
    is_mapping = isinstance(models, Mapping) and all(isinstance(x, Hazard) for x in models.values())
    if not is_mapping or not 0 < len(models) <= _MOST_MODELS:
        raise InputError(f"models must give a Hazard for each of up to {_MOST_MODELS} names.")
    models = {str(name): hazard.checked() for name, hazard in models.items()}
    for family in {x.family for x in models.values()}:
        lower, upper = zip(
            *sorted(x[2:] for x in models.values() if x.family == family), strict=True
        )
        if (*lower, MOST_SHAPE) != (LEAST_SHAPE, *upper):
            raise InputError(f"The ranges of the {family} models must cover each shape just once.")
    return StoppingRule(
        medians=medians,
        accrual=checks.number("accrual", accrual, 0),
        events=tuple(map(int, events)),
        patients=last
        if patients is None
        else checks.count("patients", patients, last, _MOST_PATIENTS),
        alpha=float(alpha),
        power=float(power),
        models=models,
        parameters=(),
    )
