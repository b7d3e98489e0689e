"""The commands that help to write a study."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import jaxbayes as jb
from jaxbayes.cli import output
from jaxbayes.cli.options import AsJson

app = typer.Typer()


@app.command()
def new(
    name: Annotated[Path, typer.Argument(help="Writes NAME.py and NAME.yaml.")],
    source: Annotated[str | None, typer.Option("--from", help="A bundled study to copy.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a working study to edit, or copy a bundled one."""
    paths = jb.new_study(name, source)
    if as_json:
        output.print_json({"files": list(map(str, paths))})
        return
    config = next(path for path in paths if path.suffix == ".yaml")
    print(
        f"Wrote {', '.join(map(str, paths))}. To run it:\n  jaxbayes run {shlex.quote(str(config))}"
    )


@app.command("list")
def list_studies(as_json: AsJson = False) -> None:
    """List the bundled studies."""
    from jaxbayes.runner import bundled, config_reader

    titles = {name: config_reader.load(path).title for name, path in bundled.configs().items()}
    if as_json:
        output.print_json({"studies": [{"name": name, "title": titles[name]} for name in titles]})
    else:
        width = max(map(len, titles))
        print("\n".join(f"{name:<{width}}  {title}" for name, title in titles.items()))


@app.command()
def schema(as_json: AsJson = True) -> None:
    """Print the JSON Schema of a study's config."""
    output.print_json(jb.config_schema())
