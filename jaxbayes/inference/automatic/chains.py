"""Adapting an ensemble and its proposal to each other, and bridging between them."""

from collections.abc import Iterator

import jax
import numpy as np
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.inference.automatic import ensemble
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.estimators import bridge
from jaxbayes.inference.estimators.base import Estimate
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.proposals import flow, normal
from jaxbayes.inference.status import Status

# Effective draws for each draw: where adaptation may stop, and below which a run fails.
_GOOD_EFFICIENCY = 0.2
_MIN_EFFICIENCY = 0.06
_MAX_DIVERGENT_SHARE = 0.02
# Trajectories diverge at the edge of a region that neither the chains nor the proposal reach. In
# centred hierarchies of known evidence, that region held up to about this many times their share.
_UNSEEN_PER_DIVERGENT = 3.0
_FEW_DIVERGENT_SHARE = 0.001
_MAX_FLOW_ROUNDS = 10


class Chains:
    """An ensemble on one density, with the proposal that it last moved in."""

    def __init__(
        self, keys: Iterator[Array], density: Program, positions: np.ndarray, gaussian: Gaussian
    ) -> None:
        self._keys, self._density = keys, density
        self.dimension = positions.shape[1]
        self._state = ensemble.begin(positions)
        self._proposal: Gaussian | flow.Flow = gaussian
        # With no gradient a transition is a short step, and costs one evaluation.
        self._least_effort = self._effort = 4 if derivative_problem(density, 1) else 1
        self.last: ensemble.Run

    def adapt_normal(self) -> None:
        """Refit a normal and run again, until the chains mix or stop improving."""
        self._advance()
        for _ in range(12):
            before = self.last
            if before.efficiency < _GOOD_EFFICIENCY:
                self._recall_stragglers()
            fitted = normal.best_fit(self._density, before.positions)
            if np.isfinite(np.asarray(fitted.factor)).all():
                self._proposal = fitted
            if before.efficiency >= _GOOD_EFFICIENCY:
                return
            self._advance()
            if not _drifting(before, self.last) and self.last.efficiency < 1.3 * before.efficiency:
                return

    def adapt_flow(self) -> None:
        """Train a flow and run again, with longer runs while the chains mix slowly."""
        fitted = None
        for number in range(_MAX_FLOW_ROUNDS):
            probe = number > 0 and float(self.last.divergent_share) > _FEW_DIVERGENT_SHARE
            key, positions = next(self._keys), self.last.positions
            fitted = flow.fit(key, self._density, positions, fitted, probe=probe)
            if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(fitted)):
                return
            self._proposal = fitted
            slow = self.last.efficiency < _GOOD_EFFICIENCY
            # Each round reaches a little farther into a corner, with diminishing returns.
            tolerated = _FEW_DIVERGENT_SHARE if number < 5 else _MAX_DIVERGENT_SHARE / 2
            if number >= 2 and not slow and self.last.divergent_share <= tolerated:
                return
            if number >= 2 and slow:
                self._effort = min(2 * self._effort, 8 * self._least_effort)
            self._advance()

    def settle(self) -> ensemble.Run:
        """Let each chain find its own way, with no refitting and no recall."""
        for _ in range(3):
            self._advance()
        return self.last

    def estimates(self) -> Iterator[Estimate]:
        """An endless series of bridge estimates, each from fresh draws."""
        while True:
            self._advance()
            run, key = self.last, next(self._keys)
            result = jax.device_get(
                bridge.bridge(key, self._density, self._proposal, run.positions)
            )
            status = Status(int(result.status))
            # These draws are our own, so a mismatch means that they have not converged.
            if status is Status.FOREIGN_DRAWS or not run.efficiency >= _MIN_EFFICIENCY:
                status = Status.NAN_DENSITY if status is Status.NAN_DENSITY else Status.UNMIXED
            elif status is Status.OK and run.divergent_share > _MAX_DIVERGENT_SHARE:
                status = Status.DIVERGENCES
            unseen = _UNSEEN_PER_DIVERGENT * run.divergent_share
            se, bias = np.hypot([result.se, result.bias], unseen)
            yield result._replace(status=status, se=se, bias=bias)

    def _advance(self) -> None:
        key = next(self._keys)
        self._state, run = ensemble.run(
            key, self._density, self._proposal, self._state, self._effort
        )
        self.last = jax.device_get(run)

    def _recall_stragglers(self) -> None:
        """Restart, beside the others, any chain that is left far out in the tails."""
        positions, heights = np.array(self._state.positions), self.last.log_densities.max(axis=1)
        lost = heights < np.quantile(heights, 0.75) - 30 - 5 * positions.shape[1]
        positions[lost] = np.resize(positions[~lost], positions[lost].shape)
        self._state = self._state._replace(positions=jax.numpy.asarray(positions))


def _drifting(before: ensemble.Run, after: ensemble.Run) -> bool:
    """Whether any coordinate has moved or spread by much from one run to the next."""
    means = [np.median(run.positions, axis=(0, 1)) for run in (before, after)]
    sds = [
        np.abs(run.positions - m).mean(axis=(0, 1))
        for run, m in zip((before, after), means, strict=True)
    ]
    low, high = np.minimum(*sds), np.maximum(*sds)
    return bool(np.any((np.abs(means[1] - means[0]) > 0.5 * low) | (high > 1.5 * low)))
