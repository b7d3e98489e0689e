"""`compare`: Bayes factors and posterior model probabilities, with their errors."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, overload

import jax
import numpy as np
from scipy.special import softmax
lazy import pandas as pd

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice
from jaxbayes.inference import arrays, estimators, host, observed, plots, starts, tables
from jaxbayes.inference.criteria import Criteria
from jaxbayes.inference.evidence import Evidence, evidence
from jaxbayes.inference.model import Model
from jaxbayes.inference.ranking import Ranking
from jaxbayes.inference.ratios import BayesFactor, Odds
from jaxbayes.inference.sampling import posterior_draws
from jaxbayes.inference.status import Status

__all__ = ["BayesFactor", "Comparison", "compare"]


@dataclass(frozen=True, repr=False)
class Comparison(tables.Tabular):
    """Models side by side. The errors of distinct evidences are taken to be independent.

    Attributes
    ----------
    prior
        Each model's prior probability.
    probability, probability_se
        Each model's posterior probability, and its standard error by the delta method.
    """

    evidences: dict[str, Evidence]
    prior: dict[str, float]
    probability: dict[str, float]
    probability_se: dict[str, float]

    @property
    def best(self) -> str:
        """The most probable model."""
        return max(self.probability, key=lambda name: np.nan_to_num(self.probability[name], nan=-1))

    @property
    def reliable(self) -> bool:
        """Whether the data agree and every evidence is reliable, as each probability needs."""
        return _all_reliable(self.evidences)

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings of each model's evidence, and any difference between their data."""
        return _warnings(self.evidences)

    def bayes_factor(self, numerator: str, denominator: str) -> BayesFactor:
        """The Bayes factor for the first model against the second."""
        check_choice("model", numerator, self.evidences)
        check_choice("model", denominator, self.evidences)
        top, bottom = self.evidences[numerator], self.evidences[denominator]
        pair = {numerator: top, denominator: bottom}
        se = 0.0 if top is bottom else math.hypot(top.se, bottom.se)
        return BayesFactor(top.log_z - bottom.log_z, se, _all_reliable(pair), _warnings(pair))

    def posterior_odds(self, numerator: str, denominator: str) -> Odds:
        """The Bayes factor times the prior odds."""
        factor = self.bayes_factor(numerator, denominator)
        log_prior_odds = math.log(self.prior[numerator]) - math.log(self.prior[denominator])
        return Odds(factor.log_bf + log_prior_odds, factor.se, factor.reliable, factor.warnings)

    def summary(self) -> pd.DataFrame:
        """A row for each model, with its log Bayes factor against the most probable one."""
        rows, best = {}, self.best
        for name, result in self.evidences.items():
            factor = self.bayes_factor(name, best)
            same_data = not _mismatch({name: result, best: self.evidences[best]})
            rows[name] = {
                "log_z": result.log_z,
                "se": result.se,
                "log_bf": factor.log_bf,
                "log_bf_se": factor.se,
                "prior": self.prior[name],
                "probability": self.probability[name],
                "probability_se": self.probability_se[name],
                "reliable": _all_reliable({name: result}) and same_data,
            }
        table = tables.from_rows(rows)
        # The embedded bridge gives a ratio, and neither evidence on its own.
        only_ratio = self.evidences[best].method == "embedded_bridge"
        return table.drop(columns=["log_z", "se"]) if only_ratio else table

    def plot(self, ax: Any = None) -> Any:
        """Draw the posterior probabilities, on new or given Matplotlib axes, and return those."""
        table = self.summary()
        label = "Posterior probability (± 2 Monte Carlo se)"
        ax = plots.bars(table["probability"], table["probability_se"], table["reliable"], label, ax)
        ax.set_xlim(0, 1)
        return ax

    def _remarks(self) -> tuple[str, ...]:
        state = "reliable" if self.reliable else "UNRELIABLE"
        return (f"Bayes factors are against {self.best}: {state}", *self.warnings)


@overload
def compare(
    models: Mapping[str, Evidence | Model],
    *,
    prior: Mapping[str, float] | None = None,
    seed: int = 0,
    method: str = "auto",
) -> Comparison: ...


@overload
def compare(models: Mapping[str, Criteria], *, criterion: str = "loo") -> Ranking: ...


@host.clear_failures()
def compare(
    models: Mapping[str, Any],
    *,
    prior: Mapping[str, float] | None = None,
    seed: int = 0,
    method: str = "auto",
    criterion: str | None = None,
) -> Comparison | Ranking:
    """Compare models of the same data, by their evidence or by a predictive criterion.

    Parameters
    ----------
    models
        For each name, the result of `evidence`, or a model whose evidence is to be estimated.
        Results of `criteria` give a `Ranking` instead.
    prior
        A positive prior weight for each name. The default is equal weights.
    seed, method
        For the entries that are models: any method of `evidence`, or ``"embedded_bridge"``
        for two models of which one embeds the other.
    criterion
        What to rank the results of `criteria` by. The default is ``"loo"``.
    """
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError("compare needs a dict of two or more results, such as {'a': z0, 'b': z1}.")
    result: Comparison | Ranking
    if all(isinstance(entry, Criteria) for entry in models.values()):
        if prior is not None or method != "auto":
            raise InputError("prior and method apply to evidences, not to predictive criteria.")
        result = Ranking(dict(models), criterion or "loo")
        result.summary()  # Refuses a criterion that one of them lacks.
    elif criterion is not None:
        raise InputError("criterion needs the result of jb.criteria for every model.")
    else:
        result = _by_evidence(models, prior, seed, method)
    if not result.reliable:
        message = " ".join(["Unreliable comparison.", *result.warnings])
        warnings.warn(message, ReliabilityWarning, stacklevel=3)
    return result


def _by_evidence(
    models: Mapping[str, Any], prior: Mapping[str, float] | None, seed: int, method: str
) -> Comparison:
    for name, entry in models.items():
        if not isinstance(entry, Evidence | Model):
            raise InputError(
                f"{name!r} must be a jb.Model or the result of jb.evidence, not "
                f"{type(entry).__name__}. Results of jb.criteria compare only with each other."
            )
    if len({getattr(entry, "method", "") == "embedded_bridge" for entry in models.values()}) > 1:
        raise InputError(
            "The embedded bridge gives only the ratio of its two evidences, so they cannot join "
            "other models. Estimate each model's evidence instead."
        )
    log_prior = _log_prior(prior, list(models))
    key = arrays.seed_key(seed)
    results = _embedded(key, models) if method == "embedded_bridge" else _each(seed, models, method)
    columns = softmax(log_prior), *_probabilities(list(results.values()), log_prior)
    return Comparison(results, *(dict(zip(results, x.tolist(), strict=True)) for x in columns))


def _probabilities(results: list[Evidence], log_prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Posterior probabilities and their errors. A failed estimate gets NaN, and is left out."""
    log_z = np.array([result.log_z for result in results])
    finite = np.isfinite(log_z)
    if not finite.any():
        return np.full(len(results), np.nan), np.full(len(results), np.nan)
    probability = softmax(np.where(finite, log_z + log_prior, -np.inf))
    jacobian = np.diag(probability) - np.outer(probability, probability)
    # A result that is listed twice has one error, not two.
    sources = {id(each): each for each, usable in zip(results, finite, strict=True) if usable}
    errors = [[each.se if each is source else 0 for source in sources.values()] for each in results]
    se = np.linalg.norm(jacobian @ errors, axis=1)
    failed = ~(log_z < np.inf)
    return np.where(failed, np.nan, probability), np.where(failed, np.nan, se)


def _all_reliable(results: dict[str, Evidence]) -> bool:
    return all(result.reliable for result in results.values()) and not _warnings(results)


def _warnings(results: dict[str, Evidence]) -> tuple[str, ...]:
    texts = [f"{name}: {text}" for name, result in results.items() for text in result.warnings]
    for name, result in results.items():
        if result.log_z == -math.inf:
            texts.append(f"{name}: log Z is -inf, so no point with any density was found.")
        elif not math.isfinite(result.log_z):
            texts.append(f"{name}: log Z is {result.log_z}, so the probabilities leave it out.")
    return (*texts, *_mismatch(results))


def _mismatch(results: dict[str, Evidence]) -> tuple[str, ...]:
    return observed.mismatch({name: result.observed for name, result in results.items()})


def _log_prior(prior: Mapping[str, float] | None, names: list[str]) -> np.ndarray:
    if prior is None:
        return np.zeros(len(names))
    complete = isinstance(prior, Mapping) and set(prior) == set(names)
    if not complete or not all(map(_is_positive, prior.values())):
        raise InputError(f"prior needs a positive weight for each of {names}, not {prior!r}.")
    return np.log([float(prior[name]) for name in names])


def _is_positive(weight: Any) -> bool:
    return isinstance(weight, Real) and 0 < float(weight) < math.inf


def _each(seed: int, models: Mapping[str, Any], method: str) -> dict[str, Evidence]:
    results = dict(models)
    pending = [name for name, entry in models.items() if isinstance(entry, Model)]
    for name in pending:
        try:
            estimators.choose(models[name], estimators.Options(method))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        starts.check_start(models[name], f"The log density of {name!r}")
    seeds = np.random.SeedSequence(seed).generate_state(len(pending))
    for name, own_seed in zip(pending, seeds, strict=True):
        results[name] = evidence(models[name], seed=int(own_seed), method=method)
    return results


def _embedded(key: jax.Array, models: Mapping[str, Any]) -> dict[str, Evidence]:
    """Evidences relative to the larger model's."""
    if len(models) != 2 or not all(isinstance(entry, Model) for entry in models.values()):
        raise InputError("method='embedded_bridge' compares exactly two jb.Model objects.")
    names = sorted(models, key=lambda name: models[name].dimension)
    estimators.embedding(*(models[name] for name in names))
    small, large = (starts.check_start(models[x], f"The log density of {x!r}") for x in names)
    key, small_key, large_key = jax.random.split(key, 3)
    draws = posterior_draws(small_key, small), posterior_draws(large_key, large)
    ratio = estimators.embedded_bridge(key, small, large, draws=draws)
    status = Status(int(ratio.status))
    messages = () if status is Status.OK else (status.message,)
    values = {names[0]: (float(ratio.log_bf), float(ratio.se)), names[1]: (0.0, 0.0)}
    method = "embedded_bridge"
    return {
        name: Evidence(*values[name], status, method, math.nan, messages, (), model.observed())
        for name, model in models.items()
    }
