"""Rules for the size of a training sample (Pericchi, Frontiers 4.2)."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxbayes.core.errors import check_choice
from jaxbayes.core.program import is_traced


def _combined(n: Any, xp: Any) -> Any:
    return xp.minimum(n / 20, xp.cbrt(n))


RULES: dict[str, Callable[[Any, Any], Any]] = {
    "minimal": lambda n, xp: xp.ones_like(n),
    "five_percent": lambda n, xp: n / 20,
    "capped": lambda n, xp: xp.clip(n / 20, 1, 5),
    "cube_root": lambda n, xp: xp.cbrt(n),
    "combined": _combined,
    # The cube root of a cube may round to just above the whole number.
    "ceiling": lambda n, xp: xp.ceil(_combined(n, xp) * (1 - 4 * xp.finfo(n.dtype).eps)),
}


def training_size(n: Any, rule: str = "combined") -> Any:
    """The training size for ``n`` observations. It is concrete if ``n`` is, even under ``jit``."""
    check_choice("rule", rule, RULES)
    xp = jnp if is_traced(n) else np
    return RULES[rule](xp.asarray(n, float), xp)
