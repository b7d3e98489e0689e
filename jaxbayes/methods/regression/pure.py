"""Regressions from arrays, for ``jit``, ``vmap`` and studies."""

from collections.abc import Callable, Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.methods.regression import families
from jaxbayes.methods.regression.analysis import started_from_prior
from jaxbayes.methods.regression.families.base import Family
from jaxbayes.methods.regression.parts.linear import Columns
from jaxbayes.methods.regression.posing import Priors, Regression, pose

__all__ = ["model", "started_from_prior"]


def model(
    x: Any,
    y: Any,
    family: str | Family = "gaussian",
    *,
    intercept: bool = True,
    offset: Any = 0.0,
    prior: str | Mapping[str, Any] = "default",
    g: float | None = None,
    prior_scale: float = 1.0,
    mean: Callable[..., Any] | None = None,
    **rows: Any,
) -> Regression:
    """`regression.model` for a matrix of full rank, whose columns are named ``x0``, ``x1``, ...

    ``rows`` may hold ``weights``, and the family's ``trials``, ``event``, ``start`` or ``strata``,
    of which the last can't be traced. Only shapes are checked. Pass the result's ``model`` to
    `jaxbayes.pure.sample` or `jaxbayes.pure.evidence`.
    """
    kind = families.find(family)
    if jnp.ndim(x) != 2 or jnp.shape(y) != jnp.shape(x)[:1]:
        raise InputError(f"x must be (n, p) and y (n,), not {jnp.shape(x)} and {jnp.shape(y)}.")
    for role in rows:
        check_choice(f"argument for the family {kind.name}", role, ["weights", *kind.roles])
    given = rows | {"y": y, "offset": offset}
    data: dict[str, Any] = {
        k: jnp.broadcast_to(jnp.asarray(v, float), jnp.shape(y)) for k, v in given.items()
    }
    if "strata" in rows:
        data["strata"], intercept = np.unique(rows["strata"], return_inverse=True)[1], False
    places = np.arange(jnp.shape(x)[1])
    columns = Columns(jnp.asarray(x, float), tuple(f"x{j}" for j in places), intercept, places)
    return pose(kind, columns, kind.completed(data), Priors(prior, g, prior_scale), mean)
