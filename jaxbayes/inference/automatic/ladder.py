"""The estimators for a posterior of one mode, cheapest first."""

import copy
from collections.abc import Callable, Iterator

import jax
import numpy as np
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.core.text import with_error
from jaxbayes.inference.automatic.chains import Chains
from jaxbayes.inference.automatic.findings import Finding, average
from jaxbayes.inference.estimators import importance
from jaxbayes.inference.estimators.base import Estimate
from jaxbayes.inference.laplace import Laplace
from jaxbayes.inference.status import Status

# Past these errors the proposal fits poorly, and an estimate is checked against the next one.
DOUBTFUL_QMC_SE = 0.003
_DOUBTFUL_BRIDGE_SE = 0.015
# Slight departures from normality add up over many coordinates, and hide nothing.
_EXCUSED_SE_PER_COORDINATE = 0.003
_MOST_EXCUSED_SE = 0.04


def climb(
    keys: Iterator[Array], density: Program, fit: Laplace | None, start_fn: Callable[[], Chains]
) -> tuple[Finding, Chains | None]:
    """The first estimate that passes its checks, and that is either beyond doubt or confirmed.

    Also returns the chains, if any were run.
    """
    notes: list[str] = []
    doubted: list[Finding] = []
    for finding, doubt, chains in _rungs(keys, density, fit, start_fn):
        name, result = finding.method, finding.estimate
        if finding.status is not Status.OK:
            notes.append(f"Passed over {name}. {finding.status.cause}")
            continue
        witnesses = [other for other in doubted if finding.agrees_with(other)]
        if not doubt and (witnesses or not doubted):
            why = f"{name} passed its checks" + "".join(
                f" and agrees with {w.method}" for w in witnesses
            )
            return finding.after(*notes, f"{why}."), chains
        shown = with_error(float(result.log_z), float(result.se))
        notes.append(f"Cross-checked {name} ({shown}). {doubt or 'It disagrees with the above.'}")
        doubted.append(finding)

    if finding.status is Status.OK:
        return finding.failing(Status.ESTIMATORS_DISAGREE).after(*notes), chains
    # The flow failed a check of its own, but may still bear out the bridge to a normal.
    if doubted and doubted[-1].method == "bridge" and finding.agrees_with(doubted[-1]):
        return doubted[-1].after(
            *notes, "bridge passed its checks and agrees with the flow."
        ), chains
    return finding.after(*notes[:-1]), chains


def _rungs(
    keys: Iterator[Array], density: Program, fit: Laplace | None, start_fn: Callable[[], Chains]
) -> Iterator[tuple[Finding, str, Chains | None]]:
    """Each estimate, with any reason to doubt it."""
    if fit is not None:
        finding = Finding.first_of(_quasi_random(keys, density, fit), "qmc")
        poor = _random_error(finding.estimate) > DOUBTFUL_QMC_SE
        if finding.status is Status.OK and not poor and _nearly_poor(finding.estimate):
            # Skewed weights make a run that only just passes a low one, so start afresh.
            finding = finding._replace(estimate=average([next(finding.more) for _ in range(4)]))
        yield finding, "The Laplace fit is a loose one." * poor, None

    chains = start_fn()
    chains.adapt_normal()
    finding = Finding.first_of(chains.estimates(), "bridge")
    if finding.status is Status.OK and chains.last.divergent_share:
        finding = finding.failing(Status.DIVERGENCES)
    excused = min(_EXCUSED_SE_PER_COORDINATE * chains.dimension**0.5, _MOST_EXCUSED_SE)
    poor = _random_error(finding.estimate) > max(_DOUBTFUL_BRIDGE_SE, excused)
    yield finding, "The posterior is far from normal." * poor, chains

    chains = copy.copy(chains)
    chains.adapt_flow()
    yield Finding.first_of(chains.estimates(), "bridge_flow"), "", chains


def _quasi_random(keys: Iterator[Array], density: Program, fit: Laplace) -> Iterator[Estimate]:
    return (jax.device_get(importance.quasi_random(key, density, fit)) for key in keys)


def _nearly_poor(estimate: Estimate) -> bool:
    return _random_error(estimate) > DOUBTFUL_QMC_SE / 3


def _random_error(estimate: Estimate) -> float:
    return float(np.sqrt(np.maximum(estimate.se**2 - estimate.bias**2, 0)))
