"""The chart of a comparison."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def bars(values: "pd.Series", se: "pd.Series", reliable: "pd.Series", label: str, ax: Any) -> Any:
    """A bar for each model, with two standard errors. Unreliable ones are hatched and named so."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(6, 1.2 + 0.4 * len(values)), layout="constrained")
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
    ax.spines[["top", "right"]].set_visible(False)
    return ax
