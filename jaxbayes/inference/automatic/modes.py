"""Finding a posterior's modes, and cutting it into one piece for each."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.linalg import solve_triangular

from jaxbayes.core.program import Program
from jaxbayes.inference import laplace, newton
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.proposals import student
from jaxbayes.inference.status import Status

MAX_MODES = 64
_MAX_BATCHES = 40
# The search ends after this many starts in a row, and as many for each mode, find nothing new.
_PATIENCE = 64
_PATIENCE_PER_MODE = 12
# Modes with less of the mass than this are not counted at all.
_LOG_FAINT = np.log(1e-9)
# Unsharpened, a piece keeps a faint copy of every other mode, which its estimator seldom sees.
_SHARPNESS = 3


class Mode(NamedTuple):
    """A normal approximation to one mode, as NumPy arrays."""

    gaussian: Gaussian
    log_peak: float

    @property
    def log_mass(self) -> float:
        """Up to a constant."""
        return self.log_peak + np.log(np.diagonal(self.gaussian.factor)).sum()

    def as_laplace(self) -> laplace.Laplace:
        """The fit to a density that has this mode alone."""
        mean = self.gaussian.mean
        peak, zero = np.asarray([self.log_peak, 0], mean.dtype)
        return laplace.Laplace(
            self.gaussian, peak, self.gaussian, zero, zero, mean, jnp.int32(Status.OK)
        )


def search(
    rng: np.random.Generator,
    density: Program,
    ends: newton.Maximum,
    draw_prior: Callable[[], np.ndarray] | None,
) -> tuple[list[Mode], bool]:
    """Go on from a survey until new modes stop turning up. The largest comes first.

    Also returns whether they did stop, within the limits on modes and on starts.
    """
    modes = with_new([], ends)
    count, fruitless = len(ends.value), 0
    for _ in range(_MAX_BATCHES):
        if len(modes) > MAX_MODES:
            break
        if fruitless >= max(_PATIENCE, _PATIENCE_PER_MODE * len(modes)):
            return modes, True
        points = _trial_points(rng, modes, count)
        if draw_prior:
            points[: count // 3] = draw_prior()[: count // 3]
        ends = laplace.climb(density, jnp.asarray(points), jnp.zeros(count, bool), count)
        known, modes = modes, with_new(modes, ends)
        is_new = any(all(mode is not old for old in known) for mode in modes)
        fruitless = 0 if is_new else fruitless + count
    return modes[:MAX_MODES], False


def with_new(modes: list[Mode], ends: newton.Maximum) -> list[Mode]:
    """The modes and any others that these searches reached, the largest first."""
    modes = list(modes)
    for position, value, root, _, converged in zip(*jax.device_get(ends), strict=True):
        if converged and all(_distance(mode, position) > laplace.SAME_MODE for mode in modes):
            upper = np.linalg.qr(root).R
            modes.append(Mode(Gaussian(position, upper.T * np.sign(np.diagonal(upper))), value))
    modes.sort(key=lambda mode: -mode.log_mass)
    return [mode for mode in modes if mode.log_mass > modes[0].log_mass + _LOG_FAINT]


def visited(mode: Mode, positions: np.ndarray) -> bool:
    """Whether any of the draws lies where the mode's normal could well have put it."""
    dimension = positions.shape[-1]
    return bool(_distance(mode, positions.reshape(-1, dimension)).min() < 2 * dimension + 10)


def _distance(mode: Mode, positions: np.ndarray) -> np.ndarray:
    mean, factor = mode.gaussian
    return np.sum(solve_triangular(factor, (positions - mean).T, lower=True) ** 2, axis=0)


def _trial_points(rng: np.random.Generator, modes: list[Mode], count: int) -> np.ndarray:
    """Points around and among the modes, and ones that mix or mirror their coordinates."""
    means = np.stack([mode.gaussian.mean for mode in modes])
    shape = (count, means.shape[1])
    spread = np.maximum(means.std(axis=0), np.linalg.norm(modes[0].gaussian.factor, axis=1))
    first, second = means[rng.integers(len(means), size=(2, count))]
    scattered = first + spread * rng.normal(size=shape) * np.exp(rng.uniform(-1, 2, (count, 1)))
    beyond = first + (first - second) * rng.uniform(-1, 2, (count, 1))
    some = rng.random(shape) < rng.random((count, 1))
    kinds = [scattered, scattered, beyond, np.where(some, second, first), first * (1 - 2 * some)]
    points = np.stack(kinds)[rng.integers(len(kinds), size=count), np.arange(count)]
    return points.astype(means.dtype)


def pieces(density: Program, modes: list[Mode]) -> list[Program]:
    """Densities that add up to this one, each of which keeps one mode.

    A point is shared out by Student-t fits to the modes. The shares sum to one
    everywhere, so the evidences add up whether or not the fits are good.
    """
    # Padding to a power of two lets similar posteriors share a compilation.
    padding = [modes[0]] * ((1 << (len(modes) - 1).bit_length()) - len(modes))
    means = np.stack([mode.gaussian.mean for mode in modes + padding])
    inverses = np.linalg.inv(np.stack([mode.gaussian.factor for mode in modes + padding]))
    heights = np.array([mode.log_peak for mode in modes] + [-np.inf] * len(padding), means.dtype)
    fits = jax.device_put((means, inverses, heights - heights.max()))
    piece = Program.trace(_log_piece, (density, fits, np.int32(0)), means[0])
    return [piece.with_data((density, fits, jnp.int32(index))) for index in range(len(modes))]


def _log_piece(data: tuple[Program, Any, Array], position: Array) -> Array:
    density, (means, inverses, heights), index = data
    standard = jnp.sum(inverses * (position - means)[:, None], axis=-1)
    log_shares = jax.nn.log_softmax(_SHARPNESS * (heights + student.log_density(standard)))
    return density.bind()(position) + log_shares[index]


def clusters(positions: Any, log_densities: Any) -> list[Mode]:
    """A mode for each group of chains that keep to the same region."""
    means, spreads = positions.mean(axis=1), positions.std(axis=1)
    left, modes = np.argsort(-log_densities.mean(axis=1)), []
    while len(left):
        reach = 3 * np.maximum(spreads[left[0]], spreads[left])
        together = np.all(np.abs(means[left] - means[left[0]]) <= reach, axis=1)
        modes.append(of_draws(positions[left[together]], log_densities[left[together]]))
        left = left[~together]
    return modes


def of_draws(positions: Any, log_densities: Any) -> Mode:
    """One mode for these chains."""
    sds: Any = np.diag(positions.std(axis=(0, 1)))
    return Mode(Gaussian(positions.mean(axis=(0, 1)), sds), log_densities.mean())
