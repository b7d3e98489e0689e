"""`model_frames`: regression formulas applied to a user's data, and later to new rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from jaxbayes.data.cells import FALSE, TRUE
from jaxbayes.data.errors import FormulaError, TableError, listing, name_rows, quote
from jaxbayes.data.formulas import roles
from jaxbayes.data.formulas.encoding import Use, complete_rows
from jaxbayes.data.formulas.expressions import Factor
from jaxbayes.data.formulas.matrices import ModelMatrix, Plan, check_formulas
from jaxbayes.data.formulas.slopes import log_slopes
from jaxbayes.data.formulas.tokens import tokenise
from jaxbayes.data.formulas.transforms import Evaluator, find_levels
from jaxbayes.data.formulas.variables import Variables


class Group(NamedTuple):
    """A term ``(x | name)``. Codes from ``len(levels)`` up are for levels first met in new rows."""

    name: str
    levels: tuple[str, ...]
    codes: np.ndarray
    x: np.ndarray
    """``(n, k)``, with a first column of ones if the intercept varies."""
    columns: tuple[str, ...]
    correlated: bool


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """Rows, as a regression reads them.

    Attributes
    ----------
    x, offset, groups, labels
        The predictors with no intercept, the sum of the offsets, the varying terms, and each row's
        number in the file or index in the DataFrame.
    outcome
        ``y``, and any of ``trials``, ``event``, ``start``, ``strata`` and ``weights``. New rows
        have these only if they were asked for.
    source, positions
        The whole table, and where these rows are in it.
    """

    x: np.ndarray
    offset: np.ndarray
    groups: tuple[Group, ...]
    labels: np.ndarray
    outcome: dict[str, np.ndarray]
    notes: tuple[str, ...]
    source: Variables
    positions: np.ndarray

    def numbers(self, name: str) -> np.ndarray:
        """Any column of the table, at these rows."""
        return self.source.numbers(self._complete(name, False))[self.positions]

    def levels(self, names: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray]:
        """The combinations that these columns have in these rows, and each row's among them."""
        grouping = tuple(self._complete(name, True) for name in names)
        return _combinations(self.source, self.positions, grouping)

    def _complete(self, name: str, as_categories: bool) -> str:
        name = self.source.resolve(name)
        if (gaps := self.source.missing(name, as_categories)[self.positions]).any():
            raise TableError(f"{quote(name)} is missing in {name_rows(self.labels[gaps])}.")
        return name

    def take(self, rows: Any) -> Frame:
        """Some of the rows."""
        groups = tuple(g._replace(codes=g.codes[rows], x=g.x[rows]) for g in self.groups)
        outcome = {role: values[rows] for role, values in self.outcome.items()}
        arrays = {
            name: getattr(self, name)[rows] for name in ("x", "offset", "labels", "positions")
        }
        return replace(self, groups=groups, outcome=outcome, **arrays)


class Original(NamedTuple):
    """The column behind a response such as ``log(y)``, and the log of the transform's slope."""

    name: str
    values: np.ndarray
    log_slopes: np.ndarray


class Reader:
    """One formula. `model_frames` fills in its ``frame``, ``matrix`` and ``original``."""

    frame: Frame
    matrix: ModelMatrix
    original: Original | None

    def __init__(self, formula: str, variables: Variables, weights: str | None) -> None:
        self.formula = formula
        self._roles = roles.split(tokenise(formula, variables.resolve))
        self._outcomes = dict(self._roles.outcomes)
        if weights is not None:
            self._outcomes["weights"] = Factor.of_column(variables.resolve(weights))
        taken = self._roles.columns | {f.name for f in self._outcomes.values()}
        spare = [name for name in variables.names if name not in taken]
        self._plan = Plan(self._roles.tokens, variables, spare)
        self._bars = [(bar, Plan(bar.tokens, variables, spare)) for bar in self._roles.bars]
        self._state: dict[Any, Any] = {}

    @property
    def is_lifetime(self) -> bool:
        """Whether the response is written with ``Surv``."""
        return self._roles.call == "Surv"

    def read(self, data: Any, *, outcome: bool = False, drop: bool = True) -> Frame:
        """New rows, with the first rows' coding. Incomplete ones are dropped, or else refused."""
        variables, uses = Variables(data), self._uses(outcome)
        variables.adopt({name: None for name, _ in uses})
        kept, notes = complete_rows(variables, uses, drop=drop)
        evaluator = Evaluator(variables, kept, self._plan.encoding.state)
        y = self._plan.encoding.responses(evaluator) if outcome else None
        frame = self._frame(variables, kept, self._plan.encoding.matrix(evaluator)[0], y)
        return replace(frame, notes=(*variables.notes, *notes, *frame.notes))

    def _uses(self, outcome: bool) -> list[Use]:
        factors = [*self._roles.offsets, *(self._outcomes.values() if outcome else ())]
        uses = self._plan.encoding.uses(response=outcome) + [u for f in factors for u in f.uses()]
        uses += [(name, True) for name in self._roles.strata if outcome]
        for bar, plan in self._bars:
            uses += plan.encoding.uses(response=False) + [(name, True) for name in bar.grouping]
        return uses

    def _fill(self, variables: Variables, kept: np.ndarray, row_notes: list[str]) -> None:
        self.matrix = self._plan.apply(variables, kept, row_notes)
        frame = self._frame(variables, kept, self.matrix.x, self.matrix.y)
        self.frame = replace(frame, notes=(*self.matrix.notes, *frame.notes))
        self.original, response = None, self._plan.encoding.response
        if not response.column and len(uses := set(response.uses())) == 1:
            name, is_text = uses.pop()
            values = None if is_text else variables.numbers(name)[kept]
            if values is not None and (slopes := log_slopes(response.node, values)) is not None:
                self.original = Original(name, values, slopes)

    def _frame(
        self, variables: Variables, kept: np.ndarray, x: np.ndarray, y: np.ndarray | None
    ) -> Frame:
        evaluator, notes = Evaluator(variables, kept, self._state), []
        offset = sum(map(evaluator.numbers, self._roles.offsets), np.zeros(len(x)))
        groups = []
        for bar, plan in self._bars:
            own, names = plan.encoding.matrix(Evaluator(variables, kept, plan.encoding.state))
            columns = ("Intercept",) * plan.intercept + tuple(n for term in names for n in term)
            own = np.column_stack([np.ones((len(x), int(plan.intercept))), own])
            found, codes = _combinations(variables, kept, bar.grouping)
            levels = self._state.setdefault(("levels", bar.grouping), found)
            places, name = np.array(find_levels(found, levels)), ":".join(bar.grouping)
            if len(new := np.flatnonzero(places < 0)):
                places[new] = len(levels) + np.arange(len(new))
                unseen = listing([quote(found[level]) for level in new], limit=5)
                notes.append(f"Predicted as new groups of {quote(name)}: {unseen}.")
            groups.append(Group(name, levels, places[codes], own, columns, bar.correlated))
        outcome = {} if y is None else {"y": y} | self._outcome(variables, evaluator, y, notes)
        if outcome and self._roles.strata:
            outcome["strata"] = _combinations(variables, kept, self._roles.strata)[1]
        where = variables, np.flatnonzero(kept)
        return Frame(x, offset, tuple(groups), evaluator.labels, outcome, tuple(notes), *where)

    def _outcome(
        self, variables: Variables, evaluator: Evaluator, y: np.ndarray, notes: list[str]
    ) -> dict[str, np.ndarray]:
        if (event := self._outcomes.get("event")) and event.column:
            _check_event_column(event.column, variables)
        found = {role: evaluator.numbers(factor) for role, factor in self._outcomes.items()}
        if event:
            _check_events(event, found["event"], evaluator.labels)
            count = int(found["event"].sum())
            notes.append(
                f"{count:,} rows end in an event, where {quote(event.name)} is 1 or true, and "
                f"{len(y) - count:,} are censored."
            )
        if "failures" in found:
            found["trials"] = y + found.pop("failures")
        return found


def model_frames(formulas: Sequence[str], data: Any, *, weights: str | None = None) -> list[Reader]:
    """Apply formulas to the rows that are complete for all of them.

    ``weights`` names a column. Rows of zero weight are left out.
    """
    check_formulas(formulas)
    variables = Variables(data)
    readers = [Reader(formula, variables, weights) for formula in formulas]
    kept, notes = complete_rows(variables, [use for each in readers for use in each._uses(True)])
    if weights is not None:
        values = variables.numbers(variables.resolve(weights))
        if (values < 0).any() or not (values[kept] > 0).any():
            rows = name_rows(variables.labels[values < 0]) if (values < 0).any() else "every row"
            raise TableError(
                f"The weights {quote(weights)} must be positive, but not so in {rows}."
            )
        kept &= values != 0
    for reader in readers:
        reader._fill(variables, kept, notes)
    return readers


def _combinations(
    variables: Variables, kept: np.ndarray, grouping: roles.Grouping
) -> tuple[tuple[str, ...], np.ndarray]:
    """The combinations of levels that occur, and each row's place among them."""
    columns = [variables.categories(name) for name in grouping]
    codes = np.zeros(len(variables.labels), int)[kept]
    for column in columns:
        joined = codes * len(column.levels) + column.codes[kept]
        _, first, codes = np.unique(joined, return_index=True, return_inverse=True)
    names = [[column.levels[code] for code in column.codes[kept][first]] for column in columns]
    return tuple(map(":".join, zip(*names, strict=True))), codes


def _check_event_column(name: str, variables: Variables) -> None:
    if variables.kind(name) == "category":
        levels = variables.categories(name).levels
        if not all(level.lower() in TRUE + FALSE for level in levels):
            raise FormulaError(
                f"{quote(name)} has {listing([quote(level) for level in levels], limit=5)}. Say "
                f"which is the event, as in Surv(time, {name} == {quote(levels[0])})."
            )


def _check_events(event: Factor, values: np.ndarray, labels: np.ndarray) -> None:
    if (bad := (values != 0) & (values != 1)).any():
        raise FormulaError(
            f"{quote(event.name)} must be 1 for an event and 0 for a censored time, but is "
            f"{values[bad][0]:g} in {name_rows(labels[values == values[bad][0]])}. Say which value "
            f"is the event, as in Surv(time, {event.name} == {values.max():g})."
        )
