"""`run_study`: from a config to stored replications and a summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from jaxbayes.core.devices import Workers
from jaxbayes.core.errors import InputError, suggestion
from jaxbayes.core.text import element_names
from jaxbayes.runner import config as configs
from jaxbayes.runner import execute, measures, plan, report, study, verdicts
from jaxbayes.runner.store import Store


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult:
    """A finished study.

    Attributes
    ----------
    summary
        A row for each cell, method and measure: its ``value`` and ``se``, the ``used``,
        ``unreliable`` and ``failed`` counts, and any verdict against a published value.
    """

    config: configs.Config
    summary: pd.DataFrame
    folder: Path

    def replications(self) -> pd.DataFrame:
        """The factors, ``replication`` and outputs of every replication, read from the folder."""
        return pd.read_parquet(self.folder / "replications")

    def __repr__(self) -> str:
        return report.text(self.config, self.summary)


def run_study(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    overrides: Mapping[str, Any] | None = None,
    devices: int | None = None,
    overwrite: bool = False,
    progress: execute.ProgressFn = lambda phase, done, total: None,
) -> StudyResult:
    """Run the study that a YAML config describes.

    Parameters
    ----------
    out
        The folder for the results.
    overrides
        New values for dotted keys of the config, such as ``{"grid.n": [10, 20]}``.
    devices
        How many accelerators or CPU threads to use. It does not change any number.
    overwrite
        Whether to replace results that are already in ``out``. Other files are left alone.
    progress
        Called with the phase, the work done and the work in all.
    """
    path = Path(config)
    settings = configs.load(path, overrides or {})
    store = Store(Path(out), overwrite=overwrite)
    rows = []
    with Workers(devices) as workers:
        progress("Checking", 0, 1)
        cells = plan.make_cells(settings, study.load(settings, path.parent))
        execute.try_plain_methods(cells, workers, progress)
        _check_measures(settings, cells, path)
        progress("Checking", 1, 1)
        store.begin(settings, cells, len(workers.devices))
        execute.compile_stages(cells, workers, progress)
        for cell, outputs in execute.run_cells(cells, settings.replications, workers, progress):
            store.add(cell, outputs)
            for method, values in outputs.items():
                labels = cell.factors | ({"method": method} if settings.methods else {})
                rows += [labels | row for row in measures.summarise(settings.measures, values)]
    summary = pd.DataFrame(rows)
    if settings.published:
        summary = verdicts.judge(settings, summary)
    store.finish(summary)
    return StudyResult(settings, summary, store.folder)


def _check_measures(config: configs.Config, cells: list[plan.Cell], path: Path) -> None:
    """Each measure must be of some output, and each published value of some measure."""
    results = [stage.result for stage in plan.method_stages(cells)]
    outputs = dict.fromkeys(name for result in results for name in result)
    for name, measure in config.measures.items():
        if measure.of not in outputs:
            raise InputError(
                f"{path}: measures.{name}.of: no method returns {measure.of!r}. "
                f"{suggestion(measure.of, outputs)}"
            )
        for result in results:
            if measure.among and measure.of in result:
                flags = [key for key, x in result.items() if x.dtype == bool and not x.shape]
                if measure.among not in flags:
                    raise InputError(
                        f"{path}: measures.{name}.among must name an output that is one true or "
                        f"false value. {suggestion(measure.among, flags)}"
                    )
    labels = dict.fromkeys(
        label
        for result in results
        for name, measure in measures.applicable(config.measures, result).items()
        for label in element_names(name, result[measure.of].shape)
    )
    for number, entry in enumerate(config.published):
        if entry.measure not in labels:
            raise InputError(
                f"{path}: published.{number}.measure: unknown name {entry.measure!r}. "
                f"{suggestion(entry.measure, labels)}"
            )
