"""The parts of a regression formula that are not predictors: ``Surv``, ``offset``, groups."""

from collections.abc import Iterator
from typing import NamedTuple

from jaxbayes.data.errors import FormulaError, quote
from jaxbayes.data.formulas.expressions import Factor, parse_factor
from jaxbayes.data.formulas.terms import sides, summands
from jaxbayes.data.formulas.tokens import Token, is_symbol, outermost, text_of

# What each argument is, by the call and its number of arguments.
_RESPONSES = {
    ("Surv", 1): ("y",),
    ("Surv", 2): ("y", "event"),
    ("Surv", 3): ("start", "y", "event"),
    ("cbind", 2): ("y", "failures"),
}
_TILDE, _PLUS, _MINUS, _OPEN, _CLOSE = (Token("symbol", x, x) for x in "~+-()")
_ONE = Token("number", "1", "1")

Grouping = tuple[str, ...]
"""The columns whose combinations of levels make the groups."""


class Bar(NamedTuple):
    """``(terms | grouping)``. ``tokens`` is a whole formula with those terms."""

    grouping: Grouping
    tokens: list[Token]
    correlated: bool


class Roles(NamedTuple):
    """A formula taken apart. ``tokens`` is the plain formula that remains."""

    tokens: list[Token]
    call: str
    """``Surv``, ``cbind`` or an empty string."""
    outcomes: dict[str, Factor]
    """The other arguments of that call."""
    offsets: list[Factor]
    strata: Grouping
    bars: list[Bar]

    @property
    def columns(self) -> set[str]:
        """Those that have a role, and that a dot therefore leaves out."""
        factors = [*self.outcomes.values(), *self.offsets]
        groupings = [self.strata, *(bar.grouping for bar in self.bars)]
        return {name for factor in factors for name, _ in factor.uses()}.union(*groupings)


def split(tokens: list[Token]) -> Roles:
    """Find the roles among the outermost terms."""
    left, right = sides(tokens)
    call, outcomes = "", {}
    if _is_call(left, "Surv", "cbind"):
        call, arguments = left[0].value, _divided(left[2:-1], ",")
        if (call, len(arguments)) not in _RESPONSES or not all(arguments):
            raise FormulaError(
                f"Can't read {quote(text_of(left))}. Write Surv(time, event), "
                "Surv(start, stop, event) or cbind(successes, failures)."
            )
        given = dict(zip(_RESPONSES[call, len(arguments)], map(_whole, arguments), strict=True))
        left = given.pop("y")
        outcomes = {role: _plain(part) for role, part in given.items()}
    rest, offsets = [_ONE], []
    bars: list[Bar] = []
    strata: Grouping = ()
    for adds, part in summands(right):
        if adds and _is_call(part, "offset") and part[2:-1]:
            offsets.append(_plain(_whole(part[2:-1])))
        elif adds and _is_call(part, "strata"):
            strata += _columns(part[2:-1], ",")
        elif adds and _is_bracket(part) and len(_divided(part[1:-1], "|")) > 1:
            bars += _bars(left, part)
        else:
            rest += [_PLUS if adds else _MINUS, *part]
    return Roles([*left, _TILDE, *rest], call, outcomes, offsets, strata, bars)


def _is_bracket(tokens: list[Token]) -> bool:
    return is_symbol(tokens[0], "(") and next(outermost(tokens)) == len(tokens) - 1


def _is_call(tokens: list[Token], *names: str) -> bool:
    return tokens[0].kind == "function" and tokens[0].value in names and _is_bracket(tokens[1:])


def _divided(tokens: list[Token], symbol: str) -> list[list[Token]]:
    cuts = [i for i in outermost(tokens) if is_symbol(tokens[i], symbol)]
    return [tokens[i + 1 : j] for i, j in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]


def _whole(tokens: list[Token]) -> list[Token]:
    """An argument as one column or one call."""
    if len(tokens) == 1 or _is_call(tokens, tokens[0].value):
        return tokens
    first = tokens[0]._replace(written=tokens[0].written.lstrip())
    return [Token("function", "I", "I"), _OPEN, first, *tokens[1:], _CLOSE]


def _plain(tokens: list[Token]) -> Factor:
    if (factor := parse_factor(tokens)).expansion:
        raise FormulaError(f"{quote(factor.name)} makes several columns, where one is needed.")
    return factor


def _columns(tokens: list[Token], symbol: str) -> Grouping:
    parts = _divided(tokens, symbol)
    if not all(len(part) == 1 and part[0].kind == "column" for part in parts):
        raise FormulaError(
            f"Can't read the groups {quote(text_of(tokens))}. Name their column, as in "
            "strata(pair), (1 | school), (1 | school:year) or (1 | school / class)."
        )
    return tuple(part[0].value for part in parts)


def _bars(response: list[Token], tokens: list[Token]) -> Iterator[Bar]:
    terms, *between, groups = _divided(tokens[1:-1], "|")
    if not terms or between not in ([], [[]]):
        raise FormulaError(
            f"Can't read {quote(text_of(tokens))}. Write (1 | group), (1 + x | group), or "
            "(1 + x || group) for effects that are not correlated."
        )
    grouping: Grouping = ()
    for part in _divided(groups, "/"):
        grouping += _columns(part, ":")
        yield Bar(grouping, [*response, _TILDE, *terms], not between)
