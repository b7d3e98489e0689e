"""The derivative of a transformed response, which puts its density on the column's own scale."""

import ast

import numpy as np

from jaxbayes.data.formulas import expressions
from jaxbayes.data.formulas.expressions import ELEMENTWISE, OPERATORS

_ONE_TO_ONE = ("I", "log", "log2", "log10", "log1p", "exp", "sqrt")
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub, ast.UAdd)
_STEP = 1e-30


def log_slopes(node: ast.expr, column: np.ndarray) -> np.ndarray | None:
    """``log |f'(column)|`` by a complex step, or None unless ``f`` is smooth and monotone there."""
    step = _STEP * np.where(column == 0, 1, abs(column))
    with np.errstate(all="ignore"):
        values = _value(node, column + 1j * step)
        slopes = values.imag / step
        logs = np.log(abs(slopes))
    steps = np.diff(values.real[np.argsort(column)]) * np.sign(slopes[0])
    is_monotone = (np.sign(slopes) == np.sign(slopes[0])).all() and (steps >= 0).all()
    # A root's slope at zero is infinite, which the step turns into a number that depends on it.
    is_smooth = (abs(slopes[column == 0]) < 1e12).all()
    return logs if is_monotone and is_smooth and np.isfinite(logs).all() else None


def _value(node: ast.expr, column: np.ndarray) -> np.ndarray:
    inputs = [_value(operand, column) for operand in expressions.operands(node)]
    match node:
        case ast.Name():
            return column
        case ast.Constant(float(value)):
            return np.full(len(column), value)
        case ast.Call(ast.Name("center")):
            return inputs[0] - inputs[0].real.mean()
        case ast.Call(ast.Name("scale")):
            return (inputs[0] - inputs[0].real.mean()) / inputs[0].real.std(ddof=1)
        case ast.Call(ast.Name(function)) if function in _ONE_TO_ONE:
            return ELEMENTWISE[function](inputs[0])
        case ast.UnaryOp(op=op) | ast.BinOp(op=op) if isinstance(op, _ARITHMETIC):
            return OPERATORS[type(op)](*inputs)
    return np.full(len(column), complex(np.nan, np.nan))
