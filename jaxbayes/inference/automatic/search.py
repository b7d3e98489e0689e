"""Looking for modes, and giving each the cheapest estimator that passes."""

from collections.abc import Callable
from functools import cached_property

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.program import Program
from jaxbayes.inference import laplace, prior, starts
from jaxbayes.inference.automatic import ladder, lookout, modes, origins, symmetry
from jaxbayes.inference.automatic.chains import Chains
from jaxbayes.inference.automatic.ensemble import NUM_CHAINS
from jaxbayes.inference.automatic.findings import Finding, key_series, total
from jaxbayes.inference.derivatives import derivative_problem
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model
from jaxbayes.inference.proposals import normal
from jaxbayes.inference.status import Status

_MAX_CLUSTERS = 8
# The test of a symmetry factorises a Jacobian.
_MAX_FOLDED_DIMENSION = 500


class Search:
    """One run of the default on one model.

    Parameters
    ----------
    negligible
        The share of the mass below which a mode is left to the standard error.
    other
        A position to search from, besides the model's start.
    """

    def __init__(
        self,
        key: Array,
        model: Model,
        negligible: float = laplace.NEGLIGIBLE_MASS,
        other: np.ndarray | None = None,
    ) -> None:
        self._model, self._negligible = model, negligible
        self._key, self._keys = key, key_series(key)
        self._density, self._start = model.posterior.density, model.posterior.start
        self._survey = self._fit = None
        if laplace.applies(model.posterior):
            self._survey = laplace.survey(self._density, self._start, other=other)
            self._fit = jax.device_get(laplace.summarise(self._survey))

    @property
    def several_modes(self) -> bool:
        """Whether the first survey found a second mode that matters."""
        return self._fit is not None and bool(self._fit.rival_mass >= self._negligible)

    def run(self) -> Finding:
        """Estimate the evidence."""
        if self.several_modes:
            return self._by_modes()
        if fit := self._smooth_fit:
            finding, chains = self._climb(self._density, fit, self._near(self._density, fit))
        else:
            finding, chains = self._climb(self._density, None, self._dispersed)
            reason = Status.NO_MODE.cause if self._fit else "No Laplace fit can be made."
            finding = finding.after(f"Passed over qmc. {reason}")
        if finding.status is Status.UNMIXED and chains and (again := self._by_clusters(chains)):
            return again.after(*finding.notes)
        return self.looked_over(finding, np.asarray(chains.last.positions)) if chains else finding

    def looked_over(self, finding: Finding, positions: np.ndarray) -> Finding:
        """Where Newton's method could not search for other modes, do so from the draws."""
        if self._smooth_fit or finding.status is not Status.OK:
            return finding
        own = modes.of_draws(positions, np.asarray(starts.evaluate(self._density, positions)))
        if folded := self._fold(lookout.sampled(positions)):
            return self._sum(folded.density, [own], smooth=False).after(folded.note)
        if lookout.has_mirror_image(self._model, positions, self._negligible):
            return finding.failing(Status.UNCOUNTED_MODES)
        if derivative_problem(self._density, 1):
            return finding.after("With no gradient, only symmetries were tried for other modes.")
        found = lookout.scouted_modes(self._scouts(positions), positions)
        rivals = [mode for mode in found if mode.log_mass > own.log_mass + np.log(self._negligible)]
        if len(rivals) >= _MAX_CLUSTERS:
            return finding.failing(Status.UNCOUNTED_MODES)
        return self._sum(self._density, [own, *rivals], smooth=False) if rivals else finding

    def misses_a_mode(self, positions: np.ndarray) -> bool:
        """Whether there is a mode that matters, with none of these draws near it."""
        if self._survey is not None and self.several_modes:
            found = modes.with_new([], self._survey.ends)
            least = found[0].log_mass + np.log(self._negligible)
            return not all(modes.visited(m, positions) for m in found if m.log_mass > least)
        return not self._smooth_fit and (
            self._fold(lookout.sampled(positions)) is not None
            or lookout.has_mirror_image(self._model, positions, self._negligible)
        )

    def positions(self) -> tuple[Array, Status]:
        """Draws from the ensemble, for a density that the samplers cannot differentiate."""
        chains = self._dispersed()
        chains.adapt_normal()
        status = Status(int(next(chains.estimates()).status))
        return chains.last.positions, status

    def _by_modes(self) -> Finding:
        assert self._fit is not None
        assert self._survey is not None
        density, ends, notes = self._density, self._survey.ends, []
        if folded := self._fold(self._typical(self._fit.gaussian)):
            density, notes = folded.density, [folded.note]
            mode = jnp.asarray(self._fit.gaussian.mean)
            ends = laplace.survey(density, self._start, other=mode).ends
        found, complete = modes.search(self._rng, density, ends, self._draw_prior)
        finding = self._sum(density, found, smooth=True).after(*notes)
        return finding if complete else finding.failing(Status.TOO_MANY_MODES)

    def _by_clusters(self, chains: Chains) -> Finding | None:
        """Modes with no smooth peak show as groups of chains that never meet."""
        found = modes.clusters(chains.last.positions, chains.last.log_densities)
        spreads = np.array([np.diagonal(mode.gaussian.factor) for mode in found])
        if not 1 < len(found) <= _MAX_CLUSTERS or not spreads.all():
            return None
        why = f"Started again from the {len(found)} groups that the chains fell into."
        finding = self._sum(self._density, found, smooth=False).after(why)
        folded = self._fold(self._typical(found[0].gaussian))
        some_orders_only = folded and len(found) % folded.num_orders
        return finding.failing(Status.UNCOUNTED_MODES) if some_orders_only else finding

    def _sum(self, density: Program, found: list[modes.Mode], smooth: bool) -> Finding:
        log_masses = np.array([mode.log_mass for mode in found])
        shares = np.exp(log_masses - log_masses.max())
        # The modes that are left out must be negligible together.
        kept = np.cumsum(np.sort(shares))[np.argsort(np.argsort(shares))] >= self._negligible
        found = [mode for mode, keep in zip(found, kept, strict=True) if keep]
        pieces = modes.pieces(density, found) if len(found) > 1 else [density]
        parts = [
            self._climb(piece, fit if smooth else None, self._near(piece, fit))[0]
            for piece, fit in zip(pieces, map(modes.Mode.as_laplace, found), strict=True)
        ]
        left_out = shares[~kept].sum() / shares.sum()
        more = (total(runs, left_out) for runs in zip(*(part.more for part in parts), strict=True))
        estimate = total([part.estimate for part in parts], left_out)
        if len(parts) == 1:
            return parts[0]._replace(estimate=estimate, more=more)
        method = "+".join(dict.fromkeys(part.method for part in parts))
        why = f"Added up the evidence of {len(parts)} modes."
        return Finding(
            estimate, method, (why, *dict.fromkeys(part.notes[-1] for part in parts)), more
        )

    def _climb(
        self, density: Program, fit: laplace.Laplace | None, start_fn: Callable[[], Chains]
    ) -> tuple[Finding, Chains | None]:
        finding, chains = ladder.climb(self._keys, density, fit, start_fn)
        if chains:
            estimate = lookout.within_range(finding.estimate, self._model, chains.last.positions)
            finding = finding._replace(estimate=estimate)
        return finding, chains

    def _fold(self, points: np.ndarray) -> symmetry.Folded | None:
        small = self._model.dimension <= _MAX_FOLDED_DIMENSION
        return symmetry.fold(self._model, points) if small else None

    def _typical(self, gaussian: Gaussian) -> np.ndarray:
        mean, factor = map(np.asarray, gaussian)
        return mean + self._rng.normal(size=(16, len(mean))).astype(mean.dtype) @ factor.T

    def _scouts(self, positions: np.ndarray) -> Chains:
        """Chains from the best of many draws from the prior, or else of points far from these."""
        if self._draw_prior:
            points = self._draw_prior()
        else:
            near, mean = lookout.sampled(positions, 512), positions.mean(axis=(0, 1))
            points = (mean + (near - mean) * np.geomspace(2, 50, 512)[:, None]).astype(mean.dtype)
        values = np.asarray(starts.evaluate(self._density, points[None]))[0]
        usable = np.flatnonzero(np.isfinite(values))
        best = points[usable[np.argsort(-values[usable])]]
        chosen = np.resize(np.vstack([best, positions[:, -1]]), (NUM_CHAINS, points.shape[1]))
        gaussian = normal.best_fit(self._density, jnp.asarray(positions))
        return Chains(self._keys, self._density, chosen, gaussian)

    def _near(self, density: Program, fit: laplace.Laplace) -> Callable[[], Chains]:
        def start() -> Chains:
            positions, fits = origins.around(self._rng, density, fit.gaussian)
            # The mode of a funnel lies deep in its neck, far from the mass.
            if not fits and density is self._density:
                others, gaussian = self._origins()
                if not np.allclose(gaussian.mean, fit.gaussian.mean, rtol=1e-3):
                    return Chains(self._keys, density, others, gaussian)
            return Chains(self._keys, density, positions, jax.device_put(fit.gaussian))

        return start

    def _dispersed(self) -> Chains:
        return Chains(self._keys, self._density, *self._origins())

    def _origins(self) -> tuple[np.ndarray, Gaussian]:
        points = np.asarray(starts.probe(self._density, self._start).points)
        if self._survey is not None:
            ends = jax.device_get(self._survey.ends)
            reached = ends.position[np.argsort(-np.nan_to_num(ends.value, nan=-np.inf))]
            points = np.concatenate([points, reached[: np.isfinite(ends.value).sum()]])
        return origins.among(self._rng, self._density, points)

    @property
    def _smooth_fit(self) -> laplace.Laplace | None:
        return self._fit if self._fit and self._fit.status == Status.OK else None

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(np.asarray(jax.random.key_data(self._key)))

    @cached_property
    def _draw_prior(self) -> Callable[[], np.ndarray] | None:
        draw = prior.starting_points(self._model)
        return (lambda: np.asarray(prior.draws(next(self._keys), draw))) if draw else None
