"""Many chains, run until they agree and their errors are small."""

import functools
import math
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxbayes.core.devices import Workers, in_blocks, jit_block, map_lanes, power_of_two, take
from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.averaging import chains, outcomes, sums, sweeps
from jaxbayes.methods.linear.averaging.chains import Chain, Stretch
from jaxbayes.methods.linear.averaging.outcomes import Ranking
from jaxbayes.methods.linear.averaging.problem import Problem
from jaxbayes.methods.linear.averaging.sweeps import Space

_DRAWS = 128
_FIRST_ROUNDS = (2, 4)
_WARM_UP = 0.25
# The elements of the swept matrix that all the chains may update, and the bounds on their steps.
_BUDGET = 2**37
_STEPS = (2**13, 2**19)
# The most chains in a block, and elements in their swept matrices.
_CPU_LIMITS = (16, 2**22)
_ACCELERATOR_LIMITS = (1024, 2**27)
# In ranking models: those expanded at a time, the neighbours kept, and the draws needed.
_EXPANDED = 16
_NEIGHBOURS = 64
_LEAST_HITS = 30

_verdict = jax.jit(chains.verdict)


@functools.cache
def _advance(method: str) -> Any:
    def block(key: Array, stage: Array, numbers: Array, chain: Chain, *shared: Any) -> Stretch:
        def lane(number: Array, chain: Chain) -> Stretch:
            own = jax.random.fold_in(jax.random.fold_in(key, stage), number)
            return chains.advance(own, chain, *shared, method=method, num_draws=_DRAWS)

        return map_lanes(lane, numbers, chain)

    return jit_block(block)


@jit_block
def _look_around(space: Space, masks: Array) -> tuple[Array, sweeps.Neighbours]:
    def one(mask: Array) -> tuple[Array, sweeps.Neighbours]:
        state = sweeps.build(space, sweeps.empty(space), mask)
        return state.mask, sweeps.neighbours(space, state)

    return jax.lax.map(one, masks)


class Sampled:
    """The posterior from Markov chains, less the first quarter of each."""

    def __init__(
        self,
        problem: Problem,
        method: str,
        *,
        seed: int,
        num_chains: int | None,
        target_se: float,
        max_steps: int | None,
        devices: int | None,
    ) -> None:
        self._problem, self._method, self._key = problem, method, jax.random.key(np.uint32(seed))
        self._space, self._stage = jax.device_put(problem.space()), 0
        usual = 16 if self._width() < 16 else max(32, self._width())
        self._chains = self._start(np.random.default_rng(seed), num_chains or usual)
        with Workers(devices) as workers:
            while not self._sample(workers, target_se, max_steps):
                self._space = jax.device_put(problem.space(2 * self._space.places))
        self.status = Status(int(_verdict(self._tally, self._drift)))
        self.account = (
            f"From {len(self.sums.weight)} chains of the {method} sampler, "
            f"with {self._steps:,} steps each"
        )

    def _width(self) -> int:
        most, elements = _CPU_LIMITS if jax.default_backend() == "cpu" else _ACCELERATOR_LIMITS
        return power_of_two(np.clip(elements / self._space.cost, 1, most))

    def _start(self, rng: np.random.Generator, count: int) -> Chain:
        uniforms = rng.random((count, len(self._problem.terms.widths) + 1))
        strength = self._problem.strength()
        if strength is not None:
            # Terms that matter only together are found from the full model, not by chance.
            uniforms[::4, 1:] = np.argsort(np.argsort(-strength)) / len(strength)
        room = min(self._problem.largest, self._space.places) / self._problem.x.shape[1]
        return chains.start(uniforms, room, self._method)

    def _stretch(self, workers: Workers, rounds: int) -> Stretch:
        self._stage += 1

        def block(numbers: np.ndarray) -> Stretch:
            own = numbers, take(self._chains, numbers)
            return _advance(self._method)(self._key, self._stage, *own, self._space, rounds)

        count = len(self._chains.mask)
        found = in_blocks(workers, block, np.arange(count), min(self._width(), count))
        self._chains = found.chain
        return found._replace(chain=None)

    def _sample(self, workers: Workers, target_se: float, max_steps: int | None) -> bool:
        """False if the chains need room for larger models."""
        affordable = _BUDGET // (self._space.cost * len(self._chains.mask))
        most = math.ceil((max_steps or np.clip(affordable, *_STEPS)) / chains.ROUND)
        lengths = list(_FIRST_ROUNDS)
        stretches = [self._stretch(workers, rounds) for rounds in lengths]
        while True:
            done = sum(lengths)
            self._keep(stretches[max(int(np.sum(np.cumsum(lengths) <= _WARM_UP * done)), 1) :])
            if chains.is_crowded(self._tally):
                return False
            with np.errstate(invalid="ignore", divide="ignore"):
                apart = sums.disagreement(self.sums).max() / sums.MOST_DISAGREEMENT
                noise = sums.pool(self.sums).inclusion_se.max() / target_se
            short = np.nan_to_num(np.maximum(apart, noise**2), nan=np.inf)
            if short <= 1 or done >= most:
                self._steps = done * chains.ROUND
                return True
            lengths.append(min(math.ceil(done * np.clip(short - 1, 0.25, 1)), most - done))
            stretches.append(self._stretch(workers, lengths[-1]))

    def _keep(self, stretches: list[Stretch]) -> None:
        self._kept = stretches
        self._tally = jax.tree.map(lambda *parts: sum(parts), *(x.tally for x in stretches))
        self._drift = np.max([x.drift for x in stretches])
        self.sums = self._tally.sums

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Each draw comes from a stretch of its chain, in proportion to the stretch's weight."""
        ends = np.cumsum([x.tally.sums.weight for x in self._kept], axis=0)[..., None]
        which = (rng.random((ends.shape[1], _DRAWS)) * ends[-1] > ends).sum(axis=0)
        draws = np.choose(which[..., None], [x.draws for x in self._kept])
        return draws[: 4 * outcomes.DRAWS[0]]

    def top(self, count: int) -> Ranking:
        """Climb from each chain's best. The share of the draws among those met sets the scale."""
        scores = self._climb(count)
        drawn = np.packbits(self.draw(np.random.default_rng(0)), axis=-1)
        hits = np.array([[row.tobytes() in scores for row in chain] for chain in drawn])
        share = hits.mean() if hits.sum() >= _LEAST_HITS else np.nan
        error = hits.mean(axis=1).std(ddof=1) / math.sqrt(len(hits)) + 0 * share
        names = sorted(scores, key=scores.__getitem__, reverse=True)
        values = np.array([scores[name] for name in names])
        weights = np.exp(values[:count] - values[0]) / np.exp(values - values[0]).sum()
        return Ranking(
            self._unpack(names[:count]), values[:count], share * weights, error * weights
        )

    def _unpack(self, names: list[bytes]) -> np.ndarray:
        packed = np.frombuffer(b"".join(names), np.uint8).reshape(len(names), -1)
        return np.unpackbits(packed, axis=1, count=len(self._space.widths)).astype(bool)

    def _climb(self, count: int) -> dict[bytes, float]:
        """Score the neighbours of the best models, until each of the best has had its turn."""
        starts = np.packbits(np.concatenate([x.best for x in self._kept]), axis=-1)
        waiting = list(dict.fromkeys(row.tobytes() for row in starts))
        scores: dict[bytes, float] = {}
        expanded: set[bytes] = set()
        while waiting:
            expanded.update(waiting)
            for first in range(0, len(waiting), _EXPANDED):
                some = (waiting[first : first + _EXPANDED] * _EXPANDED)[:_EXPANDED]
                masks, near = jax.device_get(_look_around(self._space, self._unpack(some)))
                for mask, score, gains in zip(masks, near.score, near.gains, strict=True):
                    terms = np.argsort(-gains)[: min(_NEIGHBOURS, np.isfinite(gains).sum())]
                    flipped = mask ^ (np.append(terms, -1)[:, None] == np.arange(len(mask)))
                    names = (row.tobytes() for row in np.packbits(flipped, axis=1))
                    scores.update(zip(names, score + np.append(gains[terms], 0), strict=True))
            best = sorted(scores, key=scores.__getitem__, reverse=True)[: max(4 * count, 200)]
            waiting = [name for name in best if name not in expanded]
        return scores
