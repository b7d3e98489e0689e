"""`fit` and `model`: one regression, from a formula and a table."""

from collections.abc import Callable, Mapping
from typing import Any

from jaxbayes.core.errors import (
    InputError,
)
from jaxbayes.core.program import check_untraced
from jaxbayes.methods.regression import reading
from jaxbayes.methods.regression.estimates import check_effort
from jaxbayes.methods.regression.families.base import Family
from jaxbayes.methods.regression.posing import Priors, Regression
from jaxbayes.methods.regression.result import RegressionFit


def fit(
    formula: str,
    data: Any,
    family: str | Family | None = None,
    *,
    prior: str | Mapping[str, Any] = "default",
    g: float | None = None,
    prior_scale: float = 1.0,
    weights: str | None = None,
    mean: Callable[..., Any] | None = None,
    level: float = 0.95,
    num_draws: int = 1000,
    seed: int = 0,
) -> RegressionFit:
    """Draw from the posterior of a regression.

    Parameters
    ----------
    formula, data
        A formula and a DataFrame. The response may be ``Surv(time, event)`` or
        ``cbind(successes, failures)``, and terms may be ``offset(x)`` or ``(1 + x | group)``.
    family
        A name from `FAMILIES`. The default is ``weibull`` for ``Surv``, ``logit`` for two levels or
        ``cbind``, and otherwise ``gaussian``.
    prior
        ``"default"``; ``"g"``, for Zellner's with ``g``, by default ``n``; or a dict from the names
        of parameters, or ``"coefficients"``, to NumPyro distributions or to text such as
        ``"normal(0, 1)"``.
    prior_scale
        Multiplies the width of the coefficients' prior.
    weights
        A column that says how many times each row counts.
    mean
        ``mean(*columns, **parameters)``, a JAX function to replace the linear predictor. It gets
        the formula's columns in order, and the parameters that ``prior`` names.
    level
        The probability of the intervals in the table.
    num_draws
        For each of four chains.

    Examples
    --------
    >>> from jaxbayes.data import load
    >>> found = fit("type ~ glu + bmi", load("pima_te"), "logit")
    >>> round(float(found.draws["glu"].mean()), 2)
    0.04
    """
    check_effort(level, num_draws, seed)
    read = _read(formula, data, family, Priors(prior, g, prior_scale), weights, mean)
    return RegressionFit(read, num_draws, level, seed).warned()


def model(
    formula: str,
    data: Any,
    family: str | Family | None = None,
    *,
    prior: str | Mapping[str, Any] = "default",
    g: float | None = None,
    prior_scale: float = 1.0,
    weights: str | None = None,
    mean: Callable[..., Any] | None = None,
) -> Regression:
    """The regression that `fit` would fit, for any function that takes a `Model`."""
    return _read(formula, data, family, Priors(prior, g, prior_scale), weights, mean).regression


def _read(
    formula: str,
    data: Any,
    family: str | Family | None,
    priors: Priors,
    weights: str | None,
    mean_fn: Callable[..., Any] | None,
) -> reading.Read:
    check_untraced("A regression from a formula", "Use regression.pure.model(x, y) there.")
    if not isinstance(formula, str):
        raise InputError('The formula comes first, and then the data: ("y ~ a + b", data).')
    (reader,) = reading.readers([formula], data, weights)
    return reading.read(reader, reading.family_for(reader, family), priors, mean_fn)
