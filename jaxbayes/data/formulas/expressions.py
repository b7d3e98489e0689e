"""The factors of a term: a column, or a checked expression in columns.

An expression is parsed with placeholders for its columns and text, and its tree is checked node
by node. `transforms` then walks that tree. Nothing is ever compiled or run as Python.
"""

import ast
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jaxbayes.data.errors import FormulaError, listing, quote
from jaxbayes.data.formulas.tokens import BACKTICKS, Token, text_of

MAX_TOKENS = 200
MAX_DEGREE = 10
MAX_SPLINE_COLUMNS = 100

ELEMENTWISE: dict[str, Any] = {
    "I": np.positive,
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt")},
    **{name: getattr(np, name) for name in ("abs", "sin", "cos")},
}
OPERATORS: dict[type, Any] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive},
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    **{ast.Eq: np.equal, ast.NotEq: np.not_equal, ast.And: np.logical_and, ast.Or: np.logical_or},
}
STANDARDISING = ("center", "scale")
# These give several columns, so they can't stand inside another call. Each option has its default.
EXPANDING: dict[str, dict[str, Any]] = {
    "C": {"ref": None},
    "poly": {"degree": 1, "raw": False},
    "bs": {"df": None, "degree": 3},
}
_ALIASES = {"factor": "C", "as.factor": "C", "centre": "center"}
_FUNCTIONS = (*ELEMENTWISE, *STANDARDISING, *EXPANDING)


@dataclass(frozen=True)
class Factor:
    """Factors are equal if they compute the same, however they are spelled.

    Attributes
    ----------
    node
        A tree whose names are columns: the first argument of ``expansion``, if there is one.
    expansion
        One of `EXPANDING`, with its ``options``, or an empty string.
    """

    key: str
    name: str = field(compare=False)
    node: ast.expr = field(compare=False)
    expansion: str = field(default="", compare=False)
    options: dict[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of_column(cls, name: str) -> Factor:
        return cls(_key(node := ast.Name(name)), name, node)

    @property
    def column(self) -> str | None:
        """The column, if ``node`` is nothing more."""
        return self.node.id if isinstance(self.node, ast.Name) else None

    def uses(self) -> list[tuple[str, bool]]:
        """Each column that ``node`` reads, and whether it is compared with text."""
        return _uses(self.node)

    def powers(self) -> Counter[str]:
        """The factor as a product of whole powers, so that ``I(x^2)`` holds ``x`` twice."""
        return Counter([self.key]) if self.expansion else _powers(self.node)


def parse_factor(tokens: list[Token]) -> Factor:
    """A column, or a call with all that is inside its brackets."""
    name = text_of(tokens)
    if len(tokens) == 1 and tokens[0].kind == "column":
        return Factor.of_column(name)
    if len(tokens) > MAX_TOKENS:
        raise FormulaError(f"{quote(name)} has over {MAX_TOKENS} parts. Make it a column instead.")
    try:
        node = ast.parse(
            " ".join(map(_source, tokens, range(len(tokens)), strict=True)), mode="eval"
        ).body
    except SyntaxError:
        raise _refusal(name) from None
    for each in ast.walk(node):
        if isinstance(each, ast.Name):
            token = tokens[int(each.id[1:])]
            each.id = _function(token.value) if token.kind == "function" else token.value
        elif isinstance(each, ast.keyword) and each.arg:
            each.arg = tokens[int(each.arg[1:])].value
        elif isinstance(each, ast.Constant) and isinstance(each.value, str):
            each.value = tokens[int(each.value)].value
    expansion, options = "", {}
    if isinstance(node, ast.Call) and called(node) in EXPANDING and node.args:
        expansion, options, node = called(node), _options(node, name), node.args[0]
    _check(node, name)
    if not _uses(node):
        raise FormulaError(f"{quote(name)} uses no column. Put a name like a number in backticks.")
    key = f"{expansion}{options}{_key(node)}" if expansion else _key(node)
    return Factor(key, name, node, expansion, options)


def called(node: ast.Call) -> str:
    """The function's name."""
    return node.func.id if isinstance(node.func, ast.Name) else ""


def text_comparison(node: ast.AST) -> tuple[str, str] | None:
    """The column and the text, if this is such as ``region == "West"``."""
    match node:
        case ast.Compare(ast.Name(column), [ast.Eq() | ast.NotEq()], [ast.Constant(str(text))]):
            return column, text
    return None


def operands(node: ast.AST) -> list[ast.expr]:
    """The expressions that a call or an operator is applied to."""
    if isinstance(node, ast.Call):
        return node.args
    return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]


def _key(node: ast.expr) -> str:
    return repr(node.id) if isinstance(node, ast.Name) else ast.dump(node)


def _source(token: Token, position: int) -> str:
    match token.kind:
        case "column" | "function" | "keyword":
            return f"t{position}"
        case "text":
            return f"('{position}')"
        case "number":
            # As a float, no power of it takes long.
            return repr(min(float(token.value), 1e308))
    return {"&": "and", "|": "or", ".": "?"}.get(token.value, token.value)


def _function(name: str) -> str:
    if (found := _ALIASES.get(name, name)) not in _FUNCTIONS:
        raise FormulaError(
            f"A formula can't call {quote(name)}. It can call {listing(_FUNCTIONS, limit=30)}. "
            f"{BACKTICKS}"
        )
    return found


def _refusal(name: str) -> FormulaError:
    return FormulaError(
        f"Can't read {quote(name)}. Inside a call, use columns, numbers, + - * / ^, comparisons, "
        f"& and |, and functions of one argument. {listing(list(EXPANDING))} must be outermost."
    )


def _check(node: ast.expr, name: str) -> None:
    """Refuse every kind of node that is not listed here."""
    if text_comparison(node):
        return
    match node:
        case ast.Name() | ast.Constant(float() | bool()):
            allowed = True
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.BoolOp(op=op) | ast.Compare(ops=[op]):
            allowed = type(op) in OPERATORS
        case ast.Call(args=[_], keywords=[]):
            allowed = called(node) in (*ELEMENTWISE, *STANDARDISING)
        case _:
            allowed = False
    if not allowed:
        raise _refusal(name)
    for operand in operands(node):
        _check(operand, name)


def _options(call: ast.Call, name: str) -> dict[str, Any]:
    function = called(call)
    defaults = EXPANDING[function]
    given = [
        *zip(defaults, call.args[1:], strict=False),
        *((k.arg, k.value) for k in call.keywords),
    ]
    found = {key: x.value for key, x in given if key in defaults and isinstance(x, ast.Constant)}
    if len(found) < len(call.args) - 1 + len(call.keywords):
        raise FormulaError(
            f"Can't read {quote(name)}. After its column, {function} takes plain values for "
            f"{listing(list(defaults))}."
        )
    options: dict[str, Any] = defaults | {str(key): value for key, value in found.items()}

    def whole(key: str, least: int, most: int) -> int:
        if options[key] not in range(least, most + 1):
            raise FormulaError(f"In {quote(name)}, {key} must be whole, from {least} to {most}.")
        return int(options[key])

    if "degree" in options:
        options["degree"] = whole("degree", 1, MAX_DEGREE)
    if options.get("df") is not None:
        options["df"] = whole("df", options["degree"], MAX_SPLINE_COLUMNS)
    return options


def _uses(node: ast.expr) -> list[tuple[str, bool]]:
    if isinstance(node, ast.Name):
        return [(node.id, False)]
    if compared := text_comparison(node):
        return [(compared[0], True)]
    return [use for operand in operands(node) for use in _uses(operand)]


def _powers(node: ast.expr) -> Counter[str]:
    match node:
        case ast.Constant():
            return Counter()
        case ast.Call(args=[inner]) if called(node) in ("I", *STANDARDISING):
            return _powers(inner)
        case (
            ast.BinOp(inner, ast.Add() | ast.Sub() | ast.Div(), ast.Constant())
            | ast.BinOp(ast.Constant(), ast.Add() | ast.Sub(), inner)
            | ast.UnaryOp(operand=inner)
        ):
            return _powers(inner)
        case ast.BinOp(left, ast.Mult(), right):
            return _powers(left) + _powers(right)
        case ast.BinOp(base, ast.Pow(), ast.Constant(float(k))) if k in range(1, MAX_DEGREE + 1):
            return Counter({key: count * int(k) for key, count in _powers(base).items()})
    return Counter([_key(node)])
