"""NumPyro's maps between real numbers and constrained values."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import is_traced


def for_constraint(name: str, constraint: Any, value: Array) -> Any:
    """The map onto a user's constraint, inside which the starting value must lie."""
    from numpyro.distributions import biject_to

    try:
        transform = biject_to(constraint)
    except NotImplementedError as error:
        raise InputError(
            f"constraints[{name!r}] must be a continuous constraint that NumPyro can map to "
            f"real numbers, such as numpyro.distributions.constraints.positive, not {constraint!r}."
        ) from error
    if value.ndim < constraint.event_dim:
        raise InputError(
            f"init[{name!r}] has shape {value.shape}, but {constraint} needs "
            f"{constraint.event_dim} or more axes."
        )
    inside = constraint(value)
    if not is_traced(inside) and not np.all(inside):
        raise InputError(f"init[{name!r}] breaks its constraint, {constraint}. Start it inside.")
    return transform


def invert(transform: Any, value: Array) -> Array:
    """``transform.inv(value)``, for a value that may meet its constraint only to rounding.

    NumPyro finds the last element of a simplex, and the diagonal of a correlation factor, by
    subtraction from one. That loses a small element of a float32 draw, and hides a zero.
    """
    from numpyro.distributions import transforms

    while isinstance(transform, transforms.IndependentTransform):
        transform = transform.base_transform
    if isinstance(transform, transforms.StickBreakingTransform):
        rest = jax.lax.cumsum(value[..., 1:], axis=value.ndim - 1, reverse=True)
        return jnp.log(value[..., :-1]) - jnp.log(rest / np.arange(rest.shape[-1], 0, -1))
    if isinstance(transform, transforms.CorrCholeskyTransform):
        value = value / jnp.linalg.norm(value, axis=-1, keepdims=True)
    return transform.inv(value)
