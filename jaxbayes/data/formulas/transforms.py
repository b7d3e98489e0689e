"""The values of a factor in some rows, with what it learns from the first rows that it sees."""

import ast
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from jaxbayes.data.errors import FormulaError, listing, name_rows, quote
from jaxbayes.data.formulas import expressions
from jaxbayes.data.formulas.expressions import ELEMENTWISE, OPERATORS, Factor
from jaxbayes.data.formulas.identifiers import MAX_LEVELS
from jaxbayes.data.formulas.variables import Categories, Variables, level_key, level_name

_DOMAINS = {
    **dict.fromkeys(("log", "log2", "log10"), "log needs values above 0"),
    "log1p": "log1p needs values above -1",
    "sqrt": "sqrt needs values of 0 or more",
}


class Evaluator:
    """Computes factors in the ``kept`` rows. ``state`` is filled once, and only read after that."""

    def __init__(self, variables: Variables, kept: np.ndarray, state: dict[Any, Any]) -> None:
        self._variables, self._state = variables, state
        self._kept = slice(None) if kept.all() else kept
        self.labels = variables.labels[self._kept]

    def numbers(self, factor: Factor) -> np.ndarray:
        """``(n,)``, or ``(n, k)`` for a basis."""
        if factor.column and not factor.expansion:
            return self._variables.numbers(factor.column)[self._kept]
        with np.errstate(all="ignore"):
            values = self._value(factor.node, factor)
            if factor.expansion in ("poly", "bs"):
                values = self._finite(self._basis(values, factor), factor, factor.node)
        return values

    def categories(self, factor: Factor) -> Categories:
        """Codes for the levels that the first rows had, the reference level being 0."""
        if factor.column:
            codes, levels = self._variables.categories(factor.column)
            present, codes = np.unique(codes[self._kept], return_inverse=True)
            found = [levels[code] for code in present]
        else:
            present, codes = np.unique(self.numbers(factor), return_inverse=True)
            found = list(map(level_name, present))
        if factor.key not in self._state:
            self._state[factor.key] = _ordered_levels(factor, found, len(codes))
        known = self._state[factor.key]
        places = np.array(find_levels(found, known))[codes]
        if (unseen := places < 0).any():
            level = codes[unseen.argmax()]
            raise FormulaError(
                f"{quote(factor.name)} is {quote(found[level])} in "
                f"{name_rows(self.labels[codes == level])}, a level that the model has not seen. "
                f"It knows {listing([quote(each) for each in known])}."
            )
        return Categories(places, known)

    def _value(self, node: ast.expr, factor: Factor) -> np.ndarray:
        if compared := expressions.text_comparison(node):
            equal = self._equals(*compared, factor)
            return 1.0 * (equal if isinstance(node.ops[0], ast.Eq) else ~equal)  # type: ignore[attr-defined]
        inputs = [self._value(operand, factor) for operand in expressions.operands(node)]
        match node:
            case ast.Name(column):
                return self._variables.numbers(column)[self._kept]
            case ast.Constant(float(value) | bool(value)):
                return np.full(len(self.labels), float(value))
            case ast.Call(ast.Name("center")):
                values = inputs[0] - self._moments(inputs[0], node)[0]
            case ast.Call(ast.Name("scale")):
                values = self._scaled(inputs[0], node)
            case ast.Call(ast.Name(function)):
                values = ELEMENTWISE[function](inputs[0])
            case ast.UnaryOp(op=op):
                values = OPERATORS[type(op)](inputs[0])
            case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.Compare(ops=[op]):
                values = reduce(OPERATORS[type(op)], inputs)
        return self._finite(values.astype(float, copy=False), factor, node)

    def _equals(self, column: str, text: str, factor: Factor) -> np.ndarray:
        codes, levels = self._variables.categories(column)
        (place,) = find_levels([text], levels)
        if not self._state.setdefault((column, text), place >= 0):
            raise _no_such_level(factor, text, levels)
        return codes[self._kept] == place

    def _finite(self, values: np.ndarray, factor: Factor, node: ast.expr) -> np.ndarray:
        if (bad := ~np.isfinite(values).reshape(len(values), -1).all(axis=1)).any():
            function = expressions.called(node) if isinstance(node, ast.Call) else ""
            cause = _DOMAINS.get(function, "look for a division by 0, or a power out of range")
            columns = list(dict.fromkeys(quote(name) for name, _ in factor.uses()))
            raise FormulaError(
                f"{quote(factor.name)} has no finite value in {name_rows(self.labels[bad])}: "
                f"{cause}. Check {listing(columns)} there, or change the transform."
            )
        return values

    def _moments(self, x: np.ndarray, node: ast.expr) -> tuple[float, float]:
        if (key := ("moments", ast.dump(node))) not in self._state:
            reach = abs(x - (mean := x.mean())).max()
            sd = reach * np.std((x - mean) / reach, ddof=1) if np.ptp(x) else 1.0
            self._state[key] = mean, sd
        return self._state[key]

    def _scaled(self, x: np.ndarray, node: ast.expr) -> np.ndarray:
        mean, sd = self._moments(x, node)
        return (x - mean) / sd

    def _basis(self, x: np.ndarray, factor: Factor) -> np.ndarray:
        from formulaic.transforms import basis_spline, poly

        options = factor.options
        width = options.get("df") or options["degree"]
        if factor.key not in self._state and (count := len(np.unique(x))) <= width:
            raise FormulaError(
                f"{quote(factor.name)} needs over {width} distinct values, and there are {count}. "
                "Ask for fewer columns."
            )
        state = self._state.setdefault(factor.key, {})
        if not options.get("raw"):
            x = self._scaled(x, ast.Tuple([factor.node]))
        if factor.expansion == "poly":
            return np.asarray(poly(x, **options, _state=state))
        basis = basis_spline(x, **options, extrapolation="extend", _state=state)
        return np.column_stack(list(basis.values()))


def _ordered_levels(factor: Factor, found: list[str], num_rows: int) -> tuple[str, ...]:
    if len(found) > MAX_LEVELS or len(found) == num_rows > 2:
        raise FormulaError(
            f"{quote(factor.name)} has {len(found):,} levels in {num_rows:,} rows. A factor needs "
            f"fewer levels than rows, and at most {MAX_LEVELS:,}. Leave it out, or merge levels."
        )
    first = 0
    if (reference := factor.options.get("ref")) is not None:
        (first,) = find_levels([level_name(reference)], found)
        if first < 0:
            raise _no_such_level(factor, level_name(reference), found)
    return found[first], *found[:first], *found[first + 1 :]


def find_levels(wanted: Iterable[str], levels: Iterable[str]) -> list[int]:
    """Each level's position or -1. ``TRUE`` finds ``True``, and ``2.0`` finds ``2``."""
    exact = {level: place for place, level in enumerate(levels)}
    loose: dict[Any, int] = {}
    for level, place in exact.items():
        key = level_key(level)[:-1]
        loose[key] = -1 if key in loose else place
    return [exact.get(level, loose.get(level_key(level)[:-1], -1)) for level in wanted]


def _no_such_level(factor: Factor, text: str, levels: Iterable[str]) -> FormulaError:
    known = listing([quote(level) for level in levels])
    return FormulaError(
        f"In {quote(factor.name)}, no row has {quote(text)}. The levels are {known}."
    )
