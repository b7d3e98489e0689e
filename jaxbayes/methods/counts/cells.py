"""Smoothing a table of counts toward a log-linear fit (*Frontiers* 12.1.2.3).

Each cell's expectation is gamma with the shape ``alpha`` about the fit, whose prior is flat.
"""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, optimize, special

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice, check_seed
from jaxbayes.inference import quadrature
from jaxbayes.methods import checks
from jaxbayes.methods.counts.flattening import check_log_cauchy, log_cauchy, weight_at, weight_range
from jaxbayes.methods.discrete import log_rising_ratio
from jaxbayes.methods.figures import Figures

_MOST_WORK = 10**9
_BATCHES, _LEAST_EFFECTIVE = 32, 400


class _Model(NamedTuple):
    y: np.ndarray
    basis: np.ndarray
    """Orthonormal columns that span the log-linear model."""
    median: float
    scale: float

    def log_posterior(self, log_alpha: float, eta: np.ndarray) -> Any:
        """At fits whose logs lie along the last axis."""
        y, alpha = self.y, weight_at(np.asarray(log_alpha))
        terms = y * eta - (y + alpha) * np.logaddexp(0, eta - np.log(alpha))
        constant = log_rising_ratio(alpha, y).sum() + log_cauchy(log_alpha, self.median, self.scale)
        return terms.sum(axis=-1) + constant

    def fit(self, log_alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """The log of the best fit for one ``alpha``, and the factor of its information."""
        y, alpha = self.y, weight_at(np.asarray(log_alpha))
        eta = self.basis @ (self.basis.T @ np.log(y + 0.5))
        for _ in range(200):
            share, rest = (special.expit(sign * (eta - np.log(alpha))) for sign in (1, -1))
            curvature = (y + alpha) * share * rest
            root = np.linalg.qr(self.basis * np.sqrt(curvature)[:, None], mode="r")
            score = self.basis.T @ (y * rest - alpha * share)
            step = self.basis @ linalg.cho_solve((root, False), score)
            # The curvature changes by at most exp(|step|), so a step of up to 1 gains.
            eta = eta + step / max(abs(step).max(), 1)
            if abs(step).max() < 1e-7:
                break
        return eta, root

    def profile(self, points: np.ndarray) -> np.ndarray:
        """The log posterior at the best fit, for a vector of ``log alpha``."""
        return np.array([self.log_posterior(x, self.fit(x)[0]) for x in points])

    def smoothed(self, log_alpha: float, eta: np.ndarray) -> np.ndarray:
        """The expected counts."""
        alpha = weight_at(np.asarray(log_alpha))
        return (self.y + alpha) * special.expit(eta - np.log(alpha))

    @property
    def ends(self) -> tuple[float, float]:
        """The range of ``log alpha`` that holds any peak."""
        return weight_range(-12, np.log(self.y.sum()) + 10, self.median, self.scale)


@dataclass(frozen=True, repr=False, eq=False)
class AveragedCells(Figures):
    """Each cell's posterior mean, with its Monte Carlo error."""

    mean: np.ndarray
    se: np.ndarray
    _: KW_ONLY
    warnings: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        """Whether the importance weights were even enough."""
        return not self.warnings


@dataclass(frozen=True, repr=False, eq=False)
class Cells(Figures):
    """The log-linear fit and the smoothed counts, at the joint mode with ``log alpha``."""

    observed: np.ndarray
    fitted: np.ndarray
    smoothed: np.ndarray
    _: KW_ONLY
    alpha: float
    _model: _Model

    def averaged(self, *, seed: int = 0, num_draws: int = 512) -> AveragedCells:
        """The posterior means, by quadrature in ``alpha`` and ``num_draws`` fits at each node."""
        check_seed(seed)
        model, size = self._model, self._model.basis.shape[1]
        each = -(-checks.count("num_draws", num_draws, _BATCHES, 10**6) // _BATCHES)
        if np.count_nonzero(model.y) <= size:
            raise InputError(
                f"Averaging needs more cells above zero than the model's {size} coefficients. "
                "Use the counts at the mode, or a smaller model."
            )
        low, high = quadrature.occupied(model.profile, *model.ends)
        step = min(model.scale / 2, (high - low) / 24)
        rule = quadrature.wide(low, high, step, *([] if high == model.ends[1] else [0]))
        rng, degrees, parts = np.random.default_rng(seed), 3 + size, []
        for log_alpha, log_weight in zip(*rule, strict=True):
            if log_alpha < model.ends[0]:
                continue
            eta, root = model.fit(log_alpha)
            z = rng.normal(size=(_BATCHES, each, size))
            z *= np.sqrt(degrees / rng.chisquare(degrees, (_BATCHES, each, 1)))
            etas = eta + z @ linalg.solve_triangular(root, model.basis.T, trans="T")
            log_terms = model.log_posterior(log_alpha, etas) - np.linalg.slogdet(root)[1]
            log_terms += log_weight + (degrees + size) / 2 * np.log1p((z**2).sum(axis=2) / degrees)
            shares = quadrature.normalised(log_terms)[0]
            parts.append((log_terms, (shares[:, None] @ model.smoothed(log_alpha, etas))[:, 0]))
        log_terms, means = (np.stack(part, axis=1) for part in zip(*parts, strict=True))
        shares = special.softmax(log_terms)
        masses = shares.sum(axis=2)[..., None]
        mean = (masses * means).sum(axis=(0, 1))
        se = (masses * (means - mean)).sum(axis=1).std(axis=0, ddof=1) * _BATCHES**0.5
        effective, faults = 1 / (shares**2).sum(), []
        if effective < _LEAST_EFFECTIVE:
            faults.append(f"The draws amount to only {effective:.0f}. Raise num_draws.")
            warnings.warn(f"Unreliable means. {faults[0]}", ReliabilityWarning, stacklevel=2)
        mean, se = (_placed(self.fitted > 0, x) for x in (mean, se))
        return AveragedCells(
            mean, se, warnings=tuple(faults), notes=tuple(faults), labels=self.labels
        )


def smooth_table(
    counts: Any, model: Any = "independence", *, median: float = 1.0, scale: float = 1.0
) -> Cells:
    """Smooth a table with any number of axes.

    Parameters
    ----------
    model
        ``independence`` of the axes, ``uniform``, or a design matrix with a row for each cell.
    median, scale
        Of the Cauchy prior of ``log alpha``, as in `good_test`.
    """
    counts, notes = checks.tallies("counts", counts), []
    if counts.ndim == 0 or not counts.any():
        raise InputError("counts must be a table with a count above zero.")
    design = _design(model, counts.shape)
    kept = ~_vanishing(counts.ravel(), design).reshape(counts.shape)
    if not kept.all():
        notes.append(
            f"{np.sum(~kept):,} cells stay at zero: the model fits them exactly, as it does an "
            "empty row or column."
        )
    own = _Model(counts[kept], linalg.orth(design[kept.ravel()]), *check_log_cauchy(median, scale))
    points = np.arange(*own.ends, min(own.scale, 0.5))
    best = points[np.argmax(own.profile(points)), None]
    log_alpha = quadrature.polish(own.profile, best, np.ones(1), 4)[0][0]
    eta, alpha = own.fit(log_alpha)[0], float(weight_at(log_alpha))
    fitted, smoothed = (_placed(kept, x) for x in (np.exp(eta), own.smoothed(log_alpha, eta)))
    notes.append(f"At the mode the fit counts for alpha = {alpha:.4g} in each cell.")
    labels = [str(list(index)) for index in np.ndindex(counts.shape)]
    return Cells(
        counts.astype(int),
        fitted,
        smoothed,
        alpha=alpha,
        _model=own,
        notes=tuple(notes),
        labels=labels,
    )


def _placed(kept: np.ndarray, values: np.ndarray) -> np.ndarray:
    table = np.zeros(kept.shape)
    table[kept] = values
    return table


def _design(model: Any, shape: tuple[int, ...]) -> np.ndarray:
    cells = int(np.prod(shape))
    if isinstance(model, str):
        check_choice("model", model, ("independence", "uniform"))
        width = 1 if model == "uniform" else sum(shape)
    else:
        model = checks.numbers("model", model)
        if model.ndim != 2 or len(model) != cells or not model.any():
            raise InputError(f"model needs a row for each of {cells:,} cells, not {model.shape}.")
        width = model.shape[1]
    if cells * width**2 > _MOST_WORK:
        raise InputError(f"{cells:,} cells and {width:,} coefficients are too many to fit.")
    if not isinstance(model, str):
        return model / np.maximum(abs(model).max(axis=0), 1e-300)
    if model == "uniform":
        return np.ones((cells, 1))
    places = np.indices(shape).reshape(len(shape), -1)
    return np.hstack([np.eye(length)[x] for length, x in zip(shape, places, strict=True)])


def _vanishing(y: np.ndarray, design: np.ndarray) -> np.ndarray:
    """The empty cells whose fit can fall to zero while all the others' stay as they are."""
    from scipy import sparse

    found, is_empty = np.zeros(len(y), bool), y == 0
    moves = design[is_empty] @ linalg.null_space(np.linalg.qr(design[~is_empty], mode="r"), 1e-10)
    moves[abs(moves) < 1e-9] = 0
    if moves.any():
        count, free = moves.shape
        falls = optimize.linprog(
            np.append(np.zeros(free), -np.ones(count)),
            sparse.hstack([moves, sparse.eye(count)]),
            np.zeros(count),
            bounds=[(None, None)] * free + [(0, 1)] * count,
        )
        found[is_empty] = falls.x[free:] > 0.5
    return found
