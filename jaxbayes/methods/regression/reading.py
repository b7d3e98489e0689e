"""From formulas and a table to regressions, with every check of the user's input."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.data.errors import listing, name_rows, quote
from jaxbayes.data.formulas import Reader, model_frames
from jaxbayes.methods import screening
from jaxbayes.methods.regression import families
from jaxbayes.methods.regression.families.base import Family, Rows
from jaxbayes.methods.regression.families.binary import Binary
from jaxbayes.methods.regression.parts.linear import Columns
from jaxbayes.methods.regression.posing import Priors, Regression, pose
from jaxbayes.methods.tables import as_input_errors

MAX_COLUMNS = 2000
_PERFECT_FIT = 1e-11
_WRITTEN = {
    "trials": "cbind(successes, failures)",
    "event": "Surv(time, event)",
    "start": "Surv(start, stop, event)",
    "strata": "strata()",
}


class Read(NamedTuple):
    """A regression, with how it was read."""

    regression: Regression
    reader: Reader
    notes: tuple[str, ...]


def readers(formulas: Sequence[str], data: Any, weights: str | None) -> list[Reader]:
    """The formulas, on the rows that are complete for all of them."""
    if not isinstance(weights, str | None):
        raise InputError(f"weights must be the name of a column, not {type(weights).__name__}.")
    with as_input_errors():
        return model_frames(formulas, data, weights=weights)


def family_for(reader: Reader, family: str | Family | None) -> Family:
    """The user's family, or else the one that the form of the response suggests."""
    outcome = reader.frame.outcome
    if family is None:
        is_binary = "trials" in outcome or np.isin(outcome["y"], (0, 1)).all()
        family = "weibull" if reader.is_lifetime else "logit" if is_binary else "gaussian"
    found = families.find(family)
    is_matched = "strata" in outcome and found.name == "logit"
    return families.find("conditional-logit") if is_matched else found


def read(
    reader: Reader, family: Family, priors: Priors, mean_fn: Callable[..., Any] | None = None
) -> Read:
    """Check the rows against the family, and pose the regression."""
    frame, matrix, notes = reader.frame, reader.matrix, list(reader.frame.notes)
    rows = checked_rows(family, frame.outcome, matrix.response, frame.labels)
    notes += family.cautions(rows)
    is_binary = isinstance(family, Binary) or family.coupled
    if matrix.event is not None and not is_binary:
        notes.append(
            f"The response has two levels, so logit may suit it better than {family.name}."
        )
    elif is_binary and matrix.event is None and "trials" not in rows:
        notes.append(f"The event is {matrix.response} = 1.")
    if (rows.get("weights", np.ones(1)) % 1).any():
        notes.append(
            "A row counts as often as its weight, so the weights' total is the sample size."
        )
    columns = Columns(frame.x, matrix.columns, matrix.intercept, np.arange(frame.x.shape[1]))
    if mean_fn is None:
        if frame.x.size:
            standard = screening.standardise(frame.x)
            screening.check_offsets(standard, matrix.terms, matrix.members, matrix.parents)
        columns = independent(columns, rows, notes)
        _refuse_perfect_fit(family, columns, rows, frame.offset, matrix.response)
    data = rows | {"offset": frame.offset}
    if reader.original and not family.discrete:
        slopes = reader.original.log_slopes * rows.get("event", 1)
        data |= {"original": reader.original.values, "log_slopes": slopes}
    return Read(pose(family, columns, data, priors, mean_fn, frame.groups), reader, tuple(notes))


def checked_rows(family: Family, outcome: Rows, response: str, labels: np.ndarray) -> Rows:
    """The completed rows, if the family can read them."""
    for role in _WRITTEN:
        if role in outcome and role not in family.roles:
            able = [name for name, each in families.FAMILIES.items() if role in each.roles]
            raise InputError(
                f"The family {family.name} can't read {_WRITTEN[role]}. Use {listing(able)}."
            )
    rows = family.completed(outcome)
    for bad, rule in family.faults(rows):
        if bad.any():
            raise InputError(
                f"For the family {family.name}, {quote(response)} {rule}. That fails in "
                f"{name_rows(labels[bad])}, where it is first {rows['y'][bad][0]:g}."
            )
    if not rows.get("trials", np.ones(1)).any():
        raise InputError("Every row has no trials, so there is nothing to fit.")
    return rows


def independent(columns: Columns, rows: Rows, notes: list[str]) -> Columns:
    """Leave out each column that the earlier ones determine, in the rows that inform the fit."""
    x, intercept = columns.x, columns.intercept and "strata" not in rows
    if "strata" in rows:
        x = _within(x, rows["strata"])
    informing = x[rows["trials"] > 0] if "trials" in rows else x
    if x.shape[1] > MAX_COLUMNS or x.shape[1] + intercept > len(informing):
        raise InputError(
            f"The formula makes {x.shape[1] + intercept:,} coefficients from {len(informing):,} "
            f"rows. There can be one for each row, and at most {MAX_COLUMNS:,}. Use fewer terms, "
            "write a factor of many levels as (1 | name), or use select."
        )
    if intercept:
        unit = screening.standardise(informing).values
    else:
        unit = informing / np.where(informing.any(axis=0), abs(informing).max(axis=0), 1)
        unit /= np.linalg.norm(unit, axis=0).clip(1)
    dependent = screening.are_dependent(unit) if x.size else np.zeros(0, bool)
    names = np.array(columns.names, object)
    if dependent.any():
        where = " within each set" * ("strata" in rows)
        notes.append(
            f"Left out as constant{where}, or as a combination of earlier columns: "
            f"{listing([quote(name) for name in names[dependent]])}."
        )
    return Columns(x[:, ~dependent], tuple(names[~dependent]), intercept, columns.kept[~dependent])


def _within(x: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each column less its mean in the row's set. What is constant in a set becomes exactly 0."""
    x = x - x[np.unique(strata, return_index=True)[1]][strata]
    totals = np.zeros((strata.max() + 1, x.shape[1]))
    np.add.at(totals, strata, x)
    return x - (totals / np.bincount(strata)[:, None])[strata]


def _refuse_perfect_fit(
    family: Family, columns: Columns, rows: Rows, offset: np.ndarray, response: str
) -> None:
    if (linked := family.linked(rows)) is None:
        return
    both = screening.standardise(np.column_stack([columns.x, linked - offset]))
    if both.constant[-1]:
        raise InputError(f"{quote(response)} does not vary, so there is no noise to estimate.")
    x, y = both.values[:, :-1], both.values[:, -1]
    if not columns.intercept:
        x, y = (columns.x / both.scale[:-1]), (linked - offset) / both.scale[-1]
    if np.linalg.norm(y - x @ np.linalg.lstsq(x, y)[0]) < _PERFECT_FIT + both.rounding[-1]:
        raise InputError(
            f"The predictors fit {quote(response)} exactly, so there is no noise to estimate. "
            "Remove any that were computed from it, or add rows."
        )
