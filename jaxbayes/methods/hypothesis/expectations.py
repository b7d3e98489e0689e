"""Expectations over the data of a planned binomial or normal study, without simulation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from jaxbayes.methods.hypothesis import panels
from jaxbayes.methods.hypothesis.marginals import Binomial, Family, log_marginal
from jaxbayes.methods.hypothesis.priors import Beta, Mixture, Normal, Prior

_LARGEST_ENUMERATED = 4096
_BLOCK = 256
# A Bayes factor that equals the threshold reaches it, however the two were rounded.
_TIE = 1e-11


class Design(NamedTuple):
    """A sampling model, checked priors for the null, the analysis and the truth, and a goal."""

    family: Family
    priors: tuple[Prior, Prior, Prior]
    log_threshold: float


@jax.jit
def _block(family: Family, x: Array, n: Array, prior: Prior) -> Array:
    return jax.vmap(log_marginal, (None, 0, None, None))(family, x, n, prior)


def log_marginals(family: Family, x: np.ndarray, n: int, priors: tuple[Prior, ...]) -> np.ndarray:
    """A row for each prior. Blocks of one width keep new sizes from compiling again."""
    blocks = np.resize(x, (-(-len(x) // _BLOCK), _BLOCK)).astype(float)
    rows = {
        prior: np.concatenate([_block(family, block, float(n), prior) for block in blocks])
        for prior in set(priors)
    }
    return np.stack([rows[prior][: len(x)] for prior in priors])


def expectations(design: Design, n: int) -> np.ndarray:
    """The fields of a `WeightOfEvidence`, in order."""
    family, priors, log_threshold = design
    step = int(isinstance(family, Binomial))

    def reached(logs: np.ndarray) -> np.ndarray:
        return logs[1] - logs[0] >= log_threshold - _TIE

    def terms(x: np.ndarray) -> np.ndarray:
        logs = log_marginals(family, x, n, priors)
        null, analysis, truth = logs
        weights = np.exp(truth) * np.stack([analysis - null, truth - null, truth - analysis])
        return np.concatenate([weights, np.exp(logs[::-1]) * reached(logs)])

    if step and n <= _LARGEST_ENUMERATED:
        totals = terms(np.arange(n + 1.0)).sum(axis=1)
    else:
        edges = _edges(design, n, step)
        cuts = panels.switches(lambda x: reached(log_marginals(family, x, n, priors)), edges, step)
        totals = panels.total(terms, np.union1d(edges, cuts), step)
    return np.clip(totals, [-np.inf, -np.inf, 0, 0, 0, 0], [np.inf] * 3 + [1] * 3)


def _edges(design: Design, n: int, step: int) -> np.ndarray:
    """Edges whose gaps double away from each place where a marginal may change quickly."""
    parts = [part for prior in design.priors for part in _parts(prior)]
    marks = np.array([mark for part in parts for mark in _landmarks(part)])
    marks = marks[np.isfinite(marks)]
    if isinstance(design.family, Binomial):
        marks, unit, first, last = n * np.append(marks, [0, 1]), 1.0, 0.0, n + 1.0
    else:
        unit = design.family.sd / np.sqrt(n)
        margin = 40 * np.hypot(unit, max(getattr(part, "sd", 0.0) for part in parts))
        first, last = marks.min() - margin, marks.max() + margin
    gaps = unit * 2.0 ** np.arange(np.ceil(np.log2((last - first) / unit)) + 1)
    edges = np.unique(marks)[:, None] + np.concatenate([-gaps, [0], gaps])
    return np.unique(panels.snap(edges.clip(first, last), step))


def _parts(prior: Prior) -> Iterator[Prior]:
    if isinstance(prior, Mixture):
        for component in prior.components:
            yield from _parts(component)
    else:
        yield prior


def _landmarks(part: Any) -> tuple[float, ...]:
    if isinstance(part, Beta):
        return part.a / (part.a + part.b), part.lower, part.upper
    return (part.mean, part.lower, part.upper) if isinstance(part, Normal) else (part.value,)
