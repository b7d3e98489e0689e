"""Results that show as a table with remarks beneath, in a terminal or a notebook."""

import html
import math
from collections.abc import Mapping
from typing import Any

lazy import pandas as pd

from jaxbayes.core.text import printable

_FORMATS = {
    "log_z": ".4f",
    "log_bf": ".4f",
    "value": ".2f",
    "difference": ".2f",
    "inclusion": ".4f",
}


class Tabular:
    """Gives a result its two printed forms."""

    def summary(self) -> pd.DataFrame:
        """The table."""
        raise NotImplementedError

    def _remarks(self) -> tuple[str, ...]:
        raise NotImplementedError

    def _shown(self) -> pd.DataFrame:
        return self.summary()

    def _as_text(self) -> pd.DataFrame:
        return self._shown().apply(lambda column: column.map(lambda x: _cell(column.name, x)))

    def _printable(self) -> pd.DataFrame:
        return self._as_text().rename(index=printable, columns=printable)

    def __repr__(self) -> str:
        return "\n".join([self._printable().to_string(), *self._remarks()])

    def _repr_html_(self) -> str:
        remarks = "".join(f"<p>{html.escape(text)}</p>" for text in self._remarks())
        # The classes keep a notebook from reading the text between two dollar signs as TeX.
        table = self._printable().to_html(escape=True, border=0)
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{remarks}</div>'


def from_rows(rows: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """A table with a row for each name."""
    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), tupleize_cols=False))


def _cell(column: str, value: Any) -> str:
    if not isinstance(value, float):
        return printable(value)
    if column.endswith("se"):
        return "-" if math.isnan(value) else format(value, ".2g" if value < 10 else ".0f")
    return format(value, _FORMATS.get(column, ".4g"))
