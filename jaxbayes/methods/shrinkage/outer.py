"""What the outer functions need to call their pure twins."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Program, is_traced


def refuse_tracing(name: str, twin: str, *arguments: Any) -> None:
    """Send a caller who is under a JAX transformation to the pure twin."""
    if is_traced((arguments, jax.lax.neg(np.float32(0)))):
        raise InputError(
            f"shrinkage.{name} cannot run under jit or vmap. Use shrinkage.pure.{twin} there."
        )


def compiled(fn: Callable[..., Any], *arguments: Any) -> Any:
    """``fn(*arguments)`` as NumPy arrays. Closures of one structure share a compilation."""
    program = Program.trace(lambda _, *given: fn(*given), None, *arguments)
    return jax.device_get(_run(program, *arguments))


@jax.jit
def _run(program: Program, *arguments: Any) -> Any:
    return program.bind()(*arguments)
