"""Cheap random numbers, for samplers that do little else in a step."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.random import define_prng_impl

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _mix(word: Array) -> Array:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def _words(key: Array, counters: Array) -> Array:
    state = key[0].astype(jnp.uint64) << np.uint64(32) | key[1].astype(jnp.uint64)
    return _mix(state + counters * _GOLDEN)


def _bits(key: Array, width: int, shape: tuple[int, ...]) -> Array:
    counters = lax.iota(jnp.uint64, math.prod(shape)).reshape(shape)
    return (_words(key, counters) >> np.uint64(64 - width)).astype(f"uint{width}")


def _fold_in(key: Array, data: Array | int) -> Array:
    # Children count down from the key's state, and its own bits count up.
    word = _words(key, ~jnp.asarray(data, jnp.uint64))
    return (word[..., None] >> np.array([32, 0], np.uint64)).astype(jnp.uint32)


def _split(key: Array, shape: tuple[int, ...]) -> Array:
    return _fold_in(key, lax.iota(jnp.uint64, math.prod(shape)).reshape(shape))


_SPLITMIX = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: _fold_in(jnp.zeros(2, jnp.uint32), seed),
    split=_split,
    random_bits=_bits,
    fold_in=_fold_in,
    name="jaxbayes_splitmix",
    tag="splitmix",
)


def cheap_key(key: Array) -> Array:
    """A key for SplitMix64 (Steele, Lea and Flood 2014), which fuses with the code that reads it.

    JAX's own generator costs as much as the rest of a sweep, and compiles a loop for each use.
    """
    if not jax.config.jax_enable_x64:
        return key
    return jax.random.wrap_key_data(jax.random.bits(key, (2,), jnp.uint32), impl=_SPLITMIX)
