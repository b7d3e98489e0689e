"""A multivariate normal's posterior under priors that give exact coverage (*Frontiers* 7.3).

The precision is ``psi' psi`` for a lower triangular ``psi``, and the prior is the product of
``psi[i, i] ** -a[i]``. Draws are independent.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax import Array
from scipy import linalg, special
lazy import pandas as pd

from jaxbayes.core.either import namespace
from jaxbayes.core.errors import InputError, check_choice, check_level, check_seed
from jaxbayes.inference import quantiles
from jaxbayes.inference.tables import Tabular, from_rows
from jaxbayes.methods import checks, screening
from jaxbayes_kernels import linear, random

# From each column's number, counted from 1, and the number of columns.
PRIORS = {
    "right-haar": lambda i, p: i,
    "jeffreys": lambda i, p: p - i,
    "independence-jeffreys": lambda i, p: p - i + 1,
    "geisser-cornfield": lambda i, p: 2 - i,
    "reference": lambda i, p: 0 * i + 1,
}
_BATCHES, _MOST_ELEMENTS = 20, 5 * 10**7


@dataclass(frozen=True, repr=False, eq=False)
class NormalPosterior(Tabular):
    """Draws, each with a leading axis, and their summary.

    Attributes
    ----------
    draws
        ``mean``, ``covariance``, ``correlation`` and ``psi``; each column's ``slopes`` on those
        before it and ``variance`` given them; and the ``log_determinant`` of each leading block.
    """

    draws: dict[str, np.ndarray]
    names: tuple[str, ...]
    exponents: np.ndarray
    level: float
    _root: np.ndarray
    _rows: int

    def summary(self) -> pd.DataFrame:
        """Limits, their Monte Carlo error, and whether they are proved to have exact coverage."""
        names, count = self.names, len(self.names)
        is_matched = self.exponents == np.arange(1, count + 1)
        closed, rows = self._closed_limits(), {}

        def add(label: str, name: str, index: tuple[int, ...], exact: bool) -> None:
            values = np.moveaxis(self.draws[name], 0, -1)[index]
            limits, se = closed.get((name, index)), 0.0
            if limits is None:
                found = quantiles.of_values(values.reshape(1, _BATCHES, -1), self.level)
                limits, se = found.values[0], quantiles.chain_error(found.shifts).max()
            figures = {"median": np.median(values), "lower": limits[0], "upper": limits[1]}
            rows[label] = figures | {"limit_se": se, "exact": bool(exact)}

        for i, name in enumerate(names):
            add(f"mean of {name}", "mean", (i,), i == 0 and is_matched[0])
        for i, name in enumerate(names):
            given = " given those before" * (i > 0)
            add(f"variance of {name}{given}", "variance", (i,), is_matched[i])
            for j in range(i):
                add(f"slope of {name} on {names[j]}", "slopes", (i, j), is_matched[i])
        for j, i in itertools.combinations(range(count), 2):
            add(f"correlation of {names[j]} and {names[i]}", "correlation", (i, j), False)
        is_permutation = sorted(self.exponents) == list(range(1, count + 1))
        add("log determinant", "log_determinant", (count - 1,), is_permutation)
        return from_rows(rows)

    def _closed_limits(self) -> dict[tuple[str, tuple[int, ...]], np.ndarray]:
        tails, degrees = np.array([1 - self.level, 1 + self.level]) / 2, self._rows - self.exponents
        inverse = linalg.solve_triangular(self._root, np.eye(len(degrees)), lower=True)
        found: dict[tuple[str, tuple[int, ...]], np.ndarray] = {}
        for i, residual in enumerate(np.diag(self._root)):
            found["variance", (i,)] = residual**2 / special.chdtri(degrees[i], tails)
            errors = np.linalg.norm(inverse[:i], axis=0) / degrees[i] ** 0.5
            for j in range(i):
                t = special.stdtrit(degrees[i], tails)
                found["slopes", (i, j)] = residual * (errors[j] * t - inverse[i, j])
        return found

    def _remarks(self) -> tuple[str, ...]:
        return (
            f"{self._rows:,} rows. The limits hold {100 * self.level:g} %, and where `exact`, they "
            "cover exactly that often.",
            "The prior depends on the order of the columns, unless it is one of Jeffreys's.",
        )


def normal_posterior(
    X: Any,
    *,
    prior: Any = "right-haar",
    num_draws: int = 10_000,
    level: float = 0.95,
    seed: int = 0,
) -> NormalPosterior:
    """The posterior for rows from one multivariate normal.

    Parameters
    ----------
    prior
        ``right-haar``, ``jeffreys``, ``independence-jeffreys``, ``geisser-cornfield``,
        ``reference``, or the vector ``a``.
    """
    check_level(level)
    check_seed(seed)
    x = checks.numbers("X", X)
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim != 2 or not x.size:
        raise InputError(f"X must be a matrix with a row for each observation, not {x.shape}.")
    (n, p), a = x.shape, exponents(prior, x.shape[1])
    names = tuple(map(str, getattr(X, "columns", range(p))))
    if n <= max(p, a.max()):
        raise InputError(f"This prior needs more than {max(p, a.max()):g} rows, not {n}.")
    columns = screening.standardise(x)
    for j in np.flatnonzero(columns.constant | screening.are_dependent(columns.values))[:1]:
        raise InputError(f"Column {names[j]!r} is constant, or follows from those before it.")
    count = checks.count("num_draws", num_draws, 10 * _BATCHES, max(_MOST_ELEMENTS // p**2, 200))
    count, rng = count + -count % _BATCHES, np.random.default_rng(seed)
    variates = rng.chisquare(n - a, (count, p)), rng.normal(size=(count, p + 1, p))
    mean, root = _sufficient(x)
    return NormalPosterior(_construct(mean, root, n, *variates), names, a, level, root, n)


def draw(
    key: Array, x: Array, prior: Any = "right-haar", num_draws: int = 1000
) -> dict[str, Array]:
    """The draws of `normal_posterior`, for ``jit`` and ``vmap``."""
    (n, p), keys = x.shape, jax.random.split(key)
    squares = 2 * random.gamma(keys[0], (n - exponents(prior, p)) / 2, (num_draws, p))
    return _construct(*_sufficient(x), n, squares, random.normal(keys[1], (num_draws, p + 1, p)))


def exponents(prior: Any, count: int) -> np.ndarray:
    """The vector ``a`` of a prior."""
    if isinstance(prior, str):
        check_choice("prior", prior, PRIORS)
        return PRIORS[prior](np.arange(1.0, count + 1), count)
    found = checks.numbers("prior", prior)
    if found.shape != (count,):
        raise InputError(f"prior needs an exponent for each of the {count} columns.")
    return found


def _sufficient(x: Any) -> tuple[Any, Any]:
    """The mean, and the lower factor of the sum of squares about it."""
    xp, mean = namespace(x), x.mean(axis=0)
    root = xp.linalg.qr(x - mean, mode="r").T
    return mean, root * xp.sign(xp.diagonal(root))


def _construct(mean: Any, root: Any, n: int, squares: Any, normals: Any) -> dict[str, Any]:
    xp, identity = namespace(root, squares), np.eye(len(mean))
    times: Any
    invert: Any
    invert, times = (
        (np.linalg.inv, np.matmul) if xp is np else (linear.invert_lower, linear.multiply)
    )
    bartlett = xp.tril(normals[:, 1:], -1) + identity * xp.sqrt(squares)[:, None]
    psi, factor = xp.tril(times(bartlett, invert(root))), times(root, invert(bartlett))
    covariance, variance = times(factor, factor.mT), xp.diagonal(root) ** 2 / squares
    sd = xp.sqrt(xp.diagonal(covariance, axis1=1, axis2=2))
    return {
        "mean": mean + (factor * normals[:, :1]).sum(axis=2) / n**0.5,
        "covariance": covariance,
        "correlation": covariance / (sd[:, None] * sd[..., None]),
        "psi": psi,
        "slopes": -xp.tril(psi, -1) * xp.sqrt(variance)[..., None],
        "variance": variance,
        "log_determinant": xp.cumsum(xp.log(variance), axis=1),
    }
