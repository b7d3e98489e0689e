"""Signs, in draws that look healthy, of mass that they have missed."""

import itertools

import jax
import numpy as np
from jax.typing import ArrayLike

from jaxbayes.inference import rounding
from jaxbayes.inference.automatic import modes
from jaxbayes.inference.automatic.chains import Chains
from jaxbayes.inference.estimators.base import Estimate
from jaxbayes.inference.model import Model
from jaxbayes.inference.starts import evaluate
from jaxbayes.inference.status import Status

_NUM_SAMPLED = 16
_MAX_MIRRORS = 64


def sampled(positions: np.ndarray, count: int = _NUM_SAMPLED) -> np.ndarray:
    """Evenly spaced draws."""
    points = positions.reshape(-1, positions.shape[-1])
    return points[np.linspace(0, len(points) - 1, count).astype(int)]


def within_range(estimate: Estimate, model: Model, positions: ArrayLike) -> Estimate:
    """Mark an estimate whose draws press on the limits of floating point."""
    # Most draws are nowhere near, and need not wait for a compilation.
    far_out = np.abs(np.asarray(positions)).max() >= rounding.SAFE_COORDINATE
    if far_out and rounding.loses_mass(model.posterior, positions, float(estimate.se)):
        return estimate._replace(status=np.asarray(Status.OUT_OF_RANGE))  # type: ignore[arg-type]
    return estimate


def has_mirror_image(model: Model, positions: np.ndarray, negligible: float) -> bool:
    """Whether changing the signs of some parameters leads to mass that the draws do not reach."""
    owned = [np.ravel(index) for index in model.unflatten(np.arange(model.dimension)).values()]
    sizes = [0, len(owned), *range(1, len(owned))]
    subsets = itertools.chain.from_iterable(itertools.combinations(owned, size) for size in sizes)
    chosen = list(itertools.islice(subsets, _MAX_MIRRORS))
    signs = np.ones((len(chosen), 1, model.dimension), positions.dtype)
    for row, subset in zip(signs, chosen, strict=True):
        for index in subset:
            row[:, index] = -1
    images = signs * sampled(positions)
    values = np.nan_to_num(evaluate(model.posterior.density, images), nan=-np.inf, neginf=-np.inf)
    missed = _beyond(images, positions) & (values - values[0] > np.log(negligible))
    return bool(np.any(missed.mean(axis=1) > 0.5))


def scouted_modes(scouts: Chains, positions: np.ndarray) -> list[modes.Mode]:
    """The places, away from these draws, where chains from dispersed starts come to rest."""
    run = jax.device_get(scouts.settle())
    moving = np.ptp(run.positions, axis=1).all(axis=1)
    away = moving & _beyond(np.asarray(run.positions), positions).all(axis=1)
    return modes.clusters(run.positions[away], run.log_densities[away])


def _beyond(points: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Whether each point has a coordinate well outside the range of the draws."""
    low, high = positions.min(axis=(0, 1)), positions.max(axis=(0, 1))
    return np.any(np.abs(points - (low + high) / 2) > 0.6 * (high - low), axis=-1)
