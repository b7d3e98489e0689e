"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from jaxbayes.core.errors import InputError

ConfigFile = Annotated[Path, typer.Argument(help="The study's YAML file.")]
Results = Annotated[Path, typer.Argument(help="The output folder of a run.")]
MovedConfig = Annotated[
    Path | None, typer.Option("--config", help="The study's YAML file, if it has moved.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Seed = Annotated[int | None, typer.Option(help="Replace the config's seed.")]
Devices = Annotated[int | None, typer.Option(help="Accelerators or CPU threads. Default: all.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
DataDir = Annotated[
    Path | None, typer.Option(help="The folder of data that a study does not ship.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Discard earlier results in --out.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as grid.n=[10,20]."),
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="FACTOR=LEVEL", help="Pick cells, as in n=20. It may be repeated."),
]


def assignments(option: str, given: list[str] | None) -> dict[str, Any]:
    """Each ``KEY=VALUE``, with the value read as YAML."""
    from jaxbayes.runner.yaml_reader import parse

    values = {}
    for assignment in given or []:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"{option} needs KEY=VALUE, not {assignment!r}.")
        values[key.strip()] = parse(value, f"{option} {key}")
    return values


def overrides(settings: list[str] | None, seed: int | None) -> dict[str, Any]:
    """What ``--set`` and ``--seed`` change in a config."""
    return assignments("--set", settings) | ({} if seed is None else {"seed": seed})
