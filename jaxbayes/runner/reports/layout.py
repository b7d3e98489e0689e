"""Which table each row of the summary goes in, and where."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from jaxbayes.runner.config import Config, Table

# With more measures than this, the default table reads better with a row for each.
_MAX_MEASURES_ACROSS = 8


def homes(config: Config, summary: pd.DataFrame) -> tuple[list[Table], np.ndarray]:
    """The configured tables and one for the rest, and the first of them that takes each row."""
    tables = [*config.table, Table(rows=config.labels, columns=["measure"])]
    home = np.full(len(summary), len(config.table))
    for number, table in reversed(list(enumerate(config.table))):
        inside = np.ones(len(summary), bool)
        for name, levels in table.where.items():
            is_named = summary[name].isin(levels)
            # A vector's name picks all its elements, if the table has an axis for them.
            if name == "measure" and name in (*table.rows, *table.columns):
                is_named |= summary[name].map(lambda x: x.rpartition("[")[0]).isin(levels)
            inside &= is_named.to_numpy(bool)
        home[inside] = number
    return tables, home


def split(config: Config, summary: pd.DataFrame) -> Iterator[tuple[Table, pd.DataFrame]]:
    """Each table that is not empty, with its rows of the summary."""
    tables, home = homes(config, summary)
    for number, table in enumerate(tables):
        part = summary[home == number]
        if part.empty:
            continue
        if number == len(config.table):
            num_measures = part["measure"].nunique()
            if num_measures > max(_MAX_MEASURES_ACROSS, len(part) / num_measures):
                table = Table(rows=table.columns, columns=table.rows)
        yield table, part


def ranks(config: Config, part: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Each row's position among the distinct levels of ``names``, in the config's order."""
    if not names:
        return np.zeros(len(part), int)
    codes = pd.DataFrame({name: _codes(config, part[name]) for name in names})
    return codes.groupby(names).ngroup().to_numpy()


def keys(part: pd.DataFrame, names: list[str], positions: np.ndarray) -> list[tuple[Any, ...]]:
    """The levels of ``names`` at each distinct position."""
    _, first = np.unique(positions, return_index=True)
    if not names:
        return [()] * len(first)
    return list(part[names].iloc[first].itertuples(index=False, name=None))


def pivot(config: Config, table: Table, part: pd.DataFrame, values: Any) -> pd.DataFrame:
    """One value for each row of ``part``, laid out with the factors' own levels as labels."""
    rows, columns = (ranks(config, part, names) for names in (table.rows, table.columns))
    frame = pd.Series(np.asarray(values), [rows, columns]).unstack()
    frame.index = _index(keys(part, table.rows, rows), table.rows)
    frame.columns = _index(keys(part, table.columns, columns), table.columns)
    frame.attrs["title"] = table.title
    return frame


def _index(levels: list[tuple[Any, ...]], names: list[str]) -> pd.Index:
    if not names:
        return pd.Index([""])
    index = pd.MultiIndex.from_tuples(levels, names=names)
    return index if len(names) > 1 else index.get_level_values(0)


def _codes(config: Config, column: pd.Series) -> np.ndarray:
    codes, found = pd.factorize(column)
    if column.name == "measure":
        known = {name: number for number, name in enumerate(config.measures)}
        wanted = [known.get(name, known.get(name.rpartition("[")[0], len(known))) for name in found]
    else:
        known = {level: number for number, level in enumerate(config.levels[column.name])}
        wanted = [known.get(level, len(known)) for level in found]
    return np.argsort(np.argsort(wanted, kind="stable"))[codes]
