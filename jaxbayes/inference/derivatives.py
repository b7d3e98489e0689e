"""Finding out, without running it, how often JAX can differentiate a density."""

from functools import lru_cache
from typing import Any

import jax

from jaxbayes.core.errors import first_line
from jaxbayes.core.program import Bound, Program


def derivative_problem(density: Program, order: int) -> str:
    """Why there is no derivative of this order (1 or 2), or an empty string if there is one."""
    return _problem(density.code, order)


@lru_cache(maxsize=256)
def _problem(code: Any, order: int) -> str:
    def derivative(shared: list[Any], position: jax.Array) -> Any:
        gradient = jax.grad(Bound(code, shared))
        return gradient(position) if order == 1 else jax.linearize(gradient, position)[1](position)

    avals = [variable.aval for variable in code.body.invars]
    *shared, position = (
        jax.ShapeDtypeStruct(x.shape, x.dtype, weak_type=x.weak_type) for x in avals
    )
    try:
        jax.eval_shape(derivative, shared, position)
    except (NotImplementedError, TypeError, ValueError) as error:
        return first_line(error)
    return ""
