"""T1: simulated survival trials, against the same steps in vectorised NumPy.

At each look both find the log-rank statistic, fit three families by four Newton steps, and
integrate each one's chances that an arm leads. Their means over the trials must agree.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from benchmarks.harness import Case, Row, measure, on_cores
from jaxbayes.methods import trials

MEDIANS, MARGIN, AT_ONCE = np.array([4.0, 8.0]), 4 / 32**0.5, 50
JOBS = [((25, 50, 75, 87, 100, 112, 122), 4000), ((200, 400, 600), 1000)]
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(12)


def log_rank(time: np.ndarray, event: np.ndarray, treated: np.ndarray) -> np.ndarray:
    order = np.argsort(-time)
    event, treated = (np.take_along_axis(x, order, -1) for x in (event, treated))
    share = treated.cumsum(axis=-1) / np.arange(1, time.shape[-1] + 1)
    return np.vecdot(event, share - treated) / np.sqrt(np.vecdot(event, share * (1 - share)))


def leads(centres: np.ndarray, scales: np.ndarray, events: np.ndarray | None) -> np.ndarray:
    needed = np.log(np.exp(centres[..., None] - scales[..., None] * NODES) + MARGIN)
    most, weights = (centres[..., ::-1, None] - needed) / scales[..., ::-1, None], WEIGHTS
    if events is None:
        return special.ndtr(most) @ weights / weights.sum()
    own, other = events[..., None], events[..., ::-1, None]
    weights = weights * np.exp(NODES**2 / 2 + NODES * own**0.5 - own * np.expm1(NODES / own**0.5))
    return np.vecdot(
        special.gammainc(other, other * np.exp(most / other**0.5)), weights
    ) / weights.sum(axis=-1)


def fits(
    logs: np.ndarray, event: np.ndarray, seen: np.ndarray, arms: np.ndarray
) -> list[np.ndarray]:
    """Each family's log-likelihood and chance that the treated lead."""
    count, first, second = (x @ arms for x in (event, event * logs, event * logs**2))
    events, found = count.sum(axis=-1), []
    sd = np.sqrt((second - first**2 / count).sum(axis=-1) / events)
    for shape, steps in [(np.ones_like(sd), 0), (1.1 / sd, 4)]:
        for _ in range(steps):
            powers = seen * np.exp(shape[..., None] * logs)
            total, weighted = powers @ arms, powers * logs
            mean, square = weighted @ arms / total, weighted * logs @ arms / total
            slope = events / shape + (first - count * mean).sum(axis=-1)
            shape = shape + slope / (events / shape**2 + np.vecdot(count, square - mean**2))
        log_means, b = (
            np.log(seen * np.exp(shape[..., None] * logs) @ arms / count),
            shape[..., None],
        )
        found.append((count * (np.log(b) - 1 - log_means) + b * first).sum(axis=-1))
        found.append(
            leads((log_means + np.log(np.log(2))) / b, 1 / (b * count**0.5), count)[..., 0]
        )
    h, means = 1 / sd[..., None], first / count / sd[..., None]
    is_censored, pull = seen > event, np.zeros_like(logs)
    for _ in range(4):
        z = means @ arms.mT - h * logs
        pull[is_censored] = (2 / np.pi) ** 0.5 / special.erfcx(-z[is_censored] / 2**0.5)
        bend = pull * (pull + z)
        slopes, own, cross = (
            h * first - count * means + pull @ arms,
            count + bend @ arms,
            first + bend * logs @ arms,
        )
        slope = count / h - h * second + means * first - pull * logs @ arms + cross / own * slopes
        curvature = count / h**2 + second + bend * logs**2 @ arms - cross**2 / own
        step = (slope.sum(axis=-1) / curvature.sum(axis=-1))[..., None]
        h, means = h + step, means + (slopes + cross * step) / own
    z = means @ arms.mT - h * logs
    terms = event * (np.log(h) - (z**2 + np.log(2 * np.pi)) / 2)
    terms[is_censored] = special.log_ndtr(z[is_censored])
    return [*found, terms.sum(axis=-1), leads(means / h, 1 / (h * own**0.5), None)[..., 0]]


def in_numpy(rng: np.random.Generator, events: np.ndarray) -> np.ndarray:
    shape = AT_ONCE, 1, events[-1]
    arrival, treated = rng.exponential(0.5, shape).cumsum(axis=-1), rng.integers(2, size=shape)
    lifetime = rng.standard_exponential(shape) * MEDIANS[treated] / np.log(2)
    now = np.sort(arrival + lifetime)[:, 0, events - 1, None]
    event, time = 1.0 * (arrival + lifetime <= now), np.minimum(lifetime, now - arrival)
    z = log_rank(time, event, np.broadcast_to(treated, time.shape))
    extra = [(0, 0), (0, 0), (0, 2)]
    logs = np.pad(np.log(np.where(time > 0, time / 32**0.5, 1)), extra)
    event, seen = (np.pad(x, extra, constant_values=1) for x in (event, 1.0 * (time > 0)))
    arms = np.eye(2)[np.column_stack([treated[:, 0], np.tile([0, 1], (AT_ONCE, 1))])]
    return np.array([z, *fits(logs, event, seen, arms)[1::2]])


def build(events: tuple[int, ...], count: int, is_ours: bool) -> Case:
    plan = {"accrual": 2, "patients": events[-1], "alpha": 0.05, "power": 0.9, "parameters": ()}
    rule = trials.StoppingRule(medians=(4, 8), events=events, models=trials.CANDIDATES, **plan)

    def ours(seed: int) -> np.ndarray:
        paths = rule.paths(trials.Hazard("exponential"), MEDIANS, count, seed, 0)
        return np.array([paths.log_rank, *paths.fits.better]).mT

    def peer(seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        return np.hstack([in_numpy(rng, np.array(events)) for _ in range(count // AT_ONCE)])

    def checked(results: list[Any]) -> float:
        gaps = results[0] - ours(0)
        assert (abs(gaps.mean(axis=1)) < 4.5 * gaps.std(axis=1) / count**0.5).all()
        return count

    return (ours, lambda _: count) if is_ours else (peer, checked)


def rows() -> Iterator[Row]:
    for (events, count), cores in itertools.product(JOBS, (2, 1)):
        with on_cores(cores):
            timing, peer = (measure(5, build, events, count, side) for side in (True, False))
        job = f"{count:,} trials of {events[-1]} patients, {len(events)} looks"
        yield Row("T1", job if cores > 1 else "the same, on one core", 3, timing, {"NumPy": peer})
