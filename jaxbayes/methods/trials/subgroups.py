"""Does a treatment work for all, for none or for a subgroup? (*Frontiers* 8.3)

A *pattern* gives each level of one covariate 0 for no effect, or the number of its distinct effect.
The outcome is normal, and every model has all the covariates' main effects.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, special

from jaxbayes.core.errors import InputError, check_seed
from jaxbayes.inference import quadrature
from jaxbayes.methods import checks
from jaxbayes.methods.figures import Figures, in_parts
from jaxbayes.methods.trials import reporting
from jaxbayes.methods.trials.factors import coded
from jaxbayes.methods.trials.replicating import MOST_TRIALS
from jaxbayes.methods.trials.reporting import Subgroups

_MOST_LEVELS, _MOST_COVARIATES, _ELEMENTS_AT_ONCE = 6, 200, 2**18

Pattern = tuple[int, ...]


@dataclass(frozen=True, repr=False, eq=False)
class ErrorRates(Figures):
    """For the thresholds ``t0`` and ``t1``.

    Attributes
    ----------
    type_one
        The chance of reporting any effect when there is none.
    false_subgroup
        The chance of reporting a subgroup when all share one effect, drawn as ``N(0, sigma²)``.
    """

    t0: float
    t1: float
    type_one: float
    type_one_se: float
    false_subgroup: float
    false_subgroup_se: float


class SubgroupDesign:
    """A trial's arms and covariates, which are all that calibration needs.

    Parameters
    ----------
    treated
        True or 1 for each treated patient.
    covariates
        A DataFrame or a mapping, with a column of up to six levels for each.
    p, alpha
        The prior chance that a level has no effect, which by default is Beta(1/2, 1/2), and the
        odds that two effects differ.
    """

    def __init__(
        self, treated: Any, covariates: Any, *, p: float | None = None, alpha: float = 1.0
    ) -> None:
        arm = checks.flags("treated", treated)
        if arm.ndim != 1 or len(set(arm)) < 2:
            raise InputError("treated must be a vector, with patients in both arms.")
        prior = None if p is None else checks.number("p", p, 0, 1), checks.number("alpha", alpha, 0)
        self.levels, indicators = _indicators(covariates, arm)
        self._baseline = linalg.orth(np.hstack(indicators))
        self._degrees = len(arm) - self._baseline.shape[1]
        columns = [self._residuals(arm[:, None] * x) for x in indicators]
        self._basis = linalg.orth(np.hstack(columns), 1e-9)
        if self._degrees <= self._basis.shape[1] or abs(columns[0].sum(axis=1)).max() < 1e-9:
            raise InputError(f"{len(arm)} patients are too few for these covariates' effects.")
        self.models, log_priors = _models(self.levels, *prior)
        self._log_priors, width = np.array(log_priors), max(x.shape[1] for x in columns)
        by_name = {name: self._basis.T @ x for name, x in zip(self.levels, columns, strict=True)}
        effects = np.array(
            [by_name[name] @ np.eye(width + 1)[list(pattern), 1:] for name, pattern in self.models]
        )
        self._left, self._values, self._right = np.linalg.svd(effects, full_matrices=False)
        self._overall = effects[1, :, 0]
        # The prior makes log g logistic.
        log_g, log_weights = quadrature.wide(-np.log(len(arm)) - 3, 20, 0.5, 3)
        log_weights = log_weights + special.log_expit(log_g) + special.log_expit(-log_g)
        self._left_over = 1 / (1 + np.exp(log_g) * self._values[..., None] ** 2)
        log_weights -= special.logsumexp(log_weights)
        self._log_weights = log_weights + np.log(self._left_over).sum(axis=1) / 2

    def posterior(self, y: Any) -> Subgroups:
        """Each model's probability, and its effects."""
        y = checks.numbers("y", y)
        if y.shape != self._basis.shape[:1]:
            raise InputError(f"y must hold {len(self._basis)} outcomes, not shape {y.shape}.")
        rest = self._residuals(y - y.mean())
        z = rest @ self._basis
        noise = np.sum((rest - self._basis @ z) ** 2)
        if noise <= 1e-16 * np.sum((y - y.mean()) ** 2):
            raise InputError("The arms and covariates fit the outcome exactly, so it has no noise.")
        shares, log_posterior = self._integrals(z[None], noise[None])
        kept = 1 - (shares[:, 0, None] * self._left_over).sum(axis=2)
        means = (kept * (z @ self._left) / np.maximum(self._values, 1e-6))[:, None] @ self._right
        effects = [np.append(0, x)[list(y)] for x, (_, y) in zip(means, self.models, strict=True)]
        null, overall, *others = special.softmax(log_posterior[:, 0])
        patterns: dict[str, dict[Any, float]] = {name: {} for name in self.levels}
        for (name, pattern), probability in zip(self.models[2:], others, strict=True):
            patterns[name][pattern] = probability
        return Subgroups(
            null, overall, patterns, self.levels, (effects[0][:1], effects[1][:1], *effects[2:])
        )

    def error_rates(
        self, t0: float, t1: float, *, num_trials: int = 20_000, seed: int = 0
    ) -> ErrorRates:
        """By simulating outcomes for these patients."""
        t0, t1 = checks.number("t0", t0, 0), checks.number("t1", t1, 0)
        null, shared = self._simulate(num_trials, seed, 1)
        logs = math.log(t0), math.log(t1)
        rates = np.logical_or(*reporting.rule(*null, *logs)), reporting.rule(*shared, *logs)[1]
        figures = [x for hits in rates for x in (hits.mean(), hits.std() / len(hits) ** 0.5)]
        return ErrorRates(t0, t1, *figures)

    def calibrate(
        self,
        type_one: float = 0.05,
        false_subgroup: float = 0.1,
        *,
        num_trials: int = 20_000,
        seed: int = 0,
    ) -> ErrorRates:
        """The thresholds with these error rates, which are then measured on fresh trials."""
        goals = checks.numbers("type_one and false_subgroup", [type_one, false_subgroup], 0, 1)
        (overall, best), shared = self._simulate(num_trials, seed, 0)
        if goals.min() * num_trials < 20:
            raise InputError(
                f"So small a rate needs num_trials of {20 / goals.min():,.0f} or more."
            )

        def log_t0(log_t1: float) -> float:
            return np.quantile(np.maximum(overall, best - log_t1), 1 - type_one)

        low, high = -30.0, 30.0
        if (most := reporting.rule(*shared, log_t0(low), low)[1].mean()) < false_subgroup:
            raise InputError(f"At that type_one, false_subgroup can't be above {most:.2g}.")
        for _ in range(40):
            middle = (low + high) / 2
            is_lax = reporting.rule(*shared, log_t0(middle), middle)[1].mean() > false_subgroup
            low, high = (middle, high) if is_lax else (low, middle)
        return self.error_rates(*np.exp([log_t0(high), high]), num_trials=num_trials, seed=seed)

    def _residuals(self, x: np.ndarray) -> np.ndarray:
        return x - self._baseline @ (self._baseline.T @ x)

    def _integrals(self, z: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shares of ``g`` and the log posterior odds, as ``(model, trial)``.

        An outcome is its coordinates ``z`` among all the effects, and its other sum of squares.
        """
        squares, total = (z @ self._left) ** 2, (z**2).sum(axis=1) + noise
        misfit = (
            np.maximum(total - squares.sum(axis=2), noise)[..., None] + squares @ self._left_over
        )
        log_terms = self._log_weights[:, None] - self._degrees / 2 * np.log(misfit / total[:, None])
        shares, log_bf = quadrature.normalised(log_terms)
        return shares, log_bf + self._log_priors[:, None]

    def _simulate(self, count: int, seed: int, stream: int) -> list[tuple[Any, Any]]:
        """The log odds on the overall and the best subgroup model, with no effect and with one."""
        check_seed(seed)
        count, size = checks.count("num_trials", count, 100, MOST_TRIALS), len(self._overall)
        rng = np.random.default_rng([seed, stream])
        z = rng.normal(size=(2 * count, size))
        z[count:] += rng.normal(size=(count, 1)) * self._overall
        rows = np.column_stack([z, rng.chisquare(self._degrees - size, 2 * count)])

        def odds(part: np.ndarray) -> np.ndarray:
            logs = self._integrals(part[:, :-1], part[:, -1])[1]
            return np.column_stack([logs[1], logs[2:].max(axis=0)]) - logs[0, :, None]

        found = in_parts(odds, rows, max(1, _ELEMENTS_AT_ONCE // self._log_weights.size))
        return [(part[:, 0], part[:, 1]) for part in np.split(found, 2)]


def _indicators(covariates: Any, arm: np.ndarray) -> tuple[dict[str, tuple[str, ...]], list[Any]]:
    levels, codes = coded(covariates)
    if len(codes) != len(arm) or len(levels) > _MOST_COVARIATES:
        raise InputError(
            f"covariates needs {len(arm)} rows, and at most {_MOST_COVARIATES} columns."
        )
    indicators = []
    for (name, own), column in zip(levels.items(), codes.T, strict=True):
        if not 2 <= len(own) <= _MOST_LEVELS:
            raise InputError(
                f"{name!r} has {len(own):,} levels, where 2 to {_MOST_LEVELS} are needed. Group a "
                "continuous covariate first."
            )
        indicators.append(np.eye(len(own))[column])
        for level in np.flatnonzero(arm @ indicators[-1] * ((1 - arm) @ indicators[-1]) == 0)[:1]:
            raise InputError(f"Level {own[level]!r} of {name!r} is in one arm only. Merge it.")
    return levels, indicators


def _models(
    levels: dict[str, tuple[str, ...]], p: float | None, alpha: float
) -> tuple[list[tuple[str, Pattern]], list[float]]:
    """No effect, one effect and then each covariate's other patterns, with their log priors."""

    def weight(pattern: Pattern) -> float:
        zeros, *blocks = np.bincount(pattern).tolist()
        rest = len(pattern) - zeros
        if p is None:
            chance = special.beta(zeros + 0.5, rest + 0.5) / np.pi
        else:
            chance = p**zeros * (1 - p) ** rest
        urn = math.prod(alpha * math.factorial(size - 1) for size in blocks)
        return chance * urn / special.poch(alpha, rest)

    name, weights = next(iter(levels)), [weight((0, 0)), weight((1, 1))]
    models = [(name, (effect,) * len(levels[name])) for effect in (0, 1)]
    share = (1 - sum(weights)) / len(levels)
    for name, own in levels.items():
        patterns = [x for x in _patterns(len(own)) if len(set(x)) > 1]
        each = np.array([weight(x) for x in patterns])
        models += [(name, pattern) for pattern in patterns]
        weights += list(share * each / each.sum())
    return models, list(np.log(weights))


def _patterns(count: int, start: Pattern = ()) -> Iterator[Pattern]:
    if len(start) == count:
        yield start
        return
    for effect in range(max(start, default=0) + 2):
        yield from _patterns(count, (*start, effect))
