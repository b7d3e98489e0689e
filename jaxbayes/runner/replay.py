"""`replay`: one replication, run eagerly so that ``print`` and a debugger work."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.runner import columns, config_reader, keys
from jaxbayes.runner.config import Config, Factors, describe
from jaxbayes.runner.execution import plain
from jaxbayes.runner.execution.stages import as_traced
from jaxbayes.runner.storage.store import Store
from jaxbayes.runner.stored import StoredRun
from jaxbayes.runner.study import Function, Simulated, Study, as_simulated


@dataclass(frozen=True, repr=False, eq=False)
class Replay:
    """One replication of one cell.

    Attributes
    ----------
    data, truth
        What ``simulate`` gave, as NumPy arrays.
    outputs
        A row for each ``method`` and ``output``: the value ``replayed`` now, and the one
        ``stored``, which is NaN if there is none.
    """

    factors: Factors
    replication: int
    data: Any
    truth: Any
    outputs: pd.DataFrame

    def __repr__(self) -> str:
        heading = describe(self.factors | {"replication": self.replication})
        return f"{heading}\n\n{self.outputs.to_string(index=False, float_format='{:.10g}'.format)}"


def replay(
    folder: str | PathLike[str],
    replication: int,
    *,
    where: Mapping[str, Any] | None = None,
    config: str | PathLike[str] | None = None,
) -> Replay:
    """Run one replication again, with the study's code as it is now, outside ``jit`` and ``vmap``.

    An error in that code is raised as it is. Nothing is written.

    Parameters
    ----------
    where
        Enough levels to pick out one cell. It may also name a ``method``; the default is all.
    config
        Where the config file is, if it has moved.
    """
    run = StoredRun(folder, config)
    check_count("replication", replication, least=0, most=run.config.replications - 1)
    factors, methods = _chosen(run.config, where or {})
    store, rows = Store(run.folder, run.record), []
    with run.modules(run.config) as modules:
        study = Study(run.config, modules)
        key = keys.replication_key(study.stream(factors), replication)
        known: dict[str, Any] = {"factors": as_traced(factors), "replication": replication}
        simulated = jax.tree.map(jnp.asarray, as_simulated(study.simulate(key, **known)))
        for method in methods:
            stream = study.stream(factors, method)
            outputs = _analyse(study.methods[method], stream, factors, replication, simulated)
            stored = _stored(store, (keys.cell_id(factors), method), replication)
            values = columns.flattened({name: np.asarray(x)[None] for name, x in outputs.items()})
            rows += [[method, name, x[0].as_py(), stored.get(name)] for name, x in values.items()]
    table = pd.DataFrame(rows, columns=["method", "output", "replayed", "stored"])
    table = table.astype({"replayed": float, "stored": float})
    data, truth = jax.device_get(simulated)
    return Replay(factors, replication, data, truth, table)


def _chosen(config: Config, where: Mapping[str, Any]) -> tuple[Factors, list[str]]:
    selection = {name: [level] for name, level in where.items()}
    config_reader.check_where(config, selection, "where")
    places = config.places(selection)
    if not places:
        raise InputError(f"The design has no cell with {describe(where)}.")
    for name in config.factors:
        if len(levels := list(dict.fromkeys(place[name] for place in places))) > 1:
            raise InputError(f"Say which {name} to replay, as in --where {name}={levels[0]}.")
    methods = [place["method"] for place in places] if config.methods else list(config.analyses)
    return {name: places[0][name] for name in config.factors}, methods


def _analyse(
    function: Function, stream: np.ndarray, factors: Factors, replication: int, simulated: Simulated
) -> dict[str, Any]:
    def attempt(robust: bool) -> dict[str, Any]:
        if not function.traced:
            return plain.attempt(function, stream, factors, replication, simulated, robust)
        key, (data, truth) = keys.replication_key(stream, replication), simulated
        known = {"truth": truth, "robust": robust, "replication": replication}
        result = function(key, data, factors=as_traced(factors), **known)
        return columns.checked_outputs(result, factors, jnp)

    return plain.with_redo(function, attempt)


def _stored(store: Store, key: tuple[str, str], replication: int) -> dict[str, Any]:
    for chunk in store.chunks(key):
        if chunk.first <= replication < chunk.end:
            row = chunk.read(chunk.schema.names).slice(replication - chunk.first, 1)
            return dict(row.to_pylist()[0])
    return {}
