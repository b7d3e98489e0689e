"""``jaxbayes test``: exact tests on counts."""

from dataclasses import replace
from typing import Annotated

import typer

from jaxbayes.cli import files, tallies
from jaxbayes.cli.options import AsJson
from jaxbayes.cli.tallies import SETTINGS, Columns, Given, Label, Out

app = typer.Typer(name="test", help="Exact tests on counts.", no_args_is_help=True)


@app.command(context_settings=SETTINGS)
def equal(
    given: Given,
    column: Columns = None,
    label: Label = None,
    median: Annotated[float, typer.Option(help="The prior median of the flattening weight.")] = 1.0,
    scale: Annotated[float, typer.Option(help="The prior scale of its log.")] = 1.0,
    out: Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Are the categories equally likely? A file has a table in each row, or in one column."""
    from jaxbayes.methods import counts

    read = tallies.read(given, (), column, label, out, sheet, decimal)
    is_lone = len(read.names) == 1
    with read.by_row():
        found = counts.good_test(
            read.values[:, 0] if is_lone else read.table, median=median, scale=scale
        )
    found = replace(found, labels=None if is_lone else read.labels)
    tallies.show(found, as_json, out, probabilities=found.probabilities.tolist())


@app.command(context_settings=SETTINGS)
def homogeneity(
    given: Given,
    column: Columns = None,
    label: Label = None,
    out: Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Are two rates equal? Give x successes, nx trials, y successes and ny trials."""
    from jaxbayes.methods import counts

    read = tallies.read(given, ("x", "nx", "y", "ny"), column, label, out, sheet, decimal)
    with read.by_row():
        found = counts.homogeneity(*read.table.T)
    tallies.show(replace(found, labels=read.labels), as_json, out)


@app.command("hardy-weinberg", context_settings=SETTINGS)
def hardy_weinberg(
    given: Given,
    column: Columns = None,
    label: Label = None,
    prior: Annotated[
        str, typer.Option(help="reference, reference-beta or dirichlet.")
    ] = "reference",
    out: Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Is a locus in equilibrium? Give AA, Aa and aa, with the heterozygotes in the middle."""
    from jaxbayes.methods import counts

    read = tallies.read(given, ("AA", "Aa", "aa"), column, label, out, sheet, decimal)
    first, mixed, second = read.table.T
    with read.by_row():
        found = counts.hardy_weinberg(n_AA=first, n_Aa=mixed, n_aa=second, prior=prior)
    tallies.show(replace(found, labels=read.labels), as_json, out)


@app.command(context_settings=SETTINGS)
def population(
    given: Annotated[list[str], typer.Argument(metavar="COUNTS", help="The sample's counts.")],
    size: Annotated[int, typer.Option(help="The population's size.")],
    total: Annotated[
        int | None, typer.Option(help="Test this total of the first category.")
    ] = None,
    prior: Annotated[float, typer.Option(help="Each category's Dirichlet weight.")] = 1.0,
    as_json: AsJson = False,
) -> None:
    """Has a candidate won, or will there be a run-off? From a sample of a finite population."""
    from jaxbayes.methods import counts

    found = counts.finite_population(tallies.numbers("The counts", given), size, prior=prior)
    answers = {"runoff": found.runoff}
    if total is not None:
        answers |= {"at_most": found.at_most(total), "e_value": found.e_value(total)}
    tallies.show(
        found, as_json, None, **{name: answer._asdict() for name, answer in answers.items()}
    )
    if total is not None and not as_json:
        for name, text in [
            ("at_most", "The probability of at most"),
            ("e_value", "The e-value of"),
        ]:
            finite, infinite = answers[name]
            print(f"{text} {total:,}: {finite:.4g}, or {infinite:.4g} in an infinite population.")


@app.command(context_settings=SETTINGS)
def bounds(
    given: Annotated[list[str], typer.Argument(metavar="COUNTS", help="The counts so far.")],
    payoffs: Annotated[str | None, typer.Option(help="Each category's, such as 1,1,0.")] = None,
    s: Annotated[float, typer.Option(help="The most weight that a prior may have.")] = 2.0,
    as_json: AsJson = False,
) -> None:
    """Lower and upper probabilities for the next observation, or bounds on what it pays."""
    from jaxbayes.methods import counts

    gamble = None if payoffs is None else tallies.numbers("--payoffs", [payoffs])
    tallies.show(
        counts.predictive_bounds(tallies.numbers("The counts", given), gamble, s=s), as_json
    )
