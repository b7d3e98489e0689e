"""Tests of a point null with no subjective prior: checked input, and results with errors.

``size`` is the training size M: a number in (0, n], or the name of a rule of `training_size`.
``y`` holds the observations, or is a `Summary`.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_count
from jaxbayes.inference.arrays import seed_key
from jaxbayes.inference.status import Status
from jaxbayes.methods.hypothesis import checks, pure
from jaxbayes.methods.hypothesis.base import Estimate, Summary
from jaxbayes.methods.hypothesis.custom import OneParameter
from jaxbayes.methods.hypothesis.exponential import ExponentialRate
from jaxbayes.methods.hypothesis.pure import NUM_DRAWS, ExactModel, NullModel
from jaxbayes.methods.hypothesis.results import BayesFactor, ErrorRates, Value

_MESSAGES = {
    Status.APPROXIMATION: (
        "A posterior is improper, or too rough for the quadrature. Raise size, or give a "
        "log_reference under which every training sample has a proper posterior, and check "
        "that bounds holds the parameter's range."
    ),
    Status.HEAVY_WEIGHTS: (
        "A few training samples dominate the mean, so the standard error cannot be trusted. "
        "Raise num_draws, or lower size."
    ),
    Status.FEW_EFFECTIVE_DRAWS: (
        "An error was never seen in the simulation, so its rate has no standard error. "
        "Raise num_draws."
    ),
}


def training_size(n: Any, rule: str = "combined") -> Any:
    """The training size that a rule gives for ``n`` observations, or for each of several ``n``.

    The rules are ``minimal`` (1), ``five_percent`` (n / 20), ``capped`` (that, held between 1 and
    5), ``cube_root``, ``combined`` (the smaller of n / 20 and the cube root) and its ``ceiling``.
    """
    checks.untraced("training_size", n)
    sizes = checks.numbers("n", n)
    for each in np.unique(sizes):
        checks.count("n", each)
    return pure.training_size(sizes, rule)


def intrinsic_log_prior(
    model: NullModel, theta: Any, size: float, *, seed: int = 0, num_draws: int = NUM_DRAWS
) -> Value:
    """The log density of the intrinsic prior, (4.2.1), at each element of ``theta``."""
    checks.untraced("intrinsic_log_prior", model, theta, size)
    model, size = checks.model(model), checks.size(size)
    checks.affordable(model, "size", size)
    limits = (0.0, np.inf) if isinstance(model, ExponentialRate) else getattr(model, "bounds", ())
    theta = checks.numbers("theta", theta, *limits)
    found = _simulated(pure.intrinsic_log_prior, model, seed, num_draws, theta=theta, size=size)
    value, se = (x if x.ndim else float(x) for x in map(np.asarray, found[:2]))
    return Value(value, se, warnings=_warned(found))


def intrinsic_bayes_factor(
    model: NullModel,
    y: Any,
    size: float | str = "combined",
    *,
    prior_odds: float = 1.0,
    seed: int = 0,
    num_draws: int = NUM_DRAWS,
) -> BayesFactor:
    """The Bayes factor of the intrinsic prior against the null.

    It is exact for `NormalMean` and `ExponentialRate`. For a `OneParameter` it is averaged over
    ``num_draws`` simulated training samples, and no observation is spent on training.
    """
    model, y, size = _checked("intrinsic_log_bf", model, y, size)
    checks.affordable(model, "size", size)
    found = _simulated(pure.intrinsic_log_bf, model, seed, num_draws, y=y, size=size)
    return _bayes_factor(found, "intrinsic prior", prior_odds, size)


def empirical_bayes_factor(
    model: NullModel,
    y: Any,
    size: int | str = "minimal",
    *,
    average: str = "arithmetic",
    prior_odds: float = 1.0,
    seed: int = 0,
    num_draws: int = NUM_DRAWS,
) -> BayesFactor:
    """The arithmetic, geometric or median intrinsic Bayes factor, from subsets of the data.

    Subsets whose posterior is improper are left out. If ``size`` is above one and there are more
    than ``num_draws`` subsets, that many are drawn at random, and the result has an error.
    """
    model, y, length = _checked("empirical_log_bf", model, y, size)
    if isinstance(y, Summary) or not length.is_integer():
        raise InputError(
            f"Real training samples need the observations and a whole size (it is {length:g}). "
            "Use size='ceiling', or fractional_bayes_factor, which needs neither."
        )
    check_count("num_draws", num_draws, checks.LEAST_DRAWS)
    twin = _jitted(pure.empirical_log_bf, "size", "average", "num_draws")
    found = twin(seed_key(seed), model, y, size=int(length), average=average, num_draws=num_draws)
    return _bayes_factor(found, f"{average} intrinsic", prior_odds, length)


def fractional_bayes_factor(
    model: NullModel, y: Any, size: float | str = "minimal", *, prior_odds: float = 1.0
) -> BayesFactor:
    """O'Hagan's Bayes factor, which trains on the fraction ``size / n`` of the likelihood."""
    model, y, size = _checked("fractional_log_bf", model, y, size)
    found = _jitted(pure.fractional_log_bf)(model, y, size)
    return _bayes_factor(found, "fractional", prior_odds, size)


def error_rates(
    model: NullModel,
    n: int,
    size: float | str = "combined",
    *,
    threshold: float = 1.0,
    seed: int = 0,
    num_draws: int = 4 * NUM_DRAWS,
) -> ErrorRates:
    """The Bayesian Type I and II errors of rejecting the null at a Bayes factor of ``threshold``.

    For a `OneParameter` they come from ``num_draws`` data sets, and as many training samples.
    """
    checks.untraced("error_rates", model, n, size, threshold)
    model, n = checks.model(model), checks.count("n", n)
    size, threshold = checks.size(size, n), checks.number("threshold", threshold, 0)
    checks.affordable(model, "n", n)
    given = {"n": float(n), "size": size, "threshold": threshold}
    found = _simulated(pure.error_rates, model, seed, num_draws, **given)
    first, second = map(Value, found.value.tolist(), found.se.tolist(), strict=True)
    return ErrorRates(first, second, size, warnings=_warned(found))


def prediction_risk(
    model: ExactModel,
    y: Any,
    size: float | str = "combined",
    *,
    updated: bool = False,
    prior_odds: float = 1.0,
) -> float:
    """The squared-error risk of forecasting a new sample's mean by model averaging.

    As in Frontiers 4.2.2.2, the data weight the hypotheses, but each forecasts from its prior.
    With ``updated`` each forecasts from its posterior.
    """
    model, y, size = _checked("prediction_risk", model, y, size)
    if isinstance(model, OneParameter):
        raise InputError("The prediction risk needs a NormalMean or an ExponentialRate.")
    odds = checks.number("prior_odds", prior_odds, 0)
    twin = _jitted(pure.prediction_risk, "updated")
    return float(twin(model, y, size, updated=bool(updated), prior_odds=odds))


def _checked(twin: str, model: Any, y: Any, size: Any) -> tuple[Any, Any, float]:
    checks.untraced(twin, model, y, size)
    model = checks.model(model)
    y, n = checks.data(model, y)
    return model, y, checks.size(size, n)


@functools.cache
def _jitted(twin: Callable[..., Any], *static: str) -> Callable[..., Any]:
    return jax.jit(twin, static_argnames=static)


def _simulated(
    twin: Callable[..., Estimate], model: Any, seed: int, num_draws: int, **given: Any
) -> Estimate:
    check_count("num_draws", num_draws, checks.LEAST_DRAWS)
    # Sizes set shapes only where observations are simulated one by one.
    one_by_one = isinstance(model, OneParameter) and model.simulate_mean is None
    static = [name for name in ("n", "size") if one_by_one and name in given]
    return _jitted(twin, "num_draws", *static)(seed_key(seed), model, num_draws=num_draws, **given)


def _bayes_factor(found: Estimate, method: str, prior_odds: float, size: float) -> BayesFactor:
    odds = checks.number("prior_odds", prior_odds, 0)
    value, se = float(found.value), float(found.se)
    return BayesFactor(value, se, method, odds, size, warnings=_warned(found, stacklevel=4))


def _warned(found: Estimate, stacklevel: int = 3) -> tuple[str, ...]:
    if int(found.status) == Status.OK:
        return ()
    message = _MESSAGES[Status(int(found.status))]
    warnings.warn(message, ReliabilityWarning, stacklevel=stacklevel)
    return (message,)
