"""`local_influence`: the first effects of a small change to the model, by differentiation.

With ``S`` the derivative of the log joint density in a perturbation, the log evidence moves at the
rate ``E[S]``, a posterior mean at the rate ``Cov(h, S)``, and the divergence as ``Var(S) / 2``.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.core.program import Program, check_untraced
from jaxbayes.core.text import element_names
from jaxbayes.inference import arrays
from jaxbayes.inference.model import Model
from jaxbayes.inference.perturbation.base import STRETCHES, Influence, sampled, stretch_means
from jaxbayes.inference.quantiles import chain_error

_BLOCK_ELEMENTS = 2**22
_MAX_ELEMENTS = 2**28


def local_influence(
    model: Any,
    perturb: str | Callable[..., Array],
    draws: Any = None,
    *,
    at: Any = None,
    metric: Any = 1.0,
    labels: Any = None,
    parameters: str | Sequence[str] | None = None,
    seed: int = 0,
) -> Influence:
    """How the evidence and the posterior respond to each element of a perturbation.

    The table has ``log_z_slope``; ``kl``, the divergence that a unit change would make if the
    quadratic held; ``cook``, likewise the squared move of the posterior mean in posterior sds; and
    ``direction``, the unit change of all elements together that moves that mean the most.

    Parameters
    ----------
    perturb
        A key of the model's ``data``, whose values are moved. Or ``perturb(params, omega)``, the
        terms of the log density that depend on the perturbation ``omega``.
    at
        For a function: the ``omega`` that changes nothing.
    metric
        Each element's information. A unit change is one over its square root.
    labels
        A name for each element.

    The other arguments are those of `influence`.
    """
    check_untraced("jb.local_influence", "Call it on the draws afterwards.", model, draws, seed)
    found = sampled(model, draws, parameters, seed)
    origin, program = _trace(found.model, perturb, at)
    unit = np.broadcast_to(arrays.widened(metric, "metric"), origin.shape).ravel()
    if not (unit > 0).all() or (labels is not None and len(labels) != origin.size):
        raise InputError(f"metric must be positive, and labels must have {origin.size:,} values.")
    if origin.size * STRETCHES * (len(found.axes) + 2) > _MAX_ELEMENTS:
        raise InputError(f"{origin.size:,} elements are too many. Name fewer in parameters=.")
    means = stretch_means(len(found.white))
    features = np.column_stack([np.ones(len(means)), found.white])
    # By stretch: the mean score, its products with the whitened draws, and its mean square.
    sums = np.zeros((STRETCHES, features.shape[1] + 1, origin.size))
    base = np.asarray(_scores(program, found.positions[:1]))[0]
    step = max(_BLOCK_ELEMENTS // origin.size, 1)
    for first in range(0, len(means), step):
        some = slice(first, first + step)
        scores = np.asarray(_scores(program, found.positions[some])) - base
        for stretch in np.flatnonzero(means[some].any(axis=0)):
            rows = means[some, stretch] > 0
            shares, own = means[some, stretch][rows], scores[rows]
            sums[stretch] += np.vstack([features[some][rows].T * shares @ own, shares @ own**2])
    if not np.isfinite(sums).all():
        raise InputError("The log density has no finite derivative in this perturbation.")
    columns = _measures(sums, base, means.T @ found.white, unit)
    names = element_names(perturb if isinstance(perturb, str) else "omega", origin.shape)
    table = pd.DataFrame(columns, names if labels is None else labels)
    return Influence(table, found.warnings, found.notes).warned()


def _trace(model: Model, perturb: Any, at: Any) -> tuple[Any, Program]:
    if isinstance(perturb, str):
        check_choice("key of data", perturb, model.data if isinstance(model.data, Mapping) else ())
        at = model.data[perturb]
        if not (hasattr(at, "dtype") and jnp.issubdtype(at.dtype, jnp.floating)):
            raise InputError(f"data[{perturb!r}] must be an array of floats, to be moved slightly.")
    elif not callable(perturb) or at is None:
        raise InputError("Give a key of the model's data, or a function with its origin as at=.")
    model.check_unchanged()
    origin = jnp.asarray(arrays.widened(at, "at"), float)

    def changed(omega: Array, data: Any, position: Array) -> Array:
        free = model.unflatten(position)
        if isinstance(perturb, str):
            return model.source.log_density(free, data | {perturb: omega})
        return jnp.sum(perturb(model.source.constrain(free, data), omega))

    def score(data: Any, position: Array) -> Array:
        return jax.grad(changed)(origin, data, position).ravel()

    return origin, Program.trace(score, model.data, model.posterior.start)


@jax.jit
def _scores(program: Program, positions: Array) -> Array:
    return program.bind().map(positions)


def _measures(
    sums: np.ndarray, base: np.ndarray, centres: np.ndarray, unit: np.ndarray
) -> dict[str, np.ndarray]:
    mean = sums[:, 0].mean(axis=0)
    variances = (sums[:, -1] - 2 * mean * sums[:, 0] + mean**2) / unit
    moves = (sums[:, 1:-1] - centres[..., None] * mean) / unit**0.5
    move = moves.mean(axis=0)
    series = {"log_z_slope": (sums[:, 0] + base) / unit**0.5, "kl": variances / 2}
    if len(move):
        series["cook"] = (moves * move).sum(axis=1)
    columns = {}
    for name, values in series.items():
        columns[name] = values.mean(axis=0)
        columns[f"{name}_se"] = chain_error(values.T) * (2 if name == "cook" else 1)
    if len(move):
        direction = np.linalg.svd(move, full_matrices=False)[2][0]
        columns["direction"] = direction * np.sign(direction[abs(direction).argmax()])
    return columns
