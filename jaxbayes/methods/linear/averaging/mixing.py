"""Integrals over g, for the priors that do not fix it.

Given g, the Bayes factor against the intercept alone is ``(1 + g)^((m - k)/2) (1 + g r)^(-m/2)``
for ``k`` columns, ``m = n - 1`` and ``r = 1 - R²`` (Liang, Paulo, Molina, Clyde and Berger 2008).
Its integral depends on the model only through ``k`` and ``r``, so it is tabulated once, as a
piecewise polynomial in a bounded function of ``r``.
"""

import functools
import math

import numpy as np
from jax import Array

from jaxbayes.core.either import namespace

_PANELS = 256
_DEGREE = 5
# With t = log(1 + m R²/r), the panels divide t/(t + _BEND) evenly, from 0 to _END.
_BEND = 8.0
_END = 0.9
# Sizes this near each other share their exponentials, without overflow.
_SIZES_TOGETHER = 8


def nodes(name: str, rows: int, a: float, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Values of g, and the logs of their prior weights under the trapezoid rule in log g."""
    step = min(0.25, 1.1 / math.sqrt(largest + a))
    log_g = np.arange(-30, _BEND * _END / (1 - _END) + 45, step)
    g = np.exp(log_g)
    if name == "hyper-g":
        density = math.log(a / 2 - 1) - a / 2 * np.log1p(g)
    else:
        density = 0.5 * math.log(rows / (2 * math.pi)) - 1.5 * log_g - rows / (2 * g)
    return g, density + log_g + math.log(step)


def log_fit(g: np.ndarray, freedom: int, residual: np.ndarray) -> np.ndarray:
    """The part of the log Bayes factor that is free of ``k``, with a last axis for g."""
    r = residual[..., None]
    return freedom / 2 * np.log1p(g * (1 - r) / (1 + g * r))


@functools.lru_cache(maxsize=8)
def tabulate(name: str, rows: int, freedom: int, a: float, largest: int) -> np.ndarray:
    """Coefficients for the logs of the Bayes factor, ``E 1/(1 + g)`` and ``E 1/(1 + g)²``.

    The axes are those three, the size and panel together, and the power.
    """
    g, log_prior = nodes(name, rows, a, largest)
    within = (1 + np.polynomial.chebyshev.chebpts1(_DEGREE + 1)) / 2
    bent = (np.arange(_PANELS)[:, None] + within) * _END / _PANELS
    residual = 1 / (1 + np.expm1(_BEND * bent / (1 - bent)) / freedom)
    shared = log_fit(g, freedom, residual) + log_prior
    penalty = -0.5 * np.log1p(g)
    further = np.exp(penalty[:, None] * np.arange(_SIZES_TOGETHER))
    parts = []
    # A factor of 1/(1 + g) is what two more columns would cost.
    for size in range(0, largest + 5, _SIZES_TOGETHER):
        terms = shared + size * penalty
        peak = terms.max(axis=-1, keepdims=True)
        parts.append(peak + np.log(np.exp(np.maximum(terms - peak, -700)) @ further))
    logs = np.moveaxis(np.concatenate(parts, axis=-1), -1, 0)
    factor, once, twice = (logs[extra : largest + 1 + extra] for extra in (0, 2, 4))
    values = np.stack([factor, once - factor, twice - factor])
    # The rule misses a little of the prior's tail, which shows only with no columns.
    values[0, 0] = 0
    powers = np.vander(within - 0.5, increasing=True)
    return np.linalg.solve(powers, values.reshape(-1, _DEGREE + 1).T).T.reshape(3, -1, _DEGREE + 1)


def look_up(table: Array, freedom: Array, size: Array, residual: Array) -> Array:
    """One of the three functions of `tabulate`."""
    xp = namespace(table, residual)
    t = xp.log(1 + freedom * (1 - residual) / residual)
    place = t / (t + _BEND) * (_PANELS / _END)
    panel = xp.minimum(place.astype(np.int32), _PANELS - 1)
    offset = place - panel - 0.5
    start = (size.astype(np.int32) * _PANELS + panel) * (_DEGREE + 1)
    flat = table.ravel()
    value = xp.zeros_like(offset)
    for power in range(_DEGREE, -1, -1):
        value = value * offset + xp.take(flat, start + power, mode="clip")
    return value
