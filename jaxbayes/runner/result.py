"""What a study gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pandas.api.types import is_list_like

from jaxbayes.core.errors import InputError, check_choice, suggestion
from jaxbayes.runner.config import Config
from jaxbayes.runner.reports import charts, layout, phrases, spreadsheet_safe
from jaxbayes.runner.reports.latex import latex
from jaxbayes.runner.reports.markdown import markdown
from jaxbayes.runner.reports.terminal import text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_PANELS = 24


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult:
    """A study's stored replications, summarised.

    Each table begins with the *labels*: the factors, and ``method`` if the config names methods.

    Attributes
    ----------
    summary
        A row for each cell, method and ``measure``: its ``value`` and ``se``, the ``used``,
        ``unreliable`` and ``failed`` counts, and any verdict against a published value.
    counts
        A row for each cell and method: the replications ``requested``, ``completed``,
        ``failed`` and ``redone`` by the robust path, and the ``seconds`` that the method took
        on one worker, without compiling or simulating.
    failures
        A row for each cell, method and ``problem``: its ``count``, and the ``first``
        replication that had it.
    missing
        A row for each run of replications that is not yet stored: its ``first`` and ``last``.
    record
        The contents of ``run.json``.
    """

    config: Config
    summary: pd.DataFrame
    counts: pd.DataFrame
    failures: pd.DataFrame
    missing: pd.DataFrame
    record: dict[str, Any]
    folder: Path

    @property
    def complete(self) -> bool:
        """Whether every requested replication is stored."""
        return self.missing.empty

    def replications(self) -> pd.DataFrame:
        """The factors, ``replication`` and outputs of every replication, read from the folder."""
        return pd.read_parquet(self.folder / "replications")

    def tables(self, values: str | None = None) -> list[pd.DataFrame]:
        """Each table as the config lays it out, with its title in ``attrs["title"]``.

        The entries are text, such as ``0.940 ± 0.011``, unless ``values`` names a column of the
        summary, such as ``"value"`` or ``"se"``.
        """
        if values is not None:
            check_choice("column of the summary", values, self.summary.columns)
        frames = []
        for table, part in layout.split(self.config, self.summary):
            if values is None:
                pairs = map(phrases.estimate, part["value"], part["se"], strict=True)
                texts = [phrases.plus_minus(*pair) for pair in pairs]
                frames.append(layout.pivot(self.config, table, part, texts).fillna(""))
            else:
                frames.append(layout.pivot(self.config, table, part, part[values]))
        return frames

    def plot(
        self,
        measure: str | None = None,
        *,
        x: str | None = None,
        by: str | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> Figure:
        """One measure, with two Monte Carlo standard errors either side.

        Parameters
        ----------
        measure
            The default is the first. A vector's name stands for all its elements.
        x
            The label on the axis. The default is the numeric factor with most levels.
        by
            The label that gets a line for each level. The default is ``method``. Any other
            labels get a panel for each level.
        where
            The level, or the list of levels, to keep of each label that it names.
        """
        from jaxbayes.runner.reports import figures

        for name in [x, by, *(where or {})]:
            if name is not None:
                check_choice("factor", name, self.config.labels)
        if x is not None and x == by:
            raise InputError(f"x and by are both {x!r}. Give each a different factor.")
        summary = self.summary
        for name, levels in (where or {}).items():
            wanted, known = list(levels) if is_list_like(levels) else [levels], self.config.levels
            for level in wanted:
                if level not in known[name]:
                    choices = suggestion(level, map(str, known[name]))
                    raise InputError(f"where: {name} has no level {level!r}. {choices}")
            summary = summary[summary[name].isin(wanted)]
        name, rows = charts.chosen(summary, measure)
        chart = charts.chart(self.config, name, rows, max_panels=_MAX_PANELS, x=x, by=by)
        return figures.figure(chart)

    def to_csv(self) -> str:
        """The summary at full precision, as in ``summary.csv``."""
        return str(spreadsheet_safe(self.summary).to_csv(index=False, lineterminator="\n"))

    def to_markdown(self) -> str:
        """The tables and any failures, as Markdown."""
        return markdown(self)

    def to_latex(self) -> str:
        """The tables, with notes on verdicts and failures, as LaTeX that needs ``booktabs``."""
        return latex(self)

    def to_html(self) -> str:
        """The whole report, as in ``report.html``."""
        from jaxbayes.runner.reports import page

        return page.report(self)

    def _repr_html_(self) -> str:
        from jaxbayes.runner.reports import page

        return page.fragment(self)

    def __repr__(self) -> str:
        return text(self)
