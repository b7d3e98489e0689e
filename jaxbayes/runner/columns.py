"""Outputs as the columns of a table: their checks, names and types."""

import math
import re
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import Any

import jax
import numpy as np
import pyarrow as pa

from jaxbayes.core.errors import InputError
from jaxbayes.core.text import element_names

MAX_VALUES = 10_000
ROBUST = "robust"
"""The column that says whether the robust path redid a replication."""
FAILURE = "failure"
"""The column that holds the error of a replication that raised one."""
_TAKEN = ("replication", "method", "truth", ROBUST, FAILURE)


def checked_outputs(result: Any, factors: Iterable[str], xp: Any) -> dict[str, Any]:
    """What a method returned, as arrays of the module ``xp``, in its own order."""
    if not isinstance(result, Mapping) or not result or not all(isinstance(k, str) for k in result):
        raise InputError("a method must return a dict of named outputs, such as {'mean': x}.")
    outputs = OrderedDict()
    for name, value in result.items():
        if name in _TAKEN or name in factors or name.startswith("truth.") or name.endswith("]"):
            raise InputError(
                f"the output {name!r} has the name of a factor or another column. Rename it."
            )
        if value is None or isinstance(value, str | Mapping):
            raise InputError(f"the output {name!r} must be a number or a vector of numbers.")
        outputs[name] = array = xp.asarray(value)
        if array.ndim > 1 or not 0 < array.size <= MAX_VALUES or not _is_real(array):
            raise InputError(
                f"the output {name!r} must be a real scalar or a vector of 1 to "
                f"{MAX_VALUES} values, not {array.dtype} of shape {array.shape}."
            )
        if name == "reliable" and (array.ndim or array.dtype != bool):
            raise InputError("the output 'reliable' is reserved for one true or false value.")
    return outputs


def named_leaves(tree: Any, root: str) -> dict[str, Any]:
    """Each leaf under a dotted name, such as ``truth.mu``."""
    return {
        ".".join(filter(None, [root, jax.tree_util.keystr(path, simple=True, separator=".")])): leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }


def stored_truth(truth: Any, leading: int = 0) -> dict[str, Any]:
    """The parts of a truth that are small enough to store, where ``leading`` axes are rows."""
    leaves = named_leaves(truth, "truth").items()
    return {n: x for n, x in leaves if _is_real(x) and np.prod(x.shape[leading:]) <= MAX_VALUES}


def flattened(
    arrays: Mapping[str, np.ndarray], absent: np.ndarray | None = None
) -> dict[str, pa.Array]:
    """A column for each element of arrays whose first axis is the row."""
    columns = {}
    for name, values in arrays.items():
        elements = np.ascontiguousarray(values.reshape(len(values), math.prod(values.shape[1:])).T)
        for label, column in zip(element_names(name, values.shape[1:]), elements, strict=True):
            columns[label] = pa.array(column, mask=absent)
    return columns


def schema_of(shapes: Mapping[str, Any]) -> pa.Schema:
    """The columns that arrays of these shapes and types would give."""
    rows = {name: np.zeros((1, *leaf.shape), leaf.dtype) for name, leaf in shapes.items()}
    return pa.table(flattened(rows)).schema


def grouped(names: Iterable[str]) -> dict[str, list[str]]:
    """The columns of each output: one for a scalar, and one for each element of a vector."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(re.sub(r"\[[\d, ]+\]$", "", name), []).append(name)
    return groups


def is_output(name: str) -> bool:
    """Whether a method returned this column, as opposed to the runner adding it."""
    return name.partition(".")[0].partition("[")[0] != "truth" and name not in (ROBUST, FAILURE)


def has_outputs(schema: pa.Schema) -> bool:
    """False for rows in which every replication raised an error."""
    return any(map(is_output, schema.names))


def unified(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """All the columns, outputs first. One whose type varies holds floats."""
    types: dict[str, Any] = {}
    for schema in schemas:
        for name, kind in zip(schema.names, schema.types, strict=True):
            types[name] = kind if types.get(name, kind) == kind else pa.float64()
    order = sorted(types, key=lambda name: (name == FAILURE, name == ROBUST, not is_output(name)))
    return pa.schema({name: types[name] for name in order})


def stacked(tables: list[pa.Table]) -> pa.Table:
    """One table below another, with nulls where a column is absent."""
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables)
    schema = unified(table.schema for table in tables)

    def conformed(table: pa.Table) -> pa.Table:
        own = dict(zip(table.column_names, table.columns, strict=True))
        columns = [own.get(x.name, pa.nulls(len(table))).cast(x.type, safe=False) for x in schema]
        return pa.table(columns, schema=schema)

    return pa.concat_tables(map(conformed, tables))


def without_keys(array: Any) -> Any:
    """A JAX random key as the integers that it holds, and anything else as it is."""
    is_key = isinstance(array, jax.Array) and jax.dtypes.issubdtype(
        array.dtype, jax.dtypes.prng_key
    )
    return jax.random.key_data(array) if is_key else array


def _is_real(array: Any) -> bool:
    return getattr(array.dtype, "kind", "") in ("b", "i", "u", "f")
