"""A posterior from estimating equations alone, by the empirical likelihood (*Frontiers* 2.3)."""

import warnings
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import optimize

from jaxbayes.core.errors import (
    InputError,
    ReliabilityWarning,
    check_choice,
    check_level,
    check_seed,
    first_line,
)
from jaxbayes.core.program import check_untraced
from jaxbayes.inference import quantiles
from jaxbayes.inference.arrays import as_data
from jaxbayes.methods import checks
from jaxbayes.methods.figures import Figures
from jaxbayes.methods.objective import empirical
from jaxbayes.methods.objective.empirical import EstimatingFn

_NUM_DRAWS, _MOST_AT_EDGE, _MOST_GAP = 4000, 1e-4, 0.03
_marginal = jax.jit(empirical.marginal, static_argnums=(0, 3, 4))


@dataclass(frozen=True, repr=False, eq=False)
class EmpiricalPosterior(Figures):
    """Each parameter's maximum-likelihood estimate and posterior.

    Attributes
    ----------
    mean_se, limit_se
        Monte Carlo errors, which are zero under quadrature.
    draws
        ``(draw, parameter)``. Under quadrature they are nodes of the grid.
    information
        For one row, at the estimate.
    """

    estimate: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    mean_se: np.ndarray
    limit_se: np.ndarray
    _: KW_ONLY
    draws: np.ndarray
    information: np.ndarray
    warnings: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        """Whether the grid or the sampler passed its checks."""
        return not self.warnings


def empirical_posterior(
    g: EstimatingFn,
    data: Any,
    init: Any,
    *,
    prior: Any = "reference",
    adjusted: bool = False,
    level: float = 0.95,
    seed: int = 0,
) -> EmpiricalPosterior:
    """The posterior of ``theta``, by quadrature for up to two parameters and by MCMC for more.

    Parameters
    ----------
    g, data, init
        The function ``g(row, theta)``, the rows, and a first guess at the vector ``theta``.
    prior
        ``reference``, the root of the information's determinant; ``flat``; ``inverse``, the
        reciprocal that the book prints; or a function that gives the log prior.
    adjusted
        Add a row that keeps the likelihood above zero, for small samples. It needs a proper prior.
    """
    check_untraced("empirical_posterior", "Use objective.pure.empirical_marginal.", data, init)
    check_level(level)
    check_seed(seed)
    if not callable(prior):
        check_choice("prior", prior, empirical.POWERS)
        if adjusted:
            raise InputError("The adjusted likelihood never reaches zero. Give a proper prior.")
    data = as_data(np.asarray(data) if hasattr(data, "iloc") else data)
    estimate, information, factor = _estimate(g, data, checks.numbers("init", init).ravel())
    by = _by_quadrature if len(estimate) <= 2 else partial(_by_sampling, factor)
    figures, draws, faults = by(g, data, estimate, prior, adjusted, level, seed)
    for fault in faults:
        warnings.warn(f"Unreliable posterior. {fault}", ReliabilityWarning, stacklevel=2)
    notes = [f"The limits hold {100 * level:g} %.", *faults]
    if prior in ("reference", "inverse"):
        notes.append("This prior is estimated from the data.")
    return EmpiricalPosterior(
        estimate,
        *figures,
        draws=draws,
        information=information,
        warnings=faults,
        notes=tuple(notes),
    )


@partial(jax.jit, static_argnums=0)
def _moments(g: EstimatingFn, data: Any, theta: Any) -> Any:
    values = empirical.equations(g, data, theta)
    slopes = jax.jacfwd(lambda x: empirical.equations(g, data, x).mean(axis=0))(theta)
    return values.mean(axis=0), slopes, values.T @ values / len(values)


@partial(jax.jit, static_argnums=0)
def _likelihood(g: EstimatingFn, data: Any, theta: Any) -> Any:
    return jax.value_and_grad(lambda x: empirical.solve(g, data, x).log_likelihood)(theta)


def _estimate(g: EstimatingFn, data: Any, theta: np.ndarray) -> tuple[np.ndarray, ...]:
    """The estimate, its information for one row, and the factor of its covariance."""

    def moments(theta: np.ndarray) -> Any:
        return jax.device_get(_moments(g, data, theta))

    try:
        means, _, squares = moments(theta)
    except Exception as error:
        raise InputError(
            f"g failed ({first_line(error)}). Write g(row, theta) with jax.numpy, for one row."
        ) from error
    count = len(jax.tree.leaves(data)[0])
    if not len(theta) <= len(means) < count or not np.isfinite(squares).all():
        raise InputError(
            f"g must give finite values at init, and as many as the {len(theta)} parameters or "
            f"more, but fewer than the {count} rows. It gives {len(means)}."
        )
    unidentified = InputError(
        "The equations don't determine theta, or can't be met near init. Check for constant or "
        "collinear columns, and for separation."
    )
    try:
        whitener = np.diag(1 / np.sqrt(np.diag(squares)).clip(1e-150))
        for _ in range(3):
            theta = optimize.least_squares(
                lambda x, w=whitener: w @ moments(x)[0],
                theta,
                lambda x, w=whitener: w @ moments(x)[1],
                method="lm",
                x_scale="jac",
            ).x
            _, slopes, squares = moments(theta)
            whitener = np.linalg.inv(np.linalg.cholesky(squares))
        information = (whitener @ slopes).T @ (whitener @ slopes)
        factor = np.linalg.inv(np.linalg.cholesky(count * information)).T
    except np.linalg.LinAlgError, ValueError:
        raise unidentified from None
    misfit = count * np.sum((whitener @ moments(theta)[0]) ** 2)
    if len(means) == len(theta):
        if not misfit < 1e-6:
            raise unidentified
        return theta, information, factor

    def loss(z: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = _likelihood(g, data, theta + factor @ z)
        return -float(value) - count * np.log(count), -factor.T @ np.asarray(slope)

    if not np.isfinite(loss(0 * theta)[0]):
        raise unidentified
    best = theta + factor @ optimize.minimize(loss, 0 * theta, jac=True).x
    return best, np.asarray(empirical.solve(g, data, jnp.asarray(best)).information), factor


def _by_quadrature(
    g: EstimatingFn, data: Any, estimate: Any, prior: Any, adjusted: bool, level: float, seed: int
) -> tuple[Any, np.ndarray, tuple[str, ...]]:
    rows, faults, tails = [], {}, np.array([1 - level, 1 + level]) / 2
    for index in range(len(estimate)):
        order = np.roll(np.arange(len(estimate)), index)
        grid = jax.device_get(_marginal(g, data, estimate, prior, adjusted, order))
        values, shares = grid.points[:, 0, index], grid.shares.sum(axis=1)
        if not np.isfinite(shares).all():
            raise InputError("The prior must be finite wherever the likelihood is above zero.")
        mean = shares @ values
        rows.append(
            [mean, (shares @ (values - mean) ** 2) ** 0.5, *grid.quantiles(index, tails), 0, 0]
        )
        if shares[[0, -1]].sum() > _MOST_AT_EDGE:
            faults["edge"] = "It reaches the edge of the grid, and may be improper. Give a prior."
        if abs(shares[::2].sum() - shares[1::2].sum()) > _MOST_GAP:
            faults["rough"] = "It is too rough for the grid. There may be too few rows."
    points = grid.points.reshape(-1, len(estimate))
    draws = np.random.default_rng(seed).choice(points, _NUM_DRAWS, p=grid.shares.ravel())
    return np.transpose(rows), draws, tuple(faults.values())


def _by_sampling(
    factor: np.ndarray,
    g: EstimatingFn,
    data: Any,
    estimate: Any,
    prior: Any,
    adjusted: bool,
    level: float,
    seed: int,
) -> tuple[Any, np.ndarray, tuple[str, ...]]:
    from jaxbayes.inference.model import Model
    from jaxbayes.inference.sampling import sample

    def log_density(params: Any, given: Any) -> Any:
        theta = given["estimate"] + given["factor"] @ params["z"]
        return empirical.log_posterior(g, given["rows"], theta, prior, adjusted)

    given = {"rows": data, "estimate": estimate, "factor": factor}
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        fit = sample(Model(log_density, {"z": 0 * estimate}, data=given), seed=seed)
    draws = estimate + fit.draws["z"] @ factor.T
    found = quantiles.describe(np.moveaxis(draws, 2, 0), level)
    figures = [found[name] for name in ("mean", "sd", "lower", "upper", "mean_se", "limit_se")]
    return figures, draws.reshape(-1, len(estimate)), fit.warnings
