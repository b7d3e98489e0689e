"""The charts of a model average."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jaxbayes.core.errors import check_count
from jaxbayes.core.text import printable
from jaxbayes.inference import plots
from jaxbayes.inference.plots import axes
from jaxbayes.methods.linear.averaging.outcomes import Ranking

if TYPE_CHECKING:
    from jaxbayes.methods.linear.averaging.result import Average

_KINDS = {"negative": "C1", "out": "white", "positive": "C0", "several columns": "0.45"}


def _likeliest(found: Average, most: int) -> tuple[np.ndarray, list[str]]:
    check_count("most", most)
    order = np.argsort(-found.inclusion, kind="stable")[:most]
    return order, [printable(found.names[term]) for term in order]


def inclusion_bars(found: Average, ax: Any, most: int) -> Any:
    """With two Monte Carlo errors, and a line at the median model's threshold."""
    order, names = _likeliest(found, most)
    values, se = (pd.Series(x[order], names) for x in (found.inclusion, found.inclusion_se))
    label = "inclusion probability" + ("" if found.reliable else " (unreliable)")
    ax = plots.bars(values, se, pd.Series(True, names), label, ax)
    ax.axvline(0.5, color="0.3", linewidth=0.8, linestyle="--")
    ax.set_xlim(0, 1)
    return ax


def model_image(found: Average, ranking: Ranking, cells: np.ndarray, ax: Any, most: int) -> Any:
    """``cells`` has a row for each model: -1 or 1 for a sign, 0 if out, and 2 for a wide term."""
    from matplotlib import colors, patches

    order, names = _likeliest(found, most)
    ax = axes(ax, (7, 1.6 + 0.25 * len(order)))
    is_known = np.isfinite(ranking.probability).all()
    widths = ranking.probability if is_known else np.exp(ranking.scores - ranking.scores[0])
    shown, palette = cells[:, order].T, colors.ListedColormap(list(_KINDS.values()))
    edges = np.append(0, np.cumsum(widths)), np.arange(len(order) + 1) - 0.5
    ax.pcolormesh(*edges, shown, cmap=palette, vmin=-1.5, vmax=2.5, edgecolor="white", lw=0.3)
    ax.set_yticks(range(len(order)), names, parse_math=False, usetex=False)
    ax.set_ylim(len(order) - 0.5, -0.5)
    ax.set_xlabel(f"cumulative {'probability' if is_known else 'odds'} of the best models")
    used = [kind for code, kind in enumerate(_KINDS, -1) if code and (shown == code).any()]
    keys = [patches.Patch(color=_KINDS[kind], label=kind) for kind in used]
    ax.legend(handles=keys, frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax
