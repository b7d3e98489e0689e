"""Undoing label switching, by the Kullback-Leibler method of Stephens (2000)."""

import numpy as np
from scipy.optimize import linear_sum_assignment

_MAX_ROUNDS = 50


def orders(memberships: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """For each draw, the order of its components that best matches the other draws.

    ``memberships`` is ``(draw, G, row)``, and ``reference (G, row)`` gives the first labels.
    """
    found, draws = np.zeros(memberships.shape[:2], int), np.arange(len(memberships))[:, None]
    for _ in range(_MAX_ROUNDS):
        gains = np.log(reference + np.finfo(float).eps) @ memberships.mT
        new = np.array([linear_sum_assignment(gain, maximize=True)[1] for gain in gains])
        if (new == found).all():
            break
        found, reference = new, memberships[draws, new].mean(axis=0)
    return found
