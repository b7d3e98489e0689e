"""Published values against reproduced ones, for the page."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxbayes.core.text import printable
from jaxbayes.runner.config import Config
from jaxbayes.runner.reports import drawing
from jaxbayes.runner.reports.phrases import counted, estimate, place, plus_minus

# From the least to the most in need of a reader's attention, which is also the order of drawing.
_STYLES = {
    "agrees": drawing.STYLES[0],
    "not comparable": ("#777777", "v", "▼"),
    "erratum": ("#e69f00", "D", "◆"),
    "differs": ("#c1272d", "s", "■"),
}
_MAX_ROWS = 300
_MAX_POINTS = 1000


class Verdict(NamedTuple):
    """How many values have one verdict, and how they are drawn."""

    name: str
    number: int
    colour: str
    symbol: str


class Comparison(NamedTuple):
    """``rows`` hold the place, the published value, ours, the verdict and the note's number."""

    verdicts: list[Verdict]
    svg: str
    rows: list[tuple[str, str, str, str, int]]
    notes: list[str]
    left_out: str


def comparison(config: Config, summary: pd.DataFrame) -> Comparison | None:
    """Every value that was published, with those that differ first."""
    if "published" not in summary or summary["published"].isna().all():
        return None
    known = summary[summary["published"].notna()]
    urgency = {name: -number for number, name in enumerate(_STYLES)}
    known = known.sort_values("verdict", key=lambda x: x.map(urgency), kind="stable")
    verdicts = []
    for name, number in known["verdict"].value_counts().items():
        colour, _, symbol = _style(name)
        verdicts.append(Verdict(name, number, colour, symbol))

    names = [name for name in config.labels if summary[name].nunique() > 1] + ["measure"]
    notes: dict[str, int] = {}
    rows = []
    for row in known.head(_MAX_ROWS).to_dict("records"):
        note = printable(" ".join(row["note"].split()))
        number = notes.setdefault(note, len(notes) + 1) if note else 0
        ours = plus_minus(*estimate(row["value"], row["se"]))
        rows.append((printable(place(row, names)), row["published"], ours, row["verdict"], number))
    hidden = len(known) - len(rows)
    return Comparison(
        verdicts,
        drawing.svg(lambda ax: _draw(ax, known.head(_MAX_POINTS)), "published", 3.7, 0.85),
        rows,
        list(notes),
        f"Not shown: {counted(hidden, 'more value')}. See summary.csv." if hidden else "",
    )


def _style(verdict: str) -> tuple[str, str, str]:
    return _STYLES.get(verdict, _STYLES["not comparable"])


def _draw(ax: Any, known: pd.DataFrame) -> None:
    theirs, ours, se = (
        drawing.drawable(known[name].to_numpy(float)) for name in ("published", "value", "se")
    )
    for verdict in reversed(known["verdict"].unique()):
        colour, marker, _ = _style(verdict)
        x, y, reach = (v[(known["verdict"] == verdict).to_numpy()] for v in (theirs, ours, 2 * se))
        ax.vlines(x, y - reach, y + reach, color=colour, linewidth=0.8, alpha=0.6)
        ax.plot(x, y, color=colour, marker=marker, markersize=3.5, linestyle="", alpha=0.8)
    both, errors = np.concatenate([theirs, ours]), np.concatenate([np.zeros_like(se), se])
    drawing.value_axis(ax, "x", "published", both, errors)
    drawing.value_axis(ax, "y", "reproduced", both, errors)
    drawing.spread_signed(ax, both)
    ax.plot([0, 1], [0, 1], transform=ax.transAxes, color="0.5", linewidth=0.8, zorder=1)
