"""The expected weight of evidence for any models, by simulation and the evidence estimators."""

import functools
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_count, first_line
from jaxbayes.inference.arrays import seed_key
from jaxbayes.methods.hypothesis import checks
from jaxbayes.methods.hypothesis.results import Value, WeightOfEvidence

if TYPE_CHECKING:
    from jaxbayes.inference.model import Model


@dataclass(frozen=True)
class Hypothesis:
    """A hypothesis that can both produce data and score them.

    Attributes
    ----------
    model
        A `jb.Model` with a proper prior, made with ``data=``. For a hypothesis with no free
        parameter, or a known marginal, give the function ``log_marginal(data)`` instead.
    simulate
        ``simulate(key)`` draws the parameters from the prior and gives one data set.
    """

    model: Model | Callable[[Any], Array]
    simulate: Callable[[Array], Any]


def simulated_weight_of_evidence(
    null: Hypothesis,
    analysis: Hypothesis,
    truth: Hypothesis | None = None,
    *,
    threshold: float = 10.0,
    num_datasets: int = 1000,
    seed: int = 0,
) -> WeightOfEvidence:
    """`expected_weight_of_evidence`, from ``num_datasets`` data sets under each hypothesis.

    The standard errors are the spread over data sets, and so include the evidence estimators'
    noise. A chance that is estimated as 0 or 1 gets the error that one exception would give it.
    """
    checks.untraced(None)
    check_count("num_datasets", num_datasets, 20)
    log_threshold = math.log(checks.number("threshold", threshold, 0))
    given = {"null": null, "analysis": analysis} | ({} if truth is None else {"truth": truth})
    keys = jax.random.split(seed_key(seed), (len(given), num_datasets))
    drawn = [_datasets(*each, own) for each, own in zip(given.items(), keys, strict=True)]
    if len({str(jax.tree.map(np.shape, each)) for each in drawn}) > 1:
        raise InputError("Every hypothesis must simulate data of the same names and shapes.")
    datasets = jax.tree.map(lambda *parts: np.concatenate(parts), *drawn)
    scored = [_log_marginals(each, datasets, seed) for each in given.values()]
    # The axes are the hypothesis that scores, the one that simulated, and the data set.
    logs = np.stack([log_z for log_z, _ in scored]).reshape(len(given), len(given), num_datasets)
    log_bf = logs[1] - logs[0]
    weights = [log_bf[-1], logs[-1, -1] - logs[0, -1], logs[-1, -1] - logs[1, -1]]
    means = [Value(float(x.mean()), float(x.std(ddof=1)) / num_datasets**0.5) for x in weights]
    chances = [_chance(log_bf[source] >= log_threshold) for source in (-1, 1, 0)]
    messages = []
    if failures := sum(int((~reliable).sum()) for _, reliable in scored):
        messages.append(
            f"{failures} of {logs.size} marginal likelihoods are unreliable, and are kept in. "
            "Run jb.evidence on one simulated data set, and follow its warning."
        )
        warnings.warn(messages[0], ReliabilityWarning, stacklevel=2)
    return WeightOfEvidence(*means, *chances, warnings=tuple(messages))


@functools.partial(jax.jit, static_argnums=0)
def _mapped(fn: Callable[[Any], Any], stack: Any) -> Any:
    return jax.vmap(fn)(stack)


def _datasets(name: str, hypothesis: Any, keys: Array) -> Any:
    if not isinstance(hypothesis, Hypothesis):
        raise InputError(f"{name} must be a Hypothesis(model, simulate), not {hypothesis!r}.")
    try:
        return _mapped(hypothesis.simulate, keys)
    except Exception as error:
        raise InputError(
            f"{name}.simulate(key) failed ({first_line(error)}). Write it with jax.random."
        ) from error


def _log_marginals(hypothesis: Hypothesis, datasets: Any, seed: int) -> tuple[np.ndarray, ...]:
    # These take long to import, and the closed forms need neither.
    from jaxbayes.inference.evidence_many import evidence_many
    from jaxbayes.inference.model import Model

    if isinstance(hypothesis.model, Model):
        found = evidence_many(hypothesis.model, datasets, seed=seed)
        return found.log_z, found.reliable
    log_z = np.asarray(_mapped(hypothesis.model, datasets))
    if log_z.ndim != 1:
        raise InputError(f"log_marginal(data) must give one number, not shape {log_z.shape[1:]}.")
    return log_z, ~np.isnan(log_z)


def _chance(events: np.ndarray) -> Value:
    count = len(events)
    held = np.clip(events.mean(), 1 / count, 1 - 1 / count)
    return Value(float(events.mean()), math.sqrt(held * (1 - held) / (count - 1)))
