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
    from jaxbayes.methods.regression import RegressionFit

app = typer.Typer()

_FAMILIES = (
    "gaussian, student-t, beta, poisson, negative-binomial, logit, probit, cloglog, weibull, "
    "log-normal, cure-mixture and more. The default suits the form of the response."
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
    influence: Annotated[
        bool, typer.Option("--influence", help="Add the rows that move the fit the most.")
    ] = False,
    effects: Annotated[bool, typer.Option("--effects", help="Add each group's effects.")] = False,
    time: Annotated[
        list[float] | None, typer.Option(help="Add the survival at this time. Repeat it for more.")
    ] = None,
    census: Annotated[
        Path | None, typer.Option(help="A file of a population's cells, to poststratify to.")
    ] = None,
    count: Annotated[str, typer.Option(help="The census's column of each cell's size.")] = "count",
    by: Annotated[
        list[str] | None,
        typer.Option(
            help="A column, to give survival or the census's mean for each of its levels."
        ),
    ] = None,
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

    if by and not (time or census or plot):
        raise InputError("--by goes with --time, --census or --plot.")
    files.check_outputs(plot, [], [file, predict, census])
    with files.reading():
        table = read_table(file, sheet=sheet, decimal=decimal)
        new, cells = (path and read_table(path, decimal=decimal) for path in (predict, census))
    files.keep_compilations()
    options = _priors(prior, g, prior_scale)
    options |= {"weights": weights, "level": level, "seed": seed}
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        found = regression.fit(formula, table, family, num_draws=draws, **options)
        groups = dict.fromkeys(group.name for group in found.reader.frame.groups)
        tables = {f"effects of {name}": found.effects(name) for name in groups if effects}
        if time:
            tables["survival"] = found.survival(time, by=by)
        if predict:
            with files.about(predict):
                tables["predictions"] = found.predict(new).rename_axis("row")
        if census:
            with files.about(census):
                tables["population"] = found.poststratify(cells, count, by)
        checked: dict[str, Any] = {}
        if not groups if evidence is None else evidence:
            checked["evidence"] = found.evidence
        if criteria:
            checked["criteria"] = found.criteria()
        if influence:
            checked["influence"] = found.influence()
    (_print_json_of_fit if as_json else _print_fit)(found, tables, checked)
    if plot:
        with files.drawing(plot, (11, 4.5)) as figure:
            left, right = figure.subplots(1, 2)
            found.plot(left)
            if by and "event" in found.family.roles:
                found.plot_survival(right, by=by)
            else:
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


def _flat(table: Any) -> Any:
    """With its index as the first columns, under names that no other column has."""
    taken = [name or "name" for name in table.index.names]
    return table.reset_index(
        names=[x + "_" * (x in table or taken[:i].count(x)) for i, x in enumerate(taken)]
    )


def _notes(tables: dict[str, Any]) -> list[str]:
    return [
        f"In the {name}: {x}" for name, each in tables.items() for x in each.attrs.get("notes", ())
    ]


def _print_fit(found: RegressionFit, tables: dict[str, Any], checked: dict[str, Any]) -> None:
    print(f"{printable(found.formula)}\n\n{found}")
    for result in checked.values():
        print(f"\n{result}")
    of = f", for the {found.family.expectation} of {found.reader.matrix.response}"
    for name, table in tables.items():
        shown = _flat(table).map(lambda x: f"{x:.6g}" if isinstance(x, float) else printable(x))
        heading = printable(f"The {name}{of * (name in ('predictions', 'population'))}:")
        print(f"\n{heading}\n{shown.rename(columns=printable).to_string(index=False)}")
    for note in _notes(tables):
        output.say(printable(note))


def _print_json_of_fit(
    found: RegressionFit, tables: dict[str, Any], checked: dict[str, Any]
) -> None:
    document: dict[str, Any] = {
        "formula": found.formula,
        "family": found.family.name,
        "event": found.reader.matrix.event,
        "rows": len(found.reader.frame.labels),
        "priors": found.priors,
    }
    if evidence := checked.get("evidence"):
        document |= with_nulls({"log_z": evidence.log_z, "se": evidence.se})
    summaries = {name: x.summary() for name, x in checked.items() if name != "evidence"}
    for name, table in ({"coefficients": found.summary()} | tables | summaries).items():
        document[name] = output.records(_flat(table))
    results = [found, *checked.values()]
    problems = [text for each in results for text in each.warnings]
    _print_json(
        document, all(x.reliable for x in results), problems, [*found.notes, *_notes(tables)]
    )


def _print_json(document: dict[str, Any], reliable: bool, problems: Any, notes: Any) -> None:
    for remark in (*notes, *problems):
        output.say(printable(remark))
    output.print_json(document | {"reliable": reliable, "warnings": problems, "notes": notes})
