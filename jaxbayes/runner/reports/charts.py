"""What to plot: for each measure, its axis, its lines and its panels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.core.text import printable
from jaxbayes.runner.config import Config
from jaxbayes.runner.reports import layout
from jaxbayes.runner.reports.phrases import counted, named, pairing

MAX_SERIES = 10
_MAX_POINTS = 200
_MAX_CATEGORIES = 40
_ELEMENT = re.compile(r"(.+)\[(\d+)\]", re.DOTALL)


class Series(NamedTuple):
    """One line. ``at`` holds levels of the axis, or positions among the chart's categories."""

    number: int
    at: np.ndarray
    value: np.ndarray
    se: np.ndarray


class Panel(NamedTuple):
    """The lines at one level of each remaining factor."""

    title: str
    series: list[Series]


@dataclass(frozen=True)
class Chart:
    """One measure. With ``categories`` it is drawn as dots and whiskers, or else as lines.

    ``legend`` has a label for each series' number, or is empty if there is only one series.
    """

    measure: str
    axis: str
    categories: list[str]
    legend: dict[int, str]
    panels: list[Panel]
    marks_zero: bool
    remarks: str


def measures(part: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each measure's rows. A vector is one measure, whose ``measure`` column is then the index."""
    codes, labels = pd.factorize(part["measure"])
    found = [_ELEMENT.fullmatch(label) for label in labels]
    names = np.array([x[1] if x else label for x, label in zip(found, labels, strict=True)], object)
    indices = np.array([int(x[2]) if x else -1 for x in found], int)
    yield from part.assign(measure=indices[codes]).groupby(names[codes], sort=False)


def chosen(summary: pd.DataFrame, measure: str | None) -> tuple[str, pd.DataFrame]:
    """One of `measures`, or one element of a vector. The default is the first."""
    if summary.empty:
        raise InputError("There is nothing to plot: no value of the summary is left.")
    known = dict(measures(summary))
    name = next(iter(known)) if measure is None else measure
    if name in known:
        return name, known[name]
    check_choice("measure", name, dict.fromkeys([*known, *summary["measure"]]))
    return name, summary[summary["measure"] == name].assign(measure=-1)


def chart(
    config: Config,
    measure: str,
    rows: pd.DataFrame,
    *,
    max_panels: int,
    x: str | None = None,
    by: str | None = None,
) -> Chart:
    """The chart of one of `measures`, against ``x`` and with a line for each level of ``by``."""
    sizes = {name: rows[name].nunique() for name in [*config.labels, "measure"]}
    varying = {name: size for name, size in sizes.items() if size > 1}
    x = x or _axis(rows, {name: size for name, size in varying.items() if name != by})
    others = [name for name in varying if name != x]
    if len(config.methods) > 1 and x not in (None, "method") and "method" not in others:
        others.append("method")
    lines = [by] if by else _lines(rows, others)
    panels = [name for name in others if name not in lines]

    is_numeric = x is not None and sizes[x] > 1 and _is_numeric(rows[x])
    axis = [x] if x else []
    spot, line, panel = (_ranks(config, rows, names) for names in (axis, lines, panels))
    if lines == ["method"] and len(config.methods) <= MAX_SERIES:
        # A method keeps its colour in charts that lack some of the others.
        line = pd.Index(list(config.methods)).get_indexer(rows["method"])
    # A long numeric axis is thinned evenly, so that the whole range still shows.
    stride = -(-(spot.max() + 1) // _MAX_POINTS)
    on_axis = spot % stride == 0 if is_numeric else spot < _MAX_CATEGORIES
    shown = on_axis & (line < MAX_SERIES) & (panel < max_panels)
    at = rows[x].to_numpy(float) if is_numeric else spot.astype(float)
    value, se = (rows[name].to_numpy(float) for name in ("value", "se"))

    drawn = []
    for number, title in _labels(rows, panels, panel, max_panels).items():
        inside = np.flatnonzero(shown & (panel == number))
        inside = inside[np.argsort(at[inside], kind="stable")]
        picks = {int(each): inside[line[inside] == each] for each in np.unique(line[inside])}
        if series := [Series(each, at[i], value[i], se[i]) for each, i in picks.items()]:
            drawn.append(Panel(title, series))
    levels = [] if is_numeric else layout.keys(rows, axis, spot)[:_MAX_CATEGORIES]
    return Chart(
        measure=printable(measure),
        axis=printable(_shown_name(x or "")),
        categories=["".join(map(printable, key)) for key in levels],
        legend=_labels(rows, lines, line, MAX_SERIES) if lines else {},
        panels=drawn,
        marks_zero=_is_signed(config, measure),
        remarks=" ".join(filter(None, [pairing(config, measure), *_caveats(rows, shown)])),
    )


def _is_signed(config: Config, name: str) -> bool:
    """Whether zero is the value to compare with."""
    measure = config.measures.get(name)
    if measure is None or measure.kind == "relative_efficiency":
        return False
    return measure.kind == "bias" or measure.versus is not None


def _caveats(rows: pd.DataFrame, shown: np.ndarray) -> Iterator[str]:
    for name, what in {"failed": "failed", "unreliable": "are unreliable"}.items():
        if count := int((rows[name][shown] > 0).sum()):
            yield f"Some replications {what} in {count:,} of {counted(shown.sum(), 'value')}."
    if not shown.all():
        yield f"Not drawn: {counted((~shown).sum(), 'more value')}."


def _axis(rows: pd.DataFrame, sizes: dict[str, int]) -> str | None:
    """The factor with most levels, where numbers come before words, or else the methods."""
    factors = [name for name in sizes if name != "method"]
    if not factors:
        return next(iter(sizes), None)

    def merit(name: str) -> tuple[bool, bool, int]:
        is_numeric = _is_numeric(rows[name])
        return (
            sizes[name] > MAX_SERIES,
            is_numeric and sizes[name] > 2,
            2 * sizes[name] + is_numeric,
        )

    return max(factors, key=merit)


def _lines(rows: pd.DataFrame, others: list[str]) -> list[str]:
    """The methods, or else as many of the other factors as there are colours for."""
    if "method" in others:
        return ["method"]
    names: list[str] = []
    for name in others:
        if len(rows[[*names, name]].drop_duplicates()) <= MAX_SERIES:
            names.append(name)
    return names


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool(np.isfinite(column).all())


def _ranks(config: Config, rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    ranks = layout.ranks(config, rows, [name for name in names if name != "measure"])
    if "measure" in names:
        ranks = ranks * (rows["measure"].max() + 2) + rows["measure"].to_numpy()
    return np.unique(ranks, return_inverse=True)[1]


def _labels(rows: pd.DataFrame, names: list[str], ranks: np.ndarray, limit: int) -> dict[int, str]:
    shown = ranks < limit
    keys = layout.keys(rows[shown], names, ranks[shown])
    labels = [printable(", ".join(map(_named, names, key, strict=True))) for key in keys]
    return dict(zip(np.unique(ranks[shown]).tolist(), labels, strict=True))


def _named(name: str, level: Any) -> str:
    return named(_shown_name(name), level)


def _shown_name(name: str) -> str:
    return "element" if name == "measure" else name
