"""The command that asks which predictors matter."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
lazy import pandas as pd

from jaxbayes.cli import files, output
from jaxbayes.cli.options import AsJson, Devices
from jaxbayes.core.errors import (
    InputError,
    ReliabilityWarning,
    check_choice,
    check_count,
    check_level,
)
from jaxbayes.core.text import printable, with_error, with_nulls

if TYPE_CHECKING:
    from jaxbayes.data import Table
    from jaxbayes.methods.linear import Average

app = typer.Typer()

_AVERAGING = ("zellner-siow", "g", "hyper-g", "empirical-bayes", "bic")
_SHRINKING = {
    "horseshoe": "horseshoe",
    "bayesian-lasso": "lasso",
    "student-t": "student-t",
    "neg": "neg",
}
_SPARSE = ("demi-lasso", "sparse-bayes", "lasso")
_PRIORS = (*_AVERAGING, *_SHRINKING, *_SPARSE)
_MOST_PLOTTED = 40


@app.command()
def select(
    file: files.DataFile,
    formula: Annotated[str, typer.Argument(help='Such as "y ~ ." or "y ~ a * b + log(c)".')],
    prior: Annotated[
        str | None,
        typer.Option(help=f"{', '.join(_PRIORS)}. The first five average over models."),
    ] = None,
    g: Annotated[float | None, typer.Option(help="For the g prior. Default: the rows.")] = None,
    a: Annotated[float | None, typer.Option(help="For the hyper-g prior. Default: 3.")] = None,
    model_prior: Annotated[
        str | None, typer.Option(help="beta-binomial (the default), uniform or bernoulli.")
    ] = None,
    expected_size: Annotated[
        float | None, typer.Option(help="The prior mean number of terms. Default: half.")
    ] = None,
    max_size: Annotated[int | None, typer.Option(help="The most columns in a model.")] = None,
    force: Annotated[
        list[str] | None,
        typer.Option(help="A term for every model. Repeat it, or use commas, for several."),
    ] = None,
    heredity: Annotated[
        bool | None,
        typer.Option(
            "--heredity/--no-heredity",
            help="Whether an interaction needs its main effects. Default: it does.",
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="exact, tempered, gibbs, nott-kohn, mc3, fincs, shotgun or without-replacement. "
            "Default: exact while it is affordable, and then tempered."
        ),
    ] = None,
    window: Annotated[float | None, typer.Option(help="Occam's window, in BIC units.")] = None,
    target_se: Annotated[
        float | None, typer.Option(help="For sampled probabilities. Default: 0.005.")
    ] = None,
    max_steps: Annotated[int | None, typer.Option(help="For each chain.")] = None,
    top: Annotated[int, typer.Option(help="How many of the best models to list.")] = 5,
    predict: Annotated[Path | None, typer.Option(help="A file of new rows to predict.")] = None,
    level: Annotated[float, typer.Option(help="The probability of an interval.")] = 0.95,
    plot: files.Plot = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    devices: Devices = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find which predictors matter in a linear model."""
    from jaxbayes.data import read_table
    from jaxbayes.methods.linear import Average

    prior = (
        prior or ("g" if g is not None else "hyper-g" if a is not None else _PRIORS[0])
    ).lower()
    check_choice("prior", prior, _PRIORS)
    check_count("--top", top, least=0, most=10_000)
    check_level(level)
    priors = {"g": g, "a": a, "model_prior": model_prior, "expected_size": expected_size}
    models = {"max_size": max_size, "force": force and _split(force), "heredity": heredity}
    search = {"method": method, "window": window, "target_se": target_se, "max_steps": max_steps}
    given = {name: x for name, x in (priors | models | search).items() if x is not None}
    if given and prior not in _AVERAGING:
        option = next(iter(given)).replace("_", "-")
        raise InputError(f"--{option} is for model averaging, and not for --prior {prior}.")
    files.check_outputs(plot, [], [file, predict])
    with files.reading():
        table = read_table(file, sheet=sheet, decimal=decimal)
        new = read_table(predict, decimal=decimal) if predict else None
    files.keep_compilations()
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        found = _fit(formula, table, prior, given, level=level, devices=devices, seed=seed)
    best = found.top_models(top) if isinstance(found, Average) and top else None
    predictions, notes = _predictions(found, new, predict, level) if new else (None, [])
    for remark in (*found.notes, *found.warnings, *notes) if as_json else notes:
        output.say(remark)
    if as_json:
        document = _document(found, prior, best, notes)
        extra = {} if predictions is None else {"predictions": output.records(predictions)}
        output.print_json(document | extra)
    else:
        print(f"{len(found.design.y):,} rows of {printable(found.design.response)}\n\n{found}")
        if best is not None:
            print(f"\n{_models_as_text(best)}")
        if predictions is not None:
            print(f"\n{predictions.to_string(index=False, float_format='{:.6g}'.format)}")
    if plot:
        _draw(found, plot)


def _split(lists: list[str]) -> list[str]:
    """At the commas outside brackets and backticks, so that ``poly(x, 2)`` is one term."""
    term = r"(?:`[^`]*`|\([^)]*\)|[^,])+"
    return [part.strip().replace("`", "") for text in lists for part in re.findall(term, text)]


def _fit(
    formula: str,
    table: Table,
    prior: str,
    given: dict[str, Any],
    *,
    level: float,
    devices: int | None,
    seed: int,
) -> Any:
    from jaxbayes.methods import linear

    if prior in _AVERAGING:
        return linear.average(
            formula, table, prior=prior, devices=devices, once=True, seed=seed, **given
        )
    if prior in _SHRINKING:
        options: dict[str, Any] = {"level": level, "devices": devices, "seed": seed}
        return linear.shrink(formula, table, prior=_SHRINKING[prior], **options)
    return getattr(linear, prior.replace("-", "_"))(formula, table, seed=seed)


def _predictions(
    found: Any, new: Table, path: Path | None, level: float
) -> tuple[pd.DataFrame, list[str]]:
    with files.about(path):
        rows = found.design.rows_with_labels(new)
    table = found.predict(rows, level=level).set_axis(rows.labels).reset_index(names="row")
    return table, [f"{path}: {note}" for note in rows.notes]


def _models_as_text(best: pd.DataFrame) -> str:
    from jaxbayes.methods.linear.averaging.result import formula_of

    lines = [f"{'probability':>20} {'odds':>8} {'R²':>6}  model"]
    for probability, se, odds, r_squared, terms in best.itertuples(index=False):
        shown = with_error(probability, se) if se > 0 else f"{probability:.4g}".replace("nan", "-")
        lines.append(f"{shown:>20} {odds:8.3g} {r_squared:6.3f}  {formula_of(terms)}")
    return "\n".join(lines)


def _document(found: Any, prior: str, best: Any, notes: list[str]) -> dict[str, Any]:
    document = _averaged(found, best) if prior in _AVERAGING else {}
    if prior in _SPARSE:
        document = {"selected": found.selected, "intercept": found.intercept}
    return document | {
        "coefficients": output.records(found.coefficients.reset_index(names="column")),
        "prior": prior,
        "rows": len(found.design.y),
        "reliable": found.reliable,
        "warnings": list(found.warnings),
        "notes": [*found.notes, *notes],
    }


def _averaged(found: Average, best: Any) -> dict[str, Any]:
    return {
        "inclusion": dict(zip(found.names, found.inclusion.tolist(), strict=True)),
        "inclusion_se": with_nulls(
            dict(zip(found.names, found.inclusion_se.tolist(), strict=True))
        ),
        "exact": found.exact,
        "method": found.method,
        "median_model": found.median_model,
        "top_models": [] if best is None else output.records(best),
        "intercept": found.intercept,
    }


def _draw(found: Any, path: Path) -> None:
    height = 1.8 + 0.25 * min(len(found.design.all_columns), _MOST_PLOTTED)
    is_average = hasattr(found, "plot_models")
    with files.drawing(path, (11 if is_average else 7, height)) as figure:
        if is_average:
            left, right = figure.subplots(1, 2, sharey=True, width_ratios=[2, 3])
            found.plot(left, most=_MOST_PLOTTED)
            found.plot_models(right, most=_MOST_PLOTTED)
        else:
            found.plot(figure.subplots())
