"""The stopping rule of a Bayesian sequential trial, and the search for its boundaries (8.1.5)."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from scipy import optimize, special

from jaxbayes.core.either import namespace

WORSE, FUTILE, BETTER, GOING = -1, 0, 1, 2
# The logits of the upper boundary's start and of its end as a share of that, the logits of the
# lower one's end and of its start as a share of that, and the logs of their powers.
RANGES = np.array([(-6, 5), (-9, 5), (-9, 2), (-9, 5), (-3, 2.5), (-3, 2.5)], float)
_PENALTY = 10.0


class Seen(NamedTuple):
    """Stored trials, as ``(..., look, trial)``. ``chosen`` is the number of the likeliest model."""

    better: Any
    worse: Any
    chosen: Any
    enrolled: Any


def parameters(points: np.ndarray) -> np.ndarray:
    """``a``, ``b`` and ``c`` of the upper and then the lower boundary, from points of `RANGES`."""
    start, kept, end, share = np.moveaxis(special.expit(points[..., :4]), -1, 0)
    upper_power, lower_power = np.moveaxis(np.exp(points[..., 4:]), -1, 0)
    found = start, start * (1 - kept), upper_power, end * share, end * (1 - share), lower_power
    return np.stack(found, axis=-1)


def limits(parameters: np.ndarray, fractions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The upper and lower boundaries, at these events over the most patients: a new last axis."""
    a_up, b_up, c_up, a_low, b_low, c_low = np.moveaxis(parameters, -1, 0)[..., None]
    upper = a_up - b_up * fractions**c_up
    return upper, np.minimum(a_low + b_low * fractions**c_low, upper)


def decide(better: Any, worse: Any, upper: Any, lower: Any) -> Any:
    """One of `WORSE`, `FUTILE`, `BETTER` and `GOING`."""
    xp = namespace(better, upper)
    verdict = (better > upper).astype(np.int32) - (worse > upper).astype(np.int32)
    is_open = (verdict == 0) & (xp.maximum(better, worse) >= lower)
    return xp.where(is_open, np.int32(GOING), verdict)


def endings(decisions: Any, enrolled: Any) -> tuple[Any, Any]:
    """Each trial's conclusion and patients, from its decisions as ``(..., look, trial)``."""
    xp = namespace(decisions)
    verdict, patients = decisions[..., -1, :], enrolled[..., -1, :]
    verdict = xp.where(verdict == GOING, FUTILE, verdict)
    for look in reversed(range(decisions.shape[-2] - 1)):
        goes_on = decisions[..., look, :] == GOING
        verdict = xp.where(goes_on, verdict, decisions[..., look, :])
        patients = xp.where(goes_on, patients, enrolled[..., look, :])
    return verdict, patients


def run(seen: Seen, upper: Any, lower: Any) -> tuple[Any, Any]:
    """`endings`, for boundaries ``(model, look)``."""
    xp, ends = namespace(seen, upper), [x[0, :, None] for x in (upper, lower)]
    for model in range(1, len(upper)):
        is_chosen = seen.chosen == model
        ends = [
            xp.where(is_chosen, x[model, :, None], y)
            for x, y in zip((upper, lower), ends, strict=True)
        ]
    return endings(decide(seen.better, seen.worse, *ends), seen.enrolled)


@jax.jit
def characteristics(seen: Seen, uppers: Array, lowers: Array) -> Array:
    """The size, power and mean patients ``(rule, 3, truth)``, from ``(truth, 2, look, trial)``."""

    def one(ends: tuple[Array, Array]) -> Array:
        verdict, patients = run(seen, *ends)
        hits = jnp.where(np.arange(2)[:, None], verdict == BETTER, verdict != FUTILE)
        rates = hits.astype(patients.dtype).mean(axis=2)
        return jnp.stack([*rates.T, patients.mean(axis=(1, 2))])

    return lax.map(one, (uppers, lowers))


def search(
    seen: Seen,
    fractions: np.ndarray,
    goals: tuple[float, float],
    starts: np.ndarray,
    generations: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Points ``(member, model, 6)`` that enrol the fewest at the goals for size and power, best
    first, and the best one's `characteristics`. The objective is a step function."""
    stored, most = jax.device_put(seen), seen.enrolled.max()

    def figures(points: np.ndarray) -> np.ndarray:
        ends = limits(parameters(points.reshape(-1, *starts.shape[1:])), fractions)
        return np.asarray(characteristics(stored, *(x.astype(np.float32) for x in ends)), float)

    def cost(points: np.ndarray) -> np.ndarray:
        size, power, patients = figures(points.T).transpose(1, 0, 2)
        missed = 2 * (size - goals[0]).clip(0) + (goals[1] - power).clip(0)
        return (patients / most + _PENALTY * missed).mean(axis=1)

    found = optimize.differential_evolution(
        cost,
        np.tile(RANGES, (starts.shape[1], 1)),
        init=starts.reshape(len(starts), -1),
        maxiter=generations,
        tol=0,
        mutation=(0.4, 0.9),
        recombination=0.8,
        strategy="currenttobest1bin",
        polish=False,
        updating="deferred",
        vectorized=True,
        rng=rng,
    )
    points = found.population[np.argsort(found.population_energies)]
    return points.reshape(starts.shape), figures(points)[0]
