"""Many simulated trials, on every local device."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxbayes.core import devices, jaxprs
from jaxbayes.core.errors import check_seed

MOST_TRIALS = 10**6
# The most trials in a block: on a CPU, where they stay in the cache, and elsewhere.
_WIDEST = (64, 4096)


def replicate(fn: Callable[..., Any], seed: int, stream: int, count: int, *arguments: Any) -> Any:
    """``fn(key, *arguments)`` for ``count`` keys, as NumPy arrays with a leading axis.

    Each ``stream`` has its own keys.
    """
    check_seed(seed)
    fn = jax.tree_util.Partial(fn)
    key = np.random.SeedSequence([seed, stream]).generate_state(2)
    lane = jaxprs.footprint(_block.trace(fn, key, np.arange(1), arguments).jaxpr.jaxpr)
    width = min(devices.block_width(lane), _WIDEST[jax.default_backend() != "cpu"])

    def block(numbers: np.ndarray) -> Any:
        return devices.run_block(_block, lane, fn, key, numbers, arguments)

    with devices.Workers() as workers:
        return devices.in_blocks(workers, block, np.arange(count), width)


@devices.jit_block
def _block(fn: Callable[..., Any], key: Array, numbers: Array, arguments: Any) -> Any:
    key = jax.random.wrap_key_data(key, impl="threefry2x32")
    return jax.vmap(lambda number: fn(jax.random.fold_in(key, number), *arguments))(numbers)
