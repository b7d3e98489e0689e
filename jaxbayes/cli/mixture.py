"""The command that fits mixtures to a file."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
lazy import pandas as pd

from jaxbayes.cli import files, output
from jaxbayes.cli.options import AsJson
from jaxbayes.core.errors import InputError, ReliabilityWarning

if TYPE_CHECKING:
    from jaxbayes.data import Table
    from jaxbayes.methods.mixtures import Components, Selection

app = typer.Typer()


@app.command()
def mixture(
    file: files.DataFile,
    column: Annotated[
        list[str] | None,
        typer.Option(help="A column to fit. Repeat it, or use commas, for several."),
    ] = None,
    criteria: Annotated[
        str | None,
        typer.Option(help="From bic,aic,icl,dic,uip,posterior,bic2. Default: those that suit."),
    ] = None,
    max_components: Annotated[int | None, typer.Option(help="Default: 7.")] = None,
    family: Annotated[str, typer.Option(help="normal or weibull.")] = "normal",
    covariance: Annotated[
        str, typer.Option(help="full, tied (equal variances), diagonal or spherical.")
    ] = "full",
    censored: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="1 where a Weibull time is censored.")
    ] = None,
    event: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The reverse: 1 where it is observed.")
    ] = None,
    regularised: Annotated[
        bool, typer.Option("--regularised", help="Fit under a weak prior.")
    ] = False,
    num_particles: Annotated[
        int | None, typer.Option(help="For dic, uip and posterior. More give smaller errors.")
    ] = None,
    components: Annotated[
        int | None, typer.Option(help="The size to describe. Default: the first criterion's.")
    ] = None,
    intervals: Annotated[
        bool | None,
        typer.Option(
            "--intervals/--no-intervals",
            help="Describe the posterior, not the EM fit. Default: with the posterior criterion.",
        ),
    ] = None,
    plot: files.Plot = None,
    memberships: Annotated[
        Path | None, typer.Option(help="Write each row's component to this CSV file.")
    ] = None,
    predict: Annotated[Path | None, typer.Option(help="A file of new rows to predict.")] = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Choose the number of components of a mixture, and describe them."""
    from jaxbayes.data import read_table
    from jaxbayes.methods import mixtures

    if censored and event:
        raise InputError("Give --censored or --event, not both.")
    files.check_outputs(plot, [memberships], [file, predict])
    flags = [name for name in (censored, event) if name]
    with files.reading():
        table = read_table(file, sheet=sheet, decimal=decimal)
        names = _columns(table, column or [], flags)
        chosen = table.select(names, flags=flags)
        new = read_table(predict, decimal=decimal).select(names) if predict else None
    notes = [*chosen.notes, *(f"{predict}: {note}" for note in (new.notes if new else ()))]
    for note in notes:
        output.say(note)
    files.keep_compilations()
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        found = mixtures.select(
            chosen.frame[names],
            max_components=max_components,
            criteria=None if criteria is None else criteria.replace(",", " ").split(),
            family=family.lower(),
            covariance=covariance.lower(),
            censored=chosen.frame[flags[0]] != bool(event) if flags else None,
            regularised=regularised,
            num_particles=num_particles,
            seed=seed,
            progress=lambda step: output.say(f"{step}..."),
        )
        draws = "posterior" in found.scores if intervals is None else intervals
        if draws:
            output.say("Drawing the components' posterior...")
        best = found.sample(components, seed=seed) if draws else found.fit(components)
    predictions = _predictions(best, new.frame) if new else None
    if as_json:
        for warning in (*found.warnings, *best.warnings):
            output.say(warning)
        counts = {"columns": names, "rows": len(chosen.frame), "dropped": chosen.num_dropped}
        output.print_json(counts | _document(found, best, predictions, notes))
    else:
        print(f"{len(chosen.frame):,} rows of {', '.join(names)}\n\n{found}\n\n{best}")
        if predictions is not None:
            print(f"\n{predictions.to_string(index=False, float_format='{:.4g}'.format)}")
    if memberships:
        _memberships(best, None, chosen.frame.index).to_csv(memberships, index=False)
    if plot:
        with files.drawing(plot, (7, 7)) as figure:
            above, below = figure.subplots(2, height_ratios=[3, 2])
            best.plot(ax=above)
            found.plot(below)


def _columns(table: Table, given: list[str], flags: list[str]) -> list[str]:
    """The file's spelling of each name. With none given, its only numeric column."""
    if given:
        parts = (part for x in given for part in ([x] if x in table.names else x.split(",")))
        return [table.resolve(part) for part in parts]
    others = [table.resolve(name) for name in flags]
    numeric = [name for name in table.numeric_names() if name not in others]
    if len(table.names) > 1 and len(numeric) != 1:
        raise InputError(f"Name what to fit with --column: {', '.join(numeric or table.names)}.")
    return numeric or list(table.names)


def _memberships(best: Components, x: Any, rows: Any) -> pd.DataFrame:
    shares = best.memberships(x)
    columns = {f"probability_{number}": share for number, share in enumerate(shares.T, 1)}
    return pd.DataFrame({"row": rows, "component": shares.argmax(axis=1) + 1} | columns)


def _predictions(best: Components, new: pd.DataFrame) -> pd.DataFrame:
    return _memberships(best, new, new.index).join(best.predict(new), on="row")


def _document(
    found: Selection, best: Components, predictions: Any, notes: list[str]
) -> dict[str, Any]:
    document = {
        "selected": found.selected,
        "scores": output.records(found.summary().reset_index()),
        "components": best.num_components,
        "parameters": output.records(best.summary().reset_index()),
        "reliable": found.reliable and best.reliable,
        "warnings": [*found.warnings, *best.warnings],
        "notes": [*notes, *found.notes, *best.notes],
    }
    return document | ({} if predictions is None else {"predictions": output.records(predictions)})
