"""What the outer functions do between checking their input and building their result."""

import numpy as np
from jax import Array, random

from jaxbayes.inference import laplace
from jaxbayes.inference.automatic import findings, given
from jaxbayes.inference.automatic.findings import Finding
from jaxbayes.inference.automatic.search import Search
from jaxbayes.inference.estimators.base import Options
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status

__all__ = ["Finding", "find"]


def find(
    key: Array,
    model: Model,
    options: Options,
    draws: tuple[Array, Status] | None = None,
    target_se: float | None = None,
    max_runs: int = 1,
) -> Finding:
    """Estimate the evidence. ``draws`` holds any given positions, and their sampler's verdict."""
    negligible = min(laplace.NEGLIGIBLE_MASS, (target_se or 1) / 10)
    if draws is not None:
        finding = _with_draws(key, model, options, *draws, negligible)
    elif options.method == "auto":
        finding = Search(key, model, negligible).run()
    else:
        finding = given.by_method(key, model, options, None)
    return findings.refine(finding, target_se, max_runs) if target_se else finding


def _with_draws(
    key: Array, model: Model, options: Options, positions: Array, verdict: Status, negligible: float
) -> Finding:
    search_key, key = random.split(key)
    points = np.asarray(positions)
    search = Search(search_key, model, negligible, other=points[0, -1])
    if options.method != "auto":
        finding = given.by_method(key, model, options, positions)
        if search.misses_a_mode(points):
            finding = finding.failing(Status.SEVERAL_MODES)
    elif search.several_modes:
        return search.run().after(
            "Set the draws aside: the posterior has several modes, and chains seldom weigh those."
        )
    else:
        finding = search.looked_over(given.by_default(key, model, positions, search), points)
    if verdict is Status.OK:
        return finding
    return finding.failing(Status.UNRELIABLE_DRAWS).after(f"Of the draws: {verdict.message}")
