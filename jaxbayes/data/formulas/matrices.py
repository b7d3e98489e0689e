"""`model_matrix`: a formula applied to a user's data."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxbayes.data.cells import FALSE, TRUE
from jaxbayes.data.errors import FormulaError, listing, quote
from jaxbayes.data.formulas.coding import code_terms
from jaxbayes.data.formulas.encoding import Encoding, complete_rows
from jaxbayes.data.formulas.expressions import Factor
from jaxbayes.data.formulas.identifiers import is_named_as_id, reason_to_skip
from jaxbayes.data.formulas.terms import Term, find_parents, name_of, parse
from jaxbayes.data.formulas.tokens import Token, tokenise
from jaxbayes.data.formulas.transforms import Evaluator
from jaxbayes.data.formulas.variables import Variables
from jaxbayes.data.names import fold


@dataclass(frozen=True, eq=False, repr=False)
class ModelMatrix:
    """A formula's response and columns, in the user's units and under the user's names.

    Attributes
    ----------
    x, columns
        The ``(n, p)`` matrix and its names. It has no column for the intercept.
    y, response
        The ``(n,)`` response and its name.
    event
        The level that is 1, if the response has two levels rather than numbers.
    terms, members, parents
        Each term's name, the positions of its columns, and those of the terms that divide it.
    intercept
        False after ``0 +`` or ``- 1``. The first categorical term then has all its levels.
    labels
        Each row's number in the file, or its index in the DataFrame.
    notes
        Sentences for the user on all that was left out or assumed.
    encoding
        Its ``encode`` gives the same columns for new rows.
    """

    x: np.ndarray
    columns: tuple[str, ...]
    y: np.ndarray
    response: str
    event: str | None
    terms: tuple[str, ...]
    members: tuple[tuple[int, ...], ...]
    parents: tuple[tuple[int, ...], ...]
    intercept: bool
    labels: np.ndarray
    notes: tuple[str, ...]
    encoding: Encoding

    def __repr__(self) -> str:
        return f"<ModelMatrix of {len(self.y):,} rows for {self.response}: {listing(self.terms)}>"


def model_matrix(formula: str, data: Any) -> ModelMatrix:
    """Apply a formula, such as ``"log(y) ~ . + a:b"``, to a `Table` or a DataFrame.

    Raises
    ------
    TableError
        If the formula can't be read, or the data don't fit it. The message gives the fix.
    """
    return model_matrices([formula], data)[0]


def model_matrices(formulas: Sequence[str], data: Any) -> list[ModelMatrix]:
    """Apply several formulas to the rows that are complete for all of them."""
    check_formulas(formulas)
    variables = Variables(data)
    plans = [
        Plan(tokenise(text, variables.resolve), variables, variables.names) for text in formulas
    ]
    uses = [use for plan in plans for use in plan.encoding.uses(response=True)]
    kept, notes = complete_rows(variables, uses)
    return [plan.apply(variables, kept, notes) for plan in plans]


def check_formulas(formulas: Any) -> None:
    """Refuse anything but a list of texts."""
    if isinstance(formulas, str) or not all(isinstance(each, str) for each in formulas):
        raise FormulaError('Each formula must be text, such as "y ~ a + b", in a list of them.')


class Plan:
    """A formula's terms and coding, which are settled before the rows are."""

    def __init__(self, tokens: list[Token], variables: Variables, columns: Sequence[str]) -> None:
        formula = parse(tokens, columns)
        self.intercept = formula.intercept
        self.terms, self.notes = _without_identifiers(formula.terms, formula.named, variables)
        self.parents = find_parents(self.terms)
        factors = dict.fromkeys([formula.response, *itertools.chain(*self.terms)])
        categorical = frozenset(f for f in factors if _is_categorical(f, variables))
        self._truth = formula.response in categorical and _truth(formula.response, variables)
        if self._truth:
            categorical -= {formula.response}
        blocks, notes = code_terms(self.terms, categorical, formula.intercept)
        self.notes += notes
        self.encoding = Encoding(formula.response, blocks, categorical)

    def apply(self, variables: Variables, kept: np.ndarray, row_notes: list[str]) -> ModelMatrix:
        encoding, response = self.encoding, self.encoding.response
        notes, event = [*variables.notes, *self.notes, *row_notes], None
        if response in encoding.categorical:
            other, event = encoding.state[response.key] = _two_levels(response, variables)
            notes.append(
                f"{quote(response.name)} is 1 for {quote(event)} and 0 for {quote(other)}."
            )
        elif self._truth:
            event = self._truth
            notes.append(f"{quote(response.name)} is 1 for {quote(event)}, however it is spelled.")
        evaluator = Evaluator(variables, kept, encoding.state)
        y, (x, names) = encoding.responses(evaluator), encoding.matrix(evaluator)
        columns, terms = tuple(itertools.chain(*names)), tuple(map(name_of, self.terms))
        for name, count in Counter(columns).most_common(1) + Counter(terms).most_common(1):
            if count > 1:
                raise FormulaError(
                    f"{quote(name)} names both a column and a term. Rename the column."
                )
        edges = itertools.pairwise(itertools.accumulate(map(len, names), initial=0))
        return ModelMatrix(
            x=x,
            columns=columns,
            y=y,
            response=response.name,
            event=event,
            terms=terms,
            members=tuple(tuple(range(*edge)) for edge in edges),
            parents=self.parents,
            intercept=self.intercept,
            labels=evaluator.labels,
            notes=(*notes, *_spellings(encoding)),
            encoding=encoding,
        )


def _without_identifiers(
    terms: list[Term], named: set[Factor], variables: Variables
) -> tuple[list[Term], list[str]]:
    swept = {factor.name: factor for term in terms for factor in term if factor not in named}
    reasons = {name: reason for name in swept if (reason := reason_to_skip(name, variables))}
    notes = []
    if reasons:
        found = listing([f"{quote(name)} ({reason})" for name, reason in reasons.items()])
        notes.append(f"Left out of the predictors: {found}.")
    doubtful = [name for name in swept if name not in reasons and is_named_as_id(name)]
    if doubtful := [quote(name) for name in doubtful if variables.kind(name) == "number"]:
        notes.append(
            f"Used as a number, although named like an identifier: {listing(doubtful)}. "
            "In a formula, - name removes a column, and C(name) makes it a factor."
        )
    skipped = {swept[name] for name in reasons}
    return [term for term in terms if skipped.isdisjoint(term)], notes


def _is_categorical(factor: Factor, variables: Variables) -> bool:
    if factor.expansion or not factor.column:
        return factor.expansion == "C"
    kind = variables.kind(factor.column)
    if kind == "date":
        raise FormulaError(
            f"{quote(factor.name)} holds dates or times. Give them as numbers, such as days since "
            f"the start, or write C({factor.name}) for a level for each."
        )
    return kind == "category"


def _truth(response: Factor, variables: Variables) -> str:
    """The event of a yes-or-no response that has one level, or several spellings of them."""
    levels = variables.categories(response.name).levels
    yes, no = ([level for level in levels if level.lower() in words] for words in (TRUE, FALSE))
    is_uneven = len(yes) + len(no) == len(levels) and (len(yes), len(no)) != (1, 1)
    return [*yes, "yes"][0] if is_uneven else ""


def _two_levels(response: Factor, variables: Variables) -> tuple[str, str]:
    """The level that is 0 and the one that is 1: yes or true, or else the later one."""
    levels = variables.categories(response.name).levels
    if len(levels) != 2:
        raise FormulaError(
            f"The response {quote(response.name)} must hold numbers or two levels, but it has "
            f"{listing([quote(level) for level in levels], limit=5)}."
        )
    first, second = levels
    return (second, first) if first.lower() in TRUE and second.lower() in FALSE else (first, second)


def _spellings(encoding: Encoding) -> list[str]:
    """A note on the first levels that differ in letter case, spaces or a final stop alone."""
    for factor in filter(encoding.categorical.__contains__, encoding.factors):
        seen: dict[str, str] = {}
        for level in encoding.state[factor.key]:
            if (other := seen.setdefault(fold(level).rstrip("."), level)) != level:
                return [
                    f"{quote(factor.name)} has both {quote(other)} and {quote(level)} as levels. "
                    "Spell them alike if they are one."
                ]
    return []
