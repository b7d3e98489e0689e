"""Finding labels that can be swapped, and keeping one of their K! copies of the posterior."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.program import Program
from jaxbayes.inference.model import Model, Posterior
from jaxbayes.inference.sources import Params
from jaxbayes.inference.starts import mapped

_MAX_CANDIDATES = 512
# Labels are worth ordering if two of them lie this many standard deviations apart.
_SEPARATION = 3.0

# For each parameter that carries the labels, the axes that they run along.
Axes = dict[str, tuple[int, ...]]


class Folded(NamedTuple):
    """A density with the same integral as the model's, and one order of the labels."""

    density: Program
    num_orders: int
    note: str


def fold(model: Model, points: np.ndarray) -> Folded | None:
    """Find the labels of a mixture, if the model has any that are apart at a few typical points."""
    params = jax.device_get(mapped(model.posterior.constrain, points)[0])
    original = np.asarray(_log_joint(model.posterior, params))
    usable = np.isfinite(original)
    tolerance = np.finfo(original.dtype).eps ** 0.5 * (1 + np.abs(original))

    def unchanged(axes: Axes, order: np.ndarray) -> bool:
        values = _log_joint(model.posterior, _relabelled(params, axes, order))
        return bool(usable.any() and np.all((np.abs(values - original) < tolerance)[usable]))

    for size, axes in itertools.islice(_candidates(model.shapes), _MAX_CANDIDATES):
        # One swap and one cycle generate every permutation.
        orders = np.array([1, 0, *range(2, size)]), np.roll(np.arange(size), 1)
        symmetric = all(unchanged(axes, order) for order in orders)
        if symmetric and (density := _ordered(model, params, axes, size)):
            names = ", ".join(map(repr, axes))
            note = f"The {size} labels of {names} can switch; all orders count."
            return Folded(density, math.factorial(size), note)
    return None


def _candidates(shapes: dict[str, tuple[int, ...]]) -> Iterator[tuple[int, Axes]]:
    """Each way to choose axes of one length, those that move the most parameters first."""
    for size in sorted({length for shape in shapes.values() for length in shape if length > 1}):
        choices = {}
        for name, shape in shapes.items():
            matching = tuple(axis for axis, length in enumerate(shape) if length == size)
            together = [matching] if len(matching) > 1 else []
            choices[name] = [*((axis,) for axis in matching), *together, ()]
        for chosen in itertools.product(*choices.values()):
            if any(chosen):
                yield size, {name: axes for name, axes in zip(shapes, chosen, strict=True) if axes}


def _relabelled(params: dict[str, Any], axes: Axes, order: np.ndarray) -> dict[str, Any]:
    params = dict(params)
    for name, own in axes.items():
        for axis in own:
            params[name] = np.take(params[name], order, axis=axis + 1)
    return params


def _ordered(model: Model, params: dict[str, Any], axes: Axes, size: int) -> Program | None:
    """Favour the mode's order of whichever element tells the labels apart best."""
    options = []
    for name, own in axes.items():
        if len(own) == 1:
            values = np.moveaxis(params[name], own[0] + 1, 1).reshape(len(params[name]), size, -1)
            for column in range(values.shape[2]):
                mean, sd = values[..., column].mean(axis=0), values[..., column].std(axis=0)
                order = np.argsort(-mean)
                widths = np.hypot(sd[order][1:], sd[order][:-1]) + np.finfo(sd.dtype).tiny
                gaps = -np.diff(mean[order]) / widths
                if gaps.max() > _SEPARATION:
                    options.append((gaps.min(), name, column, order, widths.min() / 5))
    if not options:
        return None
    _, name, column, order, softness = max(options, key=lambda option: option[0])

    def log_density(data: tuple[Posterior, Array, Array], position: Array) -> Array:
        posterior, order, softness = data
        value = posterior.constrain.bind()(position)[0][name]
        scores = jnp.moveaxis(value, axes[name][0], 0).reshape(size, -1)[order, column] / softness
        # Plackett and Luce's chance of this order. It sums to one over all K! orders.
        later = np.triu(np.ones((size, size), bool))
        log_share = jnp.sum(scores - jax.nn.logsumexp(jnp.where(later, scores, -jnp.inf), axis=1))
        return posterior.density.bind()(position) + log_share + math.lgamma(size + 1)

    data = (model.posterior, jnp.asarray(order), jnp.asarray(softness))
    return Program.trace(log_density, data, model.posterior.start)


@jax.jit
def _log_joint(posterior: Posterior, params: Params) -> Array:
    """The log density on the constrained scale, where relabelling keeps volumes as they are."""
    density, constrain, unconstrain = (program.bind() for program in posterior[:3])

    def flat(position: Array) -> Array:
        return jnp.concatenate([value.ravel() for value in constrain(position)[0].values()])

    def one(params: Params) -> Array:
        position = unconstrain(params)
        volumes = jnp.diagonal(jnp.linalg.qr(jax.jacfwd(flat)(position), mode="r"))
        return density(position) - jnp.log(jnp.abs(volumes)).sum()

    return lax.map(one, params)
