"""Every criterion's scores for a batch of data sets, on one scale: lower is better."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxbayes.core.devices import take
from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.methods.mixtures import bayes
from jaxbayes.methods.mixtures.checks import Data
from jaxbayes.methods.mixtures.criteria import RULES
from jaxbayes.methods.mixtures.families import Family
from jaxbayes.methods.mixtures.fits import Fits

Rule = Callable[[Fits, np.ndarray], Any]

UNIT_CRITERIA = ("dic", "uip")
SIMULATED = (*UNIT_CRITERIA, "posterior")
# While a data set is flagged, its runs are pooled up to each of these numbers in turn.
_RUNS = (1, 4, 16)
# Four times the runs would not bring such an error down to what passes.
_HOPELESS_SE = 0.6
# A flagged evidence matters unless it trails the best by this much, and by as many errors again.
_SAFE_LAG = 5.0


class Score(NamedTuple):
    """Each field is ``(data set, G)``."""

    value: np.ndarray
    se: np.ndarray
    status: np.ndarray
    """Zero where a run passed its diagnostics, or is too far behind the best to matter."""
    untied: np.ndarray
    """``(data set,)``: whether equal values were spread over their rounding interval."""


def named(criteria: Any, family: Family) -> dict[str, Rule | None]:
    """Each criterion under its name, with None for those that are simulated."""
    if isinstance(criteria, str) or callable(criteria):
        criteria = [criteria]
    if not isinstance(criteria, Sequence | dict) or not criteria:
        raise InputError(
            f"criteria must list names or functions, such as ['bic'], not {criteria!r}."
        )
    found: dict[str, Rule | None] = {}
    for item in criteria:
        rule = criteria[item] if isinstance(criteria, dict) else item
        if callable(rule):
            name = item if isinstance(item, str) else getattr(rule, "__name__", "custom")
            is_clash = name in SIMULATED or found.get(name, RULES.get(name, rule)) is not rule
        else:
            name, is_clash = str(rule).strip().lower(), False
            check_choice("criterion", name, [*RULES, *SIMULATED])
            rule = RULES.get(name)
        if is_clash:
            raise InputError(
                f"Two criteria are named {name!r}. Rename yours, or give criteria as a dict from "
                "names to functions."
            )
        if name in UNIT_CRITERIA and family.name != "normal":
            raise InputError(f"{name} is for the normal family. Use the criterion 'posterior'.")
        found[name] = rule
    return found


def by_rule(name: str, rule: Rule, fits: Fits, datasets: list[Data]) -> Score:
    """A criterion with no Monte Carlo error."""
    if rule in RULES.values():
        values = rule(fits, np.zeros(0))
    else:
        pairs = ((take(fits, i), data.as_given) for i, data in enumerate(datasets))
        values = np.array([_custom(name, rule, *pair) for pair in pairs])
    return Score(
        values, np.zeros(values.shape), np.zeros(values.shape, int), np.zeros(len(values), bool)
    )


def pooled(run: Callable[[int, np.ndarray], Any], count: int) -> Any:
    """An evidence for each data set and G. ``run`` takes its number and some data sets' numbers."""
    pending = np.arange(count)
    runs = [run(0, pending)]
    found = jax.tree.map(np.copy, runs[0])
    for total in _RUNS[1:]:
        is_flagged = of_evidence(found).status[pending].any(axis=1)
        if len(runs) > 1:
            is_hopeless = (of_evidence(found).status > 0) & (found.se > _HOPELESS_SE)
            is_flagged &= ~is_hopeless[pending].any(axis=1)
        if not is_flagged.any():
            break
        pending, runs = pending[is_flagged], take(runs, is_flagged)
        runs += [run(number, pending) for number in range(len(runs), total)]
        for whole, pooled in zip(found, jax.jit(bayes.pool)(runs), strict=True):
            whole[pending] = pooled
    return found


def of_evidence(found: Any) -> Score:
    """Minus twice the log evidence."""
    best = np.fmax.reduce(found.log_z, axis=1, keepdims=True)
    is_far_behind = found.log_z + _SAFE_LAG * (1 + found.se) < best
    status = np.where(is_far_behind, 0, found.status)
    return Score(-2 * found.log_z, 2 * found.se, status, found.untied)


def of_dic(found: Any) -> Score:
    """DIC, from the run that gave the unit-information evidence."""
    return of_evidence(found)._replace(value=found.dic, se=found.dic_se)


def _custom(name: str, rule: Rule, fits: Fits, y: np.ndarray) -> np.ndarray:
    # Copies, so that a rule cannot change what the others read.
    result = np.asarray(rule(jax.tree.map(np.copy, fits), y.copy()))
    wanted = fits.log_likelihood.shape
    if result.shape != wanted or result.dtype.kind not in "biuf":
        raise InputError(
            f"The criterion {name} must return a number for each of the {wanted[0]} values of G, "
            f"not {result.dtype} of shape {result.shape}."
        )
    if np.isnan(result).all():
        raise InputError(f"The criterion {name} is NaN for every G.")
    return result.astype(float)
