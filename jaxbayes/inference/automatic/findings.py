"""Estimates on the host: comparing them, adding them up and averaging repeats."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from scipy.special import logsumexp, softmax

from jaxbayes.inference.estimators.base import Estimate
from jaxbayes.inference.status import Status

_AGREEMENT = 4.0


class Finding(NamedTuple):
    """An estimate, how it was reached, and how to get more like it."""

    estimate: Estimate
    method: str
    notes: tuple[str, ...]
    more: Iterator[Estimate]
    """Further estimates, independent of this one."""

    @classmethod
    def first_of(cls, estimates: Iterator[Estimate], method: str, *notes: str) -> Finding:
        """Run the first of a series."""
        return cls(next(estimates), method, notes, estimates)

    @property
    def status(self) -> Status:
        """The estimate's status."""
        return Status(int(self.estimate.status))

    def after(self, *notes: str) -> Finding:
        """The same, with these notes ahead of its own."""
        return self._replace(notes=(*notes, *self.notes))

    def failing(self, status: Status) -> Finding:
        """The same, marked unreliable."""
        return self._replace(estimate=self.estimate._replace(status=np.asarray(status)))  # type: ignore[arg-type]

    def agrees_with(self, other: Finding) -> bool:
        """Whether two estimates are within four standard errors."""
        first, second = self.estimate, other.estimate
        return bool(abs(first.log_z - second.log_z) <= _AGREEMENT * math.hypot(first.se, second.se))


def key_series(key: Array) -> Iterator[Array]:
    """Keys without end."""
    return (jax.random.fold_in(key, number) for number in itertools.count())


def total(estimates: Sequence[Estimate], left_out: float = 0.0) -> Estimate:
    """The sum of independent evidences. ``left_out`` is the share of mass that none covers."""
    log_z, se, status, k, bias = map(np.array, zip(*estimates, strict=True))
    shares = softmax(log_z)
    systematic = shares @ bias + left_out
    error = math.hypot(np.linalg.norm(shares * _random_part(se, bias)), systematic)
    return Estimate(logsumexp(log_z), error, _worst(status), k.max(), systematic)  # type: ignore[arg-type]


def refine(finding: Finding, target_se: float, max_runs: int) -> Finding:
    """Average further runs until the standard error is at most the target."""
    if finding.status is not Status.OK or finding.estimate.se <= target_se:
        return finding
    runs, pooled = [finding.estimate], finding.estimate
    while pooled.se > target_se > pooled.bias and len(runs) < max_runs:
        runs.append(next(finding.more))
        pooled = average(runs)
        if pooled.status != Status.OK:
            break
    notes = (*finding.notes, f"Averaged {len(runs)} of at most {max_runs} runs for target_se.")
    if pooled.bias >= target_se:
        notes += (f"No averaging removes the last {pooled.bias:.2g} of the standard error.",)
    result = finding._replace(estimate=pooled, notes=notes)
    missed = result.status is Status.OK and pooled.se > target_se
    return result.failing(Status.TARGET_MISSED) if missed else result


def average(runs: Sequence[Estimate]) -> Estimate:
    """The plain mean. A run's own error would be a biased weight, since it tracks its value."""
    mean = total(runs)
    # A diagnostic that raises a false alarm once in a long series should not sink it.
    status = np.array([run.status for run in runs])
    alarming = np.sum(status != Status.OK) > 1 + len(runs) // 10 or Status.NAN_DENSITY in status
    log_z = mean.log_z - math.log(len(runs))
    return mean._replace(log_z=log_z, status=mean.status if alarming else Status.OK)  # type: ignore[arg-type]


def _random_part(se: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(se**2 - bias**2, 0))


def _worst(status: np.ndarray) -> int:
    return next((code for code in status if code != Status.OK), Status.OK)
