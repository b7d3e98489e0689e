"""`compare`: Bayes factors and posterior model probabilities, with their errors."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from scipy.special import softmax

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice
from jaxbayes.core.text import with_error
from jaxbayes.inference import arrays, estimators, starts
from jaxbayes.inference.evidence import Evidence, evidence, posterior_draws
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class BayesFactor:
    """A Bayes factor on the log scale, with its standard error."""

    log_bf: float
    se: float
    reliable: bool
    warnings: tuple[str, ...] = ()

    @property
    def value(self) -> float:
        """The Bayes factor itself. Its standard error is about ``value * se``."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_bf))

    def __repr__(self) -> str:
        verdict = "reliable" if self.reliable else "UNRELIABLE"
        return f"B = {self.value:.5g}, log B = {with_error(self.log_bf, self.se)}: {verdict}"


@dataclass(frozen=True, repr=False)
class Comparison:
    """Models side by side. The errors of their evidences are taken to be independent.

    Attributes
    ----------
    probability, probability_se
        Each model's posterior probability, and its standard error by the delta method.
    """

    evidences: dict[str, Evidence]
    probability: dict[str, float]
    probability_se: dict[str, float]

    @property
    def best(self) -> str:
        """The most probable model."""
        return max(self.probability, key=self.probability.__getitem__)

    @property
    def reliable(self) -> bool:
        """Whether every evidence is reliable, since each probability depends on them all."""
        return all(result.reliable for result in self.evidences.values())

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings of each model's evidence."""
        results = self.evidences.items()
        return tuple(f"{name}: {text}" for name, result in results for text in result.warnings)

    def bayes_factor(self, numerator: str, denominator: str) -> BayesFactor:
        """The Bayes factor for the first model against the second."""
        check_choice("model", numerator, self.evidences)
        check_choice("model", denominator, self.evidences)
        top, bottom = self.evidences[numerator], self.evidences[denominator]
        se = 0.0 if numerator == denominator else math.hypot(top.se, bottom.se)
        return BayesFactor(top.log_z - bottom.log_z, se, top.reliable and bottom.reliable)

    def summary(self) -> "pd.DataFrame":
        """A row for each model, with its log Bayes factor against the most probable one."""
        import pandas as pd

        rows = {}
        for name, result in self.evidences.items():
            factor = self.bayes_factor(name, self.best)
            rows[name] = {
                "log_z": result.log_z,
                "se": result.se,
                "log_bf": factor.log_bf,
                "log_bf_se": factor.se,
                "probability": self.probability[name],
                "probability_se": self.probability_se[name],
                "reliable": result.reliable,
            }
        table = pd.DataFrame.from_dict(rows, orient="index")
        # The embedded bridge gives a ratio, and neither evidence on its own.
        only_ratio = self.evidences[self.best].method == "embedded_bridge"
        return table.drop(columns=["log_z", "se"]) if only_ratio else table

    def __repr__(self) -> str:
        table = self.summary()
        formats = {name: "{:.2g}".format for name in table if name.endswith("se")}
        formats |= {"log_z": "{:.4f}".format, "log_bf": "{:.4f}".format}
        formats |= {"probability": "{:.4g}".format}
        return "\n".join([table.to_string(formatters=formats), *self.warnings])


def compare(
    models: Mapping[str, Evidence | Model],
    *,
    prior: Mapping[str, float] | None = None,
    seed: int = 0,
    method: str = "auto",
) -> Comparison:
    """Compare models of the same data.

    Parameters
    ----------
    models
        For each name, the result of `evidence`, or a model whose evidence is to be estimated.
    prior
        A positive prior weight for each name. The default is equal weights.
    seed, method
        For the entries that are models: any method of `evidence`, or ``"embedded_bridge"``
        for two models of which one embeds the other.
    """
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError("compare needs a dict of two or more results, such as {'a': z0, 'b': z1}.")
    for name, entry in models.items():
        if not isinstance(entry, Evidence | Model):
            raise InputError(
                f"{name!r} must be a jb.Model or the result of jb.evidence, "
                f"not {type(entry).__name__}."
            )
    log_prior = _log_prior(prior, list(models))
    key = arrays.seed_key(seed)
    results = _embedded(key, models) if method == "embedded_bridge" else _each(seed, models, method)
    probability = softmax(np.array([result.log_z for result in results.values()]) + log_prior)
    jacobian = np.diag(probability) - np.outer(probability, probability)
    se = np.linalg.norm(jacobian * [result.se for result in results.values()], axis=1)
    by_name = (dict(zip(results, values.tolist(), strict=True)) for values in (probability, se))
    comparison = Comparison(results, *by_name)
    if not comparison.reliable:
        message = " ".join(["Unreliable comparison.", *comparison.warnings])
        warnings.warn(message, ReliabilityWarning, stacklevel=2)
    return comparison


def _log_prior(prior: Mapping[str, float] | None, names: list[str]) -> np.ndarray:
    if prior is None:
        return np.zeros(len(names))
    if set(prior) != set(names) or not all(0 < weight < math.inf for weight in prior.values()):
        raise InputError(f"prior needs a positive weight for each of {names}, not {dict(prior)}.")
    return np.log([prior[name] for name in names])


def _each(seed: int, models: Mapping[str, Any], method: str) -> dict[str, Evidence]:
    results = dict(models)
    pending = [name for name, entry in models.items() if isinstance(entry, Model)]
    for name in pending:
        estimators.choose(models[name], estimators.Options(method))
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
    small, large = (models[name] for name in names)
    estimators.embedding(small, large)
    for name in names:
        starts.check_start(models[name], f"The log density of {name!r}")
    key, small_key, large_key = jax.random.split(key, 3)
    draws = posterior_draws(small_key, small), posterior_draws(large_key, large)
    ratio = estimators.embedded_bridge(key, small, large, draws=draws)
    status = Status(int(ratio.status))
    messages = () if status is Status.OK else (status.message,)
    values = {names[0]: (float(ratio.log_bf), float(ratio.se)), names[1]: (0.0, 0.0)}
    return {
        name: Evidence(*values[name], status, "embedded_bridge", math.nan, messages, ())
        for name in models
    }
