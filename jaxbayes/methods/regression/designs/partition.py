"""`cure_partition`: which covariates, and which levels, set the cure rate (*EBEB* 26.3)."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import numpyro.distributions as dist
from jax import Array
lazy import pandas as pd

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice, check_number
from jaxbayes.core.text import printable
from jaxbayes.inference import arrays, diagnostics
from jaxbayes.inference.status import Status
from jaxbayes.inference.tables import Tabular
from jaxbayes.methods.regression import distributions, families, reading
from jaxbayes.methods.regression.designs import bins, tessellation
from jaxbayes.methods.regression.estimates import check_effort, described
from jaxbayes.methods.regression.families.base import Family, Parameter, Rows
from jaxbayes.methods.regression.families.cure import Cure
from jaxbayes.methods.regression.parts.scalars import scalars
from jaxbayes.methods.tables import as_input_errors

if TYPE_CHECKING:
    from jaxbayes.data.formulas import Reader
    from jaxbayes.inference.criteria import Criteria

MAX_ROWS, MAX_COVARIATES = 20_000, 100
_CHAINS, _LEAST_EFFECTIVE = 4, 400
# The grid of eta spans this much each way. Its ends take the prior's mass beyond them.
_REACH, _TAIL = 7.0, 300.0
_BLOCK_ROWS = 1000


class CurePartition(Tabular):
    """From `cure_partition`. Its table has each covariate's probability of being split.

    Attributes
    ----------
    draws
        Of the Weibull's ``shape`` and ``scale``, and of the number of ``cells``.
    """

    def __init__(
        self,
        reader: Reader,
        family: Cure,
        covariates: list[bins.Covariate],
        found: tessellation.Draw,
        level: float,
    ) -> None:
        self.reader, self.family, self.level, self._found = reader, family, level, found
        self._covariates = {each.name: each for each in covariates}
        self.priors: tuple[str, ...] = ()
        self.notes: tuple[str, ...] = ()
        shape, scale = np.moveaxis(np.exp(found.point), -1, 0)
        cells = (found.groups.max(axis=-1) + 1.0).prod(axis=-1)
        self.draws = {"shape": shape, "scale": scale, "cells": cells}
        checks = jax.device_get(diagnostics.diagnose(np.dstack([shape, scale, cells])))
        status = Status.OK
        if np.nanmax(checks.rhat) > diagnostics.MAX_RHAT:
            status = Status.CHAINS_DISAGREE
        elif np.nanmin(checks.ess_bulk) < _LEAST_EFFECTIVE:
            status = Status.FEW_EFFECTIVE_DRAWS
        self.reliable = status is Status.OK
        self.warnings = () if self.reliable else (f"{status.cause} Raise num_draws.",)

    def summary(self) -> pd.DataFrame:
        """The probability that each covariate has several groups, and its Monte Carlo error."""
        flags = np.moveaxis(self._found.groups.any(axis=-1), -1, 0)
        return _probabilities(flags, list(self._covariates))

    def groupings(self, name: str, count: int = 10) -> pd.DataFrame:
        """The most probable groupings of one covariate."""
        check_choice("covariate", name, self._covariates)
        groups = self._found.groups[:, :, list(self._covariates).index(name)]
        seen, places = np.unique(groups.reshape(-1, groups.shape[-1]), axis=0, return_inverse=True)
        words = np.array([self._covariates[name].describe(each) for each in seen])[places]
        names, counts = np.unique(words, return_counts=True)
        names = names[np.argsort(-counts, kind="stable")[:count]]
        return _probabilities(names[:, None, None] == words.reshape(groups.shape[:2]), names)

    def parameters(self) -> pd.DataFrame:
        """The table of ``draws``."""
        return described(np.stack(list(self.draws.values())), list(self.draws), self.level)

    def predict(self, new: Any = None) -> pd.DataFrame:
        """The cure fraction of new rows, or the fitted ones, averaged over the groupings."""
        with as_input_errors():
            frame = self.reader.frame if new is None else self.reader.read(new)
        blocks = []
        for first in range(0, len(frame.labels), _BLOCK_ROWS):
            some = frame.take(slice(first, first + _BLOCK_ROWS))
            cured = np.moveaxis(self._at(some.x, None), -1, 0)
            blocks.append(described(cured, some.labels, self.level))
        table = pd.concat(blocks)
        table.attrs["notes"] = () if new is None else frame.notes
        return table

    def criteria(self) -> Criteria:
        """LPML, LOO and WAIC, from the likelihood of the observed times."""
        from jaxbayes.inference.criteria import criteria

        frame = self.reader.frame
        return criteria(self._at(frame.x, self.family.completed(frame.outcome)))

    def _at(self, x: np.ndarray, rows: Rows | None) -> np.ndarray:
        places = np.stack([each.bins(x) for each in self._covariates.values()])
        return np.asarray(_over_draws(self.family, self._found, places, rows))

    def _remarks(self) -> tuple[str, ...]:
        state = "reliable" if self.reliable else "UNRELIABLE"
        heading = f"Family {self.family.name}, {len(self.reader.frame.labels):,} rows: {state}"
        lines = heading, f"Priors: {'; '.join(self.priors)}.", *self.notes, *self.warnings
        return tuple(map(printable, lines))


def cure_partition(
    formula: str,
    data: Any,
    family: str | Family = "cure-poisson",
    *,
    split: float | None = None,
    prior: Mapping[str, Any] | None = None,
    level: float = 0.95,
    num_draws: int = 1500,
    seed: int = 0,
) -> CurePartition:
    """Average over the ways to cut the covariates into cells that have a cure rate each.

    Parameters
    ----------
    formula
        Such as ``Surv(time, died) ~ age + C(site)``. A number is cut into ranges, and a factor's
        levels are grouped in any way.
    split
        The prior probability that a covariate has several groups. The default is ``1 / (p + 1)``.
    prior
        For each cell's ``eta``, or the Weibull's ``shape`` or ``scale``.
    """
    check_effort(level, num_draws, seed)
    check_number("split", split, 0, 1)
    if not isinstance(kind := families.find(family), Cure):
        raise InputError(f"This needs a cure family, such as cure-poisson, and not {kind.name}.")
    (reader,) = reading.readers([formula], data, None)
    frame, covariates = reader.frame, bins.covariates(reader.matrix)
    rows = reading.checked_rows(kind, frame.outcome, reader.matrix.response, frame.labels)
    fits = 0 < len(covariates) <= MAX_COVARIATES and len(frame.labels) <= MAX_ROWS
    if not fits or frame.groups or frame.offset.any():
        raise InputError(
            f"A partition takes 1 to {MAX_COVARIATES} covariates that vary and up to {MAX_ROWS:,} "
            "rows, with no offset or (1 | group)."
        )
    scale, split = kind.scale(rows, frame.offset), split or 1 / (len(covariates) + 1)
    defaults = {"eta": Parameter(dist.Normal(scale.centre, 1.5), 0.0)} | kind.parameters(scale)
    given = {name: distributions.read(name, x) for name, x in (prior or {}).items()}
    for name in given:
        check_choice("parameter in prior", name, defaults)
    built = scalars(defaults, given)
    priors = dict(built.own["priors"])
    problem = tessellation.Problem(
        rows,
        np.stack([each.bins(frame.x) for each in covariates]),
        np.array([each.size for each in covariates]),
        np.array([each.edges is not None for each in covariates]),
        np.stack([each.log_prior(split) for each in covariates]),
        *_grid(priors.pop("eta"), scale.centre, rows["event"].sum()),
        priors,
        np.log([built.start["shape"], built.start["scale"]]),
    )
    keys = jax.random.split(arrays.seed_key(seed), _CHAINS)
    draws = jax.device_get(tessellation.chains(keys, kind, problem, num_draws))
    found = CurePartition(reader, kind, covariates, draws, level)
    found.priors = (*built.priors, f"each covariate is split with the probability {split:.3g}")
    found.notes = (*frame.notes, *kind.cautions(rows))
    for text in found.warnings:
        warnings.warn(f"Unreliable draws. {text}", ReliabilityWarning, stacklevel=2)
    return found


def _grid(prior: Any, centre: float, events: float) -> tuple[np.ndarray, np.ndarray]:
    """Nodes about as far apart as the least posterior sd of an ``eta``, and their log prior."""
    spacing = min(1.25 / max(events, 1) ** 0.5, 0.25)
    inner, outer = int(_REACH / spacing), int(_TAIL / spacing)
    steps = np.arange(-outer, outer + 1)
    (low, high), points = distributions.bounds(prior), centre + spacing * steps
    inside = (points > low) & (points < high)
    masses = np.nan_to_num(np.exp(prior.log_prob(points[inside])))
    masses = np.bincount(steps[inside].clip(-inner, inner) + inner, masses, 2 * inner + 1)
    with np.errstate(divide="ignore"):
        return points[abs(steps) <= inner], np.log(masses / masses.sum())


def _probabilities(flags: np.ndarray, names: Any) -> pd.DataFrame:
    table = described(flags.astype(float), names, 0.5)[["mean", "mean_se"]]
    return table.set_axis(["probability", "probability_se"], axis=1)


@partial(jax.jit, static_argnums=0)
def _over_draws(family: Cure, found: tessellation.Draw, places: Array, rows: Rows | None) -> Array:
    """Each row's log-likelihood, or without ``rows`` its cure fraction."""

    def one(draw: tessellation.Draw) -> Array:
        eta = draw.etas[tessellation.cells_of(draw.groups, places)]
        values = dict(zip(("shape", "scale"), jax.numpy.exp(draw.point), strict=True))
        if rows is None:
            return family.expected(eta, values)
        return family.log_terms(eta, family.summarised(rows), family.prepared(values))

    return jax.lax.map(partial(jax.lax.map, one), found)
