"""`solve_study`: the level of a factor at which a measure reaches a goal."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.runner import config_reader, keys, roots, session
from jaxbayes.runner.config import Config, Factors
from jaxbayes.runner.execution.schedule import ProgressFn, no_progress
from jaxbayes.runner.shards import Shard
from jaxbayes.runner.storage.folder import Folder

_DESIGN_KEYS = ("grid", "only", "exclude", "table", "published")


def solve_study(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    factor: str,
    measure: str,
    goal: float,
    between: tuple[float, float] | None = None,
    overrides: Mapping[str, Any] | None = None,
    data_dir: str | PathLike[str] | None = None,
    devices: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
    progress: ProgressFn = no_progress,
) -> pd.DataFrame:
    """Search for the level of ``factor`` at which ``measure`` equals ``goal``.

    The measure should be monotone in the factor. Each level that is tried is a cell of a study
    in ``out``, which resumes like any other. The other options are those of `run_study`.

    Parameters
    ----------
    between
        The range to search. The default is from the factor's least level to its greatest. The
        search keeps to whole numbers if these and the levels are integers.

    Returns
    -------
    A row for each method and each combination of the other factors: the solution's ``value`` and
    Monte Carlo ``se``, with a ``note`` where either is NaN. A column named for the factor holds
    the level to use: for a factor of whole numbers, the value rounded up.
    """
    path = Path(config)
    settings = config_reader.load(path, overrides, data_dir)
    low, high = _range(settings, factor, between, goal)
    settings_of = {keys.cell_id(cell | {factor: low}): cell for cell in settings.cells()}
    cells = [cell | {factor: level} for cell in settings_of.values() for level in (low, high)]
    options = devices, cluster, overwrite, progress
    with session.opened(_trying(settings, cells, path), path, Path(out), *options) as study:
        _check_folder(study.folder, overwrite)
        searches: dict[tuple[str, str], roots.Search] = {}
        asked: dict[tuple[str, str], Factors] = {}
        found: dict[tuple[str, str], roots.Root] = {}
        while not searches or asked:
            trial = _trying(settings, [*cells, *asked.values()], path)
            study.check(trial, needed=measure)
            result, cells = study.run(Shard()), trial.cells()
            gaps = _gaps(result.summary, trial, measure, goal)
            if not searches:
                places = [(x, method) for x, method in gaps if x in settings_of]
                searches = {place: roots.search(low, high) for place in places}
                asked = {x: settings_of[x[0]] | {factor: next(searches[x])} for x in searches}
            for place in list(asked):
                try:
                    while (key := (keys.cell_id(asked[place]), place[1])) in gaps:
                        asked[place] = asked[place] | {factor: searches[place].send(gaps[key])}
                except StopIteration as stop:
                    found[place] = stop.value
                    del asked[place]
        study.publish(result)
    rows = []
    for cell, method in searches:
        root = found[cell, method]
        is_whole = isinstance(low, int) and math.isfinite(root.value)
        level = math.ceil(root.value) if is_whole else root.value
        labels = settings.label(settings_of[cell] | {factor: level}, method)
        rows.append(labels | {"value": root.value, "se": root.se, "note": root.problem})
    return pd.DataFrame(rows).astype({factor: "Int64" if isinstance(low, int) else float})


def _range(
    config: Config, factor: str, between: tuple[float, float] | None, goal: float
) -> tuple[float, float]:
    check_choice("factor", factor, config.factors)
    levels = config.factors[factor]
    if isinstance(levels[0], str | bool):
        raise InputError(f"The factor {factor} must be a number, to be solved for.")
    low, high = between or (min(levels), max(levels))
    is_numeric = isinstance(low, Real) and isinstance(high, Real)
    if not (is_numeric and -math.inf < low < high < math.inf and math.isfinite(goal)):
        raise InputError(
            f"Give a finite goal, and a range for {factor}: two levels in the config, or "
            "--between LOW HIGH."
        )
    is_whole = all(isinstance(x, Integral) for x in (levels[0], low, high))
    return (int(low), int(high)) if is_whole else (float(low), float(high))


def _check_folder(folder: Folder, overwrite: bool) -> None:
    record = None if overwrite else folder.record()
    if record and any(record.config[key] for key in _DESIGN_KEYS):
        raise InputError(f"{folder.path} holds a study with its own design. Choose another --out.")


def _trying(config: Config, cells: list[Factors], path: Path) -> Config:
    """The same study, on these cells alone."""
    distinct = {keys.cell_id(cell): cell for cell in cells}.values()
    design: dict[str, Any] = {key: type(getattr(config, key))() for key in _DESIGN_KEYS}
    design["cells"] = sorted(distinct, key=lambda cell: tuple(cell.values()))
    return config_reader.resolve(config.written(), design, path)


def _gaps(
    summary: pd.DataFrame, config: Config, measure: str, goal: float
) -> dict[tuple[str, str], tuple[float, float]]:
    """The measure less the goal, and its error, for each cell and each method that has it."""
    known = {}
    for row in summary[summary["measure"] == measure].to_dict("records"):
        cell = keys.cell_id({name: row[name] for name in config.factors})
        known[cell, row.get("method", "analyse")] = row["value"] - goal, row["se"]
    if not known:
        raise InputError(f"No replication gave the measure {measure!r}.")
    methods = dict.fromkeys(method for _, method in known)
    places = ((keys.cell_id(cell), method) for cell in config.cells() for method in methods)
    return {place: known.get(place, (math.nan, math.nan)) for place in places}
