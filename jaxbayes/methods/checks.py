"""Checks of the numbers and counts that users pass to a method."""

import math
from typing import Any

import numpy as np

from jaxbayes.core.errors import InputError, check_count
from jaxbayes.core.program import is_traced
from jaxbayes.inference.arrays import widened

LARGEST_N = 10**12
# Rounding in a log-likelihood is about 1e-15 times the count.
LARGEST_COUNT = 10**10


def numbers(
    name: str, value: Any, lower: float = -math.inf, upper: float = math.inf, why: str = ""
) -> np.ndarray:
    """Floats strictly between the limits."""
    array = np.asarray(widened(value, name), float)
    outside = array[(array <= lower) | (array >= upper)]
    if outside.size:
        raise InputError(f"{name} must lie in ({lower:g}, {upper:g}), not at {outside[0]:g}.{why}")
    return array


def number(
    name: str, value: Any, lower: float = -math.inf, upper: float = math.inf, why: str = ""
) -> float:
    """One float strictly between the limits."""
    if value is None or np.ndim(value):
        raise InputError(f"{name} must be one number, not {value!r}.")
    return float(numbers(name, value, lower, upper, why))


def count(name: str, value: Any, least: int = 1, most: int = LARGEST_N) -> int:
    """A whole number, which may be written as a float such as ``1e9``."""
    found = number(name, value)
    check_count(name, int(found) if found.is_integer() else found, least, most)
    return int(found)


def tallies(name: str, value: Any) -> np.ndarray:
    """Counts, as floats."""
    if is_traced(value):
        raise InputError(f"{name} is traced. In a study, give this method `traced: false`.")
    array = np.asarray(widened(value, name), float)
    if not array.size:
        raise InputError(f"{name} is empty.")
    refuse(array < 0, f"{name} can't be negative", array)
    refuse(array > LARGEST_COUNT, f"{name} can be at most {LARGEST_COUNT:,}", array)
    refuse(array % 1 > 0, f"{name} must be a whole number", array)
    return array


def out_of(name: str, part: np.ndarray, whole_name: str, whole: np.ndarray) -> None:
    """Refuse more successes than trials."""
    refuse(part > whole, f"{name} can't exceed {whole_name}", part)


def probabilities(name: str, value: Any) -> np.ndarray:
    """Numbers from 0 to 1."""
    array = np.asarray(widened(value, name), float)
    refuse((array < 0) | (array > 1), f"{name} must be a probability from 0 to 1", array)
    return array


def flags(name: str, value: Any) -> np.ndarray:
    """True and false, as 1 and 0."""
    array = np.asarray(widened(value, name), float)
    refuse((array != 0) & (array != 1), f"{name} must be 1 or 0, or true or false", array)
    return array


def pair(name: str, value: Any) -> tuple[float, float]:
    """Two positive numbers."""
    array = numbers(name, value, 0)
    if array.shape != (2,):
        raise InputError(f"{name} must be two numbers, not {value!r}.")
    return float(array[0]), float(array[1])


def together(**arrays: np.ndarray) -> tuple[np.ndarray, ...]:
    """The arrays, broadcast to one shape."""
    try:
        return tuple(np.broadcast_arrays(*arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"These shapes don't match: {shapes}.") from None


class ElementError(InputError):
    """A fault at one place of an array, which a caller may restate as a row of a file."""

    def __init__(self, problem: str, index: tuple[int, ...] = ()) -> None:
        super().__init__(f"{problem}{f' at index {list(index)}' if index else ''}.")
        self.problem, self.index = problem, index


def refuse(faulty: np.ndarray, rule: str, values: np.ndarray) -> None:
    """Name the first value that breaks a rule."""
    if faulty.any():
        index = tuple(np.argwhere(faulty)[0].tolist())
        raise ElementError(f"{rule}, but is {values[index]:.15g}", index)
