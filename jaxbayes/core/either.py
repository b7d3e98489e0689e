"""Control flow for code that runs under NumPy as well as JAX.

A small enumeration takes milliseconds in NumPy, where compiling it would take seconds.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def namespace(*trees: Any) -> Any:
    """JAX's if any array is JAX's, and otherwise NumPy."""
    return jnp if any(isinstance(x, jax.Array) for x in jax.tree.leaves(trees)) else np


def special_for(*trees: Any) -> Any:
    """The special functions that go with `namespace`."""
    return import_module("scipy.special" if namespace(*trees) is np else "jax.scipy.special")


def settled(tree: Any) -> Any:
    """Stop XLA from computing these again inside each operation that reads them."""
    return tree if namespace(tree) is np else lax.optimization_barrier(tree)


def branch(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """``lax.cond``."""
    if namespace(condition) is np:
        return if_true() if condition else if_false()
    return lax.cond(condition, if_true, if_false)


def repeat(count: Any, step_fn: Callable[[Any, Any], Any], state: Any) -> Any:
    """``lax.fori_loop``."""
    if namespace(count, state) is not np:
        return lax.fori_loop(0, count, step_fn, state)
    for number in range(count):
        state = step_fn(number, state)
    return state
