"""Drawing one panel of a chart with Matplotlib, on given axes or as SVG for the page."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from rich.cells import cell_len

from jaxbayes.runner.reports.charts import Chart, Panel
from jaxbayes.runner.reports.phrases import shortened

# Colour, marker, and the character that stands for the marker in the page's legends.
STYLES = (
    ("#0072b2", "o", "●"),
    ("#d55e00", "s", "■"),
    ("#009e73", "^", "▲"),
    ("#cc79a7", "D", "◆"),
    ("#e69f00", "v", "▼"),
    ("#56b4e9", "P", "✚"),
    ("#332288", "X", "✖"),
    ("#882255", "*", "★"),
    ("#999933", "<", "◀"),
    ("#555555", ">", "▶"),
)
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
WIDTH = 4.2
_MAX_TICK_LABEL = 24
_MAX_TICKS = 8
_MAX_MARKERS = 30
# An axis whose values are positive and span this ratio is logarithmic.
_LOG_RATIO = 50
# Matplotlib's own arithmetic overflows on larger values.
_LARGEST = 1e150


def panel_svg(chart: Chart, panel: Panel, name: str) -> str:
    """One panel, without its title or legend, which the page sets as text that can wrap."""
    longest = max((cell_len(_tick(label)) for label in chart.categories), default=0)
    left = 0.4 + 0.07 * longest if chart.categories else 0.85
    return svg(lambda ax: draw(ax, chart, panel), name, panel_height(chart), min(left, 2.4))


def svg(draw_fn: Callable[[Any], None], name: str, height: float, left: float) -> str:
    """An ``svg`` element. ``name`` must be unique in the page, and lengths are in inches."""
    settings = {"svg.fonttype": "none", "svg.hashsalt": name, "font.size": 9}
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(settings)
        # The browser draws the text, in fonts that Matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        # Fixed margins cost a third as much as a layout engine.
        drawn = Figure((WIDTH, height))
        box = (left / WIDTH, 0.5 / height, 1 - (left + 0.25) / WIDTH, 1 - 0.6 / height)
        draw_fn(drawn.add_axes(box))
        out = io.StringIO()
        drawn.savefig(out, format="svg")
    source = out.getvalue()
    view = re.findall(r'viewBox="[^"]*"', source)[0]
    body = re.sub(r'<g id="[^"]*"', "<g", source[source.index('<g id="figure_1"') :])
    return f'<svg {view} role="img">' + re.sub(r">\n\s*<", "><", body)


def draw(ax: Any, chart: Chart, panel: Panel) -> None:
    """Values with two standard errors either side, on scales that all the panels share."""
    everything = [series for each in chart.panels for series in each.series]
    at, value, se = (np.concatenate(x) for x in zip(*(s[1:] for s in everything), strict=True))
    if chart.categories:
        _whiskers(ax, chart, panel)
    else:
        _bands(ax, chart, panel, np.unique(at))
    direction = "x" if chart.categories else "y"
    value_axis(ax, direction, chart.measure, value, se, zero=chart.marks_zero)
    if chart.marks_zero:
        (ax.axvline if chart.categories else ax.axhline)(0, color="0.4", linewidth=0.8, zorder=1)
    if not any(np.isfinite(series.value).any() for series in panel.series):
        ax.text(0.5, 0.5, "no values", transform=ax.transAxes, ha="center", color="0.4")


def value_axis(
    ax: Any, direction: str, label: str, value: np.ndarray, se: np.ndarray, *, zero: bool = False
) -> None:
    """Give one axis its label, grid, scale and limits."""
    axis = getattr(ax, f"{direction}axis")
    axis.set_label_text(shortened(label, 36), **PLAIN)
    ax.grid(axis=direction, color="0.9")
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    value, reach = drawable(value), np.nan_to_num(drawable(2 * se))
    value, reach = value[~np.isnan(value)], reach[~np.isnan(value)]
    if not len(value):
        axis.set_major_locator(NullLocator())
        return
    low, high = (value - reach).min(), (value + reach).max()
    # A rate whose band reaches zero reads better on a plain scale.
    if not zero and _spans_decades(value) and (low > 0 or value.max() > 1):
        low, high = max(low, value.min() / 2) / 1.3, high * 1.3
        ax.set(**{f"{direction}scale": "log"})
        subs = (1, 3) if high < 1000 * low else (1,)
        axis.set_major_locator(LogLocator(subs=subs, numticks=7 * len(subs)))
        axis.set_minor_locator(NullLocator())
    else:
        low, high = (min(low, 0), max(high, 0)) if zero else (low, high)
        margin = 0.06 * max(high - low, 1e-6 * abs(high)) if high > low else 0.1 * abs(high)
        low, high = low - (margin or 1), high + (margin or 1)
        axis.set_major_locator(MaxNLocator(4 if direction == "x" else 6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(_number))
    ax.set(**{f"{direction}lim": (low, high)})


def spread_signed(ax: Any, values: np.ndarray) -> None:
    """Make both axes logarithmic either side of zero, if linear ones would bunch the values."""
    values = values[~np.isnan(values)]
    sizes = np.abs(values[values != 0])
    if not len(sizes) or values.min() > 0 or sizes.max() < _LOG_RATIO * np.median(sizes):
        return
    # Within this distance of zero the axes are linear.
    core = 10 ** np.floor(np.log10(np.quantile(sizes, 0.1)))
    limits = min(2 * values.min(), -core), max(2 * values.max(), core)
    for direction in "xy":
        getattr(ax, f"set_{direction}scale")("symlog", linthresh=core, linscale=2)
        ax.set(**{f"{direction}lim": limits})
        axis = getattr(ax, f"{direction}axis")
        axis.get_major_locator().set_params(numticks=6)
        axis.set_major_formatter(FuncFormatter(_number))


def drawable(values: np.ndarray) -> np.ndarray:
    """With NaN, which leaves a gap, for each value that has no place on an axis."""
    return np.where(np.abs(values) < _LARGEST, values, np.nan)


def _bands(ax: Any, chart: Chart, panel: Panel, levels: np.ndarray) -> None:
    for number, at, value, se in panel.series:
        colour, marker, _ = STYLES[number]
        value, reach = drawable(value), drawable(2 * se)
        ax.fill_between(at, value - reach, value + reach, color=colour, alpha=0.2, linewidth=0)
        # A point with no neighbour would have a band of no width.
        known = np.pad(np.isfinite(value + reach), 1)
        if (alone := known[1:-1] & ~known[:-2] & ~known[2:]).any():
            ax.vlines(at[alone], (value - reach)[alone], (value + reach)[alone], color=colour)
        size = 4 if len(at) <= _MAX_MARKERS else 1.5
        ax.plot(at, value, color=colour, marker=marker, markersize=size, linewidth=1.4)
    ax.set_xlabel(shortened(chart.axis, 44), **PLAIN)
    spots = levels
    if levels[0] > 0 and _unevenness(np.log(levels)) < _unevenness(levels) / 2:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
        spots = np.log(levels)
    if len(levels) <= _MAX_TICKS and np.diff(spots).min() > np.ptp(spots) / 12:
        ax.set_xticks(levels)
    elif spots is levels:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=bool((levels % 1 == 0).all())))
    ax.xaxis.set_major_formatter(FuncFormatter(_number))
    ax.update_datalim([(levels[0], 1), (levels[-1], 1)], updatey=False)
    ax.autoscale_view(scaley=False)


def _whiskers(ax: Any, chart: Chart, panel: Panel) -> None:
    order = list(chart.legend) or [0]
    if len(order) > 1:
        for row in range(0, len(chart.categories), 2):
            ax.axhspan(row - 0.5, row + 0.5, color="0.96", linewidth=0, zorder=0)
    for number, at, value, se in panel.series:
        colour, marker, _ = STYLES[number]
        value, reach = drawable(value), drawable(2 * se)
        rows = at + 0.7 * (order.index(number) - (len(order) - 1) / 2) / len(order)
        ax.hlines(rows, value - reach, value + reach, color=colour, linewidth=1.4)
        ax.plot(value, rows, color=colour, marker=marker, markersize=4, linestyle="")
    ax.set_yticks(range(len(chart.categories)), map(_tick, chart.categories), **PLAIN)
    ax.set_ylim(len(chart.categories) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    if chart.axis != "method":
        ax.set_ylabel(shortened(chart.axis, int(9 * panel_height(chart))), **PLAIN)


def panel_height(chart: Chart) -> float:
    """In inches."""
    if not chart.categories:
        return 2.9
    return min(0.9 + len(chart.categories) * max(0.22, 0.1 * len(chart.legend) + 0.1), 12)


def _spans_decades(values: np.ndarray) -> bool:
    return bool(len(values) > 2 and 1 / _LARGEST < values.min() < values.max() / _LOG_RATIO)


def _unevenness(levels: np.ndarray) -> float:
    gaps = np.diff(levels)
    return float(gaps.max() / max(gaps.min(), 1e-9 * gaps.max(), 1 / _LARGEST))


def _number(value: float, position: Any = None) -> str:
    text = f"{value + 0.0:.9g}"
    if abs(value) >= 1e6 and float(short := f"{value:.4g}") == value:
        text = short
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "\N{MINUS SIGN}")


def _tick(label: str) -> str:
    return shortened(label, _MAX_TICK_LABEL if cell_len(label) == len(label) else 13)
