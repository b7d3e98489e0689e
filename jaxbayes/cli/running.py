"""The commands that run studies."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

import jaxbayes as jb
from jaxbayes.cli import output
from jaxbayes.cli.options import (
    AsJson,
    Cluster,
    ConfigFile,
    DataDir,
    Devices,
    Overwrite,
    Seed,
    Settings,
    overrides,
)
from jaxbayes.core.errors import InputError

app = typer.Typer()
RESULTS = Path("results")


@app.command()
def run(
    config: ConfigFile,
    out: Annotated[Path | None, typer.Option(help="Default: results/<config name>.")] = None,
    settings: Settings = None,
    seed: Seed = None,
    data_dir: DataDir = None,
    devices: Devices = None,
    cluster: Cluster = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Run slice I of N.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check and time it.")] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run a simulation study, or resume it."""
    from jaxbayes.runner.shards import Shard

    suffix = "" if shard is None else "-shard-{}-of-{}".format(*Shard.parse(shard))
    out = out or RESULTS / f"{config.stem}{suffix}"
    with output.working() as progress:
        result = (jb.dry_run if dry_run else jb.run_study)(
            config,
            out,
            overrides=overrides(settings, seed),
            data_dir=data_dir,
            devices=devices,
            cluster=cluster,
            shard=shard,
            overwrite=overwrite,
            progress=progress,
        )
    if isinstance(result, jb.StudyResult):
        output.say(f"Results are in {out}")
        output.show(result, as_json)
    elif as_json:
        output.print_json(vars(result) | {"work": output.records(result.work)})
    else:
        print(result)


@app.command()
def reproduce(
    name: Annotated[str | None, typer.Argument(help="A study from `jaxbayes list`.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Run every bundled study.")] = False,
    out: Annotated[Path | None, typer.Option(help="Keep the results in this folder.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Use fewer replications.")] = False,
    settings: Settings = None,
    seed: Seed = None,
    data_dir: DataDir = None,
    devices: Devices = None,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run a bundled study, and compare it with the published values."""
    from jaxbayes.runner import bundled, config_reader, needs, reports

    if every == (name is not None):
        raise InputError("Give either a study's name or --all. `jaxbayes list` shows the names.")
    paths = bundled.configs() if name is None else {name: bundled.config_path(name)}
    cells: list[dict[str, Any]] = []
    for study, path in paths.items():
        changes = overrides(settings, seed)
        config = config_reader.load(path, changes, data_dir)
        if note := needs.lacking(config, path.parent):
            unjudged = reports.as_json(config, needs.summary(config, note))
            cells += [{"study": study} | cell for cell in unjudged]
            if as_json:
                output.say(f"{study}: {note}")
            else:
                print(needs.text(config, note))
            continue
        if quick and config.quick_replications:
            changes.setdefault("replications", config.quick_replications)
        with tempfile.TemporaryDirectory() as scratch, output.working() as progress:
            result = jb.run_study(
                path,
                (out or Path(scratch)) / (study if every else ""),
                overrides=changes,
                data_dir=data_dir,
                devices=devices,
                cluster=cluster,
                overwrite=overwrite,
                progress=progress,
            )
        cells += [{"study": study} | cell for cell in output.cells(result)]
        if not as_json:
            print(result)
    if as_json:
        output.print_json({"cells": cells})


@app.command()
def solve(
    config: ConfigFile,
    factor: Annotated[str, typer.Option(help="The factor to solve for, such as n.")],
    measure: Annotated[str, typer.Option(help="A measure that is monotone in the factor.")],
    goal: Annotated[float, typer.Option(help="The value that the measure should reach.")],
    between: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="LOW HIGH", help="Default: the range of the factor's levels."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: results/<config name>-solve.")] = None,
    settings: Settings = None,
    seed: Seed = None,
    data_dir: DataDir = None,
    devices: Devices = None,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Find the level of a factor at which a measure reaches a goal."""
    from jaxbayes.core.text import with_error
    from jaxbayes.runner.yaml_reader import parse

    out = out or RESULTS / f"{config.stem}-solve"
    with output.working() as progress:
        table = jb.solve_study(
            config,
            out,
            factor=factor,
            measure=measure,
            goal=goal,
            between=between and (parse(between[0], "--between"), parse(between[1], "--between")),
            overrides=overrides(settings, seed),
            data_dir=data_dir,
            devices=devices,
            cluster=cluster,
            overwrite=overwrite,
            progress=progress,
        )
    output.say(f"The levels that were tried are in {out}")
    if as_json:
        output.print_json({"out": str(out), "solutions": output.records(table)})
        return
    table["value"] = [
        row["note"] or with_error(row["value"], row["se"]) for _, row in table.iterrows()
    ]
    print(table.drop(columns=["se", "note"]).to_string(index=False))
