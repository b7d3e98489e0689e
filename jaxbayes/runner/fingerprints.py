"""Digests of the code behind a result, equal in any process and blind to comments and layout.

A traced function is known by the program that it traces to, which holds all that it read. Any
other is known by its source: the top-level statements that it depends on, and their values.
"""

import ast
import copy
import hashlib
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from jaxbayes.runner.files import Modules, imported_beside
from jaxbayes.runner.study import Function, Study

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Processors differ in the last bits of what NumPy computes while a study loads.
_KEPT_BITS = 36


def digest(*parts: Any) -> str:
    """A short hash of some plain values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def of_program(program: ClosedJaxpr) -> str:
    """The digest of a traced program's steps and constants."""
    seen: dict[int, str] = {}

    def of_jaxpr(jaxpr: Jaxpr) -> str:
        numbers: dict[Any, int] = {}

        def name(atom: Any) -> Any:
            if isinstance(atom, Literal):
                return _of_array(atom.val)
            return numbers.setdefault(atom, len(numbers))

        inputs = [(name(x), str(x.aval)) for x in (*jaxpr.constvars, *jaxpr.invars)]
        steps = [
            (eqn.primitive.name, [*map(name, (*eqn.invars, *eqn.outvars))], of_value(eqn.params))
            for eqn in jaxpr.eqns
        ]
        return digest(inputs, steps, [*map(name, jaxpr.outvars)])

    def of_value(value: Any) -> Any:
        if isinstance(value, ClosedJaxpr):
            return of_value(value.jaxpr), [*map(_of_array, value.consts)]
        if isinstance(value, Jaxpr):
            if id(value) not in seen:
                seen[id(value)] = of_jaxpr(value)
            return seen[id(value)]
        if isinstance(value, Mapping):
            return [(key, of_value(value[key])) for key in sorted(value) if key != "name"]
        if isinstance(value, tuple | list):
            return [*map(of_value, value)]
        if isinstance(value, np.ndarray):
            return _of_array(value)
        # The text of any other object may hold an address or a path.
        is_plain = isinstance(value, str | int | float | Enum | np.number | np.dtype | None)
        return str(value) if is_plain else type(value).__name__

    return digest(of_value(program))


def of_sources(study: Study) -> dict[Function, dict[str, str]]:
    """For each function, a digest of each thing that it depends on, under a name for messages.

    Call this before any function has run, and so filled a cache.
    """
    functions = [study.simulate, *study.methods.values()]
    inputs = study.modules.files.inputs
    # An input that no function names must be read some other way, perhaps by any of them.
    unnamed = inputs.keys() - {name for function in functions for name in function.inputs}
    return {
        function: _of_names(study.modules, function.path, {function.name}, set())
        | {f"the option {name}": repr(value) for name, value in function.options.items()}
        | {f"the input {name}": inputs[name].digest for name in {*function.inputs, *unnamed}}
        for function in functions
    }


def _of_names(
    modules: Modules, path: Path, names: set[str] | None, visited: set[Path]
) -> dict[str, str]:
    """The top-level names that these depend on. None stands for the whole file."""
    statements = list(_statements(ast.parse(modules.files.sources[path])))
    needed = {name for _, sets in statements for name in sets} if names is None else set(names)
    count = 0
    while count < len(needed):
        count = len(needed)
        used = [node for node, sets in statements if needed & sets or "*" in sets]
        needed.update(name for node in used for name in _mentioned(node))
    found = {}
    for name in sorted(needed | {"*"}):
        if nodes := [node for node, sets in statements if name in sets]:
            values = [*map(_of_data, _leaves(vars(modules[path]).get(name)))]
            found[f"{name} in {path.name}"] = digest([*map(ast.unparse, nodes)], values)
        for other in (other for node in nodes for other in imported_beside(path, node)):
            if other in modules.files.sources and other not in visited:
                visited.add(other)
                found |= _of_names(modules, other, None, visited)
    return found


def _statements(tree: ast.Module) -> Iterator[tuple[ast.stmt, set[str]]]:
    """Each top-level statement, and the names that it may set or change."""
    for part in ast.walk(tree):
        if isinstance(part, (*_DEFINITIONS, ast.Module)) and ast.get_docstring(part) is not None:
            part.body = part.body[1:]
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield single, {(alias.asname or alias.name).partition(".")[0]}
        elif isinstance(node, _DEFINITIONS):
            yield node, {node.name}
        elif isinstance(node, ast.Assign):
            yield node, {name for target in node.targets for name in _mentioned(target)}
        elif isinstance(node, ast.AnnAssign | ast.AugAssign):
            yield node, _mentioned(node.target)
        elif not re.match(r"if __name__ == .__main__.|print\(", ast.unparse(node)):
            inner = (
                part for part in ast.walk(node) if isinstance(part, (*_DEFINITIONS, ast.alias))
            )
            yield node, _mentioned(node) | {getattr(x, "asname", None) or x.name for x in inner}


def _mentioned(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _leaves(value: Any) -> list[Any]:
    """The numbers, arrays and tables in a value."""
    if isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
        return [leaf for part in parts for leaf in _leaves(part)]
    kinds = int | float | np.number | np.ndarray | jax.Array | pd.DataFrame | pd.Series
    return [leaf for leaf in jax.tree.leaves(value) if isinstance(leaf, kinds)]


def _of_data(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        return digest([(str(name), _of_array(column)) for name, column in value.items()])
    return _of_array(value)


def _of_array(value: Any) -> str:
    if isinstance(value, jax.Array) and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
        value = jax.random.key_data(value)
    array = np.asarray(value)
    if array.dtype == np.float64:
        fraction, exponent = np.frexp(array)
        array = np.ldexp(np.round(fraction * 2**_KEPT_BITS), exponent - _KEPT_BITS)
    content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
    return digest(array.shape, hashlib.sha256(content).digest())
