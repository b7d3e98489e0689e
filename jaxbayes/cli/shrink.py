"""The command that shrinks a file's estimates."""

from pathlib import Path
from typing import Annotated

import typer

from jaxbayes.cli import files, output
from jaxbayes.cli.options import AsJson
from jaxbayes.core.errors import InputError

app = typer.Typer()


@app.command()
def shrink(
    file: files.DataFile,
    estimate: Annotated[
        str, typer.Option("--estimate", "--column", help="The column of estimates.")
    ] = "estimate",
    se: Annotated[str, typer.Option(help="The column of their standard errors.")] = "se",
    label: Annotated[str | None, typer.Option(help="A column of names. Default: the row.")] = None,
    toward: Annotated[float | None, typer.Option(help="Default: an estimated mean.")] = None,
    level: Annotated[float, typer.Option(help="The intervals' probability.")] = 0.95,
    plot: files.Plot = None,
    out: Annotated[Path | None, typer.Option(help="Write every row to this CSV file.")] = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Shrink a column of estimates with their standard errors toward each other."""
    from jaxbayes.data import read_table
    from jaxbayes.methods import shrinkage

    files.check_outputs(plot, [out], [file])
    with files.reading():
        table = read_table(file, sheet=sheet, decimal=decimal)
        if table.resolve(estimate) == table.resolve(se):
            raise InputError("--estimate and --se must name different columns.")
        chosen = table.select([estimate, se], labels=[label] if label else [])
    for note in chosen.notes:
        output.say(note)
    files.keep_compilations()
    frame = chosen.frame
    labels = frame[label].astype(str) if label else [f"row {number}" for number in frame.index]
    found = shrinkage.shrink(frame[estimate], frame[se], toward=toward, labels=labels, level=level)
    rows = found.summary().reset_index(names="label")
    if as_json:
        shared = {"centre": float(found.posterior.centre), "tau": float(found.posterior.tau)}
        read = {"dropped": chosen.num_dropped, "notes": chosen.notes}
        output.print_json({"estimates": output.records(rows)} | shared | read)
    else:
        print(found)
    if out:
        from jaxbayes.runner.reports import spreadsheet_safe

        spreadsheet_safe(rows).to_csv(out, index=False)
    if plot:
        with files.drawing(plot, found.figure_size) as figure:
            found.plot(figure.subplots())
