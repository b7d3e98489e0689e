"""The charts of a mixture."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import stats

if TYPE_CHECKING:
    from jaxbayes.methods.mixtures.components import Components

# Users' names are never read as mathematics.
_AS_TEXT = {"parse_math": False, "usetex": False}
_GRID, _MAX_BINS, _MAX_DOTS = 400, 120, 20_000


def criteria(probabilities: dict[str, tuple[np.ndarray, np.ndarray]], ax: Any) -> Any:
    """Bars for each G, one for each criterion, with two Monte Carlo errors."""
    ax, width = _axes(ax), 0.8 / len(probabilities)
    bars = []
    for number, (values, errors) in enumerate(probabilities.values()):
        counts = np.arange(len(values)) + 1
        places = counts - 0.4 + (number + 0.5) * width
        bars.append(ax.bar(places, values, width, yerr=2 * errors if errors.any() else None))
    ax.set(xticks=counts, xlabel="components", ylabel="probability, from exp(-score / 2)")
    ax.set_ylim(0, 1.2)
    legend = ax.legend(
        bars,
        list(probabilities),
        frameon=False,
        ncols=6,
        columnspacing=1,
        handlelength=1,
        loc="upper center",
    )
    for text in legend.get_texts():
        text.set(**_AS_TEXT, fontsize="small")
    return ax


def components(found: Components, level: float, ax: Any) -> Any:
    """Whichever chart suits the data."""
    ax, data = _axes(ax), found.data
    ax.set_xlabel(data.names[0], **_AS_TEXT)
    if len(data.names) > 1:
        _scatter(found, level, ax)
    elif data.censored is not None and data.censored.any():
        _survival(found, level, ax)
    else:
        _density(found, level, ax)
    ax.legend(frameon=False, fontsize="small")
    return ax


def _density(found: Components, level: float, ax: Any) -> None:
    y, grid = found.data.as_given, _grid(found)
    width = min(2 * stats.iqr(y) / len(y) ** (1 / 3), found.parameters["sd"].min())
    # Bins hold a whole number of the steps of rounded data, and so show no comb.
    step = np.diff(np.unique(y)).min()
    width = step * np.ceil(max(width, np.ptp(y) / _MAX_BINS) / step)
    edges = y.min() - step / 2 + width * np.arange(np.ptp(y) // width + 3)
    ax.hist(y, edges, density=True, color="0.82")
    table = found.predict(grid, level)
    _curve(found, ax, grid, table, "density", level)
    parts = found.memberships(grid).T * table["density"].to_numpy()
    for number, part in enumerate(parts, 1):
        ax.plot(grid, part, "--", color=f"C{number}", linewidth=1, label=f"component {number}")


def _survival(found: Components, level: float, ax: Any) -> None:
    times = stats.CensoredData.right_censored(found.data.as_given, found.data.censored)
    stats.ecdf(times).sf.plot(ax, color="0.4", label="Kaplan-Meier")
    grid = _grid(found)
    _curve(found, ax, grid, found.predict(grid, level), "above", level)
    ax.set(ylabel="survival", ylim=(0, 1.02))


def _scatter(found: Components, level: float, ax: Any) -> None:
    rows = found.data.values[:: -(-len(found.data.values) // _MAX_DOTS)]
    labels, parameters = found.classify(rows), found.parameters
    angles = np.linspace(0, 2 * np.pi, 200)
    radius = np.sqrt(stats.chi2.ppf(level, 2))
    for index, (mean, sd) in enumerate(zip(parameters["mean"], parameters["sd"], strict=True)):
        colour, own = f"C{index + 1}", rows[labels == index + 1]
        ax.scatter(own[:, 0], own[:, 1], s=8, color=colour, alpha=0.6, linewidths=0)
        lag = np.arccos(parameters["correlation"][index, 0, 1])
        ellipse = mean[:2, None] + radius * sd[:2, None] * np.cos([angles, angles + lag])
        ax.plot(*ellipse, color=colour, label=f"component {index + 1}")
    ax.set_ylabel(found.data.names[1], **_AS_TEXT)


def _curve(found: Components, ax: Any, grid: Any, table: Any, name: str, level: float) -> None:
    ax.plot(grid, table[name], color="C0", label="posterior mean" if found.has_draws else "fit")
    if found.has_draws:
        ends, label = (table[f"{name}_lower"], table[f"{name}_upper"]), f"{100 * level:g} % band"
        ax.fill_between(grid, *ends, color="C0", alpha=0.25, linewidth=0, label=label)
    ax.set_ylabel(name)


def _grid(found: Components) -> np.ndarray:
    """Even points, and more under each component so that a narrow one is drawn whole."""
    y, parameters = found.data.as_given, found.parameters
    low, high = y.min() - 0.08 * np.ptp(y), y.max() + 0.08 * np.ptp(y)
    if found.family.name == "weibull":
        low = max(low, y.min(), np.ptp(y) / _GRID) if low <= 0 else low
    near = parameters["mean"] + parameters["sd"] * np.linspace(-4, 4, 41)[:, None]
    return np.unique(np.append(np.linspace(low, high, _GRID), near[(low < near) & (near < high)]))


def _axes(ax: Any) -> Any:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(7, 4), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
