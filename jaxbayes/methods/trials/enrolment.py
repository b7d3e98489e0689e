"""Live allocation, kept in a file that survives a crash and never reassigns a patient."""

import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import filelock
import numpy as np
import pydantic

from jaxbayes.core import disk
from jaxbayes.core.errors import InputError, check_count, suggestion
from jaxbayes.methods.trials import balancing
from jaxbayes.methods.trials.files import read_json

_WAIT_SECONDS = 60


class Patient(pydantic.BaseModel, extra="forbid"):
    """One allocation."""

    id: str
    levels: dict[str, str]
    arm: str
    time: datetime


class Trial(pydantic.BaseModel, extra="forbid"):
    """What the file holds. Whoever reads the seed can predict the next allocation."""

    format: Literal[1]
    factors: dict[str, list[str]]
    arms: tuple[str, str]
    eps: float = pydantic.Field(ge=0, le=1)
    seed: str = pydantic.Field(pattern=r"^\d+$")
    patients: list[Patient]

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Trial:
        for patient in self.patients:
            known = (patient.levels.get(name) in own for name, own in self.factors.items())
            if patient.arm not in self.arms or not all(known):
                raise ValueError(f"patient {patient.id!r} has an unknown arm or level")
        return self


class Assignment(NamedTuple):
    """``is_new`` is false for a patient who had been enrolled already."""

    arm: str
    number: int
    is_new: bool


def start_trial(
    path: str | os.PathLike[str],
    factors: Mapping[str, Sequence[Any]],
    *,
    arms: Sequence[str] = ("A", "B"),
    eps: float = 0.05,
    seed: int | None = None,
) -> None:
    """Create a trial's file, which only its owner can read. An existing file is never replaced.

    Parameters
    ----------
    factors
        Every level that each factor can take.
    seed
        By default a secret one, so that nobody can work out the next allocation.
    """
    if seed is not None:
        check_count("seed", seed, 0, 2**128)
    if not isinstance(factors, Mapping) or not factors:
        raise InputError("factors must give the levels of one or more factors.")
    names = _distinct("The factors", list(factors), 1)
    pairs = zip(names, factors.values(), strict=True)
    levels = {name: _distinct(f"The levels of {name!r}", own, 2) for name, own in pairs}
    first, *others = _distinct("The arms", arms, 2)
    if len(others) > 1:
        raise InputError("This rule is for two arms.")
    trial = Trial(
        format=1,
        factors=levels,
        arms=(first, others[0]),
        eps=balancing.check_eps(eps),
        seed=str(secrets.randbits(128) if seed is None else seed),
        patients=[],
    )
    with _held(path) as file:
        if file.exists():
            raise InputError(f"{path} exists, and is left as it is. Choose another name.")
        _save(file, trial, 0o600)


def enrol(path: str | os.PathLike[str], patient: Any, levels: Mapping[str, Any]) -> Assignment:
    """Give a patient an arm, which is on the disk before this returns.

    Asking again for the same patient gives the same arm, so an interrupted call can be repeated.
    Names, levels and identifiers match whatever their letter case and outer spaces.
    """
    name = "" if patient is None else str(patient).strip()
    if not name:
        raise InputError("The patient needs an identifier.")
    read_trial(path)
    with _held(path) as file:
        trial = read_trial(file)
        own = _declared(trial, levels)
        for number, known in enumerate(trial.patients, 1):
            if known.id.casefold() == name.casefold():
                if known.levels != own:
                    raise InputError(
                        f"{known.id!r} is enrolled already, with {known.levels}. Nothing was "
                        "changed. Check the identifier."
                    )
                return Assignment(known.arm, number, is_new=False)
        arm = trial.arms[_next_arm(trial, own)]
        trial.patients.append(Patient(id=name, levels=own, arm=arm, time=datetime.now(UTC)))
        _save(file, trial, file.stat().st_mode)
        return Assignment(arm, len(trial.patients), is_new=True)


def read_trial(path: str | os.PathLike[str]) -> Trial:
    """A trial's settings and its patients so far."""
    return read_json(Trial, path, "a trial's file")


@contextmanager
def _held(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The file behind any link, while no other process may change it."""
    file = Path(path).resolve()
    if not file.parent.is_dir():
        raise InputError(f"The folder of {path} does not exist.")
    with filelock.FileLock(file.with_name(f".{file.name}.lock"), timeout=_WAIT_SECONDS):
        yield file


def _save(file: Path, trial: Trial, mode: int) -> None:
    with disk.drafting(file) as draft:
        draft.touch(0o600)
        draft.write_text(trial.model_dump_json(indent=1), encoding="utf-8")
        draft.chmod(mode)
    disk.sync_folder(file.parent)


def _next_arm(trial: Trial, levels: dict[str, str]) -> int:
    sizes = [len(own) for own in trial.factors.values()]
    everyone = [*(patient.levels for patient in trial.patients), levels]
    codes = [[own.index(each[name]) for name, own in trial.factors.items()] for each in everyone]
    rows = balancing.indicators(np.array(codes), sizes)
    counts = np.array([[x.arm == arm for x in trial.patients] for arm in trial.arms]) @ rows[:-1]
    uniforms = balancing.uniforms_for(int(trial.seed), len(trial.patients))
    return int(balancing.choose(counts, rows[-1], balancing.membership(sizes), trial.eps, uniforms))


def _declared(trial: Trial, levels: Mapping[str, Any]) -> dict[str, str]:
    def match(what: str, given: Any, choices: Any) -> str:
        for choice in choices:
            if choice.casefold() == str(given).strip().casefold():
                return choice
        raise InputError(f"{given!r} is not {what}. {suggestion(given, choices)}")

    named = {match("a factor", name, trial.factors): value for name, value in levels.items()}
    if len(named) != len(trial.factors) or len(named) != len(levels):
        raise InputError(f"Give one level for each factor: {', '.join(trial.factors)}.")
    return {x: match(f"a level of {x!r}", named[x], own) for x, own in trial.factors.items()}


def _distinct(what: str, given: Any, least: int) -> list[str]:
    names = (
        [str(x).strip() for x in given] if np.iterable(given) and not isinstance(given, str) else []
    )
    is_distinct = all(names) and len({x.casefold() for x in names}) == len(names)
    if not is_distinct or not least <= len(names) <= balancing.MOST_LEVELS:
        raise InputError(f"{what} must be {least} or more distinct names, not {given!r}.")
    return names
