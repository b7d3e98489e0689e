"""C1: exact methods on 100,000 tables, against a loop over SciPy, on one core.

Quality is the number of tables. The loop runs on the first few, and its answers must match ours.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import integrate, optimize, special, stats

from benchmarks.harness import Case, Row, measure, on_cores
from jaxbayes.methods import counts, objective

TABLES, LOOPED = 100_000, 40


def tables(name: str) -> np.ndarray:
    """Nearly all distinct, so that nothing is saved by repeats."""
    rng = np.random.default_rng(0)
    n, other = rng.integers(50, 1000, (2, TABLES))
    p = rng.uniform(0.1, 0.9, TABLES)
    x = rng.binomial(n, p)
    if name == "equal":
        return rng.multinomial(n, rng.dirichlet(np.full(7, 30), TABLES))
    if name == "equilibrium":
        return rng.multinomial(10 * n, np.column_stack([p * p, 2 * p * (1 - p), (1 - p) ** 2]))
    if name == "homogeneity":
        return np.column_stack([x, n, rng.binomial(other, p), other])
    if name == "population":
        return np.column_stack([x, n - x, n + 10 * other])
    return np.column_stack([x, n])


def equal(*y: int) -> list[float]:
    seen, t, n = np.array(y), len(y), sum(y)

    def bf(angle: float) -> float:
        k = np.exp(np.clip(np.tan(angle), -30, 18))
        top = special.gammaln(seen + k).sum() - t * special.gammaln(k)
        return np.exp(n * np.log(t) + top + special.gammaln(t * k) - special.gammaln(t * k + n))

    return [np.log(integrate.quad(bf, -np.pi / 2, np.pi / 2, epsrel=1e-4)[0] / np.pi)]


def equilibrium(*seen: int) -> list[float]:
    """Under the Dirichlet prior, which needs no table, by SciPy's vectorised cubature."""
    a, b, c = np.add(seen, 1 / 3)

    def moments(z: np.ndarray) -> np.ndarray:
        mixed = special.expit(np.log(b / (a + c)) + z[:, 0] * np.sqrt(1 / b + 1 / (a + c)))
        share = special.expit(np.log(a / c) + z[:, 1] * np.sqrt(1 / a + 1 / c))
        rates = np.array([(1 - mixed) * share, mixed, (1 - mixed) * (1 - share)])
        p = rates[0] + mixed / 2
        theta = special.rel_entr(rates, [p * p, 2 * p * (1 - p), (1 - p) ** 2]).sum(axis=0)
        weights = np.exp([a, b, c] @ np.log(rates.T * (a + b + c) / [a, b, c]).T)
        return np.column_stack([weights, weights * theta])

    mass, total = integrate.cubature(moments, [-7, -7], [7, 7], rtol=1e-4).estimate
    return [sum(seen) * total / mass]


def homogeneity(x: int, nx: int, y: int, ny: int) -> list[float]:
    """The exact P-value alone."""
    a, b, n = np.arange(nx + 1)[:, None], np.arange(ny + 1), nx + ny

    def split(fn: Any) -> np.ndarray:
        return fn(a, nx) + fn(b, ny) - fn(np.arange(n + 1), n)[a + b]

    g = split(lambda k, m: special.xlogy(k, k) + special.xlogy(m - k, m - k))
    log_shares = split(lambda k, m: -special.betaln(k + 1, m - k + 1) - np.log(m + 1))
    return [np.exp(log_shares[g >= g[x, y] - 1e-9]).sum() / (n + 1)]


def population(yes: int, no: int, size: int) -> list[float]:
    pmf = stats.betabinom.pmf(np.arange(size + 1) - yes, size - yes - no, yes + 1, no + 1)
    total = size * yes // (yes + no + 10)
    return [pmf[: total + 1].sum(), pmf[pmf <= pmf[total] * (1 + 1e-9)].sum()]


def survey(yes: int, n: int) -> list[float]:
    peak = np.clip(yes / n, 0.15, 0.65)

    def density(angle: float) -> float:
        rate = (np.sin(angle) ** 2 + 0.3) / 2
        return np.exp(yes * np.log(rate / peak) + (n - yes) * np.log((1 - rate) / (1 - peak)))

    def below(angle: float) -> float:
        return integrate.quad(density, 0, angle, epsrel=1e-5)[0]

    whole = below(np.pi / 2)
    angles = [
        optimize.brentq(lambda x, p=p: below(x) - p * whole, 0, np.pi / 2, xtol=1e-5)
        for p in (0.025, 0.975)
    ]
    return list(np.sin(angles) ** 2)


def ours(name: str, rows: np.ndarray, prior: str = "reference") -> list[np.ndarray]:
    if name == "equal":
        return [counts.good_test(rows).log_bf]
    if name == "equilibrium":
        first, mixed, second = rows.T
        return [counts.hardy_weinberg(n_AA=first, n_Aa=mixed, n_aa=second, prior=prior).d]
    if name == "homogeneity":
        return [counts.homogeneity(*rows.T).p_value]
    if name == "population":
        found = counts.finite_population(rows[:, :2], rows[:, 2])
        total = rows[:, 2] * rows[:, 0] // (rows[:, 0] + rows[:, 1] + 10)
        return [found.at_most(total).finite, found.e_value(total).finite]
    limits = objective.randomised_response(rows[:, 0], rows[:, 1], 0.3)
    return [limits.lower, limits.upper]


JOBS = {
    "Good's test, 7 categories": equal,
    "Hardy-Weinberg": equilibrium,
    "2 x 2 homogeneity": homogeneity,
    "Finite population": population,
    "Randomised response": survey,
}


def build(job: str, is_ours: bool) -> Case:
    name = JOBS[job].__name__
    rows = tables(name)
    if is_ours:
        return lambda _: ours(name, rows), lambda _: TABLES

    def checked(results: list[Any]) -> float:
        expected = ours(name, rows[:LOOPED], "dirichlet")
        np.testing.assert_allclose(np.transpose(results[0]), expected, rtol=1e-3, atol=1e-4)
        return LOOPED

    return lambda _: [JOBS[job](*row) for row in rows[:LOOPED].tolist()], checked


def rows() -> Iterator[Row]:
    for job in JOBS:
        with on_cores(1):
            timing, loop = measure(1, build, job, True), measure(3, build, job, False)
        scaled = loop._replace(
            first_seconds=np.nan, warm_seconds=loop.warm_seconds * TABLES / LOOPED
        )
        yield Row("C1", job, 10, timing, {"SciPy loop, scaled up": scaled}, "rate")
