"""A pointwise log-likelihood, read in blocks of observations so that memory stays bounded."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.core.program import Bound, Program
from jaxbayes.inference import predictive
from jaxbayes.inference.model import Model
from jaxbayes.inference.predictive import Influence, PlugIn, Pointwise
from jaxbayes.inference.sources import DensitySource, Params, Source, Terms
from jaxbayes.inference.tracing import naming_shapes, refuse_float32, with_fallback
from jaxbayes_kernels.batching import chunked

# Elements held at once, and elements summarised at once. A model is run again for each block.
_BLOCK_ELEMENTS = 2**25
_CHUNK_ELEMENTS = 2**19

# How far towards each draw the posterior mean is moved, to find that draw's influence.
_STEP = 0.01


class Table(NamedTuple):
    """A log-likelihood that may be too large to hold."""

    read: Callable[[int, int], np.ndarray]
    """``read(start, width)``: these observations, of shape ``(chain, draw, width)``."""
    counted: np.ndarray
    """False for each observation that is masked."""
    num_draws: int
    plug_in: PlugIn | None = None
    notes: tuple[str, ...] = ()


class Traced(NamedTuple):
    """A model's pointwise log-likelihood."""

    program: Program
    """From parameters to the terms and whether each counts."""
    left_out: list[str]
    """The sites that are not among them."""


def of_array(values: np.ndarray) -> Table:
    """The table for an array of shape ``(chain, draw, observation)``."""
    predictive.check_shape(values.shape)
    num_chains, num_draws, count = values.shape

    def read(start: int, width: int) -> np.ndarray:
        return values[..., start : start + width]

    return Table(read, np.ones(count, bool), num_chains * num_draws)


def trace(model: Model, sites: tuple[str, ...]) -> Traced:
    """A model's terms at the named sites, or at all observed ones."""
    model.check_unchanged()
    source, data = model.source, model.data
    params = {name: np.empty(shape, jnp.result_type(float)) for name, shape in model.shapes.items()}

    def as_plain_python(reason: str) -> Traced:
        assert isinstance(source, DensitySource)
        with naming_shapes(source, data):
            return _trace(source.with_plain_pointwise(data), data, params, sites)

    traced = partial(_trace, source, data, params, sites)
    is_plain = isinstance(source, DensitySource)
    found = with_fallback(traced, as_plain_python, ()) if is_plain else traced()
    refuse_float32(found.program)
    return found


def of_model(traced: Traced, draws: Params) -> Table:
    """The table for a model at constrained draws."""
    program, left_out = traced
    mean = {name: np.mean(value, axis=(0, 1)) for name, value in draws.items()}
    counted, plug_in = _at_mean(program, draws, mean)
    leading = next(iter(draws.values())).shape[:2]
    predictive.check_shape((*leading, int(np.sum(counted))))

    def read(start: int, width: int) -> np.ndarray:
        return np.asarray(_read(program, draws, start, width))

    note = f"Counted as part of the prior: {', '.join(left_out)}. Use sites= to choose otherwise."
    notes = (note,) if left_out else ()
    return Table(read, np.asarray(counted), leading[0] * leading[1], plug_in, notes)


def summarise(table: Table) -> tuple[Pointwise, Influence]:
    """Each counted observation's figures, and the draws' influence on their totals."""
    parts, total = [], None
    for terms, counted in chunks(table):
        pointwise, influence = jax.device_get(predictive.by_observation(terms, counted))
        parts.append([values[counted] for values in pointwise])
        total = (
            influence if total is None else Influence(*map(np.add, total, influence, strict=True))
        )
    assert total is not None
    return Pointwise(*map(np.concatenate, zip(*parts, strict=True))), total


def chunks(table: Table) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Terms of one shape, ``(observation, chain, draw)``, and whether each is new and counts."""
    limits = (max(1, most // table.num_draws) for most in (_BLOCK_ELEMENTS, _CHUNK_ELEMENTS))
    most_in_block, most_in_chunk = limits
    for start, fresh in _windows(len(table.counted), most_in_block):
        block = table.read(start, len(fresh))
        counted = fresh & table.counted[start : start + len(fresh)]
        for offset, new in _windows(len(fresh), most_in_chunk):
            window = slice(offset, offset + len(new))
            terms = np.moveaxis(block[..., window], 2, 0)
            yield np.ascontiguousarray(terms, jnp.result_type(float)), new & counted[window]
        del block, terms


def _windows(count: int, most: int) -> Iterator[tuple[int, np.ndarray]]:
    """Starts of equal windows that cover a range. The last overlaps, so each says what is new."""
    width = -(-count // -(-count // most))
    for wanted in range(0, count, width):
        start = min(wanted, count - width)
        yield start, np.arange(start, start + width) >= wanted


def _trace(source: Source, data: Any, params: Any, sites: tuple[str, ...]) -> Traced:
    left_out: list[str] = []

    def flat_terms(data: Any, params: Params) -> tuple[Array, Array]:
        found = source.pointwise(params, data)
        chosen = _choose(found, sites)
        left_out.extend(site.name for site in found if site.name not in chosen)
        pairs = [jnp.broadcast_arrays(site.values, site.counted) for site in chosen.values()]
        values, counted = (jnp.concatenate(x, axis=None) for x in zip(*pairs, strict=True))
        return values.astype(float), counted

    with naming_shapes(source, data):
        return Traced(Program.trace(flat_terms, data, params), left_out)


def _choose(found: list[Terms], sites: tuple[str, ...]) -> dict[str, Terms]:
    by_name = {site.name: site for site in found}
    for name in sites:
        check_choice("site", name, by_name)
    names = sites or [site.name for site in found if not site.is_factor]
    if not names:
        raise InputError(
            "The model observes nothing. If a factor or a Potential holds a term for each "
            f"observation, name it in sites=. It has: {', '.join(by_name) or 'none'}."
        )
    return {name: by_name[name] for name in names}


def _over_draws(
    program: Program, reduce_fn: Callable[..., Array], draws: Params, *more: Any
) -> Array:
    """Reduce each draw's terms as soon as they are made."""

    def one(shared: Any, more: Any, params: Params) -> Array:
        return reduce_fn(*Bound(program.code, shared)(params), *more)

    flat = jax.tree.map(lambda leaf: lax.collapse(leaf, 0, 2), draws)
    run = jax.vmap(chunked(one, program.code.size), (None, None, 0))
    values = run(program.bind().shared, more, flat)
    return values.reshape(jax.tree.leaves(draws)[0].shape[:2] + values.shape[1:])


@partial(jax.jit, static_argnames="width")
def _read(program: Program, draws: Params, start: int, width: int) -> Array:
    def window(terms: Array, counted: Array, start: Array) -> Array:
        return lax.dynamic_slice_in_dim(terms, start, width)

    return _over_draws(program, window, draws, start)


@jax.jit
def _at_mean(program: Program, draws: Params, mean: Params) -> tuple[Array, PlugIn]:
    def total(terms: Array, counted: Array) -> Array:
        return terms.sum(where=counted)

    terms, counted = program.bind()(mean)
    moved = jax.tree.map(lambda draw, centre: centre + _STEP * (draw - centre), draws, mean)
    value = total(terms, counted)
    return counted, PlugIn(value, (_over_draws(program, total, moved) - value) / _STEP)
