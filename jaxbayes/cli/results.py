"""The commands that work on a folder of results."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import jaxbayes as jb
from jaxbayes.cli import output
from jaxbayes.cli.options import (
    AsJson,
    MovedConfig,
    Overwrite,
    Results,
    Settings,
    Where,
    assignments,
)
from jaxbayes.cli.running import RESULTS
from jaxbayes.core.errors import InputError

app = typer.Typer()


class Format(StrEnum):
    text = "text"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"
    html = "html"


@app.command()
def report(
    folder: Results,
    form: Annotated[Format, typer.Option("--format", help="How to print it.")] = Format.text,
    config: Annotated[
        Path | None, typer.Option(help="Take the measures and tables from this YAML file.")
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Summarise stored results again, perhaps with other measures."""
    with output.working():
        result = jb.report_study(folder, config=config, overrides=assignments("--set", settings))
    if as_json or form is Format.text:
        output.show(result, as_json)
    else:
        print(getattr(result, f"to_{form}")().rstrip("\n"))


@app.command()
def merge(
    folders: Annotated[list[Path], typer.Argument(help="The shards' output folders.")],
    out: Annotated[Path | None, typer.Option(help="Default: results/<config name>.")] = None,
    config: MovedConfig = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Check and join the shards of a study, and list what is missing."""
    from jaxbayes.runner.stored import StoredRun

    out = out or RESULTS / StoredRun(folders[0], config).config_path.stem
    with output.working():
        result = jb.merge_shards(folders, out, config=config, overwrite=overwrite)
    output.say(f"Results are in {out}")
    output.show(result, as_json)
    if not result.complete:
        counts = result.record["counts"]
        raise InputError(
            f"{counts['requested'] - counts['completed']:,} of {counts['requested']:,} analyses "
            f"are missing. Merge the other shards too, or run the study with --out {out}."
        )


@app.command()
def replay(
    folder: Results,
    replication: Annotated[int, typer.Option(help="Its number, from 0.")],
    where: Where = None,
    method: Annotated[str | None, typer.Option(help="Default: all.")] = None,
    config: MovedConfig = None,
    as_json: AsJson = False,
) -> None:
    """Run one replication again, eagerly, to debug it."""
    chosen = assignments("--where", where) | ({} if method is None else {"method": method})
    with output.working():
        result = jb.replay(folder, replication, where=chosen, config=config)
    if as_json:
        output.print_json({"replication": replication, "outputs": output.records(result.outputs)})
    else:
        print(result)


@app.command()
def export(
    folder: Results,
    out: Annotated[Path | None, typer.Option(help="Default: data, inside that folder.")] = None,
    where: Where = None,
    form: Annotated[str, typer.Option("--format", help="csv or parquet.")] = "csv",
    config: MovedConfig = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier files.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a run's simulated data sets, for methods in other languages."""
    out = out or folder / "data"
    with output.working() as progress:
        index = jb.export_data(
            folder,
            out,
            where=assignments("--where", where),
            format=form,
            config=config,
            overwrite=overwrite,
            progress=progress,
        )
    output.say(f"The data are in {out}")
    if as_json:
        output.print_json({"out": str(out), "cells": output.records(index)})
    else:
        print(index.to_string(index=False, na_rep="", max_rows=60))
