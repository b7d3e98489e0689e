"""Calling a function that JAX cannot trace, such as SciPy code, from compiled code."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental.buffer_callback import buffer_callback

from jaxbayes.core.errors import InputError, first_line

_FAILURE = "The model's Python function failed"


def call(fn: Callable[..., Any], arguments: tuple[Any, ...], shape: Any, reason: str) -> Array:
    """``fn(*arguments)``, run on NumPy arrays. A whole ``vmap`` is one call out of XLA.

    ``shape`` is that of the result. ``reason`` says why JAX cannot trace ``fn``, in the error
    that any attempt to differentiate it raises.
    """
    leaves, tree = jax.tree.flatten(arguments)
    loop = _Loop(_Identity(fn), tree, tuple(map(jnp.ndim, leaves)), tuple(shape))
    result = jax.ShapeDtypeStruct(shape, jnp.result_type(float))

    @jax.custom_jvp
    def opaque(*leaves: Array) -> Array:
        if jax.default_backend() == "cpu":
            # `pure_callback` copies a large argument on XLA's thread pool, and so hangs when
            # callbacks fill that pool, as one does on a single core.
            return buffer_callback(_InPlace(loop), result, vmap_method="expand_dims")(*leaves)
        return jax.pure_callback(loop, result, *leaves, vmap_method="expand_dims")

    @opaque.defjvp
    def no_derivative(primals: Any, tangents: Any) -> Any:
        raise NotImplementedError(
            f"the density is untraceable, so it runs as plain Python with no derivative. Write "
            f"it with jax.numpy, and jnp.where rather than `if`. Tracing it raised {reason}"
        )

    return opaque(*leaves)


def call_now(fn: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """``fn(*arguments)`` on NumPy arrays, as `call` would give them, but outside XLA."""
    with np.errstate(all="ignore"), jax.core.eval_context():
        value = fn(*jax.tree.map(lambda leaf: np.array(leaf)[()], arguments))
    return value if value is None else np.asarray(value)


@contextmanager
def clear_failures() -> Iterator[None]:
    """Restate a failure inside `call`, which XLA wraps in an error of its own.

    This also serves as a decorator.
    """
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        found = re.findall(f"InputError: ({_FAILURE}.*)", str(error))
        if not found:
            raise
        raise InputError(found[-1]) from error


@dataclass(frozen=True, eq=False)
class _Identity:
    """Compares a user's callable by identity, whatever equality it defines."""

    fn: Callable[..., Any]

    def __hash__(self) -> int:
        return id(self.fn)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.fn is other.fn


@dataclass(frozen=True)
class _Loop:
    """Applies a function over leading axes. Equal loops share their compilations."""

    function: _Identity
    tree: Any
    ranks: tuple[int, ...]
    shape: tuple[int, ...]

    def __call__(self, *given: Any) -> np.ndarray:
        # Copies are writable and contiguous, as compiled libraries often require.
        leaves = [np.array(leaf, order="C") for leaf in given]
        pairs = zip(leaves, self.ranks, strict=True)
        batches = [leaf.shape[: leaf.ndim - rank] for leaf, rank in pairs]
        batch = np.broadcast_shapes(*batches)
        lanes = [_lanes(leaf, own, batch) for leaf, own in zip(leaves, batches, strict=True)]
        with np.errstate(all="ignore"):
            values = [self._one(self.tree.unflatten(lane)) for lane in zip(*lanes, strict=True)]
        return np.array(values, jnp.result_type(float)).reshape(batch + self.shape)

    def _one(self, arguments: tuple[Any, ...]) -> np.ndarray:
        try:
            return (
                np.asarray(self.function.fn(*arguments))
                .astype(float, casting="same_kind")
                .reshape(self.shape)
            )
        except Exception as error:
            if _is_numerical(error) or not _all_finite(arguments[0]):
                return np.full(self.shape, np.nan)
            point = " ".join(str(jax.tree.map(_brief, arguments[0])).split())
            raise InputError(
                f"{_FAILURE} at {point} ({first_line(error)}). It must return a number at every "
                "point inside the constraints: return -inf where the density is zero."
            ) from error


@dataclass(frozen=True)
class _InPlace:
    """A loop that reads and writes XLA's own buffers."""

    loop: _Loop

    def __call__(self, context: Any, out: Any, *given: Any) -> None:
        np.asarray(out)[...] = self.loop(*map(np.asarray, given))


def _lanes(leaf: np.ndarray, own: tuple[int, ...], batch: tuple[int, ...]) -> list[Any]:
    """A view of the leaf for each member of the batch."""
    views = [leaf[index] for index in np.ndindex(own)]
    order = np.broadcast_to(np.arange(len(views)).reshape(own), batch)
    return [views[index] for index in order.ravel().tolist()]


def _is_numerical(error: Exception) -> bool:
    """Whether Python raises where JAX would give a NaN or an infinity."""
    arithmetic = isinstance(error, ArithmeticError | np.linalg.LinAlgError)
    return arithmetic or str(error).startswith(("math domain error", "expected a positive input"))


def _all_finite(tree: Any) -> bool:
    return all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree))


def _brief(leaf: Any) -> str:
    return np.array2string(np.asarray(leaf), precision=4, threshold=6)
