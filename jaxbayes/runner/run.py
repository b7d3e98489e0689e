"""`run_study`: from a config to stored replications and their summary."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from jaxbayes.runner import config_reader, session
from jaxbayes.runner.execution.schedule import ProgressFn, no_progress
from jaxbayes.runner.result import StudyResult
from jaxbayes.runner.shards import Shard


def run_study(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    overrides: Mapping[str, Any] | None = None,
    data_dir: str | PathLike[str] | None = None,
    devices: int | None = None,
    cluster: str | None = None,
    shard: str | None = None,
    overwrite: bool = False,
    progress: ProgressFn = no_progress,
) -> StudyResult:
    """Run the study that a YAML config describes, or whatever of it is not yet in ``out``.

    Parameters
    ----------
    out
        The folder for the results.
    overrides
        New values for dotted keys of the config, such as ``{"grid.n": [10, 20]}``.
    data_dir
        The folder of the inputs that the config gives a ``source`` for.
    devices
        How many accelerators or CPU threads to use. It does not change any number.
    cluster
        The address of a Dask scheduler to run on.
    shard
        Such as ``"3/10"``: run one slice of the study, for `merge_shards` to join.
    overwrite
        Whether to discard the results in ``out`` and start again. Other files are left alone.
    progress
        Called with the phase, the work done and the work in all.
    """
    path, part = Path(config), Shard.parse(shard)
    settings = config_reader.load(path, overrides, data_dir)
    with session.opened(settings, path, Path(out), devices, cluster, overwrite, progress) as study:
        study.check(settings)
        return study.publish(study.run(part))
