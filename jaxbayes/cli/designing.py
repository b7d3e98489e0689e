"""``jaxbayes design``: planning and running trials."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from jaxbayes.cli import files, output, tallies
from jaxbayes.cli.options import AsJson
from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice
from jaxbayes.core.text import printable

app = typer.Typer(name="design", help="Plan and run trials.", no_args_is_help=True)

Alpha = Annotated[float, typer.Option(help="The most chance of rejecting a true null.")]
Power = Annotated[float, typer.Option(help="The least chance of rejecting a false one.")]
Trials = Annotated[int, typer.Option(help="How many trials to simulate.")]
Factors = Annotated[list[str], typer.Option("--factor", help="A column of levels. Repeat it.")]
Treated = Annotated[
    str, typer.Option(help="A column of 1/0 or yes/no, or COLUMN=LEVEL for the treated arm.")
]
Eps = Annotated[float, typer.Option(help="The share of randomness, from 0 to 1.")]
TrialFile = Annotated[Path, typer.Argument(help="The trial's JSON file.")]


@app.command("single-arm")
def single_arm(
    p0: Annotated[float, typer.Option(help="A response rate that is too poor.")],
    p1: Annotated[float, typer.Option(help="One that is good enough.")],
    alpha: Alpha = 0.05,
    power: Power = 0.8,
    framing: Annotated[str, typer.Option(help="superiority or futility.")] = "superiority",
    n: Annotated[int | None, typer.Option(help="With --cutoff, assess this design.")] = None,
    cutoff: Annotated[int | None, typer.Option(help="The responses needed to go on.")] = None,
    as_json: AsJson = False,
) -> None:
    """The smallest single-arm phase II trial that meets the goals."""
    from jaxbayes.methods import trials

    if (n is None) != (cutoff is None):
        raise InputError("--n and --cutoff go together.")
    if n is None:
        found = trials.single_arm_design(p0, p1, alpha=alpha, power=power, framing=framing)
    else:
        found = trials.single_arm(n, cutoff, p0, p1)
    tallies.show(found, as_json)


@app.command()
def sequential(
    medians: Annotated[tuple[float, float], typer.Option(help="The control's, and the hoped-for.")],
    accrual: Annotated[float, typer.Option(help="Patients in each unit of the medians' time.")],
    events: Annotated[str, typer.Option(help="The events at each look, such as 30,60,90.")],
    patients: Annotated[
        int | None, typer.Option(help="The most. Default: the last events.")
    ] = None,
    alpha: Alpha = 0.05,
    power: Power = 0.9,
    model: Annotated[
        list[str] | None, typer.Option(help="exponential, weibull or log-normal. Default: all.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Keep the rule in this new JSON file.")] = None,
    trials: Trials = 4000,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """A Bayesian group sequential survival trial, beside the O'Brien-Fleming design."""
    from jaxbayes.methods.trials import CANDIDATES, hazards, sequential_design

    files.check_outputs(None, [out], [])
    if out and out.exists():
        raise InputError(f"{out} exists, and is left as it is. Choose another name.")
    for family in model or ():
        check_choice("model", family, hazards.FAMILIES)
    files.keep_compilations()
    options: dict[str, Any] = {"patients": patients, "alpha": alpha, "power": power, "seed": seed}
    options["models"] = {k: x for k, x in CANDIDATES.items() if not model or x.family in model}
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        looks = tallies.numbers("--events", [events])
        found = sequential_design(medians, accrual, looks, num_trials=trials, **options)
    if out:
        found.rule.save(out)
    tallies.show(found, as_json, rule=found.rule.model_dump(), reliable=found.reliable)


@app.command()
def monitor(
    rule: Annotated[Path, typer.Argument(help="The file from `design sequential --out`.")],
    file: files.DataFile,
    time: Annotated[str, typer.Option(help="The column of follow-up so far.")] = "time",
    event: Annotated[
        str, typer.Option(help="A column of 1/0 or yes/no, or COLUMN=LEVEL.")
    ] = "event",
    treated: Treated = "treated",
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Should a sequential trial stop at this look?"""
    from jaxbayes.methods import trials

    own = trials.read_rule(rule)
    frame, flags = _with_flags(file, sheet, decimal, [event, treated], [time], [])
    files.keep_compilations()
    with tallies.Tallies(frame.to_numpy(), rows=frame.index).by_row():
        found = own.monitor(frame[time], *flags)
    tallies.show(found, as_json, decision=found.decision, model=found.model, events=found.events)


@app.command()
def longitudinal(
    pilot: files.DataFile,
    plan: Annotated[Path, typer.Argument(help="One subject of each kind, at every planned visit.")],
    null: Annotated[str, typer.Argument(help='Such as "y ~ a + (1 | subject)".')],
    alternative: Annotated[str, typer.Argument(help='Such as "y ~ a + b + (1 | subject)".')],
    sizes: Annotated[str, typer.Option(help="Numbers of subjects.")] = "20,30,40,50,75,100",
    observed: Annotated[
        list[str] | None, typer.Option(help="A column whose shares are learned from the pilot.")
    ] = None,
    missing: Annotated[bool, typer.Option(help="Miss visits as the pilot did.")] = True,
    alpha: Alpha = 0.05,
    power: Power = 0.8,
    trials: Trials = 2000,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """The subjects that a study with repeated visits needs, for a clear Bayes factor."""
    from jaxbayes.data import read_table
    from jaxbayes.methods import checks
    from jaxbayes.methods.trials import longitudinal_design

    checks.number("--power", power, 0, 1)
    with files.reading():
        tables = read_table(pilot, sheet=sheet, decimal=decimal), read_table(plan, decimal=decimal)
    files.keep_compilations()
    options: dict[str, Any] = {"alpha": alpha, "num_trials": trials, "seed": seed}
    options |= {"observed": observed or (), "missing": missing}
    found = longitudinal_design(
        null, alternative, *tables, tallies.numbers("--sizes", [sizes]), **options
    )
    try:
        needed = found.smallest(power)._asdict()
        verdict = "A power of {:g} takes {n} ± {se:.1f} subjects.".format(power, **needed)
    except InputError as error:
        needed, verdict = {"n": None, "se": None}, f"No size has a power of just {power:g}: {error}"
    tallies.show(replace(found, notes=(*found.notes, verdict)), as_json, needed=needed)


@app.command()
def subgroups(
    file: files.DataFile,
    factor: Factors,
    treated: Treated = "treated",
    outcome: Annotated[str | None, typer.Option(help="Without it, only calibrate.")] = None,
    type_one: Annotated[float, typer.Option(help="The rate of any report with no effect.")] = 0.05,
    false_subgroup: Annotated[
        float, typer.Option(help="That of a subgroup with one effect.")
    ] = 0.1,
    trials: Trials = 20_000,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Calibrate the rule for reporting subgroups on a trial's own patients, and apply it."""
    from jaxbayes.methods.trials import SubgroupDesign

    frame, (arm,) = _with_flags(
        file, sheet, decimal, [treated], [outcome] if outcome else [], factor
    )
    design = SubgroupDesign(arm, frame[factor])
    rates = design.calibrate(type_one, false_subgroup, num_trials=trials, seed=seed)
    if not outcome:
        tallies.show(rates, as_json)
        return
    found = design.posterior(frame[outcome])
    report = found.report(rates.t0, rates.t1)
    named = [found.describe(*each) for each in report.subgroups.items()]
    calibration = output.records(rates.summary())[0]
    tallies.show(found, as_json, report=report.kind, subgroups=named, calibration=calibration)
    if not as_json:
        verdict = (
            "; ".join(named) or {"none": "no effect", "overall": "one effect for all"}[report.kind]
        )
        print(f"{rates}\nReport: {printable(verdict)}.")


@app.command()
def allocate(
    file: files.DataFile,
    factor: Factors,
    label: tallies.Label = None,
    eps: Eps = 0.05,
    study: Annotated[bool, typer.Option("--study", help="Compare values of eps instead.")] = False,
    out: tallies.Out = None,
    sheet: files.Sheet = None,
    decimal: files.Decimal = None,
    seed: files.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Allocate a list of patients to two arms, 0 and 1, balancing their factors."""
    from jaxbayes.methods import trials

    files.check_outputs(None, [out], [file])
    chosen = tallies.selected(file, sheet, decimal, labels=[*factor, *([label] if label else [])])
    if study:
        files.keep_compilations()
        tallies.show(trials.allocation_study(chosen.frame[factor], seed=seed), as_json, out)
        return
    if chosen.num_dropped:
        raise InputError(
            "Every patient needs an arm. Give the missing values a level of their own."
        )
    frame = chosen.frame
    labels = list(frame[label].astype(str)) if label else [f"row {x}" for x in frame.index]
    found = trials.allocate(frame[factor], eps=eps, seed=seed)
    tallies.show(replace(found, labels=labels), as_json, out, imbalance=found.imbalance)


@app.command()
def start(
    trial: TrialFile,
    factors: Annotated[list[str], typer.Argument(metavar="FACTOR=LEVEL,LEVEL...")],
    arms: Annotated[tuple[str, str], typer.Option(help="Their names.")] = ("A", "B"),
    eps: Eps = 0.05,
    seed: Annotated[int | None, typer.Option(help="Default: a secret one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Open a trial for live allocation."""
    from jaxbayes.methods import trials

    levels = {name: text.split(",") for name, text in _pairs(factors).items()}
    trials.start_trial(trial, levels, arms=arms, eps=eps, seed=seed)
    if as_json:
        output.print_json({"trial": str(trial), "factors": trials.read_trial(trial).factors})
    else:
        print(f"Started {trial}. Keep it from those who recruit: it can predict the next arm.")


@app.command()
def enrol(
    trial: TrialFile,
    patient: Annotated[str, typer.Argument(help="The patient's identifier.")],
    levels: Annotated[list[str], typer.Argument(metavar="FACTOR=LEVEL...")],
    as_json: AsJson = False,
) -> None:
    """Give a patient an arm. Asking again gives the same one."""
    from jaxbayes.methods import trials

    found = trials.enrol(trial, patient, _pairs(levels))
    if as_json:
        output.print_json(found._asdict())
    else:
        verb = "goes to" if found.is_new else "was already in"
        print(printable(f"Patient {found.number}, {patient}, {verb} arm {found.arm}."))


def _pairs(given: list[str]) -> dict[str, str]:
    found = {name: value for name, equals, value in (x.partition("=") for x in given) if equals}
    if len(found) < len(given):
        raise InputError(f"Write each factor once, as FACTOR=LEVEL, not {' '.join(given)!r}.")
    return found


def _with_flags(
    file: Path,
    sheet: str | None,
    decimal: str | None,
    flags: list[str],
    names: list[str],
    labels: list[str],
) -> tuple[Any, list[Any]]:
    """The chosen columns, and the truth of each flag, which is a column or ``COLUMN=LEVEL``."""
    parts = [text.partition("=") for text in flags]
    plain, leveled = (
        [name for name, equals, _ in parts if bool(equals) == x] for x in (False, True)
    )
    frame = tallies.selected(
        file, sheet, decimal, names, flags=plain, labels=labels + leveled
    ).frame
    for name, equals, level in parts:
        if equals:
            check_choice(f"level of {name!r}:", level, frame[name].cat.categories)
            if frame[name].nunique() > 2:
                raise InputError(f"{name!r} must have two levels, not {frame[name].nunique()}.")
    return frame, [frame[name] == level if equals else frame[name] for name, equals, level in parts]
