"""Sums over a range of whole numbers, or integrals, at a cost that hardly grows with the range.

A panel is ``[left, right)``. With a ``step`` of 1 it holds the whole numbers there, and with a step
of 0 it is an interval. Gauss's rule for the uniform measure on either has the same recurrence, and
on a panel of no more numbers than nodes it is the sum itself.
"""

from collections.abc import Callable

import numpy as np

_ORDER = 12
_MAX_ROUNDS = 30
_MAX_PANELS = 2000
_TOLERANCE = 1e-11

ArrayFn = Callable[[np.ndarray], np.ndarray]


def snap(points: np.ndarray, step: int) -> np.ndarray:
    """The nearest points at or below these that can be a panel's edge."""
    return np.floor(points) if step else points


def total(terms_fn: ArrayFn, edges: np.ndarray, step: int) -> np.ndarray:
    """The total of each row of ``terms_fn(x)``. Panels are halved until that changes nothing."""
    left, right = edges[:-1], edges[1:]
    coarse = _panel_totals(terms_fn, left, right, step)
    allowed = _TOLERANCE * (1 + np.abs(coarse).sum(axis=1, keepdims=True))
    settled = np.zeros(len(coarse))
    for _ in range(_MAX_ROUNDS):
        middle = snap((left + right) / 2, step)
        left, right = np.append(left, middle), np.append(middle, right)
        halves = _panel_totals(terms_fn, left, right, step)
        change = np.add(*np.split(halves, 2, axis=1)) - coarse
        unsettled = np.tile((np.abs(change) > allowed).any(axis=0), 2)
        settled += halves[:, ~unsettled].sum(axis=1)
        left, right, coarse = left[unsettled], right[unsettled], halves[:, unsettled]
        # So many panels stay unsettled only where the terms' own rounding is all that is left.
        if not 0 < len(left) <= _MAX_PANELS:
            break
    return settled + coarse.sum(axis=1)


def switches(holds_fn: ArrayFn, edges: np.ndarray, step: int) -> np.ndarray:
    """The first point of each run over which a condition holds, or over which it fails."""
    low, high = edges[:-1], np.minimum(edges[1:], edges[-1] - step)
    # The first round looks inside every panel. The rest narrow each switch, to rounding at most.
    for parts in [8] + [64] * 8:
        points = snap(np.linspace(low, high, parts + 1, axis=1), step)
        holds = holds_fn(points.ravel()).reshape(points.shape)
        changed = holds[:, 1:] != holds[:, :-1]
        low, high = points[:, :-1][changed], points[:, 1:][changed]
        if np.all(high - low <= step) or len(low) > _MAX_PANELS:
            break
    return high


def _panel_totals(terms_fn: ArrayFn, left: np.ndarray, right: np.ndarray, step: int) -> np.ndarray:
    lengths, kind = np.unique(right - left, return_inverse=True)
    k = np.arange(1, _ORDER)
    squares = k**2 * np.maximum(lengths[:, None] ** 2 - (k * step) ** 2, 0) / (16 * k**2 - 4)
    jacobi = np.zeros((len(lengths), _ORDER, _ORDER))
    jacobi[:, k, k - 1] = np.sqrt(squares)
    offsets, vectors = np.linalg.eigh(jacobi)
    nodes = (left + right - step)[:, None] / 2 + offsets[kind]
    # Rounding must not move a node outside its panel, where a condition may have switched.
    nodes = np.clip(nodes, left[:, None], np.maximum(right - step, left)[:, None])
    weights = (lengths[:, None] * vectors[:, 0] ** 2)[kind]
    return (terms_fn(nodes.ravel()).reshape(-1, *nodes.shape) * weights).sum(axis=2)
