"""Priors for a longitudinal study, from a pilot or from the user (*Frontiers* 8.2.3)."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy import special
lazy import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.inference import quadrature
from jaxbayes.methods import checks, screening
from jaxbayes.methods.figures import Figures
from jaxbayes.methods.trials import intercepts
from jaxbayes.methods.trials.intercepts import InterceptPrior, Missers, Sums

_MOST_COLUMNS, _LOG_RATIO_LIMIT = 30, 25.0


@dataclass(frozen=True, repr=False, eq=False)
class Missingness(Figures):
    """The posterior of the share of subjects who may miss visits, and of their chance at each."""

    share: float
    share_sd: float
    chance: float
    chance_sd: float
    _: KW_ONLY
    mixture: Missers


def missingness(missed: Any, planned: Any) -> Missingness:
    """From each pilot subject's missed visits out of ``planned``, under uniform priors."""
    missed, planned = checks.tallies("missed", missed).ravel(), checks.count("planned", planned)
    checks.out_of("missed", missed, "planned", np.asarray(planned))
    # A sum over how many of the complete subjects could have missed.
    complete = np.sum(missed == 0)
    lucky = np.arange(complete + 1)
    missers = len(missed) - complete + lucky
    counts = [
        [missers, complete - lucky],
        [missed.sum() + 0 * lucky, planned * missers - missed.sum()],
    ]
    shapes = 1.0 + np.moveaxis(np.array(counts), 2, 0)
    log_ways = -special.betaln(lucky + 1, complete - lucky + 1)
    weights = special.softmax(log_ways + special.betaln(shapes[..., 0], shapes[..., 1]).sum(axis=1))
    means = shapes[..., 0] / shapes.sum(axis=2)
    mean = weights @ means
    sd = np.sqrt(weights @ (means * (1 - means) / (shapes.sum(axis=2) + 1) + (means - mean) ** 2))
    return Missingness(mean[0], sd[0], mean[1], sd[1], mixture=Missers(weights, shapes))


def pilot_prior(
    y: Any, X: Any, subject: Any, *, most_subjects: int = 1000, gamma: bool = False
) -> InterceptPrior:
    """The pilot's posterior under a flat prior on the coefficients, ``sigma²`` and the ratio.

    Parameters
    ----------
    most_subjects
        The largest study that the grid of ratios must resolve.
    gamma
        Replace the ratio's posterior by a gamma with its mean and variance, as the book does.
    """
    rows, codes = _rows(y, X, subject)
    degrees, lengths = len(rows) - rows.shape[1] - 1.0, np.linalg.norm(rows, axis=0)
    if degrees < 1 or screening.distances(rows / lengths.clip(1e-300)).min() < 1e-9:
        raise InputError(
            "The pilot has too few rows or collinear predictors, or is fitted exactly."
        )
    whitener = np.linalg.inv(np.linalg.qr(rows, mode="r"))
    sums = _sums(rows @ whitener, codes)
    if sums.visits.max() < 2:
        raise InputError("The pilot needs subjects with more than one visit.")

    def log_density(log_ratios: np.ndarray) -> np.ndarray:
        squares, log_determinant = sums.squares(np.exp(log_ratios))
        first, last = intercepts.log_pivots(squares)
        return log_ratios - (log_determinant + first + degrees * last) / 2

    if not np.diff(log_density(np.array([18.0, 22.0])))[0] < -1:
        raise InputError(
            "The pilot's posterior is improper. It needs at least three more subjects than "
            "coefficients that are constant within them, and noise within subjects."
        )
    ratios, log_weights, spacing = _grid(log_density, most_subjects, sums.subjects.sum())
    if gamma:
        mean = np.exp(log_weights) @ ratios
        variance = np.exp(log_weights) @ (ratios - mean) ** 2
        log_weights = special.log_softmax(
            spacing + mean / variance * (mean * np.log(ratios) - ratios)
        )
    return InterceptPrior(ratios, log_weights, sums.squares(ratios)[0], degrees, whitener)


def intercept_prior(
    mean: Any,
    covariance: Any,
    variance: tuple[float, float],
    ratio: tuple[float, float],
    *,
    most_subjects: int = 1000,
) -> InterceptPrior:
    """Coefficients ``N(mean, sigma² covariance)``, an inverse gamma ``sigma²`` and a gamma ratio.

    ``variance`` is a shape and a scale, and ``ratio`` a shape and a rate.
    """
    mean, covariance = (
        checks.numbers("mean", mean).ravel(),
        checks.numbers("covariance", covariance),
    )
    laws = checks.numbers("variance and ratio", [variance, ratio], 0)
    if covariance.shape != mean.shape * 2 or laws.shape != (2, 2):
        raise InputError("covariance must be square, and variance and ratio two numbers each.")
    if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance).min() <= 0:
        raise InputError("covariance must be symmetric and positive definite.")
    whitener = np.eye(len(mean) + 1) / np.sqrt(2 * laws[0, 1])
    whitener[:-1, :-1] = np.linalg.cholesky(covariance[::-1, ::-1])[::-1, ::-1]
    whitener[:-1, -1] = -mean * whitener[-1, -1]
    shape, rate = laws[1]
    ratios, log_weights, _ = _grid(lambda x: shape * x - rate * np.exp(x), most_subjects, 2 * shape)
    squares = np.tile(np.eye(len(whitener)), (len(ratios), 1, 1))
    return InterceptPrior(ratios, log_weights, squares, 2 * laws[0, 0], whitener)


def intercept_log_evidence(y: Any, X: Any, subject: Any, prior: InterceptPrior) -> float:
    """Of a random-intercept model. ``X`` includes any constant."""
    rows, codes = _rows(y, X, subject)
    if rows.shape[1] != len(prior.whitener):
        raise InputError(f"X needs the prior's {len(prior.whitener) - 1} columns.")
    return float(intercepts.log_evidence(prior, _sums(rows @ prior.whitener, codes)))


def _grid(
    log_density: Callable[[np.ndarray], np.ndarray], most_subjects: int, subjects: float
) -> tuple[np.ndarray, ...]:
    """Even steps in the log ratio, of about its least posterior sd: ratios, weights and spacing."""
    low, high = quadrature.occupied(log_density, -_LOG_RATIO_LIMIT, _LOG_RATIO_LIMIT)
    step = min(1.3 * np.sqrt(2 / (checks.count("most_subjects", most_subjects) + subjects)), 0.5)
    points = np.linspace(low, high, 1001)
    centre, width = points[np.argmax(log_density(points))], min(1.5, (high - low) / 4)
    count = int(
        (np.arcsinh((centre - low) / width) + np.arcsinh((high - centre) / width)) * width / step
    )
    nodes, spacing = quadrature.spread(centre, width, centre - low, high - centre, count + 12)
    return np.exp(nodes), special.log_softmax(log_density(nodes) + spacing), spacing


def _rows(y: Any, X: Any, subject: Any) -> tuple[np.ndarray, np.ndarray]:
    y, X, codes = checks.numbers("y", y), checks.numbers("X", X), pd.factorize(np.ravel(subject))[0]
    if X.ndim != 2 or not y.shape == codes.shape == X.shape[:1] or not y.size or codes.min() < 0:
        raise InputError("y, X and subject need one row for each visit, with nothing missing.")
    if X.shape[1] > _MOST_COLUMNS:
        raise InputError(f"{X.shape[1]} coefficients are more than the limit of {_MOST_COLUMNS}.")
    return np.column_stack([X, y]), codes


def _sums(rows: np.ndarray, codes: np.ndarray) -> Sums:
    numbers = np.bincount(codes)
    means = np.column_stack([np.bincount(codes, column) for column in rows.T]) / numbers[:, None]
    gaps, (visits, subjects) = rows - means[codes], np.unique(numbers, return_counts=True)
    between = np.array([means[numbers == x].T @ means[numbers == x] for x in visits])
    return Sums(gaps.T @ gaps, between, subjects, visits)
