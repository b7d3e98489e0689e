"""Turning users' arrays and tables into checked, full-precision JAX inputs."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxbayes.core.errors import InputError, check_seed
from jaxbayes.core.program import check_untraced, frozen, is_traced


def seed_key(seed: int) -> jax.Array:
    """The random key for an outer function's ``seed``."""
    check_seed(seed)
    return jax.random.key(np.uint32(seed))


def refuse_tracing(name: str, twin: str, *arguments: Any) -> None:
    """Send a caller who is under a JAX transformation to the pure twin."""
    check_untraced(f"jb.{name}", f"Use jb.pure.{twin}(key, model) there.", arguments)


def as_data(data: Any, name: str = "data") -> Any:
    """A pytree of JAX arrays. Lists of numbers become arrays, and a DataFrame its columns."""
    if hasattr(data, "columns"):
        data = {column: data[column] for column in data.columns}

    def convert(path: Any, leaf: Any) -> jax.Array:
        return frozen(widened(leaf, name + jax.tree_util.keystr(path)))

    return jax.tree.map_with_path(convert, data, is_leaf=_is_list_of_numbers)


def as_fixed_argument(value: Any, name: str) -> Any:
    """Widen the numeric arrays in a model's argument, and leave all else as it is."""

    def convert(path: Any, leaf: Any) -> Any:
        if hasattr(leaf, "__array__") and (is_traced(leaf) or is_numeric_array(leaf)):
            return widened(leaf, name + jax.tree_util.keystr(path))
        return leaf

    if hasattr(value, "columns") and not isinstance(value, np.ndarray):
        return value
    return jax.tree.map_with_path(convert, value)


def as_names(names: Any, argument: str, what: str) -> tuple[str, ...]:
    """One name, several or None, as a tuple."""
    found = [names] if isinstance(names, str) else [] if names is None else names
    if not isinstance(found, list | tuple) or not all(isinstance(name, str) for name in found):
        raise InputError(f"{argument} must name one or more {what}, such as 'y', not {names!r}.")
    return tuple(dict.fromkeys(found))


def widened(value: Any, name: str) -> Any:
    """An array of the widest float or integer type, with no NaN.

    Integers are widened too, because JAX takes the log of an int32 in float32.
    """
    if is_traced(value):
        array = jnp.asarray(value)
        return jax.lax.convert_element_type(array, _wide_type(array.dtype))
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values. Drop or fill those rows first.")
    try:
        host = np.asarray(value)
        if host.dtype == object:
            host = host.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be a rectangular array of numbers with none missing ({error})."
        ) from error
    if host.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, not {host.dtype}. Encode categories first.")
    missing = np.argwhere(np.isnan(host))
    if len(missing):
        where = f" at index {missing[0].tolist()} ({len(missing)} in all)" if host.ndim else ""
        raise InputError(f"{name} contains NaN{where}. Drop or fill those rows first.")
    host = host.astype(_wide_type(host.dtype))
    return frozen(host) if isinstance(value, jax.Array) else host


def draws_first(value: Any) -> Any:
    """An xarray variable with its sampling dimensions in front. Other arrays are unchanged."""
    leading = [name for name in ("chain", "draw", "sample") if name in getattr(value, "dims", ())]
    return value.transpose(*leading, ...) if leading else value


def all_finite(array: Any) -> bool:
    """Whether a concrete array is finite throughout. A traced one gets the benefit of the doubt."""
    return is_traced(array) or bool(np.isfinite(array).all())


def same_structure(first: Any, second: Any) -> bool:
    """Whether two pytrees have the same containers and keys."""
    return len({jax.tree.structure(first), jax.tree.structure(second)}) == 1


def describe_shapes(tree: Any, name: str) -> list[str]:
    """Each array's path and shape, for an error message."""
    if _is_list_of_numbers(tree):
        return [f"{name} (a list, where an array may be needed)"]
    leaves = jax.tree.leaves_with_path(tree)
    return [
        f"{name}{jax.tree_util.keystr(path)} {leaf.shape}"
        for path, leaf in leaves
        if hasattr(leaf, "shape")
    ]


def _wide_type(dtype: Any) -> Any:
    if dtype == np.bool_:
        return dtype
    return jnp.result_type(int if jnp.issubdtype(dtype, jnp.integer) else float)


def is_numeric_array(leaf: Any) -> bool:
    """Whether this is an array of booleans, integers or floats."""
    if isinstance(leaf, jax.Array) and jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key):
        return False
    return not np.isscalar(leaf) and np.asarray(leaf).dtype.kind in "biuf"


def _is_list_of_numbers(node: Any) -> bool:
    if not isinstance(node, list) or not node:
        return False
    return all(item is None or np.isscalar(item) or _is_list_of_numbers(item) for item in node)
