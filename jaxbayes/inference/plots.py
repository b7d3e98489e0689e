"""The charts of a comparison and of a calibration."""

from typing import Any

import numpy as np
lazy import pandas as pd

from jaxbayes.inference import uniformity


def axes(ax: Any, size: tuple[float, float]) -> Any:
    """The user's axes, or those of a new figure, with an open frame."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def bars(values: pd.Series, se: pd.Series, reliable: pd.Series, label: str, ax: Any) -> Any:
    """A bar for each model, with two standard errors. Unreliable ones are hatched and named so."""
    ax = axes(ax, (6, 1.2 + 0.4 * len(values)))
    rows = np.arange(len(values))
    widths, errors = (np.nan_to_num(x.to_numpy(float), posinf=0) for x in (values, se))
    drawn = ax.barh(rows, widths, xerr=2 * errors, height=0.6, capsize=3)
    for bar, trusted in zip(drawn, reliable, strict=True):
        if not trusted:
            bar.set(facecolor="0.85", edgecolor="0.4", hatch="//")
    names = [f"{name}{'' if trusted else ' (unreliable)'}" for name, trusted in reliable.items()]
    ax.set_yticks(rows, names, parse_math=False, usetex=False)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_xlabel(label)
    return ax


def ranks(table: pd.DataFrame, titles: list[str], passed: list[bool], alpha: float) -> Any:
    """A histogram and an ECDF difference for each column of ranks, with bands at level alpha."""
    from matplotlib import pyplot

    count, num_ranks = len(table), uniformity.NUM_RANKS
    num_bins = 20 if count >= 400 else 10
    edges = np.linspace(0, num_ranks, num_bins + 1)
    bin_band = uniformity.histogram_band(count, num_bins, alpha)
    cuts = np.arange(num_ranks + 1)
    band = np.pad(uniformity.band(count, alpha), ((0, 0), (1, 0))) / count - cuts / num_ranks
    size = (8, 0.4 + 1.6 * len(titles))
    figure, grid = pyplot.subplots(
        len(titles), 2, figsize=size, sharex=True, squeeze=False, layout="constrained"
    )
    for (left, right), name, title, fine in zip(grid, table, titles, passed, strict=True):
        values, colour = table[name].to_numpy(), "C0" if fine else "C3"
        left.axhspan(*bin_band, color="0.88")
        left.hist(values, edges, color=colour, alpha=0.75, rwidth=0.9)
        left.axhline(count / num_bins, color="0.3", linewidth=0.8)
        left.set_title(title, loc="left", fontsize="medium", parse_math=False, usetex=False)
        left.set_ylabel("count")
        right.fill_between(cuts, *band, color="0.88")
        right.axhline(0, color="0.3", linewidth=0.8)
        ecdf = np.append(0, uniformity.counts_up_to(values)) / count
        right.plot(cuts, ecdf - cuts / num_ranks, color=colour)
        right.set_ylabel("ECDF less uniform")
    for ax in grid.flat:
        ax.spines[["top", "right"]].set_visible(False)
    for ax in grid[-1]:
        ax.set_xlabel("rank of the true value")
    return figure
