"""What the measures of influence share: whitened draws, errors by stretches, and their result."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import ReliabilityWarning, check_choice
from jaxbayes.core.text import printable
from jaxbayes.inference import arrays, plots, starts
from jaxbayes.inference.criteria import posterior_of
from jaxbayes.inference.estimators.draws import unconstrained
from jaxbayes.inference.model import Model, check_model
from jaxbayes.inference.sources import Params
from jaxbayes.inference.status import Status
from jaxbayes.inference.tables import Tabular

STRETCHES = 20
# A distance in d coordinates is too large by about d over the effective number of draws.
_DRAWS_PER_COORDINATE = 40
_SHOWN = 10


class Sampled(NamedTuple):
    """Draws of a model, with the coordinates in which Cook's distance is measured.

    ``white`` is ``(draw, d)``, with mean zero and covariance one. ``axes`` holds the change in the
    position for one unit of each of those coordinates.
    """

    model: Model
    values: Params
    positions: np.ndarray
    white: np.ndarray
    axes: np.ndarray
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


def sampled(model: Model, draws: Any, parameters: str | Sequence[str] | None, seed: int) -> Sampled:
    """The given draws, or new ones."""
    check_model(model)
    names = arrays.as_names(parameters, "parameters", "parameters") or tuple(model.shapes)
    places = model.unflatten(np.arange(model.dimension))
    for name in names:
        check_choice("parameter", name, places)
    model = starts.check_start(model)
    values, status = posterior_of(arrays.seed_key(seed), model, draws)
    positions = np.asarray(unconstrained(model, values, draws)).reshape(-1, model.dimension)
    chosen = np.concatenate([np.ravel(places[name]) for name in names])
    notes: tuple[str, ...] = ()
    if len(chosen) * _DRAWS_PER_COORDINATE > len(positions):
        notes = (
            f"{len(positions):,} draws are too few for Cook's distance in {len(chosen):,} "
            "coordinates. Name those that matter in parameters=.",
        )
        chosen = chosen[:0]
    unit, factor = np.linalg.qr(positions[:, chosen] - positions[:, chosen].mean(axis=0))
    axes = np.zeros((len(chosen), model.dimension))
    axes[:, chosen] = factor / len(positions) ** 0.5
    problems = () if status is Status.OK else (status.message,)
    return Sampled(model, values, positions, unit * len(positions) ** 0.5, axes, problems, notes)


def stretch_means(count: int) -> np.ndarray:
    """The ``(draw, stretch)`` matrix that averages each run of consecutive draws."""
    members = (np.arange(count) * STRETCHES // count)[:, None] == np.arange(STRETCHES)
    return members / members.sum(axis=0)


@dataclass(frozen=True, repr=False, eq=False)
class Influence(Tabular):
    """A row for each case, from `jaxbayes.influence` or `jaxbayes.local_influence`.

    It prints those with the largest ``kl``. Each ``_se`` column holds Monte Carlo errors.
    """

    table: pd.DataFrame
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        """Whether the draws and the weights passed their checks."""
        return not self.warnings

    def warned(self) -> Influence:
        """Itself, having raised its warnings."""
        if self.warnings:
            message = " ".join(["Unreliable influence.", *self.warnings])
            warnings.warn(message, ReliabilityWarning, stacklevel=4)
        return self

    def summary(self) -> pd.DataFrame:
        """Every case, the most influential first."""
        return self.table.sort_values("kl", ascending=False, kind="stable")

    def plot(self, ax: Any = None, *, measure: str = "kl") -> Any:
        """A stem for each case in order, with the largest five named. Returns the axes."""
        check_choice("measure", measure, self.table.columns)
        ax, values = plots.axes(ax, (7, 3.5)), self.table[measure].to_numpy()
        ax.vlines(np.arange(len(values)), 0, values, linewidth=0.8)
        for place in np.argsort(-abs(values))[:5]:
            name = printable(self.table.index[place])
            ax.text(place, values[place], name, va="bottom", parse_math=False, usetex=False)
        ax.set(xlabel="case, in order", ylabel=measure)
        return ax

    def _shown(self) -> pd.DataFrame:
        return self.summary().head(_SHOWN)

    def _remarks(self) -> tuple[str, ...]:
        count, state = len(self.table), "reliable" if self.reliable else "UNRELIABLE"
        heading = f"The {min(count, _SHOWN)} most influential of {count:,} cases: {state}"
        return heading, *self.notes, *self.warnings
