"""Averages and parameter draws for models that are given as a list."""

from collections.abc import Iterator

import jax
import numpy as np

from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.averaging import discovery, fits, mixing, outcomes
from jaxbayes.methods.linear.averaging.enumeration import window_cutoff
from jaxbayes.methods.linear.averaging.outcomes import Ranking
from jaxbayes.methods.linear.averaging.priors import MIXTURES
from jaxbayes.methods.linear.averaging.problem import Problem
from jaxbayes.methods.linear.averaging.sums import Sums
from jaxbayes.methods.linear.draws import Draws

_CHUNK_ELEMENTS = 2**21


def fit_all(problem: Problem, masks: np.ndarray) -> fits.Fits:
    """Fit each model, having reduced the rows to what its columns need."""
    chosen = masks[:, problem.terms.term_of]
    columns = np.flatnonzero(chosen.any(axis=0) | (np.arange(chosen.shape[1]) == 0))
    x, y, chosen = problem.x[:, columns], problem.y, chosen[:, columns]
    if len(y) > len(columns):
        factor = fits.triangle(x, y)
        x, y = factor[:, :-1], factor[:, -1]
    places = max(chosen.sum(axis=1).max(), 1)
    parts = (fits.fit(x, y, chosen[some], places) for some in _chunks(masks, places * len(y)))
    found = fits.Fits(*map(np.concatenate, zip(*parts, strict=True)))
    return found._replace(columns=columns[found.columns])


def _chunks(models: np.ndarray, elements: int) -> Iterator[slice]:
    step = max(_CHUNK_ELEMENTS // elements, 1)
    return (slice(first, first + step) for first in range(0, len(models), step))


def add_up(problem: Problem, masks: np.ndarray, weights: np.ndarray) -> Sums:
    """The sums over these models, as a single chain."""
    found = fit_all(problem, masks)
    scoring, total = problem.scoring(found.used.shape[1]), []
    shrinkage = scoring.shrinkage(found.used.sum(axis=1), found.residual)
    for some in _chunks(masks, found.used.shape[1] * problem.x.shape[1]):
        fitted, shrunk = jax.tree.map(lambda x, some=some: x[some], (found, shrinkage))
        total.append(fits.add_up(fitted, shrunk, masks[some], weights[some], problem.terms))
    return Sums(*(np.sum(parts, axis=0)[None] for parts in zip(*total, strict=True)))


def draw_parameters(rng: np.random.Generator, problem: Problem, masks: np.ndarray) -> Draws:
    """One draw from the posterior within each of ``(chain, draw)`` models."""
    shape, masks = masks.shape[:2], masks.reshape(-1, masks.shape[-1])
    names = np.packbits(masks, axis=1)
    names = names.view(f"V{names.shape[1]}")[:, 0]
    _, distinct, which = np.unique(names, return_index=True, return_inverse=True)
    found = fit_all(problem, masks[distinct])
    size, scoring = found.used.sum(axis=1)[which], problem.scoring(1)
    residual = np.clip(found.residual[which], scoring.least, 1)
    lost = 1 / (1 + _draw_g(rng, problem, size, residual))
    sigma = np.sqrt(
        (residual + lost * (1 - residual)) / rng.chisquare(scoring.noise_freedom(size), len(size))
    )
    normals = rng.standard_normal((len(masks), found.used.shape[1]))
    noise = np.concatenate(
        [
            np.einsum("mij,mj->mi", found.root[which[some]], normals[some])
            for some in _chunks(masks, found.root[0].size)
        ]
    )
    values = (1 - lost[:, None]) * found.coefficients[which] + (sigma * np.sqrt(1 - lost))[
        :, None
    ] * noise
    columns = np.unique(found.columns[found.used])
    rows, places = np.nonzero(found.used[which])
    coefficients = np.zeros((len(masks), len(columns)))
    coefficients[rows, np.searchsorted(columns, found.columns[which[rows], places])] = values[
        rows, places
    ]
    level = sigma * rng.standard_normal(len(masks)) / np.sqrt(len(problem.y))
    return Draws(
        level.reshape(shape),
        coefficients.reshape(*shape, len(columns)),
        sigma.reshape(shape),
        columns,
    )


def _draw_g(
    rng: np.random.Generator, problem: Problem, size: np.ndarray, residual: np.ndarray
) -> np.ndarray:
    priors = problem.priors
    if priors.prior not in MIXTURES:
        return np.broadcast_to(problem.scoring(1).chosen_g(size, residual), size.shape)
    g, log_prior = mixing.nodes(priors.prior, len(problem.y), priors.a or 3.0, size.max())
    logs = (
        log_prior + mixing.log_fit(g, problem.freedom, residual) - size[:, None] * np.log1p(g) / 2
    )
    ends = np.cumsum(np.exp(logs - logs.max(axis=1, keepdims=True)), axis=1)
    return g[(ends < rng.random((len(size), 1)) * ends[:, -1:]).sum(axis=1)]


class Listed:
    """The posterior, given that the model is one of those that a search found."""

    def __init__(
        self, problem: Problem, method: str, window: float | None, seed: int, steps: int | None
    ) -> None:
        usual, keep = discovery.usual_effort(method, len(problem.terms.widths))
        rounds = -(-(steps or usual) // discovery.steps_in_round(method, keep))
        key, space = jax.random.key(np.uint32(seed)), problem.space()
        while True:
            found = jax.device_get(discovery.explore(key, space, rounds, method=method, keep=keep))
            sizes = found.masks[found.scores > found.scores[0] - 10] @ space.widths
            if (
                space.keeps_all
                or sizes.max() + max(space.widths) <= space.places
                or space.places >= problem.largest
            ):
                break
            space = problem.space(2 * space.places)
        met = np.isfinite(found.scores)
        is_all = met.sum() == 2**problem.terms.num_optional
        if window is not None:
            met &= found.scores >= window_cutoff(found.scores[0], window)
        self._masks, self._scores = found.masks[met], found.scores[met]
        weights = np.exp(self._scores - self._scores[0])
        self._weights = weights / weights.sum()
        self.sums = add_up(problem, self._masks, self._weights)
        self.status = Status.OK if is_all else Status.VISITED_ONLY
        self.account = f"From {met.sum():,} models found by {method}"

    def top(self, count: int) -> Ranking:
        """With no error, since none is known."""
        ranking = self._masks, self._scores, self._weights, np.nan * self._weights
        return Ranking(*(x[:count] for x in ranking))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """From the list."""
        return self._masks[outcomes.invert(self._scores, outcomes.spaced_uniforms(rng))[0]]
