"""The Fay-Herriot model: ``y ~ N(theta, variance)``, and ``theta ~ N(x beta, tau²)``.

``beta`` has a flat prior and is integrated out. Given ``tau²``, each target is normal.
"""

from typing import Any, NamedTuple

import numpy as np

from jaxbayes.core.either import namespace
from jaxbayes.core.errors import InputError, check_choice, check_level
from jaxbayes.methods.areas import grids
from jaxbayes_kernels import special

PRIORS = ("flat", "quantile-matching", "mse-matching")


class Areas(NamedTuple):
    """For each area: the posterior, and the REML predictor with its estimated root MSE."""

    mean: Any
    sd: Any
    lower: Any
    upper: Any
    eblup: Any
    eblup_rmse: Any
    reml_variance: Any
    """The estimate of ``tau²``."""
    total: grids.Summary | None
    """Of the weighted sum of the areas, under its own prior."""


class _Given(NamedTuple):
    """At each value of ``tau²``, along a first axis."""

    log_likelihood: Any
    precisions: Any
    fitted: Any
    covariance: Any


def fay_herriot(
    y: Any, variance: Any, x: Any, *, prior: str = "flat", weights: Any = None, level: float = 0.95
) -> Areas:
    """``x`` has full rank, and includes any intercept. This works under ``jit`` and ``vmap``."""
    check_choice("prior", prior, PRIORS)
    check_level(level)
    xp, (count, width) = namespace(y, variance, x), np.shape(x)
    if count < width + 3:
        raise InputError(
            f"With {width} coefficients the posterior is proper only for {width + 3} or more "
            f"areas, and there are {count}. Use fewer predictors."
        )
    x = xp.linalg.qr(x / abs(x).max(axis=0))[0]
    trend = x @ (y @ x)
    unit = xp.sqrt(xp.median(variance))
    y, variance = (y - trend) / unit, variance / unit**2
    outers = (x[:, :, None] * x[:, None]).reshape(count, -1)

    def given(log_tau2: Any) -> _Given:
        precisions = 1 / (xp.exp(log_tau2)[:, None] + variance[None])
        information = (precisions @ outers).reshape(-1, width, width)
        covariance = xp.linalg.inv(information)
        fitted = (covariance @ ((precisions * y[None]) @ x)[..., None])[..., 0] @ x.T
        terms = xp.log(precisions) - precisions * (y[None] - fitted) ** 2
        log_likelihood = (terms.sum(axis=1) - xp.linalg.slogdet(information)[1]) / 2
        return _Given(log_likelihood, precisions, fitted, covariance)

    def moments(at: _Given) -> tuple[Any, Any, Any, Any]:
        """The shrinkage, the mean, and the two parts of the variance."""
        shrinkage = variance[None] * at.precisions
        second = shrinkage**2 * (at.covariance.reshape(len(shrinkage), -1) @ outers.T)
        mean = y[None] + shrinkage * (at.fitted - y[None])
        return shrinkage, mean, variance[None] * (1 - shrinkage), second

    ends = xp.log(variance.min()) - 20, xp.log(variance.max() + y @ y) + 3
    nodes, log_weights = grids.around(grids.peak(lambda t: given(t)[0] + t, *ends), count)
    at = given(nodes)
    shrinkage, means, first, second = moments(at)
    log_flat = (at.log_likelihood + nodes + log_weights)[:, None]
    log_matching = log_flat + xp.log((at.precisions**2).sum(axis=1))[:, None]

    def posterior(means: Any, variances: Any, lost: Any, lost_twice: Any) -> grids.Summary:
        """``lost`` is the sum of ``weight² * shrinkage``, and ``lost_twice`` has that squared."""
        log_mse = log_matching - xp.log(lost_twice)
        choices = log_flat, log_mse + nodes[:, None] + xp.log(lost), log_mse
        shares = grids.normalised(choices[PRIORS.index(prior)])
        return grids.summarise(shares, means, unit * variances**0.5, level, _ndtr, 1.0)

    each = posterior(trend[None] + unit * means, first + second, shrinkage, shrinkage**2)
    total = None
    if weights is not None:
        squares, lever = (weights**2)[:, None], (shrinkage * weights[None]) @ x
        spread = first @ squares + (lever[:, None] @ at.covariance @ lever[..., None])[:, 0]
        centres = (trend[None] + unit * means) @ weights[:, None]
        total = posterior(centres, spread, shrinkage @ squares, shrinkage**2 @ squares)
    log_reml = grids.peak(lambda t: given(t)[0], *ends)
    at = given(log_reml[None])
    shrinkage, eblup, first, second = (part[0] for part in moments(at))
    third = 2 * shrinkage**2 * at.precisions[0] / (at.precisions**2).sum()
    tau2 = xp.where(log_reml < ends[0] + 2, 0, xp.exp(log_reml) * unit**2)
    return Areas(
        *each, trend + unit * eblup, unit * (first + second + 2 * third) ** 0.5, tau2, total
    )


def _ndtr(z: Any) -> Any:
    if namespace(z) is not np:
        return special.exp_nonpositive(special.log_ndtr(z))
    from scipy.special import ndtr

    return ndtr(z)
