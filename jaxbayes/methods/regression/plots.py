"""The charts of any fitted regression."""

from typing import TYPE_CHECKING, Any

import numpy as np
from jax import Array

from jaxbayes.core.text import printable
from jaxbayes.inference.plots import axes
from jaxbayes.methods.regression import prediction
from jaxbayes.methods.regression.families.base import Family, Rows, Values
from jaxbayes.methods.regression.families.binary import Binary

if TYPE_CHECKING:
    from jaxbayes.methods.regression.result import RegressionFit

_MOST_SHOWN = 40
_MOST_ROWS = 5000
_REPLICATES = 10
_BINS = 10


def intervals(fit: "RegressionFit", ax: Any) -> Any:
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


def check(fit: "RegressionFit", ax: Any) -> Any:
    """Replicates of the response's distribution, or the calibration of probabilities."""
    frame, ax = fit.reader.frame, axes(ax, (6, 4))
    if len(frame.labels) > _MOST_ROWS:
        frame = frame.take(np.random.default_rng(0).permutation(len(frame.labels))[:_MOST_ROWS])
    y, weights = frame.outcome["y"], frame.outcome.get("weights", np.ones(len(frame.labels)))
    if isinstance(fit.family, Binary):
        blocks = prediction.over_rows(fit, frame, prediction.expected)
        chance = np.concatenate([values.mean(axis=(1, 2)) for _, values in blocks])
        _calibration(ax, chance, weights * y, weights * frame.outcome.get("trials", 1))
        return ax
    step = fit.sample.diverging.shape[1] // _REPLICATES
    draws = {name: values[:, ::step] for name, values in fit.sample.draws.items()}
    blocks = prediction.over_rows(fit, frame, _replicate, draws=draws)
    replicates = np.concatenate([values.reshape(len(values), -1) for _, values in blocks])
    for values in replicates.T:
        line = ax.ecdf(values, weights, color="C0", alpha=0.2, linewidth=0.8)
    ax.legend([ax.ecdf(y, weights, color="black"), line], ["data", "replicates"], frameon=False)
    ax.set_xlim(y.min() - 0.2 * np.ptp(y) - 1e-9, y.max() + 0.2 * np.ptp(y) + 1e-9)
    ax.set_xlabel(printable(fit.reader.matrix.response), parse_math=False, usetex=False)
    ax.set_ylabel("share at or below")
    return ax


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
