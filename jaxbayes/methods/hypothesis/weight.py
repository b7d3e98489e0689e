"""Bayes factors for given priors, and the weight of evidence to expect (Johnson, Frontiers 4.3).

Each prior is a number, or comes from `priors`. ``model`` is ``"binomial"``, or ``"normal"`` for
the mean of observations of known ``sd``. Weights of evidence are natural logs.
"""

import math
from typing import Any

import jax
import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.methods.hypothesis import checks, search
from jaxbayes.methods.hypothesis.expectations import Design, expectations, log_marginals
from jaxbayes.methods.hypothesis.marginals import Binomial, Family
from jaxbayes.methods.hypothesis.priors import Prior
from jaxbayes.methods.hypothesis.results import BayesFactor, SampleSize, Value, WeightOfEvidence

_log_maximum = jax.jit(lambda family, x, n: family.log_maximum(x, n))


def binomial_bayes_factor(
    x: int, n: int, null: Prior, alternative: Prior, *, prior_odds: float = 1.0
) -> BayesFactor:
    """The Bayes factor for ``x`` successes in ``n`` trials, by (4.3.3) and (4.3.4)."""
    checks.untraced("binomial_log_bf", x, n, null, alternative)
    n = checks.count("n", n)
    return _bayes_factor(Binomial(), checks.count("x", x, 0, n), n, null, alternative, prior_odds)


def normal_bayes_factor(
    mean: float,
    n: int,
    null: Prior,
    alternative: Prior,
    *,
    sd: float = 1.0,
    prior_odds: float = 1.0,
) -> BayesFactor:
    """The Bayes factor for the ``mean`` of ``n`` normal observations of known ``sd``."""
    checks.untraced("normal_log_bf", mean, n, null, alternative, sd)
    family, mean = checks.family("normal", sd), checks.number("mean", mean)
    return _bayes_factor(family, mean, checks.count("n", n), null, alternative, prior_odds)


def expected_weight_of_evidence(
    model: str,
    n: int,
    null: Prior,
    analysis_prior: Prior,
    true_prior: Prior | None = None,
    *,
    threshold: float = 10.0,
    sd: float = 1.0,
) -> WeightOfEvidence:
    """Both sides of (4.3.5), and the chances that the Bayes factor reaches ``threshold``.

    The truth is the analysis prior by default. Nothing is simulated.
    """
    design = _design(model, null, analysis_prior, true_prior, threshold, sd)
    return WeightOfEvidence(*map(Value, expectations(design, checks.count("n", n)).tolist()))


def sample_size(
    model: str,
    null: Prior,
    analysis_prior: Prior,
    true_prior: Prior | None = None,
    *,
    threshold: float = 10.0,
    power: float | None = 0.8,
    sd: float = 1.0,
    max_n: int = 10**9,
) -> SampleSize:
    """The smallest n whose Bayes factor reaches ``threshold`` with the chance ``power``.

    With ``power=None``, it is the smallest whose expected weight reaches ``log(threshold)``.
    """
    design = _design(model, null, analysis_prior, true_prior, threshold, sd)
    max_n = checks.count("max_n", max_n)
    if power is None:
        name, index, goal = "expected weight", 0, design.log_threshold
    else:
        name, index, goal = "power", 3, checks.number("power", power, 0, 1)

    def achieved(n: int) -> float:
        return float(expectations(design, n)[index])

    found = search.smallest(achieved, goal, max_n, jagged=model == "binomial")
    if found is None:
        raise InputError(
            f"No n that was tried reaches a {name} of {goal:.4g}: at max_n = {max_n} it is "
            f"{achieved(max_n):.4g}. Lower the target, or check that the analysis prior has mass "
            "nearer the truth than the null has."
        )
    return found


def _design(model: Any, null: Any, analysis: Any, truth: Any, threshold: Any, sd: Any) -> Design:
    checks.untraced(None, null, analysis, truth)
    family = checks.family(model, sd)
    null, analysis = (
        checks.prior("null", null, family),
        checks.prior("analysis_prior", analysis, family),
    )
    truth = analysis if truth is None else checks.prior("true_prior", truth, family)
    return Design(
        family, (null, analysis, truth), math.log(checks.number("threshold", threshold, 0))
    )


def _bayes_factor(
    family: Family, x: float, n: int, null: Any, alternative: Any, prior_odds: Any
) -> BayesFactor:
    priors = checks.prior("null", null, family), checks.prior("alternative", alternative, family)
    odds = checks.number("prior_odds", prior_odds, 0)
    log_null, log_alternative = log_marginals(family, np.array([x]), n, priors)[:, 0].tolist()
    ratio = float(_log_maximum(family, float(x), float(n))) - log_null
    return BayesFactor(log_alternative - log_null, 0.0, "exact", odds, log_likelihood_ratio=ratio)
