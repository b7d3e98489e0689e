"""Random keys that depend on what a replication is, and never on how it is run."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
from jax import Array


def stream(seed: int, factors: Mapping[str, Any], method: str | None = None) -> np.ndarray:
    """The key data behind a cell's simulated data, or behind one method's analyses of them."""
    levels = {name: _canonical(level) for name, level in factors.items()}
    text = json.dumps([seed, levels, method], sort_keys=True)
    return np.frombuffer(hashlib.sha256(text.encode()).digest()[:8], "<u4").astype(np.uint32)


def replication_key(stream: Array, replication: Array) -> Array:
    """The key for one replication."""
    return jax.random.fold_in(jax.random.wrap_key_data(stream, impl="threefry2x32"), replication)


def _canonical(level: Any) -> Any:
    """``0`` and ``0.0`` are one level."""
    return int(level) if isinstance(level, float) and level.is_integer() else level
