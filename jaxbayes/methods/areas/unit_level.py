"""The nested-error model: ``y = x beta + v[area] + e``, with the variances ``tau²`` and ``sigma²``.

Each prior is a power of ``sigma²`` times a function of ``ratio = tau² / sigma²``. So ``beta`` and
``sigma²`` are integrated out, and given the ratio each area's mean has Student's distribution.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.methods.areas import grids

# A direction with a smaller share of its variance within the areas is constant within them.
_BETWEEN = 1e-13


class _Prior(NamedTuple):
    """``(sigma²)^power * ratio^first * (1 + n ratio)^second``, a density of the two variances."""

    power: float
    first: float
    second: float


def _prior(name: str, sizes: np.ndarray) -> _Prior:
    if name == "flat":
        return _Prior(-1, 0, 0)
    if (n := sizes.max()) != sizes.min():
        raise InputError(
            f"The {name} prior needs as many rows in every area, but they have {sizes.min()} to "
            f"{n}. Use the prior 'flat'."
        )
    # The book prints 1 / sigma² for the MSE's prior, which does not solve its matching equation.
    second = (2 if name == "mse-matching" else 3 - n) / (n - 1)
    return _Prior(second - 2, 0, second) if name == "mse-matching" else _Prior(second, 1, second)


def nested_error(
    y: np.ndarray,
    x: np.ndarray,
    areas: np.ndarray,
    targets: np.ndarray,
    target_areas: np.ndarray,
    prior: str,
    level: float,
) -> grids.Summary:
    """The posterior of ``targets @ beta + v``. An area past the last of ``areas`` has no rows."""
    from scipy.special import stdtr

    sizes, width = np.bincount(areas), x.shape[1]
    if sizes.max() == 1:
        raise InputError("Every area has one row, so the two variances can't be told apart.")
    power, first, second = _prior(prior, sizes)
    scales = abs(x).max(axis=0)
    x, factor = np.linalg.qr(x / scales)
    targets, fit = np.linalg.solve(factor.T, (targets / scales).T).T, y @ x
    both = np.column_stack([x, y - x @ fit])
    means = np.stack([np.bincount(areas, column) for column in both.T], axis=1) / sizes[:, None]
    # Turned so that what is constant within areas is exactly so, as a vast ratio needs.
    spreads, turn = np.linalg.eigh((x - means[areas, :-1]).T @ (x - means[areas, :-1]))
    rotation = np.eye(width + 1)
    rotation[:-1, :-1] = turn
    within = (both - means[areas]) @ rotation * np.append(spreads > _BETWEEN, True)
    means, trend, targets, within = (
        means @ rotation,
        targets @ fit,
        targets @ turn,
        within.T @ within,
    )
    shape = (len(y) - width) / 2 - power - 2
    decay = (len(sizes) - np.sum(spreads <= _BETWEEN)) / 2 - 1 - first - second
    if decay < 0.2 or shape <= 1 or len(y) <= len(sizes) + np.sum(spreads > _BETWEEN):
        raise InputError(
            f"{len(sizes)} areas and {len(y)} rows are too few for these predictors: the posterior "
            f"under the {prior} prior is improper, or nearly so."
        )

    def given(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log posterior of the log ratio, and the factor of the cross-products."""
        inflation = 1 + np.exp(logs)[:, None] * sizes
        root = np.linalg.cholesky(
            within + np.einsum("qm,mi,mj->qij", sizes / inflation, means, means)
        )
        pivots = np.log(np.diagonal(root, axis1=1, axis2=2))
        log_prior = (1 + first) * logs + second * np.log(inflation[:, 0])
        log_fit = np.log(inflation).sum(axis=1) / 2 + pivots[:, :-1].sum(axis=1)
        return log_prior - log_fit - 2 * shape * pivots[:, -1], root

    try:
        centre = grids.peak(lambda t: given(t)[0], np.float64(-25), np.float64(25))
        nodes, log_weights = grids.around(centre, len(sizes))
        log_posterior, root = given(nodes)
    except np.linalg.LinAlgError:
        raise InputError(
            "The response is fitted exactly, so there is no noise to estimate."
        ) from None
    is_known, ratio = target_areas < len(sizes), np.exp(nodes)[:, None]
    own = np.where(is_known, target_areas, 0)
    lost, own_means = 1 / (1 + ratio * sizes[own] * is_known), means[own]
    levers = targets - own_means[:, :-1] + lost[..., None] * own_means[:, :-1]
    whitened = levers @ np.linalg.inv(root[:, :-1, :-1]).mT
    centres = trend + (whitened @ root[:, -1, :-1, None])[..., 0] + (1 - lost) * own_means[:, -1]
    scale = root[:, -1, -1:] * np.sqrt((ratio * lost + (whitened**2).sum(axis=-1)) / (2 * shape))
    shares = grids.normalised(log_posterior + log_weights)[:, None]
    found = grids.summarise(
        shares, centres, scale, level, partial(stdtr, 2 * shape), shape / (shape - 1)
    )
    # Where the ratio has no posterior mean, neither has any variance that grows with it.
    grows = abs(levers[-1] * (spreads <= _BETWEEN)).max(axis=1) > 1e-8
    return found._replace(sd=np.where((grows | ~is_known) & (decay <= 1), np.inf, found.sd))
