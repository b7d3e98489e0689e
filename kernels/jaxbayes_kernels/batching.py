"""A ``vmap`` that keeps its working set in the processor's cache."""

from collections.abc import Callable
from typing import Any

import jax
from jax import lax
from jax.custom_batching import custom_vmap

__all__ = ["chunked", "map_in_chunks"]

# Elements in the largest intermediate array of one chunk.
_CPU_ELEMENTS = 2**18
_ACCELERATOR_ELEMENTS = 2**26


def chunked(fn: Callable[..., Any], size: int) -> Callable[..., Any]:
    """Return ``fn`` such that any ``vmap`` of it, nested or not, runs in chunks.

    A plain ``vmap`` over many draws builds each intermediate array whole, which costs memory
    and, on a CPU, several times the arithmetic. Derivatives of the result are those of ``fn``
    and are not chunked; to chunk a gradient, wrap the gradient.

    Parameters
    ----------
    fn
        A function of arrays or pytrees. It must not close over values that are batched or
        differentiated.
    size
        The number of elements in the largest intermediate array of one call.
    """
    wrapped = jax.custom_jvp(_with_chunked_rule(fn, max(size, 1)))
    wrapped.defjvp(lambda primals, tangents: jax.jvp(fn, primals, tangents))
    return wrapped


def _with_chunked_rule(fn: Callable[..., Any], size: int) -> Callable[..., Any]:
    wrapped = custom_vmap(fn)

    @wrapped.def_vmap
    def rule(axis_size: int, in_batched: Any, *args: Any) -> tuple[Any, Any]:
        is_batched = jax.tree.leaves(in_batched)

        def mapped(*args: Any) -> Any:
            leaves, structure = jax.tree.flatten(args)
            pairs = list(zip(leaves, is_batched, strict=True))

            def one(lane: list[Any]) -> Any:
                both = zip(lane, leaves, strict=True)
                merged = [shared if own is None else own for own, shared in both]
                return fn(*jax.tree.unflatten(structure, merged))

            lanes = [leaf if batched else None for leaf, batched in pairs]
            if axis_size * size <= _CPU_ELEMENTS:
                return jax.vmap(one)(lanes)
            return lax.platform_dependent(
                lanes,
                cpu=lambda lanes: map_in_chunks(one, lanes, _CPU_ELEMENTS // size),
                default=lambda lanes: map_in_chunks(one, lanes, _ACCELERATOR_ELEMENTS // size),
            )

        result = _with_chunked_rule(mapped, axis_size * size)(*args)
        return result, jax.tree.map(lambda _: True, result)

    return wrapped


def map_in_chunks(fn: Callable[[Any], Any], lanes: Any, most: int) -> Any:
    """Map over equal chunks, padding the last, so that ``fn`` is compiled only once."""
    length = len(jax.tree.leaves(lanes)[0])
    if most >= length:
        return jax.vmap(fn)(lanes)
    if most <= 1:
        return lax.map(fn, lanes)
    num_chunks = -(-length // most)
    width = -(-length // num_chunks)

    def split(leaf: jax.Array) -> jax.Array:
        padded = lax.concatenate([leaf, leaf[: num_chunks * width - length]], 0)
        return padded.reshape(num_chunks, width, *leaf.shape[1:])

    def join(leaf: jax.Array) -> jax.Array:
        return leaf.reshape(num_chunks * width, *leaf.shape[2:])[:length]

    return jax.tree.map(join, lax.map(jax.vmap(fn), jax.tree.map(split, lanes)))
