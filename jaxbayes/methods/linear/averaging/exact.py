"""Enumeration, spread over the devices."""

import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxbayes.core.devices import Workers, jit_block
from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.averaging import enumeration, layout, outcomes
from jaxbayes.methods.linear.averaging.outcomes import Ranking
from jaxbayes.methods.linear.averaging.problem import Problem

_compiled = jit_block(enumeration.visit_blocks)

# Up to this much work, NumPy has finished long before XLA would have compiled. It takes about
# four times as long a model, which matters sooner if the shape will come again.
_UNCOMPILED = 1.25 * 2**19
_UNCOMPILED_ONCE = 1.25 * 2**24
_BLOCKS_IN_TASK = 8
_MOST_TASKS = 1024
# The models that are left out hold less than exp(-40) of the posterior between them.
_NEGLIGIBLE = 40


class Exact:
    """The posterior over all models. Only two numbers are kept for each block of them."""

    status = Status.OK

    def __init__(
        self, problem: Problem, window: float | None, devices: int | None, once: bool
    ) -> None:
        terms = problem.terms
        self._terms, self._devices, self._scoring = terms, devices, problem.scoring()
        self._tree = layout.arrange(problem.x, problem.y, terms, problem.strength())
        blocks = self._tree.shape.num_blocks
        self._length = max(_BLOCKS_IN_TASK, blocks // _MOST_TASKS)
        self._cutoff = -math.inf
        is_small = layout.work(terms) <= (_UNCOMPILED_ONCE if once else _UNCOMPILED)
        self._visit_blocks = enumeration.visit_blocks if is_small else _compiled
        if blocks > _BLOCKS_IN_TASK:
            # The blocks with just the strongest 0, 1, ... terms give a score to beat.
            likely = blocks - (blocks >> np.arange(blocks.bit_length()))
            best = self._visit(likely, summing=False)[0].best
            self._cutoff = best - max(terms.num_optional * math.log(2) + _NEGLIGIBLE, window or 0)
        if window is not None:
            best = self._visit(np.arange(blocks), summing=False)[0].best
            self._cutoff = enumeration.window_cutoff(best, window)
        total, self._bests, self._log_totals = self._visit(np.arange(blocks), summing=True)
        self._log_total = total.best + np.log(total.weight)
        self.sums = enumeration.finish(self._tree, total, len(terms.widths))
        self.account = f"Exact, from all {2**terms.num_optional:,} subsets"

    def top(self, count: int) -> Ranking:
        """They lie in the ``count`` blocks whose own best are best."""

        def best_in(block: int, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            places = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
            return (block << self._tree.shape.bits) + places, scores[places]

        found = self._each_block(np.argsort(-self._bests)[:count], best_in)
        numbers, scores = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(-scores, kind="stable")[: min(count, np.isfinite(scores).sum())]
        probability = np.exp(scores[order] - self._log_total)
        return Ranking(self._masks(numbers[order]), scores[order], probability, 0 * probability)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """First a block, and then a model in it."""
        blocks, uniforms = outcomes.invert(self._log_totals, outcomes.spaced_uniforms(rng))
        numbers = blocks << self._tree.shape.bits

        def fill(block: int, scores: np.ndarray) -> None:
            numbers[blocks == block] += outcomes.invert(scores, uniforms[blocks == block])[0]

        self._each_block(np.unique(blocks), fill)
        return self._masks(numbers)

    def _masks(self, numbers: np.ndarray) -> np.ndarray:
        masks = np.tile(self._terms.is_forced, (*numbers.shape, 1))
        masks[..., self._tree.terms] = enumeration.digits(numbers, len(self._tree.terms))
        return masks

    def _run(self, blocks: np.ndarray, summing: bool) -> enumeration.Visit:
        padded = np.pad(blocks, (0, self._length - len(blocks)))
        arguments = padded, len(blocks), np.float64(self._cutoff), summing
        with np.errstate(divide="ignore"):
            return jax.device_get(self._visit_blocks(self._tree, self._scoring, *arguments))

    def _map(self, fn: Callable[[Any], Any], tasks: Any) -> list[Any]:
        with Workers(self._devices) as workers:
            futures = [workers.submit(slot, fn, task) for slot, task in enumerate(tasks)]
            return [future.result() for future in futures]

    def _each_block(self, blocks: np.ndarray, fn: Callable[[int, np.ndarray], Any]) -> list[Any]:
        return self._map(lambda x: fn(x[0], self._run(x, False).scores), blocks[:, None])

    def _visit(
        self, blocks: np.ndarray, summing: bool
    ) -> tuple[enumeration.Part, np.ndarray, np.ndarray]:
        """The tasks, and the order in which they are added, don't depend on the devices."""
        tasks = np.split(blocks, range(self._length, len(blocks), self._length))
        visits = self._map(lambda task: self._run(task, summing)._replace(scores=None), tasks)
        stacked = jax.tree.map(lambda *parts: np.stack(parts), *visits)
        by_block = (x.ravel()[: len(blocks)] for x in (stacked.bests, stacked.log_totals))
        return enumeration.merge(stacked.total), next(by_block), next(by_block)
