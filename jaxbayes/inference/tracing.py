"""What happens when tracing a user's function goes wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp

from jaxbayes.core.errors import NOT_TRACEABLE, InputError, first_line
from jaxbayes.core.program import Program, is_traced
from jaxbayes.inference import arrays
from jaxbayes.inference.sources import Source

_NEEDS_VALUES = (*NOT_TRACEABLE, jax.errors.NonConcreteBooleanIndexError)


@contextmanager
def naming_shapes(source: Source, data: Any) -> Iterator[None]:
    """Restate an error from the user's function, with the shapes that it was given."""
    try:
        yield
    except InputError:
        raise
    except _NEEDS_VALUES as error:
        raise InputError(
            f"JAX cannot trace the model ({first_line(error)}). Use jax.numpy rather than NumPy, "
            "jnp.where rather than `if`, and keep sizes out of data=."
        ) from error
    except Exception as error:
        inputs = source.fixed_arguments() | {"data": data}
        shapes = [text for name in inputs for text in arrays.describe_shapes(inputs[name], name)]
        raise InputError(
            f"The model failed ({first_line(error)}). Check that these names and shapes fit "
            f"together: {', '.join(shapes) or 'it was given no arrays'}."
        ) from error


def with_fallback[T](traced: Callable[[], T], plain: Callable[[str], T], inputs: Any) -> T:
    """``traced()``, or ``plain(reason)`` if the user's function fails under a trace.

    Both run it inside `naming_shapes`. A function that fails on NumPy ``inputs`` too holds a
    real mistake, and the more telling of the two errors is raised.
    """
    try:
        return traced()
    except InputError as error:
        if error.__cause__ is None or is_traced(inputs):
            raise
        first, cause = error, error.__cause__
    try:
        return plain(first_line(cause))
    except InputError:
        if isinstance(cause, _NEEDS_VALUES):
            raise
    raise first


def refuse_float32(program: Program) -> None:
    """Refuse a program that loses precision in a float64 process."""
    if jnp.result_type(float) == jnp.float64 and program.has_narrow_floats():
        raise InputError(
            "The log density computes in float32, which would make its results wrong. It "
            "probably reads an array made before `import jaxbayes`, or a float32 or int32 "
            "one. Import jaxbayes first, or pass the array through data=, which widens it. "
            "Cast a boolean array with .astype(float) before doing arithmetic on it."
        )
