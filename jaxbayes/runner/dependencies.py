"""What a study's function depends on, read from its source and blind to comments and layout.

This judges a function that is not traced, and names what has changed for one that is.
"""

import ast
import copy
import inspect
import re
import symtable
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from jaxbayes.runner.files import Modules, imported_beside
from jaxbayes.runner.fingerprints import digest, of_array
from jaxbayes.runner.study import Function

Dependencies = dict[str, str]
"""A digest of each thing, under a name for messages."""

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_REACH_ANYTHING = {"globals", "eval", "exec", "vars"}


def of_function(modules: Modules, function: Function) -> Dependencies:
    """Call this before any function has run, and so filled a cache."""
    inputs = modules.files.inputs
    return (
        _of_names(modules, function.path, {function.name}, set())
        | {f"the option {name}": repr(value) for name, value in function.options.items()}
        | {f"the input {name}": inputs[name].digest for name in function.inputs}
    )


def combined(function: Function, parts: Dependencies) -> str:
    """One digest. It leaves out the names of files, so that a study may be copied."""
    return digest(function.name, sorted((x.partition(" in ")[0], parts[x]) for x in parts))


def _of_names(
    modules: Modules, path: Path, names: set[str] | None, above: set[Path]
) -> Dependencies:
    """The top-level names that these depend on. None stands for the whole file."""
    statements = list(_statements(ast.parse(modules.files.sources[path])))
    reads = {id(node): _globals_in(node) for node, _ in statements}
    needed, count = {"*", *(names or ["globals"])}, 0
    while count < len(needed):
        count = len(needed)
        used = [(node, sets) for node, sets in statements if needed & (sets | _REACH_ANYTHING)]
        needed.update(name for node, sets in used for name in reads[id(node)])
        needed.update(name for _, sets in used for name in sets if needed & _REACH_ANYTHING)
    found = {}
    for name in sorted(needed):
        if nodes := [node for node, sets in statements if name in sets]:
            value = vars(modules[path]).get(name)
            state = [*map(_of_data, _leaves(value))], _of_own_module(value)
            found[f"{name} in {path.name}"] = digest(
                [*dict.fromkeys(map(ast.unparse, nodes))], state
            )
    for node, _ in used:
        for other in imported_beside(path, node):
            if other in modules.files.sources and other not in above:
                wanted = _taken_from(node, [x for x, _ in used])
                found |= _of_names(modules, other, wanted, above | {path})
    return found


def _taken_from(node: ast.stmt, used: list[ast.stmt]) -> set[str] | None:
    """The names that the code takes from what this statement imports, if they can be told."""
    if isinstance(node, ast.ImportFrom) and node.names[0].name != "*":
        return {node.names[0].name}
    if not isinstance(node, ast.Import):
        return None
    module = node.names[0].asname or node.names[0].name
    parts = [part for statement in used for part in ast.walk(statement)]
    uses = [x for x in parts if isinstance(x, ast.Name) and x.id == module]
    attributes = [x.attr for x in parts if isinstance(x, ast.Attribute) and x.value in uses]
    return set(attributes) if len(attributes) == len(uses) else None


def _statements(tree: ast.Module) -> Iterator[tuple[ast.stmt, set[str]]]:
    """Each top-level statement, and the names that it may set or change."""
    for part in ast.walk(tree):
        if isinstance(part, (*_DEFINITIONS, ast.Module)) and ast.get_docstring(part) is not None:
            part.body = part.body[1:] or [ast.Pass()]
    imported = {_bound(x) for node in tree.body if isinstance(node, _IMPORTS) for x in node.names}
    for node in tree.body:
        inner = list(ast.walk(node))
        if isinstance(node, _IMPORTS):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias if alias.asname else ast.alias(_bound(alias))]
                yield single, {_bound(alias)}
        elif isinstance(node, _DEFINITIONS):
            # A decorator of the study's own may keep the function in a table.
            decorators = {name for x in node.decorator_list for name in _globals_in(x)} - imported
            declared = {name for x in inner if isinstance(x, ast.Global) for name in x.names}
            filled = _filled_by(node) - imported
            yield node, {node.name} | decorators | declared | filled
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield node, {name for target in targets for name in _globals_in(target)}
        elif not re.match(r"if __name__ == .__main__.|print\(", ast.unparse(node)):
            # A bare call may set a library's options.
            yield node, _globals_in(node) - (set() if isinstance(node, ast.Expr) else imported)


def _filled_by(definition: ast.stmt) -> set[str]:
    """The top-level containers that a function stores into."""
    changed = []
    for part in ast.walk(definition):
        if isinstance(part, ast.Subscript | ast.Attribute) and isinstance(part.ctx, ast.Store):
            changed.append(part.value)
        if isinstance(part, ast.Attribute) and part.attr in (
            "append",
            "update",
            "setdefault",
            "add",
        ):
            changed.append(part.value)
    return {x.id for x in changed if isinstance(x, ast.Name)} & _globals_in(definition)


def _bound(alias: ast.alias) -> str:
    return (alias.asname or alias.name).partition(".")[0]


def _globals_in(node: ast.AST) -> set[str]:
    """The top-level names that code mentions, leaving out its local variables."""
    scopes, names = [symtable.symtable(ast.unparse(node), "", "exec")], set()
    for scope in scopes:
        is_top = scope is scopes[0]
        names |= {x.get_name() for x in scope.get_symbols() if is_top or x.is_global()}
        scopes += scope.get_children()
    return names


def _of_own_module(value: Any) -> str:
    """The digest of the file that a value comes from, unless that is an installed library."""
    name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    if not isinstance(name, str) or name.startswith(("jaxbayes", "_jaxbayes")):
        return ""
    file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    if file.suffix != ".py" or is_installed or name.partition(".")[0] in sys.stdlib_module_names:
        return ""
    return digest(ast.unparse(ast.parse(file.read_bytes())))


def _leaves(value: Any) -> list[Any]:
    """The numbers, arrays and tables in a value."""
    if isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
        return [leaf for part in parts for leaf in _leaves(part)]
    kinds = int | float | np.number | np.ndarray | jax.Array | pd.DataFrame | pd.Series
    return [leaf for leaf in jax.tree.leaves(value) if isinstance(leaf, kinds)]


def _of_data(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        return digest([(str(name), of_array(column)) for name, column in value.items()])
    return of_array(value)
