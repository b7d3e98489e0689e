"""Checks of users' arguments. A traced value gets the benefit of the doubt."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import is_traced
from jaxbayes.inference.arrays import widened


def is_concrete(value: Any) -> bool:
    """Whether the value can be looked at now."""
    return not is_traced(value)


def array(name: str, value: Any, *, most_axes: int | None = None) -> Any:
    """Finite floats: a NumPy copy, or a JAX array if the value is traced."""
    found: Any
    if is_concrete(value):
        found = np.array(widened(value, name), float)
        if not np.isfinite(found).all():
            raise InputError(f"{name} must be finite, but it holds an infinity.")
    else:
        found = jnp.asarray(value, float)
    if most_axes is not None and found.ndim > most_axes:
        kind = ["a number", "a number or a vector", "a number, a vector or a matrix"][most_axes]
        raise InputError(f"{name} must be {kind}, not an array of shape {found.shape}.")
    return found


def number(name: str, value: Any, *, positive: bool = False) -> Any:
    """One finite float."""
    found = array(name, value, most_axes=0)
    if positive and is_concrete(found) and found <= 0:
        raise InputError(f"{name} must be positive, not {value!r}.")
    return found


def points(name: str, value: Any) -> Any:
    """An array of shape ``(..., p)``."""
    found = array(name, value)
    if found.ndim == 0 or found.size == 0:
        raise InputError(
            f"{name} must have shape (..., p), with the p means on the last axis, "
            f"not {found.shape}."
        )
    return found


def length(name: str, value: Any, p: int) -> None:
    """Refuse anything but a number or an array with ``p`` along every axis."""
    if any(size != p for size in np.shape(value)):
        raise InputError(f"{name} has shape {np.shape(value)}, but there are p = {p} means.")


def dimension(what: str, p: int, least: int) -> None:
    """Refuse too few means."""
    if p < least:
        raise InputError(
            f"{what} needs p of at least {least}, but p is {p}. The means lie along the last "
            "axis. With so few, use the observations as they are."
        )


def function(name: str, value: Any, form: str) -> None:
    """Refuse what cannot be called, and a class given in place of one of its instances."""
    if isinstance(value, type):
        raise InputError(f"{name} is the class {value.__name__}. Pass {value.__name__}(...).")
    if not callable(value):
        raise InputError(f"{name} must be a function {form}, not {value!r}.")
