"""Digests that are equal in any process. A traced program's holds all that its function read."""

import hashlib
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from jaxbayes.runner import columns

# Processors differ in the last bits of the arrays that NumPy computes while a study loads.
_KEPT_BITS = 36


def digest(*parts: Any) -> str:
    """A short hash of some plain values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def of_program(program: ClosedJaxpr) -> str:
    """The digest of a traced program's steps and constants."""
    seen: dict[Jaxpr, str] = {}

    def of_jaxpr(jaxpr: Jaxpr) -> str:
        numbers: dict[Any, int] = {}

        def name(atom: Any) -> Any:
            if isinstance(atom, Literal):
                return of_array(atom.val)
            return numbers.setdefault(atom, len(numbers))

        inputs = [(name(x), str(x.aval)) for x in (*jaxpr.constvars, *jaxpr.invars)]
        steps = [
            (eqn.primitive.name, [*map(name, (*eqn.invars, *eqn.outvars))], of_value(eqn.params))
            for eqn in jaxpr.eqns
        ]
        return digest(inputs, steps, [*map(name, jaxpr.outvars)])

    def of_shared(jaxpr: Jaxpr) -> str:
        if jaxpr not in seen:
            seen[jaxpr] = of_jaxpr(jaxpr)
        return seen[jaxpr]

    def of_value(value: Any) -> Any:
        # Newer versions of JAX make these one class.
        if isinstance(value, ClosedJaxpr):
            return of_shared(value.jaxpr), [*map(of_array, value.consts)]
        if isinstance(value, Jaxpr):
            return of_shared(value)
        if isinstance(value, Mapping):
            return [(key, of_value(value[key])) for key in sorted(value) if key != "name"]
        if isinstance(value, tuple | list):
            return [*map(of_value, value)]
        if isinstance(value, np.ndarray):
            return of_array(value)
        # The text of any other object may hold an address or a path.
        is_plain = isinstance(value, str | int | float | Enum | np.number | np.dtype | None)
        return str(value) if is_plain else type(value).__name__

    return digest(of_value(program))


def of_array(value: Any) -> str:
    """The digest of a number or an array."""
    array = np.asarray(columns.without_keys(value))
    if array.dtype == np.float64 and array.ndim:
        fraction, exponent = np.frexp(array)
        array = np.array([np.round(fraction * 2**_KEPT_BITS), exponent])
    content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
    return digest(array.shape, hashlib.sha256(content).digest())
