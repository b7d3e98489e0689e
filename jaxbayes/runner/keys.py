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
    text = json.dumps([seed, _canonical(factors), method], sort_keys=True)
    return np.frombuffer(hashlib.sha256(text.encode()).digest()[:8], "<u4").astype(np.uint32)


def replication_key(stream: Any, replication: Array | int) -> Array:
    """The key for one replication."""
    return jax.random.fold_in(jax.random.wrap_key_data(stream, impl="threefry2x32"), replication)


def replication_seed(stream: np.ndarray, replication: int) -> int:
    """The seed for one replication of a plain method: 32 bits, which every library accepts."""
    return int(np.random.SeedSequence([*stream, replication]).generate_state(1)[0])


def cell_id(factors: Mapping[str, Any]) -> str:
    """Text that is equal for two cells if their levels are, in whatever order."""
    return json.dumps(_canonical(factors), sort_keys=True)


def _canonical(factors: Mapping[str, Any]) -> dict[str, Any]:
    """``0`` and ``0.0`` are one level."""
    return {
        name: int(level) if isinstance(level, float) and level.is_integer() else level
        for name, level in factors.items()
    }
