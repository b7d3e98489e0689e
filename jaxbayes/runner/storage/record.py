"""``run.json``: what a folder's numbers came from, and whether new ones may join them."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from jaxbayes.core.errors import InputError
from jaxbayes.runner import keys
from jaxbayes.runner.config import describe
from jaxbayes.runner.execution.plans import CellPlan

FORMAT_VERSION = 1
_MAX_NAMED = 5

Key = tuple[str, str]
"""A `keys.cell_id` and a method's name."""


class CellRecord(BaseModel):
    """One cell that was planned in this folder, by this config or an earlier one."""

    factors: dict[str, Any]
    requested: int
    simulate_width: int
    simulate_digest: str
    method_widths: dict[str, int]
    method_digests: dict[str, str]

    @classmethod
    def of(cls, plan: CellPlan, requested: int) -> CellRecord:
        return cls(
            factors=plan.factors,
            requested=requested,
            simulate_width=plan.simulate.width,
            simulate_digest=plan.simulate.digest,
            method_widths={name: step.width for name, step in plan.methods.items()},
            method_digests={name: step.digest for name, step in plan.methods.items()},
        )

    @property
    def id(self) -> str:
        return keys.cell_id(self.factors)

    @property
    def types(self) -> dict[str, type]:
        """``0`` and ``0.0`` are one level, but compile differently."""
        return {name: type(level) for name, level in self.factors.items()}


class Record(BaseModel):
    """Chunks refer to ``cells`` and ``methods`` by position, so these only ever grow."""

    format_version: int = FORMAT_VERSION
    complete: bool = False
    counts: dict[str, int] = {}
    """Analyses ``requested``, ``completed`` and ``failed``, as of the last time a run ended."""
    config_path: str
    """Relative to the folder."""
    config: dict[str, Any]
    versions: dict[str, str]
    hardware: dict[str, Any]
    earlier: list[dict[str, Any]] = []
    """Other ``versions`` and ``hardware`` that some of the rows may come from."""
    inputs: dict[str, str]
    simulate: dict[str, str]
    methods: dict[str, dict[str, str]]
    cells: list[CellRecord]

    @classmethod
    def read(cls, path: Path) -> Record:
        """Open the record of this or any earlier format."""
        try:
            values = json.loads(path.read_bytes())
            version = values.get("format_version") if isinstance(values, dict) else None
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and this jaxbayes reads up to "
                    f"{FORMAT_VERSION}. Upgrade jaxbayes."
                )
            return cls.model_validate(values)
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError) as error:
            raise InputError(
                f"{path} is damaged, or is not the record of a jaxbayes study. Restore it, or "
                "choose another folder."
            ) from error

    def text(self) -> str:
        """The file's contents."""
        text = json.dumps(self.model_dump(), indent=2)
        # JSON has no word for infinity, but readers take a number this large for it.
        return re.sub(r"(?m)Infinity(,?)$", r"1e999\1", text) + "\n"

    def for_only(self, requested: Mapping[str, int], methods: Collection[str]) -> Record:
        """The record of a run that has yet to store just these cells and methods."""
        copy = self.model_copy(update={"complete": False}, deep=True)
        copy.cells = [cell for cell in copy.cells if cell.id in requested]
        copy.methods = {name: copy.methods[name] for name in methods}
        for cell in copy.cells:
            cell.requested = requested[cell.id]
            cell.method_widths = {name: cell.method_widths[name] for name in methods}
            cell.method_digests = {name: cell.method_digests[name] for name in methods}
        return copy

    def after(self, earlier: Record) -> Record:
        """This record, with the earlier one's cells and methods kept in their places."""
        cells = {cell.id: cell for cell in earlier.cells}
        for cell in self.cells:
            old = cells.get(cell.id, cell)
            both = {
                "method_widths": old.method_widths | cell.method_widths,
                "method_digests": old.method_digests | cell.method_digests,
            }
            cells[cell.id] = cell.model_copy(update=both)
        settings = [*self.earlier, *earlier.earlier, earlier.settings()]
        distinct = {json.dumps(x, sort_keys=True): x for x in settings if x != self.settings()}
        update = {
            "cells": list(cells.values()),
            "methods": earlier.methods | self.methods,
            "inputs": earlier.inputs | self.inputs,
            "earlier": list(distinct.values()),
        }
        return self.model_copy(update=update)

    def settings(self) -> dict[str, Any]:
        """The versions and the hardware, less the number of workers, which changes no result."""
        return self.versions | {k: x for k, x in self.hardware.items() if k != "workers"}


def relative_path(path: Path, folder: Path) -> str:
    """How a record refers to its config, so that a project may move."""
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()


def conflict(old: Record, new: Record, cells: list[CellRecord], stored: Iterable[Key]) -> str:
    """What has changed behind the ``stored`` results of ``old``, or an empty string.

    ``cells`` are old ones, planned again with what is behind ``new``.
    """
    names = [sorted(record.cells[0].factors) for record in (old, new)]
    if names[0] != names[1]:
        return "the factors were {}, and are now {}".format(
            *(", ".join(x) or "none" for x in names)
        )
    if old.config["seed"] != new.config["seed"]:
        return f"the seed was {old.config['seed']}, and is now {new.config['seed']}"
    for name, digest in new.inputs.items():
        if old.inputs.get(name, digest) != digest:
            return f"the input {name} changed"
    before, now = ({cell.id: cell for cell in part} for part in (old.cells, cells))
    for cell, method in stored:
        if cell not in now:
            continue
        place = f" (at {describe(now[cell].factors)})" if now[cell].factors else ""
        digest = before[cell].method_digests[method]
        same_data = before[cell].simulate_digest == now[cell].simulate_digest
        if same_data and now[cell].method_digests.get(method, digest) == digest:
            continue
        if before[cell].types != now[cell].types:
            return f"the levels{place} were written {describe(before[cell].factors)}"
        if not same_data:
            return f"the simulated data{place} would differ: {_cause(old, new, None)}"
        return f"the method {method}{place} would differ: {_cause(old, new, method)}"
    return ""


def _cause(old: Record, new: Record, method: str | None) -> str:
    before, now = (x.simulate if method is None else x.methods[method] for x in (old, new))
    # Something is added or removed only by an edit to something that both have.
    edited = [name for name in before if now.get(name, before[name]) != before[name]]
    changes = edited or sorted(before.keys() ^ now.keys())
    if sorted(old.config["common"]) != sorted(new.config["common"]):
        changes.append("the key `common`")
    settings = old.settings(), new.settings()
    for name in (*old.versions, "platform", "precision"):
        if settings[0][name] != settings[1].get(name):
            changes.append(f"{name} (from {settings[0][name]} to {settings[1].get(name)})")
    listed = ", ".join(changes[:_MAX_NAMED]) + (" and more" if changes[_MAX_NAMED:] else "")
    return f"{listed or 'a file, module or variable that its code reads'} changed"
