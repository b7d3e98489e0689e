"""A fit's predictions for rows, a block at a time, so that memory does not grow with them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax import Array
lazy import pandas as pd

from jaxbayes.data.formulas import Frame
from jaxbayes.inference import arrays, quantiles
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression.density import Density
from jaxbayes.methods.regression.families.base import Family, Rows, Values
from jaxbayes.methods.regression.families.binary import Binary
from jaxbayes.methods.tables import as_input_errors

if TYPE_CHECKING:
    from jaxbayes.methods.regression.result import RegressionFit

_BLOCK_ROWS = 128

RowFn = Callable[..., Any]
"""``fn(family, key, eta, rows, values, *shared)``, for one draw. Each is compiled once."""


def frame_of(fit: RegressionFit, new: Any, *, outcome: bool = False) -> Frame:
    """New rows as the fit reads them, or its own if ``new`` is None."""
    with as_input_errors():
        return fit.reader.frame if new is None else fit.reader.read(new, outcome=outcome)


def over_rows(
    fit: RegressionFit, frame: Frame, fn: RowFn, *shared: Any, draws: Any = None
) -> Iterator[tuple[slice, Any]]:
    """Each block of rows, and ``fn`` for it as ``(row, chain, draw, ...)``.

    ``fn`` returns arrays whose first axis is the row. A new group's effect is alike in all.
    """
    density, count = fit.regression.density, len(frame.labels)
    owns, key = jax.device_get(fit.model.data["parts"]), arrays.seed_key(fit.seed)
    is_read = bool(frame.outcome) and not density.family.coupled
    for start in range(0, count, _BLOCK_ROWS):
        block = frame.take(np.minimum(np.arange(start, start + _BLOCK_ROWS), count - 1))
        parts = tuple(x.for_rows(block, own) for x, own in zip(density.parts, owns, strict=True))
        rows = density.family.completed(block.outcome) if is_read else {}
        given = key, start, draws or fit.resolved, parts, block.offset, rows, shared
        found = jax.device_get(_for_block(density, fn, *given))
        size = min(_BLOCK_ROWS, count - start)
        yield slice(start, start + size), jax.tree.map(lambda x, size=size: x[:size], found)


@partial(jax.jit, static_argnums=(0, 1))
def _for_block(
    density: Density,
    fn: RowFn,
    key: Array,
    start: int,
    draws: Params,
    owns: Any,
    offset: Array,
    rows: Rows,
    shared: Any,
) -> Any:
    def one(key: Array, params: Params) -> Any:
        key, *keys = jax.random.split(key, 1 + len(owns))
        each = zip(density.parts, keys, owns, strict=True)
        eta = sum((part.predict(key, params, own) for part, key, own in each), offset)
        key = jax.random.fold_in(key, start)
        return fn(density.family, key, eta, rows, density.values(params), *shared)

    keys = jax.random.split(key, next(iter(draws.values())).shape[:2])
    return jax.vmap(jax.vmap(one, out_axes=1), out_axes=1)(keys, draws)


def expected(family: Family, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
    """For `over_rows`: the family's prediction."""
    return family.expected(eta, values)


def _with_new(family: Family, key: Array, eta: Array, rows: Rows, values: Values) -> Any:
    is_binary = isinstance(family, Binary) or family.coupled
    return family.expected(eta, values), None if is_binary else family.draw(key, eta, {}, values)


def table(fit: RegressionFit, frame: Frame, level: float) -> pd.DataFrame:
    """See `RegressionFit.predict`."""
    blocks = []
    for _, (means, new) in over_rows(fit, frame, _with_new):
        blocks.append(quantiles.describe(means, level))
        if new is not None:
            tails = (1 - level) / 2, (1 + level) / 2
            limits = np.quantile(new, tails, axis=(1, 2), method="inverted_cdf")
            blocks[-1] |= {"new_lower": limits[0], "new_upper": limits[1]}
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    found = pd.DataFrame(columns, frame.labels)
    found.attrs["notes"] = () if frame is fit.reader.frame else frame.notes
    return found
