"""Methods that are not traced: they get a seed and NumPy data, one replication at a time."""

import errno
import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
import pyarrow as pa

from jaxbayes.core.text import element_names
from jaxbayes.runner import columns, keys
from jaxbayes.runner.config import Factors
from jaxbayes.runner.files import line_in, problem_of
from jaxbayes.runner.study import Function, Simulated, Study

_MAX_MESSAGE = 300
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Call(NamedTuple):
    """One method, on some replications of one cell."""

    method: str
    factors: Factors
    sources: dict[str, str]
    """What the method depends on, in the process that simulated the data."""
    replications: list[int]
    simulated: Simulated
    """A row for each replication."""

    def singly(self) -> list[Call]:
        """A call for each replication."""
        return [
            self._replace(replications=[number], simulated=rows(self.simulated, slice(i, i + 1)))
            for i, number in enumerate(self.replications)
        ]


class Answers(NamedTuple):
    """Each replication's outputs, or its error as text, and the time that they took."""

    results: list[dict[str, np.ndarray] | str]
    seconds: float


def answer(study: Study, call: Call) -> Answers:
    """Run a call in this process."""
    function, stream = study.methods[call.method], study.stream(call.factors, call.method)
    leaves, structure = jax.tree.flatten(call.simulated)
    results: list[dict[str, np.ndarray] | str] = []
    start = time.perf_counter()
    with study.keeping_generators(function):
        for row, number in enumerate(call.replications):
            simulated = jax.tree.unflatten(structure, [leaf[row] for leaf in leaves])
            try:
                attempt_fn = partial(attempt, function, stream, call.factors, number, simulated)
                results.append(with_redo(function, attempt_fn))
            except (Exception, SystemExit) as error:
                # A full disk is no fault of this replication's, so the run stops and resumes.
                if isinstance(error, OSError) and error.errno in _NO_ROOM:
                    raise
                place = function.path.name + line_in(function.path, error)
                results.append(f"{problem_of(error)[:_MAX_MESSAGE]} ({place})")
    return Answers(results, time.perf_counter() - start)


def attempt(
    function: Function,
    stream: np.ndarray,
    factors: Factors,
    replication: int,
    simulated: Simulated,
    robust: bool,
) -> dict[str, np.ndarray]:
    """Call a method on its own copy of one data set."""
    data, truth = jax.tree.map(lambda leaf: np.array(columns.without_keys(leaf))[()], simulated)
    seed = keys.replication_seed(stream, replication)
    # Libraries draw from these by default. The first differs from the user's `RandomState(seed)`.
    np.random.seed([seed, 1])
    random.seed(seed)
    known = {"truth": truth, "robust": robust, "replication": replication}
    outputs = columns.checked_outputs(function(seed, data, factors=factors, **known), factors, np)
    # An output that is a whole number in one replication need not be in the next.
    return {name: x.astype(bool if x.dtype == bool else float) for name, x in outputs.items()}


def with_redo(function: Function, attempt_fn: Callable[[bool], dict[str, Any]]) -> dict[str, Any]:
    """One replication's outputs, from the robust path if there is one and the fast one flags it."""
    outputs = attempt_fn(False)
    if "robust" not in function.supplied:
        return outputs
    redo = not outputs.get("reliable", True)
    return (attempt_fn(True) if redo else outputs) | {columns.ROBUST: np.array(redo)}


def as_columns(results: list[dict[str, np.ndarray] | str]) -> dict[str, pa.Array]:
    """Each output's columns, null where a replication lacks it or its vector is shorter."""
    found: dict[tuple[str, int], list[tuple[int, np.ndarray]]] = {}
    for row, outputs in enumerate(results):
        for name, value in outputs.items() if isinstance(outputs, dict) else ():
            found.setdefault((name, value.ndim), []).append((row, value))
    table: dict[str, pa.Array] = {}
    for (name, ndim), pairs in found.items():
        length = max(value.size for _, value in pairs)
        is_flag = all(value.dtype == bool for _, value in pairs)
        values = np.zeros((length, len(results)), bool if is_flag else float)
        absent = np.ones(values.shape, bool)
        for row, value in pairs:
            values[: value.size, row], absent[: value.size, row] = value, False
        labels = element_names(name, (length,) * ndim)
        table |= {x: pa.array(values[i], mask=absent[i]) for i, x in enumerate(labels)}
    return table


def rows(tree: Any, index: Any) -> Any:
    """Some rows of every array."""
    return jax.tree.map(lambda leaf: np.asarray(columns.without_keys(leaf))[index], tree)
