"""``jaxbayes estimate``: smoothed counts, and posteriors under objective priors."""

import warnings
from dataclasses import replace
from typing import Annotated

import typer
lazy import pandas as pd

from jaxbayes.cli import files, tallies
from jaxbayes.cli.options import AsJson
from jaxbayes.cli.tallies import SETTINGS, Columns, Given, Label, Level, Out
from jaxbayes.core.errors import ReliabilityWarning

app = typer.Typer(
    name="estimate",
    help="Smooth counts, and estimate under objective priors.",
    no_args_is_help=True,
)


@app.command(context_settings=SETTINGS)
def rates(
    given: Given,
    column: Columns = None,
    label: Label = None,
    prior: Annotated[
        str, typer.Option(help="Of the log precision: cauchy or logistic.")
    ] = "cauchy",
    out: Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Smooth rates toward each other, from their successes and trials."""
    from jaxbayes.methods import counts

    read = tallies.read(given, ("successes", "trials"), column, label, out, sheet, decimal)
    with read.by_row():
        found = counts.smooth_rates(*read.table.T, prior=prior)
    mode = {"eta": found.eta, "precision": found.precision}
    tallies.show(replace(found, labels=read.labels), as_json, out, **mode)


@app.command()
def table(
    file: files.DataFile,
    column: Columns = None,
    label: Label = None,
    model: Annotated[str, typer.Option(help="independence or uniform.")] = "independence",
    out: Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Smooth a two-way table of counts toward a log-linear fit."""
    from jaxbayes.methods import counts

    read = tallies.read(
        [str(file.absolute())], (), column, label, out, sheet, decimal, is_whole=True
    )
    with read.by_row():
        found = counts.smooth_table(read.values, model)
    labels = [f"{row}, {name}" for row in read.labels or () for name in read.names]
    tallies.show(replace(found, labels=labels), as_json, out, alpha=found.alpha)


@app.command("odds-ratios")
def odds_ratios(
    file: files.DataFile,
    column: Columns = None,
    label: Label = None,
    level: Level = 0.95,
    out: Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Smooth the log odds ratios of x successes in nx trials against y in ny."""
    from jaxbayes.methods import counts

    roles = "x", "nx", "y", "ny"
    read = tallies.read([str(file.absolute())], roles, column, label, out, sheet, decimal)
    files.keep_compilations()
    with read.by_row():
        found = counts.smooth_odds_ratios(*read.values.T, level=level)
    tallies.show(replace(found, labels=read.labels), as_json, out, mu=found.mu, tau=found.tau)


@app.command(context_settings=SETTINGS)
def prevalence(
    given: Given,
    p: Annotated[float, typer.Option(help="The share who say yes to the unrelated question.")],
    p_sensitive: Annotated[float, typer.Option(help="The chance of the sensitive one.")] = 0.5,
    prior: Annotated[str, typer.Option(help="latent or jeffreys.")] = "latent",
    column: Columns = None,
    label: Label = None,
    level: Level = 0.95,
    out: Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """A sensitive prevalence, from yes answers out of n in a randomised-response survey."""
    from jaxbayes.methods import objective

    read = tallies.read(given, ("yes", "n"), column, label, out, sheet, decimal)
    yes, n = read.table.T
    with read.by_row():
        found = objective.randomised_response(
            yes, n, p, prior=prior, p_sensitive=p_sensitive, level=level
        )
    tallies.show(replace(found, labels=read.labels), as_json, out)


@app.command()
def normal(
    file: files.DataFile,
    column: Columns = None,
    prior: Annotated[str, typer.Option(help="Such as right-haar or jeffreys.")] = "right-haar",
    level: Level = 0.95,
    out: Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """The parameters of a multivariate normal, many with intervals of exact coverage."""
    from jaxbayes.methods import objective

    read = tallies.read([str(file.absolute())], (), column, None, out, sheet, decimal)
    rows = pd.DataFrame(read.values, columns=read.names)
    tallies.show(
        objective.normal_posterior(rows, prior=prior, level=level, seed=seed), as_json, out
    )


@app.command()
def mean(
    file: files.DataFile,
    column: Columns = None,
    prior: Annotated[str, typer.Option(help="reference or flat.")] = "reference",
    level: Level = 0.95,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Columns' means with no model of their distribution, by the empirical likelihood."""
    from jaxbayes.methods import objective

    read = tallies.read([str(file.absolute())], (), column, None, None, sheet, decimal)
    files.keep_compilations()
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        found = objective.empirical_posterior(
            objective.mean,
            read.values,
            read.values.mean(axis=0),
            prior=prior,
            level=level,
            seed=seed,
        )
    tallies.show(replace(found, labels=read.names), as_json, reliable=found.reliable)
