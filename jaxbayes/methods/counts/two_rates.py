"""Are two rates equal? The exact P-value and the e-value of a 2 x 2 table (*EBEB* 13)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from jaxbayes.core.errors import InputError
from jaxbayes.methods import checks
from jaxbayes.methods.counts.laws import Beta, e_value
from jaxbayes.methods.discrete import first
from jaxbayes.methods.figures import Figures, in_parts, over_rows

MOST_FOR_P = 2 * 10**7
_MOST_TABLES = 5 * 10**6
_TOTALS_AT_ONCE = 2**15


@dataclass(frozen=True, repr=False, eq=False)
class Homogeneity(Figures):
    """Six indices of the hypothesis that two rates are equal.

    Attributes
    ----------
    g
        The likelihood ratio statistic.
    p_value
        The probability of a table with at least that ``g``, averaged over a uniform common rate.
        At one rate, its size can be about twice the nominal.
    e_value
        Under uniform priors.
    """

    g: Any
    p_value: Any
    e_value: Any
    likelihood_ratio_p: Any
    pearson_p: Any
    asymptotic_e: Any


def homogeneity(x: Any, nx: Any, y: Any, ny: Any) -> Homogeneity:
    """Compare ``x`` successes in ``nx`` trials with ``y`` in ``ny``. Arrays are many tables."""
    given = {"x": x, "nx": nx, "y": y, "ny": ny}
    x, nx, y, ny = checks.together(**{k: checks.tallies(k, value) for k, value in given.items()})
    checks.out_of("x", x, "nx", nx)
    checks.out_of("y", y, "ny", ny)
    n, total, g = nx + ny, x + y, _statistic(x, nx, y, ny)
    pearson = n * (x * ny - y * nx) ** 2 / np.maximum(nx * ny * total * (n - total), 1)
    limit = f"The exact P-value is left out above {MOST_FOR_P:,} observations."
    return Homogeneity(
        g[()],
        _exact_p(g.ravel(), nx.ravel(), ny.ravel()).reshape(g.shape)[()],
        over_rows(_e_value, *_canonical(x, nx, y, ny)),
        special.chdtrc(1, g),
        special.chdtrc(1, pearson),
        np.exp(-g / 2),
        notes=(limit,) if n.max() > MOST_FOR_P else (),
    )


def all_tables(nx: int, ny: int) -> Homogeneity:
    """`homogeneity` for every outcome, in arrays indexed by ``[x, y]``."""
    nx, ny = checks.count("nx", nx, 0), checks.count("ny", ny, 0)
    if (nx + 1) * (ny + 1) > _MOST_TABLES:
        raise InputError(f"{nx:,} and {ny:,} trials make more than {_MOST_TABLES:,} tables.")
    return homogeneity(np.arange(nx + 1)[:, None], nx, np.arange(ny + 1), ny)


def _statistic(x: Any, nx: Any, y: Any, ny: Any) -> np.ndarray:
    rate, rest = (part / np.maximum(nx + ny, 1) for part in (x + y, nx - x + ny - y))
    cells = [(x, nx * rate), (nx - x, nx * rest), (y, ny * rate), (ny - y, ny * rest)]
    found = 2 * sum(special.kl_div(seen, expected) for seen, expected in cells)
    return np.where(x * ny == y * nx, 0.0, np.maximum(found, 0))


def _canonical(x: np.ndarray, nx: np.ndarray, y: np.ndarray, ny: np.ndarray) -> np.ndarray:
    """One of a table's four mirror images. Rates near 0 have more digits than those near 1."""
    x, y = np.where(2 * (x + y) > nx + ny, [nx - x, ny - y], [x, y])
    return np.where(x > y, [x, nx, y, ny], [y, ny, x, nx])


def _e_value(x: np.ndarray, nx: np.ndarray, y: np.ndarray, ny: np.ndarray) -> np.ndarray:
    pooled = (x + y) / np.maximum(nx + ny, 1)
    with np.errstate(invalid="ignore"):
        found = e_value(Beta(x + 1, nx - x + 1), pooled, Beta(y + 1, ny - y + 1))
    return np.where(x * ny == y * nx, 1.0, found)


def _exact_p(g: np.ndarray, nx: np.ndarray, ny: np.ndarray) -> np.ndarray:
    """Groups of sizes that many tables share are enumerated once. The rest follow a boundary."""
    nx, ny = np.minimum(nx, ny), np.maximum(nx, ny)
    least = g * (1 - 1e-12) - 1e-9 - 1e-14 * (nx + ny)
    found = np.where(least > 0, np.nan, 1.0)
    wanted = np.flatnonzero((least > 0) & (nx + ny <= MOST_FOR_P))
    sizes = nx[wanted] * MOST_FOR_P + ny[wanted]
    _, groups, repeats = np.unique(sizes, return_inverse=True, return_counts=True)
    is_small = (nx[wanted] + 1) * (ny[wanted] + 1) <= _MOST_TABLES
    is_shared = is_small & (repeats[groups] > nx[wanted] / 2)
    for group in np.unique(groups[is_shared]):
        rows = wanted[groups == group]
        found[rows] = _by_sorting(least[rows], int(nx[rows[0]]), int(ny[rows[0]]))
    if len(rows := wanted[~is_shared]):
        found[rows] = _by_boundary(least[rows], nx[rows].astype(int), ny[rows].astype(int))
    return np.clip(found, 0, 1)


def _by_sorting(least: np.ndarray, nx: int, ny: int) -> np.ndarray:
    x, y = np.arange(nx + 1)[:, None], np.arange(ny + 1)
    log_factorials = special.gammaln(np.arange(nx + ny + 1) + 1)
    g, shares = _statistic(x, nx, y, ny).ravel(), _given_total(log_factorials, x, nx, y, ny)
    order = np.argsort(-g)
    tails = np.cumsum(shares.ravel()[order]) / (nx + ny + 1)
    return tails[np.searchsorted(-g[order], -least, side="right") - 1]


def _by_boundary(least: np.ndarray, nx: np.ndarray, ny: np.ndarray) -> np.ndarray:
    """Twice the mass of the tables whose first rate is the lower, in time linear in ``nx + ny``.

    Given the total, that mass is a hypergeometric tail. When the total grows by one, the tail's end
    moves by 0 or 1 and its mass by a single term, which then counts for every later total.
    """
    numbers = np.arange((nx + ny).max() + 2)
    log_factorials, entropies = special.gammaln(numbers + 1), special.xlogy(numbers, numbers)
    cutoffs = least / 2 + entropies[nx] + entropies[ny] - entropies[nx + ny]
    ends = np.cumsum(nx + ny + 1)

    def increments(starts: np.ndarray) -> np.ndarray:
        places = np.arange(starts[0], min(starts[0] + _TOTALS_AT_ONCE + 1, ends[-1]))
        table = np.searchsorted(ends, places, side="right")
        a, b = nx[table], ny[table]
        total = places - ends[table] + a + b + 1
        cutoff = cutoffs[table] + entropies[total] + entropies[a + b - total]

        def is_mild(x: np.ndarray) -> np.ndarray:
            y = total - x
            return entropies[x] + entropies[a - x] + entropies[y] + entropies[b - y] < cutoff

        lowest = np.maximum(total - b, 0)
        edge = first(is_mild, lowest, -(-total * a // (a + b)))
        moves, rest = np.diff(edge) > 0, a + b - total
        a, b, total, lowest, edge = (x[:-1] for x in (a, b, total, lowest, edge))
        x = np.maximum(edge - 1 + moves, lowest)
        factor = np.where(moves, b - total + x, (x - a) * (edge > lowest)) * (rest[:-1] > 0)
        terms = factor * _given_total(log_factorials, x, a, total - x, b)
        sums = np.bincount(table[:-1] - table[0], terms)
        return np.column_stack([table[0] + np.arange(len(sums)), sums])

    table, sums = in_parts(increments, np.arange(0, ends[-1] - 1, _TOTALS_AT_ONCE), 1).T
    return 2 * np.bincount(table.astype(int), sums, len(nx)) / (nx + ny + 1)


def _given_total(log_factorials: np.ndarray, x: Any, nx: Any, y: Any, ny: Any) -> np.ndarray:
    def log_ways(part: Any, whole: Any) -> np.ndarray:
        return log_factorials[whole] - log_factorials[part] - log_factorials[whole - part]

    return np.exp(log_ways(x, nx) + log_ways(y, ny) - log_ways(x + y, nx + ny))
