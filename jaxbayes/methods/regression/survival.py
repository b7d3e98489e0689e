"""Survival curves of a fit, and the estimates that need no model."""

from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.data.formulas import Frame
from jaxbayes.inference import arrays
from jaxbayes.methods.regression import populations
from jaxbayes.methods.regression.estimates import described
from jaxbayes.methods.regression.families.base import Rows, Values
from jaxbayes.methods.regression.families.lifetime import Lifetime

if TYPE_CHECKING:
    from jaxbayes.methods.regression.result import RegressionFit

_MAX_TIMES = 1000
_DRAWS_PER_CHAIN = 250
_TIMES_AT_ONCE = 64


def table(
    fit: RegressionFit, frame: Frame, times: Any, by: Any, cumulative: bool, level: float
) -> pd.DataFrame:
    """See `RegressionFit.survival`."""
    if not isinstance(fit.family, Lifetime):
        raise InputError(f"Survival needs a family of lifetimes, and not {fit.family.name}.")
    times = np.atleast_1d(arrays.widened(times, "times")).astype(float)
    if times.ndim > 1 or not 0 < len(times) <= _MAX_TIMES or not (times >= 0).all():
        raise InputError(f"times must be from 1 to {_MAX_TIMES:,} numbers, each 0 or more.")
    levels, codes = populations.grouping(frame, by)
    if not frame.outcome and by is None:
        levels, codes = pd.Index(frame.labels, name="row"), np.arange(len(codes))
    step = max(fit.sample.diverging.shape[1] // _DRAWS_PER_CHAIN, 1)
    draws = {name: values[:, ::step] for name, values in fit.resolved.items()}
    weights = frame.outcome.get("weights", np.ones(len(codes)))
    parts = [
        populations.averaged(fit, frame, codes, weights, _curve, some, cumulative, draws=draws)
        for some in np.array_split(times, -(-len(times) // _TIMES_AT_ONCE))
    ]
    curves = np.moveaxis(np.concatenate(parts, axis=-1), -1, 1)
    index = pd.MultiIndex.from_product([levels, times], names=[levels.name, "time"])
    found = described(curves.reshape(len(index), *curves.shape[2:]), index, level)
    found.attrs["notes"] = () if frame.outcome else frame.notes
    return found


def _curve(
    family: Lifetime,
    key: Array,
    eta: Array,
    rows: Rows,
    values: Values,
    times: Array,
    cumulative: Array,
) -> Array:
    def at(time: Array) -> Array:
        log_time = jnp.full_like(eta, jnp.log(time))
        return jnp.where(time > 0, family.log_curves(log_time, eta, prepared)[1], 0)

    prepared = family.prepared(values)
    log_survival = jax.vmap(at, out_axes=1)(times)
    return jnp.where(cumulative, -log_survival, jnp.exp(log_survival))


def steps(rows: Rows, cumulative: bool) -> tuple[np.ndarray, np.ndarray]:
    """Kaplan and Meier's survival, or Nelson and Aalen's cumulative hazard, after each time."""
    weights = rows.get("weights", np.ones(len(rows["y"])))
    times, places = np.unique(rows["y"], return_inverse=True)
    entries = np.searchsorted(times, rows.get("start", 0 * weights), side="right")
    leaving = np.bincount(places, weights)
    at_risk = np.cumsum(np.bincount(entries, weights, len(times)) - leaving) + leaving
    hazards = np.bincount(places, weights * rows.get("event", 1)) / at_risk
    return times, np.cumsum(hazards) if cumulative else np.cumprod(1 - hazards)
