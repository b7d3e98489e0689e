"""The commands that fit and compare regressions."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jaxbayes.cli import files, output
from jaxbayes.cli.options import AsJson
from jaxbayes.core.errors import InputError, ReliabilityWarning
from jaxbayes.core.text import printable, with_nulls

if TYPE_CHECKING:
    from jaxbayes.inference.evidence import Evidence
    from jaxbayes.methods.regression import RegressionFit

app = typer.Typer()

_FAMILIES = (
    "gaussian, student-t, beta, poisson, negative-binomial, logit, probit, cloglog, weibull, "
    "log-normal and more. The default suits the form of the response."
)
Prior = Annotated[
    list[str] | None,
    typer.Option(help='g, for Zellner\'s; or such as "age=normal(0, 1)", which may be repeated.'),
]
G = Annotated[float | None, typer.Option(help="For the g prior. Default: the rows.")]
PriorScale = Annotated[float, typer.Option(help="Multiplies the coefficients' prior width.")]
Weights = Annotated[str | None, typer.Option(help="A column of how often each row counts.")]


@app.command()
def fit(
    file: files.DataFile,
    formula: Annotated[
        str, typer.Argument(help='Such as "y ~ a + (1 | group)" or "Surv(time, died) ~ a".')
    ],
    family: Annotated[str | None, typer.Option(help=_FAMILIES)] = None,
    prior: Prior = None,
    g: G = None,
    prior_scale: PriorScale = 1.0,
    weights: Weights = None,
    evidence: Annotated[
        bool | None,
        typer.Option("--evidence/--no-evidence", help="Default: yes, unless there are groups."),
    ] = None,
    criteria: Annotated[bool, typer.Option("--criteria", help="Add LOO, WAIC and DIC.")] = False,
    predict: Annotated[Path | None, typer.Option(help="A file of new rows to predict.")] = None,
    level: Annotated[float, typer.Option(help="The probability of an interval.")] = 0.95,
    draws: Annotated[int, typer.Option(help="For each of four chains.")] = 1000,
    plot: files.Plot = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Fit a regression."""
    from jaxbayes.data import read_table
    from jaxbayes.methods import regression

    files.check_outputs(plot, [], [file, predict])
    with files.reading():
        table = read_table(file, sheet=sheet, decimal=decimal)
        new = read_table(predict, decimal=decimal) if predict else None
    files.keep_compilations()
    options = _priors(prior, g, prior_scale)
    options |= {"weights": weights, "level": level, "seed": seed}
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        found = regression.fit(formula, table, family, num_draws=draws, **options)
        more: dict[str, Any] = {}
        if new is not None:
            with files.about(predict):
                more["predictions"] = found.predict(new).reset_index(names="row")
        if not found.reader.frame.groups if evidence is None else evidence:
            more["evidence"] = found.evidence
        if criteria:
            more["criteria"] = found.criteria()
    notes = [f"{predict}: {x}" for x in more["predictions"].attrs["notes"]] if new else []
    if as_json:
        _print_fit(found, more, notes)
    else:
        print(f"{printable(formula)}\n\n{found}")
        for name, result in more.items():
            print(f"\n{_predictions(found, result) if name == 'predictions' else result}")
        for note in notes:
            output.say(note)
    if plot:
        with files.drawing(plot, (11, 4.5)) as figure:
            left, right = figure.subplots(1, 2)
            found.plot(left)
            found.plot_check(right)


@app.command()
def compare(
    file: files.DataFile,
    formulas: Annotated[list[str], typer.Argument(help='Such as "y ~ a" "y ~ a + b".')],
    family: Annotated[
        list[str] | None,
        typer.Option(help=f"{_FAMILIES} With commas, each is tried with each formula."),
    ] = None,
    prior: Prior = None,
    g: G = None,
    prior_scale: PriorScale = 1.0,
    weights: Weights = None,
    sensitivity: Annotated[
        bool, typer.Option("--sensitivity", help="Repeat with priors half and twice as wide.")
    ] = False,
    target_se: Annotated[float | None, typer.Option(help="For each log evidence.")] = None,
    plot: files.Plot = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Compare regressions by their Bayes factors."""
    from jaxbayes.data import read_table
    from jaxbayes.methods import regression

    files.check_outputs(plot, [], [file])
    with files.reading():
        table = read_table(file, sheet=sheet, decimal=decimal)
    files.keep_compilations()
    kinds = family and [name.strip() for text in family for name in text.split(",")]
    options = _priors(prior, g, prior_scale)
    options |= {"weights": weights, "target_se": target_se}
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        found = regression.compare(
            formulas, table, kinds or None, sensitivity=sensitivity, seed=seed, **options
        )
    if as_json:
        rows = output.records(found.summary().drop(columns="prior"))
        pairs = zip(found.candidates.values(), rows, strict=True)
        document = {"models": [x._asdict() | row for x, row in pairs], "rows": found.num_rows}
        _print_json(document, found.reliable, found.warnings, found.notes)
    else:
        print(found)
    if plot:
        with files.drawing(plot, (9, 1.2 + 0.4 * len(found.candidates))) as figure:
            found.plot(figure.subplots())


def _priors(texts: list[str] | None, g: float | None, prior_scale: float) -> dict[str, Any]:
    prior: Any = "default" if g is None else "g"
    if texts and all("=" in text for text in texts):
        prior = {text.rpartition("=")[0].strip(): text.rpartition("=")[2] for text in texts}
    elif texts and len(texts) > 1:
        raise InputError('Give --prior g alone, or each prior as --prior "name=normal(0, 1)".')
    elif texts:
        prior = texts[0].lower()
    return {"prior": prior, "g": g, "prior_scale": prior_scale}


def _predictions(found: "RegressionFit", table: Any) -> str:
    heading = f"The {found.family.expectation} of {printable(found.reader.matrix.response)}:"
    return f"{heading}\n{table.to_string(index=False, float_format='{:.6g}'.format)}"


def _evidence(found: "Evidence") -> dict[str, Any]:
    return with_nulls({"log_z": found.log_z, "se": found.se})


def _print_fit(found: "RegressionFit", more: dict[str, Any], notes: list[str]) -> None:
    document = {
        "formula": found.formula,
        "family": found.family.name,
        "event": found.reader.matrix.event,
        "rows": len(found.reader.frame.labels),
        "coefficients": output.records(found.summary().reset_index(names="name")),
        "priors": found.priors,
    }
    checked = [found]
    for name, result in more.items():
        if name == "predictions":
            document[name] = output.records(result)
        elif name == "evidence":
            document |= _evidence(result)
        else:
            document[name] = output.records(result.summary().reset_index(names="name"))
        checked += [result] * (name != "predictions")
    problems = [text for each in checked for text in each.warnings]
    _print_json(document, all(each.reliable for each in checked), problems, [*found.notes, *notes])


def _print_json(document: dict[str, Any], reliable: bool, problems: Any, notes: Any) -> None:
    for remark in (*notes, *problems):
        output.say(printable(remark))
    output.print_json(document | {"reliable": reliable, "warnings": problems, "notes": notes})
