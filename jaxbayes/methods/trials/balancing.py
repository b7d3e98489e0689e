"""Allocation to two arms that balances covariates and stays haphazard (*EBEB* 14.4).

Each patient goes where ``(1 - eps)`` times the imbalance plus ``eps`` times a random distance is
less. A patient is a row of indicators, with every factor's levels end to end.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
lazy import pandas as pd

from jaxbayes.core.either import namespace
from jaxbayes.core.errors import InputError, check_seed
from jaxbayes.methods import checks
from jaxbayes.methods.figures import Figures
from jaxbayes.methods.trials.factors import coded
from jaxbayes.methods.trials.replicating import replicate
from jaxbayes_kernels import random

NUM_UNIFORMS = 5
MOST_LEVELS = 1000
_MOST_PAIRED = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Allocation(Figures):
    """Each patient's arm, 0 or 1, and the imbalance at the end."""

    arm: np.ndarray
    _: KW_ONLY
    imbalance: float


@dataclass(frozen=True, repr=False, eq=False)
class AllocationStudy(Figures):
    """Percentiles over runs, averaged over orders of arrival, with a row for each ``eps``.

    Attributes
    ----------
    yule_95
        Of Yule's Q between two patients' arms, over pairs. Under a fair coin it is about
        ``3.3 / sqrt(runs)``.
    """

    imbalance_5: np.ndarray
    imbalance_50: np.ndarray
    imbalance_95: np.ndarray
    imbalance_se: np.ndarray
    yule_95: np.ndarray
    yule_se: np.ndarray


def membership(sizes: Sequence[int]) -> np.ndarray:
    """Which factor each level belongs to, as ``(level, factor)``."""
    return np.repeat(np.eye(len(sizes)), sizes, axis=0)


def indicators(codes: Any, sizes: Sequence[int]) -> Any:
    """Patients as rows of indicators, from their ``(..., factor)`` levels."""
    offsets = np.cumsum(sizes) - np.array(sizes)
    return 1.0 * ((codes + offsets)[..., None] == np.arange(sum(sizes))).any(axis=-2)


def imbalance(counts: Any, members: Any) -> Any:
    """The mean Aitchison distance (14.1) over the factors and the size, for ``(..., 2, level)``."""
    xp, sizes = namespace(counts, members), members.sum(axis=0)
    padded = counts + members @ (1 / sizes)
    logs = xp.log(padded[..., 0, :] / padded[..., 1, :])
    distances = xp.sqrt((logs - (logs @ members / sizes) @ members.T) ** 2 @ members)
    totals = counts @ members[:, 0] + 0.5
    by_size = 2**0.5 * abs(xp.log(totals[..., 0] / totals[..., 1]))
    return (distances.sum(axis=-1) + by_size) / (len(sizes) + 1)


def choose(counts: Any, patient: Any, members: Any, eps: Any, uniforms: Any) -> Any:
    """The next patient's arm. Each arm has its own two uniforms, and the last breaks a tie."""
    xp = namespace(counts, uniforms)
    logits = xp.log(uniforms[:4] / (1 - uniforms[:4]))
    scores = (1 - eps) * imbalance(counts + np.eye(2)[..., None] * patient, members)
    scores = scores + eps * abs(logits[:2] - logits[2:]) / 2**0.5
    is_tied = abs(scores[0] - scores[1]) <= 1e4 * xp.finfo(scores.dtype).eps * scores.sum()
    return xp.where(is_tied, uniforms[4] < 0.5, scores[1] < scores[0]) * 1


def uniforms_for(seed: int, number: int) -> np.ndarray:
    """The random numbers of the patient with this place in the order of arrival."""
    return np.random.default_rng([seed, number]).uniform(1e-300, 1, NUM_UNIFORMS)


def simulate(key: Array, patients: Array, members: Array, eps: Array) -> tuple[Array, Array]:
    """One run's arms and final imbalance, for ``jit`` and ``vmap``."""

    def enrol(counts: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        arm = choose(counts, inputs[0], members, eps, inputs[1])
        return counts + (jnp.arange(2) == arm)[:, None] * inputs[0], arm.astype(bool)

    uniforms = random.uniform(key, (len(patients), NUM_UNIFORMS))
    counts, arms = lax.scan(enrol, jnp.zeros((2, len(members))), (patients, uniforms))
    return arms, imbalance(counts, members)


def yule(arms: Any) -> Any:
    """Yule's Q for each pair of patients, from ``(run, patient)``. It is NaN where it is 0 / 0."""
    ones = 1.0 * arms
    both, each, (first, second) = ones.T @ ones, ones.sum(axis=0), np.triu_indices(ones.shape[1], 1)
    both, left, right = both[first, second], each[first], each[second]
    alike, unlike = both * (len(arms) - left - right + both), (left - both) * (right - both)
    with np.errstate(invalid="ignore"):
        return (alike - unlike) / (alike + unlike)


def allocate(covariates: Any, *, eps: float = 0.05, seed: int = 0) -> Allocation:
    """Allocate a whole list of patients, in its order. For live enrolment, use `start_trial`."""
    check_seed(seed)
    (patients, members), eps = _patients(covariates), check_eps(eps)
    counts, arms = np.zeros((2, len(members))), np.zeros(len(patients), int)
    for number, patient in enumerate(patients):
        arms[number] = choose(counts, patient, members, eps, uniforms_for(seed, number))
        counts[arms[number]] += patient
    end = float(imbalance(counts, members))
    note = f"Arms of {np.sum(arms == 0):,} and {arms.sum():,}, with an imbalance of {end:.3g}."
    labels = covariates.index if hasattr(covariates, "iloc") else range(len(arms))
    return Allocation(arms, imbalance=end, notes=(note,), labels=labels)


def allocation_study(
    covariates: Any,
    eps: Any = (0, 0.005, 0.01, 0.05, 0.25, 1),
    *,
    num_orders: int = 20,
    num_runs: int = 300,
    seed: int = 0,
) -> AllocationStudy:
    """How balance trades against predictability, in a trial of these patients."""
    check_seed(seed)
    (patients, members), rates = _patients(covariates), [check_eps(x) for x in np.ravel(eps)]
    num_orders = checks.count("num_orders", num_orders, 2, 10**4)
    num_runs = checks.count("num_runs", num_runs, 20, 10**4)
    if len(patients) < 2 or not rates:
        raise InputError("The study needs two or more patients, and a value of eps.")
    rng, found = np.random.default_rng(seed), np.empty((num_orders, len(rates), 4))
    for order in range(num_orders):
        arrivals = rng.permutation(patients)
        paired = rng.permutation(len(patients))[:_MOST_PAIRED]
        for place, rate in enumerate(rates):
            arms, ends = replicate(
                simulate, seed, order, num_runs, arrivals, members, np.float64(rate)
            )
            q = yule(arms[:, paired])
            top = np.nanquantile(q, 0.95) if np.isfinite(q).any() else np.nan
            found[order, place] = *np.quantile(ends, [0.05, 0.5, 0.95]), top
    means, errors = found.mean(axis=0).T, found.std(axis=0, ddof=1).T / num_orders**0.5
    figures = means[0], means[1], means[2], errors[:3].max(axis=0), means[3], errors[3]
    return AllocationStudy(*figures, labels=pd.Index(rates, name="eps"))


def check_eps(eps: Any) -> float:
    """The share of randomness."""
    return checks.number("eps", checks.probabilities("eps", eps))


def _patients(covariates: Any) -> tuple[np.ndarray, np.ndarray]:
    levels, codes = coded(covariates)
    for name, own in levels.items():
        if len(own) > min(max(20, len(codes) // 2), MOST_LEVELS):
            raise InputError(f"{name!r} has {len(own):,} levels. Group it, or leave it out.")
    sizes = [len(own) for own in levels.values()]
    return indicators(codes, sizes), membership(sizes)
