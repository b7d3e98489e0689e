"""Splitting a formula into tokens, with each name resolved to a column."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jaxbayes.data.errors import FormulaError, quote

MAX_LENGTH = 200_000
MAX_DEPTH = 20

# Two words never stand side by side in a formula, so a run of them is one name.
_TOKEN = re.compile(
    r"""\s*(?:
      `(?P<quoted>[^`]+)`
    | (?P<text>'[^']*'|"[^"]*")
    | (?P<number>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?![\w.]|\s+\w)
    | (?P<word>[\w.]+(?:\s+[\w.]+)*)
    | (?P<symbol>\*\*|[<>=!]=|[-+*/:^~(),<>=&|])
    | (?P<other>\S)
    )""",
    re.VERBOSE,
)
_TRUTH = {"TRUE": "True", "True": "True", "FALSE": "False", "False": "False"}
BACKTICKS = "A column's name that holds symbols goes in backticks, as in `weight (kg)`."


class Token(NamedTuple):
    """A column, function, keyword, truth, text, number, dot or symbol.

    ``written`` is how it appears in a term's name, with any space before it.
    """

    kind: str
    value: str
    written: str


def tokenise(formula: str, resolve_fn: Callable[[str], str]) -> list[Token]:
    """The tokens, once the formula's length, characters and brackets have passed."""
    if len(formula) > MAX_LENGTH:
        raise FormulaError(
            f"The formula has {len(formula):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Write . for all the other columns."
        )
    matches = list(_TOKEN.finditer(formula.rstrip()))
    parts = [(str(match.lastgroup), match[str(match.lastgroup)]) for match in matches]
    _check_symbols(parts)
    tokens = []
    for match, (kind, value), (_, after) in zip(
        matches, parts, [*parts[1:], ("", "")], strict=True
    ):
        written = value
        if kind == "word" and after in ("(", "="):
            kind = "function" if after == "(" else "keyword"
        elif kind == "word" and value == ".":
            kind = "dot"
        elif kind == "word" and value in _TRUTH:
            kind, value = "truth", _TRUTH[value]
        elif kind in ("word", "quoted"):
            kind, value = "column", resolve_fn(value)
            written = value
        elif kind == "text":
            value = value[1:-1]
        elif value == "^":
            value = "**"
        tokens.append(Token(kind, value, " " * match[0][0].isspace() + written))
    return tokens


def text_of(tokens: list[Token]) -> str:
    """The tokens as the user wrote them, with plain names."""
    return "".join(token.written for token in tokens).strip()


def is_symbol(token: Token, *symbols: str) -> bool:
    return token.kind == "symbol" and token.value in symbols


def outermost(tokens: list[Token]) -> Iterator[int]:
    """The positions outside all brackets, with those of the outermost closing brackets."""
    depth = 0
    for i, token in enumerate(tokens):
        if token.kind == "symbol":
            depth += (token.value == "(") - (token.value == ")")
        if depth == 0:
            yield i


def _check_symbols(parts: list[tuple[str, str]]) -> None:
    depth = 0
    for kind, value in parts:
        if kind == "other":
            problem = "is never closed" if value in "`'\"" else "has no meaning in a formula"
            raise FormulaError(f"The character {quote(value)} {problem}. {BACKTICKS}")
        if kind == "symbol":
            depth += (value == "(") - (value == ")")
        if depth > MAX_DEPTH:
            raise FormulaError(f"The formula has brackets over {MAX_DEPTH} deep. Simplify it.")
        if depth < 0:
            break
    if depth:
        raise FormulaError("The formula's brackets don't match. Give each ( its ).")
    if parts.count(("symbol", "~")) != 1:
        raise FormulaError('A formula has one ~, with the response on its left, as in "y ~ a + b".')
