"""How the run went: what is missing, what failed, what was redone and how long it took."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from jaxbayes.core.text import printable
from jaxbayes.runner.reports.phrases import counted, duration, listed, place, shortened

if TYPE_CHECKING:
    from jaxbayes.runner.result import StudyResult

_MAX_PROBLEM_LENGTH = 400
_MAX_METHODS = 20


class Problem(NamedTuple):
    """One way in which one method failed. ``first`` is a replication that had it."""

    method: str
    text: str
    times: int
    num_cells: int
    first: str

    def __str__(self) -> str:
        by = f"{self.method}: " if self.method else ""
        where = f"{counted(self.times, 'replication')} in {counted(self.num_cells, 'cell')}"
        return f"{by}{self.text} ({where}; first: {self.first})"


class Effort(NamedTuple):
    """One method's replications, over all cells, and its time for each."""

    method: str
    requested: int
    completed: int
    failed: int
    redone: int
    time: str


@dataclass(frozen=True)
class Account:
    """Each sentence is empty if there is nothing to say."""

    incomplete: str
    missing: list[str]
    failed: str
    problems: list[Problem]
    more_problems: str
    redone: str
    timing: str
    efforts: list[Effort]


def account(result: StudyResult, limit: int) -> Account:
    """The account, with at most ``limit`` problems and runs of missing replications."""
    efforts = _efforts(result.counts)
    problems, num_problems = _problems(result.failures, result.config.labels, limit)
    unlisted = num_problems - len(problems)
    return Account(
        incomplete=_incomplete(result.missing, efforts),
        missing=_missing(result.missing, result.config.labels, limit),
        failed=_failed(efforts, problems),
        problems=problems,
        more_problems=f"and {counted(unlisted, 'rarer problem')}" if unlisted else "",
        redone=_by_method(
            "Redone by the robust path",
            {x.method: counted(x.redone, "replication") for x in efforts if x.redone},
        ),
        timing=_by_method("Time a replication", {x.method: x.time for x in efforts if x.time}),
        efforts=efforts,
    )


def _methods(frame: pd.DataFrame) -> pd.Series:
    return frame["method"] if "method" in frame else pd.Series("", frame.index, name="method")


def _efforts(counts: pd.DataFrame) -> list[Effort]:
    if counts.empty:
        return []
    names = ["requested", "completed", "failed", "redone", "seconds"]
    totals = counts.groupby(_methods(counts), sort=False, observed=True)[names].sum()
    efforts = []
    for method, requested, completed, failed, redone, seconds in totals.itertuples():
        time = duration(seconds / completed) if completed and seconds > 0 else ""
        efforts.append(Effort(printable(method), requested, completed, failed, redone, time))
    return efforts


def _incomplete(missing: pd.DataFrame, efforts: list[Effort]) -> str:
    if missing.empty:
        return ""
    absent = int((missing["last"] - missing["first"] + 1).sum())
    return (
        f"Incomplete: {absent:,} of {counted(sum(x.requested for x in efforts), 'replication')} "
        f"{'is' if absent == 1 else 'are'} missing. The values rest on those that are stored."
    )


def _missing(missing: pd.DataFrame, labels: list[str], limit: int) -> list[str]:
    lines = []
    for row in missing.head(limit).to_dict("records"):
        first, last = row["first"], row["last"]
        run = f"replication {first}" if first == last else f"replications {first} to {last}"
        lines.append(_of(run, place(row, [name for name in labels if name in row])))
    return lines + ([f"and {len(missing) - limit:,} more"] if len(missing) > limit else [])


def _failed(efforts: list[Effort], problems: list[Problem]) -> str:
    failed = sum(x.failed for x in efforts)
    if not failed:
        return "Some replications failed." if problems else ""
    return f"{failed:,} of {counted(sum(x.completed for x in efforts), 'replication')} failed."


def _problems(failures: pd.DataFrame, labels: list[str], limit: int) -> tuple[list[Problem], int]:
    """The commonest problems, and how many distinct ones there are."""
    if failures.empty:
        return [], 0
    failures = failures.reset_index(drop=True)
    kinds = failures.groupby([_methods(failures), "problem"], sort=False, observed=True).ngroup()
    totals = failures["count"].groupby(kinds).sum().sort_values(ascending=False, kind="stable")
    factors = [name for name in labels if name != "method"]
    problems = []
    for kind, total in totals.head(limit).items():
        rows = failures[kinds == kind]
        row = rows.head(1).to_dict("records")[0]
        text = shortened(printable(row["problem"]), _MAX_PROBLEM_LENGTH)
        first = _of(f"replication {row['first']}", place(row, factors))
        problems.append(Problem(printable(row.get("method", "")), text, total, len(rows), first))
    return problems, len(totals)


def _of(replications: str, cell: str) -> str:
    return f"{replications} of {printable(cell)}" if cell else replications


def _by_method(heading: str, values: dict[str, str]) -> str:
    items = [f"{method} {value}".lstrip() for method, value in values.items()]
    return f"{heading}: {listed(items, _MAX_METHODS)}." if items else ""
