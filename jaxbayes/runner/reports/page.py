"""A result as HTML: the whole report, or its tables for a notebook."""

import functools
from collections.abc import Mapping
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
import numpy as np

from jaxbayes.core.text import printable
from jaxbayes.runner.config import Config
from jaxbayes.runner.reports import charts, layout, phrases, sheets
from jaxbayes.runner.reports.account import account

if TYPE_CHECKING:
    from jaxbayes.runner.result import StudyResult

_PAGE_LIMITS = sheets.Limits(rows=400, columns=60, values=4000)
_NOTEBOOK_LIMITS = sheets.Limits(rows=60, columns=30, values=600)
_MAX_LISTED = 30
_MAX_CHARTS = 24
_MAX_PANELS = 36
_MAX_PANELS_A_CHART = 12
# Keys of the config that the page shows in a place of their own, or that affect no result.
_SHOWN_ELSEWHERE = {"title", "grid", "methods", "measures", "table", "published"}
_SHOWN_ELSEWHERE |= {"study", "seed", "replications", "quick_replications"}

_SELECTIONS = {
    "cells": "The listed cells",
    "only": "Only cells in these parts of the grid were run",
    "exclude": "Cells in these parts of the grid were left out",
}


class _Plot(NamedTuple):
    table: str
    chart: charts.Chart
    svgs: list[str]


def report(result: StudyResult) -> str:
    """One page, with no script and nothing to fetch."""
    from jaxbayes.runner.reports import drawing, published

    config = result.config
    plots, unplotted = _plots(result)
    factors = [name for name in config.labels if name != "method"]
    num_cells = len(result.counts[factors].drop_duplicates()) if factors else 1
    return _template("report.html").render(
        title=config.title or PurePath(config.study).stem,
        config=config,
        num_cells=num_cells,
        run=account(result, _MAX_LISTED),
        sheets=sheets.sheets(config, result.summary, _PAGE_LIMITS),
        plots=plots,
        unplotted=unplotted,
        styles=drawing.STYLES,
        published=published.comparison(config, result.summary),
        design=_design(config),
        selections=_selections(config),
        environment={
            "Versions": result.record.get("versions", {}),
            "Hardware": result.record.get("hardware", {}),
        },
    )


def fragment(result: StudyResult) -> str:
    """The tables and the account of the run, with styles that reach nothing around them."""
    return _template("notebook.html").render(
        title=result.config.title,
        run=account(result, 8),
        sheets=sheets.sheets(result.config, result.summary, _NOTEBOOK_LIMITS),
    )


def _plots(result: StudyResult) -> tuple[list[_Plot], str]:
    """A chart for each measure of each table, and a sentence about those left out."""
    from jaxbayes.runner.reports import drawing

    wanted = [
        (table.title, name, rows)
        for table, part in layout.split(result.config, result.summary)
        for name, rows in charts.measures(part)
        if np.isfinite(rows["value"].to_numpy(float)).any()
    ]
    plots = []
    budget = _MAX_PANELS
    for number, (title, name, rows) in enumerate(wanted[:_MAX_CHARTS]):
        share = budget // (min(len(wanted), _MAX_CHARTS) - number)
        chart = charts.chart(result.config, name, rows, max_panels=min(share, _MAX_PANELS_A_CHART))
        svgs = [drawing.panel_svg(chart, x, f"{number}-{i}") for i, x in enumerate(chart.panels)]
        plots.append(_Plot(title, chart, svgs))
        budget -= len(svgs)
    rest = [name for _, name, _ in wanted[_MAX_CHARTS:]]
    return plots, f"Not plotted: {phrases.listed(rest, _MAX_LISTED)}." if rest else ""


def _design(config: Config) -> dict[str, dict[str, str]]:
    settings = {"study": config.study, "seed": config.seed, "replications": config.replications}
    settings |= {key: x for key, x in _other_keys(config).items() if key not in _SELECTIONS}
    sections: dict[str, Mapping[str, Any]] = {
        "Factors": {name: levels for name, levels in config.levels.items() if name != "method"},
        "Methods": {
            name: {"function": method.function} | method.model_dump(exclude_defaults=True)
            for name, method in config.methods.items()
        },
        "Measures": {
            name: measure.model_dump(exclude_defaults=True)
            for name, measure in config.measures.items()
        },
        "Settings": settings,
    }
    return {
        heading: {name: _described(value) for name, value in section.items()}
        for heading, section in sections.items()
    }


def _selections(config: Config) -> dict[str, list[str]]:
    """The entries of each key that picks cells, under a heading."""
    selections = {}
    for key, entries in _other_keys(config).items():
        if key in _SELECTIONS:
            more = [f"and {len(entries) - _MAX_LISTED:,} more"] * (len(entries) > _MAX_LISTED)
            selections[_SELECTIONS[key]] = [*map(_described, entries[:_MAX_LISTED]), *more]
    return selections


def _other_keys(config: Config) -> dict[str, Any]:
    return config.model_dump(by_alias=True, exclude_defaults=True, exclude=_SHOWN_ELSEWHERE)


def _described(value: Any, *, nested: bool = False) -> str:
    """Much as it is written in the config, without the outer brackets."""
    if isinstance(value, Mapping):
        items, brackets = [f"{k}: {_described(x, nested=True)}" for k, x in value.items()], "{}"
    elif isinstance(value, list | tuple):
        if nested and len(value) == 1:
            return _described(value[0], nested=True)
        items, brackets = [_described(x, nested=True) for x in value], "[]"
    else:
        return str(value).lower() if isinstance(value, bool) else str(value)
    text = phrases.listed(items, _MAX_LISTED)
    return brackets[0] + text + brackets[1] if nested else text


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jaxbayes.runner.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"printable": printable, "counted": phrases.counted}
    environment.globals |= {"named": phrases.named, "spans": sheets.spans, "stubs": sheets.stubs}
    environment.globals["zip"] = zip
    return environment


def _template(name: str) -> jinja2.Template:
    return _environment().get_template(name)
