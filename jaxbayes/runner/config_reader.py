"""Reading a config and its overrides, with errors that name the file and the key."""

import copy
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from jaxbayes.core.errors import InputError, suggestion
from jaxbayes.runner import yaml_reader
from jaxbayes.runner.config import Config, Supplied

_PLAINER = {
    "missing": "this key is missing; add it",
    "int_type": "must be an integer, without quotes or commas",
    "float_type": "must be a number, without quotes or commas",
    "list_type": "must be a list, in square brackets",
    "model_type": "must hold keys and values, such as {name: value}",
    "dict_type": "must hold keys and values, such as {name: value}",
}


def load(
    path: Path,
    overrides: Mapping[str, Any] | None = None,
    data_dir: str | PathLike[str] | None = None,
) -> Config:
    """Read and check a config. Each override maps a dotted key to its new value.

    The inputs that a user supplies get their full path in ``data_dir``, so that a stored run
    finds them again.
    """
    values = yaml_reader.read_file(path)
    if not isinstance(values, dict):
        raise InputError(f"{path} must be a YAML config, with keys such as study and replications.")
    if not overrides or any(values.get(key) for key in ("published", "only", "exclude")):
        _check_levels(resolve(values, {}, path), path)
    config = resolve(values, overrides or {}, path)
    if data_dir is None:
        return config
    folder = Path(data_dir).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(
            f"--data-dir {data_dir} is not a folder. Name the one with the data files."
        )
    inputs = {
        name: item.model_copy(update={"file": str(folder / item.file)})
        if isinstance(item, Supplied)
        else item
        for name, item in config.inputs.items()
    }
    return config.model_copy(update={"inputs": inputs})


def resolve(values: Mapping[str, Any], overrides: Mapping[str, Any], origin: Path) -> Config:
    """The config that these values give, once overridden."""
    values = dict(values)
    for dotted, value in overrides.items():
        *parents, last = dotted.split(".")
        section = values
        for parent in parents:
            # A copy, because a YAML alias may share this section with another.
            section[parent] = section = copy.copy(section.get(parent, {}))
            if not isinstance(section, dict):
                raise InputError(f"Cannot set {dotted}: {parent} has no keys.")
        section[last] = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"]))
        problem = _PLAINER.get(first["type"], first["msg"].removeprefix("Value error, "))
        message = ": ".join(part for part in (str(origin), where, problem) if part)
        raise InputError(message if message.endswith((".", "?")) else f"{message}.") from None


def config_schema() -> dict[str, Any]:
    """The JSON Schema of a study's config, for editors and other checkers."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Config.model_json_schema()


def check_where(config: Config, where: Mapping[str, list[Any]], origin: str) -> None:
    """Refuse a selection that names a level which the design lacks."""
    known = config.levels
    for name, levels in where.items():
        if name not in known:
            raise InputError(f"{origin}: unknown name {name!r}. {suggestion(name, known)}")
        for level in levels:
            if level not in known[name]:
                raise InputError(
                    f"{origin}: {name} has no level {level!r}. "
                    f"{suggestion(level, map(_as_written, known[name]))}"
                )


def _as_written(level: Any) -> str:
    return str(level).replace("inf", ".inf") if isinstance(level, float) else str(level)


def _check_levels(config: Config, path: Path) -> None:
    """As written, whatever selects cells must find some. An override may then leave them out."""
    for number, part in enumerate(config.exclude):
        check_where(config, part, f"{path}: exclude.{number}")
    places = {f"only.{i}": part for i, part in enumerate(config.only)}
    places |= {f"table.{i}.where": table.where for i, table in enumerate(config.table)}
    places |= {f"published.{i}.where": entry.place for i, entry in enumerate(config.published)}
    for key, where in places.items():
        labels = {name: levels for name, levels in where.items() if name != "measure"}
        check_where(config, labels, f"{path}: {key}")
        if not config.places(labels):
            raise InputError(
                f"{path}: {key}: the design has no such cell. Check `cells`, `only` and `exclude`."
            )
