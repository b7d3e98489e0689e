"""The charts of any fitted regression."""

from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.core.text import printable
from jaxbayes.data.formulas import Frame
from jaxbayes.inference.plots import axes
from jaxbayes.methods.regression import populations, prediction, survival
from jaxbayes.methods.regression.families.base import Family, Rows, Values
from jaxbayes.methods.regression.families.binary import Binary
from jaxbayes.methods.regression.families.lifetime import Lifetime

if TYPE_CHECKING:
    from jaxbayes.methods.regression.result import RegressionFit

_MOST_SHOWN = 40
_MOST_ROWS = 2000
_MOST_CURVES = 10
_TIMES = 40
_REPLICATES = 10
_BINS = 10


def intervals(fit: RegressionFit, ax: Any) -> Any:
    """The largest slopes, each times its column's sd; or every parameter, if there is no slope."""
    table, matrix = fit.summary()[["mean", "lower", "upper"]], fit.reader.matrix
    sd = dict(zip(matrix.columns, matrix.x.std(axis=0), strict=True))
    label = "value"
    if slopes := [name for name in table.index if name in sd]:
        table, label = table.loc[slopes].mul([sd[x] for x in slopes], axis=0), "effect of one sd"
    table = table.iloc[np.sort(np.argsort(-table["mean"].abs().to_numpy())[:_MOST_SHOWN])]
    ax, rows = axes(ax, (6, 1.2 + 0.3 * len(table))), np.arange(len(table))
    ax.hlines(rows, table["lower"], table["upper"])
    ax.plot(table["mean"], rows, "o")
    ax.axvline(0, color="0.3", linewidth=0.8, linestyle="--")
    ax.set_yticks(rows, map(printable, table.index), parse_math=False, usetex=False)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_xlabel(f"{label}, with a {100 * fit.level:g} % interval")
    return ax


def check(fit: RegressionFit, ax: Any) -> Any:
    """Replicates of the response's distribution, survival, or the calibration of probabilities."""
    if isinstance(fit.family, Lifetime):
        return lifetimes(fit, ax, None, cumulative=False)
    frame, ax = _some_rows(fit.reader.frame), axes(ax, (6, 4))
    if fit.family.coupled:
        _calibration(
            ax, _chances_in_sets(fit), fit.reader.matrix.y, np.ones(len(fit.reader.matrix.y))
        )
        return ax
    y, weights = frame.outcome["y"], frame.outcome.get("weights", np.ones(len(frame.labels)))
    if isinstance(fit.family, Binary):
        blocks = prediction.over_rows(fit, frame, prediction.expected)
        chance = np.concatenate([values.mean(axis=(1, 2)) for _, values in blocks])
        _calibration(ax, chance, weights * y, weights * frame.outcome.get("trials", 1))
        return ax
    step = fit.sample.diverging.shape[1] // _REPLICATES
    draws = {name: values[:, ::step] for name, values in fit.resolved.items()}
    blocks = prediction.over_rows(fit, frame, _replicate, draws=draws)
    replicates = np.concatenate([values.reshape(len(values), -1) for _, values in blocks])
    for values in replicates.T:
        line = ax.ecdf(values, weights, color="C0", alpha=0.2, linewidth=0.8)
    ax.legend([ax.ecdf(y, weights, color="black"), line], ["data", "replicates"], frameon=False)
    ax.set_xlim(y.min() - 0.2 * np.ptp(y) - 1e-9, y.max() + 0.2 * np.ptp(y) + 1e-9)
    ax.set_xlabel(printable(fit.reader.matrix.response), parse_math=False, usetex=False)
    ax.set_ylabel("share at or below")
    return ax


def lifetimes(fit: RegressionFit, ax: Any, by: Any, cumulative: bool) -> Any:
    """The fitted curve and its band for each level, with the data's own steps."""
    whole, (levels, codes) = fit.reader.frame, populations.grouping(fit.reader.frame, by)
    if len(levels) > _MOST_CURVES:
        raise InputError(
            f"{len(levels):,} curves are too many to draw. The limit is {_MOST_CURVES}."
        )
    ax, lines = axes(ax, (6, 4)), []
    for code in range(len(levels)):
        frame = whole.take(codes == code)
        ends, heights = survival.steps(frame.outcome, cumulative)
        times = ends[-1] * np.linspace(0, 1, _TIMES) ** 2
        curve = survival.table(fit, _some_rows(frame), times, None, cumulative, fit.level)
        colour, first = f"C{code}", 1 - cumulative
        ax.fill_between(times, curve["lower"], curve["upper"], color=colour, alpha=0.2, linewidth=0)
        ax.step([0, *ends], [first, *heights], where="post", color=colour, linewidth=0.8)
        lines += ax.plot(times, curve["mean"], color=colour)
    if by is not None:
        for text in ax.legend(
            lines, [printable(f" {x}") for x in levels], frameon=False
        ).get_texts():
            text.set(parse_math=False, usetex=False)
    ax.set_xlabel(printable(fit.reader.matrix.response), parse_math=False, usetex=False)
    name = "cumulative hazard, over Nelson-Aalen" if cumulative else "survival, over Kaplan-Meier"
    ax.set(ylabel=name, xlim=(0, None), ylim=(0, None))
    return ax


def _some_rows(frame: Frame) -> Frame:
    return frame.take(np.sort(np.random.default_rng(0).permutation(len(frame.labels))[:_MOST_ROWS]))


def _chances_in_sets(fit: RegressionFit) -> np.ndarray:
    """Each row's chance of being a case, given its set's count, at the posterior mean."""
    density, data = fit.regression.density, fit.model.data
    centre: Any = fit.sample.positions.mean(axis=(0, 1))
    params = fit.model.constrain(centre)
    slopes = jax.grad(lambda eta: density.terms(eta, params, data).sum())
    return np.asarray(data["y"] - slopes(density.walk(params, data)[1])).clip(0, 1)


def _replicate(family: Family, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
    return family.replicate(key, eta, rows, values)["y"]


def _calibration(ax: Any, chance: np.ndarray, successes: np.ndarray, trials: np.ndarray) -> None:
    edges = np.quantile(chance, np.linspace(0, 1, _BINS + 1)[1:-1])
    bins = np.searchsorted(edges, chance)
    parts = trials, trials * chance, successes, trials * chance * (1 - chance)
    sums = np.array([np.bincount(bins, part) for part in parts])
    count, fitted, seen, variance = sums[:, sums[0] > 0]
    ax.plot([0, 1], [0, 1], color="0.3", linewidth=0.8, linestyle="--")
    ax.errorbar(fitted / count, seen / count, 2 * np.sqrt(variance) / count, fmt="o")
    ax.set_xlabel("fitted probability")
    ax.set_ylabel("share of events, with two standard errors")
