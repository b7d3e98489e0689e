"""Results with a few figures for each of many tables, and the batching that computes them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import jax
import numpy as np
lazy import pandas as pd

from jaxbayes.core.devices import Workers
from jaxbayes.core.text import printable
from jaxbayes.inference.tables import Tabular

_ROWS_SHOWN = 30


@dataclass(frozen=True, repr=False, eq=False)
class Figures(Tabular):
    """A subclass's positional fields are its columns: arrays of one shape, or single numbers."""

    _: KW_ONLY
    notes: tuple[str, ...] = ()
    labels: Any = None

    def summary(self) -> pd.DataFrame:
        """A row for each table."""
        names = [each.name for each in fields(self) if not each.kw_only]
        return pd.DataFrame({name: np.ravel(getattr(self, name)) for name in names}, self.labels)

    def _shown(self) -> pd.DataFrame:
        return self.summary().head(_ROWS_SHOWN)

    def _as_text(self) -> pd.DataFrame:
        texts = super()._as_text()
        is_lone = len(texts) == 1 and self.labels is None
        return texts.T.set_axis([""], axis=1) if is_lone else texts

    def _remarks(self) -> tuple[str, ...]:
        rest = len(self.summary()) - _ROWS_SHOWN
        return (
            *([f"... and {rest:,} more rows."] if rest > 0 else []),
            *map(printable, self.notes),
        )


def over_rows(fn: Callable[..., Any], *columns: np.ndarray, width: int = 1024) -> Any:
    """``fn`` of each distinct row of some arrays of one shape, on all cores.

    ``fn`` takes up to ``width`` rows, as columns ``(rows, 1)``, and gives a tree of arrays with one
    number for each. Those come back in the shape of the arrays.
    """
    rows = np.column_stack([np.ravel(x) for x in columns])
    order = np.lexsort(rows.T[::-1])
    is_new = np.append(True, (np.diff(rows[order], axis=0) != 0).any(axis=1))
    places = np.empty(len(rows), int)
    places[order] = np.cumsum(is_new) - 1
    found = in_parts(lambda part: fn(*part.T[..., None]), rows[order[is_new]], width)
    return jax.tree.map(lambda x: x.ravel()[places].reshape(np.shape(columns[0]))[()], found)


def in_parts(fn: Callable[[np.ndarray], Any], rows: np.ndarray, width: int) -> Any:
    """``fn`` of up to ``width`` rows at a time, on all cores, with the results joined."""
    parts = np.split(rows, range(width, len(rows), width))
    if len(parts) == 1:
        return jax.tree.map(np.asarray, fn(rows))
    with Workers() as workers:
        futures = [workers.submit(slot, fn, part) for slot, part in enumerate(parts)]
        return jax.tree.map(lambda *x: np.concatenate(x), *(each.result() for each in futures))
