"""Trading a robust estimate against an efficient one, and what that costs (Frontiers 3.3).

``rho^2`` is the share of the robust estimate's variance that the efficient one saves, and ``delta``
is the efficient one's bias over the sd of their difference. Risks are relative to the robust
estimate's. `compromise_formulas` gives their assumptions.
"""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.inference import tables
from jaxbayes.inference.arrays import widened
from jaxbayes.methods.shrinkage import checks, problems
from jaxbayes.methods.shrinkage import compromise_formulas as formulas

_MAX_PRINTED = 60
# Cells of this width in arcsinh(delta) reach 6e5, beyond which the risk is taken to be 1.
_CELL, _NUM_CELLS = 1e-3, 14_000
_HALVINGS = 50


@dataclass(frozen=True, repr=False, eq=False)
class CompromiseEstimate(tables.Tabular):
    """``weight`` is the efficient estimate's, and ``worst_risk`` the risk at the worst bias."""

    robust: np.ndarray
    efficient: np.ndarray
    estimate: np.ndarray
    weight: np.ndarray
    worst_risk: np.ndarray

    def summary(self) -> pd.DataFrame:
        """A row for each estimate."""
        return pd.DataFrame({name: np.ravel(value) for name, value in vars(self).items()})

    def _as_text(self) -> pd.DataFrame:
        return self.summary().iloc[:_MAX_PRINTED].map("{:.4g}".format)

    def _remarks(self) -> tuple[str, ...]:
        rest = self.estimate.size - _MAX_PRINTED
        return (
            *([f"... and {rest:,} more rows."] if rest > 0 else []),
            "At the worst bias, the mean squared error is `worst_risk` times the robust one's.",
        )


def compromise_estimate(
    beta_robust: Any,
    var_robust: Any,
    beta_efficient: Any,
    *,
    var_efficient: Any = 0.0,
    scale: str = "robust",
) -> CompromiseEstimate:
    """The compromise (3.3.18), which gives the efficient estimate the weight ``V / (V + gap^2)``.

    Parameters
    ----------
    var_efficient
        The efficient estimate's variance. Without it, the worst risk is that over every variance.
    scale
        ``V`` is ``var_robust`` for "robust". For "difference" it is the variance of the gap,
        ``var_robust - var_efficient``, which is what (3.3.8) gives with an estimated prior.
    """
    given = {"beta_robust": beta_robust, "var_robust": var_robust}
    given |= {"beta_efficient": beta_efficient, "var_efficient": var_efficient}
    robust, variance, efficient, least = _aligned("compromise_estimate", given)
    _require("var_robust", variance, variance > 0, "be positive")
    _require("var_efficient", least, (least >= 0) & (least < variance), "be in [0, var_robust)")
    if scale == "difference" and not least.any():
        raise InputError('scale="difference" needs var_efficient, to give the variance of the gap.')
    found = formulas.compromise_estimate(
        robust, variance, efficient, var_efficient=least, scale=scale
    )
    return CompromiseEstimate(*np.broadcast_arrays(robust, efficient, *jax.device_get(found)))


def compromise_risk(rho: Any, delta: Any, *, scale: str = "robust") -> np.ndarray:
    """The exact risk (3.3.25). The efficient estimate's is ``1 - rho^2 + rho^2 delta^2``."""
    rho, delta = _aligned("compromise_risk", {"rho": rho, "delta": delta})
    return np.asarray(formulas.compromise_risk(rho, delta, scale=scale))


def compromise_worst_case(rho: Any, *, scale: str = "robust") -> formulas.WorstCase:
    """The greatest ``risk``, and its ``delta``. At ``rho = 0`` these are the limits from above."""
    (rho,) = _aligned("compromise_worst_case", {"rho": rho})
    return jax.device_get(formulas.compromise_worst_case(rho, scale=scale))


def partially_bayes_risk(rho: Any, prior: Any, *, scale: str = "robust") -> np.ndarray:
    """The risk averaged over a prior on ``delta`` (Frontiers 3.3.7). Below 1, the compromise wins.

    Parameters
    ----------
    prior
        The sd of a centred normal, which is exact and broadcasts with ``rho``. Or one distribution
        with a ``cdf``, from SciPy or NumPyro, which is summed over narrow cells.
    """
    if not hasattr(prior, "cdf"):
        rho, sd = _aligned("partially_bayes_risk", {"rho": rho, "prior": prior}, "compromise_risk")
        _require("prior", sd, sd >= 0, "be an sd of at least 0, or a distribution with a cdf")
        return np.asarray(formulas.compromise_risk(rho, 0.0, prior_sd=sd, scale=scale))
    (rho,) = _aligned("partially_bayes_risk", {"rho": rho}, "compromise_risk")
    if np.ndim(_cdf(prior, np.zeros(()))):
        raise InputError("prior must be one distribution of a scalar, not a batch of them.")
    centres = _CELL * np.arange(_NUM_CELLS)
    edges = np.sinh(centres + _CELL / 2)
    # The risk is even in delta, so each cell is joined to its mirror image.
    mass = np.diff(_cdf(prior, edges) - _cdf(prior, -edges), prepend=0)
    if not (mass > -1e-9).all():
        raise InputError("The prior's cdf must be defined and increasing on the whole real line.")
    risks = (formulas.compromise_risk(x, np.sinh(centres), scale=scale) for x in rho.flat)
    return np.reshape([1 + mass @ (np.asarray(risk) - 1) for risk in risks], rho.shape)


def break_even_sd(rho: Any, *, scale: str = "robust") -> np.ndarray:
    """The sd of a centred normal prior on ``delta`` below which the compromise wins.

    It is infinite where the compromise wins under every such prior.
    """
    (rho,) = _aligned("break_even_sd", {"rho": rho}, "compromise_risk")
    # The sd tends to 1 with rho, while the excess whose sign is sought sinks into rounding.
    rho = np.maximum(np.abs(rho), 1e-4)
    low, high = np.zeros(rho.shape), np.full(rho.shape, np.log(1e6))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        risk = formulas.compromise_risk(rho, 0.0, prior_sd=np.exp(middle), scale=scale)
        low, high = np.where(risk < 1, middle, low), np.where(risk < 1, high, middle)
    return np.where(high < np.log(1e6), np.exp(high), np.inf)


def bivariate_shrinkage(
    x_mean: Any,
    z_mean: Any,
    *,
    n: Any,
    rho: Any,
    nuisance_variance: Any,
    prior_variance: Any = np.inf,
) -> formulas.Bivariate:
    """The ``partial`` (3.3.8), ``full`` (3.3.14) and ``sequential`` (3.3.16) Bayes estimates.

    The data are the means of ``n`` normal pairs ``(X, Z)`` with unit variances and correlation
    ``rho``. The mean of ``Z`` is estimated.

    Parameters
    ----------
    nuisance_variance, prior_variance
        Those of independent, centred normal priors on the means of ``X`` and of ``Z``. Either may
        be infinite.
    """
    given = {"x_mean": x_mean, "z_mean": z_mean, "n": n, "rho": rho}
    priors = {"nuisance_variance": nuisance_variance, "prior_variance": prior_variance}
    problems.refuse_tracing("bivariate_shrinkage", "shrinkage.pure.bivariate_shrinkage", priors)
    given |= {name: np.minimum(widened(x, name), 1e200) for name, x in priors.items()}
    x, z, n, rho, nuisance, prior = _aligned("bivariate_shrinkage", given)
    _require("n", n, n > 0, "be positive")
    _require("nuisance_variance", nuisance, nuisance >= 0, "not be negative")
    _require("prior_variance", prior, prior > 0, "be positive")
    return jax.device_get(
        formulas.bivariate_shrinkage(
            x, z, n=n, rho=rho, nuisance_variance=nuisance, prior_variance=prior
        )
    )


def _cdf(prior: Any, points: np.ndarray) -> np.ndarray:
    # NumPyro's distribution functions hold only on the support.
    support = getattr(prior, "support", None)
    low, high = getattr(support, "lower_bound", -np.inf), getattr(support, "upper_bound", np.inf)
    return np.asarray(prior.cdf(np.clip(points, np.asarray(low), np.asarray(high))))


def _aligned(caller: str, given: dict[str, Any], twin: str | None = None) -> list[np.ndarray]:
    """Finite arrays that broadcast together, with any ``rho`` a correlation."""
    problems.refuse_tracing(caller, f"shrinkage.pure.{twin or caller}", given)
    indexes = [value.index for value in given.values() if hasattr(value, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(f"The arguments of {caller} have different indexes. Align them first.")
    found = {name: checks.array(name, value) for name, value in given.items()}
    try:
        np.broadcast_shapes(*(value.shape for value in found.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {value.shape}" for name, value in found.items())
        raise InputError(f"These shapes do not broadcast together: {shapes}.") from None
    if "rho" in found:
        _require("rho", found["rho"], np.abs(found["rho"]) <= 1, "lie between -1 and 1")
    return list(found.values())


def _require(name: str, values: np.ndarray, holds: Any, what: str) -> None:
    if not np.all(holds):
        first = np.broadcast_to(values, np.shape(holds)).flat[np.argmin(holds)]
        raise InputError(f"{name} must {what}, not {first:g}.")
