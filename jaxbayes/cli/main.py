"""Parse the command line, call one library function and print its result."""

import io
import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jaxbayes.core.errors import InputError

if TYPE_CHECKING:
    from jaxbayes.runner.run import StudyResult

app = typer.Typer(
    help="Bayesian model comparison and simulation studies in JAX.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Seed = Annotated[int | None, typer.Option(help="Replace the config's seed.")]
Devices = Annotated[int | None, typer.Option(help="Accelerators or CPU threads. Default: all.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in --out.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as grid.n=[10,20]."),
]


@app.command()
def run(
    config: Annotated[Path, typer.Argument(help="The study's YAML file.")],
    out: Annotated[Path | None, typer.Option(help="Default: results/<config name>.")] = None,
    settings: Settings = None,
    seed: Seed = None,
    devices: Devices = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run a simulation study."""
    out = out or Path("results") / config.stem
    result = _run(config, out, _overrides(settings, seed), devices, overwrite)
    print(f"Results are in {out}", file=sys.stderr)
    print(_dumps({"out": str(out), "cells": _cells(result)}) if as_json else result)


@app.command()
def reproduce(
    name: Annotated[str | None, typer.Argument(help="A study from `jaxbayes list`.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Run every bundled study.")] = False,
    out: Annotated[Path | None, typer.Option(help="Keep the results in this folder.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Use fewer replications.")] = False,
    settings: Settings = None,
    seed: Seed = None,
    devices: Devices = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run a bundled study, and compare it with the published values."""
    from jaxbayes.runner import bundled, config

    if every == (name is not None):
        raise InputError("Give either a study's name or --all. `jaxbayes list` shows the names.")
    paths = bundled.configs() if name is None else {name: bundled.config_path(name)}
    cells = []
    for study, path in paths.items():
        overrides = _overrides(settings, seed)
        if quick and (count := config.load(path, {}).quick_replications):
            overrides.setdefault("replications", count)
        with tempfile.TemporaryDirectory() as scratch:
            folder = (out or Path(scratch)) / (study if every else "")
            result = _run(path, folder, overrides, devices, overwrite)
        cells += [{"study": study} | cell for cell in _cells(result)]
        if not as_json:
            print(result)
    if as_json:
        print(_dumps({"cells": cells}))


@app.command("list")
def list_studies(as_json: AsJson = False) -> None:
    """List the bundled studies."""
    from jaxbayes.runner import bundled, config

    titles = {name: config.load(path, {}).title for name, path in bundled.configs().items()}
    if as_json:
        print(_dumps({"studies": [{"name": name, "title": titles[name]} for name in titles]}))
    else:
        width = max(map(len, titles))
        print("\n".join(f"{name:<{width}}  {title}" for name, title in titles.items()))


def main() -> None:
    """Exit 0 on success, 2 on bad input and 1 on any other failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="jaxbayes")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _overrides(settings: list[str] | None, seed: int | None) -> dict[str, Any]:
    from jaxbayes.runner.yaml_reader import parse

    overrides = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set needs KEY=VALUE, such as replications=100, not {setting!r}.")
        overrides[key.strip()] = parse(value, f"--set {key}")
    return overrides if seed is None else overrides | {"seed": seed}


def _run(
    config: Path, out: Path, overrides: dict[str, Any], devices: int | None, overwrite: bool
) -> "StudyResult":
    from jaxbayes.cli.progress import progress_display
    from jaxbayes.runner.run import run_study

    # Whatever a study prints must not end up inside the table or the JSON.
    with redirect_stdout(sys.stderr), progress_display() as progress:
        return run_study(
            config,
            out,
            overrides=overrides,
            devices=devices,
            overwrite=overwrite,
            progress=progress,
        )


def _cells(result: "StudyResult") -> list[dict[str, Any]]:
    from jaxbayes.runner import report

    return report.as_json(result.config, result.summary)


def _dumps(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=2, allow_nan=False)
