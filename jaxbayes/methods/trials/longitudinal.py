"""How many subjects does a longitudinal study need, for its Bayes factor to be clear? (8.2)"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import optimize, special
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.core.text import printable
from jaxbayes.inference.tables import Tabular
from jaxbayes.methods import checks
from jaxbayes.methods.tables import as_input_errors
from jaxbayes.methods.trials import intercepts, pilots
from jaxbayes.methods.trials.intercepts import InterceptPrior, Missers, Plan
from jaxbayes.methods.trials.pilots import Missingness
from jaxbayes.methods.trials.replicating import MOST_TRIALS, replicate

if TYPE_CHECKING:
    from jaxbayes.data.formulas import Frame, Reader

_MOST_SUBJECTS, _MOST_SIZES, _MOST_VISITS, _RESAMPLES = 20_000, 50, 100, 100
_NOBODY_MISSES = Missers(np.ones(1), np.array([[[1.0, 1e30], [1.0, 1.0]]]))


class Needed(NamedTuple):
    """A number of subjects, and its Monte Carlo error."""

    n: int
    se: float


@dataclass(frozen=True, repr=False, eq=False)
class BayesFactorDesign(Tabular):
    """Simulated values of ``log_bf``, for the null, as ``(trial, truth, size)``.

    Truth 0 is the null. A test rejects it below the ``cutoff``, its ``alpha`` quantile there.
    """

    sizes: np.ndarray
    log_bf: np.ndarray
    thresholds: tuple[float, ...]
    alpha: float
    notes: tuple[str, ...] = ()

    def summary(self) -> pd.DataFrame:
        """``null_a`` is P(log_bf > a) under the null, and ``effect_a`` P(log_bf < -a) otherwise."""
        found, resampled = self._figures(self.log_bf), self._resampled()
        errors = {name: np.std([x[name] for x in resampled], axis=0) for name in found}
        largest = np.max([x for name, x in errors.items() if "_" in name], axis=0)
        first = {
            k: v for x in ("cutoff", "power") for k, v in [(x, found[x]), (f"{x}_se", errors[x])]
        }
        return pd.DataFrame(first | found | {"se": largest}, pd.Index(self.sizes, name="n"))

    def smoothed(self, of: str = "power") -> np.ndarray:
        """A column of the summary, by a logistic regression on the size."""
        found = self._figures(self.log_bf)
        check_choice("column", of, list(found)[1:])
        return logistic_smooth(self.sizes, found[of], len(self.log_bf))

    def smallest(self, goal: float = 0.8, of: str | Sequence[str] = "power") -> Needed:
        """The subjects at which a column, or the sum of several, reaches ``goal``."""
        names, found = [of] if isinstance(of, str) else list(of), self._figures(self.log_bf)
        for name in names:
            check_choice("column", name, list(found)[1:])
        goal = checks.number("goal", goal, 0, len(names))

        def curve(figures: dict[str, np.ndarray]) -> np.ndarray:
            return np.maximum.accumulate(np.sum([figures[x] for x in names], axis=0))

        low, high = curve(found)[[0, -1]]
        if not low <= goal <= high:
            way = "larger" if goal > high else "smaller"
            raise InputError(
                f"{' + '.join(names)} runs from {low:.3g} at {self.sizes[0]} subjects to "
                f"{high:.3g} at {self.sizes[-1]}. Try {way} sizes."
            )
        n, *others = (np.interp(goal, curve(x), self.sizes) for x in (found, *self._resampled()))
        return Needed(int(np.ceil(n)), float(np.std(others)))

    def _figures(self, log_bf: np.ndarray) -> dict[str, np.ndarray]:
        null, other = log_bf[:, 0], log_bf[:, 1]
        cutoff = np.quantile(null, self.alpha, axis=0)
        found = {"cutoff": cutoff, "power": (other < cutoff).mean(axis=0)}
        found |= {f"null_{a:g}": (null > a).mean(axis=0) for a in self.thresholds}
        return found | {f"effect_{a:g}": (other < -a).mean(axis=0) for a in self.thresholds}

    def _resampled(self) -> list[dict[str, np.ndarray]]:
        rng = np.random.default_rng(0)
        return [self._figures(rng.choice(self.log_bf, len(self.log_bf))) for _ in range(_RESAMPLES)]

    def _remarks(self) -> tuple[str, ...]:
        meaning = (
            "null_a is the chance of a log Bayes factor above a for a true null, and effect_a of "
            f"one below -a for a false null. The power is at a size of {self.alpha:g}."
        )
        return (meaning, *map(printable, self.notes))


def longitudinal_design(
    null: str,
    alternative: str,
    pilot: Any,
    plan: Any,
    sizes: Any,
    *,
    observed: Sequence[str] = (),
    missing: bool | Missingness = True,
    gamma: bool = False,
    **options: Any,
) -> BayesFactorDesign:
    """Simulate a new study, with each hypothesis's posterior from a pilot as its prior.

    Parameters
    ----------
    null, alternative
        Formulas such as ``y ~ a + (1 | subject)``.
    plan
        A table like the pilot's, with no response: one subject of each kind, at every visit.
    observed
        Columns that the study does not control. Their shares among the subjects are learned from
        the pilot. The kinds that agree in them are equally likely.
    missing
        Whether visits are missed as in the pilot, whose fullest subject shows how many were due.
    options
        Those of `simulate_bayes_factors`.
    """
    from jaxbayes.data.formulas import model_frames

    sizes, observed = _sizes(sizes), [observed] if isinstance(observed, str) else list(observed)
    with as_input_errors():
        readers = model_frames([null, alternative], pilot)
        frames = [reader.read(plan, drop=False) for reader in readers]
        old, new = readers[0].frame, frames[0]
        subjects = _subjects(readers)
        kinds = np.unique(new.groups[0].codes, return_inverse=True)[1]
        strata, concentrations = _strata(old, subjects, new, kinds, observed)
    visits = np.bincount(kinds)
    attended = np.arange(visits.max()) < visits[:, None]
    priors, designs = [], []
    for reader, frame in zip(readers, frames, strict=True):
        x, planned = (_with_constant(each.x, reader) for each in (reader.frame, frame))
        most = int(sizes[-1])
        priors.append(
            pilots.pilot_prior(reader.matrix.y, x, subjects, most_subjects=most, gamma=gamma)
        )
        designs.append(np.zeros((*attended.shape, x.shape[1])))
        designs[-1][attended] = planned[np.argsort(kinds, kind="stable")]
    notes = list(old.notes)
    if missing is True:
        seen = np.bincount(subjects)
        missing = pilots.missingness(seen.max() - seen, seen.max())
        notes.append(
            f"Of {seen.max()} visits, {missing.share:.0%} of subjects miss each with a chance of "
            f"{missing.chance:.0%}."
        )
    missers = missing.mixture if missing else _NOBODY_MISSES
    study = Plan(tuple(designs), attended, strata, concentrations, missers, None)
    return _simulated(tuple(priors), study, sizes, tuple(notes), **options)


def simulate_bayes_factors(
    priors: Sequence[InterceptPrior],
    designs: Sequence[Any],
    sizes: Any,
    *,
    missing: Missingness | None = None,
    thresholds: Any = (5, 3, 0),
    alpha: float = 0.05,
    num_trials: int = 2000,
    seed: int = 0,
) -> BayesFactorDesign:
    """The same from two priors and their predictors ``(kind, visit, p)``, for equal kinds."""
    designs = [checks.numbers("designs", x) for x in designs]
    shapes = [(*designs[0].shape[:2], len(x.whitener) - 1) for x in priors]
    if len(priors) != 2 or [x.shape for x in designs] != shapes or designs[0].ndim != 3:
        raise InputError("Give two priors, and for each an array (kind, visit, its coefficients).")
    attended, missers = np.ones(shapes[0][:2], bool), missing.mixture if missing else _NOBODY_MISSES
    strata = np.full((1, len(attended)), 1 / len(attended))
    study = Plan(tuple(designs), attended, strata, np.ones(1), missers, None)
    return _simulated(tuple(priors), study, _sizes(sizes), (), thresholds, alpha, num_trials, seed)


def logistic_smooth(sizes: Any, shares: Any, trials: Any) -> np.ndarray:
    """The fit of a logistic regression on the size, to shares of so many trials."""
    sizes, shares, trials = checks.together(
        sizes=checks.numbers("sizes", sizes).ravel(),
        shares=checks.probabilities("shares", shares),
        trials=checks.numbers("trials", trials, 0),
    )
    x = np.vander((sizes - sizes.mean()) / (np.ptp(sizes) or 1), 2)

    def score(beta: np.ndarray) -> np.ndarray:
        return (trials * (shares - special.expit(x @ beta))) @ x / trials.sum()

    return special.expit(x @ optimize.least_squares(score, np.zeros(2), gtol=1e-14).x)


def _simulated(
    priors: tuple[InterceptPrior, ...],
    plan: Plan,
    sizes: np.ndarray,
    notes: tuple[str, ...],
    thresholds: Any = (5, 3, 0),
    alpha: float = 0.05,
    num_trials: int = 2000,
    seed: int = 0,
) -> BayesFactorDesign:
    thresholds = tuple(checks.numbers("thresholds", thresholds).ravel().tolist())
    alpha, count = (
        checks.number("alpha", alpha, 0, 1),
        checks.count("num_trials", num_trials, 100, MOST_TRIALS),
    )
    if plan.attended.shape[1] > _MOST_VISITS or not thresholds:
        raise InputError(f"A plan has up to {_MOST_VISITS} visits, and needs a threshold.")
    plan = plan._replace(members=1.0 * (np.arange(sizes[-1]) < sizes[:, None]))
    log_bf = replicate(intercepts.simulate, seed, 0, count, priors, plan)
    if not np.isfinite(log_bf).all():
        raise InputError("The Bayes factors overflow. Check the plan's values against the prior's.")
    return BayesFactorDesign(sizes, log_bf, thresholds, alpha, notes)


def _sizes(sizes: Any) -> np.ndarray:
    found = np.unique(checks.tallies("sizes", sizes)).astype(int)
    if len(found) > _MOST_SIZES or not 1 <= found[0] <= found[-1] <= _MOST_SUBJECTS:
        raise InputError(f"sizes must be up to {_MOST_SIZES} numbers from 1 to {_MOST_SUBJECTS:,}.")
    return found


def _with_constant(x: np.ndarray, reader: Reader) -> np.ndarray:
    return np.column_stack([np.ones((len(x), int(reader.matrix.intercept))), x])


def _subjects(readers: list[Reader]) -> np.ndarray:
    first = readers[0].frame
    for frame in (reader.frame for reader in readers):
        is_plain = list(frame.outcome) == ["y"] and not frame.offset.any()
        is_plain = is_plain and [group.columns for group in frame.groups] == [("Intercept",)]
        if not is_plain or frame.groups[0].name != first.groups[0].name:
            raise InputError("Write both formulas as y ~ a + b + (1 | subject).")
        if not np.array_equal(frame.outcome["y"], first.outcome["y"]):
            raise InputError("Both formulas need the same response.")
    return first.groups[0].codes


def _strata(
    old: Frame, subjects: np.ndarray, new: Frame, kinds: np.ndarray, observed: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    def by_subject(frame: Frame, owners: np.ndarray) -> np.ndarray:
        if not observed:
            return np.full(owners.max() + 1, "")
        levels, codes = frame.levels(observed)
        firsts = codes[np.unique(owners, return_index=True)[1]]
        if (firsts[owners] != codes).any():
            raise InputError(f"{', '.join(observed)} must be constant within each subject.")
        return np.array(levels)[firsts]

    before, planned = by_subject(old, subjects), by_subject(new, kinds)
    names = np.unique(planned)[:, None]
    belongs = names == planned
    return belongs / belongs.sum(axis=1, keepdims=True), 1.0 + (names == before).sum(axis=1)
