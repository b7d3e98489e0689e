"""Turning draws from any sampler into a model's positions."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import Bound, Program, is_traced
from jaxbayes.inference import arrays
from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import Params
from jaxbayes.inference.status import Status
from jaxbayes_kernels.batching import chunked

# How far a draw may lie off its constraint, relative to its largest element. This allows for
# float32, and for the six digits of a text file.
_TOLERANCE = 1e-4
# Between this many independent chains, this correlation is five standard errors from zero.
_MANY_CHAINS = 100
_MAX_CHAIN_CORRELATION = 0.5


def as_positions(model: Model, draws: Any) -> Array:
    """Positions of shape ``(chain, draw, dimension)``.

    ``draws`` is a fit, a dict of arrays, a NumPyro ``MCMC``, or ArviZ or xarray data. They are
    on the constrained scale and matched by name; other names are ignored. A value that is not
    strictly inside its constraint gets coordinates that are not finite: see `check_interior`.
    """
    values = by_chain(model, draws)
    num_chains, num_draws = next(iter(values.values())).shape[:2]
    if not can_fit_normal(num_chains, num_draws, model.dimension):
        raise InputError(
            f"{num_chains} chains of {num_draws} draws are too few. There must be more than "
            f"{2 * model.dimension} in all, twice the parameters; a few thousand is usual."
        )
    return unconstrained(model, values, draws)


def can_fit_normal(num_chains: int, num_draws: int, dimension: int) -> bool:
    """Whether half of these draws can give a covariance of full rank."""
    return num_chains * (num_draws // 2) > dimension


def unconstrained(model: Model, values: Params, draws: Any) -> Array:
    """The positions of ``values``, which `by_chain` took from ``draws``."""
    leading = next(iter(values.values())).shape[:2]
    # A fit also holds its unconstrained draws, which survive being rounded onto a boundary.
    kept = getattr(draws, "positions", None)
    if kept is None or kept.shape != (*leading, model.dimension):
        kept = np.full((*leading, model.dimension), np.nan, jnp.result_type(float))
    sizes = tuple((name, owned.size) for name, owned in _coordinates(model).items())
    posterior = model.posterior
    return _positions(posterior.unconstrain, posterior.constrain, values, kept, sizes)


def check_interior(model: Model, positions: Array) -> None:
    """Name the first parameter with a draw that has no finite unconstrained value."""
    for chain, draw, coordinate in np.argwhere(~np.isfinite(np.asarray(positions)))[:1].tolist():
        name = next(
            name for name, owned in _coordinates(model).items() if coordinate in np.asarray(owned)
        )
        raise InputError(
            f"draws[{name!r}] is NaN, on a boundary or outside its support at chain {chain}, "
            f"draw {draw}. Pass draws on the constrained scale, strictly inside the support: "
            "a simplex must sum to 1, for example, and a covariance must be symmetric."
        )


def verdict(draws: Any) -> Status:
    """What the sampler that made these draws recorded about them."""
    if hasattr(draws, "positions") and hasattr(draws, "status"):
        return Status(int(draws.status))
    if hasattr(draws, "get_extra_fields"):
        statistics = draws.get_extra_fields(group_by_chain=True)
    else:
        statistics = _group(draws, "sample_stats", {})
    diverged = "diverging" in statistics and np.asarray(statistics["diverging"]).any()
    return Status.DIVERGENCES if diverged else Status.OK


def by_chain(model: Model, draws: Any) -> Params:
    """Each parameter's constrained draws, of shape ``(chain, draw, ...)``."""
    named = _by_name(draws)
    values = {}
    for name, shape in model.shapes.items():
        if name not in named:
            raise InputError(f"draws has no {name!r}. It holds: {', '.join(map(str, named))}.")
        value = arrays.widened(arrays.draws_first(named[name]), f"draws[{name!r}]")
        value = value.astype(jnp.result_type(float))
        num_leading = value.ndim - len(shape)
        if num_leading not in (1, 2) or value.shape[num_leading:] != shape:
            raise InputError(
                f"draws[{name!r}] has shape {value.shape}, but the parameter has shape {shape}. "
                "Put (chain, draw) or (draw,) in front of that."
            )
        values[name] = value if num_leading == 2 else value[None]
    counts = {name: value.shape[:2] for name, value in values.items()}
    if len(set(counts.values())) > 1:
        raise InputError(f"Every parameter needs the same (chain, draw) shape, but got {counts}.")
    num_chains, num_draws = next(iter(counts.values()))
    if num_draws < 8:
        raise InputError(
            f"{num_chains} chains of {num_draws} draws are too few. Each chain needs 8, and the "
            "axes must be (chain, draw, ...); a few thousand draws in all is usual."
        )
    if num_chains >= max(num_draws, _MANY_CHAINS) and not is_traced(values):
        _check_chains_independent(values)
    return values


def _check_chains_independent(values: Params) -> None:
    """Refuse swapped axes, which would hide the autocorrelation and so shrink every error."""
    first = np.hstack([np.reshape(value[:, 0], (len(value), -1)) for value in values.values()])
    first = first[:, np.isfinite(first).all(axis=0) & (first != first[0]).any(axis=0)]
    centred = first - first.mean(axis=0)
    correlations = np.sum(centred[1:] * centred[:-1], axis=0) / np.sum(centred**2, axis=0)
    if correlations.size and np.median(correlations) > _MAX_CHAIN_CORRELATION:
        raise InputError(
            f"Each of the {len(first)} chains follows the one before it, so the axes look like "
            "(draw, chain, ...), as emcee gives them. Swap them with .swapaxes(0, 1)."
        )


def _by_name(draws: Any) -> Any:
    if hasattr(draws, "get_samples"):
        if draws.last_state is None:
            raise InputError("The NumPyro MCMC has no draws yet. Call its run method first.")
        draws = draws.get_samples(group_by_chain=True)
    elif isinstance(draws, Mapping):
        draws = _group(draws, "posterior", draws)
    elif hasattr(draws, "log_weights"):
        raise InputError("These draws are weighted. Resample them, and pass the result.")
    else:
        draws = getattr(draws, "draws", draws)
    if not isinstance(draws, Mapping) and not hasattr(draws, "columns"):
        raise InputError(
            "draws must be a fit, a dict of arrays, a NumPyro MCMC or ArviZ data, "
            f"not {type(draws).__name__}."
        )
    return draws


def _group(draws: Any, name: str, default: Any) -> Any:
    """A group of a ``DataTree``, which is a mapping."""
    group = draws.get(name) if isinstance(draws, Mapping) else None
    return group if isinstance(group, Mapping) else default


def _coordinates(model: Model) -> Params:
    return model.unflatten(np.arange(model.dimension))


@partial(jax.jit, static_argnames="sizes")
def _positions(
    unconstrain: Program,
    constrain: Program,
    values: Params,
    kept: Array,
    sizes: tuple[tuple[str, int], ...],
) -> Array:
    def one(shared: tuple[Any, Any], params: Params, kept: Array) -> Array:
        position = Bound(unconstrain.code, shared[0])(params)
        position = jnp.where(jnp.isfinite(position), position, kept)
        # An inverse transform reads only the free elements, so only a round trip sees the rest.
        returned, _ = Bound(constrain.code, shared[1])(jnp.nan_to_num(position))
        agrees = [jnp.full(size, _close(returned[name], params[name])) for name, size in sizes]
        return jnp.where(jnp.concatenate(agrees), position, jnp.nan)

    run = chunked(one, max(unconstrain.code.size, constrain.code.size))
    shared = unconstrain.bind().shared, constrain.bind().shared
    flat = jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), (values, kept))
    return jax.vmap(run, (None, 0, 0))(shared, *flat).reshape(kept.shape)


def _close(returned: Array, given: Array) -> Array:
    # The floor lets through a zero that comes back as the rounding of a transform's offset.
    allowed = _TOLERANCE * jnp.abs(given).max(initial=0) + 1024 * jnp.finfo(given.dtype).eps
    return jnp.all(jnp.abs(returned - given) <= allowed)
