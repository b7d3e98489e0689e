"""The package's error and warning, and the checks that raise them."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import jax
import numpy as np

NOT_TRACEABLE = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)
"""What JAX raises for code that needs a concrete value where it has a traced one."""


class InputError(ValueError):
    """A mistake in what the user supplied. The message names the cause and the fix."""


class ReliabilityWarning(UserWarning):
    """A result failed its diagnostics. The same text is in the result's ``warnings``."""


def suggestion(name: object, choices: Iterable[str]) -> str:
    """A sentence giving the nearest valid name, or all of them if none is near."""
    choices = list(choices)
    near = difflib.get_close_matches(str(name), choices, n=1)
    if near:
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."


def check_choice(what: str, name: object, choices: Iterable[str]) -> None:
    """Refuse a name that is not among the choices."""
    choices = list(choices)
    if name not in choices:
        raise InputError(f"Unknown {what} {name!r}. {suggestion(name, choices)}")


def check_count(what: str, value: object, least: int = 1, most: int = 2**31 - 1) -> None:
    """Refuse anything but a whole number in range."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and least <= int(value) <= most):  # type: ignore[call-overload]
        raise InputError(f"{what} must be a whole number from {least} to {most}, not {value!r}.")


def check_number(name: str, value: Any, above: float, below: float = math.inf) -> None:
    """Refuse anything but a number in the open range. None and tracers pass."""
    if value is None or isinstance(value, jax.core.Tracer):
        return
    numeric = np.ndim(value) == 0 and np.asarray(value).dtype.kind in "iuf"
    if not (numeric and above < value < below):
        limit = f" and below {below:g}" if below < math.inf else ""
        raise InputError(f"{name} must be a number above {above:g}{limit}, not {value!r}.")


def check_seed(seed: object) -> None:
    """Refuse a seed that does not fit in 32 bits."""
    check_count("seed", seed, least=0, most=2**32 - 1)


def check_level(level: object) -> None:
    """Refuse anything but the probability of an interval."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")


def first_line(error: BaseException) -> str:
    """An exception's type and the first line of its message."""
    return f"{type(error).__name__}: {next(iter(str(error).strip().splitlines()), '')}"
