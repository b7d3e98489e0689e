"""A whole chart as one Matplotlib figure."""

import io
import math
import textwrap

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from jaxbayes.runner.reports.charts import Chart
from jaxbayes.runner.reports.drawing import PLAIN, STYLES, WIDTH, draw, panel_height
from jaxbayes.runner.reports.phrases import shortened


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been used."""
        out = io.BytesIO()
        self.savefig(out, format="png")
        return out.getvalue()


def figure(chart: Chart) -> Figure:
    """All of a chart's panels, with a legend."""
    across = min(len(chart.panels), 2 if len(chart.panels) == 4 else 3)
    down = math.ceil(len(chart.panels) / across)
    legend_width = 0.075 * min(max(map(len, chart.legend.values()), default=0), 30)
    size = (WIDTH * across + legend_width + 0.6, (panel_height(chart) + 0.3) * down)
    with mpl.rc_context({"font.family": _families(chart)}):
        drawn = _Figure(size, layout="constrained")
        for number, panel in enumerate(chart.panels, 1):
            ax = drawn.add_subplot(down, across, number)
            draw(ax, chart, panel)
            ax.set_title(shortened(panel.title, 44), fontsize=10, **PLAIN)
        if chart.legend:
            _add_legend(drawn, chart.legend)
        if chart.remarks:
            drawn.supxlabel(textwrap.fill(chart.remarks, int(13 * size[0])), fontsize=9, **PLAIN)
    return drawn


def _add_legend(drawn: Figure, labels: dict[int, str]) -> None:
    handles = [Line2D([], [], color=STYLES[i][0], marker=STYLES[i][1]) for i in labels]
    # The labels are set afterwards, since a legend drops any that begins with an underscore.
    legend = drawn.legend(handles, ["-"] * len(handles), loc="outside right center", frameon=False)
    for text, label in zip(legend.get_texts(), labels.values(), strict=True):
        text.set(text=shortened(label, 30), fontsize=9, **PLAIN)


def _families(chart: Chart) -> list[str]:
    """The user's fonts, then any installed ones that have the characters that those lack."""
    titles = [panel.title for panel in chart.panels]
    text = "".join(
        [
            chart.measure,
            chart.axis,
            chart.remarks,
            *chart.categories,
            *chart.legend.values(),
            *titles,
        ]
    )
    families = list(mpl.rcParams["font.family"])
    lacking = _lacking(set(map(ord, text)), font_manager.findfont(font_manager.FontProperties()))
    regular = [
        x for x in font_manager.fontManager.ttflist if (x.style, x.weight) == ("normal", 400)
    ]
    # Matplotlib's own Last Resort font has a box for every character.
    for font in sorted(regular, key=lambda x: (x.name.startswith("Last Resort"), x.name)):
        if lacking and (rest := _lacking(lacking, font.fname)) != lacking:
            families.append(font.name)
            lacking = rest
    return families


def _lacking(characters: set[int], path: str) -> set[int]:
    try:
        font = font_manager.get_font(path)
    except OSError, RuntimeError:
        # The list of fonts is a cache, which outlives their files.
        return characters
    return {character for character in characters if not font.get_char_index(character)}
