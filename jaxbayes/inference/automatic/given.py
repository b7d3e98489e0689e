"""Estimates from draws that the user gives, or by a method that the user names."""

from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxbayes.inference import estimators, sampling
from jaxbayes.inference.automatic import lookout
from jaxbayes.inference.automatic.findings import Finding, key_series
from jaxbayes.inference.automatic.search import Search
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.estimators.base import Estimate, Options
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status

# Past this error a normal fits the draws poorly, and a richer proposal is worth its cost.
_DOUBTFUL_SE = 0.03
_MAX_RICH_DIMENSION = 100
_CURABLE = (Status.POOR_OVERLAP, Status.FEW_EFFECTIVE_DRAWS)


def by_default(key: Array, model: Model, positions: Array, search: Search) -> Finding:
    """The bridge, with a mixture or a flow as its proposal where a normal will not do."""

    def fresh() -> Iterator[Estimate]:
        finding = search.run()
        yield finding.estimate
        yield from finding.more

    keys, more = key_series(key), fresh()

    def run(method: str) -> Finding:
        return Finding(_estimate(next(keys), model, Options(method), positions), method, (), more)

    first = run("bridge")
    doubtful = first.status is Status.OK and first.estimate.se > _DOUBTFUL_SE
    if not (doubtful or first.status in _CURABLE) or model.dimension > _MAX_RICH_DIMENSION:
        return first.after(*["bridge passed its checks."] * (first.status is Status.OK))
    tried = [first, run("bridge_mixture")]
    if not (tried[1].status is Status.OK and tried[1].estimate.se <= _DOUBTFUL_SE):
        tried.append(run("bridge_flow"))
    passed = [finding for finding in tried if finding.status is Status.OK]
    best = min(passed, key=lambda finding: float(finding.estimate.se), default=first)
    names = ", ".join(finding.method for finding in tried)
    best = best.after(f"A normal fits the draws poorly. Kept the most precise of {names}.")
    if any(finding.status is Status.FOREIGN_DRAWS for finding in tried):
        return best.failing(Status.FOREIGN_DRAWS)
    agreed = all(best.agrees_with(other) for other in passed)
    return best if agreed else best.failing(Status.ESTIMATORS_DISAGREE)


def by_method(key: Array, model: Model, options: Options, positions: Array | None) -> Finding:
    """One estimator. It gets fresh posterior draws for each run, unless some are given."""
    keys = key_series(key)
    notes: list[str] = []

    def fresh() -> Iterator[Estimate]:
        while estimators.needs_draws(options):
            own, status = _sample(next(keys), model, notes)
            result = _estimate(next(keys), model, options, own)
            yield result if status is Status.OK else result._replace(status=np.asarray(status))  # type: ignore[arg-type]
        yield from (_estimate(key, model, options, None) for key in keys)

    more = fresh()
    if positions is None:
        return Finding(next(more), options.method, tuple(notes), more)
    finding = Finding(_estimate(next(keys), model, options, positions), options.method, (), more)
    # Every bridge sets the draws against the density, and the other methods borrow that check.
    if finding.status is Status.OK and not options.method.startswith("bridge"):
        check = estimators.estimate(next(keys), model, Options("bridge"), positions)
        if int(check.status) == Status.FOREIGN_DRAWS:
            return finding.failing(Status.FOREIGN_DRAWS)
    return finding


def _sample(key: Array, model: Model, notes: list[str]) -> tuple[Any, Status]:
    if derivative_problem(model.posterior.density, 1):
        return Search(key, model).positions()
    fit = sampling.posterior_draws(key, model)
    notes += fit.notes
    return fit.positions, fit.status


def _estimate(key: Array, model: Model, options: Options, positions: Array | None) -> Estimate:
    result = jax.device_get(estimators.estimate(key, model, options, positions))
    return result if positions is None else lookout.within_range(result, model, positions)
